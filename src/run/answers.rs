//! Matching what a caller resumes with to the questions that are open.

use super::Resume;
use super::recorder::Moment;
use super::restore::{self, Restorer};
use super::runtime::{interrupt_id, needs_answer_by_id};
use super::scope::Answers;
use crate::Result;
use crate::error::fail;
use crate::journal::{Entry, Note, Patch, Question, Writer};
use crate::state::{Name, Value};

/// Answers in their stored form.
pub enum Given {
    ById(Vec<Question>),
    /// For the first question of each task, because none has asked yet.
    Early(Patch),
}

impl Given {
    pub fn check(resume: &Resume, from: &Restorer, is_latest: bool) -> Result<Self> {
        let store = |value: &Value| from.saver.codec().write(value, "resume").map(Patch::from);
        let is_answered = |id: &Name| is_latest && restore::answers(from.entry()).any(|answer| answer.0 == *id);
        let mut open = restore::asked(from.entry());
        open.retain(|id| !is_answered(id));
        if matches!(resume, Resume::All(_)) {
            not_in_widget!();
        }
        match resume {
            Resume::All(value)
                if !is_latest || (open.is_empty() && restore::answers(from.entry()).next().is_none()) =>
            {
                Ok(Self::Early(store(value)?))
            }
            Resume::All(_) if !open.is_empty() && open.iter().all(|id| needs_answer_by_id(id)) => Err(fail!(
                InvalidArgument,
                "An approval is answered by its id: new Command({{ resume: {{ [interrupt.id]: answer }} }})."
            )),
            Resume::All(value) => {
                let answer = store(value)?;
                Ok(Self::ById(
                    open.into_iter()
                        .filter(|id| !needs_answer_by_id(id))
                        .map(|id| Question(id, answer.clone()))
                        .collect(),
                ))
            }
            // An answer that is sent again, after a crash, carries on the run and counts once.
            Resume::ById(values) if is_latest && !values.iter().any(|(id, _)| open.contains(id) || is_answered(id)) => {
                Err(fail!(
                    StaleAnswer,
                    "The thread is not waiting for this answer, so nothing was done. getState lists what it is waiting for."
                ))
            }
            Resume::ById(values) => {
                let wanted = values.iter().filter(|(id, _)| !is_latest || open.contains(id));
                Ok(Self::ById(
                    wanted.map(|(id, value)| Ok(Question(id.clone(), store(value)?))).collect::<Result<_>>()?,
                ))
            }
        }
    }
}

/// Records the new answers, and returns all that hold for the step at `now`, which is `from` or a fork of it.
pub fn take(given: Option<Given>, from: &Entry, now: &Moment, writer: &Writer) -> Result<Answers> {
    let mut answers = Answers::default();
    let is_fork = from.id() != now.id;
    if !is_fork {
        answers.by_id.extend(restore::answers(from).map(|Question(id, answer)| (id.clone(), answer.clone())));
    }
    match given {
        None => {}
        Some(Given::Early(answer)) => answers.early = Some((now.id, answer)),
        Some(Given::ById(given)) => {
            for Question(id, answer) in given {
                // A fork's tasks ask under new ids, which differ only in the checkpoint's part.
                let [old, new] = [from.id(), now.id].map(|checkpoint| interrupt_id(checkpoint, 0, 0));
                let id = id.strip_prefix(&old[..16]).map_or(id.clone(), |rest| [&new[..16], rest].concat().into());
                answers.by_id.insert(id.clone(), answer.clone());
                writer.note(now.id, Note::Answer(Question(id, answer)))?;
            }
        }
    }
    Ok(answers)
}
