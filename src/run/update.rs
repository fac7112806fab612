//! Changing a thread's state from outside.

use super::execution::Execution;
use super::recorder::Ending;
use super::restore::Restorer;
use super::superstep::Step;
use super::{Address, Config, Durability, Graph, Output};
use crate::Result;
use crate::error::fail;
use crate::graph::{END, NodeId, Shape};
use crate::journal::{Source, Status, Writer};
use crate::state::Value;

impl Graph {
    /// Adds a checkpoint as if `as_node`, by default the node that ran last, had returned `update`.
    /// With neither, it copies the checkpoint. As `END`, it drops the tasks that were due.
    pub async fn update_state(&self, config: Config, update: Option<Value>, as_node: Option<&str>) -> Result<Address> {
        let config = Config { durability: Durability::Sync, ..config };
        let saver = self.saver_for(&config.address)?;
        let work = async |writer| self.write_update(&config, writer, update.as_ref(), as_node).await;
        saver.write(&config.address.thread, &config.access(), work).await
    }

    async fn write_update(
        &self,
        config: &Config,
        writer: Writer,
        update: Option<&Value>,
        as_node: Option<&str>,
    ) -> Result<Address> {
        let Address { namespace, checkpoint, .. } = &config.address;
        let start = writer.reader().find(namespace, *checkpoint).await?;
        if start.is_none() && !namespace.is_empty() {
            return Err(fail!(
                UnknownCheckpoint,
                "The subgraph at \"{namespace}\" has not run, so it has no state to update."
            ));
        }
        let from = start.as_ref().map(|at| Restorer::new(self, writer.saver(), at)).transpose()?;
        let mut run =
            Execution::at(self, config, self.scope(config, Some(writer.clone()), namespace.clone()), from.as_ref())?;
        run.now.step = run.now.step.max(-1);

        if update.is_none() && as_node.is_none() {
            run.now.agenda.tasks = from.as_ref().map(Restorer::tasks).transpose()?.unwrap_or_default();
        } else {
            // A step that waits at a node which no longer exists is dropped: this is the way past it.
            if let Some(from) = from.as_ref().filter(|_| checkpoint.is_none())
                && let (Ok(tasks), Ok(finished)) = (from.tasks(), from.finished())
            {
                run.now.agenda.tasks = tasks;
                run.endings = finished.into_iter().map(|output| output.map(Ending::Done)).collect();
            }
            run.stand_in(update, as_node).await?;
        }
        run.move_to(Source::Update, run.now.state.clone(), run.now.agenda.clone())?;
        if namespace.is_empty() {
            writer.set_status(if run.now.agenda.tasks.is_empty() { Status::Idle } else { Status::Paused });
            run.recorder.iter().for_each(|recorder| recorder.hand_over());
        }
        Ok(Address { checkpoint: Some(run.now.id), ..config.address.clone() })
    }
}

impl Execution<'_> {
    /// Completes the step in hand with the tasks that have finished, and then the update.
    async fn stand_in(&mut self, update: Option<&Value>, as_node: Option<&str>) -> Result<()> {
        let (shape, program) = (&self.graph.shape, &*self.graph.program);
        let mut finished = self.finished();
        // Updates that collide were never part of the state.
        let mut state = self.apply(&finished).unwrap_or_else(|_| {
            finished.clear();
            self.now.state.clone()
        });
        let mut agenda = self.now.agenda.without_tasks();
        agenda.mark_run(finished.iter().map(|(due, _)| *due));

        let mut output = Output::default();
        let node = author(shape, &agenda.ran, as_node, update.is_some())?;
        if let Some(node) = node {
            if let Some(update) = update {
                output = self.scope.accept(program, update).await?;
            }
            state = state.after(&mut output.writes.iter(), program)?;
            let step = Step { program, scope: &self.scope, now: &self.now, has_failed: false.into() };
            step.route(node, &state, &step.runtime(self.endings.len(), node, 1), &mut output).await?;
        }
        let all = finished.iter().map(|(due, output)| (due.node, *output)).chain(node.map(|node| (node, &output)));
        let (chosen, writes): (Vec<_>, Vec<_>) =
            all.map(|(node, output)| ((node, &output.next[..]), output.writes.clone())).unzip();
        agenda.advance(shape, &chosen);
        self.recorder.iter_mut().for_each(|recorder| recorder.mark_written(&writes.concat()));
        (self.now.state, self.now.agenda) = (state, agenda);
        Ok(())
    }
}

/// The node that an update is taken to come from. `None` for `END`.
fn author(shape: &Shape, ran: &[NodeId], as_node: Option<&str>, has_update: bool) -> Result<Option<NodeId>> {
    match (as_node, ran) {
        (Some(END), _) if !has_update => Ok(None),
        (Some(name), _) => shape
            .node_id(name)
            .map(Some)
            .ok_or_else(|| fail!(InvalidUpdate, "Cannot update as \"{name}\", which is not a node.")),
        (None, []) => Ok(Some(Shape::START)),
        (None, [only]) => Ok(Some(*only)),
        (None, _) => Err(fail!(InvalidUpdate, "Several nodes ran last. Say which the update comes from, with asNode.")),
    }
}
