//! A stretch of a log that can be understood by itself, as it is held in memory.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use fnv::FnvHashMap;

use super::directory::Directory;
use super::record::{Change, Checkpoint, CheckpointId, Note, Outcome, Patch, Plan, Record};
use crate::state::{Codec, Frozen, Name};

/// What reading one record costs, in bytes of value.
const RECORD_COST: usize = 64;
/// A new segment starts once the log has grown by this many times its last snapshot. That bounds
/// both the share of the bytes that snapshots take and the cost of opening.
const SNAPSHOT_SPACING: usize = 6;
const MIN_SEGMENT_COST: usize = 64 * 1024;

/// The channels that have a value.
pub type Values = Vec<(Name, Frozen)>;

#[derive(Clone, Default)]
pub struct Segment {
    pub rows: Range<u32>,
    pub previous: Option<Range<u32>>,
    pub directory: Rc<Directory>,
    pub entries: Vec<Rc<Entry>>,
    pub next_ordinal: u32,
    pub snapshot_cost: usize,
    pub tail_cost: usize,
    by_ordinal: FnvHashMap<u32, usize>,
    by_namespace: FnvHashMap<Name, usize>,
    /// The last values worked out for the root graph, which the next are most likely to build on.
    memo: RefCell<Option<Memo>>,
}

#[derive(Clone)]
struct Memo {
    id: CheckpointId,
    notes: usize,
    values: Values,
}

/// A checkpoint and what has happened at it since.
#[derive(Clone)]
pub struct Entry {
    pub checkpoint: Checkpoint,
    pub notes: Vec<Note>,
}

impl Entry {
    pub fn id(&self) -> CheckpointId {
        self.checkpoint.id
    }

    pub fn is_root(&self) -> bool {
        self.checkpoint.namespace.is_empty()
    }

    pub fn plan(&self) -> &Plan {
        let amended = self
            .notes
            .iter()
            .rev()
            .find_map(|note| if let Note::Amend { plan, .. } = note { Some(plan) } else { None });
        amended.unwrap_or(&self.checkpoint.plan)
    }

    fn last_write_to(&self, channel: &Name) -> Option<&Patch> {
        let writes = self.notes.iter().rev().find_map(|note| match note {
            Note::Task(_, Outcome::Done(writes, _)) => Some(writes),
            _ => None,
        })?;
        writes.iter().find(|write| write.0 == *channel).map(|write| &write.1)
    }

    fn amendments(&self, notes: Range<usize>) -> impl DoubleEndedIterator<Item = &[Change]> {
        self.notes[notes]
            .iter()
            .filter_map(|note| if let Note::Amend { changes, .. } = note { Some(&changes[..]) } else { None })
    }

    pub fn is_amended_after(&self, note: usize) -> bool {
        self.amendments(note..self.notes.len()).next().is_some()
    }
}

impl Segment {
    pub fn starting_at(row: u32, next_ordinal: u32) -> Self {
        Self { rows: row..row, next_ordinal, ..Self::default() }
    }

    /// `None` if the record does not belong here.
    pub fn add(&mut self, record: Record) -> Option<()> {
        let cost = cost(&record);
        match record {
            Record::Segment { previous } => {
                // Pointing only backwards rules out a loop.
                let fits = self.entries.is_empty()
                    && previous.as_ref().is_none_or(|rows| rows.start < rows.end && rows.end <= self.rows.start);
                self.previous = previous;
                return fits.then_some(());
            }
            Record::Claim(_) => return Some(()),
            Record::Checkpoint(mut checkpoint) => {
                if !checkpoint.whole {
                    let parent = self.find(checkpoint.parent?)?;
                    for Change(channel, patch) in &mut checkpoint.changes {
                        if &*patch.0 == Patch::AS_WRITTEN {
                            *patch = parent.last_write_to(channel)?.clone();
                        }
                    }
                }
                self.next_ordinal = self.next_ordinal.max(checkpoint.id.ordinal().checked_add(1)?);
                self.by_ordinal.insert(checkpoint.id.ordinal(), self.entries.len()).is_none().then_some(())?;
                self.by_namespace.insert(checkpoint.namespace.clone(), self.entries.len());
                self.entries.push(Rc::new(Entry { checkpoint, notes: Vec::new() }));
                if self.entries.len() == 1 {
                    self.snapshot_cost = cost;
                    return Some(());
                }
            }
            Record::Note(ordinal, note) => {
                Rc::make_mut(&mut self.entries[*self.by_ordinal.get(&ordinal)?]).notes.push(note)
            }
        }
        self.tail_cost += cost;
        Some(())
    }

    pub fn is_full(&self) -> bool {
        self.tail_cost > MIN_SEGMENT_COST.max(self.snapshot_cost.saturating_mul(SNAPSHOT_SPACING))
    }

    pub fn find(&self, id: CheckpointId) -> Option<&Rc<Entry>> {
        self.at_ordinal(id.ordinal()).filter(|entry| entry.id() == id)
    }

    pub fn at_ordinal(&self, ordinal: u32) -> Option<&Rc<Entry>> {
        self.by_ordinal.get(&ordinal).map(|index| &self.entries[*index])
    }

    pub fn latest(&self, namespace: &str) -> Option<&Rc<Entry>> {
        self.by_namespace.get(namespace).map(|index| &self.entries[*index])
    }

    pub fn remember(&self, entry: &Entry, notes: usize, values: Values) {
        self.memo.replace(Some(Memo { id: entry.id(), notes, values }));
    }

    /// The values at `entry` after its first `notes` notes. `None` if a patch does not fit.
    pub fn values(&self, entry: &Entry, notes: usize, codec: &dyn Codec) -> Option<Values> {
        let memo = self.memo.borrow().clone();
        let mut changes = Vec::new();
        let (mut at, mut until) = (entry, notes);
        let mut values = loop {
            if let Some(memo) = memo.as_ref().filter(|memo| memo.id == at.id() && memo.notes <= until) {
                changes.extend(at.amendments(memo.notes..until).rev());
                break memo.values.clone();
            }
            changes.extend(at.amendments(0..until).rev());
            changes.push(&at.checkpoint.changes);
            if at.checkpoint.whole {
                break Values::new();
            }
            at = self.find(at.checkpoint.parent?)?;
            until = at.notes.len();
        };

        let mut patches: Vec<(&Name, Vec<&str>)> = Vec::new();
        for Change(channel, patch) in changes.into_iter().rev().flatten() {
            match patches.iter_mut().find(|(name, _)| *name == channel) {
                Some((_, list)) => list.push(&patch.0),
                None => patches.push((channel, vec![&patch.0])),
            }
        }
        for (channel, patches) in patches {
            match values.iter_mut().find(|(name, _)| name == channel) {
                Some((_, value)) => *value = codec.replay(Some(value), &patches)?,
                None => values.push((channel.clone(), codec.replay(None, &patches)?)),
            }
        }
        self.remember(entry, notes, values.clone());
        Some(values)
    }
}

fn cost(record: &Record) -> usize {
    let of_step = |changes: &[Change], plan: &Plan| {
        let arguments = plan.tasks.iter().filter_map(|task| task.1.as_ref());
        changes.iter().map(|change| &change.1).chain(arguments).map(|patch| patch.0.len()).sum()
    };
    RECORD_COST
        + match record {
            Record::Checkpoint(Checkpoint { changes, plan, .. }) | Record::Note(_, Note::Amend { changes, plan }) => {
                of_step(changes, plan)
            }
            Record::Note(_, Note::Task(_, Outcome::Done(writes, _))) => {
                writes.iter().map(|write| write.1.0.len()).sum()
            }
            Record::Note(_, Note::Answer(noted) | Note::Memo(noted)) => noted.1.0.len(),
            _ => 0,
        }
}
