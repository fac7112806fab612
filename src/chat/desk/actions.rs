//! What a shopper can do. Each future resolves once the action is saved, and keeps the desk's parts alive until then.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::desk::Inner;
use super::screen::Screen;
use super::sync::{DELETIONS, EVERYTHING};
use super::{Desk, mask_cards};
use crate::error::fail;
use crate::state::{Json, Message};
use crate::support::{answer_note, flag, guest_passes, new_note, pending_card};
use crate::{Code, Result, object};

const MAX_MESSAGE_CHARS: usize = 4000;
const MAX_PAGE_CHARS: usize = 1000;
/// A ticket gets the end of the transcript, within the size of one request.
const TICKET_BUBBLES: usize = 100;
const TICKET_BYTES: usize = 200_000;

type Action<T = ()> = LocalBoxFuture<'static, Result<T>>;

fn checked(text: &str) -> Result<String> {
    if text.chars().count() > MAX_MESSAGE_CHARS {
        return Err(fail!(InvalidArgument, "A message can have at most {MAX_MESSAGE_CHARS} characters."));
    }
    Ok(mask_cards(text.trim()))
}

impl Inner {
    /// Posts what `compose` makes of the current conversation, if anything.
    async fn post(self: &Rc<Self>, compose: &dyn Fn(&Screen) -> Option<Json>) -> Result<()> {
        let post = async || {
            if self.current().is_none() {
                self.look().await?;
            }
            let Some(current) = self.current() else { return Ok(()) };
            let Some(message) = compose(&current.screen()) else { return Ok(()) };
            self.settle_on(current.id()).await?;
            current.post(&message).await
        };
        self.change(&|| post().boxed_local()).await
    }

    async fn ask(&self, action: &str, request: Json) -> Result<Json> {
        let id = self.current().map(|current| current.id().clone()).unwrap_or_default();
        self.server.ask(action, &id, request).await
    }

    /// Notes what the server answered to a form, unless the shopper has left that conversation since.
    async fn submit(
        self: &Rc<Self>,
        action: &str,
        request: Json,
        note: &dyn Fn(&Json) -> Option<Json>,
    ) -> Result<Json> {
        let id = || self.current().map(|current| current.id().clone());
        let (asked_in, answer) = (id(), self.ask(action, request).await?);
        self.post(&|_| note(&answer).filter(|_| id() == asked_in)).await?;
        Ok(answer)
    }

    /// Erases one conversation, or [`EVERYTHING`], here and then on the server.
    async fn delete(self: &Rc<Self>, id: &str) -> Result<()> {
        let shelf = self.shelf();
        if id == EVERYTHING {
            self.open.take();
        }
        for shelf in [&shelf, &self.kept] {
            let erased = if id == EVERYTHING { shelf.erase_all().await } else { shelf.erase(id).await };
            // Storage that is denied holds nothing.
            erased.or_else(|error| if error.code() == Code::StorageDenied { Ok(()) } else { Err(error) })?;
        }
        if self.server.session()["syncs"].is_true() {
            shelf.set(DELETIONS, id, &self.server.platform().now().into()).await?;
            self.sync_soon();
        }
        self.erase(id).await
    }
}

impl Desk {
    fn act<T: 'static>(&self, action: impl AsyncFnOnce(Rc<Inner>) -> Result<T> + 'static) -> Action<T> {
        action(self.inner.clone()).boxed_local()
    }

    /// `page` is what the shop says of the page that the shopper is on.
    pub fn send(&self, text: &str, page: &str) -> Action {
        let (text, page) = (checked(text), page.chars().take(MAX_PAGE_CHARS).collect::<String>());
        self.act(async move |desk| {
            let (text, platform) = (text?, desk.server.platform());
            let extras = object! { "at": platform.now() }.with_some("page", Some(page).filter(|page| !page.is_empty()));
            let message = Message::human(&text).with("id", platform.unique_id()).with("additional_kwargs", extras);
            desk.post(&|_| (!text.is_empty()).then(|| message.clone().into())).await
        })
    }

    /// Answers the confirmation card with this id, if it is still open.
    pub fn answer(&self, card: &str, is_confirmed: bool) -> Action {
        let id = Json::from(card);
        let compose = move |screen: &Screen| {
            let card = pending_card(screen.transcript()).filter(|card| card["id"] == id && screen.waiting().is_empty());
            Some(answer_note(card?, is_confirmed))
        };
        self.act(async move |desk| desk.post(&compose).await)
    }

    /// Ends the reply where it stands, here and on the server.
    pub fn stop(&self) -> Action {
        let current = self.inner.current().filter(|current| current.is_busy());
        let so_far = |screen: &Screen| (screen.turn().clone(), screen.draft.as_ref().map(|draft| draft.text.clone()));
        let (turn, text) = current.map(|current| so_far(&current.screen())).unwrap_or_default();
        self.act(async move |desk| {
            let Some(id) = turn.as_str() else { return Ok(()) };
            let reply = Message::ai(&text.unwrap_or_default()).with("id", format!("{id}-stopped"));
            let reply = Json::from(reply.with("additional_kwargs", object! { "stops": id }));
            desk.post(&|_| Some(reply.clone())).await?;
            // If the server does not hear, the reply runs on unread.
            desk.ask("stop", object! { "turn": id }).map(|_| Ok(())).await
        })
    }

    pub fn retry(&self) {
        self.inner.server.reconnect();
        self.inner.current().iter().for_each(|current| current.retry());
    }

    /// A guest's way to an order. Says whether it was found. The address is not saved.
    pub fn look_up(&self, number: &str, email: &str) -> Action<bool> {
        let request = object! { "number": number, "email": email };
        self.act(async move |desk| {
            let id = desk.server.platform().unique_id();
            let note = |found: &Json| {
                let order = Some(&found["order"]).filter(|order| order.is_object())?;
                Some(new_note(
                    &id,
                    &format!("The customer has shown that this order is theirs: {order}"),
                    found.clone(),
                ))
            };
            Ok(desk.submit("lookup", request, &note).await?["order"].is_object())
        })
    }

    /// Opens a ticket for a person, and gives the server's answer. Only a guest needs `email`.
    pub fn hand_off(&self, email: &str, message: &str) -> Action<Json> {
        let total = self.view()["total"].as_count().unwrap_or(0);
        let (page, mut bytes) = (self.page(total.saturating_sub(TICKET_BUBBLES), total), 0);
        let mut said = Vec::new();
        for bubble in page["bubbles"].items().iter().rev().filter(|bubble| !bubble["text"].text().is_empty()) {
            let text: String = bubble["text"].text().chars().take(MAX_MESSAGE_CHARS).collect();
            bytes += text.len();
            if bytes < TICKET_BYTES {
                said.insert(0, object! { "from": if bubble["isShopper"].is_true() { "shopper" } else { "assistant" }, "text": text });
            }
        }
        let passes = self.inner.current().map(|current| guest_passes(current.screen().transcript()));
        let request = object! { "transcript": said }
            .with_some("passes", passes)
            .with_some("email", Some(email).filter(|email| !email.is_empty()));
        let message = checked(message);
        self.act(async move |desk| {
            let request = request.with_some("message", Some(message?).filter(|message| !message.is_empty()));
            let id = desk.server.platform().unique_id();
            let note = |opened: &Json| {
                Some(new_note(&id, &format!("A person has been asked to help: {opened}"), opened.clone()))
            };
            desk.submit("handoff", request, &note).await
        })
    }

    /// `rating` is `up` or `down`.
    pub fn rate(&self, message: &str, rating: &str) -> Action {
        let request = object! { "message": message, "rating": rating };
        self.act(async move |desk| desk.ask("rate", request).await.map(drop))
    }

    /// Without an id, starts a new conversation.
    pub fn switch(&self, id: Option<&str>) -> Action {
        let id = id.map(String::from);
        self.act(async move |desk| desk.change(&|| desk.choose(id.as_deref(), true).boxed_local()).await)
    }

    /// Without an id, deletes every conversation and all that is remembered.
    pub fn delete(&self, id: Option<&str>) -> Action {
        let id = id.unwrap_or(EVERYTHING).to_owned();
        self.act(async move |desk| desk.change(&|| desk.delete(&id).boxed_local()).await)
    }

    /// Resolves once the server has heard of every deletion. Otherwise it is told in the background.
    pub fn tell_deletions(&self) -> Action {
        self.act(async |desk| {
            // What was asked for earlier has its turn first.
            desk.change(&|| async { Ok(()) }.boxed_local()).await?;
            desk.syncer(false).tell_deletions().await
        })
    }

    /// Stops all work and pushes everything, before the local copy is erased.
    pub fn hand_over(&self) -> Action {
        self.act(async |desk| {
            let put_away = async || {
                desk.is_closed.set(true);
                for id in Vec::from_iter(desk.open.take().into_iter().map(|open| open.id().clone())) {
                    let mut waiting = desk.shelf().outbox(&id).messages().await?;
                    waiting.retain(|message| flag(message, "stops").is_null());
                    desk.shelf().merge(&id, waiting.into()).await?;
                }
                Ok(())
            };
            desk.change(&|| put_away().boxed_local()).await?;
            if desk.server.session()["syncs"].is_true() { desk.sync(true).await } else { Ok(()) }
        })
    }
}
