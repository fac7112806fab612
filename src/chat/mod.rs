//! A visitor's conversations as a widget sees them: a list, an outbox, a transcript and a status.

mod bubbles;
mod conversation;
mod deletions;
mod desk;
mod mask;
mod outbox;
mod screen;
mod shelf;
mod sync;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, RemoteHandle};

pub use deletions::Deletions;
pub use desk::{Change, Desk, DeskOptions};
pub use mask::mask_cards;
pub use shelf::Shelf;

use crate::platform::Platform;

/// Runs `work` until the handle is dropped.
fn spawn(platform: &dyn Platform, work: LocalBoxFuture<'static, ()>) -> RemoteHandle<()> {
    let (work, handle) = work.remote_handle();
    platform.spawn(Box::pin(work));
    handle
}
