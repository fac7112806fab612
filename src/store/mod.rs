//! Long-term values shared between threads. Each item is a log with no rows, whose summary is the item.

mod filter;

use std::collections::BinaryHeap;
use std::rc::Rc;

use fnv::FnvHashSet;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::fail;
use crate::journal::{Backend, Head, Listing, Position, Storage, Write, row};
use crate::platform::Platform;
use crate::state::Json;

/// Ends each label in a log's name. A label cannot contain it.
const SEPARATOR: char = '.';
/// Stands between the namespace and the key. It sorts apart from every label.
const KEY_MARK: &str = ".";

#[derive(Clone)]
pub struct Store(Backend);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    namespace.iter().map(|label| format!("{label}{SEPARATOR}")).collect()
}

fn log_of(namespace: &[String], key: &str) -> Result<String> {
    if namespace.is_empty() || namespace.iter().any(|label| label.is_empty() || label.chars().any(|c| c == SEPARATOR)) {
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
        Self(Backend { storage, platform })
    }

    pub async fn get(&self, namespace: &[String], key: &str) -> Result<Option<Item>> {
        let log = log_of(namespace, key)?;
        self.0.head(&log).await?.map(|head| item_of(&log, &head)).transpose()
    }

    pub async fn put(&self, namespace: &[String], key: &str, json: &str) -> Result<()> {
        let log = log_of(namespace, key)?;
        loop {
            let old = self.0.head(&log).await?;
            let now = self.0.platform.now();
            let created = old.as_ref().map(|head| item_of(&log, head)).transpose()?.map_or(now, |item| item.created);
            let item = Item {
                namespace: namespace.to_vec(),
                key: key.into(),
                value: json.into(),
                created,
                updated: now.max(created),
            };
            let end = Position { row: 0, ..self.0.new_log() };
            let head = Head { end, first: 0, updated: now, summary: row::seal(end, &row::encode(&item, Vec::new())) };
            let write = Write {
                log: log.clone(),
                expect: old.map(|head| head.end),
                discard: 0..0,
                rows: Vec::new(),
                head: Some(head),
            };
            if self.0.write(write).await? {
                return Ok(());
            }
        }
    }

    pub async fn delete(&self, namespace: &[String], key: &str) -> Result<()> {
        self.0.delete(&log_of(namespace, key)?).await
    }

    /// The items under `prefix` that pass `filter`, oldest first. A filter maps a field to a value
    /// or to operators, as in `{ "cents": { "$gte": 400 } }`.
    pub async fn search(&self, prefix: &[String], filter: &Json) -> Result<Vec<Item>> {
        let mut found = Vec::new();
        for (log, head) in self.0.list(&Listing::Prefix(prefix_of(prefix))).await? {
            let item = item_of(&log, &head)?;
            if item.namespace.starts_with(prefix) && filter::passes(&item.value, filter)? {
                found.push(item);
            }
        }
        Ok(sorted(found.into_iter().map(|item| (item.created, item))).into_iter().map(|(_, item)| item).collect())
    }

    pub async fn namespaces(&self, wanted: &Namespaces) -> Result<Vec<Vec<String>>> {
        let fixed = wanted.prefix.iter().take_while(|label| *label != "*").count();
        let matches = |labels: Option<&[&str]>, pattern: &[String]| {
            labels.is_some_and(|labels| {
                labels.iter().zip(pattern).all(|(label, wanted)| wanted == "*" || label == wanted)
            })
        };
        let logs = self.0.list(&Listing::Prefix(prefix_of(&wanted.prefix[..fixed]))).await?;
        // A log's name gives its namespace, so no item is read.
        let ending = format!("{SEPARATOR}{KEY_MARK}");
        let names: FnvHashSet<_> = logs.iter().filter_map(|(log, _)| Some(log.split_once(&ending)?.0)).collect();
        let all = names.into_iter().map(|name| name.split(SEPARATOR).collect::<Vec<_>>());
        let mut namespaces = sorted(all.filter(|namespace| {
            let last = namespace.len().checked_sub(wanted.suffix.len()).map(|start| &namespace[start..]);
            matches(namespace.get(..wanted.prefix.len()), &wanted.prefix) && matches(last, &wanted.suffix)
        }));
        namespaces.iter_mut().for_each(|namespace| namespace.truncate(wanted.max_depth.unwrap_or(usize::MAX)));
        namespaces.dedup();
        Ok(namespaces.into_iter().map(|labels| labels.into_iter().map(String::from).collect()).collect())
    }
}

/// A heap sort, which takes far less code than the standard one.
fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut heap = BinaryHeap::new();
    items.for_each(|item| heap.push(item));
    heap.into_sorted_vec()
}
