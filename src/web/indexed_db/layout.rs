//! Heads and rows as IndexedDB holds them.

use js_sys::{Object, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::journal::{Head, Position};

pub const HEADS: &str = "heads";
pub const ROWS: &str = "rows";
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

pub fn row_key(log: &JsValue, row: u32) -> JsValue {
    js_sys::Array::of2(log, &row.into()).into()
}

pub fn write_head(log: &JsValue, head: &Head) -> JsValue {
    let Position { incarnation, row } = head.end;
    let bytes = [&incarnation.to_le_bytes()[..], &row.to_le_bytes(), &head.first.to_le_bytes(), &head.summary].concat();
    let stored: StoredHead = Object::new().unchecked_into();
    stored.set_log(log);
    stored.set_updated(head.updated as f64);
    stored.set_head(&bytes.as_slice().into());
    stored.into()
}

/// What cannot be read comes back with no summary, which the journal reports as damage.
pub fn read_head(stored: &JsValue) -> (String, Head) {
    let stored: &StoredHead = stored.unchecked_ref();
    let updated = stored.updated().unwrap_or_default().as_f64().unwrap_or_default() as u64;
    let bytes = stored.head().unwrap_or_default().dyn_ref().map(Uint8Array::to_vec).unwrap_or_default();
    let parse = || {
        let (incarnation, rest) = bytes.split_first_chunk()?;
        let (row, rest) = rest.split_first_chunk()?;
        let (first, summary) = rest.split_first_chunk()?;
        let end = Position { incarnation: u64::from_le_bytes(*incarnation), row: u32::from_le_bytes(*row) };
        Some(Head { end, first: u32::from_le_bytes(*first), updated, summary: summary.to_vec() })
    };
    let unreadable = Head { end: Position { incarnation: 0, row: 0 }, first: 0, updated, summary: Vec::new() };
    (stored.log().unwrap_or_default().as_string().unwrap_or_default(), parse().unwrap_or(unreadable))
}

/// The first string that sorts after all that start with `prefix`.
pub fn after_prefix(prefix: &str) -> Option<String> {
    let mut bound = prefix.to_owned();
    let last = bound.pop()?;
    bound.push(char::from_u32(u32::from(last) + 1)?);
    Some(bound)
}
