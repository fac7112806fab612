//! Carrying on after damage. Nothing is overwritten: a new segment steps around the bad rows.

use std::rc::Rc;

use super::reader::{Located, Tail, records_of, summary_of};
use super::record::{Checkpoint, CheckpointId, Record, Source, Status};
use super::row::Fault;
use super::segment::Segment;
use super::{Head, Position, Saver, Writer};
use crate::state::Name;
use crate::{Code, Result};

impl Saver {
    /// Makes the last good checkpoint the thread's latest again, and returns the latest's id.
    /// `None` means that there is none, and the thread starts afresh. A sound thread is left alone.
    pub async fn recover_thread(&self, thread: &str) -> Result<Option<CheckpointId>> {
        let thread = &Name::from(thread);
        loop {
            match self.tail(thread).await {
                Err(error) if error.code() == Code::Damaged => {}
                tail => return Ok(tail?.and_then(|tail| Some(tail.segment.latest("")?.id()))),
            }
            let Some(head) = self.backend().head(thread).await? else { continue };
            match self.step_around_damage(thread, head).await {
                Err(error) if error.code() != Code::ThreadLost => return Err(error),
                _ => {}
            }
        }
    }

    async fn step_around_damage(&self, thread: &Name, head: Head) -> Result<()> {
        let segment = Rc::new(self.last_good_segment(thread, &head).await?);
        let summary = summary_of(thread, &head).unwrap_or_default();
        let good = segment.latest("").map(|entry| Located {
            thread: thread.clone(),
            segment: segment.clone(),
            entry: entry.clone(),
        });
        let writer = Writer::new(self, thread, Some(Tail { head, summary, segment }));
        writer.push(Record::Segment { previous: None })?;
        if let Some(good) = good {
            let values = good.values(self)?;
            let plan = good.entry.plan().clone();
            writer.set_status(if plan.tasks.is_empty() { Status::Idle } else { Status::Unfinished });
            // The same random part gives its tasks the keys that they had.
            let id = CheckpointId(writer.new_checkpoint_id().ordinal(), good.entry.id().1);
            let original = good.entry.checkpoint.clone();
            let time = self.platform().now();
            let copy = Checkpoint { id, parent: Some(original.id), source: Source::Fork, time, plan, ..original };
            writer.checkpoint(copy, || values)?;
        }
        writer.close().await
    }

    /// The readable start of the last segment that has a checkpoint in it.
    async fn last_good_segment(&self, thread: &str, head: &Head) -> Result<Segment> {
        let mut best = Segment::default();
        let mut current = Some(Segment::starting_at(head.first, 0));
        let mut keep = |segment: Option<Segment>| {
            if let Some(segment) = segment.filter(|segment| segment.latest("").is_some()) {
                best = segment;
            }
        };
        // The head may be what is damaged, and claim billions of rows.
        let mut unseen = self.backend().read(thread, head.first..head.end.row).await?.len();
        let mut rows = head.first..head.end.row;
        // Row by row, because a missing one would shift those after it.
        while let Some(row) = rows.next().filter(|_| unseen > 0) {
            let stored = self.backend().read(thread, row..row + 1).await?.pop();
            unseen -= usize::from(stored.is_some());
            let records = match records_of(Position { row, ..head.end }, &stored.unwrap_or_default()) {
                Ok(records) => records,
                Err(Fault::Newer) => return Err(super::reader::fault_in(thread, &format!("Row {row}"), Fault::Newer)),
                Err(Fault::Damaged) => {
                    keep(current.take());
                    continue;
                }
            };
            if matches!(records.first(), Some(Record::Segment { .. })) {
                keep(current.replace(Segment::starting_at(row, 0)));
            }
            if let Some(segment) = &mut current {
                match records.into_iter().try_for_each(|record| segment.add(record)) {
                    Some(()) => segment.rows.end = row + 1,
                    None => current = None,
                }
            }
        }
        keep(current);
        Ok(best)
    }
}
