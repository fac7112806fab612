//! Turns what a run does into records, by comparing its state with the copy last saved.

use std::mem::take;
use std::rc::Rc;

use super::scope::Scope;
use super::{Interrupt, Output, State, Write};
use crate::graph::{Agenda, ChannelId, ChannelSpec, Fold, Shape};
use crate::journal::{
    Change, Checkpoint, CheckpointId, Failure, Note, Outcome, Patch, Question, Source, StoredWrite, Values, Writer,
};
use crate::state::{Codec, Frozen, Name, Value};
use crate::{Error, Result};

pub struct Recorder {
    pub writer: Writer,
    shape: Rc<Shape>,
    namespace: Name,
    /// The last checkpoint recorded or loaded.
    saved: Option<CheckpointId>,
    copies: Vec<Option<Frozen>>,
    /// Stored channels that this graph does not have. They are kept for one that does.
    foreign: Values,
    is_written: Vec<bool>,
    replacements: Replacements,
}

/// The values that the task recorded last put in place of others. The next checkpoint refers to them.
#[derive(Default)]
struct Replacements {
    /// `None` where the value was equal to the one before.
    copies: Vec<(ChannelId, Option<Frozen>)>,
    /// No user code has run since, so they need no second look.
    are_untouched: bool,
}

/// Which channels to compare with their copies.
#[derive(Clone, Copy, PartialEq)]
pub enum Compare {
    Written,
    /// Finds what was changed in place.
    All,
}

/// How a task ended.
#[derive(Clone)]
pub enum Ending {
    Done(Output),
    Paused(Vec<Interrupt>),
    Failed(Error),
}

/// A point in a run.
#[derive(Clone)]
pub struct Moment {
    pub id: CheckpointId,
    pub step: i32,
    pub source: Source,
    pub state: State,
    pub agenda: Agenda,
}

impl Recorder {
    pub fn new(writer: &Writer, scope: &Scope, from: Option<(CheckpointId, &Values)>) -> Self {
        let count = scope.shape.channels().len();
        let (mut copies, mut foreign) = (vec![None; count], Values::new());
        for (name, value) in from.iter().flat_map(|(_, values)| values.iter()) {
            match scope.shape.channel_id(name) {
                Some(channel) => copies[channel] = Some(value.clone()),
                None => foreign.push((name.clone(), value.clone())),
            }
        }
        let (shape, namespace) = (scope.shape.clone(), scope.namespace.clone());
        Self {
            writer: writer.clone(),
            shape,
            namespace,
            saved: from.map(|(id, _)| id),
            copies,
            foreign,
            is_written: vec![false; count],
            replacements: Replacements::default(),
        }
    }

    fn codec(&self) -> &(dyn Codec + 'static) {
        self.writer.saver().codec()
    }

    pub fn has_saved(&self, id: CheckpointId) -> bool {
        self.saved == Some(id)
    }

    pub fn mark_written(&mut self, writes: &[Write]) {
        writes.iter().for_each(|write| self.is_written[write.channel] = true);
    }

    /// Promises that no user code runs between the task that was recorded last and the next checkpoint.
    pub fn mark_untouched(&mut self) {
        self.replacements.are_untouched = true;
    }

    pub fn checkpoint(&mut self, moment: &Moment, compare: Compare) -> Result<()> {
        let plan = moment.agenda.store(&self.shape, self.codec())?;
        let changes = self.capture(&moment.state, compare)?;
        let Moment { id, step, source, .. } = *moment;
        let time = self.writer.saver().platform().now();
        let (parent, namespace) = (self.saved.replace(id), self.namespace.clone());
        let checkpoint =
            Checkpoint { id, parent, namespace, step, source, time, whole: parent.is_none(), changes, plan };
        self.writer.checkpoint(checkpoint, || self.values())
    }

    /// Brings the last checkpoint up to date. The plan is recorded again only if `replanned`.
    pub fn amend(&mut self, moment: &Moment, compare: Compare, replanned: bool) -> Result<()> {
        // An amendment cannot refer to a write.
        self.replacements = Replacements::default();
        let plan = moment.agenda.store(&self.shape, self.codec())?;
        let changes = self.capture(&moment.state, compare)?;
        if changes.is_empty() && !replanned {
            return Ok(());
        }
        self.writer.note(moment.id, Note::Amend { changes, plan })
    }

    /// Either every copy is brought up to date, or none.
    fn capture(&mut self, state: &State, compare: Compare) -> Result<Vec<Change>> {
        let (mut captured, replacements) = (Vec::new(), take(&mut self.replacements));
        for (channel, value) in state.slots.iter().enumerate() {
            let is_due = compare == Compare::All || self.is_written[channel] || self.copies[channel].is_none();
            if let Some(value) = value.as_ref().filter(|_| is_due) {
                let change = self.change(channel, value, &replacements)?;
                captured.extend(change.map(|(copy, patch)| (channel, copy, patch)));
            }
        }
        self.is_written.fill(false);
        let keep = |(channel, copy, patch): (usize, Frozen, Patch)| {
            self.copies[channel] = Some(copy);
            Change(self.shape.channel_name(channel).clone(), patch)
        };
        Ok(captured.into_iter().map(keep).collect())
    }

    fn change(
        &self,
        channel: ChannelId,
        value: &Value,
        replacements: &Replacements,
    ) -> Result<Option<(Frozen, Patch)>> {
        let Replacements { copies, are_untouched } = replacements;
        match copies.iter().find(|(replaced, _)| *replaced == channel).map(|(_, copy)| copy) {
            Some(None) if *are_untouched => Ok(None),
            Some(Some(copy)) if *are_untouched || self.compare(channel, value, Some(copy))?.is_none() => {
                Ok(Some((copy.clone(), Patch(Patch::AS_WRITTEN.into()))))
            }
            _ => self.compare(channel, value, self.copies[channel].as_ref()),
        }
    }

    fn compare(&self, channel: ChannelId, value: &Value, copy: Option<&Frozen>) -> Result<Option<(Frozen, Patch)>> {
        let captured =
            self.codec().capture(value, copy).map_err(|cause| cause.within(self.shape.channel_name(channel)))?;
        Ok(captured.map(|(copy, patch)| (copy, patch.into())))
    }

    pub fn task(&mut self, checkpoint: CheckpointId, place: usize, ending: &Ending) -> Result<()> {
        let mut replacements = Replacements::default();
        let outcome = match ending {
            Ending::Done(Output { writes, next }) => Outcome::Done(
                writes.iter().map(|write| self.store_write(write, &mut replacements)).collect::<Result<_>>()?,
                next.iter().map(|due| due.store(&self.shape, self.codec())).collect::<Result<_>>()?,
            ),
            Ending::Paused(interrupts) => {
                let store = |asked: &Interrupt| {
                    Ok(Question(asked.id.clone(), self.codec().write(&asked.value, "interrupt")?.into()))
                };
                Outcome::Paused(interrupts.iter().map(store).collect::<Result<_>>()?)
            }
            Ending::Failed(error) => {
                Outcome::Failed(Failure { name: error.name().into(), message: error.message().into() })
            }
        };
        self.replacements = replacements;
        self.writer.note(checkpoint, Note::Task(place as u32, outcome))
    }

    /// Records all that tasks have noted, at a checkpoint that does not have it yet.
    pub fn memos(&self, checkpoint: CheckpointId, scope: &Scope) -> Result<()> {
        scope
            .memos
            .borrow()
            .iter()
            .try_for_each(|(key, memo)| self.writer.note(checkpoint, Note::Memo(Question(key.clone(), memo.clone()))))
    }

    fn store_write(&self, write: &Write, replacements: &mut Replacements) -> Result<StoredWrite> {
        let ChannelSpec(name, fold) = &self.shape.channels()[write.channel];
        let (copy, patch) = self.compare(write.channel, &write.value, self.copies[write.channel].as_ref())?.unzip();
        if *fold == Fold::Replace {
            replacements.copies.push((write.channel, copy));
        }
        Ok(StoredWrite(name.clone(), patch.unwrap_or_else(|| Patch("[]".into())), write.overwrite))
    }

    fn values(&self) -> Values {
        let own = self
            .shape
            .channels()
            .iter()
            .zip(&self.copies)
            .filter_map(|(channel, copy)| Some((channel.0.clone(), copy.clone()?)));
        own.chain(self.foreign.iter().cloned()).collect()
    }

    /// Leaves the copies with the journal, for the next run to start from.
    pub fn hand_over(&self) {
        if let Some(id) = self.saved {
            self.writer.remember(id, self.values());
        }
    }
}
