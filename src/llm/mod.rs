//! Chat models: wire protocols, stream parsing, retries and cost.

mod anthropic;
mod draft;
mod failure;
mod history;
mod http;
mod http_date;
mod listener;
mod model;
mod openai;
mod prompt;
mod response;
mod settings;
mod sse;
mod usage;

pub use failure::Failure;
pub use http::{Http, Request, Response};
pub use listener::Call;
pub use model::ChatModel;
pub(crate) use model::find_object;
pub use prompt::{ToolChoice, ToolSpec};
pub use settings::{Protocol, Settings};
pub use usage::{Totals, add_usage};
