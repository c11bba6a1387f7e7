//! What no schedule can beat.

use super::costs::Source;
use super::rank::{add_longest_tail, least};
use super::scratch::take;
use super::{Edge, Needs, Problem};
use crate::error::Error;

/// A makespan that no schedule beats: the larger of the heaviest path from its release time, with
/// each task on its fastest processor, and total work over total speed. With a table, the latter is the sum of
/// each task's least time over the number of processors.
///
/// With [`Needs`], the same holds for each resource: amounts times work, over capacities times
/// speed. And a host of capacity `C` runs at most `floor(C / a)` tasks at once that need `a` or
/// more, which is tried for the least `a`, and for the least that is over half of any host.
///
/// It leaves in `scratch` the heaviest path that starts with each task.
///
/// # Errors
/// `TooFewSlots` unless `scratch` has an item for each task.
pub fn lower_bound(problem: &Problem, mut scratch: &mut [f64]) -> Result<f64, Error> {
    let levels = take(&mut scratch, problem.tasks())?;
    let fastest = problem.costs.extreme(f64::min);
    levels.iter_mut().enumerate().for_each(|(task, level)| *level = fastest(task));
    // How many processors like the fastest all of them are worth.
    let worth = match problem.costs.source {
        Source::Speeds { speeds, .. } => {
            let top = speeds.iter().copied().fold(0.0, f64::max);
            speeds.iter().map(|speed| speed / top).sum()
        }
        Source::Table(_) | Source::Columns { .. } => problem.processors() as f64,
    };
    let spread = levels.iter().fold(0.0, |sum, time| sum + time) / worth;
    let spread = problem.needs().map_or(spread, |needs| {
        let bounds = (0..=needs.kinds).map(|resource| packing(problem, needs, resource, levels));
        bounds.fold(spread, f64::max)
    });
    add_longest_tail(&problem.graph, levels, |_| 0.0);
    let ends = (0..).zip(&*levels).map(|(task, level)| problem.release(task) + level);
    Ok(ends.fold(spread, f64::max))
}

/// The bound from one `resource`, where 0 is cores, given each task's least time.
fn packing(problem: &Problem, needs: &Needs, resource: usize, times: &[f64]) -> f64 {
    let tasks = || (0..).zip(times).map(|(t, &time)| (needs.demand(t).nth(resource), time));
    let tasks = || tasks().map(|(amount, time)| (amount.unwrap_or(0.0), time));
    let speeds = match problem.costs.source {
        Source::Speeds { speeds, .. } => speeds,
        Source::Table(_) | Source::Columns { .. } => &[],
    };
    let top = speeds.iter().copied().fold(0.0, f64::max);
    // Each host's capacity, and its speed as a share of the top speed.
    let hosts = || {
        (0..problem.hosts() as u32).map(|host| {
            let speed = speeds.get(problem.processors_of(host).start as usize);
            let capacity = problem.capacity(needs, host).nth(resource).unwrap_or(0.0);
            (capacity, speed.map_or(1.0, |speed| speed / top))
        })
    };
    let bound = |weight: &dyn Fn(f64) -> f64, room: &dyn Fn(f64) -> f64| {
        let load: f64 = tasks().map(|(amount, time)| weight(amount) * time).sum();
        let rate: f64 = hosts().map(|(capacity, speed)| room(capacity) * speed).sum();
        if rate > 0.0 { load / rate } else { 0.0 }
    };
    let by_count = |floor: f64| {
        let least = tasks().map(|task| task.0).filter(|&amount| amount > floor).reduce(f64::min)?;
        let at_once = |capacity: f64| libm::floor(capacity / least * (1.0 + 1e-9));
        Some(bound(&|amount| f64::from(amount >= least), &at_once))
    };
    let half = hosts().map(|host| host.0).fold(0.0, f64::max) / 2.0;
    let by_amount = bound(&|amount| amount, &|capacity| capacity);
    [0.0, half].into_iter().filter_map(by_count).fold(by_amount, f64::max)
}

/// The longest path at mean run and transfer times, from its first task to its last, given the
/// [`bottom_levels`](super::bottom_levels).
///
/// # Errors
/// `OutOfRange` unless `levels` has one item for each task.
pub fn critical_path<'p>(
    problem: &'p Problem,
    levels: &'p [f64],
) -> Result<impl Iterator<Item = u32> + Clone + 'p, Error> {
    problem.per_task("levels", levels.len())?;
    let graph = &problem.graph;
    let entries = (0..levels.len() as u32).filter(|&task| graph.inputs(task).len() == 0);
    let first = least(entries.map(|task| (task, -levels[task as usize])));
    Ok(core::iter::successors(first.map(|(task, _)| task), move |&task| {
        let tail = |edge: &Edge| problem.mean_transfer(edge) + levels[edge.to as usize];
        let key = |edge: &Edge| (super::rank::rounded(tail(edge)), core::cmp::Reverse(edge.to));
        let longer = |a, b| if key(b) > key(a) { b } else { a };
        graph.outputs(task).reduce(longer).map(|edge| edge.to)
    }))
}
