//! Priorities: how much of the graph lies before or after a task.
//!
//! `W` is a task's mean time over the processors, and `C` an edge's mean time over all pairs of
//! different processors.

use super::{Edge, Graph, Problem};
use crate::error::Error;

/// Writes each task's bottom level, or upward rank: `bl(t) = W(t) + max(C + bl(child))`.
///
/// # Errors
/// `OutOfRange` unless `levels` has one item for each task.
pub fn bottom_levels(problem: &Problem, levels: &mut [f64]) -> Result<(), Error> {
    problem.per_task("levels", levels.len())?;
    problem.costs.means(|_| true, levels);
    add_longest_tail(&problem.graph, levels, |edge| problem.mean_transfer(edge));
    Ok(())
}

/// Writes PEFT's optimistic cost table, from "List scheduling algorithm for heterogeneous systems
/// by an optimistic cost table" (Arabnejad and Barbosa, 2014). It has a row for each task:
/// `OCT(t, p)` is the greatest, over the children `u`, of the least, over processors `q`, of
/// `OCT(u, q) + w(u, q)`, plus `C` unless `q` is `p`.
pub(super) fn fill_optimistic_costs(
    problem: &Problem,
    is_usable: impl Fn(usize) -> bool,
    table: &mut [f64],
) {
    let width = problem.processors();
    let usable = || (0..width).filter(|&processor| is_usable(processor));
    table.fill(0.0);
    for &child in problem.graph.order().iter().rev() {
        let row = child as usize * width;
        let through = |table: &[f64], p| table[row + p] + problem.costs.time(child as usize, p);
        let least = usable().map(|p| through(table, p)).fold(f64::INFINITY, f64::min);
        for edge in problem.graph.inputs(child) {
            let elsewhere = least + problem.mean_transfer(edge);
            for p in usable() {
                let cell = edge.from as usize * width + p;
                table[cell] = table[cell].max(through(table, p).min(elsewhere));
            }
        }
    }
}

/// Adds to each task's own time the longest way from its end to the end of the graph.
pub(super) fn add_longest_tail(graph: &Graph, times: &mut [f64], delay: impl Fn(&Edge) -> f64) {
    for &task in graph.order().iter().rev() {
        let tails = graph.outputs(task).map(|edge| delay(edge) + times[edge.to as usize]);
        times[task as usize] += tails.fold(0.0, f64::max);
    }
}

/// Replaces each task's own time by the longest way from the start of the graph to its start.
pub(super) fn replace_by_longest_head(problem: &Problem, times: &mut [f64]) {
    let head = |ends: &[f64], task| {
        let arrival = |edge: &Edge| ends[edge.from as usize] + problem.mean_transfer(edge);
        problem.graph.inputs(task).map(arrival).fold(0.0, f64::max)
    };
    for &task in problem.graph.order() {
        times[task as usize] += head(times, task);
    }
    // Children go first, while their parents still hold ends.
    for &task in problem.graph.order().iter().rev() {
        times[task as usize] = head(times, task);
    }
}

/// Rounds to 32 significant bits, so that sums which differ only by rounding compare equal and
/// the order stays total.
#[inline]
pub(super) fn rounded(value: f64) -> f64 {
    const DROPPED: u64 = (1 << 20) - 1;
    f64::from_bits(value.to_bits().wrapping_add(DROPPED / 2 + 1) & !DROPPED) + 0.0
}

/// Whether `a` is below `b` by more than rounding.
#[inline]
pub(super) fn clearly_below(a: f64, b: f64) -> bool {
    a + 1e-13 * a.abs() < b
}

/// The first item whose value no other is clearly below.
#[inline]
pub(super) fn least<T>(items: impl Iterator<Item = (T, f64)>) -> Option<(T, f64)> {
    items.reduce(|best, next| if clearly_below(next.1, best.1) { next } else { best })
}
