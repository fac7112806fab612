//! A shop's server in small: a model, one order that can be cancelled, and a log for sync.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use threadkeep::llm::{Http, Protocol, Request, Response};
use threadkeep::object;
use threadkeep::platform::Platform;
use threadkeep::state::Json;

use super::provider::{Provider, Reply, Turn, respond};
use super::tab::Tab;

pub struct Shop {
    pub provider: Provider,
    pub is_down: Cell<bool>,
    /// The model answers with this status, if it is set.
    pub model_status: Rc<Cell<Option<u16>>>,
    /// How many confirmations arrived. The real server applies the first.
    pub confirmations: Cell<usize>,
    pub listings: Cell<usize>,
    pub deleted_at: Cell<Option<u64>>,
    /// `None` is a deletion's marker.
    pub logs: RefCell<BTreeMap<String, Option<Vec<Json>>>>,
}

/// One tab's way to the shop.
pub struct Line(pub Rc<Shop>, pub Tab, pub Rc<dyn Platform>);

fn script(turns: &[Turn], body: &Json) -> Reply {
    let last = turns.last().unwrap();
    let call = |name| Reply { calls: vec![(name, r#"{"number":"ORD-1"}"#.into())], ..Reply::default() };
    match (body["step"].text(), last.results.first()) {
        ("classify", _) if last.text.contains("Cancel") => {
            r#"{"intent":"cancellation","entities":{"order":"ORD-1"}}"#.into()
        }
        ("classify", _) if last.text.contains("ORD") => "```\nOrder_Inquiry\n```".into(),
        ("classify", _) => "I cannot tell.".into(),
        (_, Some(_)) => "ORD-1 is being packed.".into(),
        ("order_inquiry", None) => call("get_order"),
        ("cancellation", None) => call("cancel_order"),
        (step, None) => step.into(),
    }
}

impl Shop {
    pub fn new() -> Rc<Self> {
        let model_status = Rc::new(Cell::new(None));
        let status = model_status.clone();
        let provider =
            Provider::new(Protocol::OpenAi, move |turns, body| Reply { status: status.get(), ..script(turns, body) });
        let (is_down, confirmations, listings, deleted_at, logs) = Default::default();
        Rc::new(Self { provider, is_down, model_status, confirmations, listings, deleted_at, logs })
    }

    fn sync(&self, id: &str, request: &Json) -> Json {
        let mut logs = self.logs.borrow_mut();
        let describe = |log: Option<&Option<Vec<Json>>>| match log {
            Some(log) => {
                object! { "version": 1, "rows": log.as_ref().map_or(0, Vec::len), "isDeleted": log.is_none(), "updated": self.deleted_at.get() }
            }
            None => object! { "rows": 0 },
        };
        let row = request["row"].as_count().unwrap_or(0);
        let mut extra = ("done", Json::Null);
        match request["do"].text() {
            "list" => {
                self.listings.set(self.listings.get() + 1);
                extra = ("conversations", logs.iter().map(|(id, log)| describe(Some(log)).with("id", id)).collect())
            }
            // One record at a time, so that every pull has several pages.
            "pull" => extra = ("records", logs[id].iter().flatten().skip(row).take(1).collect()),
            "push" => {
                let log = logs.entry(id.into()).or_insert(Some(Vec::new())).as_mut().filter(|log| log.len() == row);
                extra = ("isAccepted", log.map(|log| log.push(request["record"].clone())).is_some().into());
            }
            "delete" => drop(logs.insert(id.into(), None)),
            _ => logs.values_mut().for_each(|log| *log = None),
        }
        describe(logs.get(id)).with(extra.0, extra.1)
    }

    fn answer(&self, request: Request) -> Response {
        let body = Json::parse(&request.body).unwrap();
        let sent = &body["request"];
        let answer = match request.url.rsplit('=').next().unwrap() {
            "model" => return self.provider.answer(Request { body: sent.to_string(), ..request }),
            "tool" if sent["name"].text() == "get_order" => object! { "orders": [object! { "number": "ORD-1" }] },
            "tool" => {
                object! { "number": "ORD-1", "card": object! { "kind": "cancel", "order": "ORD-1", "token": "signed" } }
            }
            "confirm" => {
                assert_eq!(sent["token"].text(), "signed");
                self.confirmations.set(self.confirmations.get() + 1);
                object! { "receipt": object! { "reference": "R1" } }
            }
            "sync" => self.sync(body["conversation"].text(), sent),
            _ => object! {},
        };
        respond(200, &answer.to_string())
    }
}

impl Http for Line {
    fn post(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, String>> {
        let Self(shop, tab, platform) = self;
        Box::pin(async move {
            platform.sleep(20 + platform.random() as u32 % 20).await;
            tab.breathe().await;
            let response = if shop.is_down.get() || tab.life.is_offline.get() {
                Err("offline".into())
            } else {
                Ok(shop.answer(request))
            };
            platform.sleep(20).await;
            tab.breathe().await;
            response
        })
    }
}
