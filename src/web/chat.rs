//! A desk for `www/widget/native.ts`. Everything crosses as JSON text.

use std::num::NonZeroU32;
use std::rc::Rc;

use futures::{FutureExt, TryFutureExt};
use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::bridge::{json, promise};
use super::fetch::Fetch;
use super::platform;
use super::saver::browser_saver;
use super::store::browser_store;
use crate::chat::{Change, Deletions, Desk, DeskOptions, Shelf};
use crate::error::fail;
use crate::journal::{Retention, SaverOptions};
use crate::run::{Address, Config, Graph, Input, Resume};
use crate::state::Json;
use crate::support::{Pending, ROUTES, Server, support_graph};
use crate::{Result, object};

const KEPT_CHECKPOINTS: Option<NonZeroU32> = NonZeroU32::new(50);

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ text: string }")]
    pub type KeptText;

    #[wasm_bindgen(method, getter)]
    fn text(this: &KeptText) -> String;
    #[wasm_bindgen(method, setter)]
    fn set_text(this: &KeptText, text: &str);
}

impl Deletions for KeptText {
    fn read(&self) -> Json {
        Json::parse(&self.text()).unwrap_or_default()
    }

    fn write(&self, times: Json) {
        self.set_text(&times.to_string());
    }
}

#[wasm_bindgen]
pub struct NativeDesk {
    desk: Desk,
    server: Server,
    graph: Graph,
}

#[wasm_bindgen(js_name = maskCards)]
pub fn mask_cards(text: &str) -> String {
    crate::chat::mask_cards(text)
}

fn browser_shelf(graph: &Graph, database: &str) -> Shelf {
    let retention = Retention { keep_checkpoints: KEPT_CHECKPOINTS, expire_after_ms: None };
    let saver = browser_saver(database, SaverOptions { retention, ..SaverOptions::default() });
    Shelf::new(graph.clone(), saver, browser_store(database))
}

#[wasm_bindgen]
impl NativeDesk {
    /// `listener` takes a kind of change and its text. It must not throw, or call back before it returns.
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &str, fetch: Function, listener: Function, deletions: KeptText) -> Result<NativeDesk> {
        let settings = json(settings)?;
        let (session, envelope) = (settings["session"].clone(), settings["envelope"].clone());
        let server =
            Server::new(settings["endpoint"].text(), session, envelope, Rc::new(Fetch(Some(fetch))), platform());
        let graph = support_graph(&server)?;
        let shelf_at = |field: &str| settings[field].as_str().map(|database| browser_shelf(&graph, database));
        let shelf = shelf_at("database").unwrap_or_else(|| Shelf::in_memory(graph.clone(), &platform()));
        let options = DeskOptions {
            name: settings["name"].text().into(),
            expire_after_ms: settings["expireAfterMs"].as_f64().map(|ms| ms as u64),
            guest: shelf_at("guestDatabase"),
            deletions: Rc::new(deletions),
        };
        let tell = move |change: Change| {
            let (kind, text) = match change {
                Change::View => ("view", String::new()),
                Change::Appended(text) => ("appended", text.into()),
                Change::Gossip(gossip) => ("gossip", gossip.to_string()),
            };
            let _ = listener.call2(&JsValue::UNDEFINED, &kind.into(), &text.into());
        };
        Ok(Self { graph: shelf.graph().clone(), desk: Desk::open(server.clone(), shelf, options, tell), server })
    }

    /// The calls that answer at once.
    pub fn ask(&self, name: &str, arguments: &str) -> Result<String> {
        let (desk, given) = (&self.desk, json(arguments)?);
        let count = |place: usize| given[place].as_count().unwrap_or(0);
        let answer = match name {
            "view" => desk.view(),
            "page" => desk.page(count(0), count(1)),
            "conversations" => desk.conversations(),
            "routes" => ROUTES
                .iter()
                .fold(Json::Null, |routes, (node, next)| routes.with(node, next.iter().copied().collect::<Json>())),
            _ => {
                match name {
                    "overhear" => desk.overhear(&given[0]),
                    "retry" => desk.retry(),
                    "refresh" => desk.refresh(),
                    "setLocale" => self.server.set_locale(given[0].text()),
                    _ => return Err(fail!(InvalidArgument, "A desk has no call \"{name}\".")),
                }
                Json::Null
            }
        };
        Ok(answer.to_string())
    }

    /// The calls that take time. Each resolves to `{ value }`, or to `{ error }` with a code and a message.
    pub fn act(&self, name: &str, arguments: &str) -> Result<Promise> {
        let (desk, given) = (&self.desk, json(arguments)?);
        let (first, second) = (given[0].text(), given[1].text());
        let done = |action: Pending| action.map_ok(|()| Json::Null).boxed_local();
        let action = match name {
            "send" => done(desk.send(first, second)),
            "answer" => done(desk.answer(first, given[1].is_true())),
            "stop" => done(desk.stop()),
            "lookUp" => desk.look_up(first, second).map_ok(Json::from).boxed_local(),
            "handOff" => desk.hand_off(first, second),
            "rate" => done(desk.rate(first, second)),
            "switch" => done(desk.switch(given[0].as_str())),
            "delete" => done(desk.delete(given[0].as_str())),
            "tellDeletions" => done(desk.tell_deletions()),
            "handOver" => done(desk.hand_over()),
            "rerun" => done(rerun(self.graph.clone(), given).boxed_local()),
            _ => return Err(fail!(InvalidArgument, "A desk has no call \"{name}\".")),
        };
        Ok(promise(action.map(|outcome| {
            let outcome = outcome.map_or_else(
                |error| object! { "error": object! { "code": error.name(), "message": error.message() } },
                |value| object! { "value": value },
            );
            Ok(outcome.to_string().into())
        })))
    }
}

/// For the inspector: runs a thread from a checkpoint, with answers by their questions' ids.
async fn rerun(graph: Graph, given: Json) -> Result<()> {
    let address = Address { checkpoint: given[1].as_str().map(str::parse).transpose()?, ..given[0].text().into() };
    let answers: Vec<_> = given[2].fields().iter().map(|(id, answer)| (id.clone(), answer.clone().into())).collect();
    let input = if answers.is_empty() {
        Input::Continue
    } else {
        Input::Command { resume: Some(Resume::ById(answers)), update: None }
    };
    graph.invoke(input, Config { is_outside_tasks: true, ..Config::thread(address) }).await.map(drop)
}
