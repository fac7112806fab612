//! Answering a reply's tool calls: side by side, each with approval if it needs it, and never twice.

use futures::future::{LocalBoxFuture, join_all};

use crate::error::fail;
use crate::run::{Memo, Runtime};
use crate::state::{Json, Message, Role, ToolCall, Value, stable_hash};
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

/// The message, where the tools give Rust data.
impl From<Answer> for Json {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Ran(message) => message.json().clone(),
            Answer::Told(message) => message.into(),
        }
    }
}

/// An answer to each of `calls`, which `reply` made, in their order.
pub async fn answer_calls(
    reply: &Message,
    calls: &[ToolCall],
    tools: &dyn Toolbox,
    runtime: Option<&Runtime>,
) -> Result<Vec<Answer>> {
    let answer = async |(place, call): (usize, &ToolCall)| {
        let key_for = |args: &Json| key_of(reply, calls, place, args, runtime);
        let branch = runtime.map(|runtime| runtime.branch(&key_for(&call.args)));
        answer_call(call, place, &key_for, tools, branch.as_ref()).await
    };
    join_all(calls.iter().enumerate().map(answer)).await.into_iter().collect()
}

/// Only what is saved with the message goes in, so the key survives forks and edits.
fn key_of(reply: &Message, calls: &[ToolCall], place: usize, args: &Json, runtime: Option<&Runtime>) -> String {
    let ToolCall { id, name, .. } = &calls[place];
    let thread = runtime.map_or("", Runtime::thread);
    let task = runtime.filter(|_| reply.id().is_empty()).map(Runtime::idempotency_key).unwrap_or_default();
    let is_unique = !id.is_empty() && calls[..place].iter().all(|other| other.id != *id);
    let identity = if is_unique { id.clone() } else { place.to_string() };
    format!("{:016x}", stable_hash(&[thread, reply.id(), &task, &identity, name, &args.to_string()]))
}

/// What is known of the calls that new input left without results.
pub(super) fn abandoned_results(transcript: &[Message], runtime: &Runtime) -> Vec<Message> {
    let Some(last) = transcript.iter().rposition(|message| message.role() == Role::Ai) else { return Vec::new() };
    let (reply, calls) = (&transcript[last], transcript[last].tool_calls());
    let is_open = |call: &ToolCall| transcript[last..].iter().all(|later| later["tool_call_id"].text() != call.id);
    let known = |(place, call): (usize, &ToolCall)| match runtime
        .branch(&key_of(reply, &calls, place, &call.args, Some(runtime)))
        .memo_as_json()
        .ok()??
    {
        Memo::Done(result) => Message::from_json(result.json()),
        Memo::Waiting => {
            Some(Message::tool(call, Err("The user moved on without approving this call, so it was not run.")))
        }
        _ => None,
    };
    calls.iter().enumerate().filter(|(_, call)| is_open(call)).filter_map(known).collect()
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
    let memo = runtime.map(Runtime::memo).transpose()?.flatten();
    match memo {
        Some(Memo::Done(result)) => return Ok(Answer::Ran(result)),
        Some(Memo::Begun) if !policy.is_repeatable => return refuse(UNKNOWN_OUTCOME),
        _ => {}
    }
    let (mut call, mut remark) = (call.clone(), None);
    if policy.needs_approval {
        not_in_widget!();
        let runtime = runtime.ok_or_else(|| {
            fail!(MissingCheckpointer, "Tool \"{}\" needs approval, so it runs only in a saved graph.", call.name)
        })?;
        if memo.is_none() {
            runtime.note(&Memo::Waiting).await?;
        }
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
    if !policy.is_repeatable || policy.needs_approval {
        not_in_widget!();
        runtime.note(&Memo::Begun).await?;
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
