//! How long an operation may take. A database that is working through a queue is not stuck.

use std::cell::{Cell, RefCell};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{Either, LocalBoxFuture, Shared, select};

use crate::web::platform;
use crate::{Code, Error, Result};

/// After four seconds with no sign of life, the operation is reported as a passing fault, and tried again.
const TICK_MS: u32 = 500;
const SILENT_TICKS: u32 = 8;

type Tick = Shared<LocalBoxFuture<'static, ()>>;

#[derive(Default)]
pub struct Patience {
    asked: Cell<u64>,
    answered: Cell<u64>,
    /// All operations share one timer, because setting one costs a tenth of a commit.
    tick: RefCell<Option<Tick>>,
}

impl Patience {
    pub async fn wait<T>(&self, mut outcome: oneshot::Receiver<Result<T>>) -> Result<T> {
        let ahead = self.asked.replace(self.asked.get() + 1);
        let (mut seen, mut silent) = (self.answered.get(), 0);
        // The first tick is already under way, so it does not count.
        while silent <= SILENT_TICKS {
            match select(&mut outcome, self.next_tick()).await {
                Either::Left((Ok(result), _)) => {
                    self.answered.set(self.answered.get() + 1);
                    return result;
                }
                Either::Left(_) => break,
                Either::Right(_) => {
                    let before = std::mem::replace(&mut seen, self.answered.get());
                    silent = if before < seen && before <= ahead { 0 } else { silent + 1 };
                }
            }
        }
        let advice = "IndexedDB does not answer. Another tab may be blocking it: close the site's other tabs.";
        Err(Error::new(Code::StorageUnavailable, advice))
    }

    fn next_tick(&self) -> Tick {
        let mut tick = self.tick.borrow_mut();
        tick.take_if(|tick| tick.peek().is_some());
        tick.get_or_insert_with(|| platform().sleep(TICK_MS).shared()).clone()
    }
}
