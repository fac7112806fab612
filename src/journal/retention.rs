//! Pruning old checkpoints and expiring idle threads. Neither happens unless asked for.

use std::num::NonZeroU32;

use super::reader::{Located, Reader, Tail};
use super::record::Record;
use super::{Access, Cursor, Listing, Saver, Writer};
use crate::Result;
use crate::state::Name;

const SWEEP_INTERVAL_MS: u64 = 60 * 60 * 1000;
const SWEEP_PAGE: u32 = 256;

#[derive(Clone, Copy, Default)]
pub struct Retention {
    /// Keep at least this many checkpoints of each thread.
    pub keep_checkpoints: Option<NonZeroU32>,
    /// Delete threads that have not been written for this long.
    pub expire_after_ms: Option<u64>,
}

impl Saver {
    /// Keeps the last `keep` checkpoints, with their subgraphs and pauses, and frees the rest.
    pub async fn prune_thread(&self, thread: &str, keep: NonZeroU32) -> Result<()> {
        self.write(&thread.into(), &Access::default(), async |writer| self.prune(&writer, keep).await).await
    }

    async fn prune(&self, writer: &Writer, keep: NonZeroU32) -> Result<()> {
        let records = self.latest_records(writer.reader(), keep.get()).await?;
        if records.is_empty() {
            return Ok(());
        }
        writer.discard_all()?;
        records.into_iter().try_for_each(|record| writer.push(record))
    }

    /// Pruning writes the state again, so it waits until the log has grown by as much.
    pub(super) async fn prune_if_due(&self, thread: &Name, tail: Tail) {
        let Some(keep) = self.0.retention.keep_checkpoints else { return };
        let has_grown = tail.segment.previous.is_some() || tail.segment.tail_cost >= tail.segment.snapshot_cost;
        if tail.summary.checkpoints / 2 >= keep.get() && has_grown {
            let writer = Writer::new(self, thread, Some(tail));
            // A failure leaves the log as it was, and the next run tries again.
            if self.prune(&writer, keep).await.is_ok() && writer.close().await.is_ok() {
                writer.tail().into_iter().for_each(|tail| self.0.cache.keep(thread, tail));
            }
        }
    }

    /// Records that rebuild the last `count` checkpoints of the root graph, and all that followed.
    pub(super) async fn latest_records(&self, mut reader: Reader, count: u32) -> Result<Vec<Record>> {
        let (mut segments, mut missing, mut oldest) = (Vec::new(), count as usize, 0);
        while missing > 0
            && let Some(segment) = reader.next_segment().await?
        {
            for root in segment.iter().rev().filter(|located| located.entry.is_root()).take(missing) {
                (missing, oldest) = (missing - 1, root.entry.id().ordinal());
            }
            segments.push(segment);
        }
        let mut records = Vec::new();
        for segment in segments.into_iter().rev().filter(|segment| !segment.is_empty()) {
            if !records.is_empty() {
                records.push(Record::Segment { previous: None });
            }
            for located in segment.iter().filter(|located| located.entry.id().ordinal() >= oldest) {
                let has_base = located.entry.checkpoint.parent.is_some_and(|parent| parent.ordinal() >= oldest);
                self.copy(located, has_base, &mut records)?;
            }
        }
        Ok(records)
    }

    fn copy(&self, located: &Located, has_base: bool, records: &mut Vec<Record>) -> Result<()> {
        let mut checkpoint = located.entry.checkpoint.clone();
        if !checkpoint.whole && !has_base {
            self.make_whole(&mut checkpoint, &located.values_after(0, self)?);
        }
        let ordinal = checkpoint.id.ordinal();
        records.push(Record::Checkpoint(checkpoint));
        records.extend(located.entry.notes.iter().map(|note| Record::Note(ordinal, note.clone())));
        Ok(())
    }

    /// Deletes the threads that have not been written for `idle_ms`, and returns their names.
    pub async fn expire_threads(&self, idle_ms: u64) -> Result<Vec<String>> {
        let mut before = Cursor { updated: self.platform().now().saturating_sub(idle_ms), name: String::new() };
        let mut expired = Vec::new();
        loop {
            let page = self.backend().list(&Listing::Recent { before: Some(before), limit: SWEEP_PAGE }).await?;
            let Some((name, head)) = page.last() else { return Ok(expired) };
            before = Cursor { updated: head.updated, name: name.to_string() };
            for (name, head) in page {
                if self.backend().delete_at(&name, &head).await? {
                    self.forget(&name);
                    expired.push(name.to_string());
                }
            }
        }
    }

    pub(super) async fn sweep(&self) {
        let Some(idle_ms) = self.0.retention.expire_after_ms else { return };
        not_in_widget!();
        let now = self.platform().now();
        if now >= self.0.next_sweep.get() {
            self.0.next_sweep.set(now + SWEEP_INTERVAL_MS.min(idle_ms));
            // A storage fault is reported by the read that follows.
            let _ = Box::pin(self.expire_threads(idle_ms)).await;
        }
    }
}
