//! The strategies that make no plan, and give a task a host only when its parents have finished.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec;
use alloc::vec::Vec;

use super::Step;
use super::priorities::Priorities;
use crate::control::Planner;
use crate::control::backfill::{ArrivalQueue, Choice, Offer, Passing, Pool, PriorityQueue, Site};
use crate::control::coordinator::context::Context;
use crate::control::coordinator::failure::Cause;
use crate::control::coordinator::state::{Hold, Position, State, capped_user};
use crate::control::coordinator::{Assignment, Failure, OwnPolicy, Reason, Remedy, Strategy, View};
use crate::dag::{Edge, Placement};

#[derive(Debug, Clone)]
pub(crate) struct ReadyTasks {
    /// The tasks of which a copy waits for a host.
    queue: Queue,
    priorities: Option<Priorities>,
    terms: Terms,
}

#[derive(Debug, Clone)]
enum Queue {
    ByArrival(ArrivalQueue),
    ByPriority(PriorityQueue),
    /// The queue only keeps the order of arrival.
    Own {
        queue: PriorityQueue,
        policy: OwnPolicy,
        chosen: VecDeque<Assignment>,
    },
}

/// Where each task may go, and how hosts are compared.
#[derive(Debug, Clone)]
struct Terms {
    /// By task: why it was last submitted.
    reasons: Vec<Reason>,
    /// For a task in the queue, the workers that its earlier copies have gone to.
    used: BTreeMap<u32, Vec<u32>>,
    /// Whether to choose the host where a task ends first, and not just the first with room.
    compares_hosts: bool,
    trusts_estimates: bool,
}

/// The workers as a queue sees them during one call.
struct Offers<'a> {
    cx: &'a Context<'a>,
    state: &'a State,
    terms: &'a Terms,
}

impl Site for Offers<'_> {
    fn pools(&self) -> &[Pool] {
        self.state.resources.pools()
    }

    fn offer(&self, task: u32, worker: u32) -> Option<Offer> {
        let Self { cx, state, terms } = *self;
        let is_allowed = match terms.used.get(&task) {
            Some(used) => !used.contains(&worker),
            None if terms.reasons[task as usize] == Reason::Retry => {
                worker == state.home(cx, task) || !state.suits(cx, task, state.home(cx, task))
            }
            None => true,
        };
        if !is_allowed || !state.may_use(cx, task, worker) {
            return None;
        }
        let suspended_s = (state.resources.suspended_until(worker) - cx.now).max(0.0);
        if !terms.compares_hosts {
            return Some(Offer { seconds: f64::INFINITY, cost: suspended_s });
        }
        let fetch_s = if terms.trusts_estimates { state.fetch_s(cx, task, worker) } else { 0.0 };
        let seconds = suspended_s.max(fetch_s) + state.remaining_s(cx, task, worker);
        Some(Offer { seconds: terms.trusted_s(seconds), cost: seconds })
    }

    fn is_held_back(&self, task: u32) -> bool {
        self.state.resources.is_user_at_limit(self.cx, task)
    }

    fn speed(&self, worker: u32) -> Option<f64> {
        let speed = self.cx.hosts.speeds()[self.cx.workers.processor(worker) as usize];
        let speed = if self.cx.tasks.has_table() { 1.0 } else { speed };
        self.state.is_usable(self.cx, worker).then_some(speed)
    }
}

impl Terms {
    /// An estimate, or infinity if the strategy must do without.
    fn trusted_s(&self, seconds: f64) -> f64 {
        if self.trusts_estimates { seconds } else { f64::INFINITY }
    }
}

impl ReadyTasks {
    pub(super) fn new(planner: &Planner, strategy: &Strategy) -> Self {
        let (problem, speeds) = (planner.problem(), &planner.data().speeds);
        let by_arrival = |passing| Queue::ByArrival(ArrivalQueue::new(passing));
        let (queue, compares_hosts, trusts_estimates) = match strategy {
            Strategy::Plan(_) | Strategy::FirstComeFirstServed => {
                (by_arrival(Passing::Never), false, false)
            }
            Strategy::FirstFit => (by_arrival(Passing::Always), false, false),
            Strategy::Easy => (by_arrival(Passing::UnlessItDelays), true, true),
            Strategy::CriticalPath => (Queue::ByPriority(PriorityQueue::default()), true, true),
            Strategy::CriticalPathWithoutEstimates => {
                (Queue::ByPriority(PriorityQueue::default()), true, false)
            }
            Strategy::Own(policy) => {
                let (queue, chosen) = Default::default();
                (Queue::Own { queue, policy: policy.clone(), chosen }, true, true)
            }
        };
        let has_priorities = !matches!(queue, Queue::ByArrival(_));
        let priorities =
            has_priorities.then(|| Priorities::new(&problem, speeds, trusts_estimates));
        let (reasons, used) = (vec![Reason::Dispatch; problem.tasks()], BTreeMap::new());
        Self { queue, priorities, terms: Terms { reasons, used, compares_hosts, trusts_estimates } }
    }

    pub(super) fn add_task(&mut self, cx: &Context, task: u32) {
        self.terms.reasons.push(Reason::Dispatch);
        self.priorities.iter_mut().for_each(|it| it.add_task(cx, task));
    }

    pub(super) fn add_edge(&mut self, cx: &Context, state: &mut State, edge: Edge) {
        self.priorities.iter_mut().for_each(|it| it.add_edge(cx, state, edge));
        // If the parent has finished, the child stays ready and keeps its place.
        if state.queues.contains(edge.to) || !state.catalog.is_finished(edge.from) {
            self.take_back(cx, state, edge.to);
        }
    }

    /// Takes `task` off its hosts, and requeues it.
    pub(super) fn take_back(&mut self, cx: &Context, state: &mut State, task: u32) {
        state.dequeue_all(cx, task);
        self.remove(cx, task);
        self.enlist(cx, state, task);
    }

    pub(super) fn note_finish(&mut self) {
        self.priorities.iter_mut().for_each(Priorities::note_event);
    }

    pub(super) fn is_own(&self) -> bool {
        matches!(self.queue, Queue::Own { .. })
    }

    pub(super) fn is_empty(&self) -> bool {
        match &self.queue {
            Queue::ByArrival(queue) => queue.is_empty(),
            Queue::ByPriority(queue) | Queue::Own { queue, .. } => queue.is_empty(),
        }
    }

    pub(super) fn contains(&self, task: u32) -> bool {
        match &self.queue {
            Queue::ByArrival(queue) => queue.contains(task),
            Queue::ByPriority(queue) | Queue::Own { queue, .. } => queue.contains(task),
        }
    }

    pub(super) fn remove(&mut self, cx: &Context, task: u32) {
        self.terms.used.remove(&task);
        match &mut self.queue {
            Queue::ByArrival(queue) => queue.remove(task, cx.demands()),
            Queue::ByPriority(queue) | Queue::Own { queue, .. } => queue.remove(task),
        }
    }

    /// Lets `task` wait for a host, if it is ready to run.
    pub(super) fn enlist(&mut self, cx: &Context, state: &State, task: u32) {
        if !state.is_ready(cx, task) || self.contains(task) {
            return;
        }
        match &mut self.queue {
            Queue::ByArrival(queue) => {
                let work =
                    cx.tasks.work(task).map(|it| state.catalog.substitute(task).unwrap_or(it));
                let work = work.unwrap_or(0.0) * (1.0 - state.catalog.saved(task));
                queue.push(task, capped_user(cx, task), work, cx.demands());
            }
            Queue::ByPriority(queue) => {
                queue.push(task, self.priorities.as_ref().map_or(0.0, |it| it.of(task)));
            }
            Queue::Own { queue, .. } => queue.push(task, 0.0),
        }
    }

    pub(super) fn enlist_again(&mut self, cx: &Context, state: &State, task: u32, remedy: Remedy) {
        self.terms.reasons[task as usize] = remedy.reason();
        self.enlist(cx, state, task);
    }

    pub(super) fn expected_end(&self, since: f64, remaining_s: f64) -> f64 {
        since + self.terms.trusted_s(remaining_s)
    }

    pub(super) fn step(&mut self, cx: &mut Context, state: &mut State) -> Result<Step, Failure> {
        while let Some(worker) = state.queues.take_marked() {
            if state.resources.suspended_until(worker) > cx.now {
                continue;
            }
            for place in 0.. {
                let Some(task) = state.queues.of(worker).nth(place) else { break };
                if state.has_inputs(cx, task, worker) {
                    return Ok(Step::Start { task, worker });
                }
            }
        }
        if state.resources.is_at_job_limit(cx) {
            return Ok(Step::Rest);
        }
        Ok(match self.choose(cx, state)? {
            Some(Choice::Start { job, pool, end }) => {
                self.assign(cx, state, job, pool, end);
                Step::Progress
            }
            Some(Choice::Stranded { job }) => {
                self.strand(cx, state, job);
                Step::Progress
            }
            None => Step::Rest,
        })
    }

    fn choose(&mut self, cx: &Context, state: &mut State) -> Result<Option<Choice>, Failure> {
        for worker in state.resources.take_changes() {
            match &mut self.queue {
                Queue::ByArrival(queue) => queue.note_change(),
                Queue::ByPriority(queue) | Queue::Own { queue, .. } => queue.note_change(worker),
            }
        }
        if let Some(priorities) = &mut self.priorities {
            priorities.update(cx, state, |task, level| {
                if let Queue::ByPriority(queue) = &mut self.queue {
                    queue.set_priority(task, level);
                }
            });
        }
        let offers = Offers { cx, state, terms: &self.terms };
        let (queue, policy, chosen) = match &mut self.queue {
            Queue::ByArrival(queue) => return Ok(queue.next(cx.now, cx.demands(), &offers)),
            Queue::ByPriority(queue) => return Ok(queue.next(cx.now, cx.demands(), &offers)),
            Queue::Own { queue, policy, chosen } => (queue, policy, chosen),
        };
        let offer = |task, worker| {
            let fits = state.has_room(cx, task, worker) && !offers.is_held_back(task);
            fits.then(|| offers.offer(task, worker)).flatten()
        };
        if chosen.is_empty() && queue.settle(cx.demands(), &offers) {
            let ready: Vec<_> = queue.jobs().collect();
            let path_s = |task| self.priorities.as_ref().map_or(0.0, |it| it.of(task));
            let fits = |task, worker| queue.contains(task) && offer(task, worker).is_some();
            for choice in policy.decide(&View::new(cx, state, &ready, &path_s, &fits)) {
                if !queue.contains(choice.task) || choice.host as usize >= cx.hosts.len() {
                    return Err(Failure::new(ready[0], Cause::BadChoice(choice)));
                }
                chosen.push_back(choice);
            }
        }
        while let Some(Assignment { task, host }) = chosen.pop_front() {
            let worker = cx.workers.on_host(host).next().filter(|_| queue.contains(task));
            if let Some((pool, offer)) = worker.and_then(|it| Some((it, offer(task, it)?))) {
                return Ok(Some(Choice::Start { job: task, pool, end: cx.now + offer.seconds }));
            }
        }
        Ok(None)
    }

    /// Gives one copy of `task` its host and its resources.
    fn assign(&mut self, cx: &mut Context, state: &mut State, task: u32, worker: u32, end: f64) {
        let earlier = self.terms.used.get(&task).map_or(0, Vec::len);
        if earlier + 1 == cx.settings.recovery.copies as usize {
            self.remove(cx, task);
        } else {
            self.terms.used.entry(task).or_default().push(worker);
        }
        if earlier == 0 {
            let start = cx.now + state.fetch_s(cx, task, worker);
            let (processor, end) =
                (cx.workers.processor(worker), start + state.remaining_s(cx, task, worker));
            state.schedule[task as usize] = Placement { processor, start, end };
            state.record_placement(cx, task, self.terms.reasons[task as usize], true);
        }
        let claim = state.resources.occupy(cx, task, worker, end);
        state.enqueue(cx, task, &[worker], Position::Holding(claim));
    }

    /// No usable host is left for `task`, or for a further copy of it.
    fn strand(&mut self, cx: &mut Context, state: &mut State, task: u32) {
        let had_copies = self.terms.used.contains_key(&task);
        self.remove(cx, task);
        let hold = match self.terms.reasons[task as usize] {
            _ if had_copies => Hold::Poll { failed: true },
            Reason::Retry => Hold::Host(Remedy::Retry),
            _ => Hold::Host(Remedy::Reschedule),
        };
        if !state.has_copy(task) {
            state.hold(cx, task, hold);
        }
    }
}
