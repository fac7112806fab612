use std::rc::Rc;

use super::{Protocol, Request, Settings, anthropic, openai};
use crate::Result;
use crate::error::fail;
use crate::state::{Json, Message};

#[derive(Clone)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Json,
}

#[derive(Clone, Default, PartialEq)]
pub enum ToolChoice {
    #[default]
    Auto,
    None,
    Required,
    Named(String),
}

/// A request, before it is put in a protocol's words.
pub struct Prompt<'a> {
    pub settings: &'a Settings,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    pub choice: &'a ToolChoice,
    /// The JSON Schema that the reply must follow.
    pub schema: Option<&'a Json>,
}

impl Prompt<'_> {
    /// What this provider asked to have sent back with a message of its own.
    pub fn echo<'m>(&self, message: &'m Message) -> &'m Json {
        let echo = &message["additional_kwargs"]["echo"];
        if echo["origin"].text() == self.settings.origin() { echo } else { &Json::Null }
    }
}

/// The request, and what a thinking block in its reply is bound to.
pub fn request(prompt: &Prompt, task: String) -> Result<(Request, String)> {
    let settings = prompt.settings;
    let (body, prefix) = match settings.protocol {
        Protocol::OpenAi => (openai::body(prompt), String::new()),
        Protocol::Anthropic => anthropic::body(prompt),
    };
    let mut fields =
        settings.body.fields().iter().fold(body, |body, (field, value)| body.with(field, value)).fields().to_vec();
    fields.retain(|(_, value)| !value.is_null());
    let body = Json::Object(Rc::new(fields)).to_string();

    // The widget's relay reads only the body and the key.
    let (url, headers) = if cfg!(widget) { Default::default() } else { address(settings)? };
    Ok((Request { url, headers, body, task }, prefix))
}

/// The URL and the headers.
fn address(settings: &Settings) -> Result<(String, Vec<(String, String)>)> {
    let key = settings.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty());
    let mut headers = vec![("content-type", "application/json".to_owned())];
    let path = match settings.protocol {
        Protocol::OpenAi => {
            headers.extend(key.map(|key| ("authorization", format!("Bearer {key}"))));
            "/chat/completions"
        }
        Protocol::Anthropic => {
            headers.extend(key.map(|key| ("x-api-key", key.to_owned())));
            headers.extend([
                ("anthropic-version", "2023-06-01".into()),
                ("anthropic-dangerous-direct-browser-access", "true".into()),
            ]);
            "/messages"
        }
    };
    headers.retain(|(name, _)| !settings.headers.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)));
    let headers: Vec<_> = headers
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .chain(settings.headers.iter().cloned())
        .collect();
    let is_token = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    if let Some((name, _)) =
        headers.iter().find(|(name, value)| !is_token(name) || !value.bytes().all(|byte| (b' '..=b'~').contains(&byte)))
    {
        return Err(fail!(
            InvalidArgument,
            "The \"{name}\" header has a character that HTTP does not allow. If it is the key, paste it again."
        ));
    }
    let (base, query) = settings.base_url.split_at(settings.base_url.find('?').unwrap_or(settings.base_url.len()));
    Ok(([base.trim_end_matches('/'), path, query].concat(), headers))
}
