mod driving;
mod progress;

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use futures::channel::mpsc;
use futures::future::RemoteHandle;

use super::screen::{Screen, Status};
use super::{Shelf, spawn};
use crate::journal::Watch;
use crate::platform::Platform;
use crate::state::{Json, Name};
use crate::{Error, Result, object};

/// Keeps one thread moving: it finishes what was cut off, sends what waits, and follows other tabs.
/// Dropping it stops it, and loses nothing.
pub struct Conversation {
    inner: Rc<Inner>,
    _watch: Watch,
    _worker: RemoteHandle<()>,
}

pub enum Signal<'a> {
    Changed,
    /// More text for the draft.
    Appended(&'a str),
    /// For the same conversation in other tabs.
    Gossip(Json),
    /// It has been read for the first time.
    Opened,
    /// Its entry in the index has changed, or its work has ended.
    Filed,
    StorageFailed(Error),
}

pub type Listener = Rc<dyn Fn(&str, Signal)>;

#[derive(PartialEq)]
enum Wake {
    Thread,
    Outbox,
    /// The shopper has asked for something, which ends any failure.
    Retry,
}

struct Inner {
    id: Name,
    shelf: Shelf,
    screen: RefCell<Screen>,
    wake: mpsc::UnboundedSender<Wake>,
    listener: Listener,
    part: Cell<Part>,
    filed: RefCell<Option<Json>>,
}

/// Every tab starts the run, and one of them gets the thread.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Unknown,
    Writing,
    Following,
}

impl Conversation {
    /// `entry` is what the index has for it.
    pub fn open(id: &str, entry: Option<Json>, shelf: Shelf, platform: &dyn Platform, listener: Listener) -> Self {
        let (wake, woken) = mpsc::unbounded();
        let (screen, filed) = (RefCell::default(), entry.into());
        let inner = Rc::new(Inner { id: id.into(), shelf, screen, wake, listener, part: Part::Unknown.into(), filed });
        let (watched, wake) = (inner.id.clone(), inner.wake.clone());
        let watch = inner.shelf.saver.watch(move |thread| {
            if thread.is_empty() || *thread == *watched {
                let _ = wake.unbounded_send(Wake::Thread);
            }
        });
        let worker = spawn(platform, Box::pin(inner.clone().work(woken)));
        Self { inner, _watch: watch, _worker: worker }
    }

    pub fn id(&self) -> &Name {
        &self.inner.id
    }

    pub fn screen(&self) -> Ref<'_, Screen> {
        self.inner.screen.borrow()
    }

    pub fn is_busy(&self) -> bool {
        let screen = self.screen();
        match screen.status {
            Status::Working(_) | Status::Opening => true,
            Status::Idle => !screen.waiting().is_empty(),
            Status::Failed { .. } => false,
        }
    }

    /// Resolves once the message is saved. It goes into the thread when its turn comes.
    pub async fn post(&self, message: &Json) -> Result<()> {
        let inner = &self.inner;
        inner.shelf.outbox(&inner.id).add(message).await?;
        let mut waiting = self.screen().waiting().to_vec();
        waiting.retain(|other| other["id"] != message["id"]);
        waiting.push(message.clone());
        inner.show(|screen| screen.set_waiting(waiting));
        inner.wake(Wake::Outbox);
        inner.gossip(object! { "posted": true });
        Ok(())
    }

    pub fn retry(&self) {
        self.inner.wake(Wake::Retry);
    }
}

impl Inner {
    fn set_status(&self, status: Status) {
        let is_working = matches!(status, Status::Working(_));
        let was = std::mem::replace(&mut self.screen.borrow_mut().status, status);
        self.show(|screen| drop(screen.draft.take_if(|_| !is_working)));
        match was {
            Status::Opening => self.signal(Signal::Opened),
            Status::Working(_) if !is_working => self.signal(Signal::Filed),
            _ => {}
        }
    }

    fn show(&self, change: impl FnOnce(&mut Screen)) {
        change(&mut self.screen.borrow_mut());
        self.signal(Signal::Changed);
    }

    fn gossip(&self, gossip: Json) {
        self.signal(Signal::Gossip(gossip));
    }

    fn signal(&self, signal: Signal) {
        (self.listener)(&self.id, signal);
    }

    fn wake(&self, wake: Wake) {
        let _ = self.wake.unbounded_send(wake);
    }
}
