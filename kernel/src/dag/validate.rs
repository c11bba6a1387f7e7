//! Checks a schedule against the model's rules. It shares no logic with the heuristics.

use core::fmt;

use super::scratch::take;
use super::{Needs, Placement, Problem};
use crate::error::Error;

/// A rule that a schedule breaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Violation {
    /// The task is on no known processor, starts before its release, or does not last its run time.
    Misplaced {
        /// The task.
        task: u32,
    },
    /// The task starts before an input has arrived.
    Early {
        /// The task.
        task: u32,
        /// Where the input comes from.
        parent: u32,
    },
    /// The task starts while another runs on its processor.
    Overlap {
        /// The task.
        task: u32,
        /// The one that runs.
        running: u32,
    },
    /// When the task starts, its host's tasks need more than the host has.
    OverLimit {
        /// The task.
        task: u32,
        /// The kind of resource, or `None` for cores.
        kind: Option<u32>,
    },
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Misplaced { task } => write!(f, "task {task} has a wrong processor or length"),
            Self::Early { task, parent } => {
                write!(f, "task {task} starts before the data of task {parent} arrives")
            }
            Self::Overlap { task, running } => write!(f, "task {task} starts during {running}"),
            Self::OverLimit { task, kind: None } => write!(f, "task {task} lacks cores"),
            Self::OverLimit { task, kind: Some(kind) } => {
                write!(f, "task {task} lacks the resource of kind {kind}")
            }
        }
    }
}

/// The first rule that `schedule` breaks, if any. Times may be off by a billionth of themselves.
///
/// # Errors
/// `OutOfRange` unless `schedule` has one item for each task; `TooFewSlots` if `scratch` has fewer.
pub fn validate(
    problem: &Problem,
    schedule: &[Placement],
    mut scratch: &mut [u32],
) -> Result<Option<Violation>, Error> {
    problem.per_task("the schedule's length", schedule.len())?;
    let sorted = take(&mut scratch, schedule.len())?;
    let of = |task: u32| schedule[task as usize];

    for (task, &Placement { processor, start, end }) in (0..).zip(schedule) {
        let due = problem.costs.seconds(task, processor).map_or(f64::NAN, |time| start + time);
        if !(start >= problem.release(task) && end.is_finite() && by(end, due) && by(due, end)) {
            return Ok(Some(Violation::Misplaced { task }));
        }
        sorted[task as usize] = task;
    }
    for edge in problem.graph.edges() {
        let (parent, child) = (of(edge.from), of(edge.to));
        let transfer = problem.network.seconds(edge.bytes, parent.processor, child.processor);
        if !transfer.is_some_and(|transfer| by(parent.end + transfer, child.start)) {
            return Ok(Some(Violation::Early { task: edge.to, parent: edge.from }));
        }
    }
    if let Some(needs) = problem.needs() {
        return Ok(over_limit(problem, needs, schedule, sorted));
    }
    // By midpoint, a task of no length sorts rightly even if it is a rounding error late.
    let middle = |task| of(task).start + of(task).end;
    sorted.sort_unstable_by(|&a, &b| {
        of(a).processor.cmp(&of(b).processor).then(middle(a).total_cmp(&middle(b))).then(a.cmp(&b))
    });
    let clash = sorted.windows(2).find(|pair| {
        let (first, second) = (of(pair[0]), of(pair[1]));
        first.processor == second.processor && !by(first.end, second.start)
    });
    Ok(clash.map(|pair| Violation::Overlap { task: pair[1], running: pair[0] }))
}

/// Whether `value` is at most `limit`, but for rounding.
fn by(value: f64, limit: f64) -> bool {
    value <= limit + 1e-9 * limit
}

/// Adds up what is in use at each start. `sorted` lists the tasks.
fn over_limit(
    problem: &Problem,
    needs: &Needs,
    schedule: &[Placement],
    sorted: &mut [u32],
) -> Option<Violation> {
    let of = |task: u32| schedule[task as usize];
    let host = |task: u32| problem.host_of(of(task).processor);
    sorted.sort_unstable_by(|&a, &b| {
        host(a).cmp(&host(b)).then(of(a).start.total_cmp(&of(b).start)).then(a.cmp(&b))
    });
    // The tasks that still run gather at the front of `sorted`.
    let mut running = 0;
    for next in 0..sorted.len() {
        let task = sorted[next];
        for place in (0..running).rev() {
            if host(sorted[place]) != host(task) || by(of(sorted[place]).end, of(task).start) {
                running -= 1;
                sorted[place] = sorted[running];
            }
        }
        // A task of no length may come just before those that start when it does.
        let others = || sorted[..running].iter().filter(|&&it| !by(of(task).end, of(it).start));
        for (resource, capacity) in problem.capacity(needs, host(task)).enumerate() {
            let amounts = others().chain([&task]).flat_map(|&it| needs.demand(it).nth(resource));
            if !by(amounts.sum(), capacity) {
                return Some(Violation::OverLimit { task, kind: (resource as u32).checked_sub(1) });
            }
        }
        sorted[running] = task;
        running += 1;
    }
    None
}
