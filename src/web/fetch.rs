use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use js_sys::{Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, ReadableStreamReadResult, RequestMode};

use super::bridge::caught;
use crate::llm::{Http, Request, Response};

#[wasm_bindgen]
extern "C" {
    /// gloo-net's own `send` panics if a page's wrapper around `fetch` rejects with anything but an `Error`.
    #[wasm_bindgen(catch, js_name = fetch)]
    fn global_fetch(request: &web_sys::Request) -> Result<Promise, JsValue>;
}

/// The global `fetch`, or a function that takes a `Request` in its place.
pub struct Fetch(pub Option<Function>);

struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn describe(thrown: JsValue) -> String {
    caught(thrown).message().trim_end_matches('.').into()
}

impl Fetch {
    async fn send(
        &self,
        request: Result<gloo_net::http::Request, gloo_net::Error>,
    ) -> Result<gloo_net::http::Response, String> {
        // The cause would quote the URL, which can hold a secret.
        let request = web_sys::Request::from(request.map_err(|_| "its URL is not valid here")?);
        let sent = match &self.0 {
            Some(fetch) => fetch.call1(&JsValue::UNDEFINED, &request).map(JsCast::unchecked_into),
            None => global_fetch(&request),
        };
        let response = JsFuture::from(sent.map_err(describe)?).await.map_err(describe)?;
        Ok(response.dyn_into::<web_sys::Response>().map_err(|_| "fetch did not give a Response")?.into())
    }
}

impl Http for Fetch {
    fn post(&self, Request { url, headers, body, .. }: Request) -> LocalBoxFuture<'_, Result<Response, String>> {
        Box::pin(async move {
            let abort = AbortOnDrop(AbortController::new().map_err(describe)?);
            let request = gloo_net::http::Request::post(&url).abort_signal(Some(&abort.0.signal()));
            let request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
            let response = self.send(request.body(body)).await?;
            let reader =
                response.body().map(|body| ReadableStreamDefaultReader::new(&body)).transpose().map_err(describe)?;
            let chunks = stream::try_unfold((reader, abort), async |(reader, abort)| {
                let Some(open) = &reader else { return Ok(None) };
                let chunk: ReadableStreamReadResult =
                    JsFuture::from(open.read()).await.map_err(describe)?.unchecked_into();
                Ok(chunk.get_value().dyn_ref().map(Uint8Array::to_vec).map(|bytes| (bytes, (reader, abort))))
            });
            Ok(Response {
                status: response.status(),
                headers: response.headers().entries().collect(),
                body: chunks.boxed_local(),
            })
        })
    }

    fn is_reachable<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, bool> {
        Box::pin(
            async move { self.send(gloo_net::http::Request::get(url).mode(RequestMode::NoCors).build()).await.is_ok() },
        )
    }
}
