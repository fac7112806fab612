//! Reads what `blueprint` in `www/api/graph/program.ts` gives.

use super::given::Given;
use crate::Result;
use crate::graph::{Blueprint, Breakpoints, ChannelSpec, Fold, NodeSpec, RetryPolicy, RouterSpec};

pub fn blueprint(given: &Given) -> Result<Blueprint> {
    Ok(Blueprint {
        channels: given.field("channels").list(channel)?,
        nodes: given.field("nodes").list(node)?,
        edges: given.field("edges").list(|edge| Ok((edge.at(0).names()?, edge.at(1).name()?)))?,
        routers: given.field("routers").list(router)?,
        breakpoints: breakpoints(&given.field("breakpoints"))?,
    })
}

pub fn breakpoints(given: &Given) -> Result<Breakpoints> {
    Ok(Breakpoints(given.at(0).names()?, given.at(1).names()?))
}

fn channel(given: &Given) -> Result<ChannelSpec> {
    let fold = given.at(1).one_of(&["Replace", "Pure", "Impure"], &[Fold::Replace, Fold::Pure, Fold::Impure])?;
    Ok(ChannelSpec(given.at(0).name()?, fold))
}

fn node(given: &Given) -> Result<NodeSpec> {
    Ok(NodeSpec {
        name: given.field("name").name()?,
        defer: given.field("defer").flag()?,
        ends: given.field("ends").names()?,
        retry: given.field("retry").optional(retry)?,
    })
}

fn retry(given: &Given) -> Result<RetryPolicy> {
    let number = |name| given.field(name).number();
    Ok(RetryPolicy {
        max_attempts: number("maxAttempts")?,
        initial_interval: number("initialInterval")?,
        backoff_factor: number("backoffFactor")?,
        max_interval: number("maxInterval")?,
        jitter: given.field("jitter").flag()?,
    })
}

fn router(given: &Given) -> Result<RouterSpec> {
    let paths = given.at(1).optional(|paths| paths.list(|path| Ok((path.at(0).name()?, path.at(1).name()?))))?;
    Ok(RouterSpec(given.at(0).name()?, paths))
}
