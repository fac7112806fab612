//! Random graphs, two writers, and each kind of fault at each storage operation in turn.
//! `SCHEDULES=1000000 cargo test --release --test native simulation` runs more.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::rc::Rc;

use futures::future::{Either, join, select};
use threadkeep::graph::START;
use threadkeep::journal::{Retention, Saver};
use threadkeep::platform::Platform;
use threadkeep::run::{Address, Config, Durability, Graph, Input, Runtime, StateGraph, Update};
use threadkeep::sim::Simulation;
use threadkeep::state::Json;
use threadkeep::{Code, object};

use crate::world::concat;
use crate::world::tab::{Fault, Origin, Tab};

const THREAD: &str = "t";
const TURNS: [[&str; 2]; 2] = [["a1", "a2"], ["b1", "b2"]];

#[derive(Clone, Debug)]
struct Plan {
    nodes: Vec<NodePlan>,
    durability: Durability,
    has_locks: bool,
    keep: Option<NonZeroU32>,
    /// Enough text to make the journal start new segments.
    padding: usize,
}

#[derive(Clone, Debug)]
struct NodePlan {
    /// Several make a join, and none an edge from `START`.
    after: Vec<usize>,
    kind: Kind,
    delay: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Plain,
    Asks,
    Sends,
    Subgraph,
}

impl Plan {
    fn random(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let node = |place: usize| NodePlan {
            after: (0..place).filter(|_| rng.u8(..3) == 0).collect(),
            kind: [Kind::Plain, Kind::Plain, Kind::Asks, Kind::Sends, Kind::Subgraph][rng.usize(..5)],
            delay: [0, 0, 3, 20, 200][rng.usize(..5)],
        };
        let nodes = (0..2 + seed as usize % 3).map(node).collect();
        let durability = if rng.u8(..4) == 0 { Durability::Async } else { Durability::Sync };
        Self {
            nodes,
            durability,
            has_locks: rng.bool(),
            keep: NonZeroU32::new(rng.u32(..3) / 2 * 3),
            padding: [0, 0, 0, 9000][rng.usize(..4)],
        }
    }
}

/// What the tasks did, by turn and task.
#[derive(Default)]
struct Witness {
    keys: BTreeMap<String, BTreeSet<String>>,
    violations: Vec<String>,
}

struct Trial {
    plan: Plan,
    origin: Rc<Origin>,
    platform: Rc<dyn Platform>,
    witness: RefCell<Witness>,
    /// Reads what is really stored, with no faults and no delay.
    observer: RefCell<Option<Graph>>,
}

impl Trial {
    async fn work(&self, tab: Option<&Tab>, label: String, delay: u32, runtime: &Runtime) -> Update {
        let Some(tab) = tab else { return Update::new() };
        tab.breathe().await;
        self.check_start(&label, runtime).await;
        self.witness.borrow_mut().keys.entry(label.clone()).or_default().insert(runtime.idempotency_key());
        self.platform.sleep(delay).await;
        tab.breathe().await;
        Update::new().set("log", [label]).set("padding", format!("{}{}", runtime.step(), "x".repeat(self.plan.padding)))
    }

    async fn stored(&self) -> Option<threadkeep::run::Snapshot> {
        let observer = self.observer.borrow().clone().unwrap();
        observer.state(Address::from(THREAD)).await.unwrap()
    }

    /// A task starts only if its result is not stored, and, under `Sync`, only once its step is.
    async fn check_start(&self, label: &str, runtime: &Runtime) {
        let stored = self.stored().await.unwrap();
        let was_frozen = self.origin.faults.borrow().iter().any(|(_, fault)| *fault == Fault::Freeze);
        let violation = if stored.values.json()["log"].items().contains(&label.into()) && !was_frozen {
            "ran again after it had finished"
        } else if self.plan.durability == Durability::Sync
            && !label.contains("inner")
            && stored.step < runtime.step() - 1
        {
            "started before its step was saved"
        } else {
            return;
        };
        self.witness.borrow_mut().violations.push(format!("{label} {violation}"));
    }

    fn graph(self: &Rc<Self>, tab: Option<&Tab>, saver: Saver) -> Graph {
        let state = || {
            StateGraph::new().channel("turn").reduced("padding", "", |_, new| new.clone()).reduced(
                "log",
                Vec::new(),
                concat,
            )
        };
        let worker = |name: String, delay: u32, asks: bool| {
            let (trial, tab) = (Rc::downgrade(self), tab.cloned());
            async move |state: Json, runtime: Runtime| {
                let answer =
                    if asks { runtime.interrupt(Json::from("go?"))?.json().text().to_owned() } else { String::new() };
                let label = format!("{}:{name}{}{answer}", state["turn"].text(), state["item"].text());
                Ok(trial.upgrade().unwrap().work(tab.as_ref(), label, delay, &runtime).await)
            }
        };
        let mut graph = state();
        for (place, node) in self.plan.nodes.iter().enumerate() {
            let (name, helper) = (format!("n{place}"), format!("sent{place}"));
            graph = if node.kind == Kind::Subgraph {
                let inner = state().node("one", worker(format!("inner{place}a"), node.delay, false));
                let inner = inner
                    .node("two", worker(format!("inner{place}b"), 0, place % 2 == 0))
                    .edge(START, "one")
                    .edge("one", "two");
                let inner = inner.compile(self.platform.clone()).unwrap();
                graph.node(&name, async move |state, runtime| {
                    let finished = inner.invoke(object! { "turn": &state["turn"] }, runtime.config()).await?;
                    Ok(Update::new().set("log", &finished.values.json()["log"]))
                })
            } else {
                graph.node(&name, worker(name.clone(), node.delay, node.kind == Kind::Asks))
            };
            if node.kind == Kind::Sends {
                let target = helper.clone();
                let send = move |state: &Json| {
                    ["x", "y"].iter().fold(Update::new(), |all, item| {
                        all.send(&target, object! { "turn": &state["turn"], "item": *item })
                    })
                };
                graph = graph.node(&helper, worker(helper.clone(), node.delay, false)).route(&name, &[&helper], send);
            }
            let sources: Vec<_> = node.after.iter().map(|source| format!("n{source}")).collect();
            graph = if sources.is_empty() {
                graph.edge(START, &name)
            } else {
                graph.join(&sources.iter().map(String::as_str).collect::<Vec<_>>(), &name)
            };
        }
        graph.compile(self.platform.clone()).unwrap().with_saver(saver)
    }

    /// Drives a writer's turns to their end, in a new tab whenever one dies. The two writers begin
    /// turns one at a time, since new input abandons an unfinished step, but race for all the rest.
    async fn write(self: &Rc<Self>, turns: [&'static str; 2], starting: &futures::lock::Mutex<()>) {
        loop {
            let tab = self.origin.open_tab();
            let graph = self
                .graph(Some(&tab), tab.saver(Retention { keep_checkpoints: self.plan.keep, expire_after_ms: None }));
            let death = async {
                while !tab.life.is_dead.get() {
                    self.platform.sleep(100).await;
                }
            };
            if let Either::Left(_) = select(Box::pin(self.take_turns(&graph, turns, starting)), Box::pin(death)).await {
                return;
            }
        }
    }

    async fn take_turns(&self, graph: &Graph, turns: [&'static str; 2], starting: &futures::lock::Mutex<()>) {
        for _ in 0..400 {
            let mut permit = starting.try_lock();
            let stored = self.stored().await;
            let log = stored.as_ref().map(|stored| stored.values.json()["log"].clone()).unwrap_or_default();
            let tasks = stored.map(|stored| stored.tasks).unwrap_or_default();
            let input = match turns.into_iter().find(|turn| !log.items().contains(&(*turn).into())) {
                _ if tasks.iter().any(|task| !task.interrupts.is_empty()) => Input::resume("!"),
                _ if !tasks.is_empty() => Input::Continue,
                None => return,
                Some(turn) if permit.is_some() => object! { "turn": turn, "log": [turn] }.into(),
                Some(_) => {
                    self.platform.sleep(250).await;
                    continue;
                }
            };
            permit = permit.filter(|_| matches!(input, Input::Values(_)));
            let config = Config { durability: self.plan.durability, is_outside_tasks: true, ..Config::thread(THREAD) };
            match graph.invoke(input, config).await {
                Ok(finished) => self.check_acknowledged(&finished.values.json()["log"]).await,
                Err(error) => assert!(
                    matches!(error.code(), Code::StorageFull | Code::StorageUnavailable | Code::ThreadLost),
                    "{error:?}"
                ),
            }
            drop(permit);
        }
        panic!("the turns never ended");
    }

    async fn check_acknowledged(&self, log: &Json) {
        let stored = self.stored().await.unwrap().values.json();
        if let Some(lost) = log.items().iter().find(|entry| !stored["log"].items().contains(entry)) {
            self.witness.borrow_mut().violations.push(format!("{lost} was acknowledged, and is not stored"));
        }
    }
}

/// Each turn's entries in order, and how many storage operations there were.
fn run(seed: u64, faults: &[(usize, Fault)]) -> (BTreeMap<String, Vec<String>>, usize) {
    let (world, plan) = (Simulation::new(seed), Plan::random(seed));
    let origin = Origin::new(world.platform(), plan.has_locks);
    origin.faults.replace(faults.into());
    let trial = Rc::new(Trial {
        plan,
        origin,
        platform: world.platform(),
        witness: RefCell::default(),
        observer: RefCell::default(),
    });
    trial.observer.replace(Some(trial.graph(None, Saver::new(trial.origin.storage.clone(), world.platform()))));
    let starting = futures::lock::Mutex::new(());
    let context = format!("seed {seed}, faults {faults:?}, {:?}", trial.plan);
    let both = join(trial.write(TURNS[0], &starting), trial.write(TURNS[1], &starting));
    assert!(world.run(world.platform().within(600_000, both)).is_some(), "the run never finished: {context}");

    // A saver with nothing cached must find the same.
    let fresh = trial.graph(None, Saver::new(trial.origin.storage.clone(), world.platform()));
    let log = world.run(fresh.state(THREAD)).unwrap().unwrap().values.json()["log"].clone();
    let witness = trial.witness.borrow();
    assert!(witness.violations.is_empty(), "{:?}: {context}", witness.violations);
    let keys: Vec<_> = witness.keys.values().flatten().collect();
    assert_eq!(keys.iter().collect::<BTreeSet<_>>().len(), keys.len(), "two tasks shared a key: {context}");
    // Under `Async`, a step that was never saved is a new step when it runs again.
    if trial.plan.durability == Durability::Sync {
        assert_eq!(keys.len(), witness.keys.len(), "a task's key changed: {:?}: {context}", witness.keys);
    }
    let mut turns = BTreeMap::<_, Vec<_>>::new();
    let mut current = "";
    for entry in log.items().iter().map(Json::text) {
        current = if entry.contains(':') { current } else { entry };
        turns.entry(current.to_owned()).or_default().push(entry.to_owned());
    }
    (turns, trial.origin.operations.get())
}

/// The first commit of a turn seems to fail, and its tab freezes. Meanwhile the other tab finishes
/// that turn and prunes its row, so the retry cannot find out that it went through.
#[test]
fn an_unclear_write_that_was_pruned_is_not_made_again() {
    assert_eq!(run(1198, &[(9, Fault::Unclear), (11, Fault::Freeze)]).0, run(1198, &[]).0);
}

#[test]
fn no_fault_loses_or_repeats_a_step() {
    let wanted: usize = std::env::var("SCHEDULES").map_or(10_000, |count| count.parse().unwrap());
    let lanes = std::thread::available_parallelism().map_or(1, |lanes| lanes.get().min(4));
    let lane = |first: u64| {
        let mut schedules = 0;
        for seed in (first..).step_by(lanes) {
            let (uncut, operations) = run(seed, &[]);
            assert_eq!(uncut.len(), 4);
            let mut rng = fastrand::Rng::with_seed(seed);
            for (at, fault) in (0..operations).flat_map(|at| Fault::ALL.map(|fault| (at, fault))) {
                // Some schedules meet a second fault while they recover from the first.
                let second = (at + rng.usize(1..40), Fault::ALL[rng.usize(..Fault::ALL.len())]);
                let faults = &[(at, fault), second][..rng.usize(1..=2)];
                assert_eq!(run(seed, faults).0, uncut, "seed {seed}, faults {faults:?}, {:?}", Plan::random(seed));
                schedules += 1;
            }
            if schedules * lanes >= wanted {
                break;
            }
        }
        schedules
    };
    let total: usize = std::thread::scope(|scope| {
        let running: Vec<_> = (0..lanes as u64).map(|first| scope.spawn(move || lane(first))).collect();
        running.into_iter().map(|lane| lane.join().unwrap()).sum()
    });
    println!("{total} schedules");
}
