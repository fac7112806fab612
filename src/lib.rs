//! A graph runtime for LLM agents that saves every step.
//!
//! Nothing outside `web` knows that there is a browser: time, randomness, storage and the network
//! arrive through small traits, so whole conversations run natively, crashes included.
//!
//! ```
//! use threadkeep::graph::START;
//! use threadkeep::journal::{MemoryStorage, Saver};
//! use threadkeep::run::{Config, StateGraph, Update};
//! use threadkeep::{object, sim::Simulation};
//!
//! let world = Simulation::new(1);
//! let graph = StateGraph::new()
//!     .channel("visits")
//!     .node("count", async |state, _| {
//!         let visits = state["visits"].as_f64().unwrap_or(0.0);
//!         Ok(Update::new().set("visits", visits + 1.0))
//!     })
//!     .edge(START, "count")
//!     .compile(world.platform())?
//!     .with_saver(Saver::new(MemoryStorage::default(), world.platform()));
//!
//! world.run(graph.invoke(object! {}, Config::thread("ana")))?;
//! let second = world.run(graph.invoke(object! {}, Config::thread("ana")))?;
//! assert_eq!(second.values.json()["visits"].as_f64(), Some(2.0));
//! # Ok::<(), threadkeep::Error>(())
//! ```

#![cfg_attr(widget, allow(unreachable_code, unused))]

/// Starts a branch that the support graph never takes, which the widget's wasm then leaves out.
/// Only `scripts/wasm/build.mjs` sets `widget`.
macro_rules! not_in_widget {
    () => {
        #[cfg(widget)]
        unreachable!();
    };
}

// Each module uses only those above it.
mod error;

pub mod platform;

#[cfg(not(target_arch = "wasm32"))]
pub mod sim;

pub mod state;

pub mod journal;

pub mod store;

pub mod graph;

pub mod run;

pub mod llm;

pub mod memory;

pub mod agent;

pub mod support;

pub mod chat;

#[cfg(target_arch = "wasm32")]
pub mod web;

pub use error::{Code, Error, Result};
