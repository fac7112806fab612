//! The writes that wait to be filed.
//!
//! IndexedDB numbers the inbox's records. The first is a roster, which the last filing left: the
//! names of the logs that may be appended to. Each later one is `[after, head, rows, head, rows, …]`,
//! and counts only if its number is `after + 1`, which shows that its writer had missed nothing.

use fnv::FnvHashMap;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{IdbRequest, IdbTransaction};

use super::layout::{INBOX, log_of, read_head, write_head};
use super::request::{Attempt, answer};
use crate::journal::{Head, Write};
use crate::state::Name;
use crate::web::bridge::list;

pub fn write_entry(after: f64, writes: &[&Write]) -> JsValue {
    let entry = Array::of1(&after.into());
    for Write { log, rows, head, .. } in writes {
        entry.push(&head.as_ref().map(|head| write_head(log, head)).into());
        entry.push(&list(rows, |row| Uint8Array::from(&row[..]).into()));
    }
    entry.into()
}

#[derive(Default)]
pub struct Inbox {
    pub roster: Vec<Name>,
    /// For each entry, its number and the logs that it adds to.
    pub entries: Vec<(JsValue, Vec<Name>)>,
    /// Has each log on the roster.
    unfiled: FnvHashMap<Name, Unfiled>,
}

#[derive(Default)]
pub struct Unfiled {
    pub rows: Vec<JsValue>,
    first_row: u32,
    head: Option<JsValue>,
    /// An entry after that head cannot be read, and may have been this log's.
    is_in_doubt: bool,
}

impl Unfiled {
    /// The two agree unless one is damaged, and the higher overwrites nothing.
    pub fn first_row(&self, filed: &Head) -> u32 {
        self.first_row.max(filed.end.row)
    }

    /// A head in doubt has no summary, which the journal reports as damage.
    pub fn head(&self, filed: Head) -> Head {
        let head = self.head.as_ref().map_or(filed, read_head);
        if self.is_in_doubt { Head { summary: [].into(), ..head } } else { head }
    }
}

pub struct InboxRequests([IdbRequest; 2]);

impl InboxRequests {
    pub fn within(transaction: &IdbTransaction) -> Attempt<Self> {
        let store = transaction.object_store(INBOX)?;
        Ok(Self([store.get_all_keys()?, store.get_all()?]))
    }

    pub async fn inbox(self) -> Attempt<Inbox> {
        let [numbers, records] = &self.0;
        let records: Array = answer(records).await?.unchecked_into();
        let mut inbox = Inbox::default();
        let numbers: Array = numbers.result()?.unchecked_into();
        for place in 0..records.length() {
            let parts = records.get(place).dyn_ref().map(Array::to_vec).unwrap_or_default();
            if place == 0 && parts.first().and_then(JsValue::as_f64).is_none() {
                parts.iter().filter_map(JsValue::as_string).for_each(|log| inbox.enrol(log.into()));
            } else if inbox.take_in(numbers.get(place), &parts).is_none() {
                inbox.doubt_all();
            }
        }
        Ok(inbox)
    }
}

impl Inbox {
    /// What waits for the log, if anything does. It is void if the log has no filed head.
    pub fn unfiled(&self, log: &str) -> Option<&Unfiled> {
        self.unfiled.get(log).filter(|unfiled| unfiled.head.is_some() || unfiled.is_in_doubt)
    }

    pub fn needs_filing(&self) -> bool {
        !self.entries.is_empty()
    }

    /// `None` if the entry is damaged.
    fn take_in(&mut self, number: JsValue, parts: &[JsValue]) -> Option<()> {
        let previous = number.as_f64()? - 1.0;
        self.entries.push((number, Vec::new()));
        let (after, writes) = parts.split_first()?;
        let missed = previous - after.as_f64()?;
        if missed != 0.0 {
            return (missed > 0.0).then_some(());
        }
        writes.chunks(2).try_for_each(|part| self.take_in_write(part))
    }

    fn doubt_all(&mut self) {
        self.unfiled.values_mut().for_each(|unfiled| unfiled.is_in_doubt = true);
    }

    fn enrol(&mut self, log: Name) {
        self.unfiled.insert(log.clone(), Unfiled::default());
        self.roster.push(log);
    }

    fn take_in_write(&mut self, part: &[JsValue]) -> Option<()> {
        let [head, rows] = part else { return None };
        let log = log_of(head)?;
        if !self.unfiled.contains_key(&log) {
            // If it is the roster that is damaged, and not this name, the write is sound.
            self.doubt_all();
            self.enrol(log.clone());
        }
        let unfiled = self.unfiled.get_mut(&log)?;
        unfiled.rows.extend(rows.dyn_ref().map(Array::to_vec).unwrap_or_default());
        if unfiled.head.is_none() {
            unfiled.first_row = read_head(head).end.row.saturating_sub(unfiled.rows.len() as u32);
        }
        (unfiled.head, unfiled.is_in_doubt) = (Some(head.clone()), false);
        self.entries.last_mut()?.1.push(log);
        Some(())
    }
}
