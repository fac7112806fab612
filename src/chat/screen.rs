//! What one conversation shows at this moment.

use super::bubbles::{self, is_shown};
use crate::object;
use crate::state::{Json, Name};
use crate::support::{ends_turn, is_from_shopper, last_question};

#[derive(Default)]
pub struct Screen {
    transcript: Json,
    /// The places of the messages that have a bubble.
    shown: Vec<usize>,
    replies: usize,
    /// In the outbox, and not in the transcript.
    waiting: Vec<Json>,
    /// The reply that is being written, here or in another tab.
    pub draft: Option<Draft>,
    pub status: Status,
}

pub struct Draft {
    pub id: Name,
    pub text: String,
}

#[derive(Clone, Default, PartialEq)]
pub enum Status {
    #[default]
    Opening,
    Idle,
    /// With what the agent is doing.
    Working(Name),
    /// Nothing more happens until the shopper retries or writes.
    Failed {
        code: Name,
        message: Name,
    },
}

pub fn contains(messages: &Json, id: &str) -> bool {
    messages.items().iter().rev().any(|message| message["id"].text() == id)
}

impl Screen {
    pub fn transcript(&self) -> &Json {
        &self.transcript
    }

    pub fn waiting(&self) -> &[Json] {
        &self.waiting
    }

    pub fn set_transcript(&mut self, transcript: &Json) {
        let all = transcript.items();
        self.shown = (0..all.len()).filter(|place| is_shown(&all[*place])).collect();
        self.replies = self.shown.iter().filter(|place| !is_from_shopper(&all[**place])).count();
        self.transcript = transcript.clone();
        self.draft.take_if(|draft| contains(transcript, &draft.id));
        self.set_waiting(self.waiting.clone());
    }

    pub fn set_waiting(&mut self, mut waiting: Vec<Json>) {
        waiting.retain(|message| !contains(&self.transcript, message["id"].text()));
        self.waiting = waiting;
    }

    /// The shopper's message that is being answered, or that is next.
    pub fn turn(&self) -> &Json {
        let is_answered = self.transcript.items().last().is_none_or(ends_turn);
        let next = self.waiting.iter().find(|message| is_from_shopper(message)).filter(|_| is_answered);
        &next.unwrap_or(last_question(&self.transcript))["id"]
    }

    fn unsent(&self) -> impl Iterator<Item = &Json> {
        self.waiting.iter().filter(|message| is_from_shopper(message))
    }

    /// The `View` of `www/widget/native.ts`, without the desk's part.
    pub fn view(&self) -> Json {
        let total = self.shown.len() + usize::from(self.draft.is_some()) + self.unsent().count();
        let view = object! { "total": total, "saved": self.shown.len(), "replies": self.replies };
        match &self.status {
            Status::Opening => view.with("isOpening", true),
            Status::Idle => view,
            Status::Working(activity) => view.with("activity", activity),
            Status::Failed { code, message } => view.with("failure", object! { "code": code, "message": message }),
        }
    }

    /// The bubbles from `start` up to `end`, and the URLs that the shop's data has given around them.
    pub fn page(&self, start: usize, end: usize) -> Json {
        let all = self.transcript.items();
        let is_offline = self.status == Status::Working("offline".into());
        let saved = |place: usize| match bubbles::of(all, place, &self.waiting) {
            bubble if is_offline && place + 1 == all.len() && is_from_shopper(&all[place]) => {
                bubble.with("state", "unsent")
            }
            bubble => bubble,
        };
        let draft = self.draft.iter().map(|draft| object! { "id": &draft.id, "text": &draft.text, "state": "writing" });
        let unsent =
            self.unsent().map(|message| bubbles::of(std::slice::from_ref(message), 0, &[]).with("state", "unsent"));
        let wanted = self.shown.iter().take(end).skip(start).map(|place| saved(*place));
        let later =
            draft.chain(unsent).take(end.saturating_sub(self.shown.len())).skip(start.saturating_sub(self.shown.len()));
        let place_of = |bubble: usize| self.shown.get(bubble).copied().unwrap_or(all.len());
        object! { "bubbles": wanted.chain(later).collect::<Json>(), "links": bubbles::links(all, place_of(start), place_of(end)) }
    }
}
