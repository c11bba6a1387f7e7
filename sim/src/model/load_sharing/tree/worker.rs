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
use gridsched_kernel::control::{Backlog, Dispatch};

use super::hub::{Content, Report, Upward};
use super::layout::Role;
use super::{Event, Run};
use crate::engine::Ticket;
use crate::model::load_sharing::record::{self, Sizing};
use crate::platform::Resource;
use crate::world::Record;

#[derive(Default)]
pub(super) struct Core {
    backlog: Backlog,
    state: State,
    /// In a trace, how the queued leases were sized.
    sizings: VecDeque<(LeaseId, Box<Sizing>)>,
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
    sizing: Option<Box<Sizing>>,
}

impl Core {
    #[inline(always)]
    pub(super) fn push(&mut self, now: f64, lease: &Lease, sizing: Option<Box<Sizing>>) {
        self.backlog.push(now, lease.id, lease.tasks(), lease.budget_s);
        if let Some(sizing) = sizing {
            self.sizings.push_back((lease.id, sizing));
        }
    }

    /// Also drops those of earlier leases, which were cancelled or given back.
    fn take_sizing(&mut self, lease: LeaseId) -> Option<Box<Sizing>> {
        let position = self.sizings.iter().position(|it| it.0 == lease)?;
        self.sizings.drain(..=position).next_back().map(|it| it.1)
    }
}

impl Run<'_> {
    #[inline]
    fn core(&mut self, member: u32) -> &mut Core {
        &mut self.members[member as usize].core
    }

    #[inline]
    fn computation(&mut self, member: u32) -> Option<&mut Computation> {
        let State::Computing(computation) = &mut self.core(member).state else { return None };
        Some(computation)
    }

    /// Whether it asks for each chunk as it starts the one before.
    #[inline]
    fn is_pipelined(&self, member: u32) -> bool {
        self.hubs[self.layout.members[member as usize].hub as usize].needs.pipeline
    }

    #[inline(always)]
    fn say(&mut self, member: u32, asks: bool, content: Content) {
        let incarnation = self.members[member as usize].incarnation;
        self.send_up(Upward { member, incarnation, asks, content });
    }

    pub(super) fn ask(&mut self, member: u32) {
        self.say(member, true, Content::Report(None));
    }

    #[inline]
    pub(super) fn tell_core(
        &mut self,
        member: u32,
        message: &Dispatch,
        sizing: Option<Box<Sizing>>,
    ) {
        let (now, host) = (self.world.now(), self.layout.members[member as usize].host);
        if let Dispatch::Run(lease) = message {
            self.core(member).push(now, lease, sizing);
            return self.prepare(member);
        }
        // A host that has stalled does not answer either.
        if self.setting.ability < Ability::Messages
            || self.world.engine.capacity(Resource::Host(host)) == 0.0
        {
            return;
        }
        match message {
            Dispatch::Cancel(lease) => self.on_cancel(member, lease.id),
            Dispatch::Recall(recall) => self.on_recall(member, recall.within_s),
            _ => {}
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

    /// From here on, the time counts as the chunk's own.
    #[inline(always)]
    pub(super) fn start_up(&mut self, member: u32) {
        let (now, startup_s) = (self.world.now(), self.setting.startup_s);
        if startup_s == 0.0 || self.core(member).backlog.start(now).is_none() {
            return self.compute(member);
        }
        let ticket = self.world.engine.after(startup_s, Event::StartedUp(member));
        self.core(member).state = State::Preparing(ticket);
    }

    #[inline]
    pub(super) fn compute(&mut self, member: u32) {
        let (since, host) = (self.world.now(), self.layout.members[member as usize].host);
        let startup_s = self.setting.startup_s;
        let core = self.core(member);
        core.state = State::Idle;
        let Some((lease, mut tasks)) = core.backlog.start(since) else { return self.ask(member) };
        let budget_s = (core.backlog.budget_s() - startup_s).max(0.0);
        let sizing = if core.sizings.is_empty() { None } else { core.take_sizing(lease) };
        tasks.end = self.tasks.first_failing(&tasks).map_or(tasks.end, |task| task + 1);
        let (engine, work) = (&mut self.world.engine, self.tasks.work(tasks.clone()));
        let ticket = engine.compute(host, work, Event::Computed(member));
        let budget =
            budget_s.is_finite().then(|| engine.after(budget_s, Event::BudgetSpent(member)));
        let (running, attempt) = (tasks.start, self.attempts);
        self.attempts += 1;
        self.core(member).state = State::Computing(Computation {
            lease,
            tasks,
            since,
            running,
            attempt,
            ticket,
            budget,
            sizing,
        });
        if self.is_pipelined(member) {
            self.ask(member);
        }
    }

    #[inline]
    pub(super) fn on_computed(&mut self, member: u32) {
        let (now, core) = (self.world.now(), self.core(member));
        let State::Computing(done) = std::mem::take(&mut core.state) else { return };
        if self.tasks.first_failing(&done.tasks).is_some() {
            return self.on_failed(member, done);
        }
        let core = self.core(member);
        let ended = core.backlog.finish(now, done.tasks.end - done.running);
        // A budget that ended with a task of no length has not quite run out.
        let ended = ended.or_else(|| core.backlog.finish(now.next_up(), 0));
        let asks = core.backlog.is_empty() && !self.is_pipelined(member);
        done.budget.map(|timer| self.world.engine.cancel(timer));
        self.draw(member, &done, done.tasks.end, now);
        let (attempt, work) = (Some(done.attempt), self.tasks.work(done.tasks));
        let report = ended.map(|(lease, progress)| Report { lease, progress, attempt, work });
        self.say(member, asks, Content::Report(report));
        self.prepare(member);
    }

    /// The last task of a computation has failed, and the results before it are lost with it.
    #[cold]
    fn on_failed(&mut self, member: u32, failed: Computation) {
        failed.budget.map(|timer| self.world.engine.cancel(timer));
        self.draw(member, &failed, failed.tasks.end, self.world.now());
        let work = self.tasks.work(failed.tasks);
        self.world.record(Record::Wasted { attempt: Some(failed.attempt), work });
        self.core(member).backlog.abandon();
        let asks = self.core(member).backlog.is_empty() && !self.is_pipelined(member);
        self.say(member, asks, Content::Failure(failed.lease));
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
            // Its request may have crossed a chunk that it has finished since.
            None if is_idle => {}
            None => self.core(member).backlog.cancel(lease),
            Some(_) if self.setting.ability >= Ability::Interrupt => {
                self.interrupt(member);
                self.core(member).backlog.abandon();
                if self.core(member).backlog.is_empty() && !self.is_pipelined(member) {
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
            // What is reported now has a fate of its own, so the rest is a new attempt.
            let State::Computing(mut rest) = std::mem::take(&mut self.core(member).state) else {
                return;
            };
            if running > rest.tasks.start {
                self.draw(member, &rest, running, since);
                (first.attempt, first.work) =
                    (Some(rest.attempt), self.tasks.work(rest.tasks.start..running));
                (rest.tasks.start, rest.since, rest.attempt) = (running, since, self.attempts);
                self.attempts += 1;
            }
            self.core(member).state = State::Computing(rest);
        }
        if !reports.is_empty() {
            self.say(member, false, Content::Reports(reports));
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
                self.draw(member, &lost, lost.tasks.end, self.world.now());
                let work = self.tasks.work(lost.tasks) - left;
                self.world.record(Record::Wasted { attempt: Some(lost.attempt), work });
            }
        }
    }

    /// Records the computing of the tasks before `end`.
    #[inline(always)]
    fn draw(&mut self, member: u32, it: &Computation, end: u64, until: f64) {
        if let Role::Worker(row) = self.layout.members[member as usize].role {
            let label = self.label(it.tasks.start, end - it.tasks.start);
            record::computed(
                &mut self.world,
                row,
                it.since..until,
                it.attempt,
                label,
                it.sizing.as_deref(),
            );
        }
    }
}
