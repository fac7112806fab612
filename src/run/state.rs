use std::rc::Rc;

use super::{Program, Write};
use crate::Result;
use crate::error::fail;
use crate::graph::{ChannelSpec, Fold, Shape};
use crate::state::{Json, Value};

/// The value of each channel.
#[derive(Clone)]
pub struct State {
    shape: Rc<Shape>,
    pub(super) slots: Vec<Option<Value>>,
}

impl State {
    pub(super) fn empty(shape: &Rc<Shape>) -> Self {
        Self { shape: shape.clone(), slots: vec![None; shape.channels().len()] }
    }

    /// By channel id.
    pub fn slots(&self) -> &[Option<Value>] {
        &self.slots
    }

    /// The channels that hold Rust data, as an object.
    pub fn json(&self) -> Json {
        to_json(&self.shape, &self.slots)
    }

    pub(super) fn fill_defaults(&mut self, program: &dyn Program) -> Result<()> {
        for (channel, slot) in self.slots.iter_mut().enumerate().filter(|(_, slot)| slot.is_none()) {
            *slot = program.initial(channel)?;
        }
        Ok(())
    }

    /// The state after one step's writes. An impure reducer may change this one's values too.
    pub(super) fn after(&self, writes: &mut dyn Iterator<Item = &Write>, program: &dyn Program) -> Result<Self> {
        let mut next = self.clone();
        // Set once a write has settled the channel for this step.
        let mut is_settled = vec![false; self.slots.len()];
        for write in writes {
            let ChannelSpec(name, fold) = &self.shape.channels()[write.channel];
            let slot = &mut next.slots[write.channel];
            if write.overwrite || *fold == Fold::Replace {
                if std::mem::replace(&mut is_settled[write.channel], true) {
                    let advice = if write.overwrite { "Overwrite it in one node only" } else { "Give it a reducer" };
                    return Err(fail!(ConcurrentUpdate, "\"{name}\" was given two values in one step. {advice}."));
                }
                *slot = Some(write.value.clone());
            } else if !is_settled[write.channel] {
                *slot = Some(match slot.take() {
                    Some(current) => program.reduce(write.channel, current, write.value.clone())?,
                    None => write.value.clone(),
                });
            }
        }
        Ok(next)
    }

    /// Like [`after`](Self::after), but this state is sure to stay as it is.
    pub(super) fn preview(&self, writes: &[Write], program: &dyn Program) -> Result<Self> {
        not_in_widget!();
        let mut copy = self.clone();
        for write in writes.iter().filter(|write| self.shape.channels()[write.channel].1 == Fold::Impure) {
            copy.slots[write.channel] =
                self.slots[write.channel].as_ref().map(|value| program.duplicate(value)).transpose()?;
        }
        copy.after(&mut writes.iter(), program)
    }
}

pub(super) fn to_json(shape: &Shape, slots: &[Option<Value>]) -> Json {
    let fields = shape
        .channels()
        .iter()
        .zip(slots)
        .filter_map(|(channel, slot)| Some((channel.0.clone(), slot.as_ref()?.json().clone())));
    Json::Object(Rc::new(fields.collect()))
}
