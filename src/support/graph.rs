use futures::FutureExt;

use super::classify::classify;
use super::patience::persist;
use super::transcript::merge;
use super::{Index, Server, confirm, flag, is_from_shopper, last_question, note_of, pending_card, role_of, tools};
use crate::agent::{TOOLS, Thinker};
use crate::graph::{END, START};
use crate::llm::ToolSpec;
use crate::memory::SummaryPolicy;
use crate::run::{Graph, Runtime, StateGraph, Update};
use crate::state::{Json, Message, Role};
use crate::{Code, Error, Result, object};

pub(super) const GENERAL: &str = "general_inquiry";
/// Each is also the name of its specialist's node.
pub(super) const INTENTS: [&str; 5] = ["product_search", "order_inquiry", "cancellation", "return_request", GENERAL];
const CLASSIFY: &str = "classify";
pub const CONFIRM: &str = "confirm";
pub const APPLY: &str = "apply";
/// Where each node may lead.
pub const ROUTES: [(&str, &[&str]); 10] = [
    (CLASSIFY, &INTENTS),
    (INTENTS[0], &[TOOLS, END]),
    (INTENTS[1], &[TOOLS, END]),
    (INTENTS[2], &[TOOLS, END]),
    (INTENTS[3], &[TOOLS, END]),
    (GENERAL, &[TOOLS, END]),
    (TOOLS, &[INTENTS[0], INTENTS[1], INTENTS[2], INTENTS[3], GENERAL, CONFIRM, END]),
    (CONFIRM, &[APPLY, END]),
    (APPLY, &[CONFIRM, END]),
    // A transcript from another device may stand anywhere, but the usual ways in are the ones to draw.
    (START, &[CLASSIFY, CONFIRM, END]),
];

const MAX_ROUNDS: usize = 5;
/// The summary covers what is further back. A transcript that came without one is not summarised from its start.
const CONSIDERED_MESSAGES: usize = 100;

/// Classifies the shopper's message, and lets that intent's specialist answer with the shop's tools.
/// A change waits for the shopper's confirmation. With a store, other conversations' outcomes are recalled.
pub fn support_graph(server: &Server) -> Result<Graph> {
    let append = |current: &Json, update: &Json| [current.items(), update.items()].concat().into();
    let channels = StateGraph::new().reduced("messages", Vec::new(), merge).reduced("tasks", Vec::new(), append);
    let mut graph = channels.channel("summary").channel("usage");
    for &(node, next) in &ROUTES {
        graph = graph.route(node, next, if node == CLASSIFY { specialist } else { due });
        if node != START {
            let server = server.clone();
            graph = graph
                .node(node, async move |state, runtime| Ok(Update::from(&act(node, &server, &state, &runtime).await?)));
        }
    }
    graph.compile(server.platform().clone())
}

/// The last message says what comes next.
fn due(state: &Json) -> &'static str {
    let last = state["messages"].items().last().unwrap_or(&Json::Null);
    match role_of(last) {
        _ if is_from_shopper(last) => CLASSIFY,
        _ if pending_card(&state["messages"]).is_some() => CONFIRM,
        _ if note_of(last)["isConfirmed"].is_true() => APPLY,
        Some(Role::Tool) => specialist(state),
        _ if Message::from_json(last).is_some_and(|reply| reply.makes_calls()) => TOOLS,
        _ => END,
    }
}

fn specialist(state: &Json) -> &'static str {
    let named = state["tasks"].items().last().map_or("", |task| task["intent"].text());
    INTENTS.iter().find(|intent| **intent == named).unwrap_or(&GENERAL)
}

/// A node's updates.
async fn act(node: &'static str, server: &Server, state: &Json, runtime: &Runtime) -> Result<Json> {
    let messages = &state["messages"];
    let (thread, turn) = (runtime.thread(), &last_question(messages)["id"]);
    let added = match node {
        TOOLS => tools::answer(server, specialist(state), messages, runtime).await?,
        CONFIRM => Vec::from_iter(pending_card(messages).map(|card| confirm::await_answer(card, runtime)).transpose()?),
        APPLY => vec![confirm::apply(server, messages, runtime).await?],
        CLASSIFY => {
            let model = server.model("small", CLASSIFY, thread, turn);
            return persist(server, runtime, "thinking", &|| classify(&model, state, runtime).boxed_local()).await;
        }
        intent => {
            let summariser = server.model("small", "summarise", thread, turn);
            // These stand in for the server's tools and instructions, to which a thinking block is bound.
            let tool = ToolSpec { name: intent.into(), description: String::new(), parameters: object! {} };
            let thinker = Thinker {
                summary: Some(SummaryPolicy { model: Some(summariser), ..SummaryPolicy::default() }),
                max_rounds: MAX_ROUNDS,
                ..Thinker::new(server.model("main", intent, thread, turn).with_tools(vec![tool]))
            };
            return persist(server, runtime, "thinking", &|| answer(&thinker, state, runtime).boxed_local()).await;
        }
    };
    Ok(object! { "messages": added })
}

async fn answer(thinker: &Thinker, state: &Json, runtime: &Runtime) -> Result<Json> {
    let all = state["messages"].items();
    let considered = state.clone().with("messages", all[all.len().saturating_sub(CONSIDERED_MESSAGES)..].to_vec());
    let update = thinker.think(&considered, background(state, runtime).await?, &runtime.into()).await?;
    // The results of calls that were abandoned are left out: the history is repaired for each request.
    let reply = Message::list(&update["messages"]).pop();
    let reply = reply.filter(|reply| !reply.text().trim().is_empty() || reply.makes_calls());
    let reply = reply.ok_or_else(|| Error::new(Code::ModelInvalidOutput, "The model's reply was empty."))?;
    Ok(update.with("messages", [reply]))
}

/// What the model is told before the conversation. It must be the same on the next page, so that a reply can be rejoined.
async fn background(state: &Json, runtime: &Runtime) -> Result<Option<Message>> {
    let outcomes = match runtime.store() {
        Some(store) => Index::new(store).recall(runtime.thread()).await?,
        None => Json::Null,
    };
    let known = Json::Null
        .with_some("earlierConversationsNewestFirst", Some(outcomes).filter(|all| !all.items().is_empty()))
        .with_some("pageTheCustomerIsOn", flag(last_question(&state["messages"]), "page"));
    Ok(known.is_object().then(|| Message::human(&format!("[Background: {known}]"))))
}
