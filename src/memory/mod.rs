//! What a model is shown of a long conversation, and what is kept between conversations.

mod long_term;
mod summary;
mod tokens;
mod trim;

pub use long_term::LongTerm;
pub use summary::{SummaryPolicy, Window};
pub use tokens::{estimate_messages, estimate_tokens};
pub use trim::{Trim, trim};
