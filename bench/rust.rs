//! The Rust API, natively and in memory. `npm run bench -- rust` runs it.
#![cfg_attr(target_arch = "wasm32", no_main)]
#![cfg(not(target_arch = "wasm32"))]

use std::time::Instant;

use threadkeep::graph::{END, START};
use threadkeep::journal::{MemoryStorage, Saver};
use threadkeep::object;
use threadkeep::run::{Config, Graph, HistoryQuery, StateGraph, Update};
use threadkeep::sim::Simulation;
use threadkeep::state::{Json, Message};

const ROUNDS: usize = 9;
const LENGTHS: [usize; 3] = [200, 2000, 20_000];

/// Prints the median time, at each size, of the work that `prepare` gives.
fn row<Work: AsyncFnMut()>(name: &str, sizes: &[usize], prepare: impl AsyncFn(&Simulation, usize) -> Work) {
    let cell = |size: &usize| {
        let world = Simulation::new(1);
        let mut work = world.run(prepare(&world, *size));
        let mut times = [(); ROUNDS].map(|()| {
            let started = Instant::now();
            world.run(work());
            started.elapsed()
        });
        times.sort();
        format!("{:24}", format!("{size}: {:.2} ms", times[ROUNDS / 2].as_secs_f64() * 1000.0))
    };
    println!("{name:48}{}", sizes.iter().map(cell).collect::<String>().trim_end());
}

fn compile(graph: StateGraph, world: &Simulation, is_saved: bool) -> Graph {
    let saver = is_saved.then(|| Saver::new(MemoryStorage::default(), world.platform()));
    graph.compile(world.platform()).unwrap().with_saver(saver)
}

async fn invoke(graph: &Graph, thread: &str, input: Json) -> Json {
    let config = Config { recursion_limit: 100_000, ..Config::thread(thread) };
    graph.invoke(input, config).await.unwrap().values.json().clone()
}

fn count(json: &Json) -> usize {
    json.as_count().unwrap()
}

fn counter(size: usize) -> StateGraph {
    StateGraph::new()
        .channel("n")
        .node("add", async |state, _| Ok(Update::new().set("n", count(&state["n"]) + 1)))
        .edge(START, "add")
        .route("add", &["add", END], move |state| if count(&state["n"]) < size { "add" } else { END })
}

fn fan(size: usize) -> StateGraph {
    StateGraph::new()
        .reduced("sum", 0, |sum, more| (count(sum) + count(more)).into())
        .node("add", async |item, _| Ok(Update::new().set("sum", item)))
        .route(START, &["add"], move |_| (0..size).fold(Update::new(), |sends, _| sends.send("add", 1)))
}

fn message(place: usize) -> Message {
    Message::human(&format!("Message {place} asks what a ticket costs. ").repeat(8)).with("id", place.to_string())
}

/// A graph whose thread `t` has `size` messages, the last hundred of them from real turns.
async fn chat(world: &Simulation, size: usize) -> Graph {
    let reply = async |state: Json, _| Ok(Update::new().set("messages", message(state["messages"].items().len())));
    let graph = compile(StateGraph::new().messages("messages").node("reply", reply).edge(START, "reply"), world, true);
    invoke(&graph, "t", object! { "messages": (0..size - 101).map(message).collect::<Json>() }).await;
    for _ in 0..50 {
        turn(&graph).await;
    }
    graph
}

async fn turn(graph: &Graph) -> usize {
    invoke(graph, "t", object! { "messages": Message::human("And back?") }).await["messages"].items().len()
}

fn main() {
    for (saver, is_saved) in [("no saver", false), ("memory", true)] {
        row(&format!("steps, {saver}"), &[1000, 10_000], async |world, size| {
            let graph = compile(counter(size), world, is_saved);
            async move || assert_eq!(count(&invoke(&graph, "t", object! { "n": 0 }).await["n"]), size)
        });
        row(&format!("tasks of a Send, {saver}"), &[1000, 10_000], async |world, size| {
            let (graph, platform) = (compile(fan(size), world, is_saved), world.platform());
            async move || assert_eq!(count(&invoke(&graph, &platform.unique_id(), object! {}).await["sum"]), size)
        });
    }
    row("messages loaded into a new thread", &LENGTHS, async |world, size| {
        let (graph, platform) = (chat(world, 200).await, world.platform());
        let input = object! { "messages": (0..size).map(message).collect::<Json>() };
        async move || {
            let state = invoke(&graph, &platform.unique_id(), input.clone()).await;
            assert_eq!(state["messages"].items().len(), size + 1);
        }
    });
    row("a turn on a thread of messages", &LENGTHS, async |world, size| {
        let graph = chat(world, size).await;
        async move || assert!(turn(&graph).await > size)
    });
    row("its last 50 checkpoints", &LENGTHS, async |world, size| {
        let graph = chat(world, size).await;
        async move || {
            let mut history = graph.history("t", HistoryQuery::default()).await.unwrap();
            let mut found = 0;
            while found < 50 {
                found += history.next_page().await.unwrap().len();
            }
        }
    });
}
