//! Reading options from JS. serde's error messages are too large for the core, so its exports use this.

use js_sys::{Array, Reflect};
use wasm_bindgen::prelude::*;

use crate::error::fail;
use crate::state::Name;
use crate::{Error, Result};

/// A value of unknown type, and the option that it is part of.
pub struct Given(pub JsValue, pub &'static str);

impl Given {
    pub fn field(&self, name: &'static str) -> Self {
        Self(Reflect::get(&self.0, &name.into()).unwrap_or_default(), name)
    }

    pub fn at(&self, place: u32) -> Self {
        Self(Reflect::get_u32(&self.0, place).unwrap_or_default(), self.1)
    }

    fn is_not(&self, expected: &str) -> Error {
        fail!(InvalidArgument, "The option \"{}\" has a value that is not {expected}.", self.1)
    }

    pub fn optional<T>(&self, read: fn(&Self) -> Result<T>) -> Result<Option<T>> {
        if self.0.is_null_or_undefined() { Ok(None) } else { read(self).map(Some) }
    }

    pub fn list<T>(&self, read: fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for place in 0..self.0.dyn_ref::<Array>().map(Array::length).ok_or_else(|| self.is_not("an array"))? {
            items.push(read(&self.at(place))?);
        }
        Ok(items)
    }

    pub fn flag(&self) -> Result<bool> {
        self.0.as_bool().ok_or_else(|| self.is_not("true or false"))
    }

    pub fn number(&self) -> Result<f64> {
        self.0.as_f64().ok_or_else(|| self.is_not("a number"))
    }

    pub fn name(&self) -> Result<Name> {
        self.0.as_string().map(Name::from).ok_or_else(|| self.is_not("text"))
    }

    pub fn names(&self) -> Result<Vec<Name>> {
        self.list(Self::name)
    }

    /// The one of `values` that stands where the given name does in `names`.
    pub fn one_of<T: Copy>(&self, names: &[&str], values: &[T]) -> Result<T> {
        let given = self.name()?;
        let found = names.iter().position(|name| **name == *given).and_then(|place| values.get(place));
        found.copied().ok_or_else(|| self.is_not(&names.join(" or ")))
    }
}
