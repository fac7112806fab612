//! Does the jobs for one connection. Those that are ready together share a transaction.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use futures::FutureExt;
use futures::channel::oneshot;
use web_sys::IdbDatabase;

use super::append::{Appended, Appender};
use super::connection::{Connection, from_exception, from_rexie};
use super::filing::{Manner, file};
use super::job::{Answer, Job};
use super::listing::list;
use super::reading::read;
use crate::journal::Write;
use crate::web::platform;
use crate::{Code, Result};

/// Keeps a transaction short enough to show that the database is alive.
const MAX_BATCH: usize = 500;
/// The inbox is filed once nothing has been added for this long.
const QUIET_MS: u32 = 400;
/// How many commits pass the inbox by once another connection is found to be writing too.
const CROWDED_COMMITS: u32 = 50;

pub type Outcome = oneshot::Receiver<Result<Answer>>;

pub struct Worker {
    name: String,
    connection: Cell<Option<Rc<Connection>>>,
    waiting: RefCell<Vec<Asked>>,
    is_working: Cell<bool>,
    appender: Cell<Option<Appender>>,
    crowded: Cell<u32>,
    /// `Some` while the inbox waits for quiet, with whether it has been quiet since the last look.
    quiet: Cell<Option<bool>>,
}

struct Asked {
    job: Job,
    done: oneshot::Sender<Result<Answer>>,
}

impl Worker {
    pub fn new(name: &str) -> Rc<Self> {
        let (connection, waiting, is_working, appender, crowded, quiet) = Default::default();
        Rc::new(Self { name: name.into(), connection, waiting, is_working, appender, crowded, quiet })
    }

    /// The job is done in a task of its own, because a request must never be dropped in flight.
    pub fn ask(self: &Rc<Self>, job: Job) -> Outcome {
        let (done, outcome) = oneshot::channel();
        self.waiting.borrow_mut().push(Asked { job, done });
        if !self.is_working.replace(true) {
            platform().spawn(self.clone().work().boxed_local());
        }
        outcome
    }

    async fn work(self: Rc<Self>) {
        let connection = match self.connection.take() {
            Some(connection) => Ok(connection),
            None => Connection::open(&self.name).await.map(Rc::new),
        };
        let mut alone = Vec::new();
        while let Some(mut batch) = alone.pop().map(|asked| vec![asked]).or_else(|| self.next_batch()) {
            // A write whose caller has been told of a failure must not land long afterwards.
            batch.retain(|asked| !asked.done.is_canceled());
            let answers = match (&connection, batch.first()) {
                (_, None) => continue,
                (Err(error), _) => Err(error.clone()),
                // It takes a round trip for each log, which the other jobs need not wait for.
                (Ok(connection), Some(Asked { job: Job::List(listing), .. })) => {
                    let (connection, listing, done) = (connection.clone(), listing.clone(), batch.remove(0).done);
                    let listed = async move { list(connection.rexie(), &listing).await.map_err(from_rexie) };
                    platform().spawn(listed.map(|listed| drop(done.send(listed))).boxed_local());
                    continue;
                }
                (Ok(connection), Some(Asked { job: Job::Read(_), .. })) => {
                    self.read(&connection.database, &batch).await
                }
                (Ok(connection), Some(_)) => self.write(&connection.database, &batch).await,
            };
            match answers {
                // A write that does not fit must not fail the others.
                Err(error) if error.code() == Code::StorageFull && batch.len() > 1 => {
                    alone.extend(batch.into_iter().rev())
                }
                mut answers => {
                    for Asked { done, .. } in batch.into_iter().rev() {
                        let own = answers.as_mut().map(|answers| answers.pop().unwrap_or_default());
                        let _ = done.send(own.map_err(|error| error.clone()));
                    }
                }
            }
        }
        self.connection.set(connection.ok());
        self.is_working.set(false);
    }

    /// The first job, and those that can go with it.
    fn next_batch(&self) -> Option<Vec<Asked>> {
        let mut batch: Vec<Asked> = Vec::new();
        for asked in self.waiting.take() {
            if batch.len() < MAX_BATCH
                && batch.first().is_none_or(|first| first.job.shares_transaction_with(&asked.job))
            {
                batch.push(asked);
            } else {
                self.waiting.borrow_mut().push(asked);
            }
        }
        (!batch.is_empty()).then_some(batch)
    }

    async fn read(self: &Rc<Self>, database: &IdbDatabase, batch: &[Asked]) -> Result<Vec<Answer>> {
        let reads: Vec<_> = batch.iter().filter_map(|asked| asked.job.as_read()).collect();
        let (answers, needs_filing) = read(database, &reads).await.map_err(from_exception)?;
        // The tab that wrote to it may have gone.
        if needs_filing && self.quiet.get().is_none() {
            self.file_when_quiet();
        }
        Ok(answers)
    }

    async fn write(self: &Rc<Self>, database: &IdbDatabase, batch: &[Asked]) -> Result<Vec<Answer>> {
        let writes: Vec<_> = batch.iter().filter_map(|asked| asked.job.as_write()).collect();
        let applied = self.commit(database, &writes).await?;
        Ok(applied.into_iter().map(|is_applied| Answer { is_applied, ..Answer::default() }).collect())
    }

    /// Says of each write whether it was applied. With none, it files the inbox.
    async fn commit(self: &Rc<Self>, database: &IdbDatabase, writes: &[&Write]) -> Result<Vec<bool>> {
        if !writes.is_empty()
            && let Some(appender) = self.appender.take()
        {
            match appender.append(database, writes).await.map_err(from_exception)? {
                Appended::All(next) => {
                    self.appender.set(Some(next));
                    self.file_when_quiet();
                    return Ok(vec![true; writes.len()]);
                }
                Appended::Crowded => self.crowded.set(CROWDED_COMMITS),
                Appended::Nothing => {}
            }
        }
        let is_crowded = self.crowded.replace(self.crowded.get().saturating_sub(1)) > 0;
        let mut manner = if is_crowded { Manner::Crowded } else { Manner::Usual };
        loop {
            let filed = file(database, writes, manner).await.map_err(from_exception);
            let is_full = filed.as_ref().is_err_and(|error| error.code() == Code::StorageFull);
            if !(is_full && manner != Manner::Frugal && matches!(writes, [Write { head: None, .. }])) {
                let filed = filed?;
                self.appender.set(filed.appender.or(self.appender.take()));
                return Ok(filed.applied);
            }
            manner = Manner::Frugal;
            // Other tabs notice the deletion only by a new roster, for which there may then be room.
            platform().spawn(self.ask(Job::File).map(drop).boxed_local());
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

async fn wait_and_file(worker: Weak<Worker>) {
    let filing = loop {
        platform().sleep(QUIET_MS).await;
        let Some(worker) = worker.upgrade() else { return };
        if worker.quiet.replace(Some(true)) == Some(true) {
            worker.quiet.set(None);
            break worker.ask(Job::File);
        }
    };
    // After a failure, the inbox waits for the next reader or writer.
    let _ = filing.await;
}
