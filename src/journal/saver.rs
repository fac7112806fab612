use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use futures::FutureExt;
use futures::future::{OptionFuture, join};

use super::cache::Cache;
use super::peers::Listener;
use super::queue::{Queues, Ticket};
use super::reader::{Tail, summary_of};
use super::{Backend, Cursor, Listing, Notice, Peers, Retention, Status, Storage, Writer};
use crate::error::fail;
use crate::platform::{Abort, Platform};
use crate::state::{Codec, JsonCodec, Name};
use crate::{Code, Error, Result};

/// How long a writer that might be inside the running task waits for a sign of progress.
pub(super) const STALL_LIMIT_MS: u32 = 20_000;
/// How long a saver leaves a thread alone after a run, if another was waiting for it.
const GIVE_WAY_MS: u32 = 50;

pub(super) fn stalled(thread: &str) -> Error {
    fail!(
        ThreadBusy,
        "The run on thread \"{thread}\" has made no progress for {} s. A node cannot write to its own thread: \
         return an update instead. If this call is not inside a node, try it again.",
        STALL_LIMIT_MS / 1000
    )
}

/// Keeps threads in a [`Storage`]. Clones are the same saver.
#[derive(Clone)]
pub struct Saver(pub(super) Rc<Inner>);

pub(super) struct Inner {
    id: u64,
    backend: Backend,
    codec: Rc<dyn Codec>,
    pub retention: Retention,
    pub next_sweep: Cell<u64>,
    pub peers: Option<Rc<dyn Peers>>,
    pub listeners: RefCell<Vec<Weak<Listener>>>,
    pub queues: Rc<Queues>,
    pub cache: Cache,
}

pub struct SaverOptions {
    /// By default, values are Rust data.
    pub codec: Rc<dyn Codec>,
    /// Without them or leases, a thread that another saver is writing is taken over at once.
    pub peers: Option<Rc<dyn Peers>>,
    pub retention: Retention,
}

impl Default for SaverOptions {
    fn default() -> Self {
        Self { codec: Rc::new(JsonCodec), peers: None, retention: Retention::default() }
    }
}

pub struct ThreadInfo {
    /// The thread's name and last change, and where the next page of a listing starts.
    pub cursor: Cursor,
    pub created: u64,
    /// `None` if the thread's head cannot be read.
    pub status: Option<Status>,
    /// JSON text.
    pub metadata: Option<Name>,
}

/// How a writer waits for its turn.
#[derive(Clone, Default)]
pub struct Access {
    pub abort: Abort,
    /// The caller is known not to be a task of the run that it would wait for.
    pub is_outside: bool,
}

/// The right to write a thread. If its holder is dropped in mid-run, it frees the thread itself.
struct Tenure {
    ticket: Option<Ticket>,
    attendance: Option<Rc<dyn Any>>,
    writer: Option<Writer>,
}

impl Drop for Tenure {
    fn drop(&mut self) {
        let Some(writer) = self.writer.take() else { return };
        let held = (self.ticket.take(), self.attendance.take());
        let saver = writer.saver().clone();
        saver.platform().spawn(async move { drop((writer.close().await, held)) }.boxed_local());
    }
}

impl Saver {
    pub fn new(storage: impl Storage + 'static, platform: Rc<dyn Platform>) -> Self {
        Self::with_options(Rc::new(storage), platform, SaverOptions::default())
    }

    pub fn with_options(storage: Rc<dyn Storage>, platform: Rc<dyn Platform>, options: SaverOptions) -> Self {
        let saver = Self(Rc::new(Inner {
            id: platform.random(),
            backend: Backend { storage, platform },
            codec: options.codec,
            retention: options.retention,
            next_sweep: Cell::new(0),
            peers: options.peers,
            listeners: RefCell::default(),
            queues: Rc::default(),
            cache: Cache::default(),
        }));
        if let Some(peers) = &saver.0.peers {
            let weak = Rc::downgrade(&saver.0);
            peers.listen(Box::new(move |thread, notice| {
                if let Some(inner) = weak.upgrade() {
                    if notice == Notice::Changed {
                        inner.cache.outdate(thread);
                    }
                    Self(inner).receive(thread, notice);
                }
            }));
        }
        saver
    }

    pub(super) fn id(&self) -> u64 {
        self.0.id
    }

    pub(super) fn backend(&self) -> &Backend {
        &self.0.backend
    }

    pub(crate) fn platform(&self) -> &(dyn Platform + 'static) {
        &*self.0.backend.platform
    }

    pub(crate) fn codec(&self) -> &(dyn Codec + 'static) {
        &*self.0.codec
    }

    pub(crate) fn show_progress(&self, thread: &str) {
        self.0.queues.advance(thread);
    }

    /// Threads by their last change, newest first. None of them is loaded.
    pub async fn list_threads(&self, before: Option<Cursor>, limit: u32) -> Result<Vec<ThreadInfo>> {
        self.sweep().await;
        let heads = self.backend().list(&Listing::Recent { before, limit }).await?;
        let describe = |(name, head): (Name, super::Head)| {
            let summary = summary_of(&name, &head).ok();
            ThreadInfo {
                cursor: Cursor { updated: head.updated, name: name.to_string() },
                created: summary.as_ref().map_or(head.updated, |summary| summary.created),
                status: summary.as_ref().map(|summary| summary.status),
                metadata: summary.and_then(|summary| summary.metadata),
            }
        };
        Ok(heads.into_iter().map(describe).collect())
    }

    /// Does not wait for a run on the thread: that run's next save fails.
    pub async fn delete_thread(&self, thread: &str) -> Result<()> {
        self.backend().delete(thread).await?;
        self.forget(thread);
        Ok(())
    }

    pub(super) fn forget(&self, thread: &str) {
        self.0.cache.take(thread);
        self.announce(thread, false);
    }

    /// Runs `work` as the thread's only writer, and commits what it leaves. If another saver claims
    /// the thread first, `work` starts again, so it must do nothing lasting before its first flush.
    pub(crate) async fn write<T>(
        &self,
        thread: &Name,
        access: &Access,
        work: impl AsyncFn(Writer) -> Result<T>,
    ) -> Result<T> {
        let mut tenure = access.abort.guard(self.wait_for_turn(thread, access.is_outside)).await?;
        loop {
            let writer = access.abort.guard(self.open_writer(thread, &mut tenure, access.is_outside)).await?;
            let result = work(writer.clone()).await;
            if self.finish(writer, &mut tenure).await? {
                // The next run here would always be quicker to claim than one that must first read.
                if let Some(ticket) = tenure.ticket.take_if(|ticket| ticket.take_wanted()) {
                    self.platform().spawn(self.platform().sleep(GIVE_WAY_MS).map(|()| drop(ticket)).boxed_local());
                }
                return result;
            }
        }
    }

    async fn wait_for_turn(&self, thread: &Name, is_outside: bool) -> Result<Tenure> {
        let ticket = self.0.queues.join(thread);
        loop {
            let progress = self.0.queues.progress(thread);
            if self.platform().within(STALL_LIMIT_MS, ticket.turn()).await.is_some() {
                return Ok(Tenure { ticket: Some(ticket), attendance: None, writer: None });
            }
            if !is_outside && self.0.queues.progress(thread) == progress {
                return Err(stalled(thread));
            }
        }
    }

    async fn open_writer(&self, thread: &Name, tenure: &mut Tenure, is_outside: bool) -> Result<Writer> {
        let attending = OptionFuture::from(self.0.peers.as_ref().map(|peers| peers.attend(self.id())));
        // An expired thread must not be taken from the cache.
        self.sweep().await;
        // Peers tell of their changes, so the cached tail is nearly always right, and the first commit checks it.
        if let Some(tail) = self.0.peers.as_ref().and_then(|_| self.0.cache.take_if_free(thread)) {
            tenure.attendance = attending.await;
            return Ok(tenure.writer.insert(Writer::new(self, thread, Some(tail)).unchecked()).clone());
        }
        let (attendance, mut tail) = join(attending, self.tail(thread)).await;
        tenure.attendance = attendance;
        let leases = self.backend().storage.leases();
        while let Some(Tail { head, summary, .. }) = tail.as_ref().map_err(Clone::clone)?
            && let Some(owner) = summary.owner.filter(|owner| *owner != self.id())
        {
            let is_free = match &leases {
                Some(leases) => (leases.has_lapsed)(self, thread, head, is_outside).await?,
                None => self.is_abandoned(thread, owner).await,
            };
            if is_free {
                break;
            }
            tail = self.tail(thread).await;
        }
        if let Some(leases) = leases {
            tenure.attendance = Some((leases.keep_renewing)(self, thread));
        }
        // The writer changes the segment in place, ahead of what readers may see.
        self.0.cache.take(thread);
        Ok(tenure.writer.insert(Writer::new(self, thread, tail?)).clone())
    }

    /// False if the writer lost the race to claim the thread.
    async fn finish(&self, writer: Writer, tenure: &mut Tenure) -> Result<bool> {
        let closed = writer.close().await;
        tenure.writer = None;
        match closed {
            Err(error) if error.code() == Code::ThreadLost && !writer.is_claimed() => return Ok(false),
            closed => closed?,
        }
        if let Some(tail) = writer.tail() {
            self.0.cache.keep(writer.thread(), tail.clone());
            self.prune_if_due(writer.thread(), tail).await;
        }
        Ok(true)
    }
}
