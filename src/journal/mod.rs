//! A thread is an append-only log of records. `docs/storage.md` gives the format.

mod archive;
mod cache;
mod directory;
mod lease;
mod memory;
mod peers;
mod queue;
mod reader;
mod record;
mod recovery;
mod retention;
pub(crate) mod row;
mod saver;
mod segment;
mod storage;
mod writer;

pub use lease::Leases;
pub use memory::MemoryStorage;
pub use peers::{Listener, Notice, Peers, Watch};
pub(crate) use reader::{Located, Reader};
pub(crate) use record::{Change, Checkpoint, Note, Outcome, Patch, Plan, PlannedTask, Question, StoredWrite};
pub use record::{CheckpointId, Failure, Source, Status};
pub use retention::Retention;
pub(crate) use saver::Access;
pub use saver::{Saver, SaverOptions, ThreadInfo};
pub(crate) use segment::{Entry, Values};
pub(crate) use storage::Backend;
pub use storage::{Cursor, Head, Listing, Position, Storage, Write};
pub(crate) use writer::Writer;
