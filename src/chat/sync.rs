//! Keeps a signed-in customer's transcripts on the server too.
//!
//! The server's copy is a log of records, each a JSON list of messages. Its order wins: a device puts
//! what it pulls ahead of what it has not pushed. Pruning keeps every message, so none is lost to it.

use futures::future::LocalBoxFuture;

use super::deletions::EVERYTHING;
use super::{Deletions, Shelf};
use crate::state::Json;
use crate::support::{Server, after, ends_turn, flag, is_message, value_of};
use crate::{Result, object};

const RECORD_BYTES: usize = 100_000;

pub struct Syncer<'a> {
    pub server: &'a Server,
    pub shelf: Shelf,
    pub deletions: &'a (dyn Deletions + 'static),
    /// The local copy is about to be erased, so a turn that has not ended is pushed too.
    pub is_last: bool,
}

impl Syncer<'_> {
    fn ask<'a>(&'a self, id: &'a str, request: Json) -> LocalBoxFuture<'a, Result<Json>> {
        self.server.ask("sync", id, request)
    }

    pub async fn tell_deletions(&self) -> Result<()> {
        for (id, time) in self.deletions.read().fields() {
            let age_ms = self.server.platform().now().saturating_sub(time.as_f64().unwrap_or_default() as u64);
            self.ask(id, object! { "do": if **id == *EVERYTHING { "forget" } else { "delete" }, "ageMs": age_ms })
                .await?;
            self.deletions.settle(id, time);
        }
        Ok(())
    }

    /// What the server has, as `{ conversations }`.
    pub fn list(&self) -> LocalBoxFuture<'_, Result<Json>> {
        self.ask(EVERYTHING, object! { "do": "list" })
    }

    /// Moves what was written after a conversation's deletion into a new one, and gives that one's id.
    pub async fn rescue(&self, marker: &Json) -> Result<Option<String>> {
        let id = marker["id"].text();
        let is_newer = |message: &Json| {
            flag(message, "at").as_f64().zip(marker["updated"].as_f64()).is_some_and(|(at, then)| at > then)
        };
        let mut waiting = self.shelf.outbox(id).messages().await?;
        waiting.retain(is_newer);
        let (transcript, mark) = (self.shelf.transcript(id).await?, self.shelf.marks().get(id).await?);
        let newer: Json =
            after(&transcript, &mark["through"]).iter().skip_while(|message| !is_newer(message)).collect();
        // Every tab comes to the same id.
        let Some(new) = newer.items().first().or(waiting.first()).map(|first| first["id"].text().to_owned()) else {
            return Ok(None);
        };
        self.shelf.receive(&new, &newer, &waiting).await?;
        Ok(Some(new))
    }

    /// Brings each conversation that differs into line, unless `may_wait` says otherwise of it.
    pub async fn exchange(
        &self,
        remote: &[Json],
        may_wait: &dyn Fn(&str, &Json) -> bool,
        pulled: &dyn Fn(),
    ) -> Result<()> {
        let (marks, local) = (self.shelf.marks().items().await?, self.shelf.index().entries().await?);
        let find =
            |list: &[Json], id: &str| list.iter().find(|each| each["id"].text() == id).cloned().unwrap_or_default();
        let mut all = remote.to_vec();
        all.extend(local.iter().filter(|entry| find(remote, entry["id"].text()).is_null()).cloned());
        let mut outcome = Ok(());
        for id in all.iter().map(|each| each["id"].text()) {
            let there = find(remote, id);
            let mark = marks.iter().find(|mark| mark.key == id).map(value_of).unwrap_or_default();
            let is_same = mark["version"] == there["version"]
                && mark["rows"] == there["rows"]
                && mark["through"] == find(&local, id)["last"];
            if !is_same && !there["isDeleted"].is_true() && !may_wait(id, &there) {
                // One that fails does not hold up the others.
                outcome = outcome.and(self.reconcile(id, mark, there, pulled).await);
            }
        }
        outcome
    }

    async fn reconcile(&self, id: &str, mut mark: Json, mut there: Json, pulled: &dyn Fn()) -> Result<()> {
        while !there["isDeleted"].is_true() {
            let transcript = self.shelf.transcript(id).await?;
            let [row, rows] = [&mark, &there].map(|log| log["rows"].as_count().unwrap_or(0));
            let unpushed = after(&transcript, &mark["through"]);
            // Either copy may have been lost, or restored from a backup.
            let is_lost = !mark["through"].is_null() && unpushed.len() == transcript.items().len();
            if row > 0 && (is_lost || row > rows || mark["version"] != there["version"]) {
                mark = Json::Null;
                continue;
            }
            let (count, messages) = if row < rows {
                let records = self.pull(id, row, &mut there).await?;
                // The shopper may have deleted it while its records were on their way.
                if records.is_empty() || there["isDeleted"].is_true() || self.deletions.include(id) {
                    break;
                }
                let messages = messages_in(&records);
                self.shelf.merge(id, object! { "after": &mark["through"], "messages": messages.clone() }).await?;
                pulled();
                (records.len(), messages)
            } else {
                let messages = first_record(unpushed, self.is_last);
                if messages.is_empty() {
                    break;
                }
                let record = Json::from(messages.clone()).to_string();
                there = self
                    .ask(id, object! { "do": "push", "row": row, "version": &there["version"], "record": record })
                    .await?;
                if !there["isAccepted"].is_true() {
                    continue;
                }
                (1, messages)
            };
            let through = messages.last().map_or(&mark["through"], |last| &last["id"]);
            mark = object! { "version": &there["version"], "rows": row + count, "through": through };
            self.shelf.marks().set(id, &mark).await?;
        }
        Ok(())
    }

    /// Every record from `row` on. Part of them could end with a question that a later one answers.
    async fn pull(&self, id: &str, row: usize, there: &mut Json) -> Result<Vec<Json>> {
        let mut records = Vec::new();
        loop {
            *there = self.ask(id, object! { "do": "pull", "row": row + records.len() }).await?;
            records.extend_from_slice(there["records"].items());
            if there["records"].items().is_empty() || there["rows"].as_count() <= Some(row + records.len()) {
                return Ok(records);
            }
        }
    }
}

/// Passes over whatever is not a message.
fn messages_in(records: &[Json]) -> Vec<Json> {
    let mut messages = Vec::new();
    for record in records {
        messages.extend_from_slice(Json::parse(record.text()).unwrap_or_default().items());
    }
    messages.retain(is_message);
    messages
}

/// Whole turns only, unless one is too long: another device that got a question without its reply would answer it too.
fn first_record(messages: &[Json], takes_all: bool) -> Vec<Json> {
    let (mut bytes, mut count) = (0, 0);
    for (place, message) in messages.iter().enumerate() {
        bytes += message.to_string().len();
        if takes_all || ends_turn(message) || (bytes > RECORD_BYTES && count == 0) {
            count = place + 1;
        }
        if bytes > RECORD_BYTES {
            break;
        }
    }
    messages[..count].to_vec()
}
