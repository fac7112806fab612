//! Changes to a desk, which take turns.

use std::rc::Rc;

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::join;

use super::Inner;
use crate::chat::screen::Screen;
use crate::chat::shelf::is_storage_fault;
use crate::state::{Json, Name};
use crate::support::{Pending, flag};
use crate::{Code, Error, Result};

const SAVE_AGAIN_MS: u32 = 10_000;

/// Makes a message for the current conversation, if there is anything to say.
pub type Compose = dyn Fn(&Name, &Screen) -> Option<Json>;

pub enum Chore {
    Start,
    Post(Box<Compose>),
    /// Without an id, to a new conversation.
    Switch(Option<Name>),
    /// Without an id, everything.
    Delete(Option<Name>),
    /// The server's marker for a conversation that was deleted elsewhere.
    FollowDeletion(Json),
    PutAway,
}

impl Inner {
    /// Does `chore` in its turn. If storage fails, memory takes its place and the chore is done there.
    pub(super) fn change(self: &Rc<Self>, chore: Chore) -> Pending {
        let desk = self.clone();
        Box::pin(async move {
            let _turn = desk.turn.lock().await;
            match desk.perform(&chore).await {
                Err(error) if is_storage_fault(&error) => desk.fall_back(error).await?,
                result => return result,
            }
            desk.perform(&chore).await
        })
    }

    async fn perform(self: &Rc<Self>, chore: &Chore) -> Result<()> {
        match chore {
            Chore::Start => self.start().await,
            Chore::Post(compose) => self.post(compose).await,
            Chore::Switch(id) => self.choose(id.as_deref(), true).await,
            Chore::Delete(id) => self.delete(id.as_deref()).await,
            Chore::FollowDeletion(marker) => self.follow_deletion(marker).await,
            Chore::PutAway => self.put_away().await,
        }
    }

    async fn start(self: &Rc<Self>) -> Result<()> {
        let shelf = self.shelf();
        if let Some(guest) = &self.options.guest
            && let Some(id) = self.pointer(guest).await.unwrap_or_default()["id"].as_str()
        {
            guest.copy(id, &shelf).await?;
            self.choose(Some(id), true).await?;
            self.set_pointer(guest, &Json::Null).await?;
            guest.erase(Some(id)).await?;
        }
        let (looked, unfinished) = join(self.look(), shelf.unfinished()).await;
        looked?;
        for id in &unfinished? {
            if self.open.find(id).is_none() {
                self.open.add_behind(self.conversation(id));
            }
        }
        Ok(())
    }

    async fn post(self: &Rc<Self>, compose: &Compose) -> Result<()> {
        if self.open.current().is_none() {
            self.look().await?;
        }
        let Some(current) = self.open.current() else { return Ok(()) };
        let Some(message) = compose(current.id(), &current.screen()) else { return Ok(()) };
        // To write in a conversation is to choose it.
        if !self.pointer(&self.shelf()).await?["isChosen"].is_true() {
            self.choose(Some(current.id()), true).await?;
        }
        current.post(&message).await
    }

    async fn delete(self: &Rc<Self>, id: Option<&str>) -> Result<()> {
        if self.syncs() {
            self.options.deletions.add(id, self.server.platform().now());
            self.sync_soon();
        }
        if self.is_in_memory()
            && let Err(error) = self.kept.erase(id).await
            // Storage that is denied holds nothing.
            && error.code() != Code::StorageDenied
        {
            return Err(error);
        }
        self.erase(id).await
    }

    /// Stops all work, and moves what waits into the threads, where sync finds it.
    async fn put_away(&self) -> Result<()> {
        self.is_closed.set(true);
        let shelf = self.shelf();
        for id in &self.open.drain(|open| open.id().clone()) {
            let mut waiting = shelf.outbox(id).messages().await?;
            waiting.retain(|message| flag(message, "stops").is_null());
            shelf.merge(id, waiting.into()).await?;
        }
        Ok(())
    }

    pub(super) async fn keep_tidy(self: Rc<Self>, mut woken: mpsc::UnboundedReceiver<()>) {
        // A list that cannot be read must not cost the shopper the chat.
        let mut failure = self.change(Chore::Start).await.err();
        loop {
            if failure.is_none() && self.is_in_memory() {
                self.server.platform().within(SAVE_AGAIN_MS, woken.next()).await;
            } else if failure.is_none() {
                woken.next().await;
            }
            let _turn = self.turn.lock().await;
            while woken.try_recv().is_ok() {}
            if self.is_closed.get() {
                return;
            }
            let fault = failure.or(self.fault.take());
            failure = self.tidy_up(fault).await.err().filter(|_| !self.is_in_memory());
        }
    }

    async fn tidy_up(self: &Rc<Self>, fault: Option<Error>) -> Result<()> {
        if let Some(error) = fault {
            self.fall_back(error).await?;
        }
        if self.is_in_memory() && !self.open.is_busy() {
            // It is tried again in a while.
            let _ = self.save_again().await;
        }
        self.look().await
    }
}
