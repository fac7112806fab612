use std::rc::Rc;

use futures::StreamExt;
use futures::future::LocalBoxFuture;

use super::draft::Draft;
use super::listener::Heard;
use super::prompt::{Prompt, request};
use super::response::{Parser, cut};
use super::{Call, Failure, Http, Request, Response, Settings, ToolChoice, ToolSpec, anthropic, history};
use crate::error::fail;
use crate::platform::Platform;
use crate::run::Runtime;
use crate::state::{Json, Message};
use crate::{Code, Error, Result};

const FIRST_BACKOFF_MS: u32 = 500;
const MAX_BACKOFF_MS: u32 = 8000;
/// A provider that asks for a longer wait is not retried: the caller gets the error and decides.
const MAX_RETRY_AFTER_MS: u32 = 60_000;
/// How long a body may stay open after its reply has ended.
const LINGER_MS: u32 = 1000;

#[derive(Clone)]
pub struct ChatModel {
    settings: Rc<Settings>,
    http: Rc<dyn Http>,
    platform: Rc<dyn Platform>,
    tools: Vec<ToolSpec>,
    choice: ToolChoice,
    schema: Option<Json>,
    fallbacks: Vec<ChatModel>,
}

impl ChatModel {
    pub fn new(settings: Settings, http: Rc<dyn Http>, platform: Rc<dyn Platform>) -> Self {
        Self {
            settings: Rc::new(settings),
            http,
            platform,
            tools: Vec::new(),
            choice: ToolChoice::Auto,
            schema: None,
            fallbacks: Vec::new(),
        }
    }

    #[must_use]
    pub fn with_tools(self, tools: Vec<ToolSpec>) -> Self {
        Self { tools, ..self }
    }

    #[must_use]
    pub fn with_tool_choice(self, choice: ToolChoice) -> Self {
        Self { choice, ..self }
    }

    /// The models to ask in turn if this one fails. They get this one's tools.
    #[must_use]
    pub fn with_fallbacks(self, fallbacks: Vec<ChatModel>) -> Self {
        Self { fallbacks, ..self }
    }

    pub async fn invoke(&self, messages: &[Message], call: impl Into<Call>) -> Result<Message> {
        self.reply(messages, &call.into()).await
    }

    /// A reply that follows a JSON Schema, and the message that it came in.
    pub async fn structured(
        &self,
        messages: &[Message],
        schema: &Json,
        call: impl Into<Call>,
    ) -> Result<(Json, Message)> {
        let model = Self { schema: Some(schema.clone()), tools: Vec::new(), ..self.clone() };
        let reply = model.reply(messages, &call.into().unheard()).await?;
        let given =
            reply.tool_calls().into_iter().find(|call| call.name == anthropic::OUTPUT_TOOL && call.fault.is_none());
        let said = || Json::parse_lossy(&reply.text()).ok().or_else(|| find_object(&reply.text()));
        let value = given.map(|call| call.args).or_else(said);
        let value = value
            .ok_or_else(|| fail!(ModelInvalidOutput, "The model did not answer in JSON. It said: {}", reply.text()))?;
        Ok((value, reply))
    }

    /// Makes the smallest request there is, once, and names what is wrong with the settings.
    pub async fn ping(&self) -> Result<()> {
        let settings = Settings { max_retries: 0, max_tokens: Some(16), ..(*self.settings).clone() };
        let probe = Self::new(settings, self.http.clone(), self.platform.clone());
        let Err(error) = probe.reply(&[Message::human("Hi")], &Call::default()).await else { return Ok(()) };
        Err(match error.code() {
            Code::ModelUnreachable if self.http.is_reachable(&self.settings.base_url).await => {
                fail!(
                    ModelCors,
                    "The model's server is there, but does not let this page read its answers. Allow this origin, or relay through your own server."
                )
            }
            Code::ModelAuth if self.settings.api_key.is_none() => {
                fail!(ModelAuth, "The model's server wants a key, and none was given. Set apiKey.")
            }
            _ => error,
        })
    }

    fn reply<'a>(&'a self, messages: &'a [Message], call: &'a Call) -> LocalBoxFuture<'a, Result<Message>> {
        Box::pin(async move {
            let messages = history::repaired(messages);
            let mut heard = Heard::new(call, &*self.platform);
            let mut first_error = None;
            for model in std::iter::once(self).chain(&self.fallbacks) {
                let settings = &*model.settings;
                let prompt = Prompt {
                    settings,
                    messages: &messages,
                    tools: &self.tools,
                    choice: &self.choice,
                    schema: self.schema.as_ref(),
                };
                match model.ask(&prompt, &mut heard).await {
                    Ok(draft) => return Ok(draft.into_message(&heard.id, &settings.model, &settings.origin())),
                    Err(error) => first_error = first_error.or(Some(model.redact(&error))),
                }
            }
            Err(first_error.expect("at least this model was asked"))
        })
    }

    async fn ask(&self, prompt: &Prompt<'_>, heard: &mut Heard<'_>) -> Result<Draft> {
        let task = heard.call.runtime.as_ref().map_or_else(|| self.platform.unique_id(), Runtime::idempotency_key);
        let (request, prefix) = request(prompt, task)?;
        let mut backoff = FIRST_BACKOFF_MS;
        for _ in 0..self.settings.max_retries {
            not_in_widget!();
            let error = match self.attempt(request.clone(), &prefix, heard).await {
                Ok(draft) => return Ok(draft),
                Err(error) => error,
            };
            let jittered = (f64::from(backoff) * (1.0 - self.platform.fraction() / 4.0)) as u32;
            match error
                .detail::<Failure>()
                .filter(|failure| failure.is_retryable)
                .map(|failure| failure.retry_after_ms.unwrap_or(jittered))
            {
                Some(delay) if delay <= MAX_RETRY_AFTER_MS => {
                    self.wait(heard.call, delay, std::future::pending::<()>()).await
                }
                _ => return Err(error),
            };
            backoff = MAX_BACKOFF_MS.min(backoff * 2);
        }
        self.attempt(request, &prefix, heard).await
    }

    /// Waits for `work` for at most `ms`, and meanwhile shows that the task is not stuck.
    async fn wait<T>(&self, call: &Call, mut ms: u32, work: impl Future<Output = T>) -> Option<T> {
        const SLICE_MS: u32 = 10_000;
        let mut work = std::pin::pin!(work);
        loop {
            call.runtime.iter().for_each(Runtime::show_progress);
            match self.platform.within(ms.min(SLICE_MS), &mut work).await {
                None if ms > SLICE_MS => ms -= SLICE_MS,
                result => return result,
            }
        }
    }

    async fn attempt(&self, request: Request, prefix: &str, heard: &mut Heard<'_>) -> Result<Draft> {
        let (call, silence) = (heard.call, self.settings.silence_ms);
        let silent = || format!("nothing came for {silence} ms");
        let mut response = self.wait(call, silence, self.http.post(request)).await.unwrap_or_else(|| Err(silent())).map_err(|cause| {
            Failure::passing(Code::ModelUnreachable, format!("The model's server could not be reached: {cause}. Check the network and baseUrl, or call ping()."))
        })?;
        if !(200..300).contains(&response.status) {
            let body = self.wait(call, silence, response.text()).await.and_then(Result::ok).unwrap_or_default();
            return Err(Failure::of_response(&response, &body, self.platform.now()));
        }
        let mut parser = Parser::new(self.settings.protocol);
        heard.begin_attempt();
        loop {
            match self.wait(call, silence, response.body.next()).await.unwrap_or_else(|| Some(Err(silent()))) {
                Some(Ok(bytes)) if parser.feed(&bytes, &mut |text| heard.tell(text, false))?.is_continue() => {}
                Some(Err(cause)) if !parser.draft.is_whole => return Err(cut(&cause)),
                Some(Ok(_)) => break self.let_end(response),
                _ => break,
            }
        }
        let draft = parser.finish(prefix)?;
        heard.tell(&draft.text, true)?;
        Ok(draft)
    }

    /// Cancelling a body just short of its end would close a connection that the next request can use.
    fn let_end(&self, mut response: Response) {
        let platform = self.platform.clone();
        self.platform.spawn(Box::pin(async move { drop(platform.within(LINGER_MS, response.body.next()).await) }));
    }

    /// Providers quote the key that they refuse.
    fn redact(&self, error: &Error) -> Error {
        let secrets = self
            .settings
            .headers
            .iter()
            .flat_map(|(_, value)| value.split(' ').next_back())
            .filter(|value| value.len() >= 16);
        let key = self.settings.api_key.as_deref().map(str::trim).filter(|key| key.len() >= 4);
        let mut message = error.message().to_owned();
        if self.settings.api_key.is_some() || !self.settings.headers.is_empty() {
            not_in_widget!();
            message =
                key.into_iter().chain(secrets).fold(message, |message, secret| message.replace(secret, "[hidden]"));
        }
        Error::new(error.code(), message).with_detail(error.detail::<Failure>().copied().unwrap_or_default())
    }
}

/// An object that a model may have wrapped in a code fence or a sentence.
pub(crate) fn find_object(text: &str) -> Option<Json> {
    Json::parse_lossy(text.get(text.find('{')?..=text.rfind('}')?)?).ok()
}
