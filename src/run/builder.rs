//! Building a graph of Rust closures over Rust data.

use std::rc::Rc;

use futures::FutureExt;

use super::closures::{Closures, Reducer, RustProgram};
use super::{Graph, Runtime, Update};
use crate::Result;
use crate::graph::{Blueprint, Breakpoints, ChannelSpec, Fold, NodeSpec, RetryPolicy, RouterSpec, Shape};
use crate::platform::Platform;
use crate::state::{Json, Name, add_messages};

#[derive(Default)]
#[must_use]
pub struct StateGraph {
    blueprint: Blueprint,
    code: Closures,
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
