//! Messages as the shopper sees them: the `Bubble` of `www/widget/bubble.ts`.

use crate::object;
use crate::state::{Json, Role, mentions};
use crate::support::{ends_turn, flag, is_from_shopper, note_of, role_of, tool_result};

/// A reply may repeat a link from a little earlier.
const LINKS_REACH: usize = 40;
/// Another device's messages can come between a card and its answer.
const ANSWER_REACH: usize = 50;

/// Tool calls, their results and the shopper's clicks have no bubble.
pub fn is_shown(message: &Json) -> bool {
    match role_of(message) {
        Some(Role::Human) => note_of(message).get("answers").is_none(),
        Some(Role::Ai) => !message["content"].text().trim_start().is_empty() || !flag(message, "stops").is_null(),
        _ => false,
    }
}

pub fn of(all: &[Json], place: usize, waiting: &[Json]) -> Json {
    let (message, note) = (&all[place], note_of(&all[place]));
    let bubble = object! { "id": &message["id"], "text": message["content"].text() };
    if is_from_shopper(message) {
        bubble.with("isShopper", true)
    } else if note.is_object() {
        let later = all[place + 1..].iter().take(ANSWER_REACH).chain(waiting).map(note_of);
        // If two devices answered differently, the change was made.
        let answers = later.filter(|later| later["answers"] == message["id"]);
        let state = match answers.map(|answer| answer["isConfirmed"].is_true()).max() {
            Some(true) => "confirmed",
            Some(false) => "declined",
            None if place + 1 == all.len() && waiting.is_empty() => "open",
            None => "closed",
        };
        bubble.with("text", "").with("note", note).with_some("state", note["card"].is_object().then_some(state))
    } else if !flag(message, "stops").is_null() {
        bubble.with("state", "stopped")
    } else if ends_turn(message) {
        let is_cut = ["length", "max_tokens"].contains(&message["response_metadata"]["finish_reason"].text());
        with_findings(bubble.with_some("state", is_cut.then_some("cut")), &all[..place])
    } else {
        bubble
    }
}

/// Adds what this turn's tools found: the things that the reply names, or all of them if it names none.
fn with_findings(mut bubble: Json, earlier: &[Json]) -> Json {
    let turn = earlier.iter().rev().take_while(|message| role_of(message) != Some(Role::Human));
    let results: Vec<_> = turn.map(tool_result).collect();
    let text = bubble["text"].clone();
    for (kind, label) in [("products", "name"), ("orders", "number"), ("articles", "title")] {
        let mut found: Vec<&Json> = Vec::new();
        for each in results.iter().rev().flat_map(|result| result[kind].items()) {
            if found.iter().all(|other| other[label] != each[label]) {
                found.push(each);
            }
        }
        let is_named = |each: &&Json| {
            [label, "url"].iter().any(|field| each[*field].as_str().is_some_and(|name| mentions(text.text(), name)))
        };
        if found.iter().any(is_named) {
            found.retain(is_named);
        }
        bubble = bubble.with_some(kind, (!found.is_empty()).then(|| found.into_iter().collect::<Json>()));
    }
    bubble.with_some("offer", results.iter().find_map(|result| result.get("offer")))
}

/// The values of the URL fields in the shop's data.
pub fn links(all: &[Json], start: usize, end: usize) -> Json {
    fn gather(json: &Json, links: &mut Vec<Json>) {
        json.items().iter().for_each(|item| gather(item, links));
        for (name, value) in json.fields() {
            if matches!(&**name, "url" | "image") { links.push(value.clone()) } else { gather(value, links) }
        }
    }
    let mut links = Vec::new();
    for message in all.iter().take(end).skip(start.saturating_sub(LINKS_REACH)) {
        gather(&tool_result(message), &mut links);
        gather(note_of(message), &mut links);
    }
    links.into()
}
