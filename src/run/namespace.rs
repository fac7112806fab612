//! A subgraph's namespace is the path of tasks that leads to it: `node:task|node:task`. A task's
//! later subgraphs add their number as a part of its own.

use super::Address;
use crate::journal::CheckpointId;
use crate::state::Name;

pub fn task_id(checkpoint: CheckpointId, task: usize) -> String {
    format!("{checkpoint}.{task}")
}

pub fn child(parent: &str, node: &str, checkpoint: CheckpointId, task: usize, call: u32) -> Name {
    let separator = if parent.is_empty() { "" } else { "|" };
    let number = if call == 0 { String::new() } else { format!("|{call}") };
    format!("{parent}{separator}{node}:{}{number}", task_id(checkpoint, task)).into()
}

/// The checkpoint from which the graph at `namespace` must run in order to reach `target`.
pub fn start_towards(target: &Address, namespace: &str) -> Option<CheckpointId> {
    let rest = target.namespace.strip_prefix(namespace)?;
    if rest.is_empty() {
        return target.checkpoint;
    }
    not_in_widget!();
    let next_part = if namespace.is_empty() { rest } else { rest.strip_prefix('|')? }.split('|').next()?;
    next_part.split_once(':')?.1.split_once('.')?.0.parse().ok()
}
