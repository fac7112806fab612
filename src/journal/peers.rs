//! Savers that share a storage: telling them of changes, and finding out whether one still lives.

use std::any::Any;
use std::rc::Rc;

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::LocalBoxFuture;

use super::Saver;
use crate::state::Name;

/// An owner that misses two pings in a row is taken over. One is not enough, because the tab
/// that asks may itself have been frozen.
const PING_TIMEOUT_MS: u32 = 3000;
const MISSED_PINGS: u32 = 2;
const PING_INTERVAL_MS: u32 = 1000;

/// A line to the other savers. What it says is only a hint: the storage decides who may write.
pub trait Peers {
    fn post(&self, thread: &str, notice: Notice);

    /// Posts [`Notice::Changed`] for a step of a run. It may wait a moment, to go as one with the next.
    fn post_progress(&self, thread: &str) {
        self.post(thread, Notice::Changed);
    }

    fn listen(&self, listener: Box<Listener>);

    /// Shows that this saver is alive until the result is dropped.
    fn attend(&self, saver: u64) -> LocalBoxFuture<'_, Rc<dyn Any>>;

    /// True only if the saver certainly is not attending.
    fn has_left(&self, saver: u64) -> LocalBoxFuture<'_, bool>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    Changed,
    /// Asks this saver whether it is writing the thread.
    Ping(u64),
    Writing(u64),
    NotWriting(u64),
}

/// Takes a thread's name and a notice about it.
pub type Listener = dyn Fn(&str, Notice);

/// Keeps a listener listening.
#[must_use]
pub struct Watch {
    _listener: Rc<Listener>,
}

impl Saver {
    /// Calls `changed` with a thread's name after each commit or deletion, here or by a peer.
    pub fn watch(&self, changed: impl Fn(&str) + 'static) -> Watch {
        self.listen(Rc::new(move |thread, notice| {
            if notice == Notice::Changed {
                changed(thread);
            }
        }))
    }

    fn listen(&self, listener: Rc<Listener>) -> Watch {
        let mut listeners = self.0.listeners.borrow_mut();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Rc::downgrade(&listener));
        Watch { _listener: listener }
    }

    pub(super) fn announce(&self, thread: &str, is_running: bool) {
        self.show_progress(thread);
        match &self.0.peers {
            Some(peers) if is_running => peers.post_progress(thread),
            _ => self.post(thread, Notice::Changed),
        }
        self.receive(thread, Notice::Changed);
    }

    fn post(&self, thread: &str, notice: Notice) {
        if let Some(peers) = &self.0.peers {
            peers.post(thread, notice);
        }
    }

    pub(super) fn receive(&self, thread: &str, notice: Notice) {
        if notice == Notice::Ping(self.id()) {
            let is_writing = self.0.queues.want(thread);
            self.post(thread, if is_writing { Notice::Writing(self.id()) } else { Notice::NotWriting(self.id()) });
        }
        let listeners = self.0.listeners.borrow().clone();
        for listener in listeners.iter().filter_map(std::rc::Weak::upgrade) {
            listener(thread, notice);
        }
    }

    /// Whether `owner` has abandoned the thread. If not, this waits until it is worth looking again.
    pub(super) async fn is_abandoned(&self, thread: &Name, owner: u64) -> bool {
        let Some(peers) = &self.0.peers else { return true };
        let (sender, mut notices) = mpsc::unbounded();
        let wanted = thread.clone();
        let _watch = self.listen(Rc::new(move |thread, notice| {
            if *thread == *wanted
                && [Notice::Changed, Notice::Writing(owner), Notice::NotWriting(owner)].contains(&notice)
            {
                let _ = sender.unbounded_send(notice);
            }
        }));
        for _ in 0..MISSED_PINGS {
            if peers.has_left(owner).await {
                break;
            }
            peers.post(thread, Notice::Ping(owner));
            match self.platform().within(PING_TIMEOUT_MS, notices.next()).await.flatten() {
                None => {}
                Some(Notice::NotWriting(_)) => break,
                Some(Notice::Writing(_)) => {
                    self.platform().within(PING_INTERVAL_MS, notices.next()).await;
                    return false;
                }
                Some(_) => return false,
            }
        }
        true
    }
}
