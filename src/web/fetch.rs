use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use gloo_net::http::Headers;
use js_sys::{Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, ReadableStreamReadResult, RequestInit, RequestMode};

use super::bridge::caught;
use crate::llm::{Http, Request, Response};

#[wasm_bindgen]
extern "C" {
    /// gloo-net's own `send` makes two `Request`s for `fetch` to copy, and panics on a rejection that is not an `Error`.
    #[wasm_bindgen(catch, js_name = fetch)]
    fn global_fetch(url: &str, init: &RequestInit) -> Result<Promise, JsValue>;
}

/// The global `fetch`, or a function in its place. See `Send` in `www/api/models/crossing.ts`.
pub struct Fetch(pub Option<Function>);

/// Aborts its request when it is dropped.
struct Unfinished(Option<AbortController>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortController::abort);
    }
}

fn describe(thrown: JsValue) -> String {
    caught(thrown).message().trim_end_matches('.').into()
}

impl Fetch {
    async fn send(&self, url: &str, init: &RequestInit) -> Result<gloo_net::http::Response, String> {
        let sent = match &self.0 {
            Some(fetch) => fetch.call2(&JsValue::UNDEFINED, &url.into(), init).map(JsCast::unchecked_into),
            None => global_fetch(url, init),
        };
        // The cause would quote a URL that is not valid, which can hold a secret.
        let fail = |thrown| match web_sys::Request::new_with_str(url) {
            Ok(_) => describe(thrown),
            Err(_) => "its URL is not valid here".into(),
        };
        let response = JsFuture::from(sent.map_err(fail)?).await.map_err(fail)?;
        Ok(response.dyn_into::<web_sys::Response>().map_err(|_| "fetch did not give a Response")?.into())
    }
}

impl Http for Fetch {
    fn post(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, String>> {
        Box::pin(async move {
            let (init, headers) = (RequestInit::new(), Headers::new());
            let controller = AbortController::new().map_err(describe)?;
            request.headers.iter().for_each(|(name, value)| headers.set(name, value));
            init.set_method("POST");
            init.set_headers(&headers.into_raw());
            // Text would be decoded here only for `fetch` to encode it again.
            init.set_body(&Uint8Array::from(request.body.as_bytes()));
            init.set_signal(Some(&controller.signal()));
            let unfinished = Unfinished(Some(controller));
            let response = self.send(&request.url, &init).await?;
            let reader =
                response.body().map(|body| ReadableStreamDefaultReader::new(&body)).transpose().map_err(describe)?;
            let chunks = stream::try_unfold((reader, unfinished), async |(reader, mut unfinished)| {
                let Some(open) = &reader else { return Ok(None) };
                let chunk: ReadableStreamReadResult =
                    JsFuture::from(open.read()).await.map_err(describe)?.unchecked_into();
                let bytes = chunk.get_value().dyn_ref().map(Uint8Array::to_vec);
                unfinished.0.take_if(|_| bytes.is_none());
                Ok(bytes.map(|bytes| (bytes, (reader, unfinished))))
            });
            let headers = if response.ok() { Vec::new() } else { response.headers().entries().collect() };
            Ok(Response { status: response.status(), headers, body: chunks.boxed_local() })
        })
    }

    fn is_reachable<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, bool> {
        let init = RequestInit::new();
        init.set_mode(RequestMode::NoCors);
        Box::pin(async move { self.send(url, &init).await.is_ok() })
    }
}
