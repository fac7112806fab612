//! A running summary, stored as `{ text, through }` beside a transcript that stays whole.

use super::estimate_messages;
use crate::error::fail;
use crate::llm::{Call, ChatModel};
use crate::state::{Json, Message, Role};
use crate::{Code, Result, object};

const INSTRUCTION: &str = "Summarise the conversation below for an assistant who will carry it on. Keep names, numbers, \
    decisions and open questions. Write in the conversation's language, and reply with the summary alone.";
/// A long tool result says little that its reply does not.
const MAX_QUOTED_CHARS: usize = 2000;
const MIN_QUOTED_CHARS: usize = 200;

#[derive(Clone)]
pub struct SummaryPolicy {
    /// Summarises once the window has more messages than this.
    pub after_messages: usize,
    /// Or more tokens than this, by the estimate.
    pub after_tokens: usize,
    /// How many of the last messages stay as they are.
    pub keep: usize,
    /// A cheaper model to write summaries with.
    pub model: Option<ChatModel>,
}

impl Default for SummaryPolicy {
    fn default() -> Self {
        Self { after_messages: 20, after_tokens: usize::MAX, keep: 10, model: None }
    }
}

/// What a model sees of a transcript: its system messages, the summary, and the messages since.
pub struct Window<'a> {
    transcript: &'a [Message],
    summary: String,
    start: usize,
}

impl<'a> Window<'a> {
    /// A summary of messages that are no longer there is ignored.
    pub fn new(transcript: &'a [Message], summary: &Json) -> Self {
        match transcript.iter().rposition(|message| Some(message.id()) == summary["through"].as_str()) {
            Some(last) => Self { transcript, summary: summary["text"].text().into(), start: last + 1 },
            None => Self { transcript, summary: String::new(), start: 0 },
        }
    }

    fn recent(&self) -> &'a [Message] {
        &self.transcript[self.start..]
    }

    pub fn messages(&self) -> Vec<Message> {
        let earlier = &self.transcript[..self.start];
        let mut messages: Vec<_> = earlier.iter().filter(|message| message.role() == Role::System).cloned().collect();
        if !self.summary.is_empty() {
            // It is a model's text, so it does not get the standing of a system message.
            messages.push(Message::human(&format!("A summary of the conversation so far:\n{}", self.summary)));
        }
        // A long run of tool calls must not push out the question that they are answering.
        if self.recent().iter().all(|message| message.role() != Role::Human) {
            messages.extend(earlier.iter().rfind(|message| message.role() == Role::Human).cloned());
        }
        messages.extend_from_slice(self.recent());
        messages
    }

    /// Where the window should start, if the policy says that it has grown too long.
    pub fn due_cut(&self, policy: &SummaryPolicy) -> Option<usize> {
        let recent = self.recent();
        let fit = |messages, tokens| policy.after_tokens == usize::MAX || estimate_messages(messages) <= tokens;
        if recent.len() <= policy.after_messages && fit(recent, policy.after_tokens) {
            return None;
        }
        let fits = |keep: &usize| fit(&recent[recent.len() - keep..], policy.after_tokens / 2);
        self.cut_keeping((1..=policy.keep.min(recent.len())).rev().find(fits).unwrap_or(1))
    }

    /// Where the window would start with half its messages. `None` if it cannot shrink.
    pub fn halfway_cut(&self) -> Option<usize> {
        self.cut_keeping((self.recent().len() / 2).max(1)).or_else(|| self.cut_keeping(1))
    }

    /// The cut moves back rather than part a result from its call.
    fn cut_keeping(&self, keep: usize) -> Option<usize> {
        (self.start + 1..=self.transcript.len().checked_sub(keep)?)
            .rev()
            .find(|cut| self.transcript[*cut].role() != Role::Tool)
    }

    /// Drops the messages before `cut` from view, with no summary of them.
    pub fn skip_to(&mut self, cut: usize) {
        self.start = cut;
    }

    /// Folds the messages before `cut` into the summary, or fewer if the model cannot take so many.
    /// Returns the summary to store and the model's reply. After a failure the window is as it was.
    pub async fn summarise_to(&mut self, mut cut: usize, model: &ChatModel, call: &Call) -> Result<(Json, Message)> {
        let mut limit = usize::MAX;
        let reply = loop {
            let result = model.invoke(&[self.summary_request(cut, limit)], call.unheard()).await;
            let shorter = (self.start + 1..=self.start.midpoint(cut))
                .rev()
                .find(|cut| self.transcript[*cut].role() != Role::Tool);
            match (result, shorter) {
                (Err(error), Some(shorter)) if error.code() == Code::ModelContextLength => cut = shorter,
                // One message can be too long by itself, and must not hold up every later summary.
                (Err(error), None) if error.code() == Code::ModelContextLength && limit > MIN_QUOTED_CHARS => {
                    limit = limit.min(32 * MAX_QUOTED_CHARS) / 8
                }
                (result, _) => break result?,
            }
        };
        if reply.text().trim().is_empty() {
            return Err(fail!(ModelInvalidOutput, "The model gave an empty summary."));
        }
        (self.summary, self.start) = (reply.text().trim().into(), cut);
        Ok((object! { "text": &self.summary, "through": self.transcript[cut - 1].id() }, reply))
    }

    fn summary_request(&self, cut: usize, limit: usize) -> Message {
        let mut text = format!("{INSTRUCTION}\n\n");
        if !self.summary.is_empty() {
            text += &format!("Summary so far: {}\n", self.summary);
        }
        for message in &self.transcript[self.start..cut] {
            let speaker = match message.role() {
                Role::Human => "User",
                Role::Ai => "Assistant",
                Role::Tool => "Tool result",
                Role::System | Role::Remove => continue,
            };
            let calls =
                message.tool_calls().into_iter().map(|call| format!(" [calls {} with {}]", call.name, call.args));
            let said: String = std::iter::once(message.text().into_owned()).chain(calls).collect();
            let limit = if message.role() == Role::Tool { limit.min(MAX_QUOTED_CHARS) } else { limit };
            text += &format!("{speaker}: {}\n", said.chars().take(limit).collect::<String>());
        }
        Message::human(&text)
    }
}
