//! What a trace tells of each task: its states, and what the coordinator knew when it placed it.

use gridsched_kernel::control::coordinator::{Attempt, ErrorClass, Reason, Record, TaskState};
use gridsched_kernel::dag::{self, Problem};

use super::Run;
use crate::base::trace::{Change, Decision, Fact, TaskGraph};

#[derive(Debug, Clone)]
pub(super) struct Journal {
    graph: TaskGraph,
    bottom_levels: Vec<f64>,
    /// By task: whether its latest decision has led to no attempt yet, so that a newer decision may
    /// replace it.
    is_provisional: Vec<bool>,
    is_rescheduled: Vec<bool>,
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
        let no = vec![false; ids.len()];
        Self { graph, bottom_levels: levels, is_provisional: no.clone(), is_rescheduled: no }
    }

    pub(super) fn close(mut self) -> TaskGraph {
        let tasks = (0..).zip(self.is_rescheduled);
        self.graph.rescheduled = tasks.filter_map(|(task, is)| is.then_some(task)).collect();
        self.graph
    }
}

impl Run<'_> {
    pub(super) fn log(&mut self, record: Record) {
        let time_s = self.world.now();
        match record {
            Record::State { execution, task, state, error, result, .. } => {
                let Some(journal) = &mut self.executions[execution as usize].journal else {
                    return;
                };
                let history = &mut journal.graph.history[task as usize];
                let before = history.last().map(|change| change.state);
                let cause = match (state, result) {
                    (TaskState::Finished, None) => Some("skipped"),
                    (TaskState::Finished, Some(it)) => {
                        self.tainted.contains(&it).then_some("tainted")
                    }
                    _ if before == Some(TaskState::Finished.name()) => Some("rewound"),
                    _ => error.map(ErrorClass::name),
                };
                if before != Some(state.name()) {
                    history.push(Change { time_s, state: state.name(), cause });
                }
            }
            Record::Placed {
                execution,
                task,
                reason,
                placement,
                inputs_expected_s,
                estimate_s,
                fastest_estimate_s,
                usable_processors,
                ..
            } => {
                let Some(journal) = &mut self.executions[execution as usize].journal else {
                    return;
                };
                let task = task as usize;
                let facts = vec![
                    ("planned_start_s", placement.start),
                    ("planned_end_s", placement.end),
                    ("inputs_expected_s", inputs_expected_s),
                    ("estimated_s", estimate_s),
                    ("fastest_estimated_s", fastest_estimate_s),
                    ("bottom_level_s", journal.bottom_levels[task]),
                    ("usable_processors", usable_processors.into()),
                ];
                let decisions = &mut journal.graph.decisions[task];
                if journal.is_provisional[task] {
                    decisions.pop();
                }
                journal.is_provisional[task] = !decisions.is_empty();
                journal.is_rescheduled[task] |=
                    !matches!(reason, Reason::Plan | Reason::Adapt | Reason::Dispatch);
                let (reason, lane) = (reason.name(), placement.processor);
                decisions.push(Decision { time_s, reason, lane, facts });
            }
            _ => {}
        }
    }

    /// The facts for the spans of a new attempt. The decision that it follows stays on record.
    pub(super) fn log_attempt(&mut self, attempt: Attempt) -> Vec<Fact> {
        let Some(journal) = &mut self.executions[attempt.execution as usize].journal else {
            return vec![];
        };
        journal.is_provisional[attempt.task as usize] = false;
        let mut facts = vec![("attempt", f64::from(attempt.number) + 1.0)];
        if let Some(decision) = journal.graph.decisions[attempt.task as usize].last() {
            facts.push(("decided_at_s", decision.time_s));
            facts.extend(&decision.facts);
        }
        facts
    }
}
