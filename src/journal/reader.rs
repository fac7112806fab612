//! Reading a thread. Reads never queue, and see only what has been committed.

use std::ops::Range;
use std::rc::Rc;

use super::directory::Directory;
use super::record::{CheckpointId, Record, Summary};
use super::row::{self, Fault};
use super::segment::{Entry, Segment, Values};
use super::{Head, Position, Saver};
use crate::error::fail;
use crate::state::Name;
use crate::{Code, Error, Result};

/// The end of a thread's log.
#[derive(Clone)]
pub struct Tail {
    pub head: Head,
    pub summary: Summary,
    pub segment: Rc<Segment>,
}

/// A checkpoint, with the segment that gives it meaning.
#[derive(Clone)]
pub struct Located {
    pub thread: Name,
    pub segment: Rc<Segment>,
    pub entry: Rc<Entry>,
}

impl Located {
    pub fn values(&self, saver: &Saver) -> Result<Values> {
        self.values_after(self.entry.notes.len(), saver)
    }

    pub fn values_after(&self, notes: usize, saver: &Saver) -> Result<Values> {
        self.segment.values(&self.entry, notes, saver.codec()).ok_or_else(|| {
            fail!(
                Damaged,
                "Checkpoint {} of thread \"{}\" holds a value that cannot be read.",
                self.entry.id(),
                self.thread
            )
        })
    }
}

pub fn fault_in(thread: &str, part: &str, fault: Fault) -> Error {
    fault.at(
        &format!("{part} of thread \"{thread}\""),
        "The saver's recoverThread goes back to the last good checkpoint.",
    )
}

pub fn summary_of(thread: &str, head: &Head) -> Result<Summary> {
    row::decode(head.end, &head.summary).map_err(|fault| fault_in(thread, "The head", fault))
}

pub fn records_of(position: Position, row: &[u8]) -> Result<Vec<Record>, Fault> {
    let payload = row::unseal(position, row)?;
    let (mut records, mut rest) = (Vec::new(), &*payload);
    while !rest.is_empty() {
        let (record, after) = postcard::take_from_bytes(rest).map_err(|_| Fault::Damaged)?;
        records.push(record);
        rest = after;
    }
    Ok(records)
}

impl Saver {
    /// The thread's last segment, brought up to date.
    pub(super) async fn tail(&self, thread: &Name) -> Result<Option<Tail>> {
        self.sweep().await;
        let mut head = self.backend().head(thread).await?;
        let mut is_retry = false;
        loop {
            let Some(seen) = head else {
                self.0.cache.take(thread);
                return Ok(None);
            };
            match self.load_tail(thread, seen.clone()).await {
                // Rows may have been pruned or deleted since the head was read, or may not follow the
                // cached ones, which the failure has dropped.
                Err(error) if error.code() == Code::Damaged => {
                    head = self.backend().head(thread).await?;
                    if std::mem::replace(&mut is_retry, true) && head.as_ref() == Some(&seen) {
                        return Err(error);
                    }
                }
                result => return result.map(Some),
            }
        }
    }

    async fn load_tail(&self, thread: &Name, head: Head) -> Result<Tail> {
        let summary = summary_of(thread, &head)?;
        // A database that loses its last writes can grow back to the same length with other rows.
        let cached = self.0.cache.take(thread).filter(|Tail { head: known, segment, .. }| {
            known.end.incarnation == head.end.incarnation
                && (known.end.row < head.end.row || *known == head)
                && segment.rows.start == summary.base
        });
        let mut segment = cached.map_or_else(|| Rc::new(Segment::starting_at(summary.base, 0)), |tail| tail.segment);
        if segment.rows.end < head.end.row {
            self.extend(thread, Rc::make_mut(&mut segment), head.end).await?;
        }
        let tail = Tail { head, summary, segment };
        self.0.cache.keep(thread, tail.clone());
        Ok(tail)
    }

    async fn extend(&self, thread: &str, segment: &mut Segment, end: Position) -> Result<()> {
        let wanted = segment.rows.end..end.row;
        let mut rows = self.backend().read(thread, wanted.clone()).await?.into_iter();
        for row in wanted {
            records_of(Position { row, ..end }, &rows.next().unwrap_or_default())
                .and_then(|records| {
                    records.into_iter().try_for_each(|record| segment.add(record)).ok_or(Fault::Damaged)
                })
                .map_err(|fault| fault_in(thread, &format!("Row {row}"), fault))?;
        }
        segment.rows.end = end.row;
        Ok(())
    }

    pub(crate) async fn read(&self, thread: &Name) -> Result<Reader> {
        Ok(match self.tail(thread).await? {
            Some(tail) => Reader::new(self, thread, tail.head.end.incarnation, tail.segment),
            None => Reader::new(self, thread, 0, Rc::default()),
        })
    }
}

/// Walks a thread's segments from the newest to the oldest.
pub struct Reader {
    saver: Saver,
    thread: Name,
    incarnation: u64,
    directory: Rc<Directory>,
    unread: Unread,
}

enum Unread {
    Loaded(Rc<Segment>),
    Stored(Range<u32>),
    Nothing,
}

impl Reader {
    pub(super) fn new(saver: &Saver, thread: &Name, incarnation: u64, last: Rc<Segment>) -> Self {
        let directory = last.directory.clone();
        Self { saver: saver.clone(), thread: thread.clone(), incarnation, directory, unread: Unread::Loaded(last) }
    }

    /// The next segment's checkpoints, oldest first.
    pub async fn next_segment(&mut self) -> Result<Option<Vec<Located>>> {
        let segment = self.advance().await?;
        Ok(segment.map(|segment| segment.entries.iter().map(|entry| self.locate(&segment, entry)).collect()))
    }

    /// The checkpoint with this id or, with none, the namespace's latest.
    pub async fn find(mut self, namespace: &str, id: Option<CheckpointId>) -> Result<Option<Located>> {
        if let Some(rows) = id.and_then(|id| self.directory.rows_of(id)) {
            self.unread = Unread::Stored(rows);
        }
        while let Some(segment) = self.advance().await? {
            if let Some(entry) = id.map_or_else(|| segment.latest(namespace), |id| segment.find(id)) {
                return Ok(Some(self.locate(&segment, entry)));
            }
        }
        match id {
            Some(id) => Err(fail!(
                UnknownCheckpoint,
                "Thread \"{}\" has no checkpoint {id}. It may have been pruned.",
                self.thread
            )),
            None => Ok(None),
        }
    }

    fn locate(&self, segment: &Rc<Segment>, entry: &Rc<Entry>) -> Located {
        Located { thread: self.thread.clone(), segment: segment.clone(), entry: entry.clone() }
    }

    async fn advance(&mut self) -> Result<Option<Rc<Segment>>> {
        let segment = match std::mem::replace(&mut self.unread, Unread::Nothing) {
            Unread::Nothing => return Ok(None),
            Unread::Loaded(segment) => segment,
            Unread::Stored(rows) => match self.directory.loaded(&rows) {
                Some(segment) => segment,
                None => self.load(rows).await?,
            },
        };
        self.unread = segment.previous.clone().map_or(Unread::Nothing, Unread::Stored);
        Ok(Some(segment))
    }

    async fn load(&self, rows: Range<u32>) -> Result<Rc<Segment>> {
        let (thread, mut segment) = (&self.thread, Segment::starting_at(rows.start, 0));
        let end = Position { incarnation: self.incarnation, row: rows.end };
        if let Err(error) = self.saver.extend(thread, &mut segment, end).await {
            let is_kept = |head: Head| head.end.incarnation == end.incarnation && head.first <= rows.start;
            return Err(if self.saver.backend().head(thread).await?.is_some_and(is_kept) {
                error
            } else {
                fail!(ThreadLost, "Thread \"{thread}\" was pruned or deleted while it was being read. Read it again.")
            });
        }
        let segment = Rc::new(segment);
        self.directory.add(&segment);
        Ok(segment)
    }
}
