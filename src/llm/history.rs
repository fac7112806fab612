use crate::state::{Json, Message, Role, ToolCall};

const NO_RESULT: &str = "This call was interrupted, and no result was recorded. It may or may not have taken effect.";

/// The messages in a form that every provider accepts, whatever cut, stop or trim they have been
/// through: each call is followed at once by one result, no result stands alone, and none is empty.
pub fn repaired(messages: &[Message]) -> Vec<Message> {
    let mut sound = Vec::with_capacity(messages.len());
    for (place, message) in messages.iter().enumerate() {
        let calls = message.tool_calls();
        let is_blank = message.text().trim().is_empty()
            && message["content"].items().iter().all(|part| part["type"].text() == "text");
        if matches!(message.role(), Role::Tool | Role::Remove) || (is_blank && calls.is_empty()) {
            continue;
        }
        if calls.is_empty() {
            sound.push(message.clone());
            continue;
        }
        // Some providers use the same ids in every reply, so a result belongs to the last reply before it.
        let mut results: Vec<_> = messages[place + 1..]
            .iter()
            .take_while(|later| !later.makes_calls())
            .filter(|later| later.role() == Role::Tool)
            .collect();
        let (mut sendable, mut answers) = (Vec::<ToolCall>::new(), Vec::new());
        for (number, call) in calls.into_iter().enumerate() {
            let found = results
                .iter()
                .position(|result| result["tool_call_id"].text() == call.id)
                .map(|index| results.remove(index).clone());
            let is_usable = !call.id.is_empty() && sendable.iter().all(|other| other.id != call.id);
            let id = if is_usable { call.id } else { format!("call_{place}_{number}") };
            let args = if call.args.is_object() { call.args } else { Json::object([]) };
            let call = ToolCall { id, name: valid_name(&call.name), args, fault: None };
            answers.push(
                found.map_or_else(
                    || Message::tool(&call, Err(NO_RESULT)),
                    |result| result.with("tool_call_id", &call.id),
                ),
            );
            sendable.push(call);
        }
        sound.push(message.clone().with_tool_calls(&sendable));
        sound.append(&mut answers);
    }
    sound
}

/// A model can invent a name that its own provider then refuses in the history.
fn valid_name(name: &str) -> String {
    if name.is_empty() { "unknown".into() } else { plain(name).chars().take(64).collect() }
}

pub fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}
