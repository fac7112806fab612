use std::cell::RefCell;
use std::rc::Rc;

use fnv::FnvHashMap;

use super::{Address, Durability, Event, Output, Program, Sink};
use crate::Result;
use crate::graph::{Fold, Shape};
use crate::journal::{CheckpointId, Patch, Writer};
use crate::platform::Platform;
use crate::state::{Name, Value};
use crate::store::Store;

/// What the tasks of one run share.
pub struct Scope {
    pub shape: Rc<Shape>,
    pub platform: Rc<dyn Platform>,
    pub store: Option<Store>,
    pub writer: Option<Writer>,
    pub durability: Durability,
    pub namespace: Name,
    pub sink: Option<Sink>,
    /// Shared with subgraphs, and good for one step of the root graph.
    pub answers: Rc<RefCell<Answers>>,
    /// What the tasks of the step in hand have noted, by their keys.
    pub memos: RefCell<FnvHashMap<Name, Patch>>,
    pub replay: RefCell<Option<Replay>>,
}

impl Scope {
    /// Reads an update from outside the graph. Until the thread is claimed, the call may have to start
    /// again with the same update, so a reducer that could change it gets a copy.
    pub async fn accept(&self, program: &dyn Program, update: &Value) -> Result<Output> {
        let mut output = program.accept(update).await?;
        let may_restart = self.writer.as_ref().is_some_and(|writer| !writer.is_claimed());
        for write in &mut output.writes {
            if may_restart && self.shape.channels()[write.channel].1 == Fold::Impure {
                write.value = program.duplicate(&write.value)?;
            }
        }
        Ok(output)
    }

    pub fn emit(&self, event: impl FnOnce() -> Event) {
        if let Some(sink) = &self.sink {
            sink(&self.namespace, event());
        }
    }
}

#[derive(Default)]
pub struct Answers {
    pub by_id: FnvHashMap<Name, Patch>,
    /// An answer that came before its question, and the checkpoint that it came to.
    pub early: Option<(CheckpointId, Patch)>,
}

/// Where the step in hand first ran, while the run is on its way to a checkpoint of a subgraph.
pub struct Replay {
    pub target: Address,
    pub namespace: Name,
    pub checkpoint: CheckpointId,
}
