use crate::Result;
use crate::state::Json;
use crate::store::Store;

const OUTBOX: &str = "outbox";

/// Messages that are saved but not yet in their thread, which a run may be holding.
pub struct Outbox<'a> {
    store: &'a Store,
    namespace: [String; 2],
}

impl<'a> Outbox<'a> {
    pub fn new(store: &'a Store, conversation: &str) -> Self {
        Self { store, namespace: [OUTBOX.into(), conversation.into()] }
    }

    /// The conversation of each message that waits.
    pub async fn conversations(store: &Store) -> Result<Vec<String>> {
        Ok(store
            .search(&[OUTBOX.into()], &Json::Null)
            .await?
            .into_iter()
            .filter_map(|mut item| item.namespace.pop())
            .collect())
    }

    /// Oldest first.
    pub async fn messages(&self) -> Result<Vec<Json>> {
        let mut messages: Vec<(usize, Json)> = Vec::new();
        for item in self.store.search(&self.namespace, &Json::Null).await? {
            let stored = Json::parse(&item.value).unwrap_or_default();
            let rank = stored["rank"].as_count().unwrap_or(0);
            messages.insert(messages.partition_point(|(other, _)| *other <= rank), (rank, stored));
        }
        Ok(messages.into_iter().map(|(_, stored)| stored["message"].clone()).collect())
    }

    /// A message that is there already moves to the end.
    pub async fn add(&self, message: &Json) -> Result<()> {
        // The order comes from a count, because a clock can step back.
        let waiting = self.store.search(&self.namespace, &Json::Null).await?;
        let rank = waiting.iter().filter_map(|item| Json::parse(&item.value).ok()?["rank"].as_count()).max();
        let stored = crate::object! { "rank": rank.map_or(0, |last| last + 1), "message": message };
        self.store.put(&self.namespace, message["id"].text(), &stored.to_string()).await
    }

    pub async fn remove(&self, message: &Json) -> Result<()> {
        self.store.delete(&self.namespace, message["id"].text()).await
    }
}
