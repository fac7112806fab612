//! A reply as it is put together.

use crate::object;
use crate::state::{Json, Message, Role, ToolCall};

#[derive(Default)]
pub struct Draft {
    pub text: String,
    pub refusal: String,
    pub calls: Vec<DraftCall>,
    /// As the provider words it.
    pub finish: Option<String>,
    /// Whether the stream reached the point at which the reply counts as whole.
    pub is_whole: bool,
    /// Whether the stream has said that nothing more is coming.
    pub is_closed: bool,
    pub input_tokens: Option<usize>,
    pub output_tokens: Option<usize>,
    /// What must be sent back to this provider with the message.
    pub echo: Json,
}

#[derive(Default)]
pub struct DraftCall {
    pub index: Option<usize>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    pub echo: Json,
}

const CUT_SHORT: [&str; 5] = ["length", "max_tokens", "content_filter", "refusal", "model_context_window_exceeded"];

impl Draft {
    pub fn into_message(mut self, id: &str, model: &str, origin: &str) -> Message {
        let was_cut = self.finish.as_deref().is_some_and(|finish| CUT_SHORT.contains(&finish));
        let (mut calls, mut call_echoes) = (Vec::new(), Json::Null);
        for (number, call) in self.calls.into_iter().enumerate() {
            let id = if call.id.is_empty() { format!("call_{id}_{number}") } else { call.id };
            let parsed = Json::parse(Some(call.arguments.trim()).filter(|text| !text.is_empty()).unwrap_or("{}"));
            let (args, fault) = match parsed {
                _ if was_cut => {
                    (call.arguments.into(), Some("The reply was cut short, so the call may be incomplete.".into()))
                }
                Ok(args) if args.is_object() => (args, None),
                _ => (call.arguments.into(), Some("The arguments are not a JSON object.".into())),
            };
            call_echoes = call_echoes.with_some(&id, call.echo);
            calls.push(ToolCall { id, name: call.name, args, fault });
        }
        self.echo = self.echo.with_some("calls", call_echoes);
        let echo = self.echo.is_object().then(|| self.echo.with("origin", origin));
        let extras =
            Json::Null.with_some("refusal", Some(self.refusal).filter(|text| !text.is_empty())).with_some("echo", echo);
        let usage = self.input_tokens.zip(self.output_tokens).map(|(input, output)| {
            object! { "input_tokens": input, "output_tokens": output, "total_tokens": input.saturating_add(output) }
        });
        let message = Message::new(Role::Ai, self.text).with("id", id).with_tool_calls(&calls);
        let metadata = object! { "model_name": model, "finish_reason": self.finish };
        [("response_metadata", metadata), ("additional_kwargs", extras), ("usage_metadata", usage.into())]
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .fold(message, |message, (field, value)| message.with(field, value))
    }
}
