//! What a task notes of its own progress, to find again if it is cut off.

use super::Runtime;
use crate::Result;
use crate::journal::{Note, Patch, Question};
use crate::run::Durability;
use crate::state::{Codec, JsonCodec, Name, Value};

/// How far a task got with something that must not happen twice.
pub enum Memo {
    Nothing,
    /// For approval, so it has certainly not begun.
    Waiting,
    Begun,
    Done(Value),
}

impl Memo {
    const NOTHING: &str = "null";
    const WAITING: &str = "false";
    const BEGUN: &str = "true";
}

impl Runtime {
    /// What this task last noted, in this attempt or one that was cut off.
    pub fn memo(&self) -> Result<Option<Memo>> {
        self.memo_as(|patch| self.writer()?.saver().codec().read(None, patch))
    }

    /// Like [`memo`](Self::memo), but a result is Rust data even if a host's tool gave it.
    pub fn memo_as_json(&self) -> Result<Option<Memo>> {
        self.memo_as(|patch| (&JsonCodec as &dyn Codec).read(None, patch))
    }

    fn memo_as(&self, read: impl Fn(&str) -> Result<Value>) -> Result<Option<Memo>> {
        let noted = self.scope().memos.borrow().get(&self.memo_key()).cloned();
        Ok(match noted.as_ref().map(|patch| &*patch.0) {
            None => None,
            Some(Memo::NOTHING) => Some(Memo::Nothing),
            Some(Memo::BEGUN) => Some(Memo::Begun),
            Some(Memo::WAITING) => Some(Memo::Waiting),
            Some(patch) => Some(Memo::Done(read(patch)?)),
        })
    }

    /// Notes the task's progress, and waits until that is saved.
    pub async fn note(&self, memo: &Memo) -> Result<()> {
        let Some(writer) = &self.scope().writer else { return Ok(()) };
        let patch = Patch(match memo {
            Memo::Nothing => Memo::NOTHING.into(),
            Memo::Waiting => Memo::WAITING.into(),
            Memo::Begun => Memo::BEGUN.into(),
            Memo::Done(value) => writer.saver().codec().write(value, "result")?.into(),
        });
        let (id, checkpoint) = (self.memo_key(), self.0.origin.checkpoint);
        self.scope().memos.borrow_mut().insert(id.clone(), patch.clone());
        // Under `Exit`, a memo is recorded with the checkpoint, when the run stops.
        if self.scope().durability == Durability::Exit {
            return Ok(());
        }
        writer.note(checkpoint, Note::Memo(Question(id, patch)))?;
        writer.flush().await
    }

    /// A branch's memo goes by its name alone, so that it still applies after the state is updated.
    fn memo_key(&self) -> Name {
        self.0.trunk.as_ref().map_or_else(|| self.idempotency_key().into(), |branch| branch.name.clone())
    }
}
