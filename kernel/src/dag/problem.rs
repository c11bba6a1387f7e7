//! What is to be planned, and the form of the answer.

use super::{Costs, Edge, Graph, Needs, Network};
use crate::error::{Error, require};

/// Times stay below this, so that sums of them stay finite.
pub(super) const MAX_SECONDS: f64 = 1e150;

/// Where and when one task runs.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
#[expect(clippy::exhaustive_structs, reason = "C shares the layout")]
pub struct Placement {
    /// The processor. With [`Needs`], it is one of the cores that the task holds, and only its
    /// host matters.
    pub processor: u32,
    /// When it starts, in seconds.
    pub start: f64,
    /// When it ends.
    pub end: f64,
}

/// A graph, its costs and a network that fit each other.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    pub(super) graph: Graph<'a>,
    pub(super) costs: Costs<'a>,
    pub(super) network: Network<'a>,
    pub(super) needs: Option<Needs<'a>>,
    /// By task, or empty if all are 0.
    pub(super) releases: &'a [f64],
}

impl<'a> Problem<'a> {
    /// Puts the three together.
    ///
    /// # Errors
    /// `OutOfRange` if they disagree on the number of tasks or processors, or if all times
    /// together could pass 1e150 seconds.
    pub fn new(graph: Graph<'a>, costs: Costs<'a>, network: Network<'a>) -> Result<Self, Error> {
        require(costs.tasks == graph.tasks(), "tasks with a cost", costs.tasks as f64)?;
        let linked = network.hosts.map_or(costs.processors, |hosts| hosts.host_of.len());
        require(linked == costs.processors, "processors in the network", linked as f64)?;
        let running: f64 = (0..costs.tasks).map(costs.extreme(f64::max)).sum();
        let sending: f64 = graph.edges().iter().map(|edge| network.worst.seconds(edge.bytes)).sum();
        require(running + sending < MAX_SECONDS, "the total time", running + sending)?;
        Ok(Self { graph, costs, network, needs: None, releases: &[] })
    }

    /// Adds release times: task `t` starts no earlier than `releases[t]`. Empty means all at 0.
    ///
    /// # Errors
    /// `OutOfRange` unless there is none, or one from 0 to 1e140 for each task.
    pub fn with_releases(mut self, releases: &'a [f64]) -> Result<Self, Error> {
        if !releases.is_empty() {
            self.per_task("release times", releases.len())?;
        }
        for &time in releases {
            require((0.0..=1e140).contains(&time), "a release time", time)?;
        }
        self.releases = if releases.iter().any(|&time| time > 0.0) { releases } else { &[] };
        Ok(self)
    }

    /// The earliest time at which `task` may start.
    #[inline]
    pub fn release(&self, task: u32) -> f64 {
        self.releases.get(task as usize).copied().unwrap_or(0.0)
    }

    /// The graph.
    pub fn graph(&self) -> &Graph<'a> {
        &self.graph
    }

    /// The run times.
    pub fn costs(&self) -> &Costs<'a> {
        &self.costs
    }

    /// The network.
    pub fn network(&self) -> &Network<'a> {
        &self.network
    }

    /// The number of tasks.
    pub fn tasks(&self) -> usize {
        self.costs.tasks
    }

    /// The number of processors.
    pub fn processors(&self) -> usize {
        self.costs.processors
    }

    /// An edge's mean time over all pairs of different processors.
    #[inline]
    pub(super) fn mean_transfer(&self, edge: &Edge) -> f64 {
        if self.processors() == 1 { 0.0 } else { self.network.mean.seconds(edge.bytes) }
    }

    /// Checks that a slice has one item for each task.
    pub(super) fn per_task(&self, name: &'static str, len: usize) -> Result<(), Error> {
        require(len == self.tasks(), name, len as f64).map(drop)
    }
}
