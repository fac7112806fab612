//! Ownership, damage, retention and cost.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::rc::Rc;

use futures::future::join;
use threadkeep::graph::START;
use threadkeep::journal::{Retention, Saver, Storage};
use threadkeep::run::{Config, Graph, Input, StateGraph, Update};
use threadkeep::sim::Simulation;
use threadkeep::state::Json;
use threadkeep::{Code, Result, object};

use crate::world::tab::{Origin, Tab};
use crate::world::{concat, history};

struct Site {
    world: Simulation,
    origin: Rc<Origin>,
}

struct Page {
    tab: Tab,
    saver: Saver,
    graph: Graph,
}

impl Site {
    fn new(has_locks: bool) -> Self {
        let world = Simulation::new(7);
        Self { origin: Origin::new(world.platform(), has_locks), world }
    }

    fn open(&self) -> Page {
        self.open_with("reply", Retention::default())
    }

    /// One node, which waits `ms` and then asks if `asks` is set.
    fn open_with(&self, node: &str, retention: Retention) -> Page {
        let (tab, platform) = (self.origin.open_tab(), self.world.platform());
        let (saver, alive) = (tab.saver(retention), tab.clone());
        let graph = StateGraph::new().reduced("log", Vec::new(), concat).channel("ms").channel("asks").node(
            node,
            async move |state, runtime| {
                platform.sleep(state["ms"].as_count().unwrap_or_default() as u32).await;
                alive.breathe().await;
                if state["asks"].is_true() {
                    runtime.interrupt(Json::from("sure?"))?;
                }
                Ok(Update::new().set("log", ["ok"]))
            },
        );
        Page {
            graph: graph.edge(START, node).compile(self.world.platform()).unwrap().with_saver(saver.clone()),
            tab,
            saver,
        }
    }

    fn say(&self, page: &Page, thread: &str, text: &str) -> Result<Json> {
        self.world.run(page.turn(thread, text, 0))
    }

    fn log(&self, thread: &str) -> Result<Json> {
        Ok(self
            .world
            .run(self.open().graph.state(thread))?
            .map(|at| at.values.json()["log"].clone())
            .unwrap_or_default())
    }

    fn stored_bytes(&self, thread: &str) -> usize {
        self.world.run(self.origin.storage.read(thread, 0..u32::MAX)).unwrap().iter().map(Vec::len).sum()
    }
}

impl Page {
    async fn turn(&self, thread: &str, text: &str, ms: u32) -> Result<Json> {
        let finished = self
            .graph
            .invoke(object! { "log": [text], "ms": ms, "asks": text == "ask" }, Config::thread(thread))
            .await?;
        Ok(finished.values.json()["log"].clone())
    }
}

fn noise(seed: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed as u64);
    (0..300).map(|_| rng.alphanumeric()).collect()
}

#[test]
fn a_slow_run_in_a_live_tab_is_waited_for() {
    let site = Site::new(false);
    let (slow, other) = (site.open(), site.open());
    let later = async {
        site.world.platform().sleep(100).await;
        other.turn("t", "second", 0).await
    };
    let (first, second) = site.world.run(join(slow.turn("t", "first", 300_000), later));
    assert_eq!(first.unwrap(), ["first", "ok"].into());
    assert_eq!(second.unwrap(), ["first", "ok", "second", "ok"].into());
}

#[test]
fn a_tab_that_runs_turn_after_turn_gives_way() {
    let site = Site::new(true);
    let (busy, other) = (site.open(), site.open());
    let turns = async {
        for _ in 0..50 {
            busy.turn("t", "busy", 200).await.unwrap();
        }
    };
    let between = async {
        site.world.platform().sleep(300).await;
        other.turn("t", "other", 0).await
    };
    let log = site.world.run(join(turns, between)).1.unwrap();
    assert_eq!(log, Json::from(["busy", "ok", "busy", "ok", "other", "ok"]));
}

#[test]
fn a_turn_that_follows_one_of_its_own_reads_nothing_though_it_was_pruned() {
    let site = Site::new(true);
    let page = site.open_with("reply", Retention { keep_checkpoints: NonZeroU32::new(3), ..Retention::default() });
    for turn in 0..20 {
        site.say(&page, "t", &noise(turn)).unwrap();
    }
    assert_eq!(site.origin.rows_read.get(), 0);
    assert!(site.world.run(history(&page.graph, "t")).unwrap().len() < 30);
}

#[test]
fn a_frozen_tab_is_taken_over_and_cannot_write_when_it_thaws() {
    for has_locks in [true, false] {
        let site = Site::new(has_locks);
        let (frozen, other, platform) = (site.open(), site.open(), site.world.platform());
        let take_over = async {
            platform.sleep(100).await;
            frozen.tab.life.is_frozen.set(true);
            let started = platform.now();
            other.turn("t", "second", 0).await.unwrap();
            frozen.tab.life.is_frozen.set(false);
            platform.now() - started
        };
        let (first, waited) = site.world.run(join(frozen.turn("t", "first", 1000), take_over));
        assert!(waited < 10_000, "{waited} ms");
        assert_eq!(first.unwrap_err().code(), Code::ThreadLost);
        assert_eq!(site.log("t").unwrap(), ["first", "second", "ok"].into());
    }
}

#[test]
fn a_task_that_writes_to_its_own_thread_gets_an_error() {
    let site = Site::new(true);
    let itself = Rc::new(RefCell::new(None::<Graph>));
    let inner = itself.clone();
    let graph = StateGraph::new().channel("n").node("write", async move |_, _| {
        let graph = inner.take().unwrap();
        graph.update_state(Config::thread("t"), Some(object! { "n": 1 }.into()), None).await.map(|_| Update::new())
    });
    let graph = graph.edge(START, "write").compile(site.world.platform()).unwrap().with_saver(site.open().saver);
    itself.replace(Some(graph.clone()));
    assert_eq!(site.world.run(graph.invoke(object! {}, Config::thread("t"))).err().unwrap().code(), Code::ThreadBusy);
}

#[test]
fn a_run_does_not_bring_back_a_thread_that_was_deleted() {
    let site = Site::new(true);
    let (writer, other) = (site.open(), site.open());
    let replace = async {
        site.world.platform().sleep(100).await;
        other.saver.delete_thread("t").await.unwrap();
        other.turn("t", "new", 0).await.unwrap();
    };
    assert_eq!(site.world.run(join(writer.turn("t", "old", 1000), replace)).0.unwrap_err().code(), Code::ThreadLost);
    assert_eq!(site.log("t").unwrap(), ["new", "ok"].into());
}

#[test]
fn the_later_turn_is_the_latest_though_the_clock_steps_back() {
    let site = Site::new(true);
    site.say(&site.open(), "t", "early").unwrap();
    site.world.shift_clock(-3_600_000);
    site.say(&site.open(), "t", "late").unwrap();
    assert_eq!(site.log("t").unwrap(), ["early", "ok", "late", "ok"].into());
}

#[test]
fn a_renamed_node_is_named_and_there_is_a_way_on() {
    let site = Site::new(true);
    site.say(&site.open_with("old", Retention::default()), "t", "ask").unwrap();
    let page = site.open();
    let error = site.world.run(page.graph.invoke(Input::resume(true), Config::thread("t"))).err().unwrap();
    assert!(error.code() == Code::UnknownNode && error.message().contains("\"old\""), "{error:?}");
    assert_eq!(site.world.run(history(&page.graph, "t")).unwrap()[0].next(), ["old"]);
    site.world
        .run(page.graph.update_state(Config::thread("t"), Some(object! { "asks": false }.into()), Some(START)))
        .unwrap();
    assert_eq!(
        site.world.run(page.graph.invoke(Input::Continue, Config::thread("t"))).unwrap().values.json()["log"],
        ["ask", "ok"].into()
    );
}

#[test]
fn damage_to_any_row_is_reported_and_stepped_around() {
    for bad in 0..6 {
        let site = Site::new(true);
        for (thread, text) in [("t", "one"), ("t", "two"), ("t", "three"), ("other", "fine")] {
            site.say(&site.open(), thread, text).unwrap();
        }
        let before = site.world.run(site.origin.storage.read("t", 0..6)).unwrap();
        site.origin
            .damage
            .replace(Some(Box::new(move |log, number, row| row[7] ^= u8::from(log == "t" && number == bad))));
        let error = site.log("t").unwrap_err();
        assert!(
            error.code() == Code::Damaged && error.message().contains(&format!("Row {bad} of thread \"t\"")),
            "{error:?}"
        );
        assert_eq!(site.say(&site.open(), "t", "blocked").unwrap_err().code(), Code::Damaged);
        assert_eq!(site.log("other").unwrap(), ["fine", "ok"].into());

        let page = site.open();
        assert_eq!(site.world.run(page.saver.recover_thread("t")).unwrap().is_some(), bad > 0);
        let good = &["one", "ok", "two", "ok", "three"][..bad as usize];
        assert_eq!(site.say(&page, "t", "on").unwrap(), good.iter().copied().chain(["on", "ok"]).collect());
        assert!(site.world.run(history(&site.open().graph, "t")).unwrap().len() >= 3 + bad as usize);
        assert_eq!(site.world.run(site.origin.storage.read("t", 0..6)).unwrap(), before, "nothing was overwritten");
    }
}

#[test]
fn a_newer_row_is_neither_read_nor_stepped_around() {
    let site = Site::new(true);
    site.say(&site.open(), "t", "one").unwrap();
    let incarnation = site.world.run(site.origin.storage.head("t")).unwrap().unwrap().end.incarnation;
    site.origin.damage.replace(Some(Box::new(move |_, number, row| {
        row[4] = 2;
        let sum = crc32fast::hash(&[&incarnation.to_le_bytes()[..], &number.to_le_bytes(), &row[4..]].concat());
        row[..4].copy_from_slice(&sum.to_le_bytes());
    })));
    assert_eq!(site.log("t").unwrap_err().code(), Code::NewerFormat);
    assert_eq!(site.world.run(site.open().saver.recover_thread("t")).unwrap_err().code(), Code::NewerFormat);
}

#[test]
fn a_thousand_turns_cost_what_they_say_and_pruning_changes_nothing() {
    let site = Site::new(true);
    let page = site.open();
    let mut sizes = Vec::new();
    for turn in 1..=1000 {
        site.say(&page, "t", &noise(turn)).unwrap();
        sizes.extend((turn % 250 == 0).then(|| site.stored_bytes("t") / turn));
    }
    assert!(sizes.iter().all(|each| *each < 4 * 300), "bytes a turn: {sizes:?}");
    site.say(&page, "t", "ask").unwrap();
    let (log, bytes) = (site.log("t").unwrap(), site.stored_bytes("t"));
    site.world.run(page.saver.prune_thread("t", NonZeroU32::new(10).unwrap())).unwrap();
    assert_eq!(site.log("t").unwrap(), log);
    assert!(site.stored_bytes("t") < bytes / 2);
    assert_eq!(site.world.run(history(&page.graph, "t")).unwrap().len(), 10);
    assert!(
        site.world
            .run(site.open().graph.invoke(Input::resume(true), Config::thread("t")))
            .unwrap()
            .interrupts
            .is_none()
    );
}

#[test]
fn opening_follows_the_state_and_not_the_history() {
    let site = Site::new(true);
    let page = site.open();
    let idle = StateGraph::new().channel("n").node("idle", async |_, _| Ok(Update::new())).edge(START, "idle");
    let graph = idle.compile(site.world.platform()).unwrap().with_saver(page.saver);
    for n in 0..3000 {
        site.world.run(graph.invoke(object! { "n": n }, Config::thread("t"))).unwrap();
    }
    site.origin.rows_read.set(0);
    site.log("t").unwrap();
    assert!(site.origin.rows_read.get() < 400, "{} of 6,000 rows", site.origin.rows_read.get());
}

#[test]
fn each_further_fork_from_an_old_checkpoint_reads_nothing() {
    let site = Site::new(true);
    let page = site.open();
    site.say(&page, "t", &noise(0).repeat(30)).unwrap();
    let start = site.world.run(page.graph.state("t")).unwrap().unwrap().address;
    for fork in 1..=100 {
        if fork == 50 {
            site.origin.rows_read.set(0);
        }
        let input = object! { "log": [noise(fork)] };
        let forked = site.world.run(page.graph.invoke(input, Config::thread(start.clone()))).unwrap();
        assert_eq!(forked.values.json()["log"].items()[1..], ["ok".into(), noise(fork).into(), "ok".into()]);
    }
    assert_eq!(site.origin.rows_read.get(), 0);
}

#[test]
fn between_snapshots_a_large_result_is_stored_once() {
    let site = Site::new(true);
    let text = |n: usize| (n..n + 1000).map(noise).collect::<String>();
    let write = async move |state: Json, _| Ok(Update::new().set("log", text(state["n"].as_count().unwrap())));
    let graph = StateGraph::new().channel("n").channel("log").node("write", write).edge(START, "write");
    let graph = graph.compile(site.world.platform()).unwrap().with_saver(site.open().saver);
    let [before, after] = [0, 1000].map(|n| {
        site.world.run(graph.invoke(object! { "n": n }, Config::thread("t"))).unwrap();
        site.stored_bytes("t")
    });
    assert_eq!(site.log("t").unwrap().text(), text(1000));
    assert!(after - before < text(1000).len() + 2000, "{} bytes", after - before);
}

#[test]
fn retention_keeps_enough_and_expires_only_the_idle() {
    let site = Site::new(true);
    let retention = Retention { keep_checkpoints: NonZeroU32::new(10), expire_after_ms: Some(86_400_000) };
    let page = site.open_with("reply", retention);
    site.say(&page, "idle", "once").unwrap();
    site.world.shift_clock(80_000_000);
    for turn in 1..=100 {
        site.say(&page, "t", "hello").unwrap();
        let kept = site.world.run(history(&page.graph, "t")).unwrap().len();
        assert!((10.min(3 * turn)..24).contains(&kept), "{kept} checkpoints after {turn} turns");
    }
    site.world.shift_clock(10_000_000);
    let listed = site.world.run(site.open_with("reply", retention).saver.list_threads(None, 10)).unwrap();
    assert_eq!(listed.iter().map(|thread| &thread.cursor.name).collect::<Vec<_>>(), ["t"]);
    assert_eq!((site.stored_bytes("idle"), site.log("t").unwrap().items().len()), (0, 200));
}
