//! A conversation as a widget sees it: an outbox, a transcript and a status.

mod conversation;
mod outbox;
mod view;

pub use conversation::Conversation;
pub use view::{Bubble, Change, Status, View};
