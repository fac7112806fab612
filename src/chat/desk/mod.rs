mod actions;
mod choosing;
mod chores;
mod open;
mod spare;
mod syncing;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::channel::mpsc;
use futures::future::RemoteHandle;
use futures::lock::Mutex;

use self::open::Open;
use super::conversation::{Conversation, Signal};
use super::{Deletions, Shelf, spawn};
use crate::state::Json;
use crate::support::Server;
use crate::{Error, object};

/// One visitor's conversations, of which one is current in all their tabs. Dropping it stops it, and loses nothing.
pub struct Desk {
    inner: Rc<Inner>,
    _workers: [RemoteHandle<()>; 2],
}

pub struct DeskOptions {
    /// Each name has a current conversation of its own.
    pub name: String,
    /// Deletes a conversation that has had no message for this long.
    pub expire_after_ms: Option<u64>,
    /// A guest who has just signed in. Their current conversation carries on here.
    pub guest: Option<Shelf>,
    pub deletions: Rc<dyn Deletions>,
}

impl Default for DeskOptions {
    fn default() -> Self {
        Self { name: String::new(), expire_after_ms: None, guest: None, deletions: Rc::new(RefCell::new(Json::Null)) }
    }
}

pub enum Change<'a> {
    /// [`Desk::view`] or [`Desk::page`] may give something else now.
    View,
    /// More text for the reply that is being written.
    Appended(&'a str),
    /// For [`Desk::overhear`] in the visitor's other tabs.
    Gossip(Json),
}

struct Inner {
    server: Server,
    options: DeskOptions,
    kept: Shelf,
    /// Memory stands in while storage fails, for this reason.
    spare: RefCell<Option<(Shelf, Error)>>,
    /// A failure of storage that has yet to be dealt with.
    fault: Cell<Option<Error>>,
    open: Open,
    entries: RefCell<Vec<Json>>,
    /// Changes to the desk take turns, in the order in which they were asked for.
    turn: Mutex<()>,
    /// No conversation is opened any more.
    is_closed: Cell<bool>,
    tidy: mpsc::UnboundedSender<()>,
    sync: mpsc::UnboundedSender<()>,
    listener: Box<dyn Fn(Change)>,
}

impl Desk {
    pub fn open(server: Server, kept: Shelf, options: DeskOptions, listener: impl Fn(Change) + 'static) -> Self {
        let ((tidy, to_tidy), (sync, to_sync)) = (mpsc::unbounded(), mpsc::unbounded());
        let (spare, fault, open, entries, turn, is_closed) = Default::default();
        let listener = Box::new(listener);
        let inner = Rc::new(Inner {
            server,
            options,
            kept,
            spare,
            fault,
            open,
            entries,
            turn,
            is_closed,
            tidy,
            sync,
            listener,
        });
        let platform = &**inner.server.platform();
        let tidying = spawn(platform, Box::pin(inner.clone().keep_tidy(to_tidy)));
        let syncing = spawn(platform, Box::pin(inner.clone().keep_synced(to_sync)));
        Self { inner, _workers: [tidying, syncing] }
    }

    /// The `View` of `www/widget/native.ts`.
    pub fn view(&self) -> Json {
        let desk = &self.inner;
        let Some(current) = desk.open.current() else { return object! { "isOpening": true } };
        let unsaved = desk.spare.borrow().as_ref().map(|(_, error)| error.code().as_str());
        let is_busy = desk.open.is_busy() || (desk.syncs() && desk.options.deletions.are_owed());
        current.screen().view().with("conversation", current.id()).with_some("unsaved", unsaved).with("isBusy", is_busy)
    }

    /// The current conversation's bubbles from `start` up to `end`.
    pub fn page(&self, start: usize, end: usize) -> Json {
        self.inner.open.current().map(|current| current.screen().page(start, end)).unwrap_or_default()
    }

    /// Newest first.
    pub fn conversations(&self) -> Json {
        self.inner.entries.borrow().clone().into()
    }

    /// Call it when the network or the visitor may be back.
    pub fn refresh(&self) {
        self.inner.server.reconnect();
        self.inner.look_again();
        self.inner.sync_soon();
    }

    pub fn overhear(&self, gossip: &Json) {
        let Some(id) = gossip["conversation"].as_str() else { return self.inner.look_again() };
        self.inner.open.find(id).iter().for_each(|open| open.overhear(gossip));
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.inner.open.close(None);
    }
}

impl Inner {
    fn shelf(&self) -> Shelf {
        self.spare.borrow().as_ref().map_or(&self.kept, |(spare, _)| spare).clone()
    }

    fn entry(&self, id: &str) -> Option<Json> {
        self.entries.borrow().iter().find(|entry| entry["id"].text() == id).cloned()
    }

    fn look_again(&self) {
        let _ = self.tidy.unbounded_send(());
    }

    fn sync_soon(&self) {
        let _ = self.sync.unbounded_send(());
    }

    fn tell_other_tabs(&self) {
        (self.listener)(Change::Gossip(object! {}));
    }

    fn conversation(self: &Rc<Self>, id: &str) -> Rc<Conversation> {
        let desk = Rc::downgrade(self);
        let listener = Rc::new(move |id: &str, signal: Signal| {
            if let Some(desk) = desk.upgrade() {
                desk.hear(id, signal);
            }
        });
        Rc::new(Conversation::open(id, self.entry(id), self.shelf(), &**self.server.platform(), listener))
    }

    fn hear(&self, id: &str, signal: Signal) {
        let is_current = self.open.is_current(id);
        match signal {
            Signal::Changed if is_current => (self.listener)(Change::View),
            Signal::Appended(text) if is_current => (self.listener)(Change::Appended(text)),
            Signal::Changed | Signal::Appended(_) => {}
            Signal::Gossip(gossip) => (self.listener)(Change::Gossip(gossip.with("conversation", id))),
            Signal::StorageFailed(error) => {
                self.fault.set(Some(error));
                self.look_again();
            }
            // Sync passes over a conversation that is opening, so it starts from here.
            Signal::Opened if is_current => self.sync_soon(),
            Signal::Opened | Signal::Filed => {
                self.look_again();
                self.sync_soon();
            }
        }
    }
}
