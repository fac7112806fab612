//! A graph's shape: checking it, drawing it, and working out which nodes come next.

mod agenda;
mod blueprint;
mod drawing;
mod shape;

pub use agenda::{Agenda, Due};
pub use blueprint::{Blueprint, Breakpoints, ChannelSpec, Fold, NodeSpec, RetryPolicy, RouterSpec};
pub use drawing::{Drawing, DrawnEdge};
pub use shape::{ChannelId, NodeId, Shape};

pub const START: &str = "__start__";
pub const END: &str = "__end__";
