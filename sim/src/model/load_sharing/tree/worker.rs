//! What a core does with its chunks. The kernel's [`Backlog`] decides, as it does for a real worker.
//!
//! ```text
//! Idle --a chunk--> Preparing --`cost` and `startup` are paid--> Computing --report--> Idle
//! ```
//!
//! A chunk is one computation however many tasks it has. Which task is running is worked out only
//! when a message or the end of a budget makes it matter.

use std::collections::VecDeque;
use std::ops::Range;

use gridsched_kernel::chunk::{Ability, Lease, LeaseId, Progress};
use gridsched_kernel::control::Backlog;

use super::layout::Role;
use super::messages::{Bundle, Content, Order, Report, Upward};
use super::{Event, MemberState, Run};
use crate::engine::Ticket;
use crate::model::load_sharing::record::{self, Sizing};
use crate::platform::Resource;
use crate::world::Record;

#[derive(Default)]
pub(super) struct Core {
    backlog: Backlog,
    state: State,
    /// In a trace, how the lease drawn last and all later leases were sized.
    sizings: VecDeque<(LeaseId, Sizing)>,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Preparing(Ticket),
    Computing(Computation),
}

struct Computation {
    lease: LeaseId,
    /// The tasks that it has not reported and means to run, and when the first began.
    tasks: Range<u64>,
    since: f64,
    /// The backlog has been told that the tasks before this one are done.
    running: u64,
    attempt: u64,
    ticket: Ticket,
    budget: Option<Ticket>,
}

/// A time during which an attempt computed.
#[derive(Clone)]
struct Stretch {
    lease: LeaseId,
    attempt: u64,
    time_s: Range<f64>,
}

impl Computation {
    fn until(&self, end: f64) -> Stretch {
        Stretch { lease: self.lease, attempt: self.attempt, time_s: self.since..end }
    }
}

impl Core {
    #[inline(always)]
    pub(super) fn push(&mut self, now: f64, lease: &Lease) {
        self.backlog.push(now, lease.id, lease.tasks(), lease.budget_s);
    }

    /// Also drops the sizings of earlier leases, which have ended.
    fn sizing(&mut self, lease: LeaseId) -> Option<Sizing> {
        let position = self.sizings.iter().position(|it| it.0 == lease)?;
        self.sizings.drain(..position);
        Some(self.sizings[0].1)
    }
}

impl Run<'_> {
    fn core(&mut self, member: u32) -> &mut Core {
        &mut self.members[member as usize].core
    }

    fn computation(&mut self, member: u32) -> Option<&mut Computation> {
        let State::Computing(computation) = &mut self.core(member).state else { return None };
        Some(computation)
    }

    /// Whether it has run out of work, and has not asked ahead.
    fn must_ask(&self, member: u32) -> bool {
        let state = &self.members[member as usize];
        state.core.backlog.is_empty() && !state.is_pipelined
    }

    #[inline(always)]
    fn say(&mut self, member: u32, asks: bool, content: Content) {
        let incarnation = self.members[member as usize].incarnation;
        self.send_up(Upward { member, incarnation, asks, content });
    }

    pub(super) fn ask(&mut self, member: u32) {
        self.say(member, true, Content::Nothing);
    }

    pub(super) fn tell_core(&mut self, member: u32, order: &Order, sizing: Option<Sizing>) {
        let (now, host) = (self.world.now(), self.layout.members[member as usize].host);
        if let Order::Run(lease) = order {
            self.core(member).push(now, lease);
            self.core(member).sizings.extend(sizing.map(|sizing| (lease.id, sizing)));
            return self.prepare(member);
        }
        // A host that has stalled does not answer either.
        if self.setting.ability < Ability::Messages
            || self.world.engine.capacity(Resource::Host(host)) == 0.0
        {
            return;
        }
        match order {
            Order::Cancel(lease) => self.on_cancel(member, lease.id),
            Order::Recall(recall) => self.on_recall(member, recall.within_s),
            Order::Run(_) => {}
        }
    }

    #[inline(always)]
    pub(super) fn prepare(&mut self, member: u32) {
        let core = self.core(member);
        if !matches!(core.state, State::Idle) || core.backlog.is_empty() {
            return;
        }
        if self.setting.chunk_cost_s == 0.0 {
            return self.start_up(member);
        }
        let ticket = self.world.engine.after(self.setting.chunk_cost_s, Event::Prepared(member));
        self.core(member).state = State::Preparing(ticket);
    }

    /// Starts the chunk's clock, so that the start-up cost is part of the reported time.
    #[inline(always)]
    pub(super) fn start_up(&mut self, member: u32) {
        let (now, startup_s) = (self.world.now(), self.setting.startup_s);
        if startup_s == 0.0 || self.core(member).backlog.start(now).is_none() {
            return self.compute(member);
        }
        let ticket = self.world.engine.after(startup_s, Event::StartedUp(member));
        self.core(member).state = State::Preparing(ticket);
    }

    pub(super) fn compute(&mut self, member: u32) {
        let (since, host) = (self.world.now(), self.layout.members[member as usize].host);
        let MemberState { core, is_pipelined, .. } = &mut self.members[member as usize];
        let Some((lease, mut tasks)) = core.backlog.start(since) else {
            core.state = State::Idle;
            return self.ask(member);
        };
        tasks.end = self.tasks.first_failing(&tasks).map_or(tasks.end, |task| task + 1);
        let (engine, work) = (&mut self.world.engine, self.tasks.work(tasks.clone()));
        let ticket = engine.compute(host, work, Event::Computed(member));
        let budget_s = core.backlog.budget_s() - self.setting.startup_s;
        let budget =
            budget_s.is_finite().then(|| engine.after(budget_s, Event::BudgetSpent(member)));
        let (running, attempt) = (tasks.start, self.attempts);
        self.attempts += 1;
        core.state =
            State::Computing(Computation { lease, tasks, since, running, attempt, ticket, budget });
        if *is_pipelined {
            self.ask(member);
        }
    }

    pub(super) fn on_computed(&mut self, member: u32) {
        let now = self.world.now();
        let MemberState { core, is_pipelined, incarnation, .. } =
            &mut self.members[member as usize];
        let State::Computing(done) = &core.state else { return };
        let Computation { lease, ref tasks, since, running, attempt, budget, .. } = *done;
        let tasks = tasks.clone();
        core.state = State::Idle;
        budget.map(|timer| self.world.engine.cancel(timer));
        let (stretch, work) =
            (Stretch { lease, attempt, time_s: since..now }, self.tasks.work(tasks.clone()));
        if self.tasks.first_failing(&tasks).is_some() {
            return self.on_failed(member, stretch, tasks);
        }
        let Some((lease, progress)) = core.backlog.finish(now, tasks.end - running) else {
            return self.on_cut_short(member, stretch, tasks);
        };
        let (has_more, incarnation) = (!core.backlog.is_empty(), *incarnation);
        let asks = !has_more && !*is_pipelined;
        let content = Content::Report(Report { lease, progress, attempt: Some(attempt), work });
        self.send_up(Upward { member, incarnation, asks, content });
        self.draw(member, stretch, tasks);
        if has_more {
            self.prepare(member);
        }
    }

    /// Ends a chunk whose budget ran out at this very instant, which the backlog sees a tick later.
    #[cold]
    fn on_cut_short(&mut self, member: u32, stretch: Stretch, tasks: Range<u64>) {
        let (attempt, work) = (Some(stretch.attempt), self.tasks.work(tasks.clone()));
        let ended = self.core(member).backlog.finish(stretch.time_s.end.next_up(), 0);
        let report = ended.map(|(lease, progress)| Report { lease, progress, attempt, work });
        self.draw(member, stretch, tasks);
        self.say(member, self.must_ask(member), report.map_or(Content::Nothing, Content::Report));
        self.prepare(member);
    }

    /// The last task of a computation has failed, and the results before it are lost with it.
    #[cold]
    fn on_failed(&mut self, member: u32, stretch: Stretch, tasks: Range<u64>) {
        let (Stretch { lease, attempt, .. }, work) =
            (stretch.clone(), self.tasks.work(tasks.clone()));
        self.draw(member, stretch, tasks);
        self.world.record(Record::Wasted { attempt: Some(attempt), work });
        self.core(member).backlog.abandon();
        self.say(member, self.must_ask(member), Content::Failure(lease));
        self.prepare(member);
    }

    pub(super) fn on_budget_spent(&mut self, member: u32) {
        if let Some((running, _)) = self.catch_up(member) {
            self.stop_before(member, running + 1);
        }
    }

    fn on_cancel(&mut self, member: u32, lease: LeaseId) {
        let is_idle = matches!(self.core(member).state, State::Idle);
        let attempt = self.computation(member).filter(|it| it.lease == lease).map(|it| it.attempt);
        match attempt {
            // The core finished the chunk before the cancellation arrived.
            None if is_idle => {}
            None => self.core(member).backlog.cancel(lease),
            Some(_) if self.setting.ability >= Ability::Interrupt => {
                self.interrupt(member);
                self.core(member).backlog.abandon();
                if self.must_ask(member) {
                    self.ask(member);
                }
                self.prepare(member);
            }
            Some(attempt) => {
                self.world.record(Record::Cancelled(attempt));
                self.on_budget_spent(member);
                self.core(member).backlog.cancel(lease);
            }
        }
    }

    fn on_recall(&mut self, member: u32, within_s: f64) {
        let (caught_up, now) = (self.catch_up(member), self.world.now());
        let plain = |(lease, progress)| Report { lease, progress, attempt: None, work: 0.0 };
        let mut reports: Vec<_> =
            self.core(member).backlog.recall(now, within_s).into_iter().map(plain).collect();
        if let (Some((running, since)), Some(first)) = (caught_up, reports.first_mut()) {
            let Progress { done, keep, .. } = first.progress;
            self.stop_before(member, running + (keep - done));
            // The reported tasks count even if the rest is wasted, so the rest is a new attempt.
            let State::Computing(mut rest) = std::mem::take(&mut self.core(member).state) else {
                return;
            };
            if running > rest.tasks.start {
                self.draw(member, rest.until(since), rest.tasks.start..running);
                (first.attempt, first.work) =
                    (Some(rest.attempt), self.tasks.work(rest.tasks.start..running));
                (rest.tasks.start, rest.since, rest.attempt) = (running, since, self.attempts);
                self.attempts += 1;
            }
            self.core(member).state = State::Computing(rest);
        }
        if !reports.is_empty() {
            let bundle = self.bundles.insert(Bundle::Reports(reports));
            self.say(member, false, Content::Bundle(bundle));
        }
    }

    /// Tells the backlog which tasks are done by now. Returns the one that is running, and about
    /// when it began.
    fn catch_up(&mut self, member: u32) -> Option<(u64, f64)> {
        let (now, host) = (self.world.now(), self.layout.members[member as usize].host);
        let core = &mut self.members[member as usize].core;
        let State::Computing(it) = &mut core.state else { return None };
        let done_work =
            self.tasks.work(it.tasks.clone()) - self.world.engine.remaining(it.ticket)?;
        let running = self.tasks.reached(it.tasks.clone(), done_work).max(it.running);
        let into_task = (done_work - self.tasks.work(it.tasks.start..running)).max(0.0);
        let speed = self.world.engine.capacity(Resource::Host(host));
        let began_at = (now - into_task / speed).max(it.since).min(now);
        if running > it.running {
            core.backlog.finish(began_at, running - std::mem::replace(&mut it.running, running));
        }
        Some((running, began_at))
    }

    /// Shortens the computation so that it ends before the task `end`.
    fn stop_before(&mut self, member: u32, end: u64) {
        let host = self.layout.members[member as usize].host;
        let State::Computing(it) = &mut self.members[member as usize].core.state else { return };
        if end < it.tasks.end {
            let left = self.world.engine.cancel(it.ticket).unwrap_or(0.0)
                - self.tasks.work(end..it.tasks.end);
            it.ticket = self.world.engine.compute(host, left.max(0.0), Event::Computed(member));
            it.tasks.end = end;
        }
    }

    /// Stops a computation that is no longer wanted.
    pub(super) fn interrupt(&mut self, member: u32) {
        if let Some(attempt) = self.computation(member).map(|it| it.attempt) {
            self.world.record(Record::Cancelled(attempt));
        }
        self.abort(member);
    }

    /// Throws away what a core is computing.
    pub(super) fn abort(&mut self, member: u32) {
        match std::mem::take(&mut self.core(member).state) {
            State::Idle => {}
            State::Preparing(timer) => _ = self.world.engine.cancel(timer),
            State::Computing(lost) => {
                lost.budget.map(|timer| self.world.engine.cancel(timer));
                let left = self.world.engine.cancel(lost.ticket).unwrap_or(0.0);
                self.draw(member, lost.until(self.world.now()), lost.tasks.clone());
                let work = self.tasks.work(lost.tasks) - left;
                self.world.record(Record::Wasted { attempt: Some(lost.attempt), work });
            }
        }
    }

    /// Records the computing of `tasks`.
    #[inline(always)]
    fn draw(&mut self, member: u32, stretch: Stretch, tasks: Range<u64>) {
        if self.world.trace().is_none() {
            return self.world.record(Record::Computed(stretch.time_s));
        }
        self.draw_span(member, stretch, tasks);
    }

    #[cold]
    fn draw_span(&mut self, member: u32, it: Stretch, tasks: Range<u64>) {
        if let Role::Worker(row) = self.layout.members[member as usize].role {
            let label = self.label(tasks.start, tasks.end - tasks.start);
            let sizing = self.core(member).sizing(it.lease);
            record::computed(&mut self.world, row, it.time_s, it.attempt, label, sizing.as_ref());
        }
    }
}
