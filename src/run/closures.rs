//! Rust closures behind the [`Program`] trait.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};

use super::state::to_json;
use super::{Output, Program, Runtime, TaskInput, Write};
use crate::error::fail;
use crate::graph::{ChannelId, Due, NodeId, Shape};
use crate::platform::Platform;
use crate::state::{Json, Name, Value};
use crate::{Code, Error, Result};

pub type Reducer = Box<dyn Fn(&Json, &Json, &(dyn Platform + 'static)) -> Result<Json>>;
type Action = Box<dyn Fn(Json, Runtime) -> LocalBoxFuture<'static, Result<Update>>>;
type Router = Box<dyn Fn(&Json) -> Update>;

/// What a node returns: values for channels, and where to go besides its edges.
#[derive(Default)]
#[must_use]
pub struct Update {
    writes: Vec<(Name, Json, bool)>,
    next: Vec<(Name, Option<Json>)>,
}

impl Update {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn set(mut self, channel: &str, value: impl Into<Json>) -> Self {
        self.writes.push((channel.into(), value.into(), false));
        self
    }

    /// Sets the channel without its reducer.
    pub fn overwrite(mut self, channel: &str, value: impl Into<Json>) -> Self {
        self.writes.push((channel.into(), value.into(), true));
        self
    }

    pub fn goto(mut self, node: &str) -> Self {
        self.next.push((node.into(), None));
        self
    }

    /// Runs `node` in the next step, on `argument` in place of the state.
    pub fn send(mut self, node: &str, argument: impl Into<Json>) -> Self {
        self.next.push((node.into(), Some(argument.into())));
        self
    }
}

/// Sets a channel for each field of an object.
impl From<&Json> for Update {
    fn from(fields: &Json) -> Self {
        fields.fields().iter().fold(Self::new(), |update, (channel, value)| update.set(channel, value))
    }
}

/// For a router: goes to this node.
impl From<&str> for Update {
    fn from(node: &str) -> Self {
        Self::new().goto(node)
    }
}

#[derive(Default)]
pub struct Closures {
    pub channels: Vec<Option<(Json, Reducer)>>,
    pub actions: Vec<Action>,
    pub routers: Vec<Router>,
}

pub struct RustProgram {
    pub shape: Rc<Shape>,
    pub code: Closures,
    pub platform: Rc<dyn Platform>,
}

impl RustProgram {
    fn resolve(&self, update: Update) -> Result<Output> {
        let mut output = Output::default();
        for (name, value, overwrite) in update.writes {
            let channel = self
                .shape
                .channel_id(&name)
                .ok_or_else(|| fail!(InvalidUpdate, "The state has no channel \"{name}\"."))?;
            output.writes.push(Write { channel, value: value.into(), overwrite });
        }
        for (name, argument) in update.next {
            output.next.extend(self.shape.target(&name)?.map(|node| Due::new(node, argument.map(Value::from))));
        }
        Ok(output)
    }
}

impl Program for RustProgram {
    fn initial(&self, channel: ChannelId) -> Result<Option<Value>> {
        Ok(self.code.channels[channel].as_ref().map(|(initial, _)| initial.clone().into()))
    }

    fn reduce(&self, channel: ChannelId, current: Value, update: Value) -> Result<Value> {
        match &self.code.channels[channel] {
            Some((_, reduce)) => reduce(current.json(), update.json(), &*self.platform).map(Value::from),
            None => Ok(update),
        }
    }

    fn duplicate(&self, value: &Value) -> Result<Value> {
        Ok(value.clone())
    }

    fn accept(&self, update: &Value) -> LocalBoxFuture<'_, Result<Output>> {
        let output = match update.json() {
            fields @ Json::Object(_) => self.resolve(fields.into()),
            other => Err(fail!(InvalidUpdate, "An update must be an object of channels, not {other}.")),
        };
        ready(output).boxed_local()
    }

    fn call(&self, node: NodeId, input: TaskInput<'_>, runtime: &Runtime) -> LocalBoxFuture<'_, Result<Output>> {
        let input = match input {
            TaskInput::State(slots) => to_json(&self.shape, slots),
            TaskInput::Sent(argument) => argument.json().clone(),
        };
        self.code.actions[node - 1](input, runtime.clone()).map(|update| self.resolve(update?)).boxed_local()
    }

    fn route(&self, router: usize, state: &[Option<Value>], _: &Runtime) -> LocalBoxFuture<'_, Result<Vec<Due>>> {
        let chosen = self.code.routers[router](&to_json(&self.shape, state));
        ready(self.resolve(chosen).map(|output| output.next)).boxed_local()
    }

    fn should_retry(&self, _: NodeId, error: &Error) -> Result<bool> {
        Ok(!matches!(
            error.code(),
            Code::Aborted
                | Code::MissingCheckpointer
                | Code::ModelAuth
                | Code::ModelNotFound
                | Code::ModelBadRequest
                | Code::ModelContextLength
                | Code::ModelQuota
        ))
    }
}
