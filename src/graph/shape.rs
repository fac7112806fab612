use std::rc::Rc;

use fnv::FnvHashMap;

use super::{Blueprint, Breakpoints, ChannelSpec, END, NodeSpec, RetryPolicy, RouterSpec, START};
use crate::Result;
use crate::error::fail;
use crate::state::Name;

/// A channel's place in the blueprint.
pub type ChannelId = usize;
/// A node's place in the blueprint, plus one: node 0 is `START`.
pub type NodeId = usize;

/// A checked graph, with names resolved.
pub struct Shape {
    pub(super) blueprint: Rc<Blueprint>,
    pub(super) nodes: Vec<Node>,
    pub(super) joins: Vec<Join>,
    ids: FnvHashMap<Name, NodeId>,
}

#[derive(Default)]
pub(super) struct Node {
    pub spec: NodeSpec,
    pub next: Vec<NodeId>,
    /// The joins that wait for this node.
    pub joins: Vec<usize>,
    pub routers: Vec<usize>,
}

pub(super) struct Join {
    pub name: Name,
    pub sources: Vec<NodeId>,
    pub target: NodeId,
}

impl Shape {
    pub const START: NodeId = 0;

    pub fn new(blueprint: Blueprint) -> Result<Self> {
        let start = Node { spec: NodeSpec { name: START.into(), ..NodeSpec::default() }, ..Node::default() };
        let blueprint = Rc::new(blueprint);
        let mut shape =
            Self { blueprint: blueprint.clone(), nodes: vec![start], joins: Vec::new(), ids: FnvHashMap::default() };
        shape.ids.insert(START.into(), Self::START);
        for spec in &blueprint.nodes {
            shape.add_node(spec.clone())?;
        }
        for (sources, target) in &blueprint.edges {
            shape.add_edge(sources, target)?;
        }
        for (index, RouterSpec(source, _)) in blueprint.routers.iter().enumerate() {
            let source = shape.source(source)?;
            shape.nodes[source].routers.push(index);
        }
        // The widget has one graph, which the tests check.
        if !cfg!(widget) {
            shape.check_reachable()?;
            shape.check_breakpoints(&blueprint.breakpoints)?;
        }
        Ok(shape)
    }

    fn add_node(&mut self, spec: NodeSpec) -> Result<()> {
        let name = &spec.name;
        let problem = if [START, END].contains(&&**name) {
            "that name is reserved"
        } else if name.contains(['|', ':']) {
            "a name cannot contain \"|\" or \":\""
        } else if self.channel_id(name).is_some() {
            "the state has a field of that name"
        } else if self.ids.insert(name.clone(), self.nodes.len()).is_some() {
            "there is one of that name already"
        } else {
            self.nodes.push(Node { spec, ..Node::default() });
            return Ok(());
        };
        not_in_widget!();
        Err(fail!(InvalidGraph, "Cannot add node \"{name}\": {problem}. Choose another name."))
    }

    fn add_edge(&mut self, sources: &[Name], target: &Name) -> Result<()> {
        not_in_widget!();
        let mut ids = Vec::new();
        for source in sources {
            let id = self.source(source)?;
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        match (&ids[..], self.target(target)?) {
            ([], _) => return Err(fail!(InvalidGraph, "The edge to \"{target}\" has no source.")),
            (_, None) => {}
            ([source], Some(target)) => self.nodes[*source].next.push(target),
            (_, Some(id)) => {
                let name: Name = format!("{}:{target}", sources.join("+")).into();
                if self.joins.iter().all(|join| join.name != name) {
                    ids.iter().for_each(|source| self.nodes[*source].joins.push(self.joins.len()));
                    self.joins.push(Join { name, sources: ids, target: id });
                }
            }
        }
        Ok(())
    }

    fn source(&self, name: &str) -> Result<NodeId> {
        self.node_id(name).ok_or_else(|| {
            fail!(InvalidGraph, "An edge starts at \"{name}\", which is not a node. Add it with addNode.")
        })
    }

    /// `None` for `END`.
    pub fn target(&self, name: &str) -> Result<Option<NodeId>> {
        match self.node_id(name).filter(|id| *id != Self::START) {
            None if name != END => {
                Err(fail!(InvalidGraph, "An edge leads to \"{name}\", which is not a node. Add it with addNode."))
            }
            id => Ok(id),
        }
    }

    fn check_reachable(&self) -> Result<()> {
        let mut reached = vec![false; self.nodes.len()];
        let Blueprint { nodes, edges, routers, .. } = &*self.blueprint;
        let declared = routers.iter().flat_map(|router| router.1.iter().flatten()).map(|(_, target)| target);
        for target in
            edges.iter().map(|(_, target)| target).chain(declared).chain(nodes.iter().flat_map(|node| &node.ends))
        {
            if let Some(id) = self.target(target)? {
                reached[id] = true;
            }
        }
        let may_be_routed_to =
            |name: &Name| routers.iter().any(|RouterSpec(source, paths)| paths.is_none() && source != name);
        match nodes.iter().zip(&reached[1..]).find(|(node, reached)| !**reached && !may_be_routed_to(&node.name)) {
            Some((NodeSpec { name, .. }, _)) => Err(fail!(
                UnreachableNode,
                "Nothing leads to node \"{name}\". Add an edge, or list it in the `ends` of the node whose Command goes there."
            )),
            None => Ok(()),
        }
    }

    pub fn check_breakpoints(&self, Breakpoints(before, after): &Breakpoints) -> Result<()> {
        match before.iter().chain(after).find(|name| &***name != "*" && self.node_id(name).is_none()) {
            Some(name) => Err(fail!(InvalidGraph, "Cannot pause at \"{name}\", which is not a node.")),
            None => Ok(()),
        }
    }

    pub fn breakpoints(&self) -> &Breakpoints {
        &self.blueprint.breakpoints
    }

    pub fn channels(&self) -> &[ChannelSpec] {
        &self.blueprint.channels
    }

    pub fn channel_id(&self, name: &str) -> Option<ChannelId> {
        self.channels().iter().position(|channel| *channel.0 == *name)
    }

    pub fn channel_name(&self, channel: ChannelId) -> &Name {
        &self.channels()[channel].0
    }

    pub fn node_id(&self, name: &str) -> Option<NodeId> {
        self.ids.get(name).copied()
    }

    pub fn node_name(&self, node: NodeId) -> &Name {
        &self.nodes[node].spec.name
    }

    pub fn retry_policy(&self, node: NodeId) -> Option<&RetryPolicy> {
        self.nodes[node].spec.retry.as_ref()
    }

    /// The node's routers, by their place in the blueprint.
    pub fn routers(&self, node: NodeId) -> &[usize] {
        &self.nodes[node].routers
    }
}
