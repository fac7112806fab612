//! Keeps a signed-in customer's transcripts on the server too.
//!
//! The server's copy is a log of records, each a JSON list of messages. Its order wins: a device puts
//! what it pulls ahead of what it has not pushed. Pruning keeps every message, so none is lost to it.

use super::Shelf;
use crate::state::Json;
use crate::support::{Server, after, ends_turn, flag, is_message};
use crate::{Result, object};

/// For each conversation, the server's `{ version, rows }` that are here, and the id that they run `through`.
pub const MARKS: &str = "synced";
/// Deletions that the server has yet to hear of, each with its time.
pub const DELETIONS: &str = "deletions";
/// Stands for every conversation in [`DELETIONS`].
pub const EVERYTHING: &str = "everything";
const RECORD_BYTES: usize = 100_000;

pub struct Syncer<'a> {
    pub server: &'a Server,
    pub shelf: Shelf,
    /// The local copy is about to be erased, so a turn that has not ended is pushed too.
    pub is_last: bool,
}

impl Syncer<'_> {
    async fn ask(&self, id: &str, request: Json) -> Result<Json> {
        self.server.ask("sync", id, request).await
    }

    pub async fn tell_deletions(&self) -> Result<()> {
        for (id, time) in self.shelf.all(DELETIONS).await?.fields() {
            let age_ms = self.server.platform().now().saturating_sub(time.as_f64().unwrap_or_default() as u64);
            self.ask(id, object! { "do": if **id == *EVERYTHING { "forget" } else { "delete" }, "ageMs": age_ms })
                .await?;
            self.shelf.set(DELETIONS, id, &Json::Null).await?;
        }
        Ok(())
    }

    /// What the server has, once it has been told of deletions.
    pub async fn list(&self) -> Result<Json> {
        self.tell_deletions().await?;
        Ok(self.ask(EVERYTHING, object! { "do": "list" }).await?["conversations"].clone())
    }

    /// Moves what was written after a conversation's deletion into a new one, and gives that one's id.
    pub async fn rescue(&self, marker: &Json) -> Result<Option<String>> {
        let id = marker["id"].text();
        let is_newer = |message: &Json| {
            flag(message, "at").as_f64().zip(marker["updated"].as_f64()).is_some_and(|(at, then)| at > then)
        };
        let mut waiting = self.shelf.outbox(id).messages().await?;
        waiting.retain(is_newer);
        let (transcript, mark) = (self.shelf.transcript(id).await?, self.shelf.get(MARKS, id).await?);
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
        remote: &Json,
        may_wait: &dyn Fn(&str, &Json) -> bool,
        pulled: &dyn Fn(),
    ) -> Result<()> {
        let (marks, local) = (self.shelf.all(MARKS).await?, self.shelf.index().entries().await?);
        let find =
            |list: &[Json], id: &str| list.iter().find(|each| each["id"].text() == id).cloned().unwrap_or_default();
        let only_here = local.iter().filter(|entry| find(remote.items(), entry["id"].text()).is_null());
        let mut outcome = Ok(());
        for id in remote.items().iter().chain(only_here).map(|each| each["id"].text()) {
            let (there, mark) = (find(remote.items(), id), &marks[id]);
            let is_same = ["version", "rows"].iter().all(|field| mark[*field] == there[*field])
                && mark["through"] == find(&local, id)["last"];
            if !is_same && !there["isDeleted"].is_true() && !may_wait(id, &there) {
                // One that fails does not hold up the others.
                outcome = outcome.and(self.reconcile(id, mark.clone(), there, pulled).await);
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
                let read = |record: &Json| Json::parse(record.text()).unwrap_or_default().items().to_vec();
                let messages: Vec<_> = records.iter().flat_map(read).filter(is_message).collect();
                if records.is_empty() || there["isDeleted"].is_true() || self.was_deleted(id).await? {
                    break;
                }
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
            self.shelf.set(MARKS, id, &mark).await?;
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

    /// The shopper may have deleted it while its records were on their way.
    async fn was_deleted(&self, id: &str) -> Result<bool> {
        let deletions = self.shelf.all(DELETIONS).await?;
        Ok(deletions.get(id).or(deletions.get(EVERYTHING)).is_some())
    }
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
