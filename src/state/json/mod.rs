mod number;
mod read;
mod with_serde;
mod write;

use std::borrow::Cow;
use std::ops::Index;
use std::rc::Rc;

pub use read::NotJson;

use super::Name;

/// JSON whose clones share their parts, so that a checkpoint costs nothing to keep and an
/// unchanged part is recognised by its address. Keys keep their order.
#[derive(Clone, Default)]
// With a whole word for the tag, a move has no odd bytes to copy.
#[repr(u32)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    List(Rc<Vec<Json>>),
    Object(Rc<Vec<(Name, Json)>>),
}

/// Builds a [`Json`] object from anything that converts: `object! { "id": 7, "tags": ["new"] }`.
#[macro_export]
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::state::Json::object([$(($key, $crate::state::Json::from($value))),*])
    };
}

impl Json {
    pub fn object<const N: usize>(fields: [(&str, Json); N]) -> Self {
        Self::Object(Rc::new(fields.into_iter().map(|(key, value)| (key.into(), value)).collect()))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// A whole number that is not negative.
    pub fn as_count(&self) -> Option<usize> {
        self.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as usize)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The text, or `""` for any other value.
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// The items of a list; any other value has none.
    pub fn items(&self) -> &[Json] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The fields of an object; any other value has none.
    pub fn fields(&self) -> &[(Name, Json)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.fields().iter().find(|(name, _)| **name == *key).map(|(_, value)| value)
    }

    /// Sets a field. A value that is not an object becomes one.
    pub fn set(&mut self, key: &str, value: impl Into<Json>) {
        self.set_field(key, value.into());
    }

    fn set_field(&mut self, key: &str, value: Json) {
        let Self::Object(fields) = self else { return *self = Self::object([(key, value)]) };
        let fields = Rc::make_mut(fields);
        match fields.iter_mut().find(|(name, _)| **name == *key) {
            Some((_, slot)) => *slot = value,
            None => fields.push((key.into(), value)),
        }
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.set(key, value);
        self
    }

    /// Like [`with`](Self::with), but leaves the field out if the value is null.
    #[must_use]
    pub fn with_some(self, key: &str, value: impl Into<Json>) -> Self {
        match value.into() {
            Self::Null => self,
            value => self.with(key, value),
        }
    }
}

/// A missing field reads as null.
impl Index<&str> for Json {
    type Output = Json;

    fn index(&self, key: &str) -> &Json {
        self.get(key).unwrap_or(&Json::Null)
    }
}

/// A missing item reads as null.
impl Index<usize> for Json {
    type Output = Json;

    fn index(&self, index: usize) -> &Json {
        self.items().get(index).unwrap_or(&Json::Null)
    }
}

/// Objects are equal only with their keys in the same order.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => Rc::ptr_eq(a, b) || a == b,
            (Self::List(a), Self::List(b)) => Rc::ptr_eq(a, b) || a == b,
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b) || a == b,
            _ => false,
        }
    }
}

macro_rules! from {
    ($($value:ident: $source:ty => $json:expr,)*) => {
        $(impl From<$source> for Json {
            fn from($value: $source) -> Self { $json }
        })*
    };
}

from! {
    flag: bool => Self::Bool(flag),
    number: f64 => Self::Number(number),
    number: i32 => Self::Number(number.into()),
    number: u32 => Self::Number(number.into()),
    number: u64 => Self::Number(number as f64),
    number: usize => Self::Number(number as f64),
    text: &str => Self::Text(text.into()),
    text: String => Self::Text(text.into()),
    text: Cow<'_, str> => Self::Text((*text).into()),
    text: &String => Self::Text(text.as_str().into()),
    text: &Name => Self::Text(text.clone()),
    json: &Json => json.clone(),
    items: Vec<Json> => Self::List(Rc::new(items)),
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Json>, const N: usize> From<[T; N]> for Json {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(Rc::new(items.into_iter().map(Into::into).collect()))
    }
}
