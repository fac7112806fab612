//! Waiting for IndexedDB. A transaction stays active as long as nothing else is awaited.

use futures::channel::oneshot;
use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::{Event, IdbRequest, IdbRequestReadyState, IdbTransaction};

/// Fails with the exception.
pub type Attempt<T> = Result<T, JsValue>;

/// Whether the one event that reaches the handler is the `wanted` one.
async fn hear(wanted: &'static str, listen: &dyn Fn(Option<&Function>)) -> bool {
    let (sender, heard) = oneshot::channel();
    listen(Some(Closure::once_into_js(move |event: Event| _ = sender.send(event.type_() == wanted)).unchecked_ref()));
    heard.await == Ok(true)
}

/// Requests are answered in order, so after this, those before it have their results too.
pub async fn answer(request: &IdbRequest) -> Attempt<JsValue> {
    if request.ready_state() == IdbRequestReadyState::Pending {
        hear("success", &|handler| {
            request.set_onsuccess(handler);
            request.set_onerror(handler);
        })
        .await;
    }
    request.error()?.map_or_else(|| request.result(), |exception| Err(exception.into()))
}

pub async fn completion(transaction: &IdbTransaction) -> Attempt<()> {
    let listen = |handler: Option<&Function>| {
        transaction.set_oncomplete(handler);
        transaction.set_onabort(handler);
    };
    if hear("complete", &listen).await { Ok(()) } else { Err(transaction.error().into()) }
}
