use super::{END, RouterSpec, START, Shape};
use crate::state::Name;

/// A graph's nodes and every edge that it might take.
pub struct Drawing {
    pub nodes: Vec<Name>,
    pub edges: Vec<DrawnEdge>,
}

#[derive(PartialEq)]
pub struct DrawnEdge {
    pub source: Name,
    pub target: Name,
    pub conditional: bool,
    pub label: Option<Name>,
}

impl Shape {
    pub fn draw(&self) -> Drawing {
        let blueprint = &self.blueprint;
        let end = Name::from(END);
        let mut edges = Vec::new();
        let mut add = |source: &Name, target: &Name, label: Option<&Name>| {
            let conditional = label.is_some();
            let edge = DrawnEdge {
                source: source.clone(),
                target: target.clone(),
                conditional,
                label: label.filter(|label| *label != target).cloned(),
            };
            if !edges.contains(&edge) {
                edges.push(edge);
            }
        };
        for (sources, target) in &blueprint.edges {
            sources.iter().for_each(|source| add(source, target, None));
        }
        for RouterSpec(source, paths) in &blueprint.routers {
            let anywhere = blueprint.nodes.iter().map(|node| &node.name).filter(|name| *name != source).chain([&end]);
            match paths {
                Some(paths) => paths.iter().for_each(|(label, target)| add(source, target, Some(label))),
                None => anywhere.for_each(|target| add(source, target, Some(target))),
            }
        }
        for node in &blueprint.nodes {
            node.ends.iter().for_each(|target| add(&node.name, target, Some(target)));
        }
        // A fixed path that simply stops has reached the end.
        for (node, resolved) in blueprint.nodes.iter().zip(&self.nodes[1..]) {
            let leaves = blueprint.edges.iter().any(|(sources, _)| sources.contains(&node.name));
            let is_entered = blueprint.edges.iter().any(|(_, target)| *target == node.name);
            if is_entered && !leaves && node.ends.is_empty() && resolved.routers.is_empty() {
                add(&node.name, &end, None);
            }
        }
        let ends = edges.iter().any(|edge| edge.target == end).then_some(end);
        Drawing { nodes: self.nodes.iter().map(|node| node.spec.name.clone()).chain(ends).collect(), edges }
    }
}

impl Drawing {
    /// A Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let mut chart = String::from("graph TD;\n");
        for (index, name) in self.nodes.iter().enumerate() {
            let (open, close) = if [START, END].contains(&&**name) { ("([", "])") } else { ("(", ")") };
            chart += &format!("\t{}{open}\"{}\"{close}\n", mermaid_id(name, index), escape(name));
        }
        let id = |name: &Name| mermaid_id(name, self.nodes.iter().position(|node| node == name).unwrap_or_default());
        for DrawnEdge { source, target, conditional, label } in &self.edges {
            let arrow = if *conditional { "-.->" } else { "-->" };
            let label = label.as_ref().map(|label| format!("|\"{}\"|", escape(label))).unwrap_or_default();
            chart += &format!("\t{} {arrow}{label} {};\n", id(source), id(target));
        }
        chart
    }
}

fn mermaid_id(name: &str, index: usize) -> String {
    const KEYWORDS: [&str; 12] = [
        "end",
        "graph",
        "subgraph",
        "flowchart",
        "style",
        "class",
        "classDef",
        "click",
        "call",
        "href",
        "linkStyle",
        "default",
    ];
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain && !KEYWORDS.contains(&name) { name.into() } else { format!("__node_{index}__") }
}

/// Keeps a name from being read as syntax or markup.
fn escape(text: &str) -> String {
    text.chars()
        .map(|c| {
            if ['"', '#', '<', '>', '&', '`', '|', '\n', '\r'].contains(&c) {
                format!("#{};", u32::from(c))
            } else {
                c.into()
            }
        })
        .collect()
}
