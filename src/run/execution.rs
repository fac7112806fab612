//! The loop of supersteps, and how it stops.

use std::rc::Rc;

use super::recorder::{Compare, Ending, Moment, Recorder};
use super::scope::{Answers, Scope};
use super::{Config, Durability, Event, Finished, Graph, Interrupt, Output, State, Write};
use crate::error::fail;
use crate::graph::{Agenda, Breakpoints, Due, Fold, NodeId, Shape};
use crate::journal::{CheckpointId, Source, Status};
use crate::state::Name;
use crate::{Code, Result};

pub struct Execution<'a> {
    pub graph: &'a Graph,
    pub config: &'a Config,
    pub scope: Rc<Scope>,
    pub recorder: Option<Recorder>,
    pub now: Moment,
    /// How each task of the step in hand has ended, by its place in the agenda.
    pub endings: Vec<Option<Ending>>,
    /// The state after the step, if its only task worked that out for a router.
    pub routed: Option<State>,
    /// A reducer may have changed the state in place for a step that did not complete.
    pub is_spoiled: bool,
    /// The run carries on from a stop, so it does not stop there again.
    pub is_resuming: bool,
    /// Listeners hear of a state only once it is saved.
    pub has_unheard_state: bool,
    pub last_step: i64,
}

enum Stop {
    Finished,
    Paused,
}

pub fn output_of(ending: &Option<Ending>) -> Option<&Output> {
    if let Some(Ending::Done(output)) = ending { Some(output) } else { None }
}

impl Execution<'_> {
    pub async fn run(mut self) -> Result<Finished> {
        let stop = self.steps().await;
        self.save_stop(&stop).await?;
        self.emit_state();
        let stop = stop?;
        if matches!(stop, Stop::Finished) {
            return Ok(Finished { values: self.now.state, interrupts: None });
        }
        let interrupts = self.announce_pause()?;
        match &self.config.parent {
            Some(parent) => Err(parent.pause(&interrupts)),
            None => Ok(Finished { values: self.now.state, interrupts: Some(interrupts) }),
        }
    }

    async fn steps(&mut self) -> Result<Stop> {
        let Breakpoints(before, after) = self.config.breakpoints.as_ref().unwrap_or(self.graph.shape.breakpoints());
        loop {
            if i64::from(self.now.step) >= self.last_step {
                let limit = self.config.recursion_limit;
                return Err(fail!(
                    RecursionLimit,
                    "The graph took {limit} steps without ending. Look for a loop, or raise recursionLimit."
                ));
            }
            if self.now.agenda.tasks.is_empty() {
                return Ok(Stop::Finished);
            }
            if !std::mem::take(&mut self.is_resuming) && self.is_at(before) {
                return Ok(Stop::Paused);
            }
            self.config.abort.check()?;
            // Taking in the input runs nothing that lasts, so it shares the next commit.
            if self.has_unheard_state || !self.is_taking_input() || !self.graph.shape.routers(Shape::START).is_empty() {
                self.save_step().await?;
                self.emit_state();
            }
            self.run_tasks().await?;
            if self.endings.iter().any(|ending| output_of(ending).is_none()) {
                return Ok(Stop::Paused);
            }
            let stops_after = self.is_at(after);
            self.advance()?;
            if stops_after {
                return Ok(Stop::Paused);
            }
        }
    }

    fn is_taking_input(&self) -> bool {
        self.now.agenda.tasks.iter().all(|task| task.node == Shape::START)
    }

    fn is_at(&self, breakpoints: &[Name]) -> bool {
        let is_named =
            |task: &Due| breakpoints.iter().any(|name| &**name == "*" || name == self.graph.shape.node_name(task.node));
        !breakpoints.is_empty() && self.now.agenda.tasks.iter().any(|task| task.node != Shape::START && is_named(task))
    }

    /// The finished tasks, in the order in which their updates apply.
    pub fn finished(&self) -> Vec<(&Due, &Output)> {
        let finished = |place: usize| Some((&self.now.agenda.tasks[place], output_of(self.endings.get(place)?)?));
        self.now.agenda.order(&self.graph.shape).into_iter().filter_map(finished).collect()
    }

    pub fn apply(&self, finished: &[(&Due, &Output)]) -> Result<State> {
        self.now.state.after(&mut finished.iter().flat_map(|(_, output)| &output.writes), &*self.graph.program)
    }

    fn advance(&mut self) -> Result<()> {
        self.is_spoiled = true;
        let routed = self.routed.take();
        let finished = self.finished();
        let folds = |write: &Write| self.graph.shape.channels()[write.channel].1 != Fold::Replace;
        // Under `Exit`, further steps come before the next checkpoint.
        let is_untouched = self.scope.durability != Durability::Exit
            && matches!(finished[..], [(_, only)] if routed.is_some() || !only.writes.iter().any(folds));
        let state = routed.map_or_else(|| self.apply(&finished), Ok)?;
        let mut agenda = self.now.agenda.without_tasks();
        agenda.mark_run(self.now.agenda.tasks.iter());
        let chosen: Vec<(NodeId, &[Due])> = finished.iter().map(|(due, output)| (due.node, &output.next[..])).collect();
        agenda.advance(&self.graph.shape, &chosen);

        let mut wrote = false;
        for Output { writes, .. } in self.endings.iter().filter_map(output_of) {
            wrote |= !writes.is_empty();
            self.recorder.iter_mut().for_each(|recorder| recorder.mark_written(writes));
        }
        self.recorder.iter_mut().filter(|_| is_untouched).for_each(Recorder::mark_untouched);
        // The first step of a new turn may want to know how far the abandoned one got.
        if !self.is_taking_input() {
            self.scope.memos.take();
        }
        self.move_to(Source::Loop, state, agenda)?;
        self.has_unheard_state |= wrote;
        self.is_spoiled = false;
        self.scope.replay.take();
        if self.config.parent.is_none() {
            self.scope.answers.replace(Answers::default());
        }
        Ok(())
    }

    /// Makes the next checkpoint. If it cannot be stored, the run stays where it is.
    pub fn move_to(&mut self, source: Source, state: State, agenda: Agenda) -> Result<()> {
        let id = match &self.recorder {
            Some(recorder) => recorder.writer.new_checkpoint_id(),
            None => CheckpointId(0, self.scope.platform.random()),
        };
        let next = Moment { id, step: self.now.step.saturating_add(1), source, state, agenda };
        // Any node may have changed any value in place.
        let compare = if next.agenda.tasks.is_empty() || (source == Source::Loop && !self.is_taking_input()) {
            Compare::All
        } else {
            Compare::Written
        };
        if let Some(recorder) = self.recorder.as_mut().filter(|_| self.scope.durability != Durability::Exit) {
            recorder.checkpoint(&next, compare)?;
            recorder.memos(next.id, &self.scope)?;
        }
        self.endings.clear();
        self.endings.resize(next.agenda.tasks.len(), None);
        self.now = next;
        Ok(())
    }

    async fn save_step(&self) -> Result<()> {
        let Some(Recorder { writer, .. }) = &self.recorder else { return Ok(()) };
        if !writer.is_claimed() {
            writer.set_status(Status::Unfinished);
            writer.claim().await?;
        }
        match self.scope.durability {
            Durability::Sync => writer.flush().await?,
            Durability::Async => writer.flush_soon(),
            Durability::Exit => {}
        }
        self.config.abort.check()
    }

    async fn save_stop(&mut self, stop: &Result<Stop>) -> Result<()> {
        let recorded = self.record_stop(stop);
        let Some(recorder) = &self.recorder else { return Ok(()) };
        let writer = &recorder.writer;
        if self.config.parent.is_none() {
            recorder.hand_over();
            writer.set_status(match stop {
                _ if self.now.agenda.tasks.is_empty() => Status::Idle,
                Ok(_) => Status::Paused,
                Err(error) if error.code() == Code::Aborted => Status::Unfinished,
                Err(_) => Status::Failed,
            });
            writer.close().await?;
        } else if self.scope.durability == Durability::Sync {
            writer.flush().await?;
        }
        // A run that has failed already reports why, not what else is wrong with its state.
        if stop.is_ok() { recorded } else { Ok(()) }
    }

    fn record_stop(&mut self, stop: &Result<Stop>) -> Result<()> {
        let Some(recorder) = &mut self.recorder else { return Ok(()) };
        if self.scope.durability == Durability::Exit {
            not_in_widget!();
            let is_new = !recorder.has_saved(self.now.id);
            if is_new {
                recorder.checkpoint(&self.now, Compare::All)?;
            }
            recorder.memos(self.now.id, &self.scope)?;
            if is_new {
                let mut endings =
                    self.endings.iter().enumerate().filter_map(|(place, ending)| Some((place, ending.as_ref()?)));
                return endings.try_for_each(|(place, ending)| recorder.task(self.now.id, place, ending));
            }
        }
        let may_have_drifted = !self.is_spoiled && !matches!(stop, Ok(Stop::Finished));
        if may_have_drifted { recorder.amend(&self.now, Compare::All, false) } else { Ok(()) }
    }

    fn emit_state(&mut self) {
        if std::mem::take(&mut self.has_unheard_state) {
            self.scope.emit(|| Event::Values(self.now.state.clone()));
        }
    }

    /// Shows the finished tasks' updates in the state, and returns the open questions.
    fn announce_pause(&mut self) -> Result<Vec<Interrupt>> {
        let mut open = Vec::new();
        for ending in &self.endings {
            if let Some(Ending::Paused(interrupts)) = ending
                && !interrupts.is_empty()
            {
                self.scope.emit(|| Event::Paused(interrupts.clone()));
                open.extend_from_slice(interrupts);
            }
        }
        // A breakpoint, however deep, is announced once, by the root graph.
        if open.is_empty() && self.config.parent.is_none() {
            self.scope.emit(|| Event::Paused(Vec::new()));
        }
        let finished = self.finished();
        if self.config.parent.is_none() && finished.iter().any(|(_, output)| !output.writes.is_empty()) {
            self.now.state = self.apply(&finished)?;
            self.scope.emit(|| Event::Values(self.now.state.clone()));
        }
        Ok(open)
    }
}
