//! The customer-service graph. It decides what happens next; the shop's server decides what is allowed.
//!
//! Everything that lasts is a message in the channel `messages`, and the last of them says what is
//! due. So a transcript can move to another storage or device, and carry on there.

mod classify;
mod confirm;
mod drawer;
mod graph;
mod memory;
mod patience;
mod server;
mod tools;
mod transcript;

pub(crate) use confirm::answer_note;
pub use drawer::Pending;
pub(crate) use drawer::{Drawer, value_of};
pub(crate) use graph::{APPLY, CONFIRM};
pub use graph::{ROUTES, support_graph};
pub(crate) use memory::Index;
pub use server::Server;
pub(crate) use transcript::{
    after, clip, ends_turn, flag, guest_passes, is_from_shopper, is_message, last_question, new_note, note_of,
    pending_card, role_of, tool_result,
};
