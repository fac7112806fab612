use std::rc::Rc;

use crate::Result;
use crate::error::fail;
use crate::platform::Platform;
use crate::run::{Event, Runtime, Token};
use crate::state::Name;

/// Who is asking, and who hears the reply as it comes.
#[derive(Clone, Default)]
pub struct Call {
    /// Gives the request its idempotency key.
    pub runtime: Option<Runtime>,
    pub on_token: Option<Rc<dyn Fn(Token)>>,
    /// The listener cannot take text back, so a retry that words the reply differently fails.
    pub is_irrevocable: bool,
}

impl From<&Runtime> for Call {
    /// Tokens go to the run's stream.
    fn from(runtime: &Runtime) -> Self {
        let emitter = runtime.clone();
        Self {
            runtime: Some(runtime.clone()),
            on_token: Some(Rc::new(move |token| emitter.emit(Event::Token(token)))),
            is_irrevocable: false,
        }
    }
}

impl Call {
    /// For a request whose reply is not meant for the reader.
    #[must_use]
    pub fn unheard(&self) -> Self {
        Self { runtime: self.runtime.clone(), ..Self::default() }
    }
}

/// What the listener has heard, across retries and fallbacks.
pub(super) struct Heard<'a> {
    pub call: &'a Call,
    platform: &'a (dyn Platform + 'static),
    pub id: Name,
    text: String,
    /// How much of this attempt's text is known to agree with what was heard.
    agreed: usize,
}

impl<'a> Heard<'a> {
    pub fn new(call: &'a Call, platform: &'a (dyn Platform + 'static)) -> Self {
        Self { call, platform, id: platform.unique_id().into(), text: String::new(), agreed: 0 }
    }

    pub fn begin_attempt(&mut self) {
        self.agreed = 0;
    }

    /// Passes on what is new in an attempt's text so far. No text is heard twice.
    pub fn tell(&mut self, text: &str, is_whole: bool) -> Result<()> {
        let Some(on_token) = &self.call.on_token else { return Ok(()) };
        let shared = text.len().min(self.text.len());
        let differs = text.as_bytes()[self.agreed..shared] != self.text.as_bytes()[self.agreed..shared]
            || (is_whole && shared < self.text.len());
        let mut replaces = None;
        if differs {
            if self.call.is_irrevocable {
                return Err(fail!(
                    ModelTruncated,
                    "The model's reply was cut off after part of it had been read. Ask again."
                ));
            }
            replaces = Some(std::mem::replace(&mut self.id, self.platform.unique_id().into()));
            self.text.clear();
        }
        let fresh = text.get(self.text.len()..).unwrap_or_default();
        self.text += fresh;
        self.agreed = text.len();
        if !fresh.is_empty() || replaces.is_some() {
            on_token(Token { message: self.id.clone(), text: fresh.into(), replaces });
        }
        Ok(())
    }
}
