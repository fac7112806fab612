//! A reply in the making, as the tab that writes it hears it and as the others overhear it.

use super::{Conversation, Inner, Part, Signal, Wake};
use crate::chat::screen::{Draft, Status, contains};
use crate::object;
use crate::run::Event;
use crate::state::Json;

impl Conversation {
    /// Takes in another tab's [`Signal::Gossip`].
    pub fn overhear(&self, gossip: &Json) {
        let inner = &self.inner;
        let is_writing = inner.part.get() == Part::Writing;
        if gossip["posted"].is_true() {
            inner.wake(Wake::Outbox);
        } else if gossip["asks"].is_true() && is_writing {
            inner.tell_progress();
        } else if !gossip["asks"].is_true() && !is_writing && self.is_busy() {
            if inner.part.replace(Part::Following) != Part::Following {
                inner.wake(Wake::Thread);
            }
            if let Some(activity) = gossip["activity"].as_str() {
                inner.set_status(Status::Working(activity.into()));
            }
            if let Some(at) = gossip["at"].as_count()
                && !inner.write_draft(gossip["draft"].text(), at, gossip["text"].text())
            {
                inner.gossip(object! { "asks": true });
            }
        }
    }
}

impl Inner {
    pub(super) fn hear(&self, event: Event) {
        self.part.set(Part::Writing);
        match event {
            Event::Values(state) => self.show(|screen| {
                screen.set_transcript(&state.json()["messages"]);
                screen.draft = None;
            }),
            Event::Custom(activity) => {
                self.set_status(Status::Working(activity.json().text().into()));
                self.tell_progress();
            }
            Event::Token(token) => {
                let so_far = |draft: &Draft| if draft.id == token.message { draft.text.len() } else { 0 };
                let at = self.screen.borrow().draft.as_ref().map_or(0, so_far);
                self.write_draft(&token.message, at, &token.text);
                self.gossip(object! { "draft": &token.message, "at": at, "text": token.text });
            }
            _ => {}
        }
    }

    /// False if `text` does not follow on from what is there.
    fn write_draft(&self, id: &str, at: usize, text: &str) -> bool {
        let mut screen = self.screen.borrow_mut();
        if at == 0 {
            screen.draft =
                Some(Draft { id: id.into(), text: text.into() }).filter(|_| !contains(screen.transcript(), id));
            drop(screen);
            self.signal(Signal::Changed);
            return true;
        }
        let Some(draft) = screen.draft.as_mut().filter(|draft| *draft.id == *id && draft.text.len() == at) else {
            return false;
        };
        draft.text += text;
        drop(screen);
        self.signal(Signal::Appended(text));
        true
    }

    fn tell_progress(&self) {
        let screen = self.screen.borrow();
        let Status::Working(activity) = &screen.status else { return };
        let progress = match &screen.draft {
            Some(draft) => object! { "activity": activity, "draft": &draft.id, "at": 0, "text": &draft.text },
            None => object! { "activity": activity },
        };
        drop(screen);
        self.gossip(progress);
    }
}
