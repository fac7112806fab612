//! Long-term values shared between threads. Each item is a log with no rows, whose summary is the item.

mod filter;

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::fail;
use crate::journal::{Backend, Head, Listing, Position, Storage, Write, row};
use crate::platform::Platform;
use crate::state::{Json, Name};

/// Ends each label in a log's name. A label cannot contain it.
const SEPARATOR: char = '.';
/// Stands between the namespace and the key. It sorts apart from every label.
const KEY_MARK: &str = ".";

const USUAL_NAME_BYTES: usize = 64;
/// Items that are made within one millisecond still have an order.
const RANKS_A_MS: u64 = 1000;

#[derive(Clone)]
pub struct Store {
    backend: Backend,
    last_rank: Rc<Cell<u64>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub namespace: Vec<String>,
    pub key: String,
    /// JSON text.
    pub value: String,
    pub created: u64,
    pub updated: u64,
}

/// Which namespaces to list. The label `*` matches any.
#[derive(Default)]
pub struct Namespaces {
    pub prefix: Vec<String>,
    pub suffix: Vec<String>,
    pub max_depth: Option<usize>,
}

fn prefix_of(namespace: &[String]) -> String {
    let mut prefix = String::with_capacity(USUAL_NAME_BYTES);
    for label in namespace {
        prefix += label;
        prefix.push(SEPARATOR);
    }
    prefix
}

fn log_of(namespace: &[String], key: &str) -> Result<String> {
    if namespace.is_empty() || namespace.iter().any(|label| label.is_empty() || label.contains([SEPARATOR])) {
        return Err(fail!(
            InvalidArgument,
            "A namespace needs at least one label, and no label may be empty or contain \"{SEPARATOR}\"."
        ));
    }
    Ok(prefix_of(namespace) + KEY_MARK + key)
}

fn item_of(log: &str, head: &Head) -> Result<Item> {
    row::decode(head.end, &head.summary)
        .map_err(|fault| fault.at(&format!("Stored item \"{log}\""), "Delete it to go on."))
}

impl Store {
    /// The storage must not also hold threads.
    pub fn new(storage: Rc<dyn Storage>, platform: Rc<dyn Platform>) -> Self {
        Self { backend: Backend { storage, platform }, last_rank: Rc::default() }
    }

    pub async fn get(&self, namespace: &[String], key: &str) -> Result<Option<Item>> {
        let log = log_of(namespace, key)?;
        self.backend.head(&log).await?.map(|head| item_of(&log, &head)).transpose()
    }

    pub async fn put(&self, namespace: &[String], key: &str, json: &str) -> Result<()> {
        let log = Name::from(log_of(namespace, key)?);
        let rank = (self.backend.platform.now() * RANKS_A_MS).max(self.last_rank.get() + 1);
        self.last_rank.set(rank);
        loop {
            let old = self.backend.head(&log).await?;
            let now = self.backend.platform.now();
            let created = old.as_ref().map(|head| item_of(&log, head)).transpose()?.map_or(now, |item| item.created);
            let item = Item {
                namespace: namespace.to_vec(),
                key: key.into(),
                value: json.into(),
                created,
                updated: now.max(created),
            };
            let end = Position { row: 0, ..self.backend.new_log() };
            let summary = row::seal(end, &row::encode(&item, Vec::with_capacity(json.len() + USUAL_NAME_BYTES)));
            let head = Head { end, first: 0, updated: old.as_ref().map_or(rank, |old| old.updated), summary };
            let write = Write {
                log: log.clone(),
                expect: old.map(|head| head.end),
                discard: 0..0,
                rows: Vec::new(),
                head: Some(head),
            };
            if self.backend.write(write).await? {
                return Ok(());
            }
        }
    }

    pub async fn delete(&self, namespace: &[String], key: &str) -> Result<()> {
        self.backend.delete(&log_of(namespace, key)?).await
    }

    /// A page of the items under `prefix` that pass `filter`, oldest first. A filter maps a field to a
    /// value or to operators, as in `{ "cents": { "$gte": 400 } }`.
    pub async fn search(&self, prefix: &[String], filter: &Json, page: Range<usize>) -> Result<Vec<Item>> {
        let logs = self.backend.list(&Listing::Prefix(prefix_of(prefix))).await?;
        // Only those that are taken from the heap are put in order, and read.
        let ages = logs.iter().enumerate().map(|(place, (log, head))| Reverse((head.updated, &**log, place)));
        let (mut by_age, mut found) = (BinaryHeap::from_iter(ages), Vec::new());
        while found.len() < page.end
            && let Some(Reverse((_, log, place))) = by_age.pop()
        {
            let item = item_of(log, &logs[place].1)?;
            if item.namespace.starts_with(prefix) && filter::passes(&item.value, filter)? {
                found.push(item);
            }
        }
        found.drain(..page.start.min(found.len()));
        Ok(found)
    }

    pub async fn namespaces(&self, wanted: &Namespaces) -> Result<Vec<Vec<String>>> {
        let fixed = wanted.prefix.iter().take_while(|label| *label != "*").count();
        let matches = |labels: Option<&[&str]>, pattern: &[String]| {
            labels.is_some_and(|labels| {
                labels.iter().zip(pattern).all(|(label, wanted)| wanted == "*" || label == wanted)
            })
        };
        let logs = self.backend.list(&Listing::Prefix(prefix_of(&wanted.prefix[..fixed]))).await?;
        // A log's name gives its namespace, so no item is read. Most have that of the one before.
        let (mut namespaces, mut last) = (Vec::new(), None);
        for (log, _) in &logs {
            if last.is_some_and(|last| log.starts_with(last)) {
                continue;
            }
            let mut labels: Vec<_> = log.split(SEPARATOR).take_while(|label| !label.is_empty()).collect();
            last = log.get(..labels.iter().map(|label| label.len() + 1).sum::<usize>() + KEY_MARK.len());
            let ending = labels.len().checked_sub(wanted.suffix.len()).map(|start| &labels[start..]);
            if matches(labels.get(..wanted.prefix.len()), &wanted.prefix) && matches(ending, &wanted.suffix) {
                labels.truncate(wanted.max_depth.unwrap_or(usize::MAX));
                namespaces.push(labels);
            }
        }
        namespaces.sort_unstable();
        namespaces.dedup();
        Ok(namespaces.into_iter().map(|labels| labels.into_iter().map(String::from).collect()).collect())
    }
}
