//! What limits a makespan.
//!
//! The limits are lifted one after another, and each is charged with the time that this saves:
//! the engine, the storage, release times, the network, each kind of resource, and then the cores.
//! What is left is the critical path. So the parts add up to the makespan.

use gridsched_kernel::control::{Planner, ProblemData};
use gridsched_kernel::dag::{self, Heuristic, Route};
use serde::Serialize;

use super::Planned;
use crate::model::workflow::testbed::Detail;

/// A limit that could save less than this share is not worth another plan.
const NEGLIGIBLE: f64 = 0.01;

/// With more pairs of a task and a host, each plan takes seconds, so what a resource
/// costs is judged from the lower bound instead.
const MANY_PAIRS: usize = 20_000_000;

/// One part of the makespan.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Limit {
    /// `path`, `cores`, `memory` or a named resource, `network`, `storage`, `engine`, `releases` or
    /// `heuristic`.
    pub(crate) name: String,
    pub(crate) seconds: f64,
}

impl Planned {
    /// The path first, and then those of the other parts that are not 0, the largest first.
    pub(super) fn limits(&self, path_s: f64) -> Vec<Limit> {
        let mut ledger = Ledger { left_s: self.total_s(), path_s, limits: Vec::new() };
        for (name, detail) in [("engine", Detail::Storage), ("storage", Detail::Contention)] {
            self.simulated_with(detail).into_iter().for_each(|seconds| ledger.lift(name, seconds));
        }
        ledger.lift("network", self.plan.outcome.makespan);

        let mut data = self.planner.data().clone();
        if !matches!(self.heuristic, Heuristic::Best(_) | Heuristic::Heft) {
            ledger.plan_again("heuristic", &data);
        }
        if core::mem::take(&mut data.releases).iter().any(|&time| time > 0.0) {
            ledger.plan_again("releases", &data);
        }
        let costs = |route: &Route| route.latency > 0.0 || route.bandwidth.is_finite();
        if !data.edges.is_empty() && data.routes.iter().chain([&data.route]).any(costs) {
            data.route = ProblemData::default().route;
            data.routes = vec![data.route; data.routes.len()].into();
            if self.planner.problem().needs().is_none() {
                // Hosts no longer matter, and planning is quicker without them.
                (data.host_of, data.kinds, data.amounts, data.capacities) = Default::default();
            }
            ledger.plan_again("network", &data);
        }
        let problem = self.planner.problem();
        let mut bound_s = self.plan.outcome.lower_bound;
        for (kind, name) in self.kinds.iter().enumerate().filter(|_| problem.needs().is_some()) {
            let capacities = data.capacities.iter_mut().skip(kind).step_by(data.kinds);
            capacities.for_each(|capacity| *capacity = f64::INFINITY);
            if problem.tasks().saturating_mul(problem.hosts()) <= MANY_PAIRS {
                ledger.plan_again(name, &data);
            } else if let Some((_, lower_s)) = with_bound(&data).filter(|_| bound_s > 0.0) {
                ledger.lift(name, ledger.left_s * lower_s / bound_s);
                bound_s = lower_s;
            }
        }
        ledger.lift("cores", path_s);

        ledger.limits.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        ledger.limits.insert(0, Limit { name: "path".to_owned(), seconds: ledger.left_s });
        ledger.limits
    }

    /// The simulated makespan, or else the planned one.
    pub(super) fn total_s(&self) -> f64 {
        self.simulated_s.unwrap_or(self.plan.outcome.makespan)
    }
}

struct Ledger {
    /// The makespan with the limits so far lifted.
    left_s: f64,
    path_s: f64,
    limits: Vec<Limit>,
}

impl Ledger {
    /// Charges `name` with what lifting it saves, given the makespan without it.
    fn lift(&mut self, name: &str, makespan_s: f64) {
        let seconds = self.left_s - makespan_s.max(self.path_s);
        if seconds <= 1e-9 * self.left_s {
            return;
        }
        self.left_s -= seconds;
        match self.limits.iter_mut().find(|limit| limit.name == name) {
            Some(limit) => limit.seconds += seconds,
            None => self.limits.push(Limit { name: name.to_owned(), seconds }),
        }
    }

    /// Lifts the limit `name`, by planning with HEFT on `data`, which lacks that limit.
    fn plan_again(&mut self, name: &str, data: &ProblemData) {
        if let Some((mut planner, bound_s)) = with_bound(data)
            && bound_s < (1.0 - NEGLIGIBLE) * self.left_s
            && let Ok(plan) = planner.plan(&Heuristic::Heft.into())
        {
            self.lift(name, plan.outcome.makespan);
        }
    }
}

/// A planner for `data`, and its lower bound.
fn with_bound(data: &ProblemData) -> Option<(Planner, f64)> {
    let planner = Planner::new(data.clone()).ok()?;
    let problem = planner.problem();
    let bound_s = dag::lower_bound(&problem, &mut vec![0.0; problem.tasks()]).ok()?;
    Some((planner, bound_s))
}
