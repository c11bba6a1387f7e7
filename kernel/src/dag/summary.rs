//! Lets an owner of a problem's data borrow it as a [`Problem`] again without repeating the checks.

use super::costs::Source;
use super::network::Hosts;
use super::{Costs, Graph, Needs, Network, Problem, Route};
use crate::control::ProblemData;

/// The parts of a checked [`Problem`] that borrow nothing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Summary {
    tasks: usize,
    hosts: Option<usize>,
    mean: Route,
    mean_between_hosts: Route,
    worst: Route,
    has_needs: bool,
    has_releases: bool,
    pub(crate) least_speed: f64,
}

impl Problem<'_> {
    pub(crate) fn summary(&self) -> Summary {
        let Network { hosts, mean, mean_between_hosts, worst } = self.network;
        let least_speed = match self.costs.source {
            Source::Speeds { speeds, .. } => speeds.iter().copied().fold(f64::INFINITY, f64::min),
            Source::Table(_) | Source::Columns { .. } => 1.0,
        };
        let hosts = hosts.map(|hosts| hosts.count);
        let (tasks, has_needs) = (self.tasks(), self.needs.is_some());
        let has_releases = !self.releases.is_empty();
        Summary {
            tasks,
            hosts,
            mean,
            mean_between_hosts,
            worst,
            has_needs,
            has_releases,
            least_speed,
        }
    }
}

impl Summary {
    /// `data` and `index` are those of the problem that was summarised.
    #[inline]
    pub(crate) fn restore<'a>(&self, data: &'a ProblemData, index: &'a [u32]) -> Problem<'a> {
        let Self { tasks, hosts, mean, mean_between_hosts, worst, has_needs, .. } = *self;
        let source = match data.table[..] {
            [] => Source::Speeds { work: &data.work, speeds: &data.speeds },
            _ => Source::Table(&data.table),
        };
        let hosts =
            hosts.map(|count| Hosts { host_of: &data.host_of, routes: &data.routes, count });
        Problem {
            graph: Graph::from_index(tasks, &data.edges, index),
            costs: Costs { source, tasks, processors: data.speeds.len() },
            network: Network { hosts, mean, mean_between_hosts, worst },
            needs: has_needs.then_some(Needs {
                cores: &data.cores,
                kinds: data.kinds,
                amounts: &data.amounts,
                capacities: &data.capacities,
            }),
            releases: if self.has_releases { &data.releases } else { &[] },
        }
    }
}
