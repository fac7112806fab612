//! The OpenAI Chat Completions protocol, as its many servers speak it.

use super::draft::{Draft, DraftCall};
use super::prompt::Prompt;
use super::{ToolChoice, ToolSpec};
use crate::object;
use crate::state::{Json, Message, Role, ToolCall, mentions};

pub fn body(prompt: &Prompt) -> Json {
    let settings = prompt.settings;
    let messages: Json = prompt.messages.iter().map(|message| wire_message(message, prompt.echo(message))).collect();
    let format = |schema: &Json| object! { "type": "json_schema", "json_schema": object! { "name": "output", "schema": schema } };
    // OpenAI's reasoning models refuse the old name, and most other servers know no other.
    let limit = if mentions(&settings.base_url, "openai.") { "max_completion_tokens" } else { "max_tokens" };
    let body = object! { "model": &settings.model, "messages": messages, "stream": true, "stream_options": object! { "include_usage": true } }
        .with_some(limit, settings.max_tokens)
        .with_some("temperature", settings.temperature)
        .with_some("response_format", prompt.schema.map(format));
    if prompt.tools.is_empty() {
        return body;
    }
    let tool = |ToolSpec { name, description, parameters }: &ToolSpec| {
        object! { "type": "function", "function": object! { "name": name, "description": description, "parameters": parameters } }
    };
    let choice = match prompt.choice {
        ToolChoice::Auto => Json::Null,
        ToolChoice::None => "none".into(),
        ToolChoice::Required => "required".into(),
        ToolChoice::Named(name) => object! { "type": "function", "function": object! { "name": name } },
    };
    body.with("tools", prompt.tools.iter().map(tool).collect::<Json>()).with_some("tool_choice", choice)
}

/// A result can only be text here, so the model is told of any part that it cannot be shown.
fn result_text(result: &Message) -> Json {
    if let text @ Json::Text(_) = &result["content"] {
        return text.clone();
    }
    let others = result["content"].items().iter().map(|part| part["type"].text()).filter(|kind| *kind != "text");
    others.fold(result.text().into_owned(), |text, kind| format!("{text}[A part of type {kind} is left out.]")).into()
}

fn wire_message(message: &Message, echo: &Json) -> Json {
    match message.role() {
        Role::System => object! { "role": "system", "content": message.text() },
        Role::Tool => {
            object! { "role": "tool", "tool_call_id": &message["tool_call_id"], "content": result_text(message) }
        }
        Role::Human | Role::Remove => object! { "role": "user", "content": &message["content"] },
        Role::Ai => {
            let wire_call = |call: &ToolCall| {
                let function = object! { "name": &call.name, "arguments": call.args.to_string() };
                object! { "id": &call.id, "type": "function", "function": function }
                    .with_some("extra_content", &echo["calls"][&*call.id])
            };
            let calls = message.tool_calls();
            let reply = object! { "role": "assistant", "content": message.text() }
                .with_some("tool_calls", (!calls.is_empty()).then(|| calls.iter().map(wire_call).collect::<Json>()));
            echo["fields"].fields().iter().fold(reply, |reply, (field, value)| reply.with(field, value))
        }
    }
}

#[derive(Default)]
pub struct Reader {
    reasoning: String,
    details: Vec<Json>,
    thinking: Vec<Json>,
}

impl Reader {
    /// Takes a chunk, or a whole reply that was not streamed.
    pub fn read(&mut self, chunk: &Json, draft: &mut Draft) {
        let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
        draft.input_tokens = usage["prompt_tokens"].as_count().or(draft.input_tokens);
        draft.output_tokens = usage["completion_tokens"].as_count().or(draft.output_tokens);
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        draft.text += delta["content"].text();
        draft.text.extend(
            delta["content"]
                .items()
                .iter()
                .filter(|part| part["type"].text() == "text")
                .map(|part| part["text"].text()),
        );
        draft.refusal += delta["refusal"].text();
        self.reasoning += delta["reasoning_content"].text();
        self.details.extend_from_slice(delta["reasoning_details"].items());
        self.thinking.extend_from_slice(delta["thinking_blocks"].items());
        delta["tool_calls"].items().iter().for_each(|call| read_call(call, &mut draft.calls));
        if let Some(finish) = choice["finish_reason"].as_str().filter(|finish| !finish.is_empty()) {
            (draft.finish, draft.is_whole) = (Some(finish.into()), finish != "error");
        }
    }

    pub fn finish(self, draft: &mut Draft) {
        let listed = |items: Vec<Json>| Some(items).filter(|items| !items.is_empty());
        let fields = Json::Null
            .with_some("reasoning_content", Some(self.reasoning).filter(|text| !text.is_empty()))
            .with_some("reasoning_details", listed(self.details))
            .with_some("thinking_blocks", listed(joined(self.thinking)));
        draft.echo = Json::Null.with_some("fields", fields);
    }
}

/// Thinking streams in fragments, and a signature ends each block.
fn joined(fragments: Vec<Json>) -> Vec<Json> {
    let mut blocks: Vec<Json> = Vec::new();
    for fragment in fragments {
        let is_thinking = |block: &Json| block["type"].text() == "thinking";
        match blocks
            .last_mut()
            .filter(|last| is_thinking(last) && is_thinking(&fragment) && last["signature"].text().is_empty())
        {
            Some(last) => {
                let text = [last["thinking"].text(), fragment["thinking"].text()].concat();
                *last = fragment.with("thinking", text);
            }
            None => blocks.push(fragment),
        }
    }
    blocks
}

fn read_call(delta: &Json, calls: &mut Vec<DraftCall>) {
    let (index, id, name) = (delta["index"].as_count(), delta["id"].text(), delta["function"]["name"].text());
    let current = calls.iter().rposition(|call| index.is_none() || call.index == index).filter(|place| {
        let has_other_id = !id.is_empty() && !calls[*place].id.is_empty() && calls[*place].id != id;
        let is_only_named = index.is_none() && id.is_empty() && !name.is_empty() && !calls[*place].name.is_empty();
        !has_other_id && !is_only_named
    });
    let place = current.unwrap_or_else(|| {
        calls.push(DraftCall { index, ..DraftCall::default() });
        calls.len() - 1
    });
    let call = &mut calls[place];
    for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
        if !value.is_empty() {
            *field = value.into();
        }
    }
    match &delta["function"]["arguments"] {
        whole @ Json::Object(_) => call.arguments = whole.to_string(),
        fragment => call.arguments += fragment.text(),
    }
    if !delta["extra_content"].is_null() {
        call.echo = delta["extra_content"].clone();
    }
}
