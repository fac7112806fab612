//! An agent's two nodes, for JS callers.

use futures::future::LocalBoxFuture;
use futures::{FutureExt, TryFutureExt};
use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;

use super::bridge::{json, list, promise};
use super::codec::unwrap;
use super::model::{read_call, read_model, read_request};
use super::program::{Call, runtime_of};
use super::stopper::Stopper;
use crate::Result;
use crate::agent::{Answer, Permitted, Policy, Thinker, Toolbox, answer_calls};
use crate::error::fail;
use crate::memory::SummaryPolicy;
use crate::run::Runtime;
use crate::state::{Json, Message, Value};

/// Takes `{ model, messages, state, systemPrompt, notes, summary, maxRounds }`, and resolves to a state update.
#[wasm_bindgen]
pub fn think(
    request: &[u8],
    fetches: &Array,
    ticket: Option<u32>,
    on_token: Option<Function>,
    stopper: &Stopper,
) -> Result<Promise> {
    let request = read_request(request)?;
    let policy = |given: &Json| {
        let usual = SummaryPolicy::default();
        SummaryPolicy {
            after_messages: given["afterMessages"].as_count().unwrap_or(usual.after_messages),
            after_tokens: given["afterTokens"].as_count().unwrap_or(usual.after_tokens),
            keep: given["keep"].as_count().unwrap_or(usual.keep),
            model: given.get("model").map(|model| read_model(model, fetches)),
        }
    };
    let usual = Thinker::new(read_model(&request["model"], fetches));
    let thinker = Thinker {
        system_prompt: request["systemPrompt"].as_str().map(String::from),
        summary: request.get("summary").map(policy),
        max_rounds: request["maxRounds"].as_count().unwrap_or(usual.max_rounds),
        ..usual
    };
    let (call, abort) = (read_call(ticket, on_token, false), stopper.abort());
    Ok(promise(async move {
        let notes = request["notes"].as_str().map(Message::human);
        let state = request["state"].clone().with("messages", &request["messages"]);
        Ok(abort.guard(thinker.think(&state, notes, &call)).await?.to_string().into())
    }))
}

struct JsToolbox {
    policies: Json,
    /// Takes a ticket and the call, and ends the ticket with one write: the result.
    start: Function,
}

impl Toolbox for JsToolbox {
    fn policies(&self) -> Vec<(&str, Policy)> {
        let policy = |tool: &Json| Policy {
            is_repeatable: tool["repeatable"].is_true(),
            needs_approval: tool["needsApproval"].is_true(),
        };
        self.policies.items().iter().map(|tool| (tool["name"].text(), policy(tool))).collect()
    }

    fn run(
        &self,
        Permitted { call, place, key, remark }: &Permitted,
        runtime: Option<&Runtime>,
    ) -> LocalBoxFuture<'_, Result<Value>> {
        let edited = remark.as_ref().map(|remark| tuple![call.args.to_string(), remark]);
        let call = Call::start(runtime, |ticket| {
            self.start.call1(&JsValue::UNDEFINED, &tuple![ticket, *place, key, edited]).map(drop)
        });
        call.map_ok(|mut output| output.writes.pop().map_or(Json::Null.into(), |write| write.value)).boxed_local()
    }
}

/// Takes `{ reply, tools }`. Resolves to a result for each call, or the text of why it did not run.
#[wasm_bindgen(js_name = answerCalls)]
pub fn answer_tool_calls(request: &str, start: Function, ticket: Option<u32>, stopper: &Stopper) -> Result<Promise> {
    let request = json(request)?;
    let reply =
        Message::from_json(&request["reply"]).ok_or_else(|| fail!(InvalidArgument, "Tools answer an AI message."))?;
    let (tools, abort) = (JsToolbox { policies: request["tools"].clone(), start }, stopper.abort());
    let runtime = ticket.map(runtime_of).transpose()?;
    Ok(promise(async move {
        let answers = abort.guard(answer_calls(&reply, &reply.tool_calls(), &tools, runtime.as_ref())).await?;
        Ok(list(answers, |answer| match answer {
            Answer::Ran(result) => unwrap(&result).clone(),
            Answer::Told(message) => (*message.text()).into(),
        }))
    }))
}
