//! Answering a reply's tool calls: side by side, each with approval if it needs it, and never twice.

use futures::future::{LocalBoxFuture, join_all};

use crate::error::fail;
use crate::run::{Memo, Runtime};
use crate::state::{Json, Message, ToolCall, Value, stable_hash};
use crate::{Code, Result, object};

const UNKNOWN_OUTCOME: &str = "This call was started and then cut off, so its outcome is unknown. Check whether it took \
    effect, or ask the user, before calling it again.";

#[derive(Clone, Copy, Default)]
pub struct Policy {
    /// Running it again with the same key does no harm.
    pub is_repeatable: bool,
    pub needs_approval: bool,
}

/// Rust closures and JS functions both come through here.
pub trait Toolbox {
    fn policies(&self) -> Vec<(&str, Policy)>;

    /// The message that answers the call. An error fails the task, so a tool's own failure is
    /// normally a message too.
    fn run(&self, call: &Permitted, runtime: Option<&Runtime>) -> LocalBoxFuture<'_, Result<Value>>;
}

/// A call that may run.
#[derive(Clone)]
pub struct Permitted {
    pub call: ToolCall,
    /// Its place among the calls of its reply.
    pub place: usize,
    pub key: String,
    /// Set if a person changed the arguments. The model must be told this with the result.
    pub remark: Option<String>,
}

pub enum Answer {
    Ran(Value),
    /// Why the call did not run.
    Told(Message),
}

/// An answer to each of `calls`, which `reply` made, in their order.
pub async fn answer_calls(
    reply: &Message,
    calls: &[ToolCall],
    tools: &dyn Toolbox,
    runtime: Option<&Runtime>,
) -> Result<Vec<Answer>> {
    let thread = runtime.and_then(Runtime::thread).map_or("", |thread| thread);
    let task = runtime.filter(|_| reply.id().is_empty()).map(Runtime::idempotency_key).unwrap_or_default();
    let answer = async |(place, call): (usize, &ToolCall)| {
        // Only what is saved with the message goes in, so the key survives forks and edits.
        let identity = if call.id.is_empty() || calls[..place].iter().any(|other| other.id == call.id) {
            place.to_string()
        } else {
            call.id.clone()
        };
        let key_for = |args: &Json| {
            format!("{:016x}", stable_hash(&[thread, reply.id(), &task, &identity, &call.name, &args.to_string()]))
        };
        let branch = runtime.map(|runtime| runtime.branch(&key_for(&call.args)));
        answer_call(call, place, &key_for, tools, branch.as_ref()).await
    };
    join_all(calls.iter().enumerate().map(answer)).await.into_iter().collect()
}

async fn answer_call(
    call: &ToolCall,
    place: usize,
    key_for: &dyn Fn(&Json) -> String,
    tools: &dyn Toolbox,
    runtime: Option<&Runtime>,
) -> Result<Answer> {
    let refuse = |reason: &str| Ok(Answer::Told(Message::tool(call, Err(reason))));
    let policies = tools.policies();
    let Some((_, policy)) = policies.iter().find(|(name, _)| *name == call.name) else {
        let names: Vec<_> = policies.iter().map(|(name, _)| *name).collect();
        return refuse(&format!("There is no tool \"{}\". The tools are: {}.", call.name, names.join(", ")));
    };
    if let Some(fault) = &call.fault {
        return refuse(&format!("{fault} The call was not run."));
    }
    let (mut call, mut remark) = (call.clone(), None);
    if policy.needs_approval {
        let runtime = runtime.ok_or_else(|| {
            fail!(MissingCheckpointer, "Tool \"{}\" needs approval, so it runs only in a saved graph.", call.name)
        })?;
        let answer = runtime.seek_approval(
            &object! { "type": "approval", "tool": &call.name, "callId": &call.id, "args": &call.args },
        )?;
        match answer["type"].text() {
            "approve" => {}
            "edit" if answer["args"].is_object() => {
                call.args = answer["args"].clone();
                remark = Some(format!("\n(The user changed the arguments to {}.)", call.args));
            }
            _ if answer.is_true() => {}
            // Whatever is not a clear yes is a no.
            _ => {
                return refuse(
                    format!("The user declined this call, so it was not run. {}", answer["reason"].text()).trim_end(),
                );
            }
        }
    }
    let call = Permitted { key: key_for(&call.args), call, place, remark };
    let Some(runtime) = runtime else { return tools.run(&call, None).await.map(Answer::Ran) };
    match runtime.memo()? {
        Memo::Done(result) => return Ok(Answer::Ran(result)),
        Memo::Begun if !policy.is_repeatable => return refuse(UNKNOWN_OUTCOME),
        _ if !policy.is_repeatable => runtime.note(&Memo::Begun).await?,
        _ => {}
    }
    let result = tools.run(&call, Some(runtime)).await;
    match runtime.check_not_paused().and(result) {
        Ok(result) => {
            runtime.note(&Memo::Done(result.clone())).await?;
            Ok(Answer::Ran(result))
        }
        Err(error) if error.code() == Code::Aborted => Err(error),
        // A tool that paused or threw was not cut off: it is meant to run again.
        Err(error) => runtime.note(&Memo::Nothing).await.and(Err(error)),
    }
}
