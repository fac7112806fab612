//! What a caller gives a run, and what it hears back while the run goes on.

use std::rc::Rc;

use super::{Runtime, State, Write};
use crate::graph::{Breakpoints, NodeId};
use crate::journal::{Access, CheckpointId};
use crate::platform::Abort;
use crate::state::{Json, Name, Value};

#[derive(Clone)]
pub enum Input {
    /// Starts from `START`, abandoning any unfinished step.
    Values(Value),
    /// Carries on from the checkpoint.
    Continue,
    /// Answers pauses, changes the state, or both.
    Command { resume: Option<Resume>, update: Option<Value> },
}

#[derive(Clone)]
pub enum Resume {
    /// Answers every question that is open.
    All(Value),
    ById(Vec<(Name, Value)>),
}

impl Input {
    pub fn resume(answer: impl Into<Json>) -> Self {
        Self::Command { resume: Some(Resume::All(answer.into().into())), update: None }
    }
}

impl From<Json> for Input {
    fn from(values: Json) -> Self {
        Self::Values(values.into())
    }
}

/// A thread, and optionally a subgraph's run and a checkpoint in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    pub thread: Name,
    pub namespace: Name,
    pub checkpoint: Option<CheckpointId>,
}

impl From<&str> for Address {
    fn from(thread: &str) -> Self {
        Self { thread: thread.into(), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Durability {
    /// Each step is committed before the next starts.
    #[default]
    Sync,
    /// Steps are committed in the background, and all before the call returns.
    Async,
    /// Only the state in which the run stops is committed.
    Exit,
}

#[derive(Clone)]
pub struct Config {
    pub address: Address,
    pub durability: Durability,
    pub recursion_limit: u32,
    pub max_concurrency: usize,
    /// In place of the graph's own.
    pub breakpoints: Option<Breakpoints>,
    /// JSON text, to be listed with the thread.
    pub metadata: Option<Name>,
    pub abort: Abort,
    /// The caller knows that it is not inside a task, so it may wait for the thread without limit.
    pub is_outside_tasks: bool,
    /// Makes this the run of a subgraph.
    pub parent: Option<Runtime>,
    /// A subgraph saves with its parent unless this is set.
    pub unsaved: bool,
    pub sink: Option<Sink>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            address: Address::default(),
            durability: Durability::default(),
            recursion_limit: 25,
            max_concurrency: usize::MAX,
            breakpoints: None,
            metadata: None,
            abort: Abort::default(),
            is_outside_tasks: false,
            parent: None,
            unsaved: false,
            sink: None,
        }
    }
}

impl Config {
    pub fn thread(address: impl Into<Address>) -> Self {
        Self { address: address.into(), ..Self::default() }
    }

    pub(super) fn access(&self) -> Access {
        Access { abort: self.abort.clone(), is_outside: self.is_outside_tasks }
    }
}

/// Hears each event, with the namespace of the graph that it came from.
pub type Sink = Rc<dyn Fn(&str, Event)>;

#[derive(Clone)]
pub enum Event {
    /// The state after a step that wrote to it.
    Values(State),
    /// A task has finished. It is `cached` if it did so in an earlier run.
    Update {
        node: NodeId,
        writes: Vec<Write>,
        cached: bool,
    },
    /// A task has paused. A breakpoint has no interrupts.
    Paused(Vec<Interrupt>),
    Custom(Value),
    /// More of a reply.
    Token(Token),
}

/// A question that a task is waiting on.
#[derive(Clone, Debug)]
pub struct Interrupt {
    pub id: Name,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub struct Token {
    /// The id that the whole reply will have.
    pub message: Name,
    pub text: String,
    /// A reply that was cut off, and that a retry has begun in other words. Its text is void.
    pub replaces: Option<Name>,
}
