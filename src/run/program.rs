use futures::future::LocalBoxFuture;

use super::Runtime;
use crate::graph::{ChannelId, Due, NodeId};
use crate::state::Value;
use crate::{Error, Result};

/// The user's code behind a shape. Rust closures and JS functions both come through here.
pub trait Program {
    /// A channel's value before its first write.
    fn initial(&self, channel: ChannelId) -> Result<Option<Value>>;

    fn reduce(&self, channel: ChannelId, current: Value, update: Value) -> Result<Value>;

    /// A copy that an impure reducer may change.
    fn duplicate(&self, value: &Value) -> Result<Value>;

    /// Reads an update that comes from outside the graph.
    fn accept(&self, update: &Value) -> LocalBoxFuture<'_, Result<Output>>;

    fn call(&self, node: NodeId, input: TaskInput<'_>, runtime: &Runtime) -> LocalBoxFuture<'_, Result<Output>>;

    fn route(&self, router: usize, state: &[Option<Value>], runtime: &Runtime) -> LocalBoxFuture<'_, Result<Vec<Due>>>;

    /// Asked only about a node that has a retry policy.
    fn should_retry(&self, node: NodeId, error: &Error) -> Result<bool>;

    /// A task has failed, so its siblings should stop if they can.
    fn cancel(&self) {}
}

pub enum TaskInput<'a> {
    State(&'a [Option<Value>]),
    Sent(&'a Value),
}

#[derive(Clone, Default)]
pub struct Output {
    pub writes: Vec<Write>,
    /// Where to go besides the node's fixed edges.
    pub next: Vec<Due>,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub channel: ChannelId,
    pub value: Value,
    /// Bypasses the reducer.
    pub overwrite: bool,
}
