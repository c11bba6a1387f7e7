//! Workflows on a platform where some pairs of hosts have no route.
//!
//! The planner gives a transfer with no route a huge duration, so it avoids one where it can. A
//! greedy heuristic may still put the parents of a task on hosts that share no destination. To
//! prevent that, each set of tasks connected by data gets an anchor: a host that all their hosts
//! can send to.

use std::sync::Arc;

use gridsched_kernel::control::{Method, Plan, Planner, ProblemData};
use gridsched_kernel::dag::{Heuristic, ListHeuristic, Offers, Placement, Route};

use crate::platform::HostId;

/// Which hosts can send to which, and how fast each computes.
#[derive(Clone)]
struct Reach {
    routes: Arc<[Route]>,
    /// By host: the summed speed of its cores, called its power.
    powers: Vec<f64>,
}

impl Reach {
    fn new(data: &ProblemData) -> Self {
        let mut powers = vec![0.0; data.routes.len().isqrt()];
        for (&host, speed) in data.host_of.iter().zip(&data.speeds) {
            powers[host as usize] += speed;
        }
        Self { routes: Arc::clone(&data.routes), powers }
    }

    fn hosts(&self) -> std::ops::Range<usize> {
        0..self.powers.len()
    }

    fn sends(&self, from: usize, to: usize) -> bool {
        self.routes[from * self.powers.len() + to] != Route::NONE
    }

    /// By host: the summed power of the hosts for which `relation` holds with it.
    fn power_around(&self, relation: impl Fn(usize, usize) -> bool) -> Vec<f64> {
        let related =
            |host| self.hosts().filter(|&it| relation(host, it)).map(|it| self.powers[it]).sum();
        self.hosts().map(related).collect()
    }
}

pub(crate) fn sends_data(data: &ProblemData) -> bool {
    data.edges.iter().any(|edge| edge.bytes > 0.0)
}

/// The first two hosts between which `plan` sends data with no route.
pub(crate) fn crossing(data: &ProblemData, plan: &Plan) -> Option<[HostId; 2]> {
    let reach = Reach::new(data);
    let host = |task: u32| HostId(data.host_of[plan.schedule[task as usize].processor as usize]);
    let transfers = data.edges.iter().filter(|edge| edge.bytes > 0.0);
    let mut ends = transfers.map(|edge| [edge.from, edge.to].map(host));
    ends.find(|[from, to]| !reach.sends(from.index(), to.index()))
}

/// The `plans` of `heuristic` that use only existing routes, shortest first. Anchored plans are
/// added under `best`, or if no other plan is left.
pub(crate) fn keep_to_routes(
    planner: &mut Planner,
    heuristic: Heuristic,
    mut plans: Vec<Plan>,
) -> Vec<Plan> {
    plans.retain(|plan| crossing(planner.data(), plan).is_none());
    if plans.is_empty() || matches!(heuristic, Heuristic::Best(_)) {
        let anchored = Anchored::new(planner);
        for centres_forks in [false, true] {
            let method = Method::Custom(Arc::new(Anchored { centres_forks, ..anchored.clone() }));
            let plan = planner.plan(&method).ok();
            if let Some(mut plan) = plan.filter(|plan| crossing(planner.data(), plan).is_none()) {
                plan.outcome.winner = Heuristic::Heft;
                plans.push(plan);
            }
        }
    }
    plans.sort_by(|a, b| a.outcome.makespan.total_cmp(&b.outcome.makespan));
    plans
}

/// By host: whether it is in a fully connected group, which is chosen greedily for its power.
pub(super) fn connected_group(data: &ProblemData) -> Vec<bool> {
    let reach = Reach::new(data);
    let are_joined = |one, other| reach.sends(one, other) && reach.sends(other, one);
    let (around, mut order) = (reach.power_around(are_joined), Vec::from_iter(reach.hosts()));
    let merit = |host: usize| [around[host], reach.powers[host]];
    order.sort_by(|&a, &b| merit(b).partial_cmp(&merit(a)).expect("speeds are numbers"));
    let mut is_member = vec![false; order.len()];
    for host in order {
        is_member[host] = reach.hosts().all(|other| !is_member[other] || are_joined(host, other));
    }
    is_member
}

/// HEFT, where a task that sends data must be on a host that can send to the task's anchor.
#[derive(Clone)]
struct Anchored {
    reach: Reach,
    host_of: Vec<u32>,
    /// By task.
    anchors: Vec<usize>,
    /// By task: how many others it sends data to.
    consumers: Vec<u32>,
    /// By host: the summed power of the hosts that it can send to.
    audiences: Vec<f64>,
    /// Whether a task with several consumers must run on a host that can send to as much power as
    /// its anchor can.
    centres_forks: bool,
}

impl Anchored {
    /// Takes the connected sets of tasks by falling work, and gives each the anchor at which it
    /// would finish first.
    fn new(planner: &Planner) -> Self {
        let (data, problem) = (planner.data(), planner.problem());
        let (reach, mut consumers) = (Reach::new(data), vec![0; problem.tasks()]);
        for edge in data.edges.iter().filter(|edge| edge.bytes > 0.0) {
            consumers[edge.from as usize] += 1;
        }
        let work = |&task: &u32| match data.table.chunks(data.speeds.len()).nth(task as usize) {
            Some(row) => row.iter().sum::<f64>() / row.len() as f64,
            None => data.work[task as usize],
        };
        let weighed = |set: Vec<u32>| (set.iter().map(work).sum::<f64>(), set);
        let mut sets: Vec<_> = joined_sets(planner).into_iter().map(weighed).collect();
        sets.sort_by(|a, b| b.0.total_cmp(&a.0));

        let senders = reach.power_around(|host, other| reach.sends(other, host));
        let (mut anchors, mut loads) = (vec![0; problem.tasks()], vec![0.0; senders.len()]);
        for (work, set) in sets {
            let fits = |&host: &usize| {
                problem.needs().is_none() || set.iter().all(|&task| problem.fits(task, host as u32))
            };
            let end = |host: usize| (loads[host] + work) / senders[host];
            let anchor = reach.hosts().filter(fits).min_by(|&a, &b| end(a).total_cmp(&end(b)));
            let anchor = anchor.unwrap_or_default();
            loads[anchor] += work;
            set.into_iter().for_each(|task| anchors[task as usize] = anchor);
        }
        let audiences = reach.power_around(|host, other| reach.sends(host, other));
        let host_of = data.host_of.clone();
        Self { reach, host_of, anchors, consumers, audiences, centres_forks: false }
    }
}

impl ListHeuristic for Anchored {
    fn choose(&self, offers: &Offers) -> Option<u32> {
        let task = offers.task() as usize;
        let (anchor, consumers) = (self.anchors[task], self.consumers[task]);
        let is_allowed = |offer: &Placement| {
            let host = self.host_of[offer.processor as usize] as usize;
            let is_central = self.audiences[host] >= self.audiences[anchor];
            (consumers == 0 || self.reach.sends(host, anchor))
                && (consumers < 2 || is_central || !self.centres_forks)
        };
        let first = offers.all().filter(is_allowed).min_by(|a, b| a.end.total_cmp(&b.end));
        first.map(|offer| offer.processor)
    }
}

/// The sets of two or more tasks that edges with data join, in either direction.
fn joined_sets(planner: &Planner) -> Vec<Vec<u32>> {
    let graph = *planner.problem().graph();
    let (mut sets, mut is_seen) = (Vec::new(), vec![false; graph.tasks()]);
    for first in 0..graph.tasks() as u32 {
        let (mut set, mut found) = (Vec::new(), vec![first]);
        while let Some(task) = found.pop() {
            if !std::mem::replace(&mut is_seen[task as usize], true) {
                set.push(task);
                let edges = graph.inputs(task).chain(graph.outputs(task));
                found.extend(edges.filter(|it| it.bytes > 0.0).flat_map(|it| [it.from, it.to]));
            }
        }
        sets.extend((set.len() > 1).then_some(set));
    }
    sets
}
