//! A reply's tool calls. The server describes each tool to the model, checks its arguments and runs it.

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::confirm::outcome_note;
use super::patience::persist;
use super::{Server, guest_passes};
use crate::agent::{Permitted, Policy, Toolbox, answer_calls};
use crate::run::Runtime;
use crate::state::{Json, Message, Value};
use crate::{Code, Result, object};

const FAILED: &str = "The shop's system failed. Say so, and suggest trying again shortly.";
const CARD_SHOWN: &str = "The customer is being shown the shop's answer.";
const ONE_CARD: &str = "Not shown: one change at a time. The customer must ask for this one again.";

struct ShopTools<'a> {
    server: &'a Server,
    step: &'a str,
    passes: Json,
}

impl Toolbox for ShopTools<'_> {
    fn policies(&self) -> Vec<(&str, Policy)> {
        // None of them writes.
        let policy = Policy { is_repeatable: true, needs_approval: false };
        self.server.session()["tools"].items().iter().map(|name| (name.text(), policy)).collect()
    }

    fn run(&self, permitted: &Permitted, runtime: Option<&Runtime>) -> LocalBoxFuture<'_, Result<Value>> {
        let (call, runtime) = (permitted.call.clone(), runtime.cloned());
        Box::pin(async move {
            let Some(runtime) = runtime else { return Ok(Json::from(Message::tool(&call, Err(FAILED))).into()) };
            let request = object! { "step": self.step, "name": &call.name, "args": &call.args, "passes": &self.passes };

            let ask = || self.server.ask("tool", runtime.thread(), request.clone());
            let message = match persist(self.server, &runtime, &call.name, &ask).boxed_local().await {
                Ok(result) => Message::tool(&call, Ok(&result.to_string())),
                Err(error) if error.code() == Code::ModelBadRequest => Message::tool(&call, Err(error.message())),
                Err(error) if error.code() == Code::ModelServer => {
                    Message::tool(&call, Err(&object! { "error": FAILED, "offer": "handoff" }.to_string()))
                }
                Err(error) => return Err(error),
            };
            Ok(Json::from(message).into())
        })
    }
}

/// The results of the last reply's calls and, if one was a change, a note with the server's answer to it.
pub async fn answer(server: &Server, step: &str, messages: &Json, runtime: &Runtime) -> Result<Vec<Json>> {
    let Some(reply) = messages.items().last().and_then(Message::from_json) else { return Ok(Vec::new()) };
    let tools = ShopTools { server, step, passes: guest_passes(messages) };
    let (mut results, mut outcomes) = (Vec::new(), Vec::new());
    for answer in answer_calls(&reply, &reply.tool_calls(), &tools, Some(runtime)).await? {
        let mut message = Json::from(answer);
        let result = super::tool_result(&message);
        if ["card", "receipt", "refused"].iter().any(|field| result.get(field).is_some()) {
            // The model does not get the card's token, nor a say in how the answer is worded.
            message.set("content", if outcomes.is_empty() { CARD_SHOWN } else { ONE_CARD });
            outcomes.push(result);
        }
        results.push(message.with("id", format!("{}-{}", reply.id(), results.len())));
    }
    if let [first, others @ ..] = &outcomes[..] {
        let change =
            object! { "kind": if step == "cancellation" { "cancel" } else { "return" }, "order": &first["number"] };
        let postponed = (!others.is_empty()).then(|| others.iter().map(|other| &other["number"]).collect::<Json>());
        results.push(outcome_note(
            &format!("{}-card", reply.id()),
            &change,
            first.clone().with_some("postponed", postponed),
        ));
    }
    Ok(results)
}
