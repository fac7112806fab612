//! The model's turn: keep the window within bounds, and get one reply.

use super::calls::abandoned_results;
use crate::llm::{Call, ChatModel, ToolChoice, add_usage};
use crate::memory::{SummaryPolicy, Window};
use crate::state::{Json, Message, Role};
use crate::{Code, Result};

const OUT_OF_ROUNDS: &str = "I could not finish this within my limit of steps.";

#[derive(Clone)]
pub struct Thinker {
    /// With its tools bound.
    pub model: ChatModel,
    pub system_prompt: Option<String>,
    /// Without one, the model sees everything that fits.
    pub summary: Option<SummaryPolicy>,
    /// After this many replies with calls in one turn, the model has to answer in words.
    pub max_rounds: usize,
}

impl Thinker {
    pub fn new(model: ChatModel) -> Self {
        Self { model, system_prompt: None, summary: Some(SummaryPolicy::default()), max_rounds: 10 }
    }

    /// Reads a state's `messages`, `summary` and `usage`, and returns updates to them.
    /// `notes`, from long-term memory, go before the conversation.
    pub async fn think(&self, state: &Json, notes: Option<Message>, call: &Call) -> Result<Json> {
        let mut transcript = Message::list(&state["messages"]);
        let mut added =
            call.runtime.as_ref().map(|runtime| abandoned_results(&transcript, runtime)).unwrap_or_default();
        transcript.extend_from_slice(&added);
        let this_turn = transcript.iter().rev().take_while(|message| message.role() != Role::Human);
        let is_last_round = this_turn.filter(|message| message.role() == Role::Ai).count() >= self.max_rounds;
        let model =
            if is_last_round { self.model.clone().with_tool_choice(ToolChoice::None) } else { self.model.clone() };
        let mut preamble: Vec<_> = self.system_prompt.iter().map(|text| Message::system(text)).collect();
        preamble.extend(notes);

        let mut window = Window::new(&transcript, &state["summary"]);
        let (mut summary, mut replies) = (None, Vec::new());
        let mut cut = self.summary.as_ref().and_then(|policy| window.due_cut(policy));
        let (mut must_shrink, mut has_skipped) = (false, false);
        let mut reply = loop {
            if let Some(cut) = cut {
                // A summary across a gap would claim to cover messages that it never saw.
                match self.summarise(&mut window, cut, call, !has_skipped).await {
                    Some((new, reply)) => {
                        summary = Some(new);
                        replies.push(reply);
                    }
                    None if must_shrink => {
                        window.skip_to(cut);
                        has_skipped = true;
                    }
                    None => {}
                }
            }
            let result = model.invoke(&[&preamble[..], &window.messages()].concat(), call.clone()).await;
            (cut, must_shrink) = (window.halfway_cut(), true);
            if cut.is_none() || !result.as_ref().is_err_and(|error| error.code() == Code::ModelContextLength) {
                break result?;
            }
        };
        if is_last_round && reply.makes_calls() {
            let text = Json::from(if reply.text().trim().is_empty() { OUT_OF_ROUNDS.into() } else { reply.text() });
            reply = reply.with_tool_calls(&[]).with("content", text);
        }
        replies.push(reply.clone());
        added.push(reply);
        Ok(crate::object! { "messages": added.into_iter().collect::<Json>(), "usage": add_usage(&state["usage"], &replies) }
            .with_some("summary", summary))
    }

    async fn summarise(&self, window: &mut Window<'_>, cut: usize, call: &Call, may: bool) -> Option<(Json, Message)> {
        let policy = self.summary.as_ref().filter(|_| may)?;
        let model = policy.model.clone().unwrap_or_else(|| self.model.clone().with_tools(Vec::new()));
        window.summarise_to(cut, &model, call).await.ok()
    }
}
