//! Moving to memory when storage fails, and back when it works again.

use std::rc::Rc;

use super::Inner;
use crate::chat::Shelf;
use crate::{Error, Result};

impl Inner {
    pub(super) fn is_in_memory(&self) -> bool {
        self.spare.borrow().is_some()
    }

    pub(super) async fn fall_back(self: &Rc<Self>, error: Error) -> Result<()> {
        if self.is_in_memory() {
            return Ok(());
        }
        let spare = Shelf::in_memory(self.kept.graph.clone(), self.server.platform());
        let entries = self.entries.borrow().clone();
        for entry in &entries {
            spare.index().put(entry).await?;
        }
        let current = self.open.current_id();
        for (id, transcript, waiting) in &self
            .open
            .drain(|open| (open.id().clone(), open.screen().transcript().clone(), open.screen().waiting().to_vec()))
        {
            spare.receive(id, transcript, waiting).await?;
        }
        self.spare.replace(Some((spare, error)));
        let stored = self.pointer(&self.kept).await.unwrap_or_default();
        self.choose(current.as_deref().or(stored["id"].as_str()), true).await
    }

    pub(super) async fn save_again(&self) -> Result<()> {
        let spare = self.shelf();
        self.set_pointer(&self.kept, &self.pointer(&spare).await?).await?;
        for id in &spare.ids().await? {
            spare.copy(id, &self.kept).await?;
        }
        self.spare.take();
        self.open.close(None);
        Ok(())
    }
}
