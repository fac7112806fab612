//! What is stored. Fields and variants are encoded by position, so their order is part of the format.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::Error;
use crate::error::fail;
use crate::state::Name;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    /// Nothing after this refers to a record before it. `previous` gives the rows of the segment before.
    Segment {
        previous: Option<Range<u32>>,
    },
    Checkpoint(Checkpoint),
    /// Something that happened at the checkpoint with this ordinal.
    Note(u32, Note),
    /// A random number in a writer's first commit, by which it tells its own row from a rival's.
    Claim(u64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: CheckpointId,
    pub parent: Option<CheckpointId>,
    /// Empty for the root graph.
    pub namespace: Name,
    pub step: i32,
    pub source: Source,
    pub time: u64,
    /// Whether `changes` start from nothing, and not from the parent's values.
    pub whole: bool,
    pub changes: Vec<Change>,
    pub plan: Plan,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Note {
    /// Changes a checkpoint that has no child yet.
    Amend {
        changes: Vec<Change>,
        plan: Plan,
    },
    Task(u32, Outcome),
    Answer(Question),
    /// What a task has noted about its own progress.
    Memo(Question),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change(pub Name, pub Patch);

/// What is due after a checkpoint, by name, so that it outlives changes to the graph.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub tasks: Vec<PlannedTask>,
    /// Nodes that wait for all other work to end.
    pub deferred: Vec<Name>,
    /// A join, and a source that has arrived at it.
    pub arrivals: Vec<(Name, Name)>,
    /// The nodes that ran last.
    pub ran: Vec<Name>,
}

/// A node, and its argument if it was sent one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedTask(pub Name, pub Option<Patch>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Done(Vec<StoredWrite>, Vec<PlannedTask>),
    Paused(Vec<Question>),
    Failed(Failure),
}

/// A channel, the update as a patch on that channel's value, and whether it bypasses the reducer.
/// A node that returns a whole list with one new item thus stores one item.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredWrite(pub Name, pub Patch, pub bool);

/// An interrupt's id with what was asked or answered, or a memo's with what was noted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question(pub Name, pub Patch);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub name: Name,
    pub message: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Input,
    Loop,
    Update,
    Fork,
}

impl Source {
    pub fn as_str(self) -> &'static str {
        ["input", "loop", "update", "fork"][self as usize]
    }
}

/// Kept beside a log's head, so that a thread can be listed and claimed without reading it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The first row of the last segment.
    pub base: u32,
    /// The saver whose run is writing.
    pub owner: Option<u64>,
    pub status: Status,
    pub created: u64,
    /// How many checkpoints of the root graph the log holds.
    pub checkpoints: u32,
    pub metadata: Option<Name>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    #[default]
    Idle,
    /// Running now, or cut off.
    Unfinished,
    Paused,
    Failed,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        ["idle", "unfinished", "paused", "failed"][self as usize]
    }
}

/// An ordinal that orders a thread's checkpoints, and a random part that makes keys unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckpointId(pub(crate) u32, pub(crate) u64);

impl CheckpointId {
    pub(crate) fn ordinal(self) -> u32 {
        self.0
    }
}

impl fmt::Display for CheckpointId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}-{:016x}", self.0, self.1)
    }
}

impl FromStr for CheckpointId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (ordinal, random) = text.split_once('-')?;
            Some(Self(u32::from_str_radix(ordinal, 16).ok()?, u64::from_str_radix(random, 16).ok()?))
        };
        parse().ok_or_else(|| {
            fail!(UnknownCheckpoint, "\"{text}\" is not a checkpoint id. Take one from getStateHistory.")
        })
    }
}

/// JSON text that the journal carries without parsing. An archive embeds it as it is.
#[derive(Clone, Debug)]
pub struct Patch(pub Rc<str>);

impl Patch {
    /// As a checkpoint's change, it stands for the write to that channel by the parent's last finished task.
    pub const AS_WRITTEN: &str = "true";
}

impl From<String> for Patch {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl Serialize for Patch {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() {
            serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(out)
        } else {
            out.serialize_str(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Patch {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = if input.is_human_readable() {
            <&RawValue>::deserialize(input)?.get()
        } else {
            <&str>::deserialize(input)?
        };
        Ok(Self(text.into()))
    }
}
