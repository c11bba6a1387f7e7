//! The longest path from each task to the end of the graph, kept up as the graph grows.

use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;

use super::credit::Credit;
use crate::control::coordinator::context::Context;
use crate::control::coordinator::state::State;
use crate::dag::{self, Edge, Problem, Route};

/// A new edge can lengthen the path from every ancestor. That is propagated at once in a small
/// graph, and in a large one after enough events to amortise it.
const VISITS_AT_START: u64 = 50_000;
const VISITS_PER_EVENT: u64 = 2;

#[derive(Debug, Clone)]
pub(super) struct Priorities {
    /// By task.
    levels: Vec<f64>,
    /// The mean seconds for a unit of work and the mean route, both on the first hosts. Without
    /// estimates, a path's length is its number of tasks.
    means: Option<(f64, Route)>,
    /// Tasks whose level has risen, which their parents do not reflect yet.
    risen: Vec<u32>,
    credit: Credit,
    last_visits: usize,
}

impl Priorities {
    pub(super) fn new(problem: &Problem, speeds: &[f64], has_estimates: bool) -> Self {
        let (graph, mut levels) = (problem.graph(), vec![0.0; problem.tasks()]);
        if !has_estimates || dag::bottom_levels(problem, &mut levels).is_err() {
            for &task in graph.order().iter().rev() {
                let tails = graph.outputs(task).map(|edge| levels[edge.to as usize]);
                levels[task as usize] = 1.0 + tails.fold(0.0, f64::max);
            }
        }
        let pace = speeds.iter().map(|speed| 1.0 / speed).sum::<f64>() / speeds.len() as f64;
        let means = has_estimates.then_some((pace, problem.network().mean_route()));
        Self { levels, means, risen: vec![], credit: Credit::new(VISITS_AT_START), last_visits: 0 }
    }

    pub(super) fn of(&self, task: u32) -> f64 {
        self.levels[task as usize]
    }

    /// What `task`, and `bytes` that it sends, add to a path.
    fn length(&self, cx: &Context, task: u32, bytes: Option<f64>) -> f64 {
        let Some((pace, route)) = self.means else { return 1.0 };
        let own = cx.tasks.work(task).map_or_else(
            || cx.tasks.row(task).iter().sum::<f64>() / cx.tasks.row(task).len() as f64,
            |work| work * pace,
        );
        own + bytes.map_or(0.0, |bytes| route.seconds(bytes))
    }

    pub(super) fn add_task(&mut self, cx: &Context, task: u32) {
        self.levels.push(self.length(cx, task, None));
        self.note_event();
    }

    pub(super) fn add_edge(&mut self, cx: &Context, state: &State, edge: Edge) {
        if self.raise(cx, state, edge) {
            self.risen.push(edge.from);
        }
        self.note_event();
    }

    pub(super) fn note_event(&mut self) {
        self.credit.earn(VISITS_PER_EVENT);
    }

    /// Lets the parent's level count the path through `edge`. Returns whether it rose.
    fn raise(&mut self, cx: &Context, state: &State, edge: Edge) -> bool {
        let level = self.length(cx, edge.from, Some(edge.bytes)) + self.of(edge.to);
        let rises = level > self.of(edge.from) && !state.catalog.is_finished(edge.from);
        if rises {
            self.levels[edge.from as usize] = level;
        }
        rises
    }

    /// Brings the levels up to date if that can be afforded, and reports each that has risen.
    pub(super) fn update(
        &mut self,
        cx: &Context,
        state: &State,
        mut on_rise: impl FnMut(u32, f64),
    ) {
        if self.risen.is_empty() || !self.credit.covers(self.last_visits) {
            return;
        }
        self.credit.spend(core::mem::take(&mut self.last_visits));
        let placed = |task| (cx.graph.place(task), task);
        let mut children_first: BinaryHeap<_> = self.risen.drain(..).map(placed).collect();
        while let Some(last @ (_, task)) = children_first.pop() {
            if children_first.peek() == Some(&last) {
                continue;
            }
            on_rise(task, self.of(task));
            self.last_visits += 1 + cx.graph.edges_into(task).len();
            for edge in cx.graph.inputs(task) {
                if self.raise(cx, state, edge) {
                    children_first.push(placed(edge.from));
                }
            }
        }
    }
}
