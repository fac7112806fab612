//! Deletions that the server has yet to hear of.

use std::cell::RefCell;
use std::rc::Rc;

use crate::state::Json;

/// Stands for every conversation.
pub const EVERYTHING: &str = "everything";

/// Keeps an object of times by conversation. A sign-out erases the shelf, so this must be apart from it.
pub trait Deletions {
    fn read(&self) -> Json;
    fn write(&self, times: Json);
}

/// They last as long as the desk.
impl Deletions for RefCell<Json> {
    fn read(&self) -> Json {
        self.borrow().clone()
    }

    fn write(&self, times: Json) {
        self.replace(times);
    }
}

impl dyn Deletions {
    pub(super) fn are_owed(&self) -> bool {
        !self.read().fields().is_empty()
    }

    pub(super) fn include(&self, id: &str) -> bool {
        let times = self.read();
        times.get(id).or(times.get(EVERYTHING)).is_some()
    }

    /// Without an id, of every conversation.
    pub(super) fn add(&self, id: Option<&str>, now: u64) {
        self.write(self.read().with(id.unwrap_or(EVERYTHING), now));
    }

    /// One that has been asked for again since `time` stays.
    pub(super) fn settle(&self, id: &str, time: &Json) {
        let mut left = self.read().fields().to_vec();
        left.retain(|(other, since)| **other != *id || since != time);
        self.write(Json::Object(Rc::new(left)));
    }
}
