//! Everything that runs without a browser, on a simulated clock.
#![cfg(not(target_arch = "wasm32"))]

mod agent;
mod conversation;
mod devices;
mod graphs;
mod journal;
mod json;
mod properties;
mod simulation;
mod storage_suite;
mod streams;
mod world;
