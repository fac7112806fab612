use crate::Result;
use crate::platform::Platform;
use crate::state::{Json, Message};
use crate::store::Store;

/// Messages that are saved but not yet in their thread, which a run may be holding.
pub struct Outbox {
    store: Store,
    namespace: [String; 2],
}

impl Outbox {
    pub fn new(store: Store, thread: &str) -> Self {
        // A label cannot hold every character that a thread's name can.
        Self { store, namespace: ["outbox".into(), thread.bytes().map(|byte| format!("{byte:02x}")).collect()] }
    }

    /// `order` ranks messages that are saved within one millisecond.
    pub async fn add(&self, text: &str, order: u32, platform: &(dyn Platform + 'static)) -> Result<()> {
        let id = format!("{order:04x}{}", platform.unique_id());
        self.store.put(&self.namespace, &id, &Json::from(Message::human(text).with("id", &id)).to_string()).await
    }

    /// Oldest first.
    pub async fn messages(&self) -> Result<Vec<Message>> {
        let items = self.store.search(&self.namespace, &Json::Null).await?;
        Ok(items.iter().filter_map(|item| Message::from_json(&Json::parse(&item.value).ok()?)).collect())
    }

    pub async fn remove(&self, message: &Message) -> Result<()> {
        self.store.delete(&self.namespace, message.id()).await
    }
}
