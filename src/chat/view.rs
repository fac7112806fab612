use crate::run::Token;
use crate::state::{Json, Message, Name, Role};

/// One message that the shopper wrote or reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Bubble {
    pub id: Name,
    pub is_shopper: bool,
    pub text: String,
    /// The shopper's message still waits in the outbox, or the reply is still being written.
    pub is_pending: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Idle,
    Working,
    /// With the error's code. Nothing more happens until the shopper retries or writes.
    Failed(Name),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub bubbles: Vec<Bubble>,
    pub status: Status,
}

pub enum Change<'a> {
    View(&'a View),
    /// More text for a bubble that the last view had.
    Appended(&'a Token),
}

impl Bubble {
    pub(super) fn of(message: &Message, is_pending: bool) -> Self {
        Self { id: message.id().into(), is_shopper: message.role() == Role::Human, text: message.text(), is_pending }
    }

    /// Tool calls and their results are not for the shopper.
    pub(super) fn transcript(messages: &Json) -> Vec<Self> {
        let spoken =
            Message::list(messages).into_iter().filter(|message| matches!(message.role(), Role::Human | Role::Ai));
        spoken.map(|message| Self::of(&message, false)).filter(|bubble| !bubble.text.trim().is_empty()).collect()
    }
}
