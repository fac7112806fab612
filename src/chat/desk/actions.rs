//! What a shopper can do. Each future resolves once the action is saved, and keeps the desk's parts alive until then.

use futures::TryFutureExt;

use super::Desk;
use super::chores::Chore;
use crate::chat::mask_cards;
use crate::chat::screen::Screen;
use crate::error::fail;
use crate::state::{Json, Message, Name};
use crate::support::{Pending, answer_note, clip, guest_passes, new_note, pending_card};
use crate::{Result, object};

const MAX_MESSAGE_CHARS: usize = 4000;
const MAX_PAGE_CHARS: usize = 1000;
/// A ticket gets the end of the transcript, within the size of one request.
const TICKET_BUBBLES: usize = 100;
const TICKET_BYTES: usize = 200_000;

fn checked(text: &str) -> Result<String> {
    if text.chars().count() > MAX_MESSAGE_CHARS {
        return Err(fail!(InvalidArgument, "A message can have at most {MAX_MESSAGE_CHARS} characters."));
    }
    Ok(mask_cards(text.trim()))
}

/// Null if it is empty.
fn if_any(text: &str) -> Json {
    if text.is_empty() { Json::Null } else { text.into() }
}

impl Desk {
    fn post(&self, compose: impl Fn(&Name, &Screen) -> Option<Json> + 'static) -> Pending {
        self.inner.change(Chore::Post(Box::new(compose)))
    }

    /// Asks the server about the current conversation. If `words` has any for the answer, they are
    /// noted with it, unless the shopper has left that conversation since.
    fn submit(&self, action: &'static str, request: Result<Json>, words: fn(&Json) -> Option<String>) -> Pending<Json> {
        let desk = self.inner.clone();
        Box::pin(async move {
            let asked_in = desk.open.current_id().unwrap_or_default();
            let answer = desk.server.ask(action, &asked_in, request?).await?;
            if let Some(words) = words(&answer) {
                let note = new_note(&desk.server.platform().unique_id(), &words, answer.clone());
                desk.change(Chore::Post(Box::new(move |id, _| (*id == asked_in).then(|| note.clone())))).await?;
            }
            Ok(answer)
        })
    }

    /// `page` is what the shop says of the page that the shopper is on.
    pub fn send(&self, text: &str, page: &str) -> Pending {
        let text = match checked(text) {
            Ok(text) => text,
            Err(error) => return Box::pin(async { Err(error) }),
        };
        let platform = self.inner.server.platform();
        let extras = object! { "at": platform.now() }.with_some("page", if_any(clip(page, MAX_PAGE_CHARS)));
        let message = Message::human(&text).with("id", platform.unique_id()).with("additional_kwargs", extras);
        self.post(move |_, _| (!text.is_empty()).then(|| message.clone().into()))
    }

    /// Answers the confirmation card with this id, if it is still open.
    pub fn answer(&self, card: &str, is_confirmed: bool) -> Pending {
        let id = Json::from(card);
        self.post(move |_, screen| {
            let card = pending_card(screen.transcript()).filter(|card| card["id"] == id && screen.waiting().is_empty());
            Some(answer_note(card?, is_confirmed))
        })
    }

    /// Ends the reply where it stands, here and on the server.
    pub fn stop(&self) -> Pending {
        let current = self.inner.open.current().filter(|current| current.is_busy());
        let screen = current.as_ref().map(|current| current.screen());
        let Some((screen, turn)) = screen.as_ref().and_then(|screen| Some((screen, screen.turn().as_str()?))) else {
            return Box::pin(async { Ok(()) });
        };
        let reply = Message::ai(screen.draft.as_ref().map_or("", |draft| &draft.text));
        let reply = reply.with("id", format!("{turn}-stopped")).with("additional_kwargs", object! { "stops": turn });
        let posted = self.post(move |_, _| Some(reply.clone().into()));
        let told = self.submit("stop", Ok(object! { "turn": turn }), |_| None);
        Box::pin(async {
            posted.await?;
            // If the server does not hear, the reply runs on unread.
            let _ = told.await;
            Ok(())
        })
    }

    pub fn retry(&self) {
        self.inner.server.reconnect();
        self.inner.open.current().iter().for_each(|current| current.retry());
    }

    /// A guest's way to an order. Says whether it was found. The address is not saved.
    pub fn look_up(&self, number: &str, email: &str) -> Pending<bool> {
        let found = self.submit("lookup", Ok(object! { "number": number, "email": email }), |found| {
            let order = &found["order"];
            order.is_object().then(|| format!("The customer has shown that this order is theirs: {order}"))
        });
        Box::pin(found.map_ok(|found| found["order"].is_object()))
    }

    /// Opens a ticket for a person, and gives the server's answer. Only a guest needs `email`.
    pub fn hand_off(&self, email: &str, message: &str) -> Pending<Json> {
        let passes = self.inner.open.current().map(|current| guest_passes(current.screen().transcript()));
        let request = checked(message).map(|message| {
            object! { "transcript": self.last_words() }
                .with_some("passes", passes)
                .with_some("email", if_any(email))
                .with_some("message", if_any(&message))
        });
        self.submit("handoff", request, |opened| Some(format!("A person has been asked to help: {opened}")))
    }

    fn last_words(&self) -> Vec<Json> {
        let total = self.view()["total"].as_count().unwrap_or(0);
        let page = self.page(total.saturating_sub(TICKET_BUBBLES), total);
        let (mut said, mut bytes) = (Vec::new(), 0);
        for bubble in page["bubbles"].items().iter().rev() {
            let text = clip(bubble["text"].text(), MAX_MESSAGE_CHARS);
            bytes += text.len();
            if !text.is_empty() && bytes < TICKET_BYTES {
                let from = if bubble["isShopper"].is_true() { "shopper" } else { "assistant" };
                said.insert(0, object! { "from": from, "text": text });
            }
        }
        said
    }

    /// `rating` is `up` or `down`.
    pub fn rate(&self, message: &str, rating: &str) -> Pending {
        Box::pin(self.submit("rate", Ok(object! { "message": message, "rating": rating }), |_| None).map_ok(drop))
    }

    /// Without an id, starts a new conversation.
    pub fn switch(&self, id: Option<&str>) -> Pending {
        self.inner.change(Chore::Switch(id.map(Name::from)))
    }

    /// Without an id, deletes every conversation and all that is remembered. The server is told in the background.
    pub fn delete(&self, id: Option<&str>) -> Pending {
        self.inner.change(Chore::Delete(id.map(Name::from)))
    }

    /// Resolves once the server has heard of every deletion that is saved.
    pub fn tell_deletions(&self) -> Pending {
        self.inner.tell_deletions()
    }

    /// Stops all work and pushes everything, before the local copy is erased.
    pub fn hand_over(&self) -> Pending {
        let desk = self.inner.clone();
        Box::pin(async move {
            desk.change(Chore::PutAway).await?;
            if desk.syncs() { desk.sync().await } else { Ok(()) }
        })
    }
}
