//! The usual commit: one request, which adds an entry to the inbox.

use fnv::FnvHashMap;
use wasm_bindgen::prelude::*;
use web_sys::{IdbDatabase, IdbTransactionMode};

use super::inbox::write_entry;
use super::layout::INBOX;
use super::request::{Attempt, answer, completion};
use crate::journal::{Position, Write};
use crate::state::Name;

/// Every read goes through the whole inbox, so it is kept small.
const MAX_ENTRIES: usize = 200;
const MAX_BYTES: usize = 1 << 20;
/// A larger write gains less from the inbox than it loses by being stored twice.
const MAX_WRITE_BYTES: usize = 1 << 15;

#[wasm_bindgen]
extern "C" {
    type Transaction;
    /// Throws before Safari 15, where the transaction then commits by itself.
    #[wasm_bindgen(method, catch)]
    fn commit(this: &Transaction) -> Attempt<()>;
}

/// What this connection knows, which holds for as long as no other has added to the inbox.
pub struct Appender {
    last: f64,
    /// Of the logs on the roster.
    ends: FnvHashMap<Name, Position>,
    entries: usize,
    bytes: usize,
}

pub enum Appended {
    /// Every write is applied.
    All(Appender),
    /// The writes need filing.
    Nothing,
    /// The same, because another connection wrote before this one's first entry.
    Crowded,
}

impl Appender {
    pub fn after(roster: f64, ends: FnvHashMap<Name, Position>) -> Self {
        Self { last: roster, ends, entries: 0, bytes: 0 }
    }

    pub async fn append(mut self, database: &IdbDatabase, writes: &[&Write]) -> Attempt<Appended> {
        if self.entries == MAX_ENTRIES || writes.iter().any(|write| self.admit(write).is_none()) {
            return Ok(Appended::Nothing);
        }
        let transaction = database.transaction_with_str_and_mode(INBOX, IdbTransactionMode::Readwrite)?;
        let added = transaction.object_store(INBOX)?.put(&write_entry(self.last, writes))?;
        // This saves a round trip. Firefox then commits even if a request fails, so there must be only one.
        let _ = transaction.unchecked_ref::<Transaction>().commit();
        completion(&transaction).await?;
        (self.last, self.entries) = (self.last + 1.0, self.entries + 1);
        Ok(match answer(&added).await?.as_f64() {
            Some(number) if number == self.last => Appended::All(self),
            _ if self.entries == 1 => Appended::Crowded,
            _ => Appended::Nothing,
        })
    }

    fn admit(&mut self, write: &Write) -> Option<()> {
        let (end, head) = (self.ends.get_mut(&*write.log)?, write.head.as_ref()?);
        let bytes = head.summary.len() + write.rows.iter().map(|row| row.len()).sum::<usize>();
        self.bytes += bytes;
        let only_adds = write.expect == Some(std::mem::replace(end, head.end)) && write.discard.is_empty();
        (only_adds && bytes <= MAX_WRITE_BYTES && self.bytes <= MAX_BYTES).then_some(())
    }
}
