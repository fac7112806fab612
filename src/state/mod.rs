//! Values, their stored form and their changes; messages and their reducer.

mod json;
mod message;
mod patch;
mod value;

pub use json::Json;
pub use message::{Message, REMOVE_ALL_MESSAGES, Role, ToolCall, add_messages};
pub use value::{Codec, Frozen, JsonCodec, Unstorable, Value};

/// The name of a channel, a node or a key.
pub type Name = std::rc::Rc<str>;
