//! Reading JSON text. serde_json is too large for the widget's download. The tests hold this to its results.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use super::{Json, Name, number};

/// Deeper than any value that a JS program can store, and shallow enough for the stack.
const MAX_DEPTH: u32 = 512;
/// A double holds any whole number of this many digits.
const EXACT_DIGITS: usize = 15;
const MAX_SHARED_KEY: usize = 32;

/// The byte at which text stops being JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotJson(pub usize);

impl fmt::Display for NotJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it is not JSON at byte {}", self.0)
    }
}

impl std::error::Error for NotJson {}

impl Json {
    pub fn parse(text: &str) -> Result<Self, NotJson> {
        Reader { text, at: 0, is_lossy: false }.document()
    }

    /// Like [`parse`](Self::parse), but half a surrogate pair, which a Rust string cannot hold, becomes U+FFFD.
    pub fn parse_lossy(text: &str) -> Result<Self, NotJson> {
        Reader { text, at: 0, is_lossy: true }.document()
    }
}

/// The same few keys come again and again, in a list's items and in a stream's events.
fn shared_key(key: &str) -> Name {
    const SLOTS: usize = 256;
    thread_local! {
        static RECENT: [Cell<Option<Name>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
    }
    if key.len() > MAX_SHARED_KEY {
        return key.into();
    }
    let hash = key.bytes().fold(0, |hash: usize, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    RECENT.with(|recent| {
        let slot = &recent[hash % SLOTS];
        let name = slot.take().filter(|name| **name == *key).unwrap_or_else(|| key.into());
        slot.set(Some(name.clone()));
        name
    })
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    is_lossy: bool,
}

impl<'a> Reader<'a> {
    fn document(mut self) -> Result<Json, NotJson> {
        self.value(0).filter(|_| self.token().is_none()).ok_or(NotJson(self.at))
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The next byte that is not white space.
    fn token(&mut self) -> Option<u8> {
        loop {
            match self.peek()? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    fn take(&mut self, expected: &str) -> bool {
        let is_next = self.text.as_bytes()[self.at..].starts_with(expected.as_bytes());
        self.at += if is_next { expected.len() } else { 0 };
        is_next
    }

    fn take_token(&mut self, expected: u8) -> bool {
        let is_next = self.token() == Some(expected);
        self.at += usize::from(is_next);
        is_next
    }

    /// After an opening bracket or an item, whether another item is due.
    fn has_more(&mut self, is_first: bool, closer: u8) -> Option<bool> {
        if self.take_token(closer) { Some(false) } else { (is_first || self.take_token(b',')).then_some(true) }
    }

    fn value(&mut self, depth: u32) -> Option<Json> {
        match self.token().filter(|_| depth <= MAX_DEPTH)? {
            b'"' => self.string().map(Json::from),
            b'[' => {
                self.at += 1;
                let mut items = Vec::new();
                while self.has_more(items.is_empty(), b']')? {
                    items.push(self.value(depth + 1)?);
                }
                Some(items.into())
            }
            b'{' => {
                self.at += 1;
                let mut fields = Vec::new();
                while self.has_more(fields.is_empty(), b'}')? {
                    let key = shared_key(&self.string().filter(|_| self.take_token(b':'))?);
                    fields.push((key, self.value(depth + 1)?));
                }
                Some(Json::Object(Rc::new(fields)))
            }
            b'n' => self.take("null").then_some(Json::Null),
            b't' => self.take("true").then_some(Json::Bool(true)),
            b'f' => self.take("false").then_some(Json::Bool(false)),
            _ => self.number().map(Json::Number),
        }
    }

    fn digits(&mut self) -> Option<&'a [u8]> {
        let start = self.at;
        while self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            self.at += 1;
        }
        self.text.as_bytes().get(start..self.at).filter(|digits| !digits.is_empty())
    }

    fn number(&mut self) -> Option<f64> {
        let start = self.at;
        self.take("-");
        let whole = self.digits().filter(|digits| !matches!(digits, [b'0', _, ..]))?;
        if self.take(".") {
            self.digits()?;
        }
        if self.take("e") || self.take("E") {
            let _ = self.take("+") || self.take("-");
            self.digits()?;
        }
        if self.at - start == whole.len() && whole.len() <= EXACT_DIGITS {
            return Some(whole.iter().fold(0.0, |sum, digit| sum * 10.0 + f64::from(digit - b'0')));
        }
        Some(number::read(self.text.get(start..self.at)?)).filter(|number| number.is_finite())
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        self.take_token(b'"').then_some(())?;
        let mut unescaped = String::new();
        loop {
            let start = self.at;
            let rest = self.text.as_bytes().get(start..)?;
            let length = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | 0..0x20))?;
            let plain = self.text.get(start..start + length)?;
            self.at += length + 1;
            match rest[length] {
                b'"' if unescaped.is_empty() => return Some(plain.into()),
                b'"' => return Some((unescaped + plain).into()),
                b'\\' => {
                    unescaped += plain;
                    unescaped.push(self.escape()?);
                }
                _ => return None,
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let letter = self.peek()?;
        self.at += 1;
        Some(match letter {
            b'"' | b'\\' | b'/' => letter.into(),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => self.code_point()?,
            _ => return None,
        })
    }

    fn code_point(&mut self) -> Option<char> {
        let first = self.code_unit()?;
        let after_first = self.at;
        if (0xd800..0xdc00).contains(&first)
            && self.take("\\u")
            && let Some(second @ 0xdc00..0xe000) = self.code_unit()
        {
            return char::from_u32(0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00));
        }
        self.at = after_first;
        char::from_u32(first).or(self.is_lossy.then_some(char::REPLACEMENT_CHARACTER))
    }

    fn code_unit(&mut self) -> Option<u32> {
        let digits = self.text.as_bytes().get(self.at..self.at + 4)?;
        self.at += 4;
        digits.iter().try_fold(0, |unit, digit| Some(unit * 16 + char::from(*digit).to_digit(16)?))
    }
}
