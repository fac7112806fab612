use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use futures::{FutureExt, StreamExt};

use crate::state::stable_hash;

/// The network. Dropping a future or a body cancels its request. An error says what went wrong.
pub trait Http {
    fn post(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, String>>;

    /// Whether anything answers at `url`, even with a response that a page may not read.
    fn is_reachable<'a>(&'a self, _url: &'a str) -> LocalBoxFuture<'a, bool> {
        async { false }.boxed_local()
    }
}

#[derive(Clone)]
pub struct Request {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// The idempotency key of the task that asks.
    pub task: String,
}

impl Request {
    /// The same for every repeat of this request.
    pub fn key(&self) -> String {
        format!("{}-{:016x}", self.task, stable_hash(&[&self.body]))
    }
}

pub struct Response {
    pub status: u16,
    /// With names in lower case. Only those of a failure are read.
    pub headers: Vec<(String, String)>,
    pub body: LocalBoxStream<'static, Result<Vec<u8>, String>>,
}

const MAX_TEXT_BYTES: usize = 1 << 20;

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.trim())
    }

    /// The body, or its first megabyte.
    pub async fn text(&mut self) -> Result<String, String> {
        let mut bytes = Vec::new();
        while bytes.len() < MAX_TEXT_BYTES
            && let Some(chunk) = self.body.next().await
        {
            bytes.extend(chunk?);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
