//! Checks a schedule against the model's rules. It shares no logic with the heuristics.

use gridsched_kernel::control::Planner;
use gridsched_kernel::dag::Placement;

/// A rule that a schedule breaks.
#[derive(Debug, PartialEq)]
pub(crate) enum Violation {
    /// The task is on no known processor, starts before its release, or does not last its run time.
    Misplaced { task: u32 },
    /// The task starts before its input from `parent` has arrived.
    Early { task: u32, parent: u32 },
    /// The task starts while another runs on its processor.
    Overlap { task: u32, running: u32 },
    /// When the task starts, its host runs out of a `kind` of resource, or of cores if that is `None`.
    OverLimit { task: u32, kind: Option<usize> },
}

/// The first rule that `schedule` breaks, if any.
pub(crate) fn violation(planner: &Planner, schedule: &[Placement]) -> Option<Violation> {
    let (problem, data) = (planner.problem(), planner.data());
    assert_eq!(schedule.len(), problem.tasks());
    let tasks = || (0..).zip(schedule);
    for (task, &Placement { processor, start, end }) in tasks() {
        let due = problem.costs().seconds(task, processor).map_or(f64::NAN, |time| start + time);
        if !(start >= problem.release(task) && end.is_finite() && by(end, due) && by(due, end)) {
            return Some(Violation::Misplaced { task });
        }
    }
    for edge in problem.graph().edges() {
        let (parent, child) = (schedule[edge.from as usize], schedule[edge.to as usize]);
        let transfer = problem.network().seconds(edge.bytes, parent.processor, child.processor);
        if !transfer.is_some_and(|transfer| by(parent.end + transfer, child.start)) {
            return Some(Violation::Early { task: edge.to, parent: edge.from });
        }
    }
    tasks().find_map(|(task, own)| {
        // A task of no length may come just before those that start when it does.
        let mut running = tasks().filter(|&(other, it)| {
            (it.start, other) < (own.start, task)
                && !by(it.end, own.start)
                && !by(own.end, it.start)
        });
        let Some(needs) = problem.needs() else {
            let (running, _) = running.find(|(_, it)| it.processor == own.processor)?;
            return Some(Violation::Overlap { task, running });
        };
        let host = problem.host_of(own.processor);
        let neighbours = running.filter(|(_, it)| problem.host_of(it.processor) == host);
        let holders: Vec<u32> = neighbours.map(|(other, _)| other).chain([task]).collect();
        let cores = (0..problem.processors() as u32).filter(|&it| problem.host_of(it) == host);
        if holders.iter().map(|&it| needs.cores(it) as usize).sum::<usize>() > cores.count() {
            return Some(Violation::OverLimit { task, kind: None });
        }
        let kind = (0..data.kinds).find(|kind| {
            let held = holders.iter().map(|&it| data.amounts[it as usize * data.kinds + kind]);
            !by(held.sum(), data.capacities[host as usize * data.kinds + kind])
        })?;
        Some(Violation::OverLimit { task, kind: Some(kind) })
    })
}

/// Whether `value` is at most `limit`, give or take a billionth.
fn by(value: f64, limit: f64) -> bool {
    value <= limit + 1e-9 * limit
}
