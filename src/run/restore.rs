//! From a stored checkpoint to what a run, an update or a snapshot works with.

use std::rc::Rc;

use super::{Graph, Output, State, Write};
use crate::Result;
use crate::error::fail;
use crate::graph::Due;
use crate::journal::{Entry, Located, Note, Outcome, Question, Saver, StoredWrite, Values};
use crate::state::Name;

/// Each task's notes, oldest first, with their places among all the entry's notes.
pub fn outcomes(entry: &Entry) -> Vec<Vec<(usize, &Outcome)>> {
    let mut by_task = vec![Vec::new(); entry.plan().tasks.len()];
    for (place, note) in entry.notes.iter().enumerate() {
        if let Note::Task(task, outcome) = note
            && let Some(outcomes) = by_task.get_mut(*task as usize)
        {
            outcomes.push((place, outcome));
        }
    }
    by_task
}

pub fn answers(entry: &Entry) -> impl Iterator<Item = &Question> {
    entry.notes.iter().filter_map(|note| if let Note::Answer(answer) = note { Some(answer) } else { None })
}

pub fn memos(entry: &Entry) -> impl Iterator<Item = &Question> {
    entry.notes.iter().filter_map(|note| if let Note::Memo(memo) = note { Some(memo) } else { None })
}

/// The ids of the questions that were last asked here, answered or not.
pub fn asked(entry: &Entry) -> Vec<Name> {
    let questions = |outcomes: &Vec<(usize, &Outcome)>| match outcomes.last() {
        Some((_, Outcome::Paused(questions))) => questions.iter().map(|question| question.0.clone()).collect(),
        _ => Vec::new(),
    };
    outcomes(entry).iter().flat_map(questions).collect()
}

pub struct Restorer<'a> {
    pub graph: &'a Graph,
    pub saver: &'a Saver,
    pub at: &'a Located,
    pub values: Values,
}

impl<'a> Restorer<'a> {
    pub fn new(graph: &'a Graph, saver: &'a Saver, at: &'a Located) -> Result<Self> {
        Ok(Self { graph, saver, at, values: at.values(saver)? })
    }

    pub fn entry(&self) -> &Rc<Entry> {
        &self.at.entry
    }

    /// A fresh copy of the checkpoint's values.
    pub fn state(&self) -> Result<State> {
        let mut state = State::empty(&self.graph.shape);
        for (name, frozen) in &self.values {
            if let Some(channel) = self.graph.shape.channel_id(name) {
                let value = self.saver.codec().thaw(frozen);
                state.slots[channel] =
                    Some(value.ok_or_else(|| fail!(Damaged, "The stored value of \"{name}\" cannot be read."))?);
            }
        }
        state.fill_defaults(&*self.graph.program)?;
        Ok(state)
    }

    pub fn tasks(&self) -> Result<Vec<Due>> {
        self.entry().plan().tasks.iter().map(|task| Due::load(task, &self.graph.shape, self.saver.codec())).collect()
    }

    /// The writes in the entry's note at `place`.
    pub fn writes(&self, place: usize, stored: &[StoredWrite]) -> Result<Vec<Write>> {
        let earlier =
            self.entry().is_amended_after(place).then(|| self.at.values_after(place, self.saver)).transpose()?;
        let values = earlier.as_ref().unwrap_or(&self.values);
        let load = |StoredWrite(name, patch, overwrite): &StoredWrite| {
            let channel = self.graph.shape.channel_id(name)?;
            let base = values.iter().find(|(other, _)| other == name).map(|(_, value)| value);
            Some(self.saver.codec().read(base, &patch.0).map(|value| Write { channel, value, overwrite: *overwrite }))
        };
        stored.iter().filter_map(load).collect()
    }

    /// The output of each task that has finished.
    pub fn finished(&self) -> Result<Vec<Option<Output>>> {
        let load = |outcomes: &Vec<(usize, &Outcome)>| {
            let Some((place, Outcome::Done(writes, next))) = outcomes.last() else { return Ok(None) };
            let next = next
                .iter()
                .map(|task| Due::load(task, &self.graph.shape, self.saver.codec()))
                .collect::<Result<_>>()?;
            Ok(Some(Output { writes: self.writes(*place, writes)?, next }))
        };
        outcomes(self.entry()).iter().map(load).collect()
    }
}
