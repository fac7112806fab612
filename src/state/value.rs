use std::any::Any;
use std::rc::Rc;

use super::{Json, patch};
use crate::error::fail;
use crate::{Error, Result};

/// What a channel holds: Rust data, or a handle to a value that stays with the host.
#[derive(Clone, Debug)]
pub enum Value {
    Data(Json),
    Host(Rc<dyn Any>),
}

impl Value {
    /// The Rust data. A host's value reads as null.
    pub fn json(&self) -> &Json {
        match self {
            Self::Data(json) => json,
            Self::Host(_) => &Json::Null,
        }
    }
}

impl From<Json> for Value {
    fn from(json: Json) -> Self {
        Self::Data(json)
    }
}

/// A copy of a value in its stored form, which no user code can reach or change.
#[derive(Clone, Debug)]
pub struct Frozen(pub Value);

/// Why a value cannot be saved, and where in it the cause is.
pub struct Unstorable {
    pub path: String,
    pub reason: String,
}

impl Unstorable {
    pub fn within(self, root: &str) -> Error {
        fail!(Unstorable, "Cannot save {root}{}: {}.", self.path, self.reason)
    }
}

/// Copies, compares and encodes values where they live. Every codec writes the same JSON text.
pub trait Codec {
    /// A copy of `value` and the patch that leads there from `before`, or `None` if they are equal.
    fn capture(&self, value: &Value, before: Option<&Frozen>) -> Result<Option<(Frozen, String)>, Unstorable>;

    /// Applies patches in turn. `None` means that they do not fit.
    fn replay(&self, before: Option<&Frozen>, patches: &[&str]) -> Option<Frozen>;

    /// A value that user code may change freely.
    fn thaw(&self, frozen: &Frozen) -> Option<Value>;

    fn encode(&self, frozen: &Frozen) -> String;
}

impl dyn Codec {
    /// The patch that builds `value` from nothing.
    pub fn write(&self, value: &Value, what: &str) -> Result<String> {
        let captured = self.capture(value, None).map_err(|cause| cause.within(what))?;
        Ok(captured.map(|(_, patch)| patch).unwrap_or_default())
    }

    /// The value that `patch` makes of `before`.
    pub fn read(&self, before: Option<&Frozen>, patch: &str) -> Result<Value> {
        let value = self.replay(before, &[patch]).and_then(|frozen| self.thaw(&frozen));
        value.ok_or_else(|| fail!(Damaged, "A stored value cannot be read."))
    }

    /// Rust data as a value of this codec's kind.
    pub fn import(&self, json: &Json) -> Result<Value> {
        self.read(None, &patch::diff(None, json).to_string())
    }

    /// The patch that builds a frozen value from nothing.
    pub fn whole(&self, frozen: &Frozen) -> String {
        format!(r#"[["=",[],{}]]"#, self.encode(frozen))
    }
}

/// The codec for Rust data.
pub struct JsonCodec;

/// Below what serde_json accepts, with room for a patch's own nesting.
const MAX_DEPTH: usize = 100;

impl Codec for JsonCodec {
    fn capture(&self, value: &Value, before: Option<&Frozen>) -> Result<Option<(Frozen, String)>, Unstorable> {
        let Value::Data(json) = value else {
            return Err(Unstorable { path: String::new(), reason: "it is not Rust data".into() });
        };
        let patch = patch::diff(before.map(|frozen| frozen.0.json()), json);
        if patch.items().is_empty() {
            return Ok(None);
        }
        // Only what changed is looked at, unless there is a fault to locate.
        if check(&patch, 0).is_err() {
            check(json, 4)?;
        }
        Ok(Some((Frozen(value.clone()), patch.to_string())))
    }

    fn replay(&self, before: Option<&Frozen>, patches: &[&str]) -> Option<Frozen> {
        let mut json = before.map(|frozen| frozen.0.json().clone()).unwrap_or_default();
        for text in patches {
            patch::apply(&mut json, &Json::parse(text).ok()?)?;
        }
        Some(Frozen(json.into()))
    }

    fn thaw(&self, frozen: &Frozen) -> Option<Value> {
        Some(frozen.0.clone())
    }

    fn encode(&self, frozen: &Frozen) -> String {
        frozen.0.json().to_string()
    }
}

fn check(json: &Json, depth: usize) -> Result<(), Unstorable> {
    let refuse = |reason: &str| Err(Unstorable { path: String::new(), reason: reason.into() });
    let under = |step: String, cause: Unstorable| Unstorable { path: step + &cause.path, ..cause };
    if depth > MAX_DEPTH {
        return refuse("it is nested too deeply");
    }
    if json.as_f64().is_some_and(|number| !number.is_finite()) {
        return refuse("it is not a finite number");
    }
    for (index, item) in json.items().iter().enumerate() {
        check(item, depth + 1).map_err(|cause| under(format!("[{index}]"), cause))?;
    }
    for (key, field) in json.fields() {
        check(field, depth + 1).map_err(|cause| under(format!(".{key}"), cause))?;
    }
    Ok(())
}
