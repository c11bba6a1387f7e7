//! Why a plan takes as long as it does.

use std::collections::BTreeMap;

use gridsched_kernel::control::Planner;
use gridsched_kernel::dag::Problem;
use serde::Serialize;

use super::limits::Limit;
use super::slack::slack;
use super::{Planned, figure};

/// The path is named as the limit if it takes at least this share of the makespan.
const MOSTLY_PATH: f64 = 0.8;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Explanation {
    /// The name of one of `limits`.
    pub(crate) limited_by: String,
    /// The same in a sentence, with what would help.
    pub(crate) summary: String,
    pub(crate) limits: Vec<Limit>,
    /// The longest chain of tasks, with each at its least run time and transfers free.
    pub(crate) critical_path: Vec<Step>,
    pub(crate) critical_path_s: f64,
    /// The type that takes most core time comes first.
    pub(crate) types: Vec<TypeTotal>,
    /// By task: how much later it could start without moving the end of the plan.
    pub(crate) slack_s: Vec<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Step {
    #[serde(skip)]
    pub(crate) task: usize,
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) seconds: f64,
}

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct TypeTotal {
    pub(crate) name: String,
    pub(crate) tasks: usize,
    /// The sum of its tasks' run times in the plan.
    pub(crate) seconds: f64,
    /// The same, each times the task's cores.
    pub(crate) core_seconds: f64,
    /// Its part of the critical path.
    pub(crate) critical_path_s: f64,
}

impl Planned {
    pub(crate) fn explain(&self) -> Explanation {
        let (workflow, problem) = (&self.workflow, self.planner.problem());
        let times = least_times(&self.planner);
        let step = |task: usize| Step {
            task,
            id: workflow.ids[task].clone(),
            name: workflow.name(task).to_owned(),
            seconds: times[task],
        };
        let critical_path: Vec<_> = longest_path(&problem, &times).into_iter().map(step).collect();
        let critical_path_s = critical_path.iter().fold(0.0, |sum, step| sum + step.seconds);
        let limits = self.limits(critical_path_s);
        let other = limits.get(1).filter(|_| limits[0].seconds < MOSTLY_PATH * self.total_s());
        let chief = other.unwrap_or(&limits[0]);
        Explanation {
            limited_by: chief.name.clone(),
            summary: summary(chief, critical_path_s, self.total_s()),
            types: self.type_totals(&critical_path),
            slack_s: slack(&self.planner, &self.plan),
            limits,
            critical_path,
            critical_path_s,
        }
    }

    fn type_totals(&self, critical_path: &[Step]) -> Vec<TypeTotal> {
        let (types, problem) = (&self.workflow.types, self.planner.problem());
        let mut totals = BTreeMap::<&str, TypeTotal>::new();
        for ((task, placement), name) in (0..).zip(&self.plan.schedule).zip(types) {
            let (total, seconds) =
                (totals.entry(name).or_default(), placement.end - placement.start);
            total.tasks += 1;
            total.seconds += seconds;
            total.core_seconds += seconds * problem.needs().map_or(1.0, |it| it.cores(task).into());
        }
        for step in critical_path {
            totals.entry(&types[step.task]).or_default().critical_path_s += step.seconds;
        }
        let named = totals.into_iter().map(|(name, it)| TypeTotal { name: name.to_owned(), ..it });
        let mut totals: Vec<_> = named.collect();
        totals.sort_by(|a, b| b.core_seconds.total_cmp(&a.core_seconds));
        totals
    }
}

fn summary(chief: &Limit, path_s: f64, total_s: f64) -> String {
    let (saved, path) = (figure(chief.seconds), figure(path_s));
    let share = format!("{saved} s of {} s", figure(total_s));
    match chief.name.as_str() {
        "path" => format!("limited by the critical path: no number of hosts gets below {path} s"),
        "cores" => format!("limited by cores: more of the fastest could save up to {share}"),
        "network" => format!("limited by the network: free transfers would save {share}"),
        "storage" | "engine" => format!("limited by the {}: it adds {share}", chief.name),
        "releases" => format!("limited by release times: all tasks at once would save {share}"),
        "heuristic" => format!("limited by the heuristic: `heft` would save {share}"),
        resource => format!("limited by {resource}: enough of it on each host would save {share}"),
    }
}

/// Each task's time on the processor that is quickest for it.
fn least_times(planner: &Planner) -> Vec<f64> {
    let data = planner.data();
    let least = |values: &[f64]| values.iter().copied().fold(f64::INFINITY, f64::min);
    if !data.table.is_empty() {
        return data.table.chunks(data.speeds.len()).map(least).collect();
    }
    let top_speed = data.speeds.iter().copied().fold(0.0, f64::max);
    data.work.iter().map(|work| work / top_speed).collect()
}

/// From a task with no parent to one with no child. Of equals, the first in the file is taken.
fn longest_path(problem: &Problem, times: &[f64]) -> Vec<usize> {
    let (graph, mut tails) = (problem.graph(), times.to_vec());
    let children = |task: usize| graph.outputs(task as u32).map(|edge| edge.to as usize);
    for task in graph.order().iter().rev().map(|&task| task as usize) {
        tails[task] += children(task).map(|child| tails[child]).fold(0.0, f64::max);
    }
    let longer = |a: &usize, b: &usize| tails[*a].total_cmp(&tails[*b]).then(b.cmp(a));
    let entries = (0..times.len()).filter(|&task| graph.inputs(task as u32).len() == 0);
    std::iter::successors(entries.max_by(longer), |&task| children(task).max_by(longer)).collect()
}
