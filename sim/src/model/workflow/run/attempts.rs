//! Attempts at tasks, and what each class of fault does to them.
//!
//! ```text
//! start -> [restoring] -> computing <-> saving
//!                            |
//!                            +-> a result, an error, or silence and then one of the two
//! ```

use super::catalog::State;
use super::data::Output;
use super::execution::Execution;
use super::{Event, Happening, World};
use crate::base::trace::{Activity, Fact};
use crate::engine::Ticket;
use crate::model::workflow::faults::Fault;
use crate::model::workflow::spec::Class;
use crate::platform::HostId;

/// A task saves no more often than this, however short the interval.
const MAX_SAVES: f64 = 1000.0;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Phase {
    Restoring,
    /// Up to this fraction of the task.
    Computing(f64),
    Saving,
    /// Making no headway until the timeout.
    Crawling,
}

#[derive(Debug)]
pub(super) struct Attempt {
    pub(super) task: u32,
    fault: Option<Fault>,
    started: f64,
    /// For its spans in the trace.
    facts: Vec<Fact>,
    /// The actual seconds of the whole task here, at the host's nominal speed.
    seconds: f64,
    phase: Phase,
    ticket: Option<Ticket>,
    since: f64,
    /// The fraction done before this phase, and the fraction at which the attempt ends.
    done: f64,
    goal: f64,
    /// The fraction at which it last saved or was restored, and the work since.
    saved_to: f64,
    unsaved: Effort,
    is_tainted: bool,
}

/// Work that may yet be used, and its spans in the trace.
#[derive(Debug, Default)]
struct Effort {
    work: f64,
    spans: Vec<usize>,
}

/// An attempt that has computed its result and left its processor, but not been heard from.
#[derive(Debug)]
pub(super) struct Silence {
    processor: u32,
    ticket: Ticket,
    attempt: Attempt,
}

impl Execution<'_> {
    /// Tells apart all attempts of all executions, for their random streams.
    fn attempt_key(&self, task: u32) -> u64 {
        u64::from(task) << 32
            | u64::from(self.number) << 24
            | u64::from(self.tasks[task as usize].attempts)
    }

    /// The fault that the next attempt at `task` will meet.
    pub(super) fn next_fault(&self, world: &World, task: u32) -> Option<Fault> {
        let (faults, state) = (&world.model.faults, &self.tasks[task as usize]);
        if !world.policy.has_faults || state.is_substitute {
            return None;
        }
        let allowed = (faults.spec.max_at_once.0 * self.tasks.len() as f64 * (1.0 + 1e-9)) as u32;
        let troubled = self.catalog.count(State::Error) + self.doomed;
        let has_room = troubled < allowed || (troubled == 0 && faults.spec.max_at_once.0 > 0.0);
        let forced = faults.forced(task, state.attempts).filter(|_| self.number == 0);
        forced.or_else(|| faults.random(world.streams, self.attempt_key(task)).filter(|_| has_room))
    }

    /// Takes `task` from the queue of `processor` as a new attempt, and returns the facts about it.
    fn submit(&mut self, world: &mut World, task: u32, processor: u32) -> Vec<Fact> {
        self.dequeue(task, processor);
        self.tasks[task as usize].attempts += 1;
        world.ledger.submissions += 1;
        self.record_attempt(task)
    }

    /// An attempt that fails before it can run.
    pub(super) fn refuse(&mut self, world: &mut World, task: u32, processor: u32, class: Class) {
        let facts = self.submit(world, task, processor);
        let (now, model) = (world.now(), world.model);
        world.ledger.span(
            processor,
            now..now,
            Activity::Lost,
            &model.tasks.ids[task as usize],
            &facts,
        );
        self.note_error(world, task, processor, class);
    }

    pub(super) fn start(&mut self, world: &mut World, task: u32, processor: u32) {
        // A network fault that is still pending found no transfer to strike.
        let fault = self.next_fault(world, task).filter(|fault| fault.class != Class::Network);
        let state = &mut self.tasks[task as usize];
        if fault.is_some_and(|fault| fault.class == Class::Interaction) {
            state.mismatched.push(processor);
        }
        if state.mismatched.contains(&processor) {
            return self.refuse(world, task, processor, Class::Interaction);
        }
        if fault.is_some_and(|fault| fault.class == Class::Timing && !fault.times_out) {
            return self.refuse(world, task, processor, Class::Timing);
        }

        let (now, host, saved) = (world.now(), world.host(processor), state.saved);
        let estimate_s = self.estimate_s(world, task, processor);
        let seconds = estimate_s * noise(world, self.attempt_key(task));
        let facts = self.submit(world, task, processor);
        let goal = match fault {
            Some(Fault {
                class: Class::Crash | Class::Physical | Class::LifeCycle, at, ..
            }) => saved + at * (1.0 - saved),
            _ => 1.0,
        };
        let mut attempt = Attempt {
            task,
            fault,
            started: now,
            facts,
            seconds,
            phase: Phase::Restoring,
            ticket: None,
            since: now,
            done: saved,
            goal,
            saved_to: saved,
            unsaved: Effort::default(),
            is_tainted: self.has_tainted_input(world, task, host),
        };
        let event = self.event(Happening::Phase(processor));
        match world.policy.recovery.checkpoint {
            _ if fault.is_some_and(|fault| fault.class == Class::Timing) => {
                attempt.phase = Phase::Crawling;
                attempt.ticket = Some(
                    world.engine.after(world.model.monitor.timeout_factor * estimate_s, event),
                );
            }
            Some(checkpoint) if saved > 0.0 => {
                attempt.ticket = Some(world.send(HostId(0), host, checkpoint.bytes.0, event))
            }
            _ => attempt.compute(world, host, event),
        }
        if self.catalog.state(task) == State::Submitted {
            self.catalog.set(task, State::Running);
            self.note_start(task, processor, now, now + estimate_s * (1.0 - saved));
        }
        self.doomed += u32::from(attempt.is_doomed());
        self.tasks[task as usize].running_on.push(processor);
        self.processors[processor as usize].attempt = Some(attempt);
        world.ledger.busy_processors += 1;
    }

    pub(super) fn end_phase(&mut self, world: &mut World, processor: u32) {
        let Some(mut attempt) = self.processors[processor as usize].attempt.take() else { return };
        let (host, event) = (world.host(processor), self.event(Happening::Phase(processor)));
        attempt.record_phase(world, processor, 0.0);
        match attempt.phase {
            Phase::Crawling => return self.conclude(world, processor, attempt),
            Phase::Computing(_) if attempt.done >= attempt.goal => {
                return self.conclude(world, processor, attempt);
            }
            Phase::Computing(_) => {
                let pause_s =
                    world.policy.recovery.checkpoint.map_or(0.0, |checkpoint| checkpoint.pause.0);
                (attempt.phase, attempt.ticket) =
                    (Phase::Saving, Some(world.engine.after(pause_s, event)));
            }
            Phase::Saving => {
                self.save(&mut attempt);
                attempt.compute(world, host, event);
            }
            Phase::Restoring => attempt.compute(world, host, event),
        }
        self.processors[processor as usize].attempt = Some(attempt);
    }

    /// The state of an attempt that is computing nonsense is of no use to the next.
    fn save(&mut self, attempt: &mut Attempt) {
        let state = &mut self.tasks[attempt.task as usize];
        let is_sound =
            !attempt.fault.is_some_and(|f| matches!(f.class, Class::Response | Class::Byzantine));
        if is_sound && attempt.done > state.saved {
            // Another copy may have saved part of the same stretch.
            let whole = attempt.unsaved.work / (attempt.done - attempt.saved_to);
            state.used_work += whole * (attempt.done - state.saved);
            state.used_spans.append(&mut attempt.unsaved.spans);
            (state.saved, attempt.saved_to, attempt.unsaved.work) =
                (attempt.done, attempt.done, 0.0);
        }
    }

    fn vacate(&mut self, world: &mut World, processor: u32, attempt: &Attempt) {
        self.tasks[attempt.task as usize].running_on.retain(|&other| other != processor);
        self.stirred.push(processor);
        world.ledger.busy_processors -= 1;
        world.ledger.busy_s += world.now() - attempt.started;
    }

    /// The attempt has computed all that it was going to.
    fn conclude(&mut self, world: &mut World, processor: u32, attempt: Attempt) {
        self.vacate(world, processor, &attempt);
        let (task, host, spec) = (attempt.task, world.host(processor), &world.model.faults.spec);
        match attempt.fault {
            Some(Fault { class: Class::Omission, times_out, .. }) => {
                let timeout_s =
                    world.model.monitor.timeout_factor * self.estimate_s(world, task, processor);
                let due = if times_out {
                    attempt.started + timeout_s
                } else {
                    world.now() + spec.notice_delay.0
                };
                let ticket =
                    world.engine.at(due, self.event(Happening::Notice { task, processor }));
                return self.tasks[task as usize].silences.push(Silence {
                    processor,
                    ticket,
                    attempt,
                });
            }
            Some(Fault { class: Class::Physical, .. }) => {
                world.struck.push(host);
                if !spec.permanent {
                    world.engine.after(spec.downtime.0, Event::Repaired(host));
                }
            }
            Some(Fault { class: Class::LifeCycle, .. }) => {
                let (now, renewed_at) = (world.now(), world.now() + spec.renewal.0);
                self.processors[processor as usize].renewed_at = renewed_at;
                world.engine.at(renewed_at, self.event(Happening::Renewed(processor)));
                self.lapses.push((processor, now..renewed_at));
            }
            _ => {}
        }
        self.report(world, processor, attempt);
    }

    pub(super) fn end_silence(&mut self, world: &mut World, task: u32, processor: u32) {
        let silences = &mut self.tasks[task as usize].silences;
        if let Some(place) = silences.iter().position(|silence| silence.processor == processor) {
            let Silence { attempt, .. } = silences.remove(place);
            self.report(world, processor, attempt);
        }
    }

    /// The catalog learns how an attempt ended.
    fn report(&mut self, world: &mut World, processor: u32, attempt: Attempt) {
        let (task, quorum) = (attempt.task, world.policy.recovery.quorum);
        let is_wrong = attempt.fault.is_some_and(|fault| fault.class == Class::Byzantine);
        // A wrong result agrees with no other, so a vote finds it out.
        if let Some(fault) =
            attempt.fault.filter(|_| attempt.is_doomed() || (is_wrong && quorum > 1))
        {
            self.abandon(world, attempt, Activity::Lost);
            return self.note_error(world, task, processor, fault.class);
        }
        let state = &mut self.tasks[task as usize];
        state.votes += 1;
        if state.votes < quorum {
            self.abandon(world, attempt, Activity::Cancelled);
            return self.check_copies(world, task);
        }
        let rest = (1.0 - state.saved) / (1.0 - attempt.saved_to);
        state.used_work += attempt.unsaved.work * rest;
        state.used_spans.extend(attempt.unsaved.spans);
        state.is_tainted = attempt.is_tainted || is_wrong;
        self.note_end(task, processor, attempt.started, world.now());
        self.finish(world, task, Output::At(world.host(processor)));
    }

    pub(super) fn finish(&mut self, world: &mut World, task: u32, output: Output) {
        self.cancel_copies(world, task);
        self.stop_needless_transfers(world, task);
        self.catalog.set(task, State::Finished);
        self.tasks[task as usize].output = output;
        world.engine.note_progress();
        for &edge in world.graph.edges_out_of(task) {
            self.fetch(world, edge);
        }
    }

    /// Ends every attempt at `task`, whether queued, running or silent.
    pub(super) fn cancel_copies(&mut self, world: &mut World, task: u32) {
        self.dequeue_all(task);
        while let Some(&processor) = self.tasks[task as usize].running_on.last() {
            self.interrupt(world, processor, Activity::Cancelled);
        }
        for silence in std::mem::take(&mut self.tasks[task as usize].silences) {
            world.engine.cancel(silence.ticket);
            self.abandon(world, silence.attempt, Activity::Cancelled);
        }
    }

    /// Stops the attempt on `processor`, and returns its task.
    pub(super) fn interrupt(
        &mut self,
        world: &mut World,
        processor: u32,
        fate: Activity,
    ) -> Option<u32> {
        let mut attempt = self.processors[processor as usize].attempt.take()?;
        let left = attempt.ticket.and_then(|ticket| world.engine.cancel(ticket));
        attempt.record_phase(world, processor, left.unwrap_or(0.0));
        self.vacate(world, processor, &attempt);
        let task = attempt.task;
        self.abandon(world, attempt, fate);
        Some(task)
    }

    /// The results that wait at `host` for their notices to arrive are lost with it.
    pub(super) fn lose_silences(&mut self, world: &mut World, host: HostId) {
        for task in 0..self.tasks.len() {
            let is_hit = |silence: &Silence| world.model.machines.host(silence.processor) == host;
            while let Some(place) = self.tasks[task].silences.iter().position(is_hit) {
                let Silence { processor, ticket, attempt } =
                    self.tasks[task].silences.remove(place);
                world.engine.cancel(ticket);
                self.abandon(world, attempt, Activity::Lost);
                self.note_error(world, task as u32, processor, Class::Physical);
            }
        }
    }

    fn abandon(&mut self, world: &mut World, attempt: Attempt, fate: Activity) {
        self.doomed -= u32::from(attempt.is_doomed());
        world.ledger.revoke(attempt.unsaved.spans, fate);
    }

    /// What was done for `task` will not be used after all.
    pub(super) fn discard_work(&mut self, world: &mut World, task: u32, fate: Activity) {
        let state = &mut self.tasks[task as usize];
        (state.saved, state.used_work, state.votes) = (0.0, 0.0, 0);
        world.ledger.revoke(state.used_spans.drain(..), fate);
    }
}

impl Attempt {
    fn is_doomed(&self) -> bool {
        self.fault.is_some_and(|fault| match fault.class {
            Class::Byzantine => false,
            Class::Omission => fault.times_out,
            _ => true,
        })
    }

    /// Computes up to the next checkpoint, or to the goal.
    fn compute(&mut self, world: &mut World, host: HostId, event: Event) {
        let interval_s = world.policy.recovery.checkpoint.map_or(f64::INFINITY, |c| c.interval.0);
        let next = self.done + (interval_s / self.seconds).max(1.0 / MAX_SAVES);
        let until = if next < self.goal * (1.0 - 1e-9) { next } else { self.goal };
        let work = (until - self.done) * self.seconds * world.engine.nominal_speed(host);
        (self.phase, self.ticket) =
            (Phase::Computing(until), Some(world.engine.compute(host, work, event)));
    }

    /// Books the phase that ends now, with `left` of the engine's work undone.
    fn record_phase(&mut self, world: &mut World, processor: u32, left: f64) {
        let (time, model) = (self.since..world.now(), world.model);
        // With a table of run times, work is counted in seconds.
        let speed =
            if model.tasks.table.is_some() { 1.0 } else { world.speeds[processor as usize] };
        let (activity, seconds) = match self.phase {
            Phase::Computing(until) => {
                let whole_s = (until - std::mem::replace(&mut self.done, until)) * self.seconds;
                (
                    Activity::Compute,
                    whole_s - left / world.engine.nominal_speed(world.host(processor)),
                )
            }
            Phase::Crawling => (Activity::Compute, time.end - time.start),
            Phase::Restoring | Phase::Saving => (Activity::Overhead, 0.0),
        };
        self.since = time.end;
        self.unsaved.work += seconds * speed;
        world.ledger.work += seconds * speed;
        if activity == Activity::Compute || time.start < time.end {
            let span = world.ledger.span(
                processor,
                time,
                activity,
                &model.tasks.ids[self.task as usize],
                &self.facts,
            );
            self.unsaved.spans.extend(span.filter(|_| activity == Activity::Compute));
        }
    }
}

/// Actual over estimated run time: log-normal, with mean 1.
fn noise(world: &World, key: u64) -> f64 {
    if world.model.tasks.noise == 0.0 {
        return 1.0;
    }
    let variance = libm::log1p(world.model.tasks.noise * world.model.tasks.noise);
    libm::exp(variance.sqrt() * world.streams.stream("run times", key).normal() - variance / 2.0)
}
