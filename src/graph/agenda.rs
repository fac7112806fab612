//! Scheduling: from what finished in one step to what is due in the next.

use std::cell::OnceCell;

use super::{NodeId, Shape};
use crate::Result;
use crate::error::fail;
use crate::journal::{Patch, Plan, PlannedTask};
use crate::state::{Codec, Name, Value};

/// A task that is to run: a node, with its own argument if it was sent one.
#[derive(Clone)]
pub struct Due {
    pub node: NodeId,
    pub argument: Option<Value>,
    /// The argument as first saved, before its task could change it.
    stored: OnceCell<Patch>,
}

impl Due {
    pub fn new(node: NodeId, argument: Option<Value>) -> Self {
        Self { node, argument, stored: OnceCell::new() }
    }

    pub(crate) fn store(&self, shape: &Shape, codec: &(dyn Codec + 'static)) -> Result<PlannedTask> {
        if let (Some(argument), None) = (&self.argument, self.stored.get()) {
            let what = if self.node == Shape::START { "input" } else { "Send.args" };
            let _ = self.stored.set(codec.write(argument, what)?.into());
        }
        Ok(PlannedTask(shape.node_name(self.node).clone(), self.stored.get().cloned()))
    }

    pub(crate) fn load(
        PlannedTask(name, patch): &PlannedTask,
        shape: &Shape,
        codec: &(dyn Codec + 'static),
    ) -> Result<Self> {
        let node = shape.node_id(name).ok_or_else(|| {
            fail!(
                UnknownNode,
                "The thread is waiting at node \"{name}\", which this graph does not have. Send new input to start again, \
                 or call updateState with the node that it should carry on after."
            )
        })?;
        let argument = patch.as_ref().map(|patch| codec.read(None, &patch.0)).transpose()?;
        Ok(Self { node, argument, stored: patch.clone().map(OnceCell::from).unwrap_or_default() })
    }
}

#[derive(Clone, Default)]
pub struct Agenda {
    /// A task is known by its place here.
    pub tasks: Vec<Due>,
    /// The nodes that edges last led to. An update is taken to come from them.
    pub ran: Vec<NodeId>,
    deferred: Vec<NodeId>,
    /// `(join, source)` for each source that has arrived.
    arrivals: Vec<(usize, NodeId)>,
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Agenda {
    #[must_use]
    pub fn without_tasks(&self) -> Self {
        Self {
            tasks: Vec::new(),
            ran: self.ran.clone(),
            deferred: self.deferred.clone(),
            arrivals: self.arrivals.clone(),
        }
    }

    /// Notes that these tasks were taken up.
    pub fn mark_run<'a>(&mut self, tasks: impl Iterator<Item = &'a Due>) {
        let by_edge = tasks.filter(|task| task.argument.is_none() || task.node == Shape::START);
        let ran: Vec<_> = by_edge.map(|task| task.node).collect();
        if !ran.is_empty() {
            self.ran = ran;
        }
    }

    /// Replaces the tasks with those that follow from the finished ones: by their edges, and by
    /// where they chose to go.
    pub fn advance(&mut self, shape: &Shape, finished: &[(NodeId, &[Due])]) {
        self.tasks.clear();
        let (mut triggered, mut sent) = (Vec::new(), Vec::new());
        for (node, chosen) in finished {
            shape.nodes[*node].next.iter().for_each(|next| add_once(&mut triggered, *next));
            shape.nodes[*node].joins.iter().for_each(|join| add_once(&mut self.arrivals, (*join, *node)));
            for due in *chosen {
                if due.argument.is_some() { sent.push(due.clone()) } else { add_once(&mut triggered, due.node) }
            }
        }
        triggered.retain(|node| {
            if !shape.nodes[*node].spec.defer {
                return true;
            }
            add_once(&mut self.deferred, *node);
            false
        });
        self.open_joins(shape, false, &mut triggered);
        if triggered.is_empty() && sent.is_empty() {
            triggered.append(&mut self.deferred);
            self.open_joins(shape, true, &mut triggered);
        }
        for node in triggered {
            let place = self.tasks.partition_point(|task| shape.node_name(task.node) < shape.node_name(node));
            self.tasks.insert(place, Due::new(node, None));
        }
        self.tasks.append(&mut sent);
    }

    fn open_joins(&mut self, shape: &Shape, deferred: bool, triggered: &mut Vec<NodeId>) {
        for (index, join) in
            shape.joins.iter().enumerate().filter(|(_, join)| shape.nodes[join.target].spec.defer == deferred)
        {
            not_in_widget!();
            if join.sources.iter().all(|source| self.arrivals.contains(&(index, *source))) {
                self.arrivals.retain(|(other, _)| *other != index);
                add_once(triggered, join.target);
            }
        }
    }

    /// Adds tasks without moving those that are there.
    pub fn add(&mut self, tasks: Vec<Due>) {
        for due in tasks {
            if due.argument.is_some() || !self.tasks.iter().any(|task| task.node == due.node && task.argument.is_none())
            {
                self.tasks.push(due);
            }
        }
    }

    /// The places of the tasks in the order in which their updates apply: nodes by name, then sends.
    pub fn order(&self, shape: &Shape) -> Vec<usize> {
        let key = |place: usize| {
            let task = &self.tasks[place];
            if task.argument.is_some() { (true, "") } else { (false, &**shape.node_name(task.node)) }
        };
        // An insertion sort, since only `add` puts a task out of order.
        let mut order: Vec<usize> = Vec::with_capacity(self.tasks.len());
        for place in 0..self.tasks.len() {
            let after = order.iter().rposition(|other| key(*other) <= key(place));
            order.insert(after.map_or(0, |index| index + 1), place);
        }
        order
    }

    pub(crate) fn store(&self, shape: &Shape, codec: &(dyn Codec + 'static)) -> Result<Plan> {
        let names = |nodes: &[NodeId]| nodes.iter().map(|node| shape.node_name(*node).clone()).collect();
        let arrival =
            |(join, source): &(usize, NodeId)| (shape.joins[*join].name.clone(), shape.node_name(*source).clone());
        Ok(Plan {
            tasks: self.tasks.iter().map(|task| task.store(shape, codec)).collect::<Result<_>>()?,
            deferred: names(&self.deferred),
            arrivals: self.arrivals.iter().map(arrival).collect(),
            ran: names(&self.ran),
        })
    }

    /// All of a plan but its tasks. What the graph no longer has is left out.
    pub(crate) fn load_waiting(plan: &Plan, shape: &Shape) -> Self {
        let ids = |names: &[Name]| names.iter().filter_map(|name| shape.node_id(name)).collect();
        let arrival = |(name, source): &(Name, Name)| {
            Some((shape.joins.iter().position(|join| join.name == *name)?, shape.node_id(source)?))
        };
        Self {
            tasks: Vec::new(),
            ran: ids(&plan.ran),
            deferred: ids(&plan.deferred),
            arrivals: plan.arrivals.iter().filter_map(arrival).collect(),
        }
    }
}
