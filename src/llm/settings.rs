use crate::state::{Json, stable_hash};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    OpenAi,
    Anthropic,
}

#[derive(Clone)]
pub struct Settings {
    pub protocol: Protocol,
    /// With its `/v1`.
    pub base_url: String,
    pub model: String,
    pub api_key: Option<String>,
    pub max_retries: u32,
    /// How long the server may send nothing.
    pub silence_ms: u32,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub headers: Vec<(String, String)>,
    /// Fields to add to each request. A null removes one.
    pub body: Json,
}

impl Settings {
    pub fn new(protocol: Protocol, base_url: &str, model: &str) -> Self {
        Self {
            protocol,
            base_url: base_url.trim().trim_end_matches('/').into(),
            model: model.into(),
            api_key: None,
            max_retries: 2,
            silence_ms: 120_000,
            max_tokens: None,
            temperature: None,
            headers: Vec::new(),
            body: Json::Null,
        }
    }

    /// Identifies the provider in stored messages. It is a hash, because a URL can hold a secret.
    pub(super) fn origin(&self) -> String {
        format!("{:08x}", stable_hash(&[&self.base_url, &self.model]) as u32)
    }
}
