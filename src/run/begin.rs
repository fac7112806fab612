//! From an input and a thread to a run that is ready for its first step.

use std::rc::Rc;

use super::answers::{self, Given};
use super::execution::Execution;
use super::recorder::{Compare, Ending, Moment, Recorder};
use super::restore::{self, Restorer};
use super::scope::{Replay, Scope};
use super::{Config, Durability, Graph, Input, Resume, State, namespace};
use crate::Result;
use crate::error::fail;
use crate::graph::{Agenda, Due, Shape};
use crate::journal::{CheckpointId, Located, Question, Source, Writer};
use crate::state::{Name, Value};

/// The step before a thread's first checkpoint.
const BEFORE_FIRST_STEP: i32 = -2;

impl<'a> Execution<'a> {
    /// Stands at `from`, with none of its tasks taken up yet.
    pub(super) fn at(graph: &'a Graph, config: &'a Config, scope: Scope, from: Option<&Restorer>) -> Result<Self> {
        let now = match from {
            Some(from) => {
                let (checkpoint, agenda) =
                    (&from.entry().checkpoint, Agenda::load_waiting(from.entry().plan(), &graph.shape));
                Moment {
                    id: checkpoint.id,
                    step: checkpoint.step,
                    source: checkpoint.source,
                    state: from.state()?,
                    agenda,
                }
            }
            None => {
                let mut state = State::empty(&graph.shape);
                state.fill_defaults(&*graph.program)?;
                Moment {
                    id: CheckpointId(0, 0),
                    step: BEFORE_FIRST_STEP,
                    source: Source::Input,
                    state,
                    agenda: Agenda::default(),
                }
            }
        };
        let saved = from.map(|from| (now.id, &from.values));
        let memos = from.iter().flat_map(|from| restore::memos(from.entry()));
        scope.memos.replace(memos.cloned().map(|Question(key, memo)| (key, memo)).collect());
        Ok(Self {
            graph,
            config,
            recorder: scope.writer.as_ref().map(|writer| Recorder::new(writer, &scope, saved)),
            scope: Rc::new(scope),
            last_step: i64::from(now.step) + i64::from(config.recursion_limit) + 2,
            now,
            endings: Vec::new(),
            routed: None,
            is_spoiled: false,
            is_resuming: false,
            has_unheard_state: false,
        })
    }

    pub(super) async fn begin(
        graph: &'a Graph,
        input: &Input,
        config: &'a Config,
        writer: Option<Writer>,
    ) -> Result<Self> {
        config.abort.check()?;
        let (namespace, replay) = match &config.parent {
            Some(parent) => parent.next_child(),
            None => (Name::default(), root_replay(config)),
        };
        let latest = writer.as_ref().and_then(|writer| writer.latest(&namespace));
        let is_latest = replay
            .as_ref()
            .is_none_or(|replay| latest.as_ref().is_some_and(|latest| latest.entry.id() == replay.checkpoint));
        let start: Option<Located> = match (&writer, &replay) {
            (Some(writer), Some(replay)) if !is_latest => writer.reader().find("", Some(replay.checkpoint)).await?,
            _ => latest,
        };
        let from = writer
            .as_ref()
            .zip(start.as_ref())
            .map(|(writer, at)| Restorer::new(graph, writer.saver(), at))
            .transpose()?;
        let scope = graph.scope(config, writer.clone(), namespace);
        scope.replay.replace(replay.filter(|_| config.parent.is_some() || !matches!(input, Input::Values(_))));
        let mut run = Self::at(graph, config, scope, from.as_ref())?;

        match (input, from) {
            (_, Some(from)) if config.parent.is_some() => {
                not_in_widget!();
                run.carry_on(&from, is_latest, None, None).await?
            }
            (Input::Values(values), from) => run.start(values, from.as_ref())?,
            (Input::Continue, Some(from)) => run.carry_on(&from, is_latest, None, None).await?,
            (Input::Command { resume: Some(resume), update }, Some(from)) => {
                run.carry_on(&from, is_latest, Some(resume), update.as_ref()).await?;
            }
            (Input::Command { resume: Some(_), .. }, None) if writer.is_none() => {
                return Err(fail!(
                    MissingCheckpointer,
                    "There is nothing to resume. Compile the graph with a checkpointer."
                ));
            }
            (Input::Command { update: Some(update), .. }, from) => {
                not_in_widget!();
                run.redirect(update, from.as_ref()).await?
            }
            (Input::Command { resume: None, .. }, _) => {
                return Err(fail!(EmptyInput, "The Command is empty. Give it resume, update or goto."));
            }
            (_, None) => {
                return Err(fail!(EmptyInput, "There is no checkpoint to carry on from. Give the graph an input."));
            }
        }
        Ok(run)
    }

    fn start(&mut self, input: &Value, from: Option<&Restorer>) -> Result<()> {
        let mut agenda = self.now.agenda.without_tasks();
        let abandoned = from.iter().flat_map(|from| &from.entry().plan().tasks).filter(|task| task.1.is_none());
        let abandoned: Vec<_> =
            abandoned.filter_map(|task| Some(Due::new(self.graph.shape.node_id(&task.0)?, None))).collect();
        agenda.mark_run(abandoned.iter());
        agenda.tasks.push(Due::new(Shape::START, Some(input.clone())));
        self.move_to(Source::Input, self.now.state.clone(), agenda)
    }

    /// Applies a command that answers nothing. What was due stays due.
    async fn redirect(&mut self, update: &Value, from: Option<&Restorer<'_>>) -> Result<()> {
        self.now.agenda.tasks = from.map(Restorer::tasks).transpose()?.unwrap_or_default();
        self.take_in(update).await?;
        (self.is_resuming, self.has_unheard_state) = (true, true);
        self.move_to(Source::Input, self.now.state.clone(), self.now.agenda.clone())?;
        let finished = from.filter(|_| self.config.address.checkpoint.is_none()).map(Restorer::finished).transpose()?;
        for (place, output) in finished.into_iter().flatten().enumerate() {
            self.endings[place] = output.map(Ending::Done);
            if let Some((recorder, ending)) = self
                .recorder
                .as_mut()
                .filter(|recorder| recorder.has_saved(self.now.id))
                .zip(self.endings[place].as_ref())
            {
                recorder.task(self.now.id, place, ending)?;
            }
        }
        Ok(())
    }

    async fn take_in(&mut self, update: &Value) -> Result<()> {
        let output = self.scope.accept(&*self.graph.program, update).await?;
        self.now.state = self.now.state.after(&mut output.writes.iter(), &*self.graph.program)?;
        self.recorder.iter_mut().for_each(|recorder| recorder.mark_written(&output.writes));
        self.now.agenda.add(output.next);
        Ok(())
    }

    async fn carry_on(
        &mut self,
        from: &Restorer<'_>,
        is_latest: bool,
        resume: Option<&Resume>,
        update: Option<&Value>,
    ) -> Result<()> {
        // Whatever can be refused comes before the first record.
        let given = resume.map(|resume| Given::check(resume, from, is_latest)).transpose()?;
        let finished = if is_latest { from.finished()? } else { Vec::new() };
        self.now.agenda.tasks = from.tasks()?;
        if let Some(update) = update {
            not_in_widget!();
            self.take_in(update).await?;
        }
        (self.is_resuming, self.has_unheard_state) = (true, true);
        let Some(recorder) = &mut self.recorder else { return Ok(()) };
        if !is_latest {
            // History does not change: the step runs again from a copy, with keys of its own.
            self.scope.memos.take();
            self.now = Moment {
                id: recorder.writer.new_checkpoint_id(),
                step: self.now.step + 1,
                source: Source::Fork,
                ..self.now.clone()
            };
            // Answers need a checkpoint to be recorded at.
            if self.scope.durability != Durability::Exit || given.is_some() {
                recorder.checkpoint(&self.now, Compare::Written)?;
            }
        } else if update.is_some() {
            not_in_widget!();
            recorder.amend(&self.now, Compare::Written, true)?;
        }
        self.endings = finished.into_iter().map(|output| output.map(Ending::Done)).collect();
        self.endings.resize(self.now.agenda.tasks.len(), None);
        if self.config.parent.is_none() {
            self.scope.answers.replace(answers::take(given, from.entry(), &self.now, &recorder.writer)?);
        }
        Ok(())
    }
}

fn root_replay(config: &Config) -> Option<Replay> {
    let checkpoint = namespace::start_towards(&config.address, "")?;
    Some(Replay { target: config.address.clone(), namespace: Name::default(), checkpoint })
}
