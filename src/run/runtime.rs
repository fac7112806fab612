use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::{Address, Config, Durability, Event, Interrupt, Sink, namespace};
use crate::error::fail;
use crate::graph::{NodeId, Shape};
use crate::journal::{CheckpointId, Note, Patch, Question, Writer};
use crate::platform::Platform;
use crate::state::{Name, Value};
use crate::store::Store;
use crate::{Code, Error, Result};

/// What the tasks of one run share.
pub(super) struct Scope {
    pub shape: Rc<Shape>,
    pub platform: Rc<dyn Platform>,
    pub store: Option<Store>,
    pub writer: Option<Writer>,
    pub durability: Durability,
    pub namespace: Name,
    pub sink: Option<Sink>,
    /// Shared with subgraphs, and good for one step of the root graph.
    pub answers: Rc<RefCell<Answers>>,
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
pub(super) struct Answers {
    pub by_id: HashMap<Name, Patch>,
    /// An answer that came before its question, and the checkpoint that it came to.
    pub early: Option<(CheckpointId, Patch)>,
}

/// Where the step in hand first ran, while the run is on its way to a checkpoint of a subgraph.
pub(super) struct Replay {
    pub target: Address,
    pub namespace: Name,
    pub checkpoint: CheckpointId,
}

/// A task's link to its run.
#[derive(Clone)]
pub struct Runtime(Rc<Task>);

struct Task {
    scope: Rc<Scope>,
    checkpoint: CheckpointId,
    place: usize,
    node: NodeId,
    step: i32,
    attempt: u32,
    asked: Cell<u32>,
    subgraphs: Cell<u32>,
    /// Kept here, and not only in the error, so that a `catch` cannot swallow it.
    pause: RefCell<Option<Vec<Interrupt>>>,
}

/// The id of a task's question number `asked`.
pub(super) fn interrupt_id(checkpoint: CheckpointId, place: usize, asked: u32) -> Name {
    format!("{:016x}{place:08x}{asked:08x}", checkpoint.1).into()
}

impl Runtime {
    pub(super) fn new(
        scope: &Rc<Scope>,
        checkpoint: CheckpointId,
        place: usize,
        node: NodeId,
        step: i32,
        attempt: u32,
    ) -> Self {
        let (asked, subgraphs, pause) = Default::default();
        Self(Rc::new(Task { scope: scope.clone(), checkpoint, place, node, step, attempt, asked, subgraphs, pause }))
    }

    pub(super) fn scope(&self) -> &Scope {
        &self.0.scope
    }

    pub fn node(&self) -> &Name {
        self.scope().shape.node_name(self.0.node)
    }

    pub fn step(&self) -> i32 {
        self.0.step
    }

    /// 1 at first, and one more at each retry.
    pub fn attempt(&self) -> u32 {
        self.0.attempt
    }

    pub fn platform(&self) -> &Rc<dyn Platform> {
        &self.scope().platform
    }

    pub fn store(&self) -> Option<&Store> {
        self.scope().store.as_ref()
    }

    /// The same on every retry and resumption of this task, and on no other task.
    pub fn idempotency_key(&self) -> String {
        format!("{:016x}-{}", self.0.checkpoint.1, self.0.place)
    }

    /// The settings for running another graph as this task's subgraph.
    pub fn config(&self) -> Config {
        Config { parent: Some(self.clone()), sink: self.scope().sink.clone(), ..Config::default() }
    }

    pub fn emit(&self, event: Event) {
        self.show_progress();
        self.scope().emit(|| event);
    }

    /// Tells those who wait for the thread that this task is not stuck.
    pub fn show_progress(&self) {
        if let Some(writer) = &self.scope().writer {
            writer.saver().show_progress(writer.thread());
        }
    }

    /// The answer to `question`, or an error to pass on. The task then pauses whatever it returns,
    /// and runs again from its start once there is an answer.
    pub fn interrupt(&self, question: impl Into<Value>) -> Result<Value> {
        let Some(writer) = &self.scope().writer else {
            return Err(fail!(
                MissingCheckpointer,
                "A pause needs somewhere to wait. Compile the graph with a checkpointer."
            ));
        };
        self.check_not_paused()?;
        let asked = self.0.asked.replace(self.0.asked.get() + 1);
        let id = interrupt_id(self.0.checkpoint, self.0.place, asked);
        let answer = {
            let mut answers = self.scope().answers.borrow_mut();
            if let Some((checkpoint, early)) =
                answers.early.clone().filter(|_| asked == 0 && !answers.by_id.contains_key(&id))
            {
                writer.note(checkpoint, Note::Answer(Question(id.clone(), early.clone())))?;
                answers.by_id.insert(id.clone(), early);
            }
            answers.by_id.get(&id).cloned()
        };
        match answer {
            Some(answer) => writer.saver().codec().read(None, &answer.0),
            None => Err(self.pause(vec![Interrupt { id, value: question.into() }])),
        }
    }

    pub(super) fn pause(&self, interrupts: Vec<Interrupt>) -> Error {
        self.0.pause.borrow_mut().get_or_insert_default().extend(interrupts);
        paused()
    }

    pub(super) fn check_not_paused(&self) -> Result<()> {
        if self.0.pause.borrow().is_some() { Err(paused()) } else { Ok(()) }
    }

    pub(super) fn take_pause(&self) -> Option<Vec<Interrupt>> {
        self.0.pause.take()
    }

    /// The namespace of this task's subgraph number `call`.
    fn child_namespace(&self, call: u32) -> Name {
        namespace::child(&self.scope().namespace, self.node(), self.0.checkpoint, self.0.place, call)
    }

    /// The namespace for the next subgraph, and where it is to start if it is being replayed.
    pub(super) fn next_child(&self) -> (Name, Option<Replay>) {
        let call = self.0.subgraphs.replace(self.0.subgraphs.get() + 1);
        let replay = self.scope().replay.borrow().as_ref().and_then(|Replay { target, namespace, checkpoint }| {
            let namespace = namespace::child(namespace, self.node(), *checkpoint, self.0.place, call);
            Some(Replay {
                checkpoint: namespace::start_towards(target, &namespace)?,
                target: target.clone(),
                namespace,
            })
        });
        (self.child_namespace(call), replay.filter(|_| self.attempt() == 1))
    }
}

fn paused() -> Error {
    Error::new(Code::Paused, "The task has paused to wait for an answer.")
}
