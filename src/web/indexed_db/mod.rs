//! The journal's storage on IndexedDB. `docs/storage.md` gives the format.
//!
//! A commit costs by its number of requests, so the usual one is a single request, which drops the
//! new rows and heads of any number of logs into an inbox. They are filed into their logs later.

mod append;
mod connection;
mod filing;
mod inbox;
mod layout;
mod patience;
mod reading;
mod request;
mod worker;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use gloo_events::EventListener;

use self::patience::Patience;
use self::reading::Found;
use self::worker::Worker;
use super::platform::on_page;
use crate::journal::{Head, Listing, Storage, Write};
use crate::{Code, Result};

pub struct IndexedDb {
    name: String,
    worker: Rc<RefCell<Option<Rc<Worker>>>>,
    patience: Patience,
    _on_hide: Option<EventListener>,
}

impl IndexedDb {
    /// The database must be this storage's alone.
    pub fn new(name: String) -> Rc<Self> {
        let worker = Rc::new(RefCell::new(None));
        let hidden = worker.clone();
        // An open connection can keep the page out of the back/forward cache.
        let on_hide = on_page("pagehide", move || drop(hidden.take()));
        Rc::new(Self { name, worker, patience: Patience::default(), _on_hide: on_hide })
    }

    pub fn exists() -> bool {
        js_sys::Reflect::has(&js_sys::global(), &"indexedDB".into()).unwrap_or(false)
    }

    /// The worker does the job in a task of its own, because a request must never be dropped in flight.
    async fn ask<T>(&self, give: impl FnOnce(&Rc<Worker>, oneshot::Sender<Result<T>>)) -> Result<T> {
        let worker = self.worker.borrow_mut().get_or_insert_with(|| Worker::new(&self.name)).clone();
        let (done, outcome) = oneshot::channel();
        give(&worker, done);
        let result = self.patience.wait(outcome).await;
        // A connection that has failed is not used again.
        if result.is_err() {
            self.worker.borrow_mut().take_if(|current| Rc::ptr_eq(current, &worker));
        }
        result
    }

    fn look<'a>(&'a self, log: &'a str, rows: Range<u32>) -> LocalBoxFuture<'a, Result<Found>> {
        Box::pin(self.ask(|worker, done| worker.read(log.into(), rows, done)))
    }

    fn commit(&self, write: Option<Rc<Write>>) -> LocalBoxFuture<'_, Result<bool>> {
        Box::pin(self.ask(|worker, done| worker.write(write, done)))
    }
}

impl Storage for IndexedDb {
    fn head<'a>(&'a self, log: &'a str) -> LocalBoxFuture<'a, Result<Option<Head>>> {
        Box::pin(async { Ok(self.look(log, 0..0).await?.head) })
    }

    fn read<'a>(&'a self, log: &'a str, rows: Range<u32>) -> LocalBoxFuture<'a, Result<Vec<Vec<u8>>>> {
        Box::pin(async { Ok(self.look(log, rows).await?.rows) })
    }

    fn write(&self, write: Rc<Write>) -> LocalBoxFuture<'_, Result<bool>> {
        self.commit(Some(write))
    }

    fn list<'a>(&'a self, listing: &'a Listing) -> LocalBoxFuture<'a, Result<Vec<(String, Head)>>> {
        Box::pin(async {
            // Only filed heads are in the index. On a full disk, every log is still listed, as it was last filed.
            match self.commit(None).await {
                Err(error) if error.code() != Code::StorageFull => Err(error),
                _ => self.ask(|worker, done| worker.list(listing.clone(), done)).await,
            }
        })
    }
}
