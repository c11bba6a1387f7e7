//! The run-time half of CCF and the hybrid remapper: going on from actual times.
//!
//! CCF places a task when its last parent ends (Forti, "DAG scheduling for grid computing
//! systems", 2006). The remapper places a block of tasks when the block before it starts
//! (Maheswaran and Siegel, "A dynamic matching and scheduling algorithm for heterogeneous computing
//! systems", 1998). While a run keeps to its plan, both would decide as the plan did.

use alloc::vec::Vec;

use super::execution::Execution;
use super::{Context, Reason, Settings, TaskState};
use crate::dag::{Graph, Heuristic, Placement, Scope};

/// They decide anew at most this often in a run, plus once.
const MAX_ADAPTATIONS: usize = 200;

#[derive(Debug, Clone, Default)]
pub(super) struct Adaptation {
    /// Under the remapper, each task's block: the number of edges on the longest path to it.
    blocks: Vec<u32>,
    /// The highest block of which a task has started, plus one.
    blocks_begun: u32,
    has_block_begun: bool,
    /// Under CCF, the tasks that have ended since the last look.
    ended: Option<Vec<u32>>,
    /// Whether any task has started or ended off plan since the last decision.
    has_drifted: bool,
    ends_since_last: usize,
}

impl Adaptation {
    pub(super) fn new(graph: &Graph, settings: &Settings) -> Self {
        let (heuristic, mut blocks) = (settings.method().map(|it| it.heuristic()), Vec::new());
        if heuristic == Some(Heuristic::HybridRemapper) {
            blocks.resize(graph.tasks(), 0);
            for &task in graph.order() {
                let depths = graph.inputs(task).map(|edge| blocks[edge.from as usize] + 1);
                blocks[task as usize] = depths.max().unwrap_or(0);
            }
        }
        let ended = (heuristic == Some(Heuristic::Ccf)).then(Vec::new);
        Self { blocks, ended, ..Self::default() }
    }
}

impl Execution {
    pub(super) fn note_start(&mut self, task: u32, expected: Placement) {
        let planned = core::mem::replace(&mut self.schedule[task as usize], expected);
        let adaptation = &mut self.adaptation;
        adaptation.has_drifted |= differs(planned.start, expected.start);
        let block = adaptation.blocks.get(task as usize);
        if let Some(&block) = block.filter(|&&block| block >= adaptation.blocks_begun) {
            (adaptation.blocks_begun, adaptation.has_block_begun) = (block + 1, true);
        }
    }

    pub(super) fn note_end(&mut self, task: u32, actual: Placement) {
        let planned = core::mem::replace(&mut self.schedule[task as usize], actual);
        self.adaptation.has_drifted |= differs(planned.end, actual.end);
        self.adaptation.ends_since_last += 1;
        self.adaptation.ended.iter_mut().for_each(|ended| ended.push(task));
    }

    /// Lets the heuristic decide what it has not decided yet, if the run has left its plan.
    pub(super) fn adapt(&mut self, cx: &mut Context) {
        let (Some(method), adaptation) = (cx.settings.method(), &mut self.adaptation) else {
            return;
        };
        if adaptation.ended.is_none() && !adaptation.has_block_begun {
            return;
        }
        let ended = adaptation.ended.as_mut().map(core::mem::take).unwrap_or_default();
        let is_due = core::mem::take(&mut adaptation.has_block_begun)
            || ended.iter().any(|&task| cx.graph.outputs(task).len() > 0);
        if !is_due || adaptation.ends_since_last * MAX_ADAPTATIONS < self.tasks.len() {
            return;
        }
        let is_overdue =
            |job: &(u32, f64)| self.schedule[job.0 as usize].end * (1.0 + 1e-9) < cx.now;
        if !adaptation.has_drifted && !self.pools.iter().flat_map(|it| it.jobs()).any(is_overdue) {
            return;
        }
        (adaptation.has_drifted, adaptation.ends_since_last) = (false, 0);
        let is_new =
            |parent| self.catalog.state(parent) != TaskState::Finished || ended.contains(&parent);
        let is_undecided = |&task: &u32| match self.adaptation.blocks.get(task as usize) {
            _ if self.catalog.state(task) != TaskState::Submitted => false,
            Some(&block) => block >= self.adaptation.blocks_begun,
            None => cx.graph.inputs(task).any(|edge| is_new(edge.from)),
        };
        let undecided: Vec<_> = self.sequence.iter().copied().filter(is_undecided).collect();
        self.replan(cx, &undecided, Reason::Adapt, method, Scope::Task);
    }
}

/// Whether two times differ by more than rounding.
pub(super) fn differs(planned: f64, actual: f64) -> bool {
    (planned - actual).abs() > 1e-9 * actual
}
