//! Numbers to and from decimal text. Exact conversion takes large tables, so in wasm
//! it is left to the JS engine, which has them already.

#[cfg(target_arch = "wasm32")]
pub use js_sys::parse_float as read;

#[cfg(target_arch = "wasm32")]
pub fn write(number: f64) -> String {
    js_sys::JSON::stringify(&number.into()).map(String::from).unwrap_or_default()
}

#[cfg(not(target_arch = "wasm32"))]
pub fn read(text: &str) -> f64 {
    text.parse().unwrap_or(f64::NAN)
}

#[cfg(not(target_arch = "wasm32"))]
pub fn write(number: f64) -> String {
    serde_json::to_string(&number).unwrap_or_default()
}
