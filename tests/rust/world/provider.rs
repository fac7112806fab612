//! A model server for both protocols that refuses what the real ones refuse.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt, stream};
use threadkeep::llm::{Http, Protocol, Request, Response};
use threadkeep::object;
use threadkeep::state::Json;

/// A turn of a request, in neither protocol's words.
#[derive(Debug, Default)]
pub struct Turn {
    pub role: String,
    pub text: String,
    pub calls: Vec<String>,
    /// Each call's id, and its result.
    pub results: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<(&'static str, String)>,
    /// Ends the body after this share of its bytes.
    pub cut_at: Option<f64>,
    pub status: Option<u16>,
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

type Script = Box<dyn Fn(&[Turn], &Json) -> Reply>;

pub struct Provider {
    protocol: Protocol,
    script: Script,
    /// A longer request overflows the context.
    pub max_chars: Cell<usize>,
    pub requests: RefCell<Vec<Request>>,
    pub refusals: RefCell<Vec<String>>,
    /// What stood before each thinking block, by its signature.
    signed: RefCell<HashMap<String, String>>,
}

pub fn respond(status: u16, body: &str) -> Response {
    Response { status, headers: Vec::new(), body: stream::iter([Ok(body.as_bytes().to_vec())]).boxed_local() }
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| rule.into())
}

fn is_plain(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

impl Provider {
    pub fn new(protocol: Protocol, script: impl Fn(&[Turn], &Json) -> Reply + 'static) -> Self {
        let (requests, refusals, signed) = Default::default();
        Self { protocol, script: Box::new(script), max_chars: Cell::new(usize::MAX), requests, refusals, signed }
    }

    fn read_openai(body: &Json) -> Result<Vec<Turn>, String> {
        let mut turns: Vec<Turn> = Vec::new();
        for message in body["messages"].items() {
            let (role, text) = (message["role"].text(), message["content"].text().to_owned());
            require(message.get("tool_calls").is_none_or(|calls| !calls.items().is_empty()), "empty tool_calls")?;
            for call in message["tool_calls"].items() {
                require(is_plain(call["function"]["name"].text()), "bad function name")?;
                require(Json::parse(call["function"]["arguments"].text()).is_ok(), "arguments are not JSON")?;
                require(message["reasoning_content"].text() == "hmm", "reasoning was not sent back")?;
            }
            let result = (message["tool_call_id"].text().to_owned(), text.clone());
            match turns.last_mut() {
                Some(last) if role == "tool" && last.role == "tool" => last.results.push(result),
                _ if role == "tool" => turns.push(Turn { role: role.into(), results: vec![result], ..Turn::default() }),
                _ => turns.push(Turn {
                    role: role.into(),
                    text,
                    calls: message["tool_calls"].items().iter().map(|call| call["id"].text().into()).collect(),
                    results: Vec::new(),
                }),
            }
        }
        Ok(turns)
    }

    fn prefix(body: &Json, messages: &[Json]) -> String {
        format!("{}{}{}", body["system"], body["tools"], Json::from(messages.to_vec()))
    }

    fn read_anthropic(&self, body: &Json) -> Result<Vec<Turn>, String> {
        require(body["max_tokens"].as_count().is_some(), "no max_tokens")?;
        require(body["messages"][0]["role"].text() == "user", "the first message is not the user's")?;
        let mut turns = Vec::new();
        for (place, message) in body["messages"].items().iter().enumerate() {
            let mut turn = Turn { role: message["role"].text().into(), ..Turn::default() };
            require(
                ["user", "assistant"].contains(&&*turn.role) && !message["content"].items().is_empty(),
                "bad role or no content",
            )?;
            for block in message["content"].items() {
                match block["type"].text() {
                    "text" => require(!block["text"].text().trim().is_empty(), "empty text")
                        .map(|()| turn.text += block["text"].text())?,
                    "tool_use" => {
                        require(
                            is_plain(block["id"].text())
                                && is_plain(block["name"].text())
                                && block["input"].is_object(),
                            "bad tool_use",
                        )?;
                        turn.calls.push(block["id"].text().into());
                    }
                    "tool_result" => {
                        require(turn.text.is_empty(), "text before a result")?;
                        turn.results.push((block["tool_use_id"].text().into(), block["content"].text().into()));
                    }
                    _ => {
                        let now = Self::prefix(body, &body["messages"].items()[..place]);
                        require(
                            self.signed.borrow().get(block["signature"].text()) == Some(&now),
                            "bound to a different conversation",
                        )?;
                    }
                }
            }
            turns.push(turn);
        }
        Ok(turns)
    }

    fn check(&self, body: &Json) -> Result<Vec<Turn>, String> {
        let turns =
            if self.protocol == Protocol::OpenAi { Self::read_openai(body) } else { self.read_anthropic(body) }?;
        require(turns.last().is_some_and(|last| last.role != "assistant"), "nothing to answer")?;
        let mut open: &[String] = &[];
        for turn in &turns {
            require(turn.results.iter().map(|(id, _)| id).eq(open), "calls and results do not pair up")?;
            open = &turn.calls;
        }
        Ok(turns)
    }

    fn events(&self, reply: &Reply, body: &Json) -> Vec<Json> {
        let serial = self.requests.borrow().len();
        let calls = reply
            .calls
            .iter()
            .enumerate()
            .map(|(place, (name, args))| (place, format!("c{serial}_{place}"), *name, args));
        let words = reply.text.split_inclusive(' ');
        if self.protocol == Protocol::OpenAi {
            let chunk = |delta: Json, finish: Option<&str>| object! { "choices": [object! { "delta": delta, "finish_reason": finish }] };
            let calls = calls.map(|(index, id, name, args)| object! { "tool_calls": [object! { "index": index, "id": id, "function": object! { "name": name, "arguments": args } }] });
            let deltas = [object! { "reasoning_content": "hmm" }]
                .into_iter()
                .chain(words.map(|word| object! { "content": word }))
                .chain(calls);
            let last =
                chunk(object! {}, Some("stop")).with("usage", object! { "prompt_tokens": 10, "completion_tokens": 5 });
            return deltas.map(|delta| chunk(delta, None)).chain([last]).collect();
        }
        let signature = format!("s{serial}");
        self.signed.borrow_mut().insert(signature.clone(), Self::prefix(body, body["messages"].items()));
        let start = |index: usize, block: Json| object! { "type": "content_block_start", "index": index, "content_block": block };
        let delta =
            |index: usize, delta: Json| object! { "type": "content_block_delta", "index": index, "delta": delta };
        let mut events = vec![
            start(0, object! { "type": "thinking", "thinking": "hmm", "signature": signature }),
            start(1, object! { "type": "text", "text": "" }),
        ];
        events.extend(words.map(|word| delta(1, object! { "type": "text_delta", "text": word })));
        for (place, id, name, args) in calls {
            events.push(start(place + 2, object! { "type": "tool_use", "id": id, "name": name, "input": object! {} }));
            events.push(delta(place + 2, object! { "type": "input_json_delta", "partial_json": args }));
        }
        let usage = object! { "input_tokens": 10, "output_tokens": 5 };
        events.extend([
            object! { "type": "message_delta", "delta": object! { "stop_reason": "end_turn" }, "usage": usage },
            object! { "type": "message_stop" },
        ]);
        events
    }

    pub fn answer(&self, request: Request) -> Response {
        let body = Json::parse(&request.body).unwrap();
        self.requests.borrow_mut().push(request);
        let turns = match self.check(&body) {
            Ok(turns) => turns,
            Err(rule) => {
                self.refusals.borrow_mut().push(format!("{rule}: {body}"));
                return respond(400, &object! { "error": object! { "message": rule } }.to_string());
            }
        };
        if turns
            .iter()
            .map(|turn| turn.text.len() + turn.results.iter().map(|(_, text)| text.len()).sum::<usize>())
            .sum::<usize>()
            > self.max_chars.get()
        {
            return respond(400, r#"{"error":{"message":"prompt is too long"}}"#);
        }
        let reply = (self.script)(&turns, &body);
        let text: String = self.events(&reply, &body).iter().map(|event| format!("data: {event}\n\n")).collect();
        match reply.status {
            Some(status) => respond(status, r#"{"error":{"message":"Scripted failure"}}"#),
            None => respond(200, &text[..(text.len() as f64 * reply.cut_at.unwrap_or(1.0)) as usize]),
        }
    }
}

impl Http for Provider {
    fn post(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, String>> {
        async move { Ok(self.answer(request)) }.boxed_local()
    }
}
