//! The one interface that a back end implements.

use std::ops::Range;
use std::rc::Rc;

use futures::future::LocalBoxFuture;

use super::Leases;
use crate::error::fail;
use crate::platform::Platform;
use crate::state::Name;
use crate::{Code, Result};

/// Named logs of opaque rows. Each operation is atomic.
///
/// Fail with [`Code::StorageUnavailable`] if trying again may help, and the journal will.
pub trait Storage {
    fn head<'a>(&'a self, log: &'a str) -> LocalBoxFuture<'a, Result<Option<Head>>>;

    /// The rows that exist in `rows`, in order.
    fn read<'a>(&'a self, log: &'a str, rows: Range<u32>) -> LocalBoxFuture<'a, Result<Vec<Vec<u8>>>>;

    /// Applies the write if the log still ends where it expects, and says whether it did.
    fn write(&self, write: Rc<Write>) -> LocalBoxFuture<'_, Result<bool>>;

    fn list<'a>(&'a self, listing: &'a Listing) -> LocalBoxFuture<'a, Result<Vec<(Name, Head)>>>;

    /// `Some` if it is shared by savers that are not [`Peers`](super::Peers), such as other processes.
    /// A run then shows that it lives by renewing a lease.
    fn leases(&self) -> Option<Leases> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// Tells a log from an earlier one of the same name. It is below 2^53, so a double holds it.
    pub incarnation: u64,
    pub row: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    /// Where the next row goes.
    pub end: Position,
    /// The first row that is kept.
    pub first: u32,
    /// What a listing is ordered by: when a thread was last written, or where an item stands by age.
    pub updated: u64,
    pub summary: Rc<[u8]>,
}

#[derive(Debug)]
pub struct Write {
    pub log: Name,
    /// The log's present end, or `None` if it must not exist.
    pub expect: Option<Position>,
    /// Rows to delete.
    pub discard: Range<u32>,
    /// Rows to add at the present end.
    pub rows: Vec<Rc<[u8]>>,
    /// The new head, or `None` to delete the log.
    pub head: Option<Head>,
}

impl Write {
    pub fn numbered_rows(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (self.expect.map_or(0, |end| end.row)..).zip(self.rows.iter().map(|row| &**row))
    }
}

#[derive(Clone)]
pub enum Listing {
    /// Up to `limit` logs by falling `(updated, name)`, starting below `before`.
    Recent { before: Option<Cursor>, limit: u32 },
    /// Every log whose name starts so.
    Prefix(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub updated: u64,
    pub name: String,
}

const RETRY_DELAYS_MS: [u32; 4] = [20, 100, 400, 1500];

/// A storage, with passing faults retried.
#[derive(Clone)]
pub struct Backend {
    pub storage: Rc<dyn Storage>,
    pub platform: Rc<dyn Platform>,
}

impl Backend {
    async fn retry<'a, T>(&self, attempt: impl Fn() -> LocalBoxFuture<'a, Result<T>>) -> Result<T> {
        let mut delays = RETRY_DELAYS_MS.into_iter();
        loop {
            match (attempt().await, delays.next()) {
                (Err(error), Some(delay)) if error.code() == Code::StorageUnavailable => {
                    self.platform.sleep(delay).await
                }
                (result, _) => return result,
            }
        }
    }

    pub fn new_log(&self) -> Position {
        Position { incarnation: self.platform.random() >> 11, row: 0 }
    }

    pub async fn head(&self, log: &str) -> Result<Option<Head>> {
        self.retry(|| self.storage.head(log)).await
    }

    pub async fn read(&self, log: &str, rows: Range<u32>) -> Result<Vec<Vec<u8>>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.retry(|| self.storage.read(log, rows.clone())).await
    }

    pub async fn list(&self, listing: &Listing) -> Result<Vec<(Name, Head)>> {
        self.retry(|| self.storage.list(listing)).await
    }

    pub async fn write(&self, write: Write) -> Result<bool> {
        let write = Rc::new(write);
        let attempts = std::cell::Cell::new(0);
        let applied = self
            .retry(|| {
                attempts.set(attempts.get() + 1);
                self.storage.write(write.clone())
            })
            .await?;
        if applied || attempts.get() == 1 { Ok(applied) } else { self.was_applied(&write).await }
    }

    /// A retry is refused if the attempt that seemed to fail went through after all.
    async fn was_applied(&self, write: &Write) -> Result<bool> {
        let (Some((number, row)), Some(written)) = (write.numbered_rows().last(), &write.head) else {
            return Ok(false);
        };
        if self.read(&write.log, number..number + 1).await? == [row] {
            return Ok(true);
        }
        match self.head(&write.log).await? {
            // The row has been pruned since, so there is no telling whose it was.
            Some(head) if head.end.incarnation == written.end.incarnation && head.first > number => Err(fail!(
                StorageUnavailable,
                "Storage failed while \"{}\" was being saved, and the save may have gone through. Read the state before repeating it.",
                write.log
            )),
            _ => Ok(false),
        }
    }

    /// Deletes the log unless it has changed since `head`.
    pub async fn delete_at(&self, log: &str, head: &Head) -> Result<bool> {
        let write =
            Write { log: log.into(), expect: Some(head.end), discard: 0..u32::MAX, rows: Vec::new(), head: None };
        self.write(write).await
    }

    pub async fn delete(&self, log: &str) -> Result<()> {
        while let Some(head) = self.head(log).await? {
            if self.delete_at(log, &head).await? {
                break;
            }
        }
        Ok(())
    }
}
