//! How JS aborts a call. See `www/api/abort.ts`.

use std::cell::Cell;

use futures::channel::oneshot;
use futures::future::pending;
use wasm_bindgen::prelude::*;

use crate::Error;
use crate::error::fail;
use crate::platform::Abort;

#[wasm_bindgen]
#[derive(Default)]
pub struct Stopper {
    abort: Abort,
    sender: Cell<Option<oneshot::Sender<Error>>>,
}

#[wasm_bindgen]
impl Stopper {
    /// One that cannot stop costs a run nothing.
    #[wasm_bindgen(constructor)]
    pub fn new(can_stop: bool) -> Self {
        if !can_stop {
            return Self::default();
        }
        let (sender, receiver) = oneshot::channel();
        let abort = Abort::when(async {
            let Ok(reason) = receiver.await else { return pending().await };
            reason
        });
        Self { abort, sender: Some(sender).into() }
    }

    pub fn stop(&self, reason: JsValue) {
        if let Some(sender) = self.sender.take() {
            let _ = sender.send(fail!(Aborted, "The call was aborted.").with_detail(reason));
        }
    }

    pub(super) fn abort(&self) -> Abort {
        self.abort.clone()
    }
}
