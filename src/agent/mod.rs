//! Tools, approval, and the loop between a model and its tools.

mod calls;
mod graph;
mod think;
mod tool;

pub use calls::{Answer, Permitted, Policy, Toolbox, answer_calls};
pub use graph::{Agent, TOOLS, next_after_reply};
pub use think::Thinker;
pub use tool::{Tool, ToolContext, Tools};
