use crate::state::Json;
use crate::store::{Item, Store};
use crate::support::{Drawer, Pending, value_of};
use crate::{Result, object};

const OUTBOX: &str = "outbox";

/// Messages that are saved but not yet in their thread, which a run may be holding.
pub struct Outbox(pub Drawer);

/// The order comes from a count, because a clock can step back.
fn rank(item: &Item) -> usize {
    value_of(item)["rank"].as_count().unwrap_or(0)
}

impl Outbox {
    pub fn new(store: &Store, conversation: &str) -> Self {
        Self(Drawer::new(store, &[OUTBOX, conversation]))
    }

    /// The conversation of each message that waits.
    pub async fn conversations(store: &Store) -> Result<Vec<String>> {
        let items = Drawer::new(store, &[OUTBOX]).items().await?;
        Ok(items.iter().filter_map(|item| item.namespace.last().cloned()).collect())
    }

    /// Oldest first.
    pub fn messages(&self) -> Pending<Vec<Json>> {
        let items = self.0.items();
        Box::pin(async {
            let (mut ranks, mut messages) = (Vec::new(), Vec::new());
            for item in &items.await? {
                let rank = rank(item);
                let place = ranks.partition_point(|other| *other <= rank);
                ranks.insert(place, rank);
                messages.insert(place, value_of(item)["message"].clone());
            }
            Ok(messages)
        })
    }

    /// A message that is there already moves to the end.
    pub fn add(self, message: &Json) -> Pending {
        let message = message.clone();
        Box::pin(async move {
            let rank = self.0.items().await?.iter().fold(0, |next, item| next.max(rank(item) + 1));
            self.0.set(message["id"].text(), &object! { "rank": rank, "message": &message }).await
        })
    }

    pub fn remove(&self, message: &Json) -> Pending {
        self.0.set(message["id"].text(), &Json::Null)
    }
}
