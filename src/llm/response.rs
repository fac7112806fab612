//! From the bytes of a response to a whole reply, or to the reason why there is none.

use std::ops::ControlFlow;

use super::draft::Draft;
use super::{Failure, Protocol, anthropic, openai, sse};
use crate::error::fail;
use crate::state::Json;
use crate::{Code, Result};

const MAX_REPLY_BYTES: usize = 64 << 20;

pub struct Parser {
    pub draft: Draft,
    reader: Reader,
    framing: Framing,
    received: usize,
}

enum Reader {
    OpenAi(openai::Reader),
    Anthropic(anthropic::Reader),
}

/// Some servers answer a request for a stream with plain JSON, under any content type.
enum Framing {
    Unknown,
    Events(sse::Decoder),
    Document(Vec<u8>),
}

impl Parser {
    pub fn new(protocol: Protocol) -> Self {
        let reader = match protocol {
            Protocol::OpenAi => Reader::OpenAi(openai::Reader::default()),
            Protocol::Anthropic => Reader::Anthropic(anthropic::Reader::default()),
        };
        Self { draft: Draft::default(), reader, framing: Framing::Unknown, received: 0 }
    }

    /// Calls `grew` with the text so far after each event, and breaks once nothing more is coming.
    pub fn feed(&mut self, bytes: &[u8], grew: &mut dyn FnMut(&str) -> Result<()>) -> Result<ControlFlow<()>> {
        self.received += bytes.len();
        if self.received > MAX_REPLY_BYTES {
            return Err(fail!(ModelInvalidOutput, "The reply is larger than 64 MB. Set maxTokens."));
        }
        if matches!(self.framing, Framing::Unknown) {
            self.framing = match bytes.trim_ascii_start().first() {
                None => Framing::Unknown,
                Some(b'{' | b'[') => Framing::Document(Vec::new()),
                Some(b'<') => {
                    return Err(fail!(
                        ModelWrongUrl,
                        "The model's server answered with a web page. Check baseUrl, which usually ends in /v1."
                    ));
                }
                Some(_) => Framing::Events(sse::Decoder::default()),
            };
        }
        let mut events = Vec::new();
        match &mut self.framing {
            Framing::Unknown => {}
            Framing::Events(decoder) => decoder.feed(bytes, &mut events),
            Framing::Document(document) => document.extend_from_slice(bytes),
        }
        for event in events {
            self.read(&event)?;
            grew(&self.draft.text)?;
            if self.draft.is_closed {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn read(&mut self, event: &sse::Event) -> Result<()> {
        if event.data.trim() == "[DONE]" {
            self.draft.is_closed = true;
            return Ok(());
        }
        let json = Json::parse_lossy(&event.data);
        match (json, &mut self.reader) {
            _ if event.is_error => return Err(Failure::in_stream(&event.data)),
            (Ok(json), _)
                if !json["error"].is_null() || !json[0]["error"].is_null() || json["object"].text() == "error" =>
            {
                return Err(Failure::in_stream(&event.data));
            }
            (Ok(json), Reader::OpenAi(reader)) => reader.read(&json, &mut self.draft),
            (Ok(json), Reader::Anthropic(reader)) => reader.read(&json, &mut self.draft),
            (Err(_), _) if self.draft.is_whole => {}
            (Err(_), _) => return Err(cut("part of it is not JSON")),
        }
        Ok(())
    }

    pub fn finish(mut self, prefix: &str) -> Result<Draft> {
        let mut events = Vec::new();
        match &mut self.framing {
            Framing::Events(decoder) if !self.draft.is_closed => decoder.finish(&mut events),
            Framing::Document(bytes) => {
                events.push(sse::Event { is_error: false, data: String::from_utf8_lossy(bytes).into() })
            }
            _ => {}
        }
        events.iter().try_for_each(|event| self.read(event))?;
        if !self.draft.is_whole {
            return Err(cut("it has no ending"));
        }
        match self.reader {
            Reader::OpenAi(reader) => reader.finish(&mut self.draft),
            Reader::Anthropic(reader) => reader.finish(&mut self.draft, prefix),
        }
        Ok(self.draft)
    }
}

pub fn cut(cause: &str) -> crate::Error {
    Failure::passing(Code::ModelTruncated, format!("The model's reply was cut off: {cause}. Try again."))
}
