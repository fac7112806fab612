//! Writing JSON text, without white space.

use std::fmt::{self, Write};

use super::{Json, number};

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        write_value(self, &mut text)?;
        f.write_str(&text)
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Providers refuse `100.0` where they expect a count.
pub(super) fn as_integer(number: f64) -> Option<i64> {
    Some(number as i64).filter(|integer| (*integer as f64).to_bits() == number.to_bits())
}

fn write_value(json: &Json, out: &mut String) -> fmt::Result {
    let separator = |place: usize| if place == 0 { "" } else { "," };
    match json {
        Json::Null => out.write_str("null"),
        Json::Bool(flag) => out.write_str(if *flag { "true" } else { "false" }),
        Json::Number(number) => match as_integer(*number) {
            Some(integer) => write!(out, "{integer}"),
            None if *number == 0.0 => out.write_str("-0.0"),
            None => out.write_str(&number::write(*number)),
        },
        Json::Text(text) => write_text(text, out),
        Json::List(items) => {
            *out += "[";
            for (place, item) in items.iter().enumerate() {
                *out += separator(place);
                write_value(item, out)?;
            }
            out.write_str("]")
        }
        Json::Object(fields) => {
            *out += "{";
            for (place, (key, value)) in fields.iter().enumerate() {
                *out += separator(place);
                write_text(key, out)?;
                *out += ":";
                write_value(value, out)?;
            }
            out.write_str("}")
        }
    }
}

fn write_text(text: &str, out: &mut String) -> fmt::Result {
    out.push('"');
    let mut start = 0;
    for (at, byte) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'"' | b'\\' | 0..0x20)) {
        *out += &text[start..at];
        start = at + 1;
        out.push('\\');
        match byte {
            b'"' | b'\\' => out.push(byte.into()),
            0x8 => out.push('b'),
            0xc => out.push('f'),
            b'\n' => out.push('n'),
            b'\r' => out.push('r'),
            b'\t' => out.push('t'),
            control => write!(out, "u{control:04x}")?,
        }
    }
    *out += &text[start..];
    out.write_char('"')
}
