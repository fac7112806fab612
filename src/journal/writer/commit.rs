//! Committing what a writer holds. The first commit claims the thread and the last releases it.

use std::mem::take;
use std::rc::Rc;

use futures::FutureExt;

use super::Writer;
use crate::error::fail;
use crate::journal::reader::Tail;
use crate::journal::record::Record;
use crate::journal::{Head, Write, row};
use crate::{Error, Result};

const USUAL_SUMMARY_BYTES: usize = 32;

impl Writer {
    pub fn is_claimed(&self) -> bool {
        self.0.state.borrow().claimed
    }

    /// Makes sure of the thread, even if there is nothing to record yet.
    pub async fn claim(&self) -> Result<()> {
        self.0.state.borrow_mut().made += 1;
        self.flush().await
    }

    /// Resolves once everything added so far is committed. Dropping the future loses nothing.
    pub async fn flush(&self) -> Result<()> {
        let wanted = self.0.state.borrow().made;
        loop {
            let commit = {
                let mut state = self.0.state.borrow_mut();
                if let Some(failure) = &state.failure {
                    return Err(failure.clone());
                }
                if state.committed >= wanted {
                    return Ok(());
                }
                state.commit.get_or_insert_with(|| self.clone().commit().boxed_local().shared()).clone()
            };
            commit.await;
        }
    }

    /// Keeps committing in the background. A failure surfaces at the next record or flush.
    pub fn flush_soon(&self) {
        let mut state = self.0.state.borrow_mut();
        if state.commit.is_none() && state.committed < state.made && state.failure.is_none() {
            let writer = self.clone();
            state.commit = Some(self.clone().commit().boxed_local().shared());
            self.saver()
                .platform()
                .spawn(async move { while writer.flush().await.is_ok() && writer.is_behind() {} }.boxed_local());
        }
    }

    fn is_behind(&self) -> bool {
        let state = self.0.state.borrow();
        state.committed < state.made
    }

    /// Commits what is left and frees the thread.
    pub async fn close(&self) -> Result<()> {
        let needs_check = {
            let mut state = self.0.state.borrow_mut();
            if !state.closed && state.made > 0 {
                state.made += 1;
            }
            state.closed = true;
            take(&mut state.unchecked) && state.made == 0
        };
        // Even a result that commits nothing must rest on the thread as it really is.
        if needs_check {
            let head = self.saver().backend().head(self.thread()).await;
            let mut state = self.0.state.borrow_mut();
            state.failure = head.map_or_else(Some, |head| (head != state.head).then(|| self.lost()));
        }
        self.flush().await
    }

    /// The end of the log, if it is exactly what this writer holds.
    pub(in crate::journal) fn tail(&self) -> Option<Tail> {
        let state = self.0.state.borrow();
        let head = state.head.clone().filter(|_| state.committed == state.made)?;
        Some(Tail { head, summary: state.summary.clone(), segment: state.segment.clone() })
    }

    async fn commit(self) {
        let (write, made) = self.prepare_write();
        let head = write.head.clone();
        let applied = self.saver().backend().write(write).await;
        let mut state = self.0.state.borrow_mut();
        state.commit = None;
        match applied {
            Ok(true) => {
                (state.head, state.committed, state.claimed) = (head, made, true);
                let is_running = !state.closed;
                drop(state);
                self.saver().announce(self.thread(), is_running);
            }
            Ok(false) => state.failure = Some(self.lost()),
            Err(error) => state.failure = Some(error),
        }
    }

    fn lost(&self) -> Error {
        let thread = self.thread();
        fail!(ThreadLost, "Thread \"{thread}\" was deleted, or another writer took it over. This run has stopped.")
    }

    fn prepare_write(&self) -> (Write, u64) {
        let mut state = self.0.state.borrow_mut();
        if !state.claimed {
            state.open_row = row::encode(&Record::Claim(self.saver().platform().random()), take(&mut state.open_row));
        }
        // Even a bare release adds a row, so that it moves the head.
        state.seal_row();
        let end = state.open_position;
        Rc::make_mut(&mut state.segment).rows.end = end.row;
        state.summary.owner = (!state.closed).then(|| self.saver().id());
        let summary = row::seal(end, &row::encode(&state.summary, Vec::with_capacity(USUAL_SUMMARY_BYTES)));
        let write = Write {
            log: self.thread().clone(),
            expect: state.head.as_ref().map(|head| head.end),
            discard: state.head.as_ref().map_or(0, |head| head.first)..state.first,
            rows: take(&mut state.sealed),
            head: Some(Head { end, first: state.first, updated: self.saver().platform().now(), summary }),
        };
        (write, state.made)
    }
}
