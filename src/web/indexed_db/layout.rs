//! Heads and rows as IndexedDB holds them.

use std::ops::Range;

use js_sys::{Array, Object, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::IdbKeyRange;

use super::request::Attempt;
use crate::journal::{Head, Position};
use crate::state::Name;

pub const VERSION: u32 = 2;
pub const HEADS: &str = "heads";
pub const ROWS: &str = "rows";
pub const INBOX: &str = "inbox";
pub const BY_UPDATE: &str = "byUpdate";
pub const BY_UPDATE_KEY: [&str; 2] = ["updated", "log"];

#[wasm_bindgen]
extern "C" {
    type StoredHead;
    #[wasm_bindgen(method, getter, catch)]
    fn log(this: &StoredHead) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, getter, catch)]
    fn updated(this: &StoredHead) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, getter, catch)]
    fn head(this: &StoredHead) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, setter)]
    fn set_log(this: &StoredHead, log: &JsValue);
    #[wasm_bindgen(method, setter)]
    fn set_updated(this: &StoredHead, updated: f64);
    #[wasm_bindgen(method, setter)]
    fn set_head(this: &StoredHead, head: &Uint8Array);
}

pub fn row_key(log: &str, row: u32) -> JsValue {
    Array::of2(&log.into(), &row.into()).into()
}

pub fn row_keys(log: &str, rows: &Range<u32>) -> Attempt<JsValue> {
    let [start, end] = [rows.start, rows.end].map(|row| row_key(log, row));
    Ok(IdbKeyRange::bound_with_lower_open_and_upper_open(&start, &end, false, true)?.into())
}

/// Rows that are filed together are one record, under the key of the last: their first number, and then each.
pub fn write_run(first: u32, rows: &[JsValue]) -> JsValue {
    let run = Array::of1(&first.into());
    rows.iter().for_each(|row| _ = run.push(row));
    run.into()
}

/// `None` if the record is a single row.
pub fn read_run(record: &JsValue) -> Option<(u32, Vec<JsValue>)> {
    let run: &Array = record.dyn_ref()?;
    Some((run.shift().as_f64()? as u32, run.to_vec()))
}

/// Anything but bytes reads as none, which the journal reports as damage.
pub fn read_bytes(stored: &JsValue) -> Vec<u8> {
    stored.dyn_ref().map(Uint8Array::to_vec).unwrap_or_default()
}

pub fn write_head(log: &str, head: &Head) -> JsValue {
    let Position { incarnation, row } = head.end;
    let bytes = [&incarnation.to_le_bytes()[..], &row.to_le_bytes(), &head.first.to_le_bytes(), &head.summary].concat();
    let stored: StoredHead = Object::new().unchecked_into();
    stored.set_log(&log.into());
    stored.set_updated(head.updated as f64);
    stored.set_head(&bytes.as_slice().into());
    stored.into()
}

pub fn log_of(stored_head: &JsValue) -> Option<Name> {
    stored_head.unchecked_ref::<StoredHead>().log().ok()?.as_string().map(Name::from)
}

/// What cannot be read comes back with no summary, which the journal reports as damage.
pub fn read_head(stored: &JsValue) -> Head {
    let stored: &StoredHead = stored.unchecked_ref();
    let updated = stored.updated().unwrap_or_default().as_f64().unwrap_or_default() as u64;
    let bytes = read_bytes(&stored.head().unwrap_or_default());
    let parse = || {
        let (incarnation, rest) = bytes.split_first_chunk()?;
        let (row, rest) = rest.split_first_chunk()?;
        let (first, summary) = rest.split_first_chunk()?;
        let end = Position { incarnation: u64::from_le_bytes(*incarnation), row: u32::from_le_bytes(*row) };
        Some(Head { end, first: u32::from_le_bytes(*first), updated, summary: summary.into() })
    };
    parse().unwrap_or(Head { end: Position { incarnation: 0, row: 0 }, first: 0, updated, summary: [].into() })
}

/// The answer to a `get`.
pub fn found_head(stored: &JsValue) -> Option<Head> {
    (!stored.is_undefined()).then(|| read_head(stored))
}
