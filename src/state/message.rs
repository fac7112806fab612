use std::borrow::Cow;

use fnv::{FnvHashMap, FnvHashSet};

use super::Json;
use crate::error::fail;
use crate::{Result, object};

/// The id of a removal that drops every message before it.
pub const REMOVE_ALL_MESSAGES: &str = "__remove_all__";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    System,
    Human,
    Ai,
    Tool,
    Remove,
}

const TAGS: [(Role, &str); 5] = [
    (Role::System, "system"),
    (Role::Human, "human"),
    (Role::Ai, "ai"),
    (Role::Tool, "tool"),
    (Role::Remove, "remove"),
];

impl Role {
    pub fn from_tag(tag: &str) -> Option<Self> {
        TAGS.iter().find(|(_, other)| *other == tag).map(|(role, _)| *role)
    }
}

/// A chat message. It is a view of the stored form, so fields that it does not know are kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    role: Role,
    json: Json,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub args: Json,
    /// Why the call must not be run, as when its arguments are not JSON.
    pub fault: Option<String>,
}

impl Message {
    pub fn new(role: Role, content: impl Into<Json>) -> Self {
        Self { role, json: object! { "$": TAGS[role as usize].1, "content": content.into() } }
    }

    pub fn system(text: &str) -> Self {
        Self::new(Role::System, text)
    }

    pub fn human(text: &str) -> Self {
        Self::new(Role::Human, text)
    }

    pub fn ai(text: &str) -> Self {
        Self::new(Role::Ai, text)
    }

    /// The result of `call`, or why it has none.
    pub fn tool(call: &ToolCall, result: Result<&str, &str>) -> Self {
        let (Ok(content) | Err(content)) = result;
        Self::new(Role::Tool, content)
            .with("tool_call_id", &call.id)
            .with("name", &call.name)
            .with("status", if result.is_ok() { "success" } else { "error" })
    }

    pub fn remove(id: &str) -> Self {
        Self::new(Role::Remove, "").with("id", id)
    }

    pub fn from_json(json: &Json) -> Option<Self> {
        Some(Self { role: Role::from_tag(json["$"].text())?, json: json.clone() })
    }

    /// The messages of a channel.
    pub fn list(json: &Json) -> Vec<Self> {
        json.items().iter().filter_map(Self::from_json).collect()
    }

    #[must_use]
    pub fn with(mut self, field: &str, value: impl Into<Json>) -> Self {
        self.json.set(field, value);
        self
    }

    #[must_use]
    pub fn with_tool_calls(mut self, calls: &[ToolCall]) -> Self {
        for (field, kind, is_faulty) in
            [("tool_calls", "tool_call", false), ("invalid_tool_calls", "invalid_tool_call", true)]
        {
            let stored = |call: &ToolCall| {
                object! { "id": &call.id, "name": &call.name, "args": &call.args, "type": kind }
                    .with_some("error", call.fault.as_ref())
            };
            let list: Json = calls.iter().filter(|call| call.fault.is_some() == is_faulty).map(stored).collect();
            if !list.items().is_empty() || self.json.get(field).is_some() {
                self.json.set(field, list);
            }
        }
        self
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn id(&self) -> &str {
        self.json["id"].text()
    }

    /// The content's text, with any other parts left out.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.json["content"] {
            Json::Text(text) => Cow::Borrowed(text),
            parts => {
                Cow::Owned(parts.items().iter().map(|part| part.as_str().unwrap_or(part["text"].text())).collect())
            }
        }
    }

    pub fn makes_calls(&self) -> bool {
        ["tool_calls", "invalid_tool_calls"].iter().any(|field| !self.json[*field].items().is_empty())
    }

    /// The calls that can be run, then those that cannot. Each needs a result.
    pub fn tool_calls(&self) -> Vec<ToolCall> {
        let read = |call: &Json, fault| ToolCall {
            id: call["id"].text().into(),
            name: call["name"].text().into(),
            args: call["args"].clone(),
            fault,
        };
        let sound = self.json["tool_calls"].items().iter().map(|call| read(call, None));
        sound
            .chain(
                self.json["invalid_tool_calls"]
                    .items()
                    .iter()
                    .map(|call| read(call, Some(call["error"].text().into()))),
            )
            .collect()
    }
}

impl std::ops::Index<&str> for Message {
    type Output = Json;

    fn index(&self, field: &str) -> &Json {
        &self.json[field]
    }
}

impl From<Message> for Json {
    fn from(message: Message) -> Self {
        message.json
    }
}

/// Appends messages, replaces those with a known id, and carries out removals.
/// `new_id` names a message that has no id.
pub fn add_messages(current: &Json, update: &Json, new_id: &dyn Fn() -> String) -> Result<Json> {
    let update = if let Json::List(many) = update { many } else { std::slice::from_ref(update) };
    let mut merged = current.items().to_vec();
    // A message with no id yet cannot be in the list, so most updates need no search.
    let ids = update.iter().map(|json| json["id"].text()).filter(|id| !id.is_empty());
    let mut places: FnvHashMap<_, _> = ids.map(|id| (id, None)).collect();
    if !places.is_empty() {
        for (place, message) in merged.iter().enumerate() {
            if let Some(known) = places.get_mut(message["id"].text()) {
                *known = Some(place);
            }
        }
    }
    let mut removed = FnvHashSet::default();
    for json in update {
        let message = Message::from_json(json).ok_or_else(|| fail!(InvalidUpdate, "{json} is not a message."))?;
        let id = json["id"].text();
        match (message.role, places.get(id).copied().flatten()) {
            (Role::Remove, _) if id == REMOVE_ALL_MESSAGES => {
                merged.clear();
                places.clear();
                removed.clear();
            }
            (Role::Remove, Some(_)) => drop(removed.insert(id)),
            (Role::Remove, None) => {
                return Err(fail!(InvalidUpdate, "Cannot remove message \"{id}\": there is none with that id."));
            }
            _ if id.is_empty() => merged.push(message.with("id", new_id()).into()),
            (_, Some(place)) => {
                removed.remove(id);
                merged[place] = message.into();
            }
            (_, None) => {
                places.insert(id, Some(merged.len()));
                merged.push(message.into());
            }
        }
    }
    if !removed.is_empty() {
        merged.retain(|message| !removed.contains(message["id"].text()));
    }
    Ok(merged.into())
}
