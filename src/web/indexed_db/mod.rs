//! The journal's storage on IndexedDB.
//!
//! Store `heads` maps a log's name to `{ log, updated, head }`, and store `rows` maps
//! `[name, number]` to bytes.

mod commit;
mod connection;
mod layout;
mod patience;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use gloo_events::EventListener;
use js_sys::Uint8Array;
use rexie::{Direction, KeyRange, TransactionMode};
use wasm_bindgen::prelude::*;

use self::connection::{Connection, from_rexie};
use self::layout::{BY_UPDATE, HEADS, ROWS, read_head, row_key};
use self::patience::Patience;
use super::platform::on_page;
use crate::Result;
use crate::error::fail;
use crate::journal::{Head, Listing, Storage, Write};

pub struct IndexedDb {
    name: String,
    this: Weak<Self>,
    connection: RefCell<Option<Rc<Connection>>>,
    /// Writes that wait for the next transaction.
    waiting: RefCell<Vec<commit::Request>>,
    is_committing: Cell<bool>,
    patience: Patience,
    _on_hide: Option<EventListener>,
}

impl IndexedDb {
    /// The database must be this storage's alone.
    pub fn new(name: String) -> Rc<Self> {
        Rc::new_cyclic(|this: &Weak<Self>| {
            let hidden = this.clone();
            Self {
                name,
                this: this.clone(),
                connection: RefCell::default(),
                waiting: RefCell::default(),
                is_committing: Cell::new(false),
                patience: Patience::default(),
                // An open connection can keep the page out of the back/forward cache.
                _on_hide: on_page("pagehide", move || {
                    hidden.upgrade().iter().for_each(|storage| drop(storage.connection.take()))
                }),
            }
        })
    }

    pub fn exists() -> bool {
        js_sys::Reflect::has(&js_sys::global(), &"indexedDB".into()).unwrap_or(false)
    }

    fn connection(&self) -> Rc<Connection> {
        self.connection.borrow_mut().get_or_insert_with(|| Rc::new(Connection::new(&self.name))).clone()
    }

    /// A connection that has failed is not used again.
    fn review<T>(&self, connection: &Rc<Connection>, result: &Result<T>) {
        if result.is_err() {
            self.connection.borrow_mut().take_if(|current| Rc::ptr_eq(current, connection));
        }
    }

    /// Runs `work` in a task of its own, because a request must never be dropped in flight.
    async fn look(&self, store: &'static str, work: Look) -> Result<Vec<JsValue>> {
        let (this, connection) = (self.this.clone(), self.connection());
        let (sender, receiver) = oneshot::channel();
        wasm_bindgen_futures::spawn_local(async move {
            let result = async {
                let transaction =
                    connection.reader().await?.transaction(&[store], TransactionMode::ReadOnly).map_err(from_rexie)?;
                work.run(transaction.store(store).map_err(from_rexie)?).await.map_err(from_rexie)
            };
            let result = result.await;
            this.upgrade().iter().for_each(|storage| storage.review(&connection, &result));
            let _ = sender.send(result);
        });
        self.patience.wait(receiver).await
    }
}

enum Look {
    One(JsValue),
    Between(JsValue, JsValue),
    Recent(Option<JsValue>, u32),
}

impl Look {
    async fn run(self, store: rexie::Store) -> rexie::Result<Vec<JsValue>> {
        match self {
            Self::One(key) => Ok(store.get(key).await?.into_iter().collect()),
            Self::Between(start, end) => {
                store.get_all(Some(KeyRange::bound(&start, &end, None, Some(true))?), None).await
            }
            Self::Recent(_, 0) => Ok(Vec::new()),
            Self::Recent(before, limit) => {
                let range = before.map(|key| KeyRange::upper_bound(&key, Some(true))).transpose()?;
                let found = store.index(BY_UPDATE)?.scan(range, Some(limit), None, Some(Direction::Prev)).await?;
                Ok(found.into_iter().map(|(_, head)| head).collect())
            }
        }
    }
}

impl Storage for IndexedDb {
    fn head<'a>(&'a self, log: &'a str) -> LocalBoxFuture<'a, Result<Option<Head>>> {
        Box::pin(async { Ok(self.look(HEADS, Look::One(log.into())).await?.first().map(|stored| read_head(stored).1)) })
    }

    fn read<'a>(&'a self, log: &'a str, rows: Range<u32>) -> LocalBoxFuture<'a, Result<Vec<Vec<u8>>>> {
        Box::pin(async move {
            let log = log.into();
            let found = self.look(ROWS, Look::Between(row_key(&log, rows.start), row_key(&log, rows.end))).await?;
            // Anything but bytes reads as an empty row, which the journal reports as damage.
            Ok(found.iter().map(|row| row.dyn_ref().map(Uint8Array::to_vec).unwrap_or_default()).collect())
        })
    }

    fn write(&self, write: Rc<Write>) -> LocalBoxFuture<'_, Result<bool>> {
        let (done, outcome) = oneshot::channel();
        self.waiting.borrow_mut().push(commit::Request { write, done });
        match self.this.upgrade() {
            Some(storage) if !self.is_committing.replace(true) => {
                wasm_bindgen_futures::spawn_local(storage.commit_waiting())
            }
            Some(_) => {}
            None => return async { Err(fail!(StorageUnavailable, "The storage has been closed.")) }.boxed_local(),
        }
        self.patience.wait(outcome).boxed_local()
    }

    fn list<'a>(&'a self, listing: &'a Listing) -> LocalBoxFuture<'a, Result<Vec<(String, Head)>>> {
        Box::pin(async move {
            let look = match listing {
                Listing::Recent { before, limit } => {
                    Look::Recent(before.as_ref().map(|before| tuple![before.updated as f64, &before.name]), *limit)
                }
                // The last character raised by one. An array sorts after every string.
                Listing::Prefix(prefix) => {
                    Look::Between(prefix.into(), layout::after_prefix(prefix).map_or_else(|| tuple![], JsValue::from))
                }
            };
            Ok(self.look(HEADS, look).await?.iter().map(read_head).collect())
        })
    }
}
