//! Which conversation is the current one.

use std::rc::Rc;

use futures::future::join;

use super::{Change, Inner};
use crate::chat::Shelf;
use crate::state::{Json, Name};
use crate::support::Pending;
use crate::{Result, object};

impl Inner {
    /// `{ id, isChosen }`. Until the shopper has chosen, a conversation from another device may take its place.
    pub(super) fn pointer(&self, shelf: &Shelf) -> Pending<Json> {
        shelf.pointers().get(&self.options.name)
    }

    pub(super) fn set_pointer(&self, shelf: &Shelf, pointer: &Json) -> Pending {
        shelf.pointers().set(&self.options.name, pointer)
    }

    /// Makes `id`, or a new conversation, the current one in every tab.
    pub(super) fn choose(self: &Rc<Self>, id: Option<&str>, is_chosen: bool) -> Pending {
        let (desk, id) = (self.clone(), id.map_or_else(|| self.server.platform().unique_id(), String::from));
        Box::pin(async move {
            desk.set_pointer(&desk.shelf(), &object! { "id": &id, "isChosen": is_chosen }).await?;
            desk.tell_other_tabs();
            desk.show(&id).await
        })
    }

    /// Reads the list and the current conversation's id, either of which another tab may have changed.
    pub(super) async fn look(self: &Rc<Self>) -> Result<()> {
        let shelf = self.shelf();
        let (pointer, entries) = join(self.pointer(&shelf), shelf.index().entries()).await;
        let (mut pointer, mut kept) = (pointer?, Vec::new());
        for entry in entries? {
            // Only before anything is open, so that a conversation never goes from under the shopper.
            if self.open.current().is_some() || !self.is_expired(&entry) {
                kept.push(entry);
                continue;
            }
            shelf.erase(Some(entry["id"].text())).await?;
            if pointer["id"] == entry["id"] {
                pointer = Json::Null;
            }
        }
        let may_move = self.options.name.is_empty() && !pointer["isChosen"].is_true();
        let newest = kept.first().filter(|_| may_move).cloned();
        self.entries.replace(kept);
        let showing = match (newest, pointer["id"].as_str()) {
            (Some(newest), _) => self.choose(Some(newest["id"].text()), true),
            (None, Some(id)) => self.show(id),
            (None, None) => self.choose(None, false),
        };
        showing.await
    }

    fn show(self: &Rc<Self>, id: &str) -> Pending {
        let (desk, id) = (self.clone(), Name::from(id));
        Box::pin(async move {
            let open = desk.open.find(&id);
            if open.is_none() && desk.is_in_memory() {
                // Storage that is full can still be read.
                let _ = desk.kept.copy(&id, &desk.shelf()).await;
            }
            desk.open.make_current(open.unwrap_or_else(|| desk.conversation(&id)));
            (desk.listener)(Change::View);
            Ok(())
        })
    }

    /// Erases the local copy of one conversation or of all, and moves on to a new one if the current one is gone.
    pub(super) async fn erase(self: &Rc<Self>, id: Option<&str>) -> Result<()> {
        let shelf = self.shelf();
        self.open.close(id);
        shelf.erase(id).await?;
        if id.is_some() && self.pointer(&shelf).await?["id"].as_str() == id {
            self.choose(None, true).await?;
        }
        self.tell_other_tabs();
        self.look().await
    }

    pub(super) fn is_expired(&self, entry: &Json) -> bool {
        let idle_ms = |updated: f64| self.server.platform().now().saturating_sub(updated as u64);
        self.options
            .expire_after_ms
            .zip(entry["updated"].as_f64().map(idle_ms))
            .is_some_and(|(limit, idle)| idle > limit)
    }
}
