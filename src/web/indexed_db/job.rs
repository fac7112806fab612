//! What is asked of the database, and what it answers.

use std::ops::Range;
use std::rc::Rc;

use crate::journal::{Head, Listing, Write};
use crate::state::Name;

pub enum Job {
    Read(Read),
    Write(Rc<Write>),
    /// Empties the inbox into the logs.
    File,
    List(Listing),
}

/// A log's head, and these of its rows.
pub struct Read {
    pub log: String,
    pub rows: Range<u32>,
}

/// Each kind of job fills in its own part.
#[derive(Default)]
pub struct Answer {
    pub head: Option<Head>,
    pub rows: Vec<Vec<u8>>,
    pub is_applied: bool,
    pub listed: Vec<(Name, Head)>,
    /// The inbox had entries, which a listing does not show.
    pub needs_filing: bool,
}

impl Job {
    pub fn shares_transaction_with(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Read(_), Self::Read(_)) | (Self::Write(_), Self::Write(_)))
    }

    pub fn as_read(&self) -> Option<&Read> {
        if let Self::Read(read) = self { Some(read) } else { None }
    }

    pub fn as_write(&self) -> Option<&Write> {
        if let Self::Write(write) = self { Some(write) } else { None }
    }
}
