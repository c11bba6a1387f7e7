//! The workflow and its hosts as the driver has described them. Both may grow.

mod graph;
mod hosts;
mod tasks;
mod workers;

use alloc::vec::Vec;

pub(super) use self::graph::GrowingGraph;
pub(super) use self::hosts::Hosts;
pub(super) use self::tasks::Tasks;
pub(super) use self::workers::Workers;
use crate::control::{Planner, ProblemData};

#[derive(Debug, Clone)]
pub(super) struct Model {
    pub(super) graph: GrowingGraph,
    pub(super) tasks: Tasks,
    pub(super) hosts: Hosts,
    pub(super) workers: Workers,
}

/// The numbers of tasks, edges and hosts. Nothing is ever removed, so equal sizes mean no change.
pub(super) type Size = [usize; 3];

impl Model {
    pub(super) fn new(planner: &Planner, is_planned: bool) -> Self {
        let (problem, hosts) = (planner.problem(), Hosts::new(planner));
        Self {
            graph: GrowingGraph::new(problem.graph()),
            tasks: Tasks::new(planner),
            workers: Workers::new(&hosts, !is_planned || problem.needs().is_some()),
            hosts,
        }
    }

    pub(super) fn size(&self) -> Size {
        [self.graph.tasks(), self.graph.edges().len(), self.hosts.len()]
    }

    /// A snapshot of the workflow and the hosts, for a planner.
    pub(super) fn problem_data(&self) -> ProblemData {
        let mut data =
            ProblemData::from_speeds(self.graph.edges().to_vec(), Vec::new(), Vec::new());
        self.tasks.describe(&mut data);
        self.hosts.describe(&mut data);
        data
    }
}
