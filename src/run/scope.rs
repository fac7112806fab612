use std::cell::RefCell;
use std::rc::Rc;

use fnv::FnvHashMap;

use super::{Address, Durability, Event, Sink};
use crate::graph::Shape;
use crate::journal::{CheckpointId, Patch, Writer};
use crate::platform::Platform;
use crate::state::Name;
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
