//! Moving to memory when storage fails, and back when it works again.

use std::rc::Rc;

use super::{CURRENT, Inner};
use crate::chat::Shelf;
use crate::{Error, Result};

impl Inner {
    pub async fn fall_back(self: &Rc<Self>, error: Error) -> Result<()> {
        if self.spare.borrow().is_some() {
            return Ok(());
        }
        let spare = Shelf::in_memory(self.kept.graph.clone(), self.server.platform());
        let entries = self.entries.borrow().clone();
        for entry in entries {
            spare.index().put(&entry).await?;
        }
        let current = self.current().map(|current| current.id().clone());
        for open in self.open.take() {
            let (transcript, waiting) = (open.screen().transcript().clone(), open.screen().waiting().to_vec());
            let id = open.id().clone();
            drop(open);
            spare.receive(&id, &transcript, &waiting).await?;
        }
        self.spare.replace(Some((spare, error)));
        let stored = self.kept.get(CURRENT, &self.options.name).await.unwrap_or_default();
        self.choose(current.as_deref().or(stored["id"].as_str()), true).await
    }

    pub async fn save_again(self: &Rc<Self>) -> Result<()> {
        let spare = self.shelf();
        self.kept.set(CURRENT, &self.options.name, &spare.get(CURRENT, &self.options.name).await?).await?;
        for id in spare.ids().await? {
            spare.copy(&id, &self.kept).await?;
        }
        self.spare.take();
        self.open.take();
        Ok(())
    }
}
