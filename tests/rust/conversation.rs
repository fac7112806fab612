//! The support graph behind a conversation, with its tab killed at every storage operation.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use threadkeep::chat::{Change, Conversation, Status, View};
use threadkeep::journal::{MemoryStorage, Retention};
use threadkeep::llm::{Http, Protocol, Request, Response};
use threadkeep::sim::Simulation;
use threadkeep::state::Json;
use threadkeep::store::Store;
use threadkeep::support::{Server, support_graph};

use crate::world::provider::{Provider, Reply, Turn, respond};
use crate::world::tab::{Fault, Origin, Tab};

struct ShopServer {
    provider: Provider,
    is_down: Cell<bool>,
}

impl Http for ShopServer {
    fn post(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, String>> {
        async move {
            match self.is_down.get() {
                true => Err("offline".into()),
                false if request.url.ends_with("action=tool") => Ok(respond(200, "being packed")),
                false => Ok(self.provider.answer(request)),
            }
        }
        .boxed_local()
    }
}

fn script(turns: &[Turn], body: &Json) -> Reply {
    let last = turns.last().unwrap();
    match (body["step"].text(), last.results.first()) {
        ("classify", _) if last.text.contains("ORD") => "```\nOrder_Inquiry\n```".into(),
        ("classify", _) => "I cannot tell.".into(),
        (_, Some((_, result))) => format!("It is {result}.").as_str().into(),
        ("order_inquiry", None) => {
            Reply { calls: vec![("get_order", r#"{"number":"ORD-1"}"#.into())], ..Reply::default() }
        }
        (step, None) => step.into(),
    }
}

struct Site {
    world: Simulation,
    origin: Rc<Origin>,
    outbox: MemoryStorage,
    server: Rc<ShopServer>,
}

struct Page {
    tab: Tab,
    chat: Conversation,
    view: Rc<RefCell<View>>,
}

impl Site {
    fn new() -> Self {
        let world = Simulation::new(3);
        let server =
            Rc::new(ShopServer { provider: Provider::new(Protocol::OpenAi, script), is_down: Cell::new(false) });
        Self { origin: Origin::new(world.platform(), true), world, outbox: MemoryStorage::default(), server }
    }

    fn open(&self, thread: &str) -> Page {
        let (tab, platform, view) =
            (self.origin.open_tab(), self.world.platform(), Rc::new(RefCell::new(View::default())));
        let server = Server {
            endpoint: "/support".into(),
            visitor: "guest".into(),
            protocol: Protocol::OpenAi,
            http: self.server.clone(),
            platform: platform.clone(),
        };
        let (store, shown) = (Store::new(Rc::new(self.outbox.clone()), platform.clone()), view.clone());
        let listener = move |change: Change| {
            if let Change::View(view) = change {
                shown.replace(view.clone());
            }
        };
        Page {
            chat: Conversation::open(
                support_graph(&server).unwrap(),
                tab.saver(Retention::default()),
                store,
                thread,
                platform,
                listener,
            ),
            tab,
            view,
        }
    }

    fn send(&self, page: &Page, text: &str) {
        self.world.run(page.chat.send(text)).unwrap();
    }

    fn settled(&self, page: &Page) -> (Vec<String>, Status) {
        self.world.run(self.world.platform().sleep(60_000));
        let view = page.view.borrow();
        (view.bubbles.iter().map(|bubble| bubble.text.clone()).collect(), view.status.clone())
    }
}

const BOTH: [&str; 4] = ["Where is ORD-1?", "It is being packed.", "Hello", "general_inquiry"];

#[test]
fn each_question_gets_exactly_one_reply_wherever_the_page_dies() {
    for (at, fault) in (0..30).flat_map(|at| [(at, Fault::DieBefore), (at, Fault::DieAfter)]) {
        let site = Site::new();
        site.origin.faults.replace(vec![(at, fault)]);
        let first = site.open("main");
        site.send(&first, BOTH[0]);
        site.send(&first, BOTH[2]);
        site.settled(&first);
        first.tab.life.is_dead.set(true);
        site.origin.faults.take();
        assert_eq!(
            site.settled(&site.open("main")),
            (BOTH.map(String::from).into(), Status::Idle),
            "{fault:?} at {at}"
        );
    }
}

#[test]
fn two_tabs_show_one_conversation_and_two_threads_stay_apart() {
    let site = Site::new();
    let (one, two, apart) = (site.open("main"), site.open("main"), site.open("other"));
    site.send(&one, BOTH[0]);
    site.world.run(site.world.platform().sleep(1));
    site.send(&two, BOTH[2]);
    assert_eq!(site.settled(&one).0, BOTH);
    assert_eq!(site.settled(&two).0, BOTH);
    assert!(site.settled(&apart).0.is_empty());
    assert_eq!(site.server.provider.requests.borrow().len(), 5);
}

#[test]
fn a_failure_waits_for_the_shopper_across_reloads() {
    let site = Site::new();
    site.server.is_down.set(true);
    let first = site.open("main");
    site.send(&first, BOTH[0]);
    let failed = (vec![BOTH[0].to_owned()], Status::Failed("MODEL_UNREACHABLE".into()));
    assert_eq!(site.settled(&first), failed);
    drop(first);
    site.server.is_down.set(false);
    let second = site.open("main");
    assert_eq!(site.settled(&second), failed);
    second.chat.retry();
    assert_eq!(site.settled(&second).0, BOTH[..2]);
}
