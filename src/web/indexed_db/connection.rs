//! Opening the database, and naming what goes wrong with it.

use futures::future::join;
use gloo_events::EventListener;
use idb::{DatabaseEvent, Event, Request};
use rexie::{Index, ObjectStore, Rexie};
use wasm_bindgen::prelude::*;
use web_sys::{DomException, IdbDatabase};

use super::layout::{BY_UPDATE, BY_UPDATE_KEY, HEADS, INBOX, ROWS, VERSION};
use crate::error::fail;
use crate::{Error, Result};

/// rexie makes and upgrades the schema, and does the listing. It hides why a transaction aborted,
/// and waits for each request apart, so the rest goes through a plain connection.
pub struct Connection {
    rexie: Option<Rexie>,
    pub database: IdbDatabase,
    _on_version_change: EventListener,
}

impl Connection {
    pub async fn open(name: &str) -> Result<Self> {
        let by_update = Index::new_array(BY_UPDATE, BY_UPDATE_KEY).unique(false).multi_entry(false);
        let schema = Rexie::builder(name)
            .version(VERSION)
            .add_object_store(ObjectStore::new(HEADS).add_index(by_update))
            .add_object_store(ObjectStore::new(ROWS))
            .add_object_store(ObjectStore::new(INBOX).auto_increment(true));
        // Databases are opened in the order asked, so the second finds the schema.
        match join(schema.build(), open_existing(name)).await {
            (Ok(rexie), Ok(database)) => {
                let closing = database.clone();
                let on_version_change = EventListener::new(&database, "versionchange", move |_| closing.close());
                Ok(Self { rexie: Some(rexie), database, _on_version_change: on_version_change })
            }
            (Ok(rexie), Err(error)) => {
                rexie.close();
                Err(from_idb(error))
            }
            (Err(error), database) => {
                database.iter().for_each(IdbDatabase::close);
                Err(from_rexie(error))
            }
        }
    }

    pub fn rexie(&self) -> &Rexie {
        self.rexie.as_ref().expect_throw("the connection is closed only when dropped")
    }
}

async fn open_existing(name: &str) -> Result<IdbDatabase, idb::Error> {
    let mut request = idb::Factory::new()?.open(name, Some(VERSION))?;
    // The database must not be made without its stores.
    request.on_upgrade_needed(|event| {
        drop((
            event.database(),
            event.target().ok().and_then(|request| request.transaction()).map(idb::Transaction::abort),
        ));
    });
    Ok(request.await?.into())
}

// A connection that is merely dropped stays open, and blocks other tabs.
impl Drop for Connection {
    fn drop(&mut self) {
        self.rexie.take().into_iter().for_each(Rexie::close);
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
