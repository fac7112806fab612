//! What the shopper wants, in the light of the task in hand.

use super::graph::{GENERAL, INTENTS};
use super::{clip, is_from_shopper, last_question, role_of};
use crate::llm::{Call, ChatModel, add_usage, find_object};
use crate::run::Runtime;
use crate::state::{Json, Message, Role};
use crate::{Code, Result, object};

const CLASSIFIED_MESSAGES: usize = 5;
const ENTITIES: [&str; 3] = ["order", "product", "reason"];
const MAX_ENTITY_CHARS: usize = 200;

/// Gives updates to `tasks` and `usage`.
pub async fn classify(model: &ChatModel, state: &Json, runtime: &Runtime) -> Result<Json> {
    let is_reply = |message: &Json| role_of(message) == Some(Role::Ai) && message["tool_calls"].items().is_empty();
    let said = state["messages"].items().iter().rev().filter(|message| is_from_shopper(message) || is_reply(message));
    let mut recent: Vec<_> = said.take(CLASSIFIED_MESSAGES).filter_map(Message::from_json).collect();
    let in_hand = state["tasks"].items().last();
    recent.extend(in_hand.map(|task| Message::human(&format!("[The task in hand: {}]", task["intent"].text()))));
    recent.reverse();
    let replies = match model.invoke(&recent, Call::from(runtime).unheard()).await {
        // The specialist can shrink its window, so it may still get an answer.
        Err(error) if error.code() == Code::ModelContextLength => Vec::new(),
        reply => vec![reply?],
    };
    let task = read_task(&replies.first().map(Message::text).unwrap_or_default());
    let task = task.with("message", &last_question(&state["messages"])["id"]);
    Ok(object! { "tasks": [task], "usage": add_usage(&state["usage"], &replies) })
}

/// Small models wrap their answer in prose or fences, or give the intent's name alone.
fn read_task(text: &str) -> Json {
    let given = find_object(text).unwrap_or_default();
    let named = given["intent"].as_str().unwrap_or(text).to_ascii_lowercase();
    let first = (0..named.len())
        .find_map(|place| INTENTS.iter().find(|intent| named.as_bytes()[place..].starts_with(intent.as_bytes())));
    let entities = ENTITIES.iter().fold(object! {}, |entities, &name| {
        let value = given["entities"][name].as_str().filter(|value| !value.is_empty());
        entities.with_some(name, value.map(|value| clip(value, MAX_ENTITY_CHARS)))
    });
    object! { "intent": *first.unwrap_or(&GENERAL), "entities": entities }
}
