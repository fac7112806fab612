//! When a desk syncs, and what it does about a conversation that was deleted elsewhere.

use std::rc::Rc;

use futures::StreamExt;
use futures::channel::mpsc;

use super::chores::Chore;
use super::{Change, Inner};
use crate::Result;
use crate::chat::sync::Syncer;
use crate::state::Json;
use crate::support::Pending;

const SYNC_AGAIN_MS: u32 = 10_000;

impl Inner {
    pub(super) fn syncs(&self) -> bool {
        self.server.session()["syncs"].is_true()
    }

    pub(super) async fn keep_synced(self: Rc<Self>, mut woken: mpsc::UnboundedReceiver<()>) {
        woken.next().await;
        while self.syncs() {
            while woken.try_recv().is_ok() {}
            if self.sync().await.is_err_and(|error| error.name() != "sync_full") {
                self.server.platform().within(SYNC_AGAIN_MS, woken.next()).await;
            } else {
                woken.next().await;
            }
        }
    }

    fn syncer(&self) -> Syncer<'_> {
        let (shelf, deletions) = (self.shelf(), &*self.options.deletions);
        Syncer { server: &self.server, shelf, deletions, is_last: self.is_closed.get() }
    }

    pub(super) fn tell_deletions(self: &Rc<Self>) -> Pending {
        let desk = self.clone();
        Box::pin(async move {
            if desk.syncs() && desk.options.deletions.are_owed() {
                // What is still being erased would be pushed again.
                drop(desk.turn.lock().await);
                desk.syncer().tell_deletions().await?;
                (desk.listener)(Change::View);
            }
            Ok(())
        })
    }

    pub(super) async fn follow_deletion(self: &Rc<Self>, marker: &Json) -> Result<()> {
        let id = marker["id"].text();
        let was_current = self.open.is_current(id);
        self.open.close(Some(id));
        if let Some(rescued) = self.syncer().rescue(marker).await?.filter(|_| was_current) {
            self.choose(Some(&rescued), true).await?;
        }
        self.erase(Some(id)).await
    }

    pub(super) async fn sync(self: &Rc<Self>) -> Result<()> {
        self.tell_deletions().await?;
        let syncer = self.syncer();
        let listed = syncer.list().await?;
        let remote = listed["conversations"].items();
        for marker in remote {
            if marker["isDeleted"].is_true() && self.entry(marker["id"].text()).is_some() {
                self.change(Chore::FollowDeletion(marker.clone())).await?;
            }
        }
        // What is pulled would have to wait for a reply in the making, and hold up the rest.
        let is_busy = |id: &str| self.open.find(id).is_some_and(|open| open.is_busy());
        let pulled = || {
            self.look_again();
            self.tell_other_tabs();
        };
        syncer.exchange(remote, &|id, remote| is_busy(id) || self.is_expired(remote), &pulled).await
    }
}
