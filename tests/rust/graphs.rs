//! The Rust API.

use futures::{StreamExt, TryStreamExt};
use threadkeep::graph::{END, RetryPolicy, START};
use threadkeep::journal::{MemoryStorage, Saver};
use threadkeep::run::{Config, Event, Graph, Input, StateGraph, Update};
use threadkeep::sim::Simulation;
use threadkeep::state::Json;
use threadkeep::{Code, Error, object};

use crate::world::{concat, history};

fn logged(names: &[&'static str]) -> StateGraph {
    let graph = StateGraph::new().reduced("log", Vec::new(), concat);
    names
        .iter()
        .copied()
        .fold(graph, |graph, name| graph.node(name, async move |_, _| Ok(Update::new().set("log", [name]))))
}

fn saved(graph: StateGraph, world: &Simulation) -> Graph {
    graph.compile(world.platform()).unwrap().with_saver(Saver::new(MemoryStorage::default(), world.platform()))
}

#[test]
fn a_deferred_node_waits_for_sends() {
    let world = Simulation::new(0);
    let graph = logged(&["sent", "split", "last"]).deferred().edge(START, "split").edge("split", "last");
    let graph = saved(graph.route("split", &["sent"], |_| Update::new().send("sent", 1).send("sent", 2)), &world);
    let finished = world.run(graph.invoke(object! {}, Config::thread("t"))).unwrap();
    assert_eq!(finished.values.json()["log"], ["split", "sent", "sent", "last"].into());
}

#[test]
fn a_pause_in_a_subgraph_resumes_there() {
    let world = Simulation::new(0);
    let ask = StateGraph::new()
        .channel("seat")
        .node("ask", async |_, runtime| Ok(Update::new().set("seat", runtime.interrupt(Json::from("seat?"))?.json())));
    let inner = ask.edge(START, "ask").compile(world.platform()).unwrap();
    let graph = saved(
        logged(&["fare"]).channel("seat").subgraph("seating", inner).edge(START, "fare").edge("fare", "seating"),
        &world,
    );
    let paused = world.run(graph.invoke(object! {}, Config::thread("t"))).unwrap();
    assert_eq!(paused.interrupts.unwrap()[0].value.json().text(), "seat?");
    let finished = world.run(graph.invoke(Input::resume("1A"), Config::thread("t"))).unwrap();
    assert_eq!(finished.values.json(), object! { "log": ["fare"], "seat": "1A" });
    assert_eq!(world.run(history(&graph, "t")).unwrap().iter().map(|at| at.step).collect::<Vec<_>>(), [2, 1, 0, -1]);
}

#[test]
fn retries_back_off_and_keep_their_key() {
    let world = Simulation::new(0);
    let flaky = logged(&[]).node("pay", async |_, runtime| {
        runtime.emit(Event::Custom(Json::from(runtime.idempotency_key()).into()));
        if runtime.attempt() < 3 { Err(Error::node("busy")) } else { Ok(Update::new()) }
    });
    let graph =
        saved(flaky.retried(RetryPolicy { jitter: false, ..RetryPolicy::default() }).edge(START, "pay"), &world);
    let started = world.platform().now();
    let events: Vec<_> = world.run(graph.stream(object! {}.into(), Config::thread("t")).try_collect()).unwrap();
    let keys: Vec<_> = events
        .iter()
        .filter_map(|event| if let Event::Custom(key) = event { Some(key.json()) } else { None })
        .collect();
    assert_eq!(keys, [keys[0]; 3]);
    assert_eq!(world.platform().now() - started, 500 + 1000);
}

#[test]
fn dropping_a_stream_frees_the_thread() {
    let world = Simulation::new(0);
    let graph = logged(&["first"]).channel("hang").node("wait", async |state, _| {
        if state["hang"].is_true() {
            futures::future::pending::<()>().await;
        }
        Ok(Update::new())
    });
    let graph = saved(graph.edge(START, "first").edge("first", "wait").edge("wait", END), &world);
    world.run(graph.stream(object! { "hang": true }.into(), Config::thread("t")).take(2).count());
    let finished = world.run(graph.invoke(object! { "hang": false }, Config::thread("t"))).unwrap();
    assert_eq!(finished.values.json()["log"], ["first", "first"].into());
}

#[test]
fn a_value_that_cannot_be_stored_is_named() {
    let world = Simulation::new(0);
    let graph = saved(logged(&["a"]).channel("cart").edge(START, "a"), &world);
    let error = world
        .run(graph.invoke(object! { "cart": object! { "prices": [1.0, f64::NAN] } }, Config::thread("t")))
        .err()
        .unwrap();
    assert_eq!(error.code(), Code::Unstorable);
    assert!(error.message().contains("input.cart.prices[1]"), "{error}");
}
