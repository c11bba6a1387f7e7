//! How much later each task could start without moving the end of a plan.
//!
//! Every task is moved as late as it can go on its own processor or host, the last first. So all
//! tasks can use their slack at once.

use std::sync::Arc;

use gridsched_kernel::Error;
use gridsched_kernel::control::{Method, Plan, Planner};
use gridsched_kernel::dag::{ListHeuristic, Offers, Placement, Problem};

pub(super) fn slack(planner: &Planner, plan: &Plan) -> Vec<f64> {
    let (problem, schedule) = (planner.problem(), &plan.schedule);
    let mut last_first: Vec<_> = problem.graph().order().iter().rev().copied().collect();
    last_first.sort_by(|&a, &b| {
        let (a, b) = (schedule[a as usize], schedule[b as usize]);
        b.end.total_cmp(&a.end).then(b.start.total_cmp(&a.start))
    });
    let leads = match problem.needs() {
        None => leads_in_order(&problem, schedule, &last_first),
        Some(_) => leads_with_needs(planner, Mirror { schedule: schedule.clone(), last_first }),
    };
    let makespan = plan.outcome.makespan;
    let slack =
        leads.iter().zip(schedule).map(|(lead, placement)| makespan - lead - placement.start);
    slack.map(|slack| if slack > 1e-9 * makespan { slack } else { 0.0 }).collect()
}

/// By task: how long before the end it must start, if each processor keeps its order.
fn leads_in_order(problem: &Problem, schedule: &[Placement], last_first: &[u32]) -> Vec<f64> {
    let (mut leads, mut by_processor) =
        (vec![0.0; schedule.len()], vec![0.0; problem.processors()]);
    for &task in last_first {
        let Placement { processor, start, end } = schedule[task as usize];
        let children = problem.graph().outputs(task).map(|edge| {
            let to = schedule[edge.to as usize].processor;
            let transfer = problem.network().seconds(edge.bytes, processor, to).unwrap_or(0.0);
            leads[edge.to as usize] + transfer
        });
        let lead = children.fold(by_processor[processor as usize], f64::max) + (end - start);
        (leads[task as usize], by_processor[processor as usize]) = (lead, lead);
    }
    leads
}

/// The same where tasks share a host, by planning the workflow with every edge and route reversed.
fn leads_with_needs(planner: &Planner, mirror: Mirror) -> Vec<f64> {
    let (mut data, hosts) = (planner.data().clone(), planner.problem().hosts());
    data.edges.iter_mut().for_each(|edge| (edge.from, edge.to) = (edge.to, edge.from));
    data.releases.clear();
    let back = |cell: usize| data.routes[cell % hosts * hosts + cell / hosts];
    data.routes = (0..data.routes.len()).map(back).collect();
    let plan = Planner::new(data).and_then(|mut it| it.plan(&Method::Custom(Arc::new(mirror))));
    let plan = plan.expect("a problem can be planned backwards if it can forwards");
    plan.schedule.iter().map(|placement| placement.end).collect()
}

struct Mirror {
    schedule: Vec<Placement>,
    last_first: Vec<u32>,
}

impl ListHeuristic for Mirror {
    fn rank(&self, _: &Problem, ranks: &mut [f64]) -> Result<(), Error> {
        (0..)
            .zip(&self.last_first)
            .for_each(|(place, &task)| ranks[task as usize] = -f64::from(place));
        Ok(())
    }

    fn choose(&self, offers: &Offers) -> Option<u32> {
        Some(self.schedule[offers.task() as usize].processor)
    }
}
