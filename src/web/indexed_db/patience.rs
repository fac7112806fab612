//! How long an operation may take. A database that is working through a queue is not stuck.

use std::cell::Cell;

use futures::channel::oneshot;

use crate::web::platform;
use crate::{Code, Error, Result};

/// After this long with no sign of life, the operation is reported as a passing fault, and tried again.
const SILENCE_MS: u32 = 4000;

#[derive(Default)]
pub struct Patience {
    asked: Cell<u64>,
    answered: Cell<u64>,
}

impl Patience {
    pub async fn wait<T>(&self, mut outcome: oneshot::Receiver<Result<T>>) -> Result<T> {
        let ahead = self.asked.replace(self.asked.get() + 1);
        loop {
            let before = self.answered.get();
            match platform().within(SILENCE_MS, &mut outcome).await {
                Some(Ok(result)) => {
                    self.answered.set(self.answered.get() + 1);
                    return result;
                }
                None if before < self.answered.get() && before <= ahead => {}
                _ => {
                    let advice =
                        "IndexedDB does not answer. Another tab may be blocking it: close the site's other tabs.";
                    return Err(Error::new(Code::StorageUnavailable, advice));
                }
            }
        }
    }
}
