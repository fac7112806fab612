//! A change to an order: the server's card, the shopper's answer, and the server's result.

use super::patience::persist;
use super::{Server, new_note, note_of};
use crate::run::Runtime;
use crate::state::Json;
use crate::{Code, Result, object};

/// The note for the server's `outcome`, which holds a `card`, a `receipt` or why it was `refused`.
pub fn outcome_note(id: &str, change: &Json, outcome: Json) -> Json {
    let (kind, order) = (change["kind"].text(), change["order"].text());
    let state = match &outcome["card"] {
        card if card["cause"].text() == "unknown" => "may or may not have been made".into(),
        card if card.is_object() => "is on a card, and is not made unless a later note says so".into(),
        _ if outcome.get("repeats").is_some() => "repeats one that was made before, so nothing more was changed".into(),
        _ if outcome["receipt"].is_object() => format!("has been made: {}", outcome["receipt"]),
        _ => format!("was not made. {}", outcome["refused"].text()),
    };
    let words = format!("The request to {kind} order {order} {state}");
    new_note(id, &words, outcome.with("kind", kind).with("order", order))
}

/// The note for a click. Its id comes from the card's, so the same click in two tabs or devices is one note.
pub fn answer_note(card: &Json, is_confirmed: bool) -> Json {
    let words = if is_confirmed { "The customer confirmed" } else { "The customer declined that card" };
    let shown = &note_of(card)["card"];
    let note = object! { "answers": &card["id"], "isConfirmed": is_confirmed, "kind": &shown["kind"], "order": &shown["order"] };
    new_note(&format!("{}-{}", card["id"].text(), if is_confirmed { "yes" } else { "no" }), words, note)
}

/// Pauses until `card` is answered. Whatever is not a clear yes is a no.
pub fn await_answer(card: &Json, runtime: &Runtime) -> Result<Json> {
    Ok(answer_note(card, runtime.interrupt(note_of(card)["card"].clone())?.json().is_true()))
}

/// Asks the server to make the change that the last message confirmed.
pub async fn apply(server: &Server, messages: &Json, runtime: &Runtime) -> Result<Json> {
    let answer = messages.items().last().unwrap_or(&Json::Null);
    let asked = messages.items().iter().rfind(|message| message["id"] == note_of(answer)["answers"]);
    let card = &note_of(asked.unwrap_or(&Json::Null))["card"];

    let ask = || server.ask("confirm", runtime.thread(), object! { "token": &card["token"] });
    let outcome = match persist(server, runtime, "applying", &ask).await {
        Ok(outcome) => outcome,
        Err(error) if error.name() == "bad_token" => object! { "refused": "" },
        // The same token makes it safe to ask again.
        Err(error) if matches!(error.code(), Code::ModelServer | Code::ModelBadRequest) => {
            object! { "card": card.clone().with("cause", "unknown") }
        }
        Err(error) => return Err(error),
    };
    Ok(outcome_note(&format!("{}-result", answer["id"].text()), card, outcome))
}
