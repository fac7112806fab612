use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use fnv::FnvHashMap;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};

use super::{Cursor, Head, Listing, Storage, Write};
use crate::Result;

/// Storage that lasts as long as any of its clones.
#[derive(Clone, Default)]
pub struct MemoryStorage(Rc<RefCell<FnvHashMap<String, Log>>>);

struct Log {
    head: Head,
    /// From `head.first` on.
    rows: VecDeque<Vec<u8>>,
}

impl MemoryStorage {
    fn apply(&self, write: &Write) -> bool {
        let mut logs = self.0.borrow_mut();
        let log = logs.get_mut(&write.log);
        if log.as_ref().map(|log| log.head.end) != write.expect {
            return false;
        }
        match (log, write.head.clone()) {
            (Some(log), Some(head)) => {
                log.rows.drain(..write.discard.len().min(log.rows.len()));
                log.rows.extend(write.rows.iter().cloned());
                log.head = head;
            }
            (None, Some(head)) => drop(logs.insert(write.log.clone(), Log { head, rows: write.rows.clone().into() })),
            (_, None) => drop(logs.remove(&write.log)),
        }
        true
    }
}

impl Storage for MemoryStorage {
    fn head<'a>(&'a self, log: &'a str) -> LocalBoxFuture<'a, Result<Option<Head>>> {
        ready(Ok(self.0.borrow().get(log).map(|log| log.head.clone()))).boxed_local()
    }

    fn read<'a>(&'a self, log: &'a str, rows: Range<u32>) -> LocalBoxFuture<'a, Result<Vec<Vec<u8>>>> {
        let found = self.0.borrow().get(log).map(|log| {
            let index = |row: u32| (row.saturating_sub(log.head.first) as usize).min(log.rows.len());
            log.rows.range(index(rows.start)..index(rows.end.max(rows.start))).cloned().collect()
        });
        ready(Ok(found.unwrap_or_default())).boxed_local()
    }

    fn write(&self, write: Rc<Write>) -> LocalBoxFuture<'_, Result<bool>> {
        ready(Ok(self.apply(&write))).boxed_local()
    }

    fn list<'a>(&'a self, listing: &'a Listing) -> LocalBoxFuture<'a, Result<Vec<(String, Head)>>> {
        let logs = self.0.borrow();
        let all = logs.iter().map(|(name, log)| (name, &log.head));
        let owned = |(name, head): (&String, &Head)| (name.clone(), head.clone());
        let found = match listing {
            Listing::Prefix(prefix) => all.filter(|(name, _)| name.starts_with(prefix)).map(owned).collect(),
            Listing::Recent { before, limit } => {
                let below = |key| before.as_ref().is_none_or(|Cursor { updated, name }| key < (*updated, name));
                let mut keys: std::collections::BinaryHeap<_> =
                    all.map(|(name, head)| (head.updated, name)).filter(|key| below(*key)).collect();
                std::iter::from_fn(|| keys.pop())
                    .take(*limit as usize)
                    .map(|(_, name)| owned((name, &logs[name].head)))
                    .collect()
            }
        };
        ready(Ok(found)).boxed_local()
    }
}
