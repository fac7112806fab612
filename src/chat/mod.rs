//! A visitor's conversations as a widget sees them: a list, an outbox, a transcript and a status.

mod actions;
mod bubbles;
mod conversation;
mod desk;
mod mask;
mod outbox;
mod screen;
mod shelf;
mod sync;

pub use desk::{Change, Desk, DeskOptions};
pub use mask::mask_cards;
pub use shelf::Shelf;
