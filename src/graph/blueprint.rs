use crate::state::Name;

/// A graph as it was described, by name and unchecked.
#[derive(Clone, Default)]
pub struct Blueprint {
    pub channels: Vec<ChannelSpec>,
    pub nodes: Vec<NodeSpec>,
    /// An edge with several sources waits for them all.
    pub edges: Vec<(Vec<Name>, Name)>,
    pub routers: Vec<RouterSpec>,
    pub breakpoints: Breakpoints,
}

#[derive(Clone)]
pub struct ChannelSpec(pub Name, pub Fold);

/// How a channel takes an update.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    Replace,
    /// With a reducer that is known to leave its arguments alone.
    Pure,
    /// With a reducer that may change the current value in place.
    Impure,
}

#[derive(Clone, Default)]
pub struct NodeSpec {
    pub name: Name,
    /// Waits until all other work has ended.
    pub defer: bool,
    /// Where it may jump to by itself.
    pub ends: Vec<Name>,
    pub retry: Option<RetryPolicy>,
}

/// A source, and the router's `(label, target)` pairs if it declares them.
#[derive(Clone)]
pub struct RouterSpec(pub Name, pub Option<Vec<(Name, Name)>>);

/// Nodes to pause before, and nodes to pause after. `*` stands for every node.
#[derive(Clone, Default)]
pub struct Breakpoints(pub Vec<Name>, pub Vec<Name>);

#[derive(Clone, Copy)]
pub struct RetryPolicy {
    pub max_attempts: f64,
    /// In milliseconds, as is `max_interval`.
    pub initial_interval: f64,
    pub backoff_factor: f64,
    pub max_interval: f64,
    /// Adds up to a second to each wait.
    pub jitter: bool,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self { max_attempts: 3.0, initial_interval: 500.0, backoff_factor: 2.0, max_interval: 128_000.0, jitter: true }
    }
}

impl RetryPolicy {
    /// How long to wait after this many failures, or `None` to give up. `chance` is in `0.0..1.0`.
    pub fn delay_ms(&self, failures: u32, chance: f64) -> Option<u32> {
        let interval = (1..failures).fold(self.initial_interval, |interval, _| interval * self.backoff_factor);
        let jitter = if self.jitter { chance * 1000.0 } else { 0.0 };
        (f64::from(failures) < self.max_attempts).then_some((interval.min(self.max_interval) + jitter) as u32)
    }
}
