//! A JS program's values, as Rust holds them. See `www/api/values/codec.ts`.

use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::bridge::{Bridge, with_bridge};
use crate::state::{Codec, Frozen, Unstorable, Value};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(method, catch)]
    fn capture(this: &Bridge, value: &JsValue, before: &JsValue) -> Result<Option<Captured>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn replay(this: &Bridge, before: &JsValue, patches: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn thaw(this: &Bridge, frozen: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    fn encode(this: &Bridge, frozen: &JsValue) -> JsValue;

    type Captured;
    #[wasm_bindgen(method, getter)]
    fn frozen(this: &Captured) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn patch(this: &Captured) -> JsValue;

    type Refusal;
    #[wasm_bindgen(method, getter)]
    fn path(this: &Refusal) -> String;
    #[wasm_bindgen(method, getter)]
    fn reason(this: &Refusal) -> String;
}

const UNDEFINED: &JsValue = &JsValue::UNDEFINED;

pub fn wrap(value: JsValue) -> Value {
    Value::Host(Rc::new(value))
}

pub fn unwrap(value: &Value) -> &JsValue {
    match value {
        Value::Host(handle) => handle.downcast_ref().unwrap_or(UNDEFINED),
        Value::Data(_) => UNDEFINED,
    }
}

/// Leaves a JS program's values in JS: only patches cross.
pub struct JsCodec;

/// Long text comes as UTF-8.
fn text_of(given: JsValue) -> String {
    given
        .as_string()
        .unwrap_or_else(|| String::from_utf8(given.unchecked_into::<js_sys::Uint8Array>().to_vec()).unwrap_or_default())
}

fn unwrap_frozen(frozen: Option<&Frozen>) -> &JsValue {
    frozen.map_or(UNDEFINED, |frozen| unwrap(&frozen.0))
}

impl Codec for JsCodec {
    fn capture(&self, value: &Value, before: Option<&Frozen>) -> Result<Option<(Frozen, String)>, Unstorable> {
        match with_bridge(|bridge| bridge.capture(unwrap(value), unwrap_frozen(before))) {
            Ok(captured) => Ok(captured.map(|captured| (Frozen(wrap(captured.frozen())), text_of(captured.patch())))),
            Err(thrown) => {
                let refusal: Refusal = thrown.unchecked_into();
                Err(Unstorable { path: refusal.path(), reason: refusal.reason() })
            }
        }
    }

    fn replay(&self, before: Option<&Frozen>, patches: &[&str]) -> Option<Frozen> {
        let frozen = with_bridge(|bridge| bridge.replay(unwrap_frozen(before), &patches.join(",")));
        Some(Frozen(wrap(frozen.ok()?)))
    }

    fn thaw(&self, frozen: &Frozen) -> Option<Value> {
        with_bridge(|bridge| bridge.thaw(unwrap(&frozen.0))).ok().map(wrap)
    }

    fn encode(&self, frozen: &Frozen) -> String {
        text_of(with_bridge(|bridge| bridge.encode(unwrap(&frozen.0))))
    }
}
