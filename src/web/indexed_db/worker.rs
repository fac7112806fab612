//! Does the jobs for one connection. Those that are ready together share a transaction.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use futures::FutureExt;
use futures::channel::oneshot::{self, Sender};
use futures::future::{LocalBoxFuture, Shared};

use super::append::Appender;
use super::connection::{Connection, from_exception, from_rexie};
use super::filing::{Room, file};
use super::reading::{self, Found, Read};
use crate::journal::{Head, Listing, Write};
use crate::web::platform;
use crate::{Code, Result};

/// Keeps a transaction short enough to show that the database is alive.
const MAX_BATCH: usize = 500;
/// The inbox is filed once nothing has been added for this long.
const QUIET_MS: u32 = 100;

pub struct Worker {
    connection: Shared<LocalBoxFuture<'static, Result<Rc<Connection>>>>,
    reads: RefCell<Vec<(Read, Sender<Result<Found>>)>>,
    commits: RefCell<Vec<Commit>>,
    is_working: Cell<bool>,
    appender: Cell<Option<Appender>>,
    /// `Some` while the inbox waits for quiet, with whether it has been quiet since the last look.
    quiet: Cell<Option<bool>>,
}

struct Commit {
    /// With none, the inbox is only filed.
    write: Option<Rc<Write>>,
    done: Sender<Result<bool>>,
}

fn next_batch<T>(jobs: &RefCell<Vec<T>>) -> Vec<T> {
    let mut batch = jobs.take();
    jobs.replace(batch.split_off(batch.len().min(MAX_BATCH)));
    batch
}

impl Worker {
    pub fn new(name: &str) -> Rc<Self> {
        let connection = Connection::open(name.into()).boxed_local().shared();
        let (reads, commits, is_working, appender, quiet) = Default::default();
        Rc::new(Self { connection, reads, commits, is_working, appender, quiet })
    }

    pub fn read(self: &Rc<Self>, log: String, rows: Range<u32>, done: Sender<Result<Found>>) {
        self.reads.borrow_mut().push((Read { log, rows }, done));
        self.wake();
    }

    pub fn write(self: &Rc<Self>, write: Option<Rc<Write>>, done: Sender<Result<bool>>) {
        self.commits.borrow_mut().push(Commit { write, done });
        self.wake();
    }

    pub fn list(&self, listing: Listing, done: Sender<Result<Vec<(String, Head)>>>) {
        let connection = self.connection.clone();
        let listed = async move { reading::list(connection.await?.rexie(), listing).await.map_err(from_rexie) };
        platform().spawn(listed.map(|listed| drop(done.send(listed))).boxed_local());
    }

    fn wake(self: &Rc<Self>) {
        if !self.is_working.replace(true) {
            platform().spawn(self.clone().work().boxed_local());
        }
    }

    async fn work(self: Rc<Self>) {
        let connection = self.connection.clone().await;
        while !(self.reads.borrow().is_empty() && self.commits.borrow().is_empty()) {
            self.do_reads(&connection).await;
            let mut batches = vec![next_batch(&self.commits)];
            while let Some(mut batch) = batches.pop() {
                // A write whose caller has been told of a failure must not land long afterwards.
                batch.retain(|commit| !commit.done.is_canceled());
                match self.commit(&connection, &batch).await {
                    // A write that does not fit must not fail the others.
                    Err(error) if error.code() == Code::StorageFull && batch.len() > 1 => {
                        batches.extend(batch.into_iter().rev().map(|commit| vec![commit]))
                    }
                    Err(error) => batch.into_iter().for_each(|commit| drop(commit.done.send(Err(error.clone())))),
                    Ok(applied) => {
                        let mut applied = applied.into_iter();
                        for Commit { write, done } in batch {
                            let _ = done.send(Ok(write.is_none() || applied.next() == Some(true)));
                        }
                    }
                }
            }
        }
        self.is_working.set(false);
    }

    async fn do_reads(self: &Rc<Self>, connection: &Result<Rc<Connection>>) {
        let (reads, askers): (Vec<_>, Vec<_>) = next_batch(&self.reads).into_iter().unzip();
        let read = match connection {
            _ if reads.is_empty() => return,
            Ok(connection) => reading::read(&connection.database, &reads).await.map_err(from_exception),
            Err(error) => Err(error.clone()),
        };
        match read {
            Ok((found, needs_filing)) => {
                askers.into_iter().zip(found).for_each(|(done, found)| drop(done.send(Ok(found))));
                // The tab that wrote it may have gone.
                if needs_filing && self.quiet.get().is_none() {
                    self.file_when_quiet();
                }
            }
            Err(error) => askers.into_iter().for_each(|done| drop(done.send(Err(error.clone())))),
        }
    }

    /// Says of each write whether it was applied.
    async fn commit(self: &Rc<Self>, connection: &Result<Rc<Connection>>, batch: &[Commit]) -> Result<Vec<bool>> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        let database = &connection.as_ref().map_err(Clone::clone)?.database;
        let writes: Vec<_> = batch.iter().filter_map(|commit| commit.write.as_deref()).collect();
        let mut appender = self.appender.take();
        if let Some(ready) = appender.take_if(|_| writes.len() == batch.len())
            && let Some(next) = ready.append(database, &writes).await.map_err(from_exception)?
        {
            self.appender.set(Some(next));
            self.file_when_quiet();
            return Ok(vec![true; writes.len()]);
        }
        let mut room = Room::Enough;
        loop {
            match file(database, &writes, room).await.map_err(from_exception) {
                Ok(filed) if room == Room::None => {
                    // Until there is a new roster, other tabs do not notice the deletion.
                    self.file_when_quiet();
                    return Ok(filed.applied);
                }
                Ok(filed) => {
                    self.appender.set(filed.appender.or(appender.filter(|_| writes.is_empty())));
                    return Ok(filed.applied);
                }
                Err(error) if error.code() == Code::StorageFull && room == Room::Enough && is_deletion(&writes) => {
                    room = Room::None
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// One timer serves a whole burst of commits, because setting one costs a tenth of a commit.
    fn file_when_quiet(self: &Rc<Self>) {
        let is_first = self.quiet.get().is_none();
        self.quiet.set(Some(is_first));
        if is_first {
            platform().spawn(wait_and_file(Rc::downgrade(self)).boxed_local());
        }
    }
}

fn is_deletion(writes: &[&Write]) -> bool {
    matches!(writes, [Write { head: None, .. }])
}

async fn wait_and_file(worker: Weak<Worker>) {
    let (done, filed) = oneshot::channel();
    loop {
        platform().sleep(QUIET_MS).await;
        let Some(worker) = worker.upgrade() else { return };
        if worker.quiet.replace(Some(true)) == Some(true) {
            worker.quiet.set(None);
            break worker.write(None, done);
        }
    }
    // After a failure, the inbox waits for the next reader or writer.
    let _ = filed.await;
}
