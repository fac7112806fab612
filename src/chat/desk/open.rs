use std::cell::RefCell;
use std::rc::Rc;

use crate::chat::conversation::Conversation;
use crate::state::Name;

/// The conversations that are running. The current one is last, and the others are finishing a reply.
#[derive(Default)]
pub struct Open(RefCell<Vec<Rc<Conversation>>>);

impl Open {
    pub fn current(&self) -> Option<Rc<Conversation>> {
        self.0.borrow().last().cloned()
    }

    pub fn current_id(&self) -> Option<Name> {
        self.current().map(|current| current.id().clone())
    }

    pub fn is_current(&self, id: &str) -> bool {
        self.current_id().is_some_and(|current| *current == *id)
    }

    pub fn find(&self, id: &str) -> Option<Rc<Conversation>> {
        self.0.borrow().iter().find(|open| **open.id() == *id).cloned()
    }

    pub fn is_busy(&self) -> bool {
        self.0.borrow().iter().any(|open| open.is_busy())
    }

    /// Closes those of the others that have come to rest.
    pub fn make_current(&self, current: Rc<Conversation>) {
        self.keep(&|other| other.id() != current.id() && other.is_busy());
        self.0.borrow_mut().push(current);
    }

    pub fn add_behind(&self, conversation: Rc<Conversation>) {
        self.0.borrow_mut().insert(0, conversation);
    }

    /// Without an id, closes them all.
    pub fn close(&self, id: Option<&str>) {
        self.keep(&|open| id.is_some_and(|id| **open.id() != *id));
    }

    /// Closes them all, and gives what `read` makes of each.
    pub fn drain<T>(&self, read: fn(&Conversation) -> T) -> Vec<T> {
        self.0.take().iter().map(|open| read(open)).collect()
    }

    fn keep(&self, is_kept: &dyn Fn(&Conversation) -> bool) {
        self.0.borrow_mut().retain(|open| is_kept(open));
    }
}
