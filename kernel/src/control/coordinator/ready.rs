//! The strategies that make no plan, and give a task a host only when its parents have finished.

use alloc::vec;
use alloc::vec::Vec;

use super::execution::Execution;
use super::monitor::Hold;
use super::{Context, Reason, Remedy, Strategy, TaskState};
use crate::control::backfill::{Choice, JobQueue, Offer};
use crate::dag::{self, Placement, Problem};

#[derive(Debug, Clone)]
pub(super) struct ReadyTasks {
    /// The tasks of which a copy waits for a host.
    pub(super) queue: JobQueue,
    tasks: Vec<Candidate>,
    /// Whether to choose the host where a task ends first, and not just the first with room.
    compares_hosts: bool,
    trusts_estimates: bool,
}

#[derive(Debug, Clone)]
struct Candidate {
    priority: f64,
    /// How many of its inputs come from tasks that have not finished.
    missing: u32,
    /// The workers that its copies have gone to since it was last submitted.
    used: Vec<u32>,
    /// Why it was last submitted.
    reason: Reason,
}

impl ReadyTasks {
    pub(super) fn new(problem: &Problem, strategy: &Strategy) -> Option<Self> {
        let (graph, mut priorities) = (problem.graph(), vec![0.0; problem.tasks()]);
        match strategy {
            Strategy::Plan(_) => return None,
            Strategy::FirstComeFirstServed => {}
            Strategy::CriticalPath => dag::bottom_levels(problem, &mut priorities).ok()?,
            Strategy::CriticalPathWithoutEstimates => {
                for &task in graph.order().iter().rev() {
                    let tails = graph.outputs(task).map(|edge| priorities[edge.to as usize]);
                    priorities[task as usize] = 1.0 + tails.fold(0.0, f64::max);
                }
            }
        }
        let candidate = |(task, priority)| {
            let missing = graph.inputs(task).len() as u32;
            Candidate { priority, missing, used: Vec::new(), reason: Reason::Dispatch }
        };
        let backfills = !matches!(strategy, Strategy::FirstComeFirstServed);
        Some(Self {
            queue: JobQueue::new(problem.tasks(), backfills),
            tasks: (0..).zip(priorities).map(candidate).collect(),
            compares_hosts: backfills,
            trusts_estimates: matches!(strategy, Strategy::CriticalPath),
        })
    }
}

impl Execution {
    /// An estimate, or infinity if the strategy must do without.
    pub(super) fn trusted_s(&self, seconds: f64) -> f64 {
        if self.ready.as_ref().is_none_or(|it| it.trusts_estimates) {
            seconds
        } else {
            f64::INFINITY
        }
    }

    /// The room on `worker`, or whether it can be used, has changed.
    pub(super) fn note_change(&mut self, worker: u32) {
        if let Some(ready) = &mut self.ready {
            ready.queue.note_change(worker);
        }
    }

    /// Lets `task` wait for a host, if it is ready to run.
    pub(super) fn enlist(&mut self, task: u32) {
        let is_due = self.catalog.state(task) == TaskState::Submitted && self.has_no_copy(task);
        let is_due = is_due && self.planner.problem().release(task) <= self.released_until;
        let Some(ready) = &mut self.ready else { return };
        let candidate = &mut ready.tasks[task as usize];
        if is_due && candidate.missing == 0 {
            candidate.used.clear();
            ready.queue.push(task, candidate.priority);
        }
    }

    pub(super) fn enlist_again(&mut self, task: u32, remedy: Remedy) {
        if let Some(ready) = &mut self.ready {
            ready.tasks[task as usize].reason = remedy.reason();
        }
        self.enlist(task);
    }

    /// `task` has finished.
    pub(super) fn release_children(&mut self, cx: &Context, task: u32) {
        for edge in cx.graph.outputs(task) {
            let Some(ready) = &mut self.ready else { return };
            ready.tasks[edge.to as usize].missing -= 1;
            self.enlist(edge.to);
        }
    }

    /// `task` must run again. Its children must not hold resources while they wait for that.
    pub(super) fn recall_children(&mut self, cx: &mut Context, task: u32) {
        for edge in cx.graph.outputs(task) {
            let Some(ready) = &mut self.ready else { return };
            ready.tasks[edge.to as usize].missing += 1;
            self.dequeue_all(cx, edge.to);
            if self.catalog.state(edge.to) == TaskState::Running {
                self.displace(cx, edge.to);
            }
        }
    }

    /// Gives one copy of a ready task its host and its resources. Returns false if none can have.
    pub(super) fn assign_ready_task(&mut self, cx: &mut Context) -> bool {
        let is_at_limit = self.is_at_job_limit(cx);
        let Some(ready) = self.ready.as_mut().filter(|_| !is_at_limit) else { return false };
        let mut queue = core::mem::replace(&mut ready.queue, JobQueue::new(0, false));
        let offer = |task, worker| self.offer(cx, task, worker);
        let choice = queue.next(cx.now, &self.pools, &cx.workers.demands, offer);
        let Some(ready) = &mut self.ready else { return false };
        ready.queue = queue;
        match choice {
            Some(Choice::Start { job: task, pool: worker, end }) => {
                let candidate = &mut ready.tasks[task as usize];
                candidate.used.push(worker);
                let (copy, reason) = (candidate.used.len(), candidate.reason);
                if copy == cx.settings.recovery.copies as usize {
                    ready.queue.remove(task);
                }
                if copy == 1 {
                    let start = cx.now + self.fetch_s(cx, task, worker);
                    let (processor, end) =
                        (cx.workers.processor(worker), start + self.remaining_s(cx, task, worker));
                    self.schedule[task as usize] = Placement { processor, start, end };
                    self.record_placement(cx, task, reason, true);
                }
                self.occupy(cx, task, worker, end);
                self.workers[worker as usize].queue.push_back(task);
                self.note_queued(cx, task, &[worker]);
            }
            Some(Choice::Stranded { job: task }) => {
                ready.queue.remove(task);
                let candidate = &ready.tasks[task as usize];
                if !candidate.used.is_empty() {
                    self.check_copies(cx, task);
                } else if candidate.reason == Reason::Retry {
                    self.hold(cx, task, Hold::Host(Remedy::Retry));
                } else {
                    self.hold(cx, task, Hold::Host(Remedy::Reschedule));
                }
            }
            None => {}
        }
        choice.is_some()
    }

    fn offer(&self, cx: &Context, task: u32, worker: u32) -> Option<Offer> {
        let ready = self.ready.as_ref()?;
        let Candidate { used, reason, .. } = &ready.tasks[task as usize];
        let must_stay = *reason == Reason::Retry && used.is_empty();
        if !self.may_use(cx, task, worker)
            || used.contains(&worker)
            || (must_stay && worker != self.home(cx, task))
        {
            return None;
        }
        let suspended_s = (self.workers[worker as usize].suspended_until - cx.now).max(0.0);
        if !ready.compares_hosts {
            return Some(Offer { seconds: f64::INFINITY, cost: suspended_s });
        }
        let fetch_s = if ready.trusts_estimates { self.fetch_s(cx, task, worker) } else { 0.0 };
        let seconds = suspended_s.max(fetch_s) + self.remaining_s(cx, task, worker);
        Some(Offer { seconds: self.trusted_s(seconds), cost: seconds })
    }

    /// How long the slowest input of `task` would take to reach `worker`.
    fn fetch_s(&self, cx: &Context, task: u32, worker: u32) -> f64 {
        let source = |task: u32| self.schedule[task as usize].processor;
        let to = cx.workers.processor(worker);
        let times = cx.graph.inputs(task).map(|it| cx.transfer_s(it.bytes, source(it.from), to));
        times.fold(0.0, f64::max)
    }
}
