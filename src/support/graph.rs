use super::Server;
use crate::agent::{Agent, TOOLS, Thinker, Tools, next_after_reply};
use crate::graph::{END, START};
use crate::llm::{Call, ChatModel, add_usage};
use crate::memory::SummaryPolicy;
use crate::run::{Graph, Runtime, Update};
use crate::state::{Json, Message, Role};
use crate::{Code, Error, Result};

const GENERAL: &str = "general_inquiry";
/// Each is also the name of its specialist's node.
pub const INTENTS: [&str; 5] = ["product_search", "order_inquiry", "cancellation", "return_request", GENERAL];
const READ_TOOLS: [&str; 3] = ["search_products", "get_order", "list_orders"];
const CLASSIFY: &str = "classify";
/// Enough to read a bare order number as the answer to the last question.
const CLASSIFIED_MESSAGES: usize = 5;
const MAX_ROUNDS: usize = 5;

/// Classifies the shopper's message, then lets that intent's specialist answer with the shop's tools.
pub fn support_graph(server: &Server) -> Result<Graph> {
    let tools = Tools(READ_TOOLS.map(|name| server.tool(name)).into());
    let classifier = server.model("small", CLASSIFY);
    let mut graph = Agent::channels()
        .channel("intent")
        .node(CLASSIFY, async move |state, runtime| classify(&classifier, &state, &runtime).await)
        .route(START, &[CLASSIFY, END], |state| if is_answered(state) { END } else { CLASSIFY })
        .route(CLASSIFY, &INTENTS, specialist);
    for intent in INTENTS {
        let summary = SummaryPolicy { model: Some(server.model("small", "summarise")), ..SummaryPolicy::default() };
        let thinker = Thinker {
            summary: Some(summary),
            max_rounds: MAX_ROUNDS,
            // It stands in for the server's instructions, to which a thinking block is bound.
            system_prompt: Some(intent.into()),
            ..Thinker::new(server.model("main", intent).with_tools(tools.specs()))
        };
        graph = graph.node(intent, async move |state, runtime| answer(&thinker, &state, &runtime).await).route(
            intent,
            &[TOOLS, END],
            next_after_reply,
        );
    }
    graph
        .node(TOOLS, async move |state, runtime| tools.answer(&state, &runtime).await)
        .route(TOOLS, &INTENTS, specialist)
        .compile(server.platform.clone())
}

/// Two tabs may send the same message. The second finds it answered.
fn is_answered(state: &Json) -> bool {
    let last = state["messages"].items().last().and_then(Message::from_json);
    last.is_none_or(|last| last.role() == Role::Ai && last.tool_calls().is_empty())
}

fn specialist(state: &Json) -> &'static str {
    INTENTS.into_iter().find(|intent| *intent == state["intent"].text()).unwrap_or(GENERAL)
}

async fn classify(model: &ChatModel, state: &Json, runtime: &Runtime) -> Result<Update> {
    let said = state["messages"].items().iter().rev().filter_map(Message::from_json);
    let said = said.filter(|message| message.role() != Role::Tool && message.tool_calls().is_empty());
    let mut recent: Vec<_> = said.take(CLASSIFIED_MESSAGES).collect();
    recent.reverse();
    let reply = match model.invoke(&recent, Call::from(runtime).unheard()).await {
        // The specialist can shrink its window, so it may still get an answer.
        Err(error) if error.code() == Code::ModelContextLength => return Ok(Update::new().set("intent", GENERAL)),
        reply => reply?,
    };
    // Small models wrap their answer in prose or fences, so the first intent named counts.
    let text = reply.text().to_ascii_lowercase();
    let named = INTENTS.into_iter().filter_map(|intent| Some((text.find(intent)?, intent))).min();
    Ok(Update::new()
        .set("intent", named.map_or(GENERAL, |(_, intent)| intent))
        .set("usage", add_usage(&state["usage"], &[reply])))
}

async fn answer(thinker: &Thinker, state: &Json, runtime: &Runtime) -> Result<Update> {
    let update = thinker.think(state, None, &runtime.into()).await?;
    let says_nothing = |reply: &Message| reply.text().trim().is_empty() && reply.tool_calls().is_empty();
    if Message::list(&update["messages"]).last().is_some_and(says_nothing) {
        return Err(Error::new(Code::ModelInvalidOutput, "The model's reply was empty."));
    }
    Ok(Update::from(&update))
}
