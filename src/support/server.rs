//! The shop's server, as the page sees it. `docs/server.md` gives the requests.

use std::rc::Rc;

use futures::future::LocalBoxFuture;

use crate::agent::Tool;
use crate::llm::{ChatModel, Http, Protocol, Request, Response, Settings};
use crate::platform::Platform;
use crate::state::Json;
use crate::{Error, Result, object};

const TOOL_TIMEOUT_MS: u32 = 30_000;
/// The server sends a heartbeat well within this.
const SILENCE_MS: u32 = 45_000;

#[derive(Clone)]
pub struct Server {
    pub endpoint: String,
    /// Who the page believes is signed in. The server refuses the request if that has changed.
    pub visitor: String,
    pub protocol: Protocol,
    pub http: Rc<dyn Http>,
    pub platform: Rc<dyn Platform>,
}

impl Server {
    fn post(&self, action: &str, body: Json, key: String) -> LocalBoxFuture<'_, Result<Response, String>> {
        let separator = if self.endpoint.contains('?') { '&' } else { '?' };
        self.http.post(Request {
            url: format!("{}{separator}action={action}", self.endpoint),
            headers: vec![("content-type".into(), "application/json".into())],
            body: body.with("visitor", &self.visitor).to_string(),
            key,
        })
    }

    /// The `main` or `small` model, for a step. The server chooses it, with its instructions, tools and token cap.
    pub(super) fn model(&self, size: &str, step: &'static str) -> ChatModel {
        let settings = Settings { silence_ms: SILENCE_MS, ..Settings::new(self.protocol, "", size) };
        ChatModel::new(settings, Rc::new(Relay { server: self.clone(), step }), self.platform.clone())
    }

    /// One of the shop's reads. The server describes it to the model, and checks its arguments.
    pub(super) fn tool(&self, name: &'static str) -> Tool {
        let server = self.clone();
        let read = async move |args, context: crate::agent::ToolContext| {
            let ask = async {
                let mut response =
                    server.post("tool", object! { "name": name, "args": args }, context.key).await.ok()?;
                Some((response.status, response.text().await.ok()?))
            };
            match server.platform.within(TOOL_TIMEOUT_MS, ask).await.flatten() {
                Some((200, result)) => Ok(result),
                Some((400, reason)) => Err(Error::node(reason)),
                _ => Err(Error::node("The shop's system did not answer. Say so, and suggest trying again shortly.")),
            }
        };
        Tool::new(name, "", object! { "type": "object" }, read).repeatable()
    }
}

/// Passes on a model request's messages, and nothing else of it.
struct Relay {
    server: Server,
    step: &'static str,
}

impl Http for Relay {
    fn post(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, String>> {
        let body = Json::parse(&request.body).unwrap_or_default();
        let messages: Json =
            body["messages"].items().iter().filter(|message| message["role"].text() != "system").collect();
        let may_call_tools = body["tool_choice"].is_null();
        let relayed =
            object! { "step": self.step, "key": &request.key, "messages": messages, "mayCallTools": may_call_tools };
        self.server.post("model", relayed, request.key)
    }
}
