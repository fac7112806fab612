//! The only module that knows of JavaScript and the browser.
//!
//! Exports take `&self`, clone what they need and return a promise, so no borrow outlives a call.
//! Rust keeps no reference to the user's functions between calls, which lets the garbage collector
//! free a graph.

/// Builds a JS array. Results cross as tuples, which `www/api/native.ts` names.
macro_rules! tuple {
    ($($item:expr),* $(,)?) => {
        $crate::web::bridge::array(&mut [$(wasm_bindgen::JsValue::from($item)),*].into_iter())
    };
}

#[cfg(feature = "api")]
mod agent;
#[cfg(feature = "api")]
mod blueprint;
mod bridge;
mod chat;
#[cfg(feature = "api")]
mod codec;
mod fetch;
#[cfg(feature = "api")]
mod given;
#[cfg(feature = "api")]
mod graph;
mod heap;
mod indexed_db;
#[cfg(feature = "api")]
mod model;
mod platform;
#[cfg(feature = "api")]
mod program;
mod saver;
#[cfg(feature = "api")]
mod stopper;
mod store;
mod tabs;
#[cfg(feature = "api")]
mod trim;

pub use indexed_db::IndexedDb;
pub use platform::platform;
pub use tabs::Tabs;
