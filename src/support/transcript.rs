//! The channel `messages`. It only grows, every message has an id, and none is ever edited.
//!
//! Besides what was said it holds notes: what the shopper clicked, and what the server answered.
//! A model reads a note as a user's message in square brackets, and the widget draws it from its data.

use fnv::FnvHashSet;

use crate::object;
use crate::state::{Json, Message, Role};

const EXTRAS: &str = "additional_kwargs";
/// A guest's access has run out long before it is this far back.
const SEARCHED_FOR_PASSES: usize = 200;
const MAX_PASSES: usize = 10;

/// At most the first `chars` characters.
pub fn clip(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

pub fn role_of(message: &Json) -> Option<Role> {
    Role::from_tag(message["$"].text())
}

pub fn is_message(json: &Json) -> bool {
    matches!(role_of(json), Some(Role::Human | Role::Ai | Role::Tool)) && json["id"].as_str().is_some()
}

pub fn flag<'a>(message: &'a Json, name: &str) -> &'a Json {
    &message[EXTRAS][name]
}

/// Null unless the message is a note.
pub fn note_of(message: &Json) -> &Json {
    flag(message, "note")
}

pub fn new_note(id: &str, words: &str, note: Json) -> Json {
    Message::human(&format!("[{words}]")).with("id", id).with(EXTRAS, object! { "note": note }).into()
}

pub fn is_from_shopper(message: &Json) -> bool {
    role_of(message) == Some(Role::Human) && note_of(message).is_null()
}

/// Whether nothing is left to answer if this is the last message.
pub fn ends_turn(message: &Json) -> bool {
    let makes_calls = Message::from_json(message).is_some_and(|reply| reply.makes_calls());
    !is_from_shopper(message) && role_of(message) != Some(Role::Tool) && !makes_calls
}

pub fn last_question(messages: &Json) -> &Json {
    messages.items().iter().rfind(|message| is_from_shopper(message)).unwrap_or(&Json::Null)
}

/// A confirmation card waits only while nothing has come after it.
pub fn pending_card(messages: &Json) -> Option<&Json> {
    messages.items().last().filter(|last| note_of(last)["card"].is_object())
}

/// What the server answered, if the message is a tool's result.
pub fn tool_result(message: &Json) -> Json {
    let content = Some(message["content"].text()).filter(|_| role_of(message) == Some(Role::Tool));
    content.and_then(|text| Json::parse(text).ok()).unwrap_or_default()
}

/// The tokens with which a guest has lately proved an order to be theirs.
pub fn guest_passes(messages: &Json) -> Json {
    let recent = messages.items().iter().rev().take(SEARCHED_FOR_PASSES);
    recent.map(|message| &note_of(message)["pass"]).filter(|pass| !pass.is_null()).take(MAX_PASSES).collect()
}

/// The messages that follow the one with this id, or all of them if none has it.
pub fn after<'a>(messages: &'a Json, id: &Json) -> &'a [Json] {
    let all = messages.items();
    &all[all.iter().rposition(|message| message["id"] == *id).map_or(0, |place| place + 1)..]
}

/// The channel's reducer. A list goes at the end. `{ after, messages }` goes after the message with
/// that id, ahead of those that follow it now. Either way, an id stands once.
pub fn merge(current: &Json, update: &Json) -> Json {
    // A stop is posted outside the run, and may get here after its reply has.
    let is_late = |turn: &Json| *turn != last_question(current)["id"] || current.items().last().is_none_or(ends_turn);
    if let [only] = update.items()
        && let turn @ Json::Text(_) = flag(only, "stops")
        && is_late(turn)
    {
        return current.clone();
    }
    let (given, later) =
        if update.is_object() { (&update["messages"], after(current, &update["after"])) } else { (update, &[][..]) };
    let earlier = &current.items()[..current.items().len() - later.len()];
    let mut missing: FnvHashSet<_> = given.items().iter().chain(later).map(|message| message["id"].text()).collect();
    for message in earlier {
        missing.remove(message["id"].text());
    }
    let added = given.items().iter().chain(later);
    earlier.iter().chain(added.filter(|message| is_message(message) && missing.remove(message["id"].text()))).collect()
}
