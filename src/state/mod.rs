//! Values, their stored form and their changes; messages and their reducer.

mod json;
mod message;
mod patch;
mod value;

pub use json::{Json, NotJson};
pub use message::{Message, REMOVE_ALL_MESSAGES, Role, ToolCall, add_messages};
pub use value::{Codec, Frozen, JsonCodec, Unstorable, Value};

/// A hash that is the same in every release, because keys and stored messages depend on it.
pub fn stable_hash(parts: &[&str]) -> u64 {
    use std::hash::Hasher;
    let mut hasher = fnv::FnvHasher::default();
    for part in parts {
        hasher.write(part.as_bytes());
        hasher.write_u8(0xff);
    }
    hasher.finish()
}

/// The name of a channel, a node or a key.
pub type Name = std::rc::Rc<str>;

/// `str::contains`, for short texts. The standard search would add a kilobyte to the widget's download.
pub(crate) fn mentions(text: &str, part: &str) -> bool {
    part.is_empty() || text.as_bytes().windows(part.len()).any(|window| window == part.as_bytes())
}
