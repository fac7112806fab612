//! Recorded shapes of providers' responses, and what is done when one fails.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt, stream};
use threadkeep::llm::{Call, ChatModel, Failure, Http, Protocol, Request, Response, Settings};
use threadkeep::run::Token;
use threadkeep::sim::Simulation;
use threadkeep::state::{Json, Message, ToolCall};
use threadkeep::{Code, object};

use crate::world::provider::{Provider, Reply, respond};

struct Canned<F>(F);

impl<F: Fn(Request) -> Response> Http for Canned<F> {
    fn post(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, String>> {
        async move { Ok(self.0(request)) }.boxed_local()
    }
}

fn settings(protocol: Protocol) -> Settings {
    Settings::new(protocol, "http://model/v1", "m")
}

fn check_sample(sample: &Json, piece: usize) {
    let (world, name, expect) = (Simulation::new(0), sample["name"].text(), &sample["expect"]);
    let (served, sent) = (sample.clone(), Rc::new(RefCell::new(String::new())));
    let last_body = sent.clone();
    let http = Canned(move |request: Request| {
        last_body.replace(request.body);
        Response {
            status: served["status"].as_count().unwrap() as u16,
            headers: served["headers"]
                .fields()
                .iter()
                .map(|(name, value)| (name.to_lowercase(), value.text().into()))
                .collect(),
            body: stream::iter(
                served["body"].text().as_bytes().chunks(piece).map(|bytes| Ok(bytes.to_vec())).collect::<Vec<_>>(),
            )
            .boxed_local(),
        }
    });
    let protocol = if sample["protocol"].text() == "anthropic" { Protocol::Anthropic } else { Protocol::OpenAi };
    let model = ChatModel::new(Settings { max_retries: 0, ..settings(protocol) }, Rc::new(http), world.platform());
    let reply = match world.run(model.invoke(&[Message::human("Hi")], Call::default())) {
        Ok(reply) => reply,
        Err(error) => {
            let failure = error.detail::<Failure>().unwrap();
            assert_eq!(
                error.code().as_str(),
                format!("MODEL_{}", expect["error"].text().to_uppercase()),
                "{name}: {error}"
            );
            assert_eq!(failure.is_retryable, expect["retry"].is_true(), "{name}");
            return assert_eq!(failure.retry_after_ms.map(f64::from), expect["retry_after_ms"].as_f64(), "{name}");
        }
    };
    let calls = reply.tool_calls();
    // Such a call is not run: it goes back to the model as an error.
    if expect["error"].text() == "invalid_tool_args" {
        return assert!(!calls.is_empty() && calls.iter().all(|call| call.fault.is_some()), "{name}");
    }
    assert_eq!(
        (Json::from(reply.text()), &reply["response_metadata"]["finish_reason"]),
        (expect["content"].clone(), &expect["finish"]),
        "{name}"
    );
    assert_eq!(reply["additional_kwargs"]["refusal"], expect["refusal"], "{name}");
    assert_eq!(
        [&reply["usage_metadata"]["input_tokens"], &reply["usage_metadata"]["output_tokens"]],
        [&expect["usage"]["input"], &expect["usage"]["output"]],
        "{name}"
    );
    assert_eq!(calls.len(), expect["tool_calls"].items().len(), "{name}");
    for (call, wanted) in calls.iter().zip(expect["tool_calls"].items()) {
        let id = wanted["id"].as_str().unwrap_or(&call.id).into();
        assert_eq!(
            *call,
            ToolCall { id, name: wanted["name"].text().into(), args: wanted["args"].clone(), fault: None },
            "{name}"
        );
        assert!(!call.id.is_empty(), "{name}");
    }

    let _ = world.run(model.invoke(&[Message::human("Hi"), reply], Call::default()));
    let echoed = Json::parse(&sent.borrow()).unwrap()["messages"][1].clone();
    let unordered = |json: &Json| serde_json::to_value(json).unwrap();
    for (field, value) in expect["echo"].fields() {
        let thinking = || {
            echoed["content"].items().iter().take_while(|block| block["type"].text().ends_with("thinking")).collect()
        };
        let sent: Json = if &**field == "blocks" { thinking() } else { echoed[&**field].clone() };
        assert_eq!(unordered(&sent), unordered(value), "{name}");
    }
    for (place, wanted) in expect["tool_calls"].items().iter().enumerate() {
        assert_eq!(echoed["tool_calls"][place]["extra_content"], wanted["echo"]["extra_content"], "{name}");
    }
}

#[test]
fn every_sample_gives_its_result_whole_and_byte_by_byte() {
    let samples = Json::parse(include_str!("../fixtures/streams.json")).unwrap();
    assert_eq!(samples.items().len(), 32);
    for sample in samples.items() {
        check_sample(sample, usize::MAX);
        check_sample(sample, 1);
    }
}

fn heard(replies: [&'static str; 2], is_irrevocable: bool) -> (threadkeep::Result<Message>, Vec<Token>) {
    let (world, attempts, tokens) = (Simulation::new(0), Cell::new(0), Rc::new(RefCell::new(Vec::new())));
    let provider = Provider::new(Protocol::OpenAi, move |_, _| {
        let attempt = attempts.replace(attempts.get() + 1);
        Reply { cut_at: (attempt == 0).then_some(0.6), ..replies[attempt].into() }
    });
    let listener = tokens.clone();
    let call =
        Call { on_token: Some(Rc::new(move |token| listener.borrow_mut().push(token))), is_irrevocable, runtime: None };
    let model = ChatModel::new(settings(Protocol::OpenAi), Rc::new(provider), world.platform());
    (world.run(model.invoke(&[Message::human("Hi")], call)), tokens.take())
}

#[test]
fn a_retry_never_doubles_what_was_heard() {
    let (reply, tokens) = heard(["one two three four five"; 2], true);
    assert_eq!(tokens.iter().map(|token| token.text.as_str()).collect::<String>(), reply.unwrap().text());

    let (reply, tokens) = heard(["one two three four five", "uno dos"], false);
    let reply = reply.unwrap();
    let (void, kept): (Vec<_>, Vec<_>) = tokens.iter().partition(|token| *token.message != *reply.id());
    assert_eq!(kept.iter().map(|token| token.text.as_str()).collect::<String>(), "uno dos");
    assert_eq!(kept[0].replaces.as_ref(), Some(&void[0].message));

    assert_eq!(heard(["one two three four five", "uno dos"], true).0.unwrap_err().code(), Code::ModelTruncated);
}

/// The error's code, the number of requests and the time taken.
fn outcome(response: impl Fn() -> Response + 'static) -> (Code, usize, u64) {
    let (world, keys) = (Simulation::new(0), Rc::new(RefCell::new(Vec::new())));
    let seen = keys.clone();
    let http = Canned(move |request: Request| {
        seen.borrow_mut().push(request.key());
        response()
    });
    let model = ChatModel::new(
        Settings { api_key: Some(" sk-secret\n".into()), ..settings(Protocol::OpenAi) },
        Rc::new(http),
        world.platform(),
    );
    let started = world.platform().now();
    let error = world.run(model.invoke(&[Message::human("Hi")], Call::default())).unwrap_err();
    let keys = keys.take();
    assert!(!error.message().contains("sk-secret") && keys.iter().all(|key| *key == keys[0]));
    (error.code(), keys.len(), world.platform().now() - started)
}

#[test]
fn only_what_can_succeed_is_retried() {
    let limited = |after: &'static str| {
        move || Response { headers: vec![("retry-after".into(), after.into())], ..respond(429, "{}") }
    };
    assert_eq!(outcome(limited("7")), (Code::ModelRateLimit, 3, 14_000));
    assert_eq!(outcome(limited("3600")), (Code::ModelRateLimit, 1, 0));
    assert_eq!(outcome(limited("Fri, 15 Jan 2027 08:00:05 GMT")), (Code::ModelRateLimit, 3, 5000));
    assert_eq!(
        outcome(|| respond(401, &object! { "error": object! { "message": "Wrong key sk-secret" } }.to_string())),
        (Code::ModelAuth, 1, 0)
    );
    assert!(matches!(outcome(|| respond(500, "oops")), (Code::ModelServer, 3, 1125..=1500)));
    assert!(matches!(
        outcome(|| Response { body: stream::pending().boxed_local(), ..respond(200, "") }),
        (Code::ModelTruncated, 3, 361_125..=361_500)
    ));
}
