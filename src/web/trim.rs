//! `trimMessages`, for JS callers.

use js_sys::{Function, Promise};
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::bridge::{caught, list, promise};
use crate::Result;
use crate::error::fail;
use crate::memory::{Trim, trim};
use crate::state::Role;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TrimRequest {
    types: Vec<String>,
    max_tokens: f64,
    keeps_first: bool,
    include_system: bool,
    start_on: Vec<String>,
    end_on: Vec<String>,
}

/// Resolves to the places to keep.
#[wasm_bindgen(js_name = trimMessages)]
pub fn trim_messages(request: JsValue, count: Function) -> Result<Promise> {
    let TrimRequest { types, max_tokens, keeps_first, include_system, start_on, end_on } =
        serde_wasm_bindgen::from_value(request)
            .map_err(|cause| fail!(InvalidArgument, "An option has the wrong type. {cause}"))?;
    let [types, start_on, end_on]: [Vec<_>; 3] = [types, start_on, end_on]
        .map(|tags| tags.iter().map(|tag| Role::from_tag(tag).unwrap_or(Role::Remove)).collect());
    let options = Trim { max_tokens, keeps_first, include_system, start_on, end_on };
    let places = |places: &[usize]| list(places, |place| (*place).into());
    Ok(promise(async move {
        let count = async |selection: &[usize]| {
            let counted: Promise =
                count.call1(&JsValue::UNDEFINED, &places(selection)).map_err(caught)?.unchecked_into();
            let tokens = JsFuture::from(counted).await.map_err(caught)?.as_f64();
            tokens.ok_or_else(|| fail!(InvalidArgument, "tokenCounter must give a number."))
        };
        Ok(places(&trim(&types, &options, count).await?))
    }))
}
