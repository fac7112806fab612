//! A thread's checkpoints as a caller sees them.

use super::restore::{self, Restorer};
use super::{Address, Graph, Interrupt, State, Write, namespace};
use crate::Result;
use crate::journal::{CheckpointId, Failure, Located, Outcome, PlannedTask, Question, Reader, Saver, Source};
use crate::state::Name;

/// Snapshots are built a page at a time, oldest first, so that each builds on the one before.
const PAGE: usize = 64;

pub struct Snapshot {
    pub values: State,
    pub address: Address,
    pub parent: Option<CheckpointId>,
    pub step: i32,
    pub source: Source,
    pub time: u64,
    pub tasks: Vec<TaskInfo>,
}

pub struct TaskInfo {
    pub id: String,
    pub node: Name,
    /// Whether it is still to run. In history, every task is.
    pub is_due: bool,
    /// Its place among the sends, if it is one.
    pub send: Option<usize>,
    /// Where its subgraph's checkpoints are, if it has one.
    pub namespace: Name,
    pub result: Option<Vec<Write>>,
    pub error: Option<Failure>,
    pub interrupts: Vec<Interrupt>,
}

impl Snapshot {
    /// The nodes that are still to run.
    pub fn next(&self) -> Vec<&str> {
        self.tasks.iter().filter(|task| task.is_due).map(|task| &*task.node).collect()
    }
}

#[derive(Default)]
pub struct HistoryQuery {
    pub limit: Option<usize>,
    pub before: Option<CheckpointId>,
    pub source: Option<Source>,
    pub step: Option<i32>,
}

/// A thread's checkpoints, newest first.
pub struct History {
    graph: Graph,
    saver: Saver,
    address: Address,
    query: HistoryQuery,
    reader: Reader,
    /// Oldest first.
    unread: Vec<Located>,
}

impl History {
    /// Empty at the end.
    pub async fn next_page(&mut self) -> Result<Vec<Snapshot>> {
        let HistoryQuery { limit, before, source, step } = self.query;
        let count = limit.unwrap_or(PAGE).min(PAGE);
        while self.unread.is_empty() && count > 0 {
            let Some(segment) = self.reader.next_segment().await? else { break };
            self.unread = segment;
            self.unread.retain(|Located { entry, .. }| {
                let checkpoint = &entry.checkpoint;
                checkpoint.namespace == self.address.namespace
                    && self.address.checkpoint.is_none_or(|id| id == checkpoint.id)
                    && before.is_none_or(|id| checkpoint.id.ordinal() < id.ordinal())
                    && source.is_none_or(|source| source == checkpoint.source)
                    && step.is_none_or(|step| step == checkpoint.step)
            });
        }
        let page = self.unread.split_off(self.unread.len().saturating_sub(count));
        self.query.limit = limit.map(|limit| limit - page.len());
        let mut snapshots =
            page.iter().map(|at| snapshot(&self.graph, &self.saver, at, false)).collect::<Result<Vec<_>>>()?;
        snapshots.reverse();
        Ok(snapshots)
    }
}

impl Graph {
    /// The addressed checkpoint or, without one, the present: the latest checkpoint with the
    /// updates of the tasks that have finished since. `None` if the thread has not run.
    pub async fn state(&self, address: impl Into<Address>) -> Result<Option<Snapshot>> {
        let address = address.into();
        let saver = self.saver_for(&address)?;
        let found = saver.read(&address.thread).await?.find(&address.namespace, address.checkpoint).await?;
        found.map(|at| snapshot(self, saver, &at, address.checkpoint.is_none())).transpose()
    }

    pub async fn history(&self, address: impl Into<Address>, query: HistoryQuery) -> Result<History> {
        let address = address.into();
        let saver = self.saver_for(&address)?.clone();
        Ok(History {
            graph: self.clone(),
            reader: saver.read(&address.thread).await?,
            saver,
            address,
            query,
            unread: Vec::new(),
        })
    }
}

fn snapshot(graph: &Graph, saver: &Saver, at: &Located, is_present: bool) -> Result<Snapshot> {
    let from = Restorer::new(graph, saver, at)?;
    let mut tasks = describe_tasks(&from, is_present)?;
    let mut values = from.state()?;
    if is_present && tasks.iter().any(|task| task.result.is_some()) {
        match values.after(&mut tasks.iter().flat_map(|task| task.result.iter().flatten()), &*graph.program) {
            Ok(updated) => {
                values = updated;
                tasks.iter_mut().for_each(|task| task.is_due = task.result.is_none());
            }
            // The run that met these updates reported them. The thread still stands before them.
            Err(_) => values = from.state()?,
        }
    }
    let checkpoint = &at.entry.checkpoint;
    let address =
        Address { thread: at.thread.clone(), namespace: checkpoint.namespace.clone(), checkpoint: Some(checkpoint.id) };
    Ok(Snapshot {
        values,
        address,
        parent: checkpoint.parent,
        step: checkpoint.step,
        source: checkpoint.source,
        time: checkpoint.time,
        tasks,
    })
}

fn describe_tasks(from: &Restorer, is_present: bool) -> Result<Vec<TaskInfo>> {
    let (checkpoint, mut sends) = (&from.entry().checkpoint, 0..);
    let root = from.at.segment.latest("").filter(|_| is_present);
    let is_open =
        |question: &&Question| root.is_none_or(|root| restore::answers(root).all(|answer| answer.0 != question.0));
    let mut tasks = Vec::new();
    for (place, (PlannedTask(node, argument), outcomes)) in
        from.entry().plan().tasks.iter().zip(restore::outcomes(from.entry())).enumerate()
    {
        let mut task = TaskInfo {
            id: namespace::task_id(checkpoint.id, place),
            node: node.clone(),
            is_due: true,
            send: argument.as_ref().filter(|_| &**node != crate::graph::START).and_then(|_| sends.next()),
            namespace: namespace::child(&checkpoint.namespace, node, checkpoint.id, place, 0),
            result: None,
            error: None,
            interrupts: Vec::new(),
        };
        // History also shows the pauses and failures that a task got past.
        for (note, outcome) in &outcomes[if is_present { outcomes.len().saturating_sub(1) } else { 0 }..] {
            match outcome {
                Outcome::Done(writes, _) => task.result = Some(from.writes(*note, writes)?),
                Outcome::Failed(failure) => task.error = Some(failure.clone()),
                Outcome::Paused(questions) => {
                    let load = |Question(id, value): &Question| {
                        Ok(Interrupt { id: id.clone(), value: from.saver.codec().read(None, &value.0)? })
                    };
                    task.interrupts = questions.iter().filter(is_open).map(load).collect::<Result<_>>()?;
                }
            }
        }
        tasks.push(task);
    }
    Ok(tasks)
}
