//! The ends of the threads that were used last.

use std::cell::RefCell;

use super::reader::Tail;
use crate::state::Name;

const CACHED_THREADS: usize = 64;

/// The least recently used first.
#[derive(Default)]
pub struct Cache(RefCell<Vec<Cached>>);

struct Cached {
    thread: Name,
    tail: Tail,
    /// A peer has said that it changed the thread.
    is_outdated: bool,
}

impl Cache {
    pub fn take(&self, thread: &str) -> Option<Tail> {
        self.take_if(thread, |_| true)
    }

    /// Takes the tail if, as far as is known, it is still the end of a thread that nobody is writing.
    pub fn take_if_free(&self, thread: &str) -> Option<Tail> {
        self.take_if(thread, |cached| !cached.is_outdated && cached.tail.summary.owner.is_none())
    }

    fn take_if(&self, thread: &str, suits: fn(&Cached) -> bool) -> Option<Tail> {
        let mut all = self.0.borrow_mut();
        let index = all.iter().rposition(|cached| *cached.thread == *thread && suits(cached))?;
        Some(all.remove(index).tail)
    }

    pub fn keep(&self, thread: &Name, tail: Tail) {
        self.take(thread);
        let mut all = self.0.borrow_mut();
        if all.len() == CACHED_THREADS {
            all.remove(0);
        }
        all.push(Cached { thread: thread.clone(), tail, is_outdated: false });
    }

    /// An empty name stands for any thread.
    pub fn outdate(&self, thread: &str) {
        for cached in self.0.borrow_mut().iter_mut() {
            cached.is_outdated |= thread.is_empty() || *cached.thread == *thread;
        }
    }
}
