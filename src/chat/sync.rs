//! Keeps a signed-in customer's transcripts on the server too.
//!
//! The server's copy is a log of records, each a JSON list of messages. Its order wins: a device puts
//! what it pulls ahead of what it has not pushed. Pruning keeps every message, so none is lost to it.

use super::Shelf;
use crate::state::Json;
use crate::support::{Server, after, ends_turn, is_message};
use crate::{Result, object};

/// For each conversation, the server's `{ version, rows }` that are here, and the id that they run `through`.
pub const MARKS: &str = "synced";
/// Deletions that the server has yet to hear of.
pub const DELETIONS: &str = "deletions";
/// Stands for every conversation in [`DELETIONS`].
pub const EVERYTHING: &str = "everything";
const RECORD_BYTES: usize = 100_000;

pub struct Syncer<'a> {
    pub server: &'a Server,
    pub shelf: Shelf,
}

impl Syncer<'_> {
    async fn ask(&self, id: &str, request: Json) -> Result<Json> {
        self.server.ask("sync", id, request).await
    }

    /// What the server has, once it has been told of deletions.
    pub async fn list(&self) -> Result<Json> {
        for (id, _) in self.shelf.all(DELETIONS).await?.fields() {
            self.ask(id, object! { "do": if **id == *EVERYTHING { "forget" } else { "delete" } }).await?;
            self.shelf.set(DELETIONS, id, &Json::Null).await?;
        }
        Ok(self.ask(EVERYTHING, object! { "do": "list" }).await?["conversations"].clone())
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
                there = self.ask(id, object! { "do": "pull", "row": row }).await?;
                let records = there["records"].items();
                let read = |record: &Json| Json::parse(record.text()).unwrap_or_default().items().to_vec();
                let messages: Vec<_> = records.iter().flat_map(read).filter(is_message).collect();
                if records.is_empty() || self.was_deleted(id).await? {
                    break;
                }
                self.shelf.merge(id, object! { "after": &mark["through"], "messages": messages.clone() }).await?;
                pulled();
                (records.len(), messages)
            } else {
                let messages = first_record(unpushed);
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

    /// The shopper may have deleted it while its records were on their way.
    async fn was_deleted(&self, id: &str) -> Result<bool> {
        let deletions = self.shelf.all(DELETIONS).await?;
        Ok(deletions.get(id).or(deletions.get(EVERYTHING)).is_some())
    }
}

/// Whole turns only, unless one is too long: another device that got a question without its reply would answer it too.
fn first_record(messages: &[Json]) -> Vec<Json> {
    let (mut bytes, mut count) = (0, 0);
    for (place, message) in messages.iter().enumerate() {
        bytes += message.to_string().len();
        if ends_turn(message) || (bytes > RECORD_BYTES && count == 0) {
            count = place + 1;
        }
        if bytes > RECORD_BYTES {
            break;
        }
    }
    messages[..count].to_vec()
}
