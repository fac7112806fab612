//! First come, first served among one saver's writers to a thread.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use fnv::FnvHashMap;

use crate::state::Name;

#[derive(Default)]
pub struct Queues(RefCell<FnvHashMap<Name, Queue>>);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<(u64, Option<Waker>)>,
    issued: u64,
    /// Rises whenever the writer at the front shows that it is getting somewhere.
    progress: u64,
    /// Another saver is waiting for the thread.
    is_wanted: bool,
}

/// A place in a queue, given up when dropped.
pub struct Ticket {
    queues: Rc<Queues>,
    thread: Name,
    number: u64,
}

impl Queues {
    pub fn join(self: &Rc<Self>, thread: &Name) -> Ticket {
        let mut queues = self.0.borrow_mut();
        let queue = queues.entry(thread.clone()).or_default();
        queue.issued += 1;
        queue.waiting.push_back((queue.issued, None));
        Ticket { queues: self.clone(), thread: thread.clone(), number: queue.issued }
    }

    /// `None` if nobody is writing the thread.
    pub fn progress(&self, thread: &str) -> Option<u64> {
        self.0.borrow().get(thread).map(|queue| queue.progress)
    }

    /// Notes that another saver is waiting, and says whether this one is writing.
    pub fn want(&self, thread: &str) -> bool {
        self.0.borrow_mut().get_mut(thread).map(|queue| queue.is_wanted = true).is_some()
    }

    pub fn advance(&self, thread: &str) {
        if let Some(queue) = self.0.borrow_mut().get_mut(thread) {
            queue.progress += 1;
        }
    }
}

impl Ticket {
    /// Whether another saver has asked for the thread since this was last called.
    pub fn take_wanted(&self) -> bool {
        self.queues.0.borrow_mut().get_mut(&self.thread).is_some_and(|queue| std::mem::take(&mut queue.is_wanted))
    }

    pub async fn turn(&self) {
        poll_fn(|context| {
            let mut queues = self.queues.0.borrow_mut();
            let behind_another = queues.get_mut(&self.thread).and_then(|queue| {
                let place = queue.waiting.binary_search_by_key(&self.number, |(number, _)| *number).ok()?;
                queue.waiting.get_mut(place).filter(|_| place > 0)
            });
            behind_another.map_or(Poll::Ready(()), |(_, waker)| {
                *waker = Some(context.waker().clone());
                Poll::Pending
            })
        })
        .await
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut queues = self.queues.0.borrow_mut();
        let Some(queue) = queues.get_mut(&self.thread) else { return };
        if let Ok(place) = queue.waiting.binary_search_by_key(&self.number, |(number, _)| *number) {
            queue.waiting.remove(place);
            queue.progress += u64::from(place == 0);
        }
        match queue.waiting.front() {
            Some((_, Some(waker))) => waker.wake_by_ref(),
            Some(_) => {}
            None => drop(queues.remove(&self.thread)),
        }
    }
}
