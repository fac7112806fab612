//! The journal's storage on a back end that is written in JS.

use std::ops::Range;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::journal::{Head, Leases, Listing, Position, Storage, Write};
use crate::state::Name;
use crate::web::bridge::list;
use crate::{Code, Error, Result};

#[wasm_bindgen]
extern "C" {
    /// See `www/api/storage/adapter.ts`, which checks whatever the back end returns or throws.
    pub type Adapter;

    #[wasm_bindgen(method)]
    fn ask(this: &Adapter, operation: &str, arguments: JsValue) -> Promise;

    type Fault;
    #[wasm_bindgen(method, getter)]
    fn code(this: &Fault) -> String;
    #[wasm_bindgen(method, getter)]
    fn message(this: &Fault) -> String;
}

/// Every answer is a list.
async fn answer(asked: Promise) -> Result<Array> {
    JsFuture::from(asked).await.map(JsCast::unchecked_into).map_err(|thrown| {
        let fault: &Fault = thrown.unchecked_ref();
        let may_pass = fault.code() == Code::StorageUnavailable.as_str();
        // The code only decides whether to try again: the caller gets what was thrown.
        Error::new(if may_pass { Code::StorageUnavailable } else { Code::StorageDenied }, fault.message())
            .with_detail(thrown)
    })
}

fn bytes(value: JsValue) -> Vec<u8> {
    value.unchecked_into::<Uint8Array>().to_vec()
}

fn read_head(entry: JsValue) -> (Name, Head) {
    let entry: Array = entry.unchecked_into();
    let number = |index| entry.get(index).as_f64().unwrap_or_default() as u64;
    let end = Position { incarnation: number(1), row: number(2) as u32 };
    let head = Head { end, first: number(3) as u32, updated: number(4), summary: bytes(entry.get(5)).into() };
    (entry.get(0).as_string().unwrap_or_default().into(), head)
}

fn position(at: Position) -> JsValue {
    tuple![at.incarnation as f64, at.row]
}

impl Storage for Adapter {
    fn leases(&self) -> Option<Leases> {
        Some(Leases::default())
    }

    fn head<'a>(&'a self, log: &'a str) -> LocalBoxFuture<'a, Result<Option<Head>>> {
        let asked = self.ask("head", tuple![log]);
        Box::pin(async { Ok(answer(asked).await?.iter().next().map(|entry| read_head(entry).1)) })
    }

    fn read<'a>(&'a self, log: &'a str, rows: Range<u32>) -> LocalBoxFuture<'a, Result<Vec<Vec<u8>>>> {
        let asked = self.ask("read", tuple![log, rows.start, rows.end]);
        Box::pin(async { Ok(answer(asked).await?.iter().map(bytes).collect()) })
    }

    fn write(&self, write: Rc<Write>) -> LocalBoxFuture<'_, Result<bool>> {
        let rows = list(&write.rows, |row| Uint8Array::from(&row[..]).into());
        let head = write.head.as_ref().map(|head| {
            tuple![position(head.end), head.first, head.updated as f64, Uint8Array::from(&head.summary[..])]
        });
        let asked = self.ask("write", tuple![&*write.log, write.expect.map(position), rows, head]);
        Box::pin(async { Ok(answer(asked).await?.get(0).is_truthy()) })
    }

    fn list<'a>(&'a self, listing: &'a Listing) -> LocalBoxFuture<'a, Result<Vec<(Name, Head)>>> {
        let asked = match listing {
            Listing::Prefix(prefix) => self.ask("prefixed", tuple![prefix]),
            Listing::Recent { before, limit } => {
                let before = before.as_ref().map(|before| tuple![before.updated as f64, &before.name]);
                self.ask("recent", tuple![*limit, before])
            }
        };
        Box::pin(async { Ok(answer(asked).await?.iter().map(read_head).collect()) })
    }
}
