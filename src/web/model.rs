//! A JS `ChatModel` is only a description. It crosses as JSON with each call, as messages do.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;

use super::bridge::{json, promise};
use super::fetch::Fetch;
use super::platform;
use super::program::runtime_of;
use super::stopper::Stopper;
use crate::llm::{Call, ChatModel, Protocol, Settings, ToolChoice, ToolSpec, Totals, add_usage};
use crate::memory::estimate_messages;
use crate::run::Token;
use crate::state::{Json, Message, Name};
use crate::{Result, object};

/// Reads what `toRequest` in `www/api/models/crossing.ts` makes.
pub fn read_request(bytes: &[u8]) -> Result<Json> {
    json(str::from_utf8(bytes).unwrap_or_default())
}

/// Reads what `describe` in `www/api/models/chat-model.ts` gives. `fetch` is a place in `fetches`.
pub fn read_model(given: &Json, fetches: &Array) -> ChatModel {
    let count = |field: &str| given[field].as_f64().map(|number| number as u32);
    let protocol = if given["protocol"].text() == "anthropic" { Protocol::Anthropic } else { Protocol::OpenAi };
    let usual = Settings::new(protocol, given["baseUrl"].text(), given["model"].text());
    let settings = Settings {
        api_key: given["apiKey"].as_str().map(String::from),
        max_retries: count("maxRetries").unwrap_or(usual.max_retries),
        silence_ms: count("silenceMs").unwrap_or(usual.silence_ms),
        max_tokens: count("maxTokens"),
        temperature: given["temperature"].as_f64(),
        headers: given["headers"]
            .fields()
            .iter()
            .map(|(name, value)| (name.to_string(), value.text().into()))
            .collect(),
        body: given["body"].clone(),
        ..usual
    };
    let spec = |tool: &Json| ToolSpec {
        name: tool["name"].text().into(),
        description: tool["description"].text().into(),
        parameters: tool["parameters"].clone(),
    };
    let choice = match given["toolChoice"].text() {
        "" | "auto" => ToolChoice::Auto,
        "none" => ToolChoice::None,
        "required" | "any" => ToolChoice::Required,
        name => ToolChoice::Named(name.into()),
    };
    let fetch = Fetch(count("fetch").map(|place| fetches.get(place).unchecked_into()));
    ChatModel::new(settings, Rc::new(fetch), platform())
        .with_tools(given["tools"].items().iter().map(spec).collect())
        .with_tool_choice(choice)
        .with_fallbacks(given["fallbacks"].items().iter().map(|fallback| read_model(fallback, fetches)).collect())
}

/// `on_token` must not throw.
pub fn read_call(ticket: Option<u32>, on_token: Option<Function>, is_irrevocable: bool) -> Call {
    let tell = |listener: Function| {
        // Each token of a reply has the same id, and text is slow to cross.
        let last = Cell::new(None);
        Rc::new(move |Token { message, text, replaces }| {
            let known = last.take().filter(|(name, _): &(Name, JsValue)| *name == message);
            let id = known.map_or_else(|| (&*message).into(), |(_, id)| id);
            drop(listener.call3(&JsValue::UNDEFINED, &text.into(), &id, &replaces.as_deref().into()));
            last.set(Some((message, id)));
        }) as _
    };
    Call { runtime: ticket.and_then(|ticket| runtime_of(ticket).ok()), on_token: on_token.map(tell), is_irrevocable }
}

/// Takes `{ model, messages, schema?, isIrrevocable }`, and resolves to `{ message, value? }`.
#[wasm_bindgen(js_name = askModel)]
pub fn ask_model(
    request: &[u8],
    fetches: &Array,
    ticket: Option<u32>,
    on_token: Option<Function>,
    stopper: &Stopper,
) -> Result<Promise> {
    let request = read_request(request)?;
    let (model, abort) = (read_model(&request["model"], fetches), stopper.abort());
    let call = read_call(ticket, on_token, request["isIrrevocable"].is_true());
    let ask = async move {
        let messages = Message::list(&request["messages"]);
        let (value, message) = match request.get("schema") {
            Some(schema) => model.structured(&messages, schema, call).await?,
            None => (Json::Null, model.invoke(&messages, call).await?),
        };
        Ok(object! { "message": message, "value": value }.to_string().into())
    };
    Ok(promise(async move { abort.guard(ask).await }))
}

#[wasm_bindgen(js_name = pingModel)]
pub fn ping_model(model: &str, fetches: &Array, stopper: &Stopper) -> Result<Promise> {
    let (model, abort) = (read_model(&json(model)?, fetches), stopper.abort());
    Ok(promise(async move { abort.guard(model.ping()).await.map(|()| JsValue::UNDEFINED) }))
}

#[wasm_bindgen(js_name = estimateTokens)]
pub fn estimate_tokens(request: &[u8]) -> Result<usize> {
    Ok(estimate_messages(&Message::list(&read_request(request)?["messages"])))
}

/// Takes `{ usage, messages, prices }`. Gives the totals of all models, then those of each.
#[wasm_bindgen(js_name = totalUsage)]
pub fn total_usage(request: &str) -> Result<String> {
    let request = json(request)?;
    let usage = add_usage(&request["usage"], &Message::list(&request["messages"]));
    let totals = |usage: &Json| {
        let Totals { input_tokens, output_tokens, cost } = Totals::of(usage, &request["prices"]);
        object! { "inputTokens": input_tokens, "outputTokens": output_tokens }.with_some("cost", cost)
    };
    let models = usage
        .fields()
        .iter()
        .fold(object! {}, |models, (name, counts)| models.with(name, totals(&Json::Null.with(name, counts))));
    Ok(totals(&usage).with("models", models).to_string())
}
