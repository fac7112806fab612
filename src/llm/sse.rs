//! Server-sent events. The published parsers drop unknown fields, as the standard says to, but
//! older llama.cpp reports its failures in one named `error`.

use std::mem::take;

#[derive(Default)]
pub struct Decoder {
    line: Vec<u8>,
    follows_cr: bool,
    event: Event,
}

#[derive(Default)]
pub struct Event {
    pub is_error: bool,
    pub data: String,
}

impl Decoder {
    /// Lines are cut as bytes, because a read may end inside a character.
    pub fn feed(&mut self, bytes: &[u8], events: &mut Vec<Event>) {
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let ends_crlf = take(&mut self.follows_cr) && piece == b"\n";
            match piece {
                _ if ends_crlf => {}
                [rest @ .., end @ (b'\n' | b'\r')] => {
                    self.follows_cr = *end == b'\r';
                    self.line.extend_from_slice(rest);
                    self.end_line(events);
                }
                _ => self.line.extend_from_slice(piece),
            }
        }
    }

    /// Delivers an event that lacks its blank line.
    pub fn finish(&mut self, events: &mut Vec<Event>) {
        self.end_line(events);
        self.end_line(events);
    }

    fn end_line(&mut self, events: &mut Vec<Event>) {
        let text = String::from_utf8_lossy(&self.line);
        let (field, value) = text.split_once(':').unwrap_or((&text, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field.trim_start_matches('\u{feff}') {
            _ if text.is_empty() => {
                events.extend(Some(take(&mut self.event)).filter(|event| !event.data.trim().is_empty()))
            }
            "event" => self.event.is_error |= value == "error",
            field @ ("data" | "error") => {
                self.event.is_error |= field == "error";
                self.event.data.extend([value, "\n"]);
            }
            _ => {}
        }
        self.line.clear();
    }
}
