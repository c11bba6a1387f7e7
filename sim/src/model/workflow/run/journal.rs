//! What a trace tells of each task: its states, and what the planner knew when it placed it.

use gridsched_kernel::dag::{self, Placement, Problem, Status};

use super::World;
use super::catalog::State;
use super::data::Output;
use super::execution::Execution;
use super::replan::{Occasion, differs};
use crate::base::trace::{Change, Decision, Fact, TaskGraph};

#[derive(Debug, Clone)]
pub(super) struct Journal {
    graph: TaskGraph,
    bottom_levels: Vec<f64>,
    /// By task: whether a newer decision may take the place of its last, which nothing followed.
    is_provisional: Vec<bool>,
}

impl Journal {
    pub(super) fn new(problem: &Problem, ids: &[String]) -> Self {
        const FITS: &str = "there is a level for each task";
        let mut levels = vec![0.0; ids.len()];
        dag::bottom_levels(problem, &mut levels).expect(FITS);
        let graph = TaskGraph {
            tasks: ids.to_vec(),
            edges: problem.graph().edges().iter().map(|edge| (edge.from, edge.to)).collect(),
            critical_path: dag::critical_path(problem, &levels).expect(FITS).collect(),
            rescheduled: vec![],
            history: vec![vec![]; ids.len()],
            decisions: vec![vec![]; ids.len()],
        };
        Self { graph, bottom_levels: levels, is_provisional: vec![false; ids.len()] }
    }

    pub(super) fn close(mut self) -> TaskGraph {
        self.graph.rescheduled.sort_unstable();
        self.graph.rescheduled.dedup();
        self.graph
    }

    fn add(&mut self, task: u32, decision: Decision, occasion: Occasion) {
        let decisions = &mut self.graph.decisions[task as usize];
        let is_provisional = &mut self.is_provisional[task as usize];
        if *is_provisional {
            decisions.pop();
        }
        *is_provisional = !decisions.is_empty();
        decisions.push(decision);
        if !matches!(occasion, Occasion::Plan | Occasion::Adapt) {
            self.graph.rescheduled.push(task);
        }
        // Each error may list every task again.
        if self.graph.rescheduled.len() > 2 * self.graph.tasks.len() {
            self.graph.rescheduled.sort_unstable();
            self.graph.rescheduled.dedup();
        }
    }
}

impl Execution<'_> {
    /// Writes down where the tasks that have moved in the catalog stand now.
    pub(super) fn record_changes(&mut self, time_s: f64) {
        while let Some(task) = self.catalog.take_moved() {
            let Some(journal) = &mut self.journal else { continue };
            let (state, known) = (self.catalog.state(task), &self.tasks[task as usize]);
            let history = &mut journal.graph.history[task as usize];
            let before = history.last().map(|change| change.state);
            let cause = match state {
                State::Finished if known.output == Output::Waived => Some("skipped"),
                State::Finished => known.is_tainted.then_some("tainted"),
                _ if before == Some(State::Finished.name()) => Some("rewound"),
                State::Error => Some(known.error_class().name()),
                _ => None,
            };
            if before != Some(state.name()) {
                history.push(Change { time_s, state: state.name(), cause });
            }
        }
    }

    /// Writes down the placements that the planner was asked for, and those that it has changed
    /// from `before`.
    pub(super) fn record_decisions(
        &mut self,
        world: &World,
        occasion: Occasion,
        status: &[Status],
        before: &[Placement],
    ) {
        let Some(mut journal) = self.journal.take() else { return };
        let usable: Vec<_> =
            (0..self.processors.len() as u32).filter(|&p| self.is_usable(world, p)).collect();
        for (task, (old, new)) in (0..).zip(before.iter().zip(&self.schedule)) {
            let has_moved = old.processor != new.processor || differs(old.start, new.start);
            if status[task as usize] != Status::Failed && !has_moved {
                continue;
            }
            // Data for another processor has yet to leave.
            let leaves_from = if old.processor == new.processor { 0.0 } else { world.now() };
            let arrivals = world.graph.inputs(task).map(|edge| {
                let parent = self.schedule[edge.from as usize];
                let transfer_s = world.network.seconds(edge.bytes, parent.processor, new.processor);
                parent.end.max(leaves_from) + transfer_s.unwrap_or(0.0)
            });
            let estimates = usable.iter().map(|&p| self.estimate_s(world, task, p));
            let facts = vec![
                ("planned_start_s", new.start),
                ("planned_end_s", new.end),
                ("inputs_expected_s", arrivals.fold(0.0, f64::max)),
                ("estimated_s", self.estimate_s(world, task, new.processor)),
                ("fastest_estimated_s", estimates.fold(f64::INFINITY, f64::min)),
                ("bottom_level_s", journal.bottom_levels[task as usize]),
                ("usable_processors", usable.len() as f64),
            ];
            let (time_s, reason) = (world.now(), occasion.name());
            journal.add(task, Decision { time_s, reason, lane: new.processor, facts }, occasion);
        }
        self.journal = Some(journal);
    }

    /// The facts for the spans of the attempt at `task` that has just been submitted. The decision
    /// that it follows stays on record.
    pub(super) fn record_attempt(&mut self, task: u32) -> Vec<Fact> {
        let Some(journal) = &mut self.journal else { return vec![] };
        journal.is_provisional[task as usize] = false;
        let mut facts = vec![("attempt", self.tasks[task as usize].attempts.into())];
        if let Some(decision) = journal.graph.decisions[task as usize].last() {
            facts.push(("decided_at_s", decision.time_s));
            facts.extend(&decision.facts);
        }
        facts
    }
}
