//! Tokens by model, as `{ model: { input, output, unmetered } }`, and what they cost.

use crate::object;
use crate::state::{Json, Message, Role};

const COUNTS: [&str; 3] = ["input", "output", "unmetered"];

/// Adds the replies among `messages`. A reply that came with no counts is `unmetered`, which makes the cost unknown.
pub fn add_usage(total: &Json, messages: &[Message]) -> Json {
    let replies = messages
        .iter()
        .filter(|message| message.role() == Role::Ai && !message["response_metadata"]["model_name"].is_null());
    replies.fold(if total.is_object() { total.clone() } else { object! {} }, |total, reply| {
        let usage = &reply["usage_metadata"];
        let counts = object! { "input": &usage["input_tokens"], "output": &usage["output_tokens"], "unmetered": u32::from(usage.is_null()) };
        let model = reply["response_metadata"]["model_name"].text();
        let sum = |field: &str| [&total[model], &counts].iter().filter_map(|counts| counts[field].as_f64()).fold(0.0, |a, b| a + b);
        let sums = Json::object(COUNTS.map(|field| (field, sum(field).into())));
        total.with(model, sums)
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Totals {
    pub input_tokens: f64,
    pub output_tokens: f64,
    /// `None` if a price or a count is missing.
    pub cost: Option<f64>,
}

impl Totals {
    /// `prices` maps a model to `{ input, output }`, each for a million tokens.
    pub fn of(usage: &Json, prices: &Json) -> Self {
        let mut totals = Self { input_tokens: 0.0, output_tokens: 0.0, cost: Some(0.0) };
        for (model, counts) in usage.fields() {
            let [input, output, unmetered] = COUNTS.map(|field| counts[field].as_f64().unwrap_or_default());
            let price = |field: &str| prices[&**model][field].as_f64().filter(|_| unmetered == 0.0);
            let cost = || Some((input * price("input")? + output * price("output")?) / 1e6);
            totals = Self {
                input_tokens: totals.input_tokens + input,
                output_tokens: totals.output_tokens + output,
                cost: totals.cost.zip(cost()).map(|(so_far, more)| so_far + more),
            };
        }
        totals
    }
}
