mod memo;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub use self::memo::Memo;
use super::scope::{Replay, Scope};
use super::{Config, Event, Interrupt, namespace};
use crate::graph::NodeId;
use crate::journal::{CheckpointId, Note, Patch, Question, Writer};
use crate::state::{Codec, Json, JsonCodec, Name, Value, stable_hash};
use crate::store::Store;
use crate::{Code, Error, Result};

/// A task's link to its run.
#[derive(Clone)]
pub struct Runtime(Rc<Task>);

struct Task {
    scope: Rc<Scope>,
    origin: Origin,
    trunk: Option<Branch>,
    asked: Cell<u32>,
    subgraphs: Cell<u32>,
    /// Kept here, and not only in the error, so that a `catch` cannot swallow it.
    pause: RefCell<Option<Vec<Interrupt>>>,
}

struct Branch {
    trunk: Runtime,
    name: Name,
    /// Tells its questions and subgraphs from those of the other branches.
    number: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub checkpoint: CheckpointId,
    pub place: usize,
    pub node: NodeId,
    pub step: i32,
    pub attempt: u32,
}

/// The number of a question that only an answer with its id can settle.
const BY_ID_ONLY: u32 = u32::MAX;

/// The id of a task's question number `asked`.
pub(super) fn interrupt_id(checkpoint: CheckpointId, place: u32, asked: u32) -> Name {
    format!("{:016x}{place:08x}{asked:08x}", checkpoint.1).into()
}

pub(super) fn needs_answer_by_id(id: &str) -> bool {
    id.ends_with(&format!("{BY_ID_ONLY:08x}"))
}

impl Runtime {
    pub(super) fn new(scope: &Rc<Scope>, origin: Origin) -> Self {
        Self::with_trunk(scope, origin, None)
    }

    fn with_trunk(scope: &Rc<Scope>, origin: Origin, trunk: Option<Branch>) -> Self {
        let (asked, subgraphs, pause) = Default::default();
        Self(Rc::new(Task { scope: scope.clone(), origin, trunk, asked, subgraphs, pause }))
    }

    /// A runtime for one of several things that the task does at once. Its questions, memos and
    /// subgraphs are told apart by `name`, and not by an order that could differ next time.
    pub fn branch(&self, name: &str) -> Self {
        let number = (stable_hash(&[name]) as u32 ^ self.branch_number().rotate_left(7)) | 1 << 31;
        Self::with_trunk(&self.0.scope, self.0.origin, Some(Branch { trunk: self.clone(), name: name.into(), number }))
    }

    fn branch_number(&self) -> u32 {
        self.0.trunk.as_ref().map_or(0, |branch| branch.number)
    }

    pub(super) fn scope(&self) -> &Scope {
        &self.0.scope
    }

    pub fn node(&self) -> &Name {
        self.scope().shape.node_name(self.0.origin.node)
    }

    pub fn step(&self) -> i32 {
        self.0.origin.step
    }

    /// 1 at first, and one more at each retry.
    pub fn attempt(&self) -> u32 {
        self.0.origin.attempt
    }

    /// Empty if the run is not saved.
    pub fn thread(&self) -> &str {
        self.scope().writer.as_ref().map_or("", |writer| writer.thread())
    }

    pub fn store(&self) -> Option<&Store> {
        self.scope().store.as_ref()
    }

    /// The same on every retry and resumption of this task, and on no other task.
    pub fn idempotency_key(&self) -> String {
        let (random, slot) = self.key_parts();
        format!("{random:016x}-{slot}")
    }

    /// Numbers cross to a host far faster than text does.
    pub(crate) fn key_parts(&self) -> (u64, u32) {
        (self.0.origin.checkpoint.1, self.slot())
    }

    fn slot(&self) -> u32 {
        self.0.origin.place as u32 ^ self.branch_number()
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

    fn writer(&self) -> Result<&Writer> {
        let advice = "A pause needs somewhere to wait. Compile the graph with a checkpointer.";
        self.scope().writer.as_ref().ok_or_else(|| Error::new(Code::MissingCheckpointer, advice))
    }

    /// The answer to `question`, or an error to pass on. The task then pauses whatever it returns,
    /// and runs again from its start once there is an answer.
    pub fn interrupt(&self, question: impl Into<Value>) -> Result<Value> {
        let answer = self.ask(self.0.asked.replace(self.0.asked.get() + 1), question.into())?;
        self.writer()?.saver().codec().read(None, &answer.0)
    }

    /// Like [`interrupt`](Self::interrupt), once a task or branch, for an answer that must name the
    /// question's id. An answer that was meant for an earlier question thus cannot settle it.
    pub fn seek_approval(&self, question: &Json) -> Result<Json> {
        let answer = self.ask(BY_ID_ONLY, self.writer()?.saver().codec().import(question)?)?;
        Ok((&JsonCodec as &dyn Codec).read(None, &answer.0)?.json().clone())
    }

    fn ask(&self, number: u32, question: Value) -> Result<Patch> {
        let writer = self.writer()?;
        self.check_not_paused()?;
        let id = interrupt_id(self.0.origin.checkpoint, self.slot(), number);
        let mut answers = self.scope().answers.borrow_mut();
        if let Some((checkpoint, early)) =
            answers.early.clone().filter(|_| number == 0 && !answers.by_id.contains_key(&id))
        {
            writer.note(checkpoint, Note::Answer(Question(id.clone(), early.clone())))?;
            answers.by_id.insert(id.clone(), early);
        }
        answers.by_id.get(&id).cloned().ok_or_else(|| self.pause(&[Interrupt { id, value: question }]))
    }

    pub(super) fn pause(&self, interrupts: &[Interrupt]) -> Error {
        self.0.pause.borrow_mut().get_or_insert_default().extend_from_slice(interrupts);
        self.0.trunk.as_ref().map_or_else(paused, |branch| branch.trunk.pause(interrupts))
    }

    /// An error to pass on if the task has paused.
    pub fn check_not_paused(&self) -> Result<()> {
        if self.0.pause.borrow().is_some() { Err(paused()) } else { Ok(()) }
    }

    pub(super) fn take_pause(&self) -> Option<Vec<Interrupt>> {
        self.0.pause.take()
    }

    /// The namespace for the next subgraph, and where it is to start if it is being replayed.
    pub(super) fn next_child(&self) -> (Name, Option<Replay>) {
        not_in_widget!();
        let call = self.0.subgraphs.replace(self.0.subgraphs.get() + 1).wrapping_add(self.branch_number());
        let child = |of: &str, checkpoint| namespace::child(of, self.node(), checkpoint, self.0.origin.place, call);
        let replay = self.scope().replay.borrow().as_ref().and_then(|Replay { target, namespace, checkpoint }| {
            let namespace = child(namespace, *checkpoint);
            Some(Replay {
                checkpoint: namespace::start_towards(target, &namespace)?,
                target: target.clone(),
                namespace,
            })
        });
        (child(&self.scope().namespace, self.0.origin.checkpoint), replay.filter(|_| self.attempt() == 1))
    }
}

fn paused() -> Error {
    Error::new(Code::Paused, "The task has paused to wait for an answer.")
}
