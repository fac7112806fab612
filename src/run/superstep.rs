//! Running the tasks of one step side by side, and saving each as it ends.

use std::cell::Cell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use futures::future::{Either, select};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

use super::execution::{Execution, output_of};
use super::recorder::{Ending, Moment, Recorder};
use super::runtime::Origin;
use super::scope::Scope;
use super::{Durability, Event, Output, Program, Runtime, State, TaskInput};
use crate::error::fail;
use crate::graph::{Due, NodeId, Shape};
use crate::{Code, Error, Result};

/// How long the siblings of a failed task get to finish, so that their work is saved, not repeated.
const GRACE_MS: u32 = 1000;

/// What the tasks of a step read.
pub struct Step<'a> {
    pub program: &'a dyn Program,
    pub scope: &'a Rc<Scope>,
    pub now: &'a Moment,
    /// A task has failed for good, so no other is tried again.
    pub has_failed: Cell<bool>,
}

/// How far a task got with the state itself.
#[derive(Default)]
struct Routed {
    began: bool,
    state: Option<State>,
}

impl Step<'_> {
    pub fn runtime(&self, place: usize, node: NodeId, attempt: u32) -> Runtime {
        Runtime::new(
            self.scope,
            Origin { checkpoint: self.now.id, place, node, step: self.now.step.saturating_add(1), attempt },
        )
    }

    async fn perform(&self, place: usize) -> (usize, Ending, Routed) {
        let due = &self.now.agenda.tasks[place];
        let (mut attempt, mut routed) = (1, Routed::default());
        let ending = loop {
            let runtime = self.runtime(place, due.node, attempt);
            let result = self.attempt(due, &runtime, &mut routed).await;
            let error = match (runtime.take_pause(), result) {
                (Some(interrupts), _) => break Ending::Paused(interrupts),
                (None, Ok(output)) => break Ending::Done(output),
                (None, Err(error)) => error,
            };
            match self.retry_delay(due, attempt, &error) {
                Ok(Some(delay)) if !self.has_failed.get() => self.scope.platform.sleep(delay).await,
                Ok(_) => break Ending::Failed(error),
                Err(error) => break Ending::Failed(error),
            }
            if self.has_failed.get() {
                break Ending::Failed(error);
            }
            attempt += 1;
        };
        (place, ending, routed)
    }

    fn retry_delay(&self, due: &Due, failures: u32, error: &Error) -> Result<Option<u32>> {
        let Some(policy) = self.scope.shape.retry_policy(due.node) else { return Ok(None) };
        not_in_widget!();
        match policy.delay_ms(failures, self.scope.platform.fraction()).filter(|_| error.code() != Code::ParentCommand)
        {
            Some(delay) if self.program.should_retry(due.node, error)? => Ok(Some(delay)),
            _ => Ok(None),
        }
    }

    async fn attempt(&self, due: &Due, runtime: &Runtime, routed: &mut Routed) -> Result<Output> {
        let mut output = match (&due.argument, due.node) {
            (Some(input), Shape::START) => self.scope.accept(self.program, input).await?,
            (None, Shape::START) => Output::default(),
            (Some(argument), node) => self.program.call(node, TaskInput::Sent(argument), runtime).await?,
            (None, node) => self.program.call(node, TaskInput::State(self.now.state.slots()), runtime).await?,
        };
        runtime.check_not_paused()?;
        if self.scope.shape.routers(due.node).is_empty() {
            return Ok(output);
        }
        // A router sees its own task's update. If nothing else can write in this step, that view
        // is the next state, and the reducers run once.
        routed.began = self.now.agenda.tasks.len() == 1 && self.scope.shape.retry_policy(due.node).is_none();
        let view = if routed.began {
            self.now.state.after(&mut output.writes.iter(), self.program)?
        } else {
            self.now.state.preview(&output.writes, self.program)?
        };
        self.route(due.node, &view, runtime, &mut output).await?;
        routed.state = routed.began.then_some(view);
        Ok(output)
    }

    pub async fn route(&self, node: NodeId, view: &State, runtime: &Runtime, output: &mut Output) -> Result<()> {
        for router in self.scope.shape.routers(node) {
            output.next.extend(self.program.route(*router, view.slots(), runtime).await?);
        }
        Ok(())
    }

    /// Records and reports how a task ended. A result that cannot be stored makes it a failure.
    fn conclude(&self, recorder: Option<&mut Recorder>, place: usize, mut ending: Ending) -> Ending {
        let is_handover = matches!(&ending, Ending::Failed(error) if error.code() == Code::ParentCommand);
        if let Some(recorder) = recorder.filter(|recorder| recorder.has_saved(self.now.id) && !is_handover)
            && let Err(error) = recorder.task(self.now.id, place, &ending)
            && !matches!(ending, Ending::Failed(_))
        {
            return self.conclude(Some(recorder), place, Ending::Failed(error));
        }
        if let Ending::Done(output) = &mut ending {
            self.report(place, output, false);
        }
        ending
    }

    fn report(&self, place: usize, output: &Output, cached: bool) {
        let node = self.now.agenda.tasks[place].node;
        if node != Shape::START {
            self.scope.emit(|| Event::Update { node, writes: output.writes.clone(), cached });
        }
    }
}

impl Execution<'_> {
    /// Runs each task that has not finished, until all have ended or one has failed.
    pub(super) async fn run_tasks(&mut self) -> Result<()> {
        let step =
            Step { program: &*self.graph.program, scope: &self.scope, now: &self.now, has_failed: Cell::new(false) };
        // Most steps have one task, which needs none of what follows.
        if let [only] = &self.endings[..] {
            if let Some(output) = output_of(only) {
                step.report(0, output, true);
                return Ok(());
            }
            let (_, ending, routed) = self.config.abort.guard(step.perform(0).map(Ok)).await?;
            let ending = step.conclude(self.recorder.as_mut(), 0, ending);
            let result = if let Ending::Failed(error) = &ending { Err(error.clone()) } else { Ok(()) };
            self.is_spoiled |= routed.began;
            (self.endings[0], self.routed) = (Some(ending), routed.state);
            return result;
        }
        not_in_widget!();
        // Sends start first, as they do in LangGraph.js.
        let (mut sent, mut others) = (Vec::new(), Vec::new());
        for (place, (ending, due)) in self.endings.iter().zip(&self.now.agenda.tasks).enumerate() {
            match output_of(ending) {
                Some(output) => step.report(place, output, true),
                None if due.argument.is_some() => sent.push(place),
                None => others.push(place),
            }
        }
        sent.append(&mut others);
        let mut waiting = sent.into_iter();
        let mut running = FuturesUnordered::new();
        let mut errors = Vec::new();
        let mut grace = None;
        loop {
            if errors.is_empty() {
                let room = self.config.max_concurrency.max(1) - running.len();
                running.extend(waiting.by_ref().take(room).map(|place| step.perform(place)));
            }
            if running.is_empty() {
                return combine(errors, self.now.step + 1);
            }
            let ended = self.config.abort.guard(async {
                let ready = std::pin::pin!(all_ready(&mut running));
                Ok(match &mut grace {
                    None => Some(ready.await),
                    Some(timer) => match select(ready, timer).await {
                        Either::Left((ended, _)) => Some(ended),
                        Either::Right(_) => None,
                    },
                })
            });
            let Some(ended) = ended.await? else { return combine(errors, self.now.step + 1) };
            for (place, ending, routed) in ended {
                match step.conclude(self.recorder.as_mut(), place, ending) {
                    // This is most likely the effect of being cancelled, not a cause.
                    Ending::Failed(_) if grace.is_some() => {}
                    ending => {
                        if let Ending::Failed(error) = &ending {
                            errors.push(error.clone());
                        }
                        self.endings[place] = Some(ending);
                    }
                }
                self.is_spoiled |= routed.began;
                self.routed = routed.state;
            }
            if !errors.is_empty() && grace.is_none() && !running.is_empty() {
                step.has_failed.set(true);
                step.program.cancel();
                if self.recorder.is_none() {
                    return combine(errors, self.now.step + 1);
                }
                grace = Some(self.scope.platform.sleep(GRACE_MS));
            }
            // The last task to end shares the checkpoint's commit.
            let is_last = running.is_empty() && (waiting.len() == 0 || !errors.is_empty());
            if let Some(recorder) =
                self.recorder.as_ref().filter(|_| !is_last && self.scope.durability != Durability::Exit)
            {
                recorder.writer.flush_soon();
            }
        }
    }
}

/// Waits for one future, and takes along all others that are ready too.
async fn all_ready<F: Future>(running: &mut FuturesUnordered<F>) -> Vec<F::Output> {
    poll_fn(|context| {
        let mut ready = Vec::new();
        while let Poll::Ready(Some(output)) = running.poll_next_unpin(context) {
            ready.push(output);
        }
        if ready.is_empty() { Poll::Pending } else { Poll::Ready(ready) }
    })
    .await
}

fn combine(mut errors: Vec<Error>, step: i32) -> Result<()> {
    if errors.len() > 1 && errors.iter().any(|error| error.code() != Code::ParentCommand) {
        errors.retain(|error| error.code() != Code::ParentCommand);
    }
    match &errors[..] {
        [] => Ok(()),
        [first, ..] if errors.len() == 1 || first.code() == Code::ParentCommand => Err(first.clone()),
        [first, ..] => {
            Err(fail!(Several, "{} tasks failed in step {step}. The first: {first}", errors.len()).with_detail(errors))
        }
    }
}
