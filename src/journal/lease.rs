//! Ownership among savers that share a storage and nothing else, as processes on a database do.
//!
//! An owner renews its lease by writing the thread's head again with a later time. That leaves the
//! log's end where it is, so it gets in the way of neither its own commits nor a takeover.

use std::any::Any;
use std::rc::Rc;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;

use super::reader::summary_of;
use super::saver::{STALL_LIMIT_MS, stalled};
use super::{Head, Saver, Write};
use crate::Result;
use crate::state::Name;

const RENEWAL_MS: u32 = 2000;
/// Counted in the waiter's own sleeps, so neither a wrong clock nor an outage shortens it.
const LEASE_MS: u32 = 8000;
/// A head this old is not worth watching, unless two clocks are a minute apart.
const LONG_DEAD_MS: u64 = 60_000;
const MAX_POLL_MS: u32 = 100;

/// Only this refers to the code for leases, so a page whose storage has none does not download it.
pub struct Leases {
    pub(super) keep_renewing: fn(&Saver, &Name) -> Rc<dyn Any>,
    pub(super) has_lapsed: for<'a> fn(&'a Saver, &'a str, &'a Head, bool) -> LocalBoxFuture<'a, Result<bool>>,
}

impl Default for Leases {
    fn default() -> Self {
        Self {
            keep_renewing: Saver::keep_renewing,
            has_lapsed: |saver, thread, seen, is_outside| Box::pin(saver.has_lapsed(thread, seen, is_outside)),
        }
    }
}

impl Saver {
    /// Renews this saver's lease on the thread until the result is dropped.
    fn keep_renewing(&self, thread: &Name) -> Rc<dyn Any> {
        let (held, mut released) = oneshot::channel::<()>();
        let (saver, thread) = (self.clone(), thread.clone());
        let renewals = async move {
            while saver.platform().within(RENEWAL_MS, &mut released).await.is_none() {
                // A fault that lasts is reported by the run's next commit.
                let _ = saver.renew(&thread).await;
            }
        };
        self.platform().spawn(renewals.boxed_local());
        Rc::new(held)
    }

    async fn renew(&self, thread: &str) -> Result<()> {
        if let Some(mut head) = self.backend().head(thread).await?
            && summary_of(thread, &head)?.owner == Some(self.id())
        {
            head.updated = self.platform().now().max(head.updated + 1);
            let expect = Some(head.end);
            let write = Write { log: thread.into(), expect, discard: 0..0, rows: Vec::new(), head: Some(head) };
            self.backend().write(write).await?;
        }
        Ok(())
    }

    /// Waits until the lease in `seen` runs out, which gives true, or until the log moves on.
    async fn has_lapsed(&self, thread: &str, seen: &Head, is_outside: bool) -> Result<bool> {
        if self.platform().now().saturating_sub(seen.updated) > LONG_DEAD_MS {
            return Ok(true);
        }
        let (mut renewed, mut silent, mut waited) = (seen.updated, 0, 0u32);
        while silent < LEASE_MS {
            let pause = (waited / 2).clamp(2, MAX_POLL_MS);
            self.platform().sleep(pause).await;
            let Some(head) = self.backend().head(thread).await?.filter(|head| head.end == seen.end) else {
                return Ok(false);
            };
            silent = if head.updated == renewed { silent + pause } else { 0 };
            (renewed, waited) = (head.updated, waited.saturating_add(pause));
            // The owner may be the very run that this call is part of, on another saver.
            if !is_outside && waited >= STALL_LIMIT_MS {
                return Err(stalled(thread));
            }
        }
        Ok(true)
    }
}
