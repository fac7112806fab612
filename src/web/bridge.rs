//! Errors and promises, as they cross between Rust and JS.

use std::cell::OnceCell;

use futures::future::LocalBoxFuture;
use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

use crate::error::fail;
use crate::state::Json;
use crate::{Code, Error, Result};

#[wasm_bindgen]
extern "C" {
    /// What the JS side lends to Rust. See `www/api/bridge.ts`.
    pub type Bridge;

    #[wasm_bindgen(method)]
    fn describe(this: &Bridge, thrown: &JsValue) -> Description;
    #[wasm_bindgen(method)]
    fn error(this: &Bridge, code: &str, message: &str, detail: JsValue) -> JsValue;
    #[wasm_bindgen(method)]
    fn panicked(this: &Bridge, message: &str);

    type Description;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Description) -> String;
    #[wasm_bindgen(method, getter)]
    fn message(this: &Description) -> String;
    #[wasm_bindgen(method, getter, js_name = isParentCommand)]
    fn is_parent_command(this: &Description) -> bool;
    #[wasm_bindgen(method, getter, js_name = isAborted)]
    fn is_aborted(this: &Description) -> bool;
}

thread_local! {
    static BRIDGE: OnceCell<Bridge> = const { OnceCell::new() };
}

/// Called once, before anything else.
#[wasm_bindgen]
pub fn connect(bridge: Bridge) {
    BRIDGE.with(|cell| drop(cell.set(bridge)));
    std::panic::set_hook(Box::new(|panic| with_bridge(|bridge| bridge.panicked(&panic.to_string()))));
}

/// A panic is a trap that leaves promises unsettled, so JS has to reject them. In a pruned wasm,
/// every panic calls this in place of the hook.
#[wasm_bindgen]
pub fn crash() {
    with_bridge(|bridge| bridge.panicked(""));
}

pub fn with_bridge<T>(work: impl FnOnce(&Bridge) -> T) -> T {
    BRIDGE.with(|cell| work(cell.get().expect_throw("connect was not called")))
}

pub fn array(items: &mut dyn Iterator<Item = JsValue>) -> JsValue {
    items.collect::<Array>().into()
}

pub fn list<T>(items: impl IntoIterator<Item = T>, convert: impl FnMut(T) -> JsValue) -> JsValue {
    array(&mut items.into_iter().map(convert))
}

pub fn json(text: &str) -> Result<Json> {
    Json::parse_lossy(text).map_err(|cause| fail!(InvalidArgument, "A value cannot be read: {cause}."))
}

/// Keeps what was thrown, so that the caller gets the same object.
pub fn caught(thrown: JsValue) -> Error {
    let description = with_bridge(|bridge| bridge.describe(&thrown));
    let code = if description.is_parent_command() {
        Code::ParentCommand
    } else if description.is_aborted() {
        Code::Aborted
    } else {
        Code::Node
    };
    Error::new(code, description.message()).with_name(description.name()).with_detail(thrown)
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        if let Some(thrown) = error.detail::<JsValue>() {
            return thrown.clone();
        }
        let several = error.detail::<Vec<Error>>().map(|errors| list(errors, |error| error.clone().into()));
        with_bridge(|bridge| bridge.error(error.code().as_str(), error.message(), several.into()))
    }
}

pub fn promise(work: impl Future<Output = Result<JsValue>> + 'static) -> Promise {
    fn spawn(work: LocalBoxFuture<'static, Result<JsValue>>) -> Promise {
        super::heap::keep_room();
        wasm_bindgen_futures::future_to_promise(async { Ok(work.await?) })
    }
    spawn(Box::pin(work))
}
