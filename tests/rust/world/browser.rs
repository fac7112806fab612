//! A browser whose pages have the chat open.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use futures::future::LocalBoxFuture;
use threadkeep::chat::{Change, Desk, DeskOptions, Shelf};
use threadkeep::journal::Retention;
use threadkeep::object;
use threadkeep::sim::Simulation;
use threadkeep::state::Json;
use threadkeep::store::Store;
use threadkeep::support::{Server, support_graph};

use super::shop::{Line, Shop};
use super::tab::{Origin, Tab};

pub struct Browser<'a> {
    world: &'a Simulation,
    shop: Rc<Shop>,
    pub threads: Rc<Origin>,
    pub store: Rc<Origin>,
    pub syncs: bool,
    desks: Rc<RefCell<Vec<Weak<Desk>>>>,
}

pub struct Page<'a> {
    world: &'a Simulation,
    pub tab: Tab,
    pub desk: Rc<Desk>,
}

impl<'a> Browser<'a> {
    pub fn new(world: &'a Simulation, shop: &Rc<Shop>) -> Self {
        let [threads, store] = [(); 2].map(|()| Origin::new(world.platform(), true));
        Self { world, shop: shop.clone(), threads, store, syncs: false, desks: Rc::default() }
    }

    pub fn open(&self) -> Page<'a> {
        self.open_with(DeskOptions::default())
    }

    pub fn open_with(&self, options: DeskOptions) -> Page<'a> {
        let (tab, platform) = (self.threads.open_tab(), self.world.platform());
        let session = object! { "visitor": "ana", "tools": ["get_order", "cancel_order"], "syncs": self.syncs };
        let line = Rc::new(Line(self.shop.clone(), tab.clone(), platform.clone()));
        let server = Server::new("/support", session, object! {}, line, platform.clone());
        let retention = Retention { keep_checkpoints: 5.try_into().ok(), ..Retention::default() };
        let store = Store::new(Rc::new(tab.on(&self.store)), platform.clone());
        let shelf = Shelf::new(support_graph(&server).unwrap(), tab.saver(retention), store);
        let (desks, place) = (self.desks.clone(), self.desks.borrow().len());
        let listener = move |change: Change| {
            let Change::Gossip(gossip) = change else { return };
            let (desks, delay) = (desks.borrow().clone(), platform.sleep(1));
            platform.spawn(Box::pin(async move {
                delay.await;
                let others = desks.iter().enumerate().filter(|(other, _)| *other != place);
                others.filter_map(|(_, desk)| desk.upgrade()).for_each(|desk| desk.overhear(&gossip));
            }));
        };
        let desk = Rc::new(Desk::open(server, shelf, options, listener));
        self.desks.borrow_mut().push(Rc::downgrade(&desk));
        Page { world: self.world, tab, desk }
    }
}

impl Page<'_> {
    /// Whether the action was saved. A dead page never says.
    pub fn act(&self, action: LocalBoxFuture<'static, threadkeep::Result<()>>) -> bool {
        self.world.run(self.world.platform().within(30_000, action)).map(Result::unwrap).is_some()
    }

    pub fn send(&self, text: &str) -> bool {
        self.act(self.desk.send(text, ""))
    }

    pub fn wait(&self, ms: u32) {
        self.world.run(self.world.platform().sleep(ms));
    }

    pub fn bubbles(&self) -> Vec<Json> {
        self.desk.page(0, usize::MAX)["bubbles"].items().to_vec()
    }

    /// Answers the last bubble, which is a card.
    pub fn answer(&self, is_confirmed: bool) -> bool {
        self.act(self.desk.answer(self.bubbles().last().unwrap()["id"].text(), is_confirmed))
    }

    /// Each bubble in a word or two, once nothing more happens.
    pub fn settled(&self) -> Vec<String> {
        self.wait(60_000);
        let words = |bubble: &Json| match (bubble["state"].as_str(), bubble["note"]["receipt"]["reference"].as_str()) {
            (Some(state), _) => format!("{}({state})", bubble["text"].text()),
            (_, Some(reference)) => reference.into(),
            _ => bubble["text"].text().into(),
        };
        self.bubbles().iter().map(words).collect()
    }

    pub fn die(self) {
        self.tab.life.is_dead.set(true);
    }
}
