mod spare;
mod syncing;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::channel::mpsc;
use futures::future::{LocalBoxFuture, RemoteHandle, join};
use futures::lock::Mutex;
use futures::{FutureExt, StreamExt};

use super::Shelf;
use super::conversation::{Conversation, Signal};
use super::shelf::is_storage_fault;
use super::sync::DELETIONS;
use crate::state::Json;
use crate::support::Server;
use crate::{Error, Result, object};

const CURRENT: &str = "current";
const SAVE_AGAIN_MS: u32 = 10_000;

/// One visitor's conversations, of which one is current in all their tabs. Dropping it stops it, and loses nothing.
pub struct Desk {
    pub(super) inner: Rc<Inner>,
    _workers: RemoteHandle<((), ())>,
}

#[derive(Default)]
pub struct DeskOptions {
    /// Each name has a current conversation of its own.
    pub name: String,
    /// Deletes a conversation that has had no message for this long.
    pub expire_after_ms: Option<u64>,
    /// A guest who has just signed in. Their current conversation carries on here.
    pub guest: Option<Shelf>,
    /// Deletions that the server had not heard of when the local copy was erased: their times, by conversation.
    pub deletions: Json,
}

pub enum Change<'a> {
    /// [`Desk::view`] or [`Desk::page`] may give something else now.
    View,
    /// More text for the reply that is being written.
    Appended(&'a str),
    /// For [`Desk::overhear`] in the visitor's other tabs.
    Gossip(Json),
}

pub(super) struct Inner {
    pub server: Server,
    options: DeskOptions,
    pub kept: Shelf,
    /// Memory stands in while storage fails, for this reason.
    spare: RefCell<Option<(Shelf, Error)>>,
    /// The current one is last. The others are finishing a reply.
    pub open: RefCell<Vec<Rc<Conversation>>>,
    entries: RefCell<Vec<Json>>,
    /// Changes to the desk take turns, in the order in which they were asked for.
    turn: Mutex<()>,
    /// No conversation is opened any more.
    pub is_closed: Cell<bool>,
    tidy: mpsc::UnboundedSender<Option<Error>>,
    sync: mpsc::UnboundedSender<()>,
    listener: Box<dyn Fn(Change)>,
}

impl Desk {
    pub fn open(server: Server, kept: Shelf, options: DeskOptions, listener: impl Fn(Change) + 'static) -> Self {
        let ((tidy, to_tidy), (sync, to_sync)) = (mpsc::unbounded(), mpsc::unbounded());
        let (spare, open, entries, turn, is_closed) = Default::default();
        let inner = Rc::new(Inner {
            server,
            options,
            kept,
            spare,
            open,
            entries,
            turn,
            is_closed,
            tidy,
            sync,
            listener: Box::new(listener),
        });
        let (work, workers) =
            join(inner.clone().keep_tidy(to_tidy), inner.clone().keep_synced(to_sync)).remote_handle();
        inner.server.platform().spawn(work.boxed_local());
        Self { inner, _workers: workers }
    }

    /// The `View` of `www/widget/native.ts`.
    pub fn view(&self) -> Json {
        let Some(current) = self.inner.current() else { return object! { "isOpening": true } };
        let unsaved = self.inner.spare.borrow().as_ref().map(|(_, error)| error.code().as_str());
        current
            .screen()
            .view()
            .with("conversation", current.id())
            .with_some("unsaved", unsaved)
            .with("isBusy", self.inner.open.borrow().iter().any(|open| open.is_busy()))
    }

    /// The current conversation's bubbles from `start` up to `end`.
    pub fn page(&self, start: usize, end: usize) -> Json {
        self.inner.current().map(|current| current.screen().page(start, end)).unwrap_or_default()
    }

    /// Newest first.
    pub fn conversations(&self) -> Json {
        self.inner.entries.borrow().iter().collect()
    }

    /// Call it when the network or the visitor may be back.
    pub fn refresh(&self) {
        self.inner.server.reconnect();
        self.inner.look_again();
        self.inner.sync_soon();
    }

    pub fn overhear(&self, gossip: &Json) {
        let Some(id) = gossip["conversation"].as_str() else { return self.inner.look_again() };
        let open = self.inner.open.borrow().iter().find(|open| **open.id() == *id).cloned();
        open.iter().for_each(|open| open.overhear(gossip));
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.inner.open.take();
    }
}

impl Inner {
    pub fn current(&self) -> Option<Rc<Conversation>> {
        self.open.borrow().last().cloned()
    }

    pub fn shelf(&self) -> Shelf {
        self.spare.borrow().as_ref().map_or(&self.kept, |(spare, _)| spare).clone()
    }

    fn look_again(&self) {
        let _ = self.tidy.unbounded_send(None);
    }

    pub fn sync_soon(&self) {
        let _ = self.sync.unbounded_send(());
    }

    pub fn tell_other_tabs(&self) {
        (self.listener)(Change::Gossip(object! {}));
    }

    /// Does `work` in its turn. If storage fails, memory takes its place and the work is done there.
    pub async fn change<'a>(self: &Rc<Self>, work: &dyn Fn() -> LocalBoxFuture<'a, Result<()>>) -> Result<()> {
        let _turn = self.turn.lock().await;
        match work().await {
            Err(error) if is_storage_fault(&error) => self.fall_back(error).await?,
            result => return result,
        }
        work().await
    }

    /// Makes `id`, or a new conversation, the current one in every tab.
    pub async fn choose(self: &Rc<Self>, id: Option<&str>, is_chosen: bool) -> Result<()> {
        let id = id.map_or_else(|| self.server.platform().unique_id(), String::from);
        self.shelf().set(CURRENT, &self.options.name, &object! { "id": &id, "isChosen": is_chosen }).await?;
        self.tell_other_tabs();
        self.show(&id).await;
        Ok(())
    }

    /// The shopper has used the current conversation, so one from another device may not take its place.
    pub async fn settle_on(self: &Rc<Self>, id: &str) -> Result<()> {
        let pointer = self.shelf().get(CURRENT, &self.options.name).await?;
        if pointer["isChosen"].is_true() { Ok(()) } else { self.choose(Some(id), true).await }
    }

    /// Reads the list and the current conversation's id, either of which another tab may have changed.
    pub async fn look(self: &Rc<Self>) -> Result<()> {
        let shelf = self.shelf();
        let (pointer, entries) = join(shelf.get(CURRENT, &self.options.name), shelf.index().entries()).await;
        let (mut pointer, mut entries) = (pointer?, entries?);
        // Only before anything is open, so that a conversation never goes from under the shopper.
        for expired in
            Vec::from_iter(entries.extract_if(.., |entry| self.current().is_none() && self.is_expired(entry)))
        {
            shelf.erase(expired["id"].text()).await?;
            if pointer["id"] == expired["id"] {
                pointer = Json::Null;
            }
        }
        let newest = entries.first().filter(|_| self.options.name.is_empty()).map(|entry| entry["id"].clone());
        self.entries.replace(entries);
        match (pointer["id"].as_str(), newest) {
            (_, Some(newest)) if !pointer["isChosen"].is_true() => self.choose(Some(newest.text()), true).await,
            (None, _) => self.choose(None, false).await,
            (Some(id), _) => {
                self.show(id).await;
                Ok(())
            }
        }
    }

    async fn show(self: &Rc<Self>, id: &str) {
        let open = self.open.borrow().iter().find(|open| **open.id() == *id).cloned();
        if open.is_none() && self.spare.borrow().is_some() {
            // Storage that is full can still be read.
            let _ = self.kept.copy(id, &self.shelf()).await;
        }
        let current = open.unwrap_or_else(|| self.conversation(id));
        self.open.borrow_mut().retain(|other| **other.id() != *id && other.is_busy());
        self.open.borrow_mut().push(current);
        (self.listener)(Change::View);
    }

    fn conversation(self: &Rc<Self>, id: &str) -> Rc<Conversation> {
        let desk = Rc::downgrade(self);
        let listener = Rc::new(move |id: &str, signal: Signal| {
            if let Some(desk) = desk.upgrade() {
                desk.hear(id, signal);
            }
        });
        let entry = self.entries.borrow().iter().find(|entry| entry["id"].text() == id).cloned();
        Rc::new(Conversation::open(id, entry, self.shelf(), &**self.server.platform(), listener))
    }

    fn hear(&self, id: &str, signal: Signal) {
        let is_current = self.current().is_some_and(|current| **current.id() == *id);
        match signal {
            Signal::Changed if is_current => (self.listener)(Change::View),
            Signal::Appended(text) if is_current => (self.listener)(Change::Appended(text)),
            Signal::Changed | Signal::Appended(_) => {}
            Signal::Gossip(gossip) => (self.listener)(Change::Gossip(gossip.with("conversation", id))),
            Signal::StorageFailed(error) => drop(self.tidy.unbounded_send(Some(error))),
            Signal::Filed => {
                self.look_again();
                self.sync_soon();
            }
        }
    }

    /// Erases the local copy, and moves on to a new conversation if it was the current one.
    pub async fn erase(self: &Rc<Self>, id: &str) -> Result<()> {
        self.open.borrow_mut().retain(|open| **open.id() != *id);
        self.shelf().erase(id).await?;
        if self.shelf().get(CURRENT, &self.options.name).await?["id"].text() == id {
            self.choose(None, true).await?;
        }
        self.tell_other_tabs();
        self.look().await
    }

    fn is_expired(&self, entry: &Json) -> bool {
        let idle_ms = |updated: f64| self.server.platform().now().saturating_sub(updated as u64);
        self.options
            .expire_after_ms
            .zip(entry["updated"].as_f64().map(idle_ms))
            .is_some_and(|(limit, idle)| idle > limit)
    }

    async fn start(self: &Rc<Self>) -> Result<()> {
        if let Some(guest) = &self.options.guest
            && let Some(id) = guest.get(CURRENT, &self.options.name).await.unwrap_or_default()["id"].as_str()
        {
            guest.copy(id, &self.shelf()).await?;
            self.choose(Some(id), true).await?;
            guest.set(CURRENT, &self.options.name, &Json::Null).await?;
            guest.erase(id).await?;
        }
        for (id, time) in self.options.deletions.fields() {
            self.shelf().set(DELETIONS, id, time).await?;
        }
        let (looked, unfinished) = join(self.look(), self.shelf().unfinished()).await;
        looked?;
        for id in unfinished? {
            if self.open.borrow().iter().all(|open| **open.id() != *id) {
                let conversation = self.conversation(&id);
                self.open.borrow_mut().insert(0, conversation);
            }
        }
        Ok(())
    }

    async fn keep_tidy(self: Rc<Self>, mut woken: mpsc::UnboundedReceiver<Option<Error>>) {
        // A list that cannot be read must not cost the shopper the chat.
        let mut fault = self.change(&|| self.start().boxed_local()).await.err();
        self.sync_soon();
        loop {
            let work = async {
                if self.is_closed.get() {
                    return Ok(());
                }
                if let Some(error) = fault.take() {
                    self.fall_back(error).await?;
                }
                if self.spare.borrow().is_some() && self.open.borrow().iter().all(|open| !open.is_busy()) {
                    // It is tried again in a while.
                    let _ = self.save_again().await;
                }
                self.look().await
            };
            let turn = self.turn.lock().await;
            let failed = work.await.err().filter(|_| self.spare.borrow().is_none());
            drop(turn);
            fault = match failed {
                Some(error) => Some(error),
                None if self.spare.borrow().is_none() => woken.next().await.flatten(),
                None => self.server.platform().within(SAVE_AGAIN_MS, woken.next()).await.flatten().flatten(),
            };
        }
    }
}
