//! The Anthropic Messages protocol.

use super::draft::{Draft, DraftCall};
use super::history::plain;
use super::prompt::Prompt;
use super::{ToolChoice, ToolSpec};
use crate::object;
use crate::state::{Json, Message, Role, stable_hash};

/// The protocol requires a limit.
const DEFAULT_MAX_TOKENS: u32 = 4096;
/// Structured output is a forced call of a tool with this name, which every version supports.
pub const OUTPUT_TOOL: &str = "output";

/// The body, and a hash of all that a thinking block in the reply is bound to.
pub fn body(prompt: &Prompt) -> (Json, String) {
    let tool = |ToolSpec { name, description, parameters }: &ToolSpec| object! { "name": name, "description": description, "input_schema": parameters };
    let output_tool = prompt
        .schema
        .map(|schema| object! { "name": OUTPUT_TOOL, "description": "Gives the answer.", "input_schema": schema });
    let tools: Json = prompt.tools.iter().map(tool).chain(output_tool).collect();
    let system: Vec<_> =
        prompt.messages.iter().filter(|message| message.role() == Role::System).map(Message::text).collect();
    let system = system.join("\n\n");

    let mut prefix = chain("", &[&system, &tools.to_string()]);
    let mut turns: Vec<(&str, Vec<Json>)> = Vec::new();
    for message in prompt.messages.iter().filter(|message| message.role() != Role::System) {
        let role = if message.role() == Role::Ai { "assistant" } else { "user" };
        if turns.is_empty() && role == "assistant" {
            turns.push(("user", vec![text_block("(The conversation goes on.)")]));
        }
        let mut blocks = blocks(message, prompt.echo(message), &prefix);
        prefix = chain(&prefix, &[role, &Json::from(blocks.clone()).to_string()]);
        match turns.last_mut().filter(|(last, _)| *last == role) {
            Some((_, content)) => content.append(&mut blocks),
            None => turns.push((role, blocks)),
        }
    }
    let choice = match prompt.choice {
        _ if prompt.schema.is_some() => object! { "type": "tool", "name": OUTPUT_TOOL },
        ToolChoice::Auto => Json::Null,
        ToolChoice::None => object! { "type": "none" },
        ToolChoice::Required => object! { "type": "any" },
        ToolChoice::Named(name) => object! { "type": "tool", "name": name },
    };
    let settings = prompt.settings;
    let messages: Json =
        turns.into_iter().map(|(role, content)| object! { "role": role, "content": content }).collect();
    let body = object! { "model": &settings.model, "max_tokens": settings.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS), "messages": messages, "stream": true }
        .with_some("system", Some(system).filter(|text| !text.is_empty()))
        .with_some("temperature", settings.temperature);
    (if tools.items().is_empty() { body } else { body.with("tools", tools).with_some("tool_choice", choice) }, prefix)
}

fn chain(prefix: &str, parts: &[&str; 2]) -> String {
    format!("{:016x}", stable_hash(&[prefix, parts[0], parts[1]]))
}

fn text_block(text: &str) -> Json {
    object! { "type": "text", "text": text }
}

fn blocks(message: &Message, echo: &Json, prefix: &str) -> Vec<Json> {
    match message.role() {
        Role::Tool => {
            let content = match &message["content"] {
                Json::List(parts) => parts.iter().map(user_block).collect(),
                text => text.clone(),
            };
            let result = object! { "type": "tool_result", "tool_use_id": plain(message["tool_call_id"].text()), "content": content };
            vec![result.with_some("is_error", (message["status"].text() == "error").then_some(true))]
        }
        // The provider refuses a thinking block once anything before it has changed.
        Role::Ai if echo["prefix"].text() == prefix && said(echo["blocks"].items()) == said(&reply_blocks(message)) => {
            echo["blocks"].items().to_vec()
        }
        Role::Ai => reply_blocks(message),
        _ => match &message["content"] {
            Json::Text(text) => vec![text_block(text)],
            parts => parts.items().iter().map(user_block).collect(),
        },
    }
}

fn reply_blocks(message: &Message) -> Vec<Json> {
    let text = Some(message.text()).filter(|text| !text.trim().is_empty()).map(|text| text_block(&text));
    let calls = message
        .tool_calls()
        .into_iter()
        .map(|call| object! { "type": "tool_use", "id": plain(&call.id), "name": call.name, "input": call.args });
    text.into_iter().chain(calls).collect()
}

/// The text and the calls, to tell whether a message was edited after its blocks were stored.
fn said(blocks: &[Json]) -> (String, Vec<[&Json; 3]>) {
    let calls = blocks
        .iter()
        .filter(|block| block["type"].text() == "tool_use")
        .map(|call| [&call["id"], &call["name"], &call["input"]]);
    (blocks.iter().map(|block| block["text"].text()).collect(), calls.collect())
}

/// Takes images in OpenAI's form too.
fn user_block(part: &Json) -> Json {
    let Some(url) = part["image_url"].as_str().or(part["image_url"]["url"].as_str()) else { return part.clone() };
    let inline = url.strip_prefix("data:").and_then(|rest| rest.split_once(','));
    let source = match inline.and_then(|(head, data)| Some((head.strip_suffix(";base64")?, data))) {
        Some((media_type, data)) => object! { "type": "base64", "media_type": media_type, "data": data },
        None => object! { "type": "url", "url": url },
    };
    object! { "type": "image", "source": source }
}

#[derive(Default)]
pub struct Reader {
    blocks: Vec<Block>,
    /// Fresh, written to the cache, and read from it.
    input_tokens: [Option<usize>; 3],
}

struct Block {
    index: Option<usize>,
    start: Json,
    /// Its text, thinking or input, as far as it has come.
    body: String,
}

impl Reader {
    /// Takes an event, or a whole reply that was not streamed.
    pub fn read(&mut self, event: &Json, draft: &mut Draft) {
        match event["type"].text() {
            "message_start" => self.read_usage(&event["message"]["usage"], draft),
            "content_block_start" => self.start(event["index"].as_count(), &event["content_block"], draft),
            "content_block_delta" => {
                let delta = &event["delta"];
                let Some(block) = self.blocks.iter_mut().rfind(|block| block.index == event["index"].as_count()) else {
                    return;
                };
                draft.text += delta["text"].text();
                block.body.extend(["text", "thinking", "partial_json"].map(|field| delta[field].text()));
                if delta["type"].text() == "signature_delta" {
                    block.start.set("signature", &delta["signature"]);
                }
            }
            "message_delta" => {
                draft.finish = event["delta"]["stop_reason"].as_str().map(String::from).or(draft.finish.take());
                self.read_usage(&event["usage"], draft);
            }
            "message_stop" => (draft.is_whole, draft.is_closed) = (true, true),
            "message" => {
                event["content"].items().iter().for_each(|block| self.start(None, block, draft));
                self.read_usage(&event["usage"], draft);
                (draft.finish, draft.is_whole) = (event["stop_reason"].as_str().map(String::from), true);
            }
            _ => {}
        }
    }

    fn start(&mut self, index: Option<usize>, block: &Json, draft: &mut Draft) {
        draft.text += block["text"].text();
        self.blocks.push(Block {
            index,
            start: block.clone(),
            body: [block["text"].text(), block["thinking"].text()].concat(),
        });
    }

    /// Each count is a running total.
    fn read_usage(&mut self, usage: &Json, draft: &mut Draft) {
        for (count, field) in
            self.input_tokens.iter_mut().zip(["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"])
        {
            *count = usage[field].as_count().or(*count);
        }
        draft.input_tokens = self.input_tokens.into_iter().flatten().reduce(usize::saturating_add);
        draft.output_tokens = usage["output_tokens"].as_count().or(draft.output_tokens);
    }

    pub fn finish(self, draft: &mut Draft, prefix: &str) {
        let mut whole = Vec::new();
        for Block { start, body, .. } in self.blocks {
            match start["type"].text() {
                "text" if body.trim().is_empty() => {}
                "text" => whole.push(text_block(&body)),
                "thinking" => whole.push(start.with("thinking", body)),
                "redacted_thinking" => whole.push(start),
                "tool_use" => {
                    let arguments = if body.is_empty() { start["input"].to_string() } else { body };
                    let input = Json::parse(&arguments).unwrap_or_default();
                    draft.calls.push(DraftCall {
                        id: start["id"].text().into(),
                        name: start["name"].text().into(),
                        arguments,
                        ..DraftCall::default()
                    });
                    whole.push(start.with("input", input));
                }
                _ => {}
            }
        }
        if whole.iter().any(|block| block["type"].text().ends_with("thinking")) {
            draft.echo = object! { "blocks": whole, "prefix": prefix };
        }
    }
}
