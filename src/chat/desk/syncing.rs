//! When a desk syncs, and what it does about a conversation that was deleted elsewhere.

use std::rc::Rc;

use futures::channel::mpsc;
use futures::{FutureExt, StreamExt};

use super::Inner;
use crate::Result;
use crate::chat::sync::Syncer;
use crate::state::Json;

const SYNC_AGAIN_MS: u32 = 10_000;

impl Inner {
    pub async fn keep_synced(self: Rc<Self>, mut woken: mpsc::UnboundedReceiver<()>) {
        woken.next().await;
        while self.server.session()["syncs"].is_true() {
            while woken.try_recv().is_ok() {}
            match self.sync(false).await {
                Err(error) if error.name() != "sync_full" => {
                    self.server.platform().within(SYNC_AGAIN_MS, woken.next()).await
                }
                _ => Some(woken.next().await),
            };
        }
    }

    pub fn syncer(&self, is_last: bool) -> Syncer<'_> {
        Syncer { server: &self.server, shelf: self.shelf(), is_last }
    }

    async fn follow_deletion(self: &Rc<Self>, marker: &Json) -> Result<()> {
        let id = marker["id"].text();
        let was_current = self.current().is_some_and(|current| **current.id() == *id);
        self.open.borrow_mut().retain(|open| **open.id() != *id);
        if let Some(rescued) = self.syncer(false).rescue(marker).await?.filter(|_| was_current) {
            self.choose(Some(&rescued), true).await?;
        }
        self.erase(id).await
    }

    pub async fn sync(self: &Rc<Self>, is_last: bool) -> Result<()> {
        let syncer = self.syncer(is_last);
        let remote = syncer.list().await?;
        for marker in remote.items().iter().filter(|remote| remote["isDeleted"].is_true()) {
            let is_here = self.entries.borrow().iter().any(|entry| entry["id"] == marker["id"]);
            if is_here {
                self.change(&|| self.follow_deletion(marker).boxed_local()).await?;
            }
        }
        // What is pulled would have to wait for a reply in the making, and hold up the rest.
        let is_busy = |id: &str| self.open.borrow().iter().any(|open| **open.id() == *id && open.is_busy());
        let pulled = || {
            self.look_again();
            self.tell_other_tabs();
        };
        syncer.exchange(&remote, &|id, remote| is_busy(id) || self.is_expired(remote), &pulled).await
    }
}
