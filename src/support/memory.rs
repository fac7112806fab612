//! What is known of a visitor's conversations without opening them, and what a new one is told.

use super::{Drawer, Pending, clip, flag, is_from_shopper, last_question, note_of, tool_result, value_of};
use crate::state::Json;
use crate::store::Store;
use crate::{Result, object};

const RECALLED_OUTCOMES: usize = 10;
/// How far back outcomes are looked for.
const SEARCHED_MESSAGES: usize = 200;
const TITLE_CHARS: usize = 80;

/// An entry for each conversation: `{ id, title, updated, last, outcomes }`.
pub struct Index(Drawer);

impl Index {
    pub fn new(store: &Store) -> Self {
        Self(Drawer::new(store, &["conversations"]))
    }

    /// Newest first.
    pub fn entries(&self) -> Pending<Vec<Json>> {
        let items = self.0.items();
        Box::pin(async {
            let mut entries: Vec<Json> = Vec::new();
            for entry in items.await?.iter().map(value_of) {
                let place = entries.partition_point(|other| other["updated"].as_f64() > entry["updated"].as_f64());
                entries.insert(place, entry);
            }
            Ok(entries)
        })
    }

    /// The entry for a transcript. `None` while it is empty.
    pub fn entry(id: &str, messages: &Json) -> Option<Json> {
        let first = messages.items().first()?;
        let title = messages.items().iter().find(|message| is_from_shopper(message));
        let title = clip(title.map_or("", |message| message["content"].text()), TITLE_CHARS);
        let updated = [last_question(messages), first].into_iter().find_map(|message| flag(message, "at").as_f64());
        let recent = messages.items().iter().rev().take(SEARCHED_MESSAGES);
        let mut outcomes: Vec<_> = recent.filter_map(outcome_of).take(RECALLED_OUTCOMES).collect();
        outcomes.dedup();
        let last = &messages.items().last()?["id"];
        Some(object! { "id": id, "title": title, "updated": updated, "last": last, "outcomes": outcomes })
    }

    pub fn put(&self, entry: &Json) -> Pending {
        self.0.set(entry["id"].text(), entry)
    }

    pub fn remove(&self, id: &str) -> Pending {
        self.0.set(id, &Json::Null)
    }

    /// The last outcomes of the other conversations, newest first.
    pub(super) async fn recall(&self, except: &str) -> Result<Json> {
        let entries = self.entries().await?;
        let others = entries.iter().filter(|entry| entry["id"].text() != except);
        Ok(others.flat_map(|entry| entry["outcomes"].items()).take(RECALLED_OUTCOMES).collect())
    }
}

/// Built from the server's fields alone, so that no model's words outlast their conversation.
fn outcome_of(message: &Json) -> Option<Json> {
    let (note, result) = (note_of(message), tool_result(message));
    let change = |outcome: &str| object! { "request": &note["kind"], "order": &note["order"], "outcome": outcome };
    let seen = |what: &str, field: &str| {
        let names: Json = result[what].items().iter().map(|each| &each[field]).collect();
        (!names.items().is_empty()).then(|| object! { "askedAbout": Json::object([(what, names)]) })
    };
    if note.get("repeats").is_some() {
        None
    } else if note["receipt"].is_object() {
        Some(change("done").with("reference", &note["receipt"]["reference"]))
    } else if note.get("refused").is_some() {
        Some(change("refused by the shop"))
    } else if note["isConfirmed"] == false.into() {
        Some(change("withdrawn"))
    } else if note["ticket"].is_object() {
        Some(object! { "outcome": "handed to a person", "reference": &note["ticket"]["reference"] })
    } else {
        seen("orders", "number").or_else(|| seen("products", "name")).or_else(|| seen("articles", "title"))
    }
}
