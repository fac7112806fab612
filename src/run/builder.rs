//! Graphs of Rust closures over Rust data.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};

use super::state::to_json;
use super::{Graph, Output, Program, Runtime, TaskInput, Write};
use crate::error::fail;
use crate::graph::{
    Blueprint, Breakpoints, ChannelId, ChannelSpec, Due, Fold, NodeId, NodeSpec, RetryPolicy, RouterSpec, Shape,
};
use crate::platform::Platform;
use crate::state::{Json, Name, Value, add_messages};
use crate::{Code, Error, Result};

type Reducer = Box<dyn Fn(&Json, &Json, &(dyn Platform + 'static)) -> Result<Json>>;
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
#[must_use]
pub struct StateGraph {
    blueprint: Blueprint,
    code: Closures,
}

#[derive(Default)]
struct Closures {
    channels: Vec<Option<(Json, Reducer)>>,
    actions: Vec<Action>,
    routers: Vec<Router>,
}

impl StateGraph {
    pub fn new() -> Self {
        Self::default()
    }

    /// A channel that keeps the last value written.
    pub fn channel(mut self, name: &str) -> Self {
        self.blueprint.channels.push(ChannelSpec(name.into(), Fold::Replace));
        self.code.channels.push(None);
        self
    }

    /// A channel that folds each update into its value.
    pub fn reduced(
        self,
        name: &str,
        initial: impl Into<Json>,
        reduce: impl Fn(&Json, &Json) -> Json + 'static,
    ) -> Self {
        self.with_reducer(name, initial.into(), Box::new(move |current, update, _| Ok(reduce(current, update))))
    }

    /// A channel of messages, merged by [`add_messages`].
    pub fn messages(self, name: &str) -> Self {
        let reduce: Reducer =
            Box::new(|current, update, platform| add_messages(current, update, &|| platform.unique_id()));
        self.with_reducer(name, Vec::new().into(), reduce)
    }

    fn with_reducer(mut self, name: &str, initial: Json, reduce: Reducer) -> Self {
        self.blueprint.channels.push(ChannelSpec(name.into(), Fold::Pure));
        self.code.channels.push(Some((initial, reduce)));
        self
    }

    pub fn node(mut self, name: &str, action: impl AsyncFn(Json, Runtime) -> Result<Update> + 'static) -> Self {
        let action = Rc::new(action);
        self.blueprint.nodes.push(NodeSpec { name: name.into(), ..NodeSpec::default() });
        self.code.actions.push(Box::new(move |state, runtime| {
            let action = action.clone();
            async move { action(state, runtime).await }.boxed_local()
        }));
        self
    }

    /// A node that runs `graph`. They share the channels that both have.
    pub fn subgraph(self, name: &str, graph: Graph) -> Self {
        self.node(name, async move |state, runtime| {
            let shared = |from: &Json, shape: &Shape| {
                let fields = from.fields().iter().filter(|(channel, _)| shape.channel_id(channel).is_some());
                Json::Object(Rc::new(fields.cloned().collect()))
            };
            let finished = graph.invoke(shared(&state, graph.shape()), runtime.config()).await?;
            Ok(Update::from(&shared(&finished.values.json(), &runtime.scope().shape)))
        })
    }

    /// Makes the node that was added last wait until all other work has ended.
    pub fn deferred(self) -> Self {
        self.with_last_node(|node| node.defer = true)
    }

    /// Retries the node that was added last.
    pub fn retried(self, policy: RetryPolicy) -> Self {
        self.with_last_node(|node| node.retry = Some(policy))
    }

    /// Declares where the node that was added last may go by itself.
    pub fn ends(self, nodes: &[&str]) -> Self {
        self.with_last_node(|node| node.ends = names(nodes))
    }

    fn with_last_node(mut self, change: impl FnOnce(&mut NodeSpec)) -> Self {
        self.blueprint.nodes.last_mut().map(change);
        self
    }

    pub fn edge(self, from: &str, to: &str) -> Self {
        self.join(&[from], to)
    }

    /// Runs `to` once all of `from` have finished.
    pub fn join(mut self, from: &[&str], to: &str) -> Self {
        self.blueprint.edges.push((names(from), to.into()));
        self
    }

    /// After `from`, goes where `router` says: one of `targets`, or an [`Update`]'s gotos and sends.
    pub fn route<T: Into<Update>>(
        mut self,
        from: &str,
        targets: &[&str],
        router: impl Fn(&Json) -> T + 'static,
    ) -> Self {
        let paths = names(targets).into_iter().map(|target| (target.clone(), target)).collect();
        self.blueprint.routers.push(RouterSpec(from.into(), Some(paths)));
        self.code.routers.push(Box::new(move |state| router(state).into()));
        self
    }

    pub fn breakpoints(mut self, before: &[&str], after: &[&str]) -> Self {
        self.blueprint.breakpoints = Breakpoints(names(before), names(after));
        self
    }

    pub fn compile(self, platform: Rc<dyn Platform>) -> Result<Graph> {
        let shape = Rc::new(Shape::new(self.blueprint)?);
        let program = RustProgram { shape: shape.clone(), code: self.code, platform: platform.clone() };
        Ok(Graph::new(shape, Rc::new(program), platform))
    }
}

fn names(names: &[&str]) -> Vec<Name> {
    names.iter().map(|name| Name::from(*name)).collect()
}

struct RustProgram {
    shape: Rc<Shape>,
    code: Closures,
    platform: Rc<dyn Platform>,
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
            Code::Aborted | Code::MissingCheckpointer | Code::ModelAuth | Code::ModelBadRequest | Code::ModelQuota
        ))
    }
}
