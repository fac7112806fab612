//! The journal's storage on IndexedDB. `docs/storage.md` gives the format.
//!
//! A commit costs by its number of requests, so the usual one is a single request, which drops the
//! new rows and heads of any number of logs into an inbox. They are filed into their logs later.

mod append;
mod connection;
mod filing;
mod inbox;
mod job;
mod layout;
mod listing;
mod patience;
mod reading;
mod request;
mod worker;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use gloo_events::EventListener;

use self::job::{Answer, Job, Read};
use self::patience::Patience;
use self::worker::Worker;
use super::platform::on_page;
use crate::journal::{Head, Listing, Storage, Write};
use crate::state::Name;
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

    async fn ask(&self, job: Job) -> Result<Answer> {
        let worker = self.worker.borrow_mut().get_or_insert_with(|| Worker::new(&self.name)).clone();
        let answer = self.patience.wait(worker.ask(job)).await;
        // A connection that has failed is not used again.
        if answer.is_err() {
            self.worker.borrow_mut().take_if(|current| Rc::ptr_eq(current, &worker));
        }
        answer
    }
}

impl Storage for IndexedDb {
    fn head<'a>(&'a self, log: &'a str) -> LocalBoxFuture<'a, Result<Option<Head>>> {
        Box::pin(async move { Ok(self.ask(Job::Read(Read { log: log.into(), rows: 0..0 })).await?.head) })
    }

    fn read<'a>(&'a self, log: &'a str, rows: Range<u32>) -> LocalBoxFuture<'a, Result<Vec<Vec<u8>>>> {
        Box::pin(async move { Ok(self.ask(Job::Read(Read { log: log.into(), rows })).await?.rows) })
    }

    fn write(&self, write: Rc<Write>) -> LocalBoxFuture<'_, Result<bool>> {
        Box::pin(async move { Ok(self.ask(Job::Write(write)).await?.is_applied) })
    }

    fn list<'a>(&'a self, listing: &'a Listing) -> LocalBoxFuture<'a, Result<Vec<(Name, Head)>>> {
        Box::pin(async move {
            let first = self.ask(Job::List(listing.clone())).await?;
            if !first.needs_filing {
                return Ok(first.listed);
            }
            match self.ask(Job::File).await {
                // Every log is still there, as it was last filed.
                Err(error) if error.code() == Code::StorageFull => Ok(first.listed),
                Err(error) => Err(error),
                Ok(_) => Ok(self.ask(Job::List(listing.clone())).await?.listed),
            }
        })
    }
}
