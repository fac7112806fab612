//! The customer-service graph. It decides what happens next; the shop's server decides what is allowed.

mod graph;
mod server;

pub use graph::{INTENTS, support_graph};
pub use server::Server;
