//! The run-time half of CCF and the hybrid remapper: going on from actual times.
//!
//! CCF places a task when its last parent ends (Forti, "DAG scheduling for grid computing
//! systems", 2006). The remapper places a block of tasks when the block before it starts
//! (Maheswaran and Siegel, "A dynamic matching and scheduling algorithm for heterogeneous computing
//! systems", 1998). While a run keeps to its plan, both would decide as the plan did.

use alloc::vec;
use alloc::vec::Vec;

use crate::control::coordinator::TaskState;
use crate::control::coordinator::context::Context;
use crate::control::coordinator::state::State;
use crate::dag::{Graph, Heuristic, Placement};

/// They decide anew at most this often in a run, plus once.
const MAX_ADAPTATIONS: usize = 200;

#[derive(Debug, Clone)]
pub(super) struct Adaptation {
    trigger: Trigger,
    /// Whether any task has started or ended off plan since the last decision.
    has_drifted: bool,
    ends_since_last: usize,
}

#[derive(Debug, Clone)]
enum Trigger {
    /// CCF, with the tasks that have ended since the last look.
    Ends(Vec<u32>),
    /// The remapper.
    Blocks {
        /// By task in the last plan: the number of edges on the longest path to it.
        blocks: Vec<u32>,
        /// The highest block of which a task has started, plus one.
        begun: u32,
        has_one_begun: bool,
    },
}

impl Adaptation {
    /// Nothing for a heuristic that decides all ahead.
    pub(super) fn new(heuristic: Heuristic, graph: &Graph) -> Option<Self> {
        let trigger = match heuristic {
            Heuristic::Ccf => Trigger::Ends(vec![]),
            Heuristic::HybridRemapper => {
                Trigger::Blocks { blocks: vec![], begun: 0, has_one_begun: false }
            }
            _ => return None,
        };
        let mut adaptation = Self { trigger, has_drifted: false, ends_since_last: 0 };
        adaptation.follow(graph);
        Some(adaptation)
    }

    /// Works out the blocks anew if the planned graph has gained tasks.
    pub(super) fn follow(&mut self, graph: &Graph) {
        if let Trigger::Blocks { blocks, .. } = &mut self.trigger
            && blocks.len() < graph.tasks()
        {
            blocks.resize(graph.tasks(), 0);
            for &task in graph.order() {
                let depths = graph.inputs(task).map(|edge| blocks[edge.from as usize] + 1);
                blocks[task as usize] = depths.max().unwrap_or(0);
            }
        }
    }

    pub(super) fn note_start(&mut self, task: u32, planned: Placement, actual: Placement) {
        self.has_drifted |= differs(planned.start, actual.start);
        if let Trigger::Blocks { blocks, begun, has_one_begun } = &mut self.trigger
            && let Some(&block) = blocks.get(task as usize).filter(|&block| block >= begun)
        {
            (*begun, *has_one_begun) = (block + 1, true);
        }
    }

    pub(super) fn note_end(&mut self, task: u32, planned: Placement, actual: Placement) {
        self.has_drifted |= differs(planned.end, actual.end);
        self.ends_since_last += 1;
        if let Trigger::Ends(ended) = &mut self.trigger {
            ended.push(task);
        }
    }

    /// Those of the queued tasks in `sequence` that the heuristic has not decided yet, if it is
    /// their turn and the run has left its plan.
    pub(super) fn undecided(
        &mut self,
        cx: &Context,
        state: &State,
        sequence: &[u32],
    ) -> Option<Vec<u32>> {
        let (ended, has_block_begun) = match &mut self.trigger {
            Trigger::Ends(ended) => (core::mem::take(ended), false),
            Trigger::Blocks { has_one_begun, .. } => (vec![], core::mem::take(has_one_begun)),
        };
        let is_due =
            has_block_begun || ended.iter().any(|&task| !cx.graph.edges_out_of(task).is_empty());
        if !is_due || self.ends_since_last * MAX_ADAPTATIONS < cx.graph.tasks() {
            return None;
        }
        let mut jobs = state.resources.pools().iter().flat_map(|pool| pool.jobs());
        let is_overdue = |(task, _)| state.schedule[task as usize].end * (1.0 + 1e-9) < cx.now;
        if !self.has_drifted && !jobs.any(is_overdue) {
            return None;
        }
        (self.has_drifted, self.ends_since_last) = (false, 0);
        let is_new = |parent| !state.catalog.is_finished(parent) || ended.contains(&parent);
        let is_undecided = |&task: &u32| match &self.trigger {
            _ if state.catalog.state(task) != TaskState::Submitted => false,
            Trigger::Blocks { blocks, begun, .. } => blocks[task as usize] >= *begun,
            Trigger::Ends(_) => cx.graph.parents(task).any(is_new),
        };
        Some(sequence.iter().copied().filter(is_undecided).collect())
    }
}

/// Whether two times differ by more than rounding.
pub(super) fn differs(planned: f64, actual: f64) -> bool {
    (planned - actual).abs() > 1e-9 * actual
}
