use std::rc::Rc;

use super::{Thinker, Tools};
use crate::Result;
use crate::graph::{END, START};
use crate::llm::ChatModel;

use crate::platform::Platform;
use crate::run::{Graph, StateGraph, Update};
use crate::state::{Json, Message};

/// The name of the node that runs tools.
pub const TOOLS: &str = "tools";

/// A router: [`TOOLS`] if the last message makes calls, or else `END`.
pub fn next_after_reply(state: &Json) -> &'static str {
    let last = state["messages"].items().last().and_then(Message::from_json);
    if last.is_some_and(|reply| reply.makes_calls()) { TOOLS } else { END }
}

/// A model that calls tools until it has an answer.
pub struct Agent {
    pub thinker: Thinker,
    pub tools: Tools,
}

impl Agent {
    pub fn new(model: ChatModel, tools: Tools) -> Self {
        Self { thinker: Thinker::new(model.with_tools(tools.specs())), tools }
    }

    /// The channels that a [`Thinker`] and [`Tools`] work on, for a graph of your own.
    pub fn channels() -> StateGraph {
        StateGraph::new().messages("messages").channel("summary").channel("usage")
    }

    pub fn compile(self, platform: Rc<dyn Platform>) -> Result<Graph> {
        let Self { thinker, tools } = self;
        Self::channels()
            .node("model", async move |state, runtime| {
                Ok(Update::from(&thinker.think(&state, None, &(&runtime).into()).await?))
            })
            .node(TOOLS, async move |state, runtime| tools.answer(&state, &runtime).await)
            .edge(START, "model")
            .route("model", &[TOOLS, END], next_after_reply)
            .edge(TOOLS, "model")
            .compile(platform)
    }
}
