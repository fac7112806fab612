//! Appending records to a thread.

mod commit;

use std::cell::RefCell;
use std::mem::take;
use std::rc::Rc;

use futures::future::{LocalBoxFuture, Shared};

use super::reader::{Located, Reader, Tail};
use super::record::{Change, Checkpoint, CheckpointId, Note, Record, Status, Summary};
use super::segment::{Segment, Values};
use super::{Head, Position, Saver, row};
use crate::error::fail;
use crate::state::Name;
use crate::{Error, Result};

/// Shared by a run and its subgraphs. Records wait here until a flush commits them as one row.
#[derive(Clone)]
pub struct Writer(Rc<Inner>);

struct Inner {
    saver: Saver,
    thread: Name,
    state: RefCell<State>,
}

struct State {
    /// As last committed.
    head: Option<Head>,
    first: u32,
    summary: Summary,
    /// Includes what is not yet committed.
    segment: Rc<Segment>,
    /// Sealed rows that wait for the next commit.
    sealed: Vec<Rc<[u8]>>,
    open_row: Vec<u8>,
    open_position: Position,
    /// Counts changes, so that a flush waits for those before it and no others.
    made: u64,
    committed: u64,
    commit: Option<Shared<LocalBoxFuture<'static, ()>>>,
    /// `head` came from a cache, and storage has not confirmed it.
    unchecked: bool,
    claimed: bool,
    closed: bool,
    failure: Option<Error>,
}

impl State {
    fn seal_row(&mut self) {
        self.sealed.push(row::seal(self.open_position, &self.open_row));
        self.open_row.clear();
        self.open_position.row += 1;
    }

    fn push(&mut self, record: Record) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if self.closed {
            return Err(fail!(Aborted, "The run has ended, so this late result is dropped."));
        }
        if matches!(&record, Record::Checkpoint(checkpoint) if checkpoint.namespace.is_empty()) {
            self.summary.checkpoints += 1;
        }
        let length = self.open_row.len();
        self.open_row = row::encode(&record, take(&mut self.open_row));
        if Rc::make_mut(&mut self.segment).add(record).is_none() {
            self.open_row.truncate(length);
            return Err(fail!(
                UnknownCheckpoint,
                "The record belongs to a checkpoint that is missing or no longer current."
            ));
        }
        self.made += 1;
        Ok(())
    }

    fn start_segment(&mut self, keep_previous: bool) -> Result<()> {
        if !self.open_row.is_empty() {
            self.seal_row();
        }
        let row = self.open_position.row;
        let rows = self.segment.rows.start..if self.made == 0 { self.segment.rows.end } else { row };
        let previous = (keep_previous && !rows.is_empty()).then_some(rows);
        let mut next = Segment::starting_at(row, self.segment.next_ordinal);
        if keep_previous {
            next.directory = self.segment.directory.clone();
        }
        self.segment = Rc::new(next);
        self.summary.base = row;
        self.push(Record::Segment { previous })
    }
}

impl Writer {
    pub(super) fn new(saver: &Saver, thread: &Name, tail: Option<Tail>) -> Self {
        let fresh = || Summary { created: saver.platform().now(), ..Summary::default() };
        let (head, summary, segment) =
            tail.map_or_else(|| (None, fresh(), Rc::default()), |tail| (Some(tail.head), tail.summary, tail.segment));
        let state = State {
            first: head.as_ref().map_or(0, |head| head.first),
            open_position: head.as_ref().map_or_else(|| saver.backend().new_log(), |head| head.end),
            head,
            summary,
            segment,
            sealed: Vec::new(),
            open_row: Vec::new(),
            made: 0,
            committed: 0,
            commit: None,
            unchecked: false,
            claimed: false,
            closed: false,
            failure: None,
        };
        Self(Rc::new(Inner { saver: saver.clone(), thread: thread.clone(), state: RefCell::new(state) }))
    }

    pub(super) fn unchecked(self) -> Self {
        self.0.state.borrow_mut().unchecked = true;
        self
    }

    pub fn saver(&self) -> &Saver {
        &self.0.saver
    }

    pub fn thread(&self) -> &Name {
        &self.0.thread
    }

    pub fn reader(&self) -> Reader {
        let state = self.0.state.borrow();
        Reader::new(self.saver(), self.thread(), state.open_position.incarnation, state.segment.clone())
    }

    /// The namespace's latest checkpoint, if it is in the last segment.
    pub fn latest(&self, namespace: &str) -> Option<Located> {
        let segment = self.0.state.borrow().segment.clone();
        let entry = segment.latest(namespace)?.clone();
        Some(Located { thread: self.thread().clone(), segment, entry })
    }

    pub(super) fn at_ordinal(&self, ordinal: u32) -> Option<Located> {
        let segment = self.0.state.borrow().segment.clone();
        let entry = segment.at_ordinal(ordinal)?.clone();
        Some(Located { thread: self.thread().clone(), segment, entry })
    }

    pub fn new_checkpoint_id(&self) -> CheckpointId {
        let mut state = self.0.state.borrow_mut();
        let segment = Rc::make_mut(&mut state.segment);
        let ordinal = segment.next_ordinal;
        segment.next_ordinal = ordinal.saturating_add(1);
        CheckpointId(ordinal, self.saver().platform().random())
    }

    /// Adds a checkpoint. `values` gives its whole state, in case it must be a snapshot.
    pub fn checkpoint(&self, mut checkpoint: Checkpoint, values: impl FnOnce() -> Values) -> Result<()> {
        let has_base = {
            let mut state = self.0.state.borrow_mut();
            // A subgraph's checkpoints stay in the segment of the step that runs it.
            let is_newest = checkpoint.id.ordinal() + 1 == state.segment.next_ordinal;
            if checkpoint.namespace.is_empty() && is_newest && state.segment.is_full() {
                state.start_segment(true)?;
            }
            checkpoint.parent.is_some_and(|parent| state.segment.find(parent).is_some())
        };
        if !has_base && !checkpoint.whole {
            self.saver().make_whole(&mut checkpoint, &values());
        }
        self.push(Record::Checkpoint(checkpoint))
    }

    pub fn note(&self, checkpoint: CheckpointId, note: Note) -> Result<()> {
        self.push(Record::Note(checkpoint.ordinal(), note))
    }

    pub(super) fn push(&self, record: Record) -> Result<()> {
        let mut state = self.0.state.borrow_mut();
        match record {
            Record::Segment { .. } => state.start_segment(true),
            record => state.push(record),
        }
    }

    /// Starts the log afresh. The rows so far are deleted by the commit that adds the new ones.
    pub(super) fn discard_all(&self) -> Result<()> {
        let mut state = self.0.state.borrow_mut();
        state.first = state.open_position.row;
        state.summary.checkpoints = 0;
        state.start_segment(false)
    }

    /// Saves the next run from working out the values that this one ends with.
    pub fn remember(&self, id: CheckpointId, values: Values) {
        let state = self.0.state.borrow();
        if let Some(entry) = state.segment.find(id) {
            state.segment.remember(entry, entry.notes.len(), values);
        }
    }

    pub fn set_status(&self, status: Status) {
        self.0.state.borrow_mut().summary.status = status;
    }

    pub fn set_metadata(&self, json: Name) {
        self.0.state.borrow_mut().summary.metadata = Some(json);
    }

    pub(super) fn edit_summary(&self, edit: impl FnOnce(&mut Summary)) {
        edit(&mut self.0.state.borrow_mut().summary);
    }
}

impl Saver {
    pub(super) fn make_whole(&self, checkpoint: &mut Checkpoint, values: &Values) {
        checkpoint.whole = true;
        checkpoint.changes =
            values.iter().map(|(name, value)| Change(name.clone(), self.codec().whole(value).into())).collect();
    }
}
