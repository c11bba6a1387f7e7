//! Plans among which to choose when transfers contend for the network.

use alloc::vec;
use alloc::vec::Vec;

use super::{Method, Plan, Planner};
use crate::dag::{Heuristic, Problem, Recipe, Search, Variant};
use crate::error::Error;

/// Transfers that take this share of the makespan, even one after another, cannot matter.
const NEGLIGIBLE: f64 = 0.005;

impl Planner {
    /// A few plans that differ in how much data they send, the plan of [`Heuristic::Best`] first.
    ///
    /// The planner assumes that transfers do not slow each other down. Where they do, simulate
    /// each of these with [`Method::given`], and take the one that ends first. There are at most
    /// six, and only one if the first sends next to nothing.
    ///
    /// # Errors
    /// As [`Planner::plan`].
    pub fn finalists(&mut self, search: Search) -> Result<Vec<Plan>, Error> {
        let mut finalists = vec![self.plan(&Heuristic::Best(search).into())?];
        let Load { total, .. } = Load::of(&self.problem(), &finalists[0]);
        if total <= NEGLIGIBLE * finalists[0].outcome.makespan {
            return Ok(finalists);
        }
        finalists.push(self.plan(&Heuristic::Heft.into())?);
        // Estimates of a plan's makespan under contention: with a link for each host, or one shared
        // link.
        let guesses: [fn(f64, Load) -> f64; 3] = [
            |makespan, load| makespan.max(load.busiest) + makespan.min(load.busiest) / 4.0,
            |makespan, load| makespan + load.busiest,
            |makespan, load| makespan + load.total,
        ];
        let mut leaders: [Option<(f64, Plan)>; 3] = Default::default();
        for variant in Variant::all(&self.problem()) {
            let mut plan = self.plan_by(Recipe::Variant(variant))?;
            if let Variant::OnePort = variant {
                // Plan it again without the waits for ports, which the planner's model does not
                // have.
                let Plan { outcome, schedule } = self.plan(&Method::given(&plan.schedule))?;
                (plan.outcome.makespan, plan.schedule) = (outcome.makespan, schedule);
                plan.outcome.winner_makespan = outcome.makespan;
                finalists.push(plan);
                continue;
            }
            let load = Load::of(&self.problem(), &plan);
            for (leader, guess) in leaders.iter_mut().zip(guesses) {
                let guess = guess(plan.outcome.makespan, load);
                if leader.as_ref().is_none_or(|leader| guess < leader.0) {
                    *leader = Some((guess, plan.clone()));
                }
            }
        }
        let mut distinct: Vec<Plan> = Vec::new();
        for plan in finalists.into_iter().chain(leaders.into_iter().flatten().map(|it| it.1)) {
            if distinct.iter().all(|other| other.schedule != plan.schedule) {
                distinct.push(plan);
            }
        }
        Ok(distinct)
    }
}

/// The seconds that a plan's transfers would take one after another, latency apart.
#[derive(Clone, Copy)]
struct Load {
    total: f64,
    /// The most for any one host, sending or receiving.
    busiest: f64,
}

impl Load {
    fn of(problem: &Problem, plan: &Plan) -> Self {
        let (mut ports, mut total) = (vec![[0.0; 2]; problem.hosts()], 0.0);
        for edge in problem.graph().edges() {
            let [from, to] =
                [edge.from, edge.to].map(|task| plan.schedule[task as usize].processor);
            let time = |bytes| problem.network().seconds(bytes, from, to).unwrap_or(0.0);
            let busy = time(edge.bytes) - time(0.0);
            ports[problem.host_of(from) as usize][0] += busy;
            ports[problem.host_of(to) as usize][1] += busy;
            total += busy;
        }
        Self { total, busiest: ports.into_iter().flatten().fold(0.0, f64::max) }
    }
}
