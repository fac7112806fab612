use std::cell::RefCell;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};

use super::{Cursor, Head, Listing, Storage, Write};
use crate::Result;
use crate::state::Name;

/// Storage that lasts as long as any of its clones.
#[derive(Clone, Default)]
pub struct MemoryStorage(Rc<RefCell<Logs>>);

/// In order of name, and boxed so that an insertion moves little. A `BTreeMap` would be a larger download.
#[derive(Default)]
#[expect(clippy::vec_box)]
struct Logs(Vec<Box<Log>>);

struct Log {
    name: Name,
    head: Head,
    /// From `head.first` on.
    rows: VecDeque<Rc<[u8]>>,
}

impl Logs {
    /// Where the log is, or else where it would go.
    fn place_of(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|log| (*log.name).cmp(name))
    }

    fn get(&self, name: &str) -> Option<&Log> {
        self.place_of(name).ok().map(|place| &*self.0[place])
    }

    fn apply(&mut self, write: &Write) -> bool {
        let place = self.place_of(&write.log);
        if place.ok().map(|place| self.0[place].head.end) != write.expect {
            return false;
        }
        let Some(head) = &write.head else {
            if let Ok(place) = place {
                self.0.remove(place);
            }
            return true;
        };
        let place = place.unwrap_or_else(|place| {
            self.0.insert(place, Box::new(Log { name: write.log.clone(), head: head.clone(), rows: VecDeque::new() }));
            place
        });
        let log = &mut self.0[place];
        log.head = head.clone();
        for _ in 0..write.discard.len().min(log.rows.len()) {
            log.rows.pop_front();
        }
        write.rows.iter().for_each(|row| log.rows.push_back(row.clone()));
        true
    }

    fn list(&self, listing: &Listing) -> Vec<(Name, Head)> {
        let entry = |log: &Log| (log.name.clone(), log.head.clone());
        match listing {
            Listing::Prefix(prefix) => {
                let (Ok(start) | Err(start)) = self.place_of(prefix);
                let count = self.0[start..].partition_point(|log| log.name.starts_with(prefix));
                self.0[start..][..count].iter().map(|log| entry(log)).collect()
            }
            Listing::Recent { before, limit } => {
                let is_below = |log: &Log| {
                    before
                        .as_ref()
                        .is_none_or(|Cursor { updated, name }| (log.head.updated, &*log.name) < (*updated, name))
                };
                let below = self.0.iter().enumerate().filter(|(_, log)| is_below(log));
                let mut keys: BinaryHeap<_> = below.map(|(place, log)| (log.head.updated, place)).collect();
                std::iter::from_fn(|| keys.pop())
                    .take(*limit as usize)
                    .map(|(_, place)| entry(&self.0[place]))
                    .collect()
            }
        }
    }
}

impl Storage for MemoryStorage {
    fn head<'a>(&'a self, log: &'a str) -> LocalBoxFuture<'a, Result<Option<Head>>> {
        ready(Ok(self.0.borrow().get(log).map(|log| log.head.clone()))).boxed_local()
    }

    fn read<'a>(&'a self, log: &'a str, rows: Range<u32>) -> LocalBoxFuture<'a, Result<Vec<Vec<u8>>>> {
        let found = self.0.borrow().get(log).map(|log| {
            let index = |row: u32| (row.saturating_sub(log.head.first) as usize).min(log.rows.len());
            log.rows.range(index(rows.start)..index(rows.end.max(rows.start))).map(|row| row.to_vec()).collect()
        });
        ready(Ok(found.unwrap_or_default())).boxed_local()
    }

    fn write(&self, write: Rc<Write>) -> LocalBoxFuture<'_, Result<bool>> {
        ready(Ok(self.0.borrow_mut().apply(&write))).boxed_local()
    }

    fn list<'a>(&'a self, listing: &'a Listing) -> LocalBoxFuture<'a, Result<Vec<(Name, Head)>>> {
        ready(Ok(self.0.borrow().list(listing))).boxed_local()
    }
}
