//! Naming a provider's failures, which have no common shape.

use super::{Response, http_date};
use crate::state::{Json, mentions};
use crate::{Code, Error};

const OVERFLOW_SIGNS: [&str; 9] = [
    "context_length_exceeded",
    "exceed_context_size_error",
    "maximum context length",
    "exceeds the available context size",
    "context size has been exceeded",
    "exceeds the maximum number of tokens allowed",
    "prompt is too long",
    "exceed context limit",
    "request_too_large",
];
const QUOTA_SIGNS: [&str; 5] =
    ["insufficient_quota", "credit_balance_exhausted", "_spend_limit_", "_usage_limit_", "credit balance is too low"];
const MAX_QUOTED_CHARS: usize = 500;
/// A relay was refused by its provider. The caller can change nothing, so it gets no advice.
const FAILED_DEPENDENCY: u16 = 424;

/// The detail of a model's error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Failure {
    pub status: Option<u16>,
    pub is_retryable: bool,
    pub retry_after_ms: Option<u32>,
}

impl Failure {
    pub(super) fn passing(code: Code, message: String) -> Error {
        Error::new(code, message).with_detail(Self { is_retryable: true, ..Self::default() })
    }

    pub(super) fn of_response(response: &Response, body: &str, now: u64) -> Error {
        let code = classify(Some(response.status), body);
        let is_retryable = match response.header("x-should-retry") {
            Some(verdict @ ("true" | "false")) => verdict == "true",
            _ => is_passing(code),
        };
        let detail =
            Self { status: Some(response.status), is_retryable, retry_after_ms: retry_after_ms(response, now) };
        let advice = if response.status == FAILED_DEPENDENCY { "" } else { advice(code) };
        let message = format!("The model's server answered {}: {} {advice}", response.status, quote(body));
        Error::new(code, message.trim_end()).with_detail(detail)
    }

    /// An error that came under status 200.
    pub(super) fn in_stream(body: &str) -> Error {
        let code = classify(None, body);
        let detail = Self { is_retryable: is_passing(code), ..Self::default() };
        Error::new(code, format!("The model failed in mid-reply: {} {}", quote(body), advice(code))).with_detail(detail)
    }
}

fn is_passing(code: Code) -> bool {
    matches!(code, Code::ModelRateLimit | Code::ModelOverloaded | Code::ModelServer)
}

/// The error object, out of any array or envelope.
fn unwrap(body: &str) -> Json {
    let json = Json::parse(body).unwrap_or_default();
    let json = json.items().first().unwrap_or(&json);
    json.get("error").unwrap_or(json).clone()
}

fn classify(status: Option<u16>, body: &str) -> Code {
    let (error, text) = (unwrap(body), body.to_ascii_lowercase());
    let says = |signs: &[&str]| signs.iter().any(|sign| mentions(&text, sign));
    let named_status = match error["type"].text() {
        "invalid_request_error" => 400,
        "authentication_error" | "permission_error" => 401,
        "rate_limit_error" => 429,
        _ => 500,
    };
    let inner_status =
        error["code"].as_count().or_else(|| error["code"].text().parse().ok()).filter(|code| (400..600).contains(code));
    match status.map(usize::from).or(inner_status).unwrap_or(named_status) {
        _ if says(&OVERFLOW_SIGNS) => Code::ModelContextLength,
        _ if says(&QUOTA_SIGNS) => Code::ModelQuota,
        _ if says(&["overloaded_error"]) => Code::ModelOverloaded,
        401 | 403 => Code::ModelAuth,
        402 => Code::ModelQuota,
        400 | 404 if says(&["model_not_found", "not a valid model", "invalid model"]) => Code::ModelNotFound,
        404 if mentions(&error.as_str().unwrap_or(error["message"].text()).to_ascii_lowercase(), "model") => {
            Code::ModelNotFound
        }
        404 | 405 => Code::ModelWrongUrl,
        413 => Code::ModelContextLength,
        429 => Code::ModelRateLimit,
        503 | 529 => Code::ModelOverloaded,
        408 | 409 | 500.. => Code::ModelServer,
        _ => Code::ModelBadRequest,
    }
}

fn advice(code: Code) -> &'static str {
    match code {
        Code::ModelAuth => "Check apiKey.",
        Code::ModelNotFound => "Check the model's name.",
        Code::ModelWrongUrl => "Check baseUrl, which usually ends in /v1, and protocol.",
        Code::ModelContextLength => "Send fewer or shorter messages.",
        Code::ModelQuota => "Check the account's credit and limits.",
        _ if is_passing(code) => "Try again later.",
        _ => "Change the request.",
    }
}

/// Cut at a space, so that no part of a key is left for redaction to miss.
fn quote(body: &str) -> String {
    let error = unwrap(body);
    let text = error.as_str().or(error["message"].as_str()).unwrap_or(body).trim();
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => text[..end].rsplit_once(' ').map_or("", |(kept, _)| kept).to_owned() + "…",
        None => text.to_owned(),
    }
}

fn retry_after_ms(response: &Response, now: u64) -> Option<u32> {
    let number = |text: &str| Json::parse(text).ok()?.as_f64().filter(|number| *number >= 0.0);
    let until = |text: &str| Some(http_date::parse(text)?.saturating_sub(now) as f64);
    let after = || {
        response
            .header("retry-after")
            .and_then(|text| number(text).map(|seconds| seconds * 1000.0).or_else(|| until(text)))
    };
    response.header("retry-after-ms").and_then(number).or_else(after).map(|ms| ms as u32)
}
