//! Opening the database, and naming what goes wrong with it.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use gloo_events::EventListener;
use idb::{DatabaseEvent, Request};
use rexie::{Index, ObjectStore, Rexie};
use wasm_bindgen::prelude::*;
use web_sys::{DomException, IdbDatabase};

use super::layout::{BY_UPDATE, BY_UPDATE_KEY, HEADS, ROWS};
use crate::error::fail;
use crate::{Error, Result};

type Opening<T> = Shared<LocalBoxFuture<'static, Result<Rc<T>>>>;

/// rexie makes the schema and does the reading. It hides why a transaction aborted, so writes go
/// through a plain connection, which is opened at the first.
pub struct Connection {
    reader: Opening<Reader>,
    writer: Opening<Writer>,
}

pub struct Reader(Option<Rexie>);

pub struct Writer {
    pub database: IdbDatabase,
    _on_version_change: EventListener,
}

impl Connection {
    pub fn new(name: &str) -> Self {
        let reader = open_reader(name.to_owned()).boxed_local().shared();
        Self { writer: open_writer(name.to_owned(), reader.clone()).boxed_local().shared(), reader }
    }

    pub async fn reader(&self) -> Result<Rc<Reader>> {
        self.reader.clone().await
    }

    pub async fn writer(&self) -> Result<Rc<Writer>> {
        self.writer.clone().await
    }
}

async fn open_reader(name: String) -> Result<Rc<Reader>> {
    let heads =
        ObjectStore::new(HEADS).add_index(Index::new_array(BY_UPDATE, BY_UPDATE_KEY).unique(false).multi_entry(false));
    let builder = Rexie::builder(&name).version(1).add_object_store(heads).add_object_store(ObjectStore::new(ROWS));
    Ok(Rc::new(Reader(Some(builder.build().await.map_err(from_rexie)?))))
}

async fn open_writer(name: String, reader: Opening<Reader>) -> Result<Rc<Writer>> {
    reader.await?;
    let mut request = idb::Factory::new().and_then(|factory| factory.open(&name, Some(1))).map_err(from_idb)?;
    // The database has just been deleted. It must not be made again without its stores.
    request.on_upgrade_needed(|event| {
        use idb::Event;
        drop((
            event.database(),
            event.target().ok().and_then(|request| request.transaction()).map(idb::Transaction::abort),
        ));
    });
    let database: IdbDatabase = request.await.map_err(from_idb)?.into();
    let closing = database.clone();
    let on_version_change = EventListener::new(&database, "versionchange", move |_| closing.close());
    Ok(Rc::new(Writer { database, _on_version_change: on_version_change }))
}

impl Reader {
    pub fn transaction(&self, stores: &[&str], mode: rexie::TransactionMode) -> rexie::Result<rexie::Transaction> {
        self.0.as_ref().expect_throw("the connection is closed only when dropped").transaction(stores, mode)
    }
}

// A connection that is merely dropped stays open, and blocks other tabs.
impl Drop for Reader {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Rexie::close);
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.database.close();
    }
}

pub fn from_rexie(error: rexie::Error) -> Error {
    match error {
        rexie::Error::IdbError(error) => from_idb(error),
        _ => from_exception(JsValue::UNDEFINED),
    }
}

fn from_idb(error: idb::Error) -> Error {
    match error {
        idb::Error::DomException(exception) => from_exception(exception.into()),
        idb::Error::IndexedDbNotFound(_)
        | idb::Error::IndexedDbOpenFailed(_)
        | idb::Error::UnexpectedJsType("IdbFactory", _) => denied(),
        _ => from_exception(JsValue::UNDEFINED),
    }
}

fn denied() -> Error {
    fail!(StorageDenied, "IndexedDB is missing here, or the browser denies it to this page. Use MemorySaver instead.")
}

pub fn from_exception(exception: JsValue) -> Error {
    let name = exception.dyn_ref().map_or_else(|| "a closed connection".into(), DomException::name);
    match name.as_str() {
        "QuotaExceededError" => fail!(
            StorageFull,
            "The browser's storage is full, so this was not saved. Delete or prune threads, or free disk space."
        ),
        "SecurityError" | "NotAllowedError" => denied(),
        "VersionError" => fail!(NewerFormat, "The database was upgraded by a newer threadkeep. Reload the page."),
        _ => fail!(StorageUnavailable, "IndexedDB failed with {name}. Try again, or reload the page."),
    }
}
