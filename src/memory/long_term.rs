use crate::state::{Json, Message, stable_hash};
use crate::store::Store;
use crate::{Result, object};

const RECALLED_NOTES: usize = 20;

/// Notes about one person, shared by all their threads.
pub struct LongTerm {
    pub store: Store,
    pub namespace: Vec<String>,
}

impl LongTerm {
    /// The same note twice is one note.
    pub async fn remember(&self, note: &str) -> Result<()> {
        let key = format!("{:016x}", stable_hash(&[note]));
        self.store.put(&self.namespace, &key, &object! { "note": note }.to_string()).await
    }

    /// The latest notes, as a message to put before the conversation.
    pub async fn recall(&self) -> Result<Option<Message>> {
        let mut items = self.store.search(&self.namespace, &Json::Null, 0..usize::MAX).await?;
        items.retain(|item| item.namespace == self.namespace);
        let note = |value: &str| {
            Json::parse_lossy(value).ok().and_then(|value| value["note"].as_str().map(|note| format!("\n- {note}")))
        };
        let notes: String =
            items[items.len().saturating_sub(RECALLED_NOTES)..].iter().filter_map(|item| note(&item.value)).collect();
        Ok((!notes.is_empty()).then(|| Message::human(&format!("Notes from earlier conversations with me:{notes}"))))
    }
}
