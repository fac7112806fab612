//! Running a graph: supersteps, tasks, pauses, retries, streams and history.

mod answers;
mod begin;
mod builder;
mod closures;
mod config;
mod execution;
mod graph;
mod history;
mod namespace;
mod program;
mod recorder;
mod restore;
mod runtime;
mod scope;
mod state;
mod superstep;
mod update;

pub use builder::StateGraph;
pub use closures::Update;
pub use config::{Address, Config, Durability, Event, Input, Interrupt, Resume, Sink, Token};
pub use graph::{Finished, Graph};
pub use history::{History, HistoryQuery, Snapshot, TaskInfo};
pub use program::{Output, Program, TaskInput, Write};
pub use runtime::{Memo, Runtime};
pub use state::State;
