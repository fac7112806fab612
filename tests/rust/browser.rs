//! The Rust API on real IndexedDB, under `wasm-pack test`.
#![cfg(target_arch = "wasm32")]

mod storage_suite;

use futures::future::join_all;
use threadkeep::graph::START;
use threadkeep::journal::{Saver, SaverOptions};
use threadkeep::run::{Config, Graph, StateGraph, Update};
use threadkeep::state::Json;
use threadkeep::web::{IndexedDb, Tabs, platform};
use threadkeep::{Code, object};
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

/// A counter on a saver of its own, as another tab would have.
fn counter(database: &str) -> Graph {
    let options = SaverOptions { peers: Some(Tabs::join(database)), ..SaverOptions::default() };
    let count = async |state: Json, _| {
        platform().sleep(1).await;
        Ok(Update::new().set("n", state["n"].as_f64().unwrap_or_default() + 1.0))
    };
    let graph = StateGraph::new().channel("n").node("count", count).edge(START, "count").compile(platform()).unwrap();
    graph.with_saver(Saver::with_options(IndexedDb::new(database.into()), platform(), options))
}

async fn count(graph: &Graph) -> Option<usize> {
    graph.invoke(object! {}, Config::thread("t")).await.unwrap().values.json()["n"].as_count()
}

#[wasm_bindgen_test]
async fn indexed_db_passes_the_storage_suite() {
    storage_suite::check(&*IndexedDb::new(platform().unique_id())).await;
}

#[wasm_bindgen_test]
async fn connections_to_one_database_agree_with_memory() {
    for seed in 0..3 {
        let name = platform().unique_id();
        let connections = [(); 3].map(|()| IndexedDb::new(name.clone()) as _);
        storage_suite::compare_with_memory(&connections, seed).await;
    }
}

#[wasm_bindgen_test]
async fn savers_on_one_database_take_turns() {
    let name = platform().unique_id();
    let graphs = [counter(&name), counter(&name), counter(&name)];
    join_all(graphs.iter().cycle().take(30).map(count)).await;
    assert_eq!(count(&counter(&name)).await, Some(31));
}

#[wasm_bindgen_test]
async fn a_deleted_database_is_opened_again() {
    let name = platform().unique_id();
    let graph = counter(&name);
    count(&graph).await;
    rexie::Rexie::delete(&name).await.unwrap();
    assert_eq!(count(&graph).await, Some(1));
}

#[wasm_bindgen_test]
async fn a_newer_database_is_left_alone() {
    let name = platform().unique_id();
    let graph = counter(&name);
    count(&graph).await;
    rexie::Rexie::builder(&name).version(99).build().await.unwrap().close();
    assert_eq!(graph.state("t").await.err().map(|error| error.code()), Some(Code::NewerFormat));
}

#[wasm_bindgen_test]
fn numbers_survive_json_text_exactly() {
    let mut rng = fastrand::Rng::with_seed(1);
    let random = std::iter::repeat_with(|| f64::from_bits(rng.u64(..))).filter(|number| number.is_finite());
    for number in [0.0, -0.0, 0.1, -7.0, 1e21, 5e-324, f64::MAX].into_iter().chain(random.take(10_000)) {
        let text = Json::from(number).to_string();
        assert_eq!(text.parse::<f64>().unwrap().to_bits(), number.to_bits(), "{text}");
        assert_eq!(Json::parse(&text), Ok(number.into()), "{text}");
    }
    assert!(Json::parse("1e999").is_err());
}
