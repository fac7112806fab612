use std::rc::Rc;

use super::outbox::Outbox;
use crate::graph::Breakpoints;
use crate::journal::{MemoryStorage, Saver, Status};
use crate::platform::Platform;
use crate::run::{Config, Graph};
use crate::state::Json;
use crate::store::Store;
use crate::support::{Drawer, Index};
use crate::{Code, Error, Result, object};

/// How many of the latest conversations are looked at for a run that was cut off.
const RESUMED: u32 = 20;

/// Where one visitor's conversations are kept, with the graph that runs them.
#[derive(Clone)]
pub struct Shelf {
    pub(super) graph: Graph,
    pub(super) saver: Saver,
    store: Store,
}

pub fn is_storage_fault(error: &Error) -> bool {
    matches!(error.code(), Code::StorageFull | Code::StorageDenied | Code::StorageUnavailable)
}

impl Shelf {
    /// `graph` is the support graph. The saver and the store must hold nothing else.
    pub fn new(graph: Graph, saver: Saver, store: Store) -> Self {
        Self { graph: graph.with_saver(saver.clone()).with_store(store.clone()), saver, store }
    }

    pub fn in_memory(graph: Graph, platform: &Rc<dyn Platform>) -> Self {
        let store = Store::new(Rc::new(MemoryStorage::default()), platform.clone());
        Self::new(graph, Saver::new(MemoryStorage::default(), platform.clone()), store)
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub(super) fn index(&self) -> Index {
        Index::new(&self.store)
    }

    pub(super) fn outbox(&self, id: &str) -> Outbox {
        Outbox::new(&self.store, id)
    }

    /// For each desk's name, its current conversation.
    pub(super) fn pointers(&self) -> Drawer {
        Drawer::new(&self.store, &["current"])
    }

    /// For each conversation, the server's `{ version, rows }` that are here, and the id that they run `through`.
    pub(super) fn marks(&self) -> Drawer {
        Drawer::new(&self.store, &["synced"])
    }

    pub(super) async fn transcript(&self, id: &str) -> Result<Json> {
        Ok(self.graph.state(id).await?.map(|present| present.values.json()["messages"].clone()).unwrap_or_default())
    }

    /// Gives the channel `messages` an update from elsewhere. Whatever that makes due waits until the conversation is opened.
    pub(super) async fn merge(&self, id: &str, update: Json) -> Result<()> {
        let breakpoints = Some(Breakpoints(vec!["*".into()], Vec::new()));
        let config = Config { breakpoints, is_outside_tasks: true, ..Config::thread(id) };
        let merged = self.graph.invoke(object! { "messages": update }, config).await?.values.json();
        match Index::entry(id, &merged["messages"]) {
            Some(entry) => self.index().put(&entry).await,
            None => Ok(()),
        }
    }

    /// Adds whichever of these messages are missing here.
    pub(super) async fn receive(&self, id: &str, transcript: &Json, waiting: &[Json]) -> Result<()> {
        if !transcript.items().is_empty() {
            self.merge(id, transcript.clone()).await?;
        }
        for message in waiting {
            self.outbox(id).add(message).await?;
        }
        Ok(())
    }

    pub(super) async fn copy(&self, id: &str, to: &Self) -> Result<()> {
        // The outbox is read first: a message that has left it is in the thread by then.
        let waiting = self.outbox(id).messages().await?;
        to.receive(id, &self.transcript(id).await?, &waiting).await
    }

    pub(super) async fn ids(&self) -> Result<Vec<String>> {
        Ok(self.saver.list_threads(None, u32::MAX).await?.iter().map(|thread| thread.cursor.name.clone()).collect())
    }

    /// The conversations that have a run to finish, or a message to send.
    pub(super) async fn unfinished(&self) -> Result<Vec<String>> {
        let threads = self.saver.list_threads(None, RESUMED).await?;
        let cut_off = threads.iter().filter(|thread| thread.status == Some(Status::Unfinished));
        let mut ids: Vec<_> = cut_off.map(|thread| thread.cursor.name.clone()).collect();
        ids.append(&mut Outbox::conversations(&self.store).await?);
        Ok(ids)
    }

    /// Without an id, erases everything.
    pub(super) async fn erase(&self, id: Option<&str>) -> Result<()> {
        let drawer = id.map_or_else(|| Drawer::new(&self.store, &[]), |id| self.outbox(id).0);
        for item in &drawer.items().await? {
            Drawer::of(&self.store, item).set(&item.key, &Json::Null).await?;
        }
        for id in &if let Some(id) = id { vec![id.into()] } else { self.ids().await? } {
            self.saver.delete_thread(id).await?;
            self.marks().set(id, &Json::Null).await?;
            self.index().remove(id).await?;
        }
        Ok(())
    }
}
