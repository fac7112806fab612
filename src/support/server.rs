//! The shop's server, as the page sees it. `docs/server.md` gives the requests.

use std::cell::RefCell;
use std::rc::Rc;

use futures::TryStreamExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;

use crate::error::fail;
use crate::llm::{ChatModel, Http, Protocol, Request, Response, Settings};
use crate::platform::Platform;
use crate::state::{Json, mentions};
use crate::{Code, Error, Result, object};

/// The server gives up on the shop well within this.
const ANSWER_MS: u32 = 110_000;
/// The server sends a heartbeat well within this.
const SILENCE_MS: u32 = 45_000;

/// Clones share one line to the server.
#[derive(Clone)]
pub struct Server(Rc<Inner>);

struct Inner {
    endpoint: String,
    session: Json,
    envelope: RefCell<Json>,
    http: Rc<dyn Http>,
    platform: Rc<dyn Platform>,
    waiting: RefCell<Vec<oneshot::Sender<()>>>,
}

impl Server {
    /// `session` is what the server said of this visitor. `envelope` goes with every request.
    pub fn new(endpoint: &str, session: Json, envelope: Json, http: Rc<dyn Http>, platform: Rc<dyn Platform>) -> Self {
        // The server refuses the request if someone else has signed in since.
        let envelope = envelope.with("visitor", &session["visitor"]).into();
        Self(Rc::new(Inner {
            endpoint: endpoint.into(),
            session,
            envelope,
            http,
            platform,
            waiting: RefCell::default(),
        }))
    }

    pub fn session(&self) -> &Json {
        &self.0.session
    }

    pub fn platform(&self) -> &Rc<dyn Platform> {
        &self.0.platform
    }

    pub fn set_locale(&self, locale: &str) {
        self.0.envelope.borrow_mut().set("locale", locale);
    }

    /// Ends every wait for the network.
    pub fn reconnect(&self) {
        self.0.waiting.take();
    }

    pub(super) async fn wait_for_network(&self, ms: u32) {
        let (sender, receiver) = oneshot::channel();
        self.0.waiting.borrow_mut().retain(|sender| !sender.is_canceled());
        self.0.waiting.borrow_mut().push(sender);
        self.platform().within(ms, receiver).await;
    }

    fn post(&self, action: &str, conversation: &str, request: Json) -> LocalBoxFuture<'_, Result<Response, String>> {
        let Inner { endpoint, envelope, http, .. } = &*self.0;
        let separator = if mentions(endpoint, "?") { '&' } else { '?' };
        http.post(Request {
            url: format!("{endpoint}{separator}action={action}"),
            headers: vec![("content-type".into(), "application/json".into())],
            task: String::new(),
            body: envelope.borrow().clone().with("conversation", conversation).with("request", request).to_string(),
        })
    }

    /// Fails with [`Code::ModelUnreachable`] if no answer came. Any other error is named by the server's code.
    pub fn ask<'a>(
        &'a self,
        action: &'a str,
        conversation: &'a str,
        request: Json,
    ) -> LocalBoxFuture<'a, Result<Json>> {
        Box::pin(async move {
            let exchange = async {
                let response = self.post(action, conversation, request).await.ok()?;
                Some((response.status, response.body.try_concat().await.ok()?))
            };
            let (status, body) = self.platform().within(ANSWER_MS, exchange).await.flatten().ok_or_else(|| {
                fail!(ModelUnreachable, "The shop's server could not be reached.").with_name("offline".into())
            })?;
            let answer = Json::parse_lossy(&String::from_utf8_lossy(&body)).unwrap_or_default();
            if status == 200 && answer.is_object() {
                return Ok(answer);
            }
            let code = if (400..500).contains(&status) { Code::ModelBadRequest } else { Code::ModelServer };
            let message = answer["error"]["message"].as_str().unwrap_or("The shop's server failed.");
            Err(Error::new(code, message).with_name(answer["error"]["code"].as_str().unwrap_or("shop_failed").into()))
        })
    }

    /// The `main` or `small` model, for a step. The server chooses it, with its instructions, tools and token cap.
    /// `turn` is the id of the message that is being answered.
    pub(super) fn model(&self, size: &str, step: &'static str, conversation: &str, turn: &Json) -> ChatModel {
        let protocol =
            if self.session()["protocol"].text() == "anthropic" { Protocol::Anthropic } else { Protocol::OpenAi };
        // Retries are counted across reloads, by `patience`.
        let settings = Settings { silence_ms: SILENCE_MS, max_retries: 0, ..Settings::new(protocol, "", size) };
        let relay = Relay { server: self.clone(), step, conversation: conversation.into(), turn: turn.clone() };
        ChatModel::new(settings, Rc::new(relay), self.platform().clone())
    }
}

/// Passes on a model request's messages, and nothing else of it.
struct Relay {
    server: Server,
    step: &'static str,
    conversation: String,
    turn: Json,
}

impl Http for Relay {
    fn post(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, String>> {
        let body = Json::parse(&request.body).unwrap_or_default();
        let messages: Json =
            body["messages"].items().iter().filter(|message| message["role"].text() != "system").collect();
        let relayed = object! {
            "step": self.step,
            "key": request.key(),
            "turn": &self.turn,
            "messages": messages,
            "mayCallTools": body["tool_choice"].is_null(),
        };
        self.server.post("model", &self.conversation, relayed)
    }
}
