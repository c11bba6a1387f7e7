//! What happens to an attempt at a task, and what each class of fault does to it.
//!
//! ```text
//! [waiting] -> [reading] -> [restoring] -> computing <-> saving
//!     |                                        |
//!     `-> crawling                             `-> [writing] -> a result or an error,
//!                                                               at once or after a delay
//! ```

use std::ops::Range;

use gridsched_kernel::control::coordinator::{Attempt, ErrorClass, Event, TaskInfo, TaskState};

use super::{BUSY, Conditions, ERRORS, Happening, Run, SUBMISSIONS, WORK};
use crate::base::trace::{Activity, Fact};
use crate::engine::Ticket;
use crate::model::workflow::faults::Fault;
use crate::model::workflow::spec::Class;
use crate::platform::HostId;
use crate::world::{Record, Span};

/// A task saves no more often than this, however short the interval.
const MAX_SAVES: f64 = 1000.0;

/// The digest of every correct result.
const SOUND: u64 = 0;

/// What has been done for one task.
#[derive(Debug, Clone, Default)]
pub(super) struct TaskWork {
    /// The work behind its checkpoint or its result.
    pub(super) used_work: f64,
    pub(super) is_tainted: bool,
    /// How long its accepted attempt waited and ran, and when that ended.
    pub(super) wait_s: f64,
    pub(super) run_s: f64,
    end_s: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Phase {
    /// For the engine to submit it, and then for the task delay.
    Waiting,
    Reading,
    Restoring,
    /// Up to this fraction of the task.
    Computing(f64),
    Saving,
    Writing,
    /// Making no progress until the timeout.
    Crawling,
    /// It has released its cores.
    Exited,
}

/// An attempt whose outcome the coordinator has not settled.
#[derive(Debug)]
pub(super) struct Job {
    attempt: Attempt,
    processor: u32,
    cores: u32,
    /// In a trace, the cores that it is drawn on, and the facts for its spans.
    lanes: Vec<u32>,
    facts: Vec<Fact>,
    fault: Option<Fault>,
    is_tainted: bool,
    /// The actual seconds of the whole task here, at the host's nominal speed.
    seconds: f64,
    /// When it stopped waiting.
    started: Option<f64>,
    /// From its start until it released its cores.
    ran: Range<f64>,
    phase: Phase,
    ticket: Option<Ticket>,
    since: f64,
    /// The fraction done before this phase, and the fraction at which the attempt ends.
    done: f64,
    goal: f64,
    /// The fraction done at its last checkpoint or restore. The next fields are the work since
    /// then, and the id of that period of computing.
    saved_to: f64,
    unsaved_work: f64,
    stretch: u64,
}

impl Job {
    fn class(&self) -> Option<Class> {
        self.fault.map(|fault| fault.class)
    }

    /// Whether the coordinator will see it fail, even without a vote.
    fn will_fail(&self) -> bool {
        self.fault.is_some_and(|fault| match fault.class {
            Class::Byzantine => false,
            Class::Omission => fault.times_out,
            _ => true,
        })
    }
}

impl Run<'_> {
    pub(super) fn task(&self, execution: u32, task: u32) -> TaskInfo {
        self.coordinator.task(execution, task).expect("the task exists")
    }

    fn work_of(&mut self, attempt: Attempt) -> &mut TaskWork {
        &mut self.executions[attempt.execution as usize].tasks[attempt.task as usize]
    }

    /// The fault that an attempt meets.
    pub(super) fn fault_of(&self, attempt: Attempt) -> Option<Fault> {
        let (faults, Attempt { execution, task, number }) = (self.conditions.faults?, attempt);
        let forced = faults.forced(task, number).filter(|_| execution == 0);
        let random = || {
            let fault = faults.random(self.conditions.streams, stream_key(attempt))?;
            let (state, share) = (&self.executions[execution as usize], faults.spec.max_at_once.0);
            let allowed = (share * state.tasks.len() as f64 * (1.0 + 1e-9)) as u32;
            let failing = self.coordinator.count(execution, TaskState::Error) + state.failing;
            (failing < allowed || (failing == 0 && share > 0.0)).then_some(fault)
        };
        forced.or_else(random).filter(|_| !self.task(execution, task).is_substitute)
    }

    /// Books an attempt that fails before it can run.
    pub(super) fn record_refusal(&mut self, attempt: Attempt, processor: u32) {
        self.world.measure(SUBMISSIONS, 1.0);
        self.world.measure(ERRORS, 1.0);
        if self.world.trace().is_some() {
            let (facts, now) = (self.log_attempt(attempt), self.world.now());
            let id = &self.conditions.ids[attempt.task as usize];
            self.draw(processor, now..now, Activity::Lost, id, &facts);
        }
    }

    pub(super) fn submit(&mut self, attempt: Attempt, processor: u32, estimate_s: f64) {
        let TaskInfo { saved, is_substitute, .. } = self.task(attempt.execution, attempt.task);
        // A network fault that is still pending found no transfer to strike.
        let fault = self.fault_of(attempt).filter(|fault| fault.class != Class::Network);
        let incompatible = &mut self.executions[attempt.execution as usize].incompatible;
        let pair = (attempt.task, processor);
        incompatible.extend(fault.filter(|it| it.class == Class::Interaction).map(|_| pair));
        let refusal = match fault {
            _ if incompatible.contains(&pair) && !is_substitute => Some(ErrorClass::Interaction),
            Some(Fault { class: Class::Timing, times_out: false, .. }) => Some(ErrorClass::Timing),
            _ => None,
        };
        if let Some(class) = refusal {
            self.record_refusal(attempt, processor);
            return self.tell(Event::Failed { attempt, class });
        }

        self.world.measure(SUBMISSIONS, 1.0);
        let (Conditions { problem, overheads, .. }, now) = (self.conditions, self.world.now());
        let nominal_s = problem.problem().costs().seconds(attempt.task, processor);
        let cores = problem.data().cores.get(attempt.task as usize).copied().unwrap_or(1);
        let is_tainted = |source: &Attempt| self.tainted.contains(source);
        let is_tainted =
            !self.tainted.is_empty() && self.coordinator.sources(attempt).iter().any(is_tainted);
        let mut job = Box::new(Job {
            attempt,
            processor,
            cores,
            lanes: self.take_lanes(processor, cores),
            facts: self.log_attempt(attempt),
            fault,
            is_tainted,
            seconds: nominal_s.filter(|_| !is_substitute).unwrap_or(estimate_s)
                * self.noise(attempt),
            started: None,
            ran: now..now,
            phase: Phase::Waiting,
            ticket: None,
            since: now,
            done: saved,
            goal: match fault {
                Some(Fault {
                    class: Class::Crash | Class::Physical | Class::LifeCycle,
                    at,
                    ..
                }) => saved + at * (1.0 - saved),
                _ => 1.0,
            },
            saved_to: saved,
            unsaved_work: 0.0,
            stretch: self.new_stretch(),
        });
        self.executions[attempt.execution as usize].failing += u32::from(job.will_fail());
        self.submitted_by = self.submitted_by.max(now) + overheads.engine.submit_time.0;
        let start = self.submitted_by + overheads.engine.task_delay.0;
        if start > now {
            job.ticket = Some(self.world.engine.at(start, Happening::PhaseEnded(attempt)));
        } else {
            self.start(&mut job);
        }
        self.jobs.insert(attempt, job);
    }

    /// Actual over estimated run time: log-normal, with mean 1.
    fn noise(&self, attempt: Attempt) -> f64 {
        let Conditions { noise, streams, .. } = self.conditions;
        if noise == 0.0 {
            return 1.0;
        }
        let variance = libm::log1p(noise * noise);
        let normal = streams.stream("run times", stream_key(attempt)).normal();
        libm::exp(variance.sqrt() * normal - variance / 2.0)
    }

    /// In a trace, the first free cores from `processor` on.
    fn take_lanes(&mut self, processor: u32, cores: u32) -> Vec<u32> {
        let lanes = (0..).zip(&mut self.is_lane_taken).skip(processor as usize);
        let taken = lanes.filter_map(|(lane, it)| (!std::mem::replace(it, true)).then_some(lane));
        taken.take(cores as usize).collect()
    }

    fn new_stretch(&mut self) -> u64 {
        self.stretches += 1;
        self.stretches - 1
    }

    fn start(&mut self, job: &mut Job) {
        let attempt = job.attempt;
        job.started = Some(self.world.now());
        self.busy_cores += job.cores;
        self.tell(Event::Started(attempt));
        if job.class() == Some(Class::Timing) {
            job.phase = Phase::Crawling;
            self.tell(Event::Unresponsive { attempt, class: ErrorClass::Timing });
        } else if !self.use_storage(job, Phase::Reading) {
            self.restore(job);
        }
    }

    /// The bytes that the task moves in a phase of reading or writing.
    fn stored_bytes(&self, job: &Job, phase: Phase) -> f64 {
        let files = self.conditions.files.get(job.attempt.task as usize);
        files.map_or(0.0, |files| if phase == Phase::Reading { files.read } else { files.written })
    }

    /// Begins reading or writing, unless there is nothing to move.
    fn use_storage(&mut self, job: &mut Job, phase: Phase) -> bool {
        let bytes = self.stored_bytes(job, phase);
        let Some(storage) = self.conditions.overheads.storage.filter(|_| bytes > 0.0) else {
            return false;
        };
        let host = self.conditions.host(job.processor);
        let gateway = storage.gateway().unwrap_or(host);
        let ends = if phase == Phase::Reading { [gateway, host] } else { [host, gateway] };
        let ticket = self.send(ends, Some(storage.link), bytes, Happening::PhaseEnded(job.attempt));
        (job.phase, job.ticket) = (phase, Some(ticket));
        true
    }

    fn restore(&mut self, job: &mut Job) {
        let Some(checkpoint) = self.conditions.checkpoint.filter(|_| job.done > 0.0) else {
            return self.compute(job);
        };
        let ends = [HostId(0), self.conditions.host(job.processor)];
        let ticket = self.send(ends, None, checkpoint.bytes.0, Happening::PhaseEnded(job.attempt));
        (job.phase, job.ticket) = (Phase::Restoring, Some(ticket));
    }

    /// Computes up to the next checkpoint, or to the goal.
    fn compute(&mut self, job: &mut Job) {
        let interval_s = self.conditions.checkpoint.map_or(f64::INFINITY, |it| it.interval.0);
        let next = job.done + (interval_s / job.seconds).max(1.0 / MAX_SAVES);
        let until = if next < job.goal * (1.0 - 1e-9) { next } else { job.goal };
        let (engine, host) = (&mut self.world.engine, self.conditions.host(job.processor));
        let work = (until - job.done) * job.seconds * engine.nominal_speed(host);
        let ticket = engine.compute(host, work, Happening::PhaseEnded(job.attempt));
        (job.phase, job.ticket) = (Phase::Computing(until), Some(ticket));
    }

    pub(super) fn end_phase(&mut self, attempt: Attempt) {
        let Some(mut job) = self.jobs.remove(&attempt) else { return };
        job.ticket = None;
        self.record_phase(&mut job, 0.0);
        match job.phase {
            Phase::Waiting => self.start(&mut job),
            Phase::Reading => self.restore(&mut job),
            Phase::Restoring => self.compute(&mut job),
            Phase::Computing(_) if job.done < job.goal => {
                let pause_s = self.conditions.checkpoint.map_or(0.0, |it| it.pause.0);
                let ticket = self.world.engine.after(pause_s, Happening::PhaseEnded(attempt));
                (job.phase, job.ticket) = (Phase::Saving, Some(ticket));
            }
            Phase::Saving => {
                self.save(&mut job);
                self.compute(&mut job);
            }
            Phase::Computing(_) => {
                let has_output = !job.will_fail() || job.class() == Some(Class::Omission);
                if !(has_output && self.use_storage(&mut job, Phase::Writing)) {
                    return self.conclude(job);
                }
            }
            Phase::Writing | Phase::Crawling => return self.conclude(job),
            Phase::Exited => return self.report(job),
        }
        self.jobs.insert(attempt, job);
    }

    /// Takes a checkpoint. One from an attempt with a response or Byzantine fault is useless, and
    /// is not kept.
    fn save(&mut self, job: &mut Job) {
        let (attempt, fraction) = (job.attempt, job.done);
        let saved = self.task(attempt.execution, attempt.task).saved;
        if !matches!(job.class(), Some(Class::Response | Class::Byzantine)) && fraction > saved {
            // Another copy may have saved part of the same stretch.
            let whole = job.unsaved_work / (fraction - job.saved_to);
            self.use_work(job, whole * (fraction - saved));
            (job.saved_to, job.unsaved_work, job.stretch) = (fraction, 0.0, self.new_stretch());
            self.tell(Event::Saved { attempt, fraction });
        }
    }

    fn use_work(&mut self, job: &Job, work: f64) {
        self.work_of(job.attempt).used_work += work;
        if self.world.trace().is_some() {
            let stretches = &mut self.executions[job.attempt.execution as usize].used_stretches;
            stretches.entry(job.attempt.task).or_default().push(job.stretch);
        }
    }

    fn exit(&mut self, job: &mut Job) {
        job.phase = Phase::Exited;
        job.lanes.drain(..).for_each(|lane| self.is_lane_taken[lane as usize] = false);
        if let Some(started) = job.started.take() {
            job.ran = started..self.world.now();
            self.busy_cores -= job.cores;
            self.world.measure(BUSY, (self.world.now() - started) * f64::from(job.cores));
        }
    }

    /// Ends an attempt that has reached its goal: the task's end, or the point of its fault.
    fn conclude(&mut self, mut job: Box<Job>) {
        self.exit(&mut job);
        let Some((fault, faults)) = job.fault.zip(self.conditions.faults) else {
            return self.report(job);
        };
        let (attempt, processor) = (job.attempt, job.processor);
        let (spec, now) = (&faults.spec, self.world.now());
        match fault.class {
            Class::Omission => {
                self.tell(Event::Exited(attempt));
                if fault.times_out {
                    self.tell(Event::Unresponsive { attempt, class: ErrorClass::Omission });
                } else {
                    let notice = Happening::PhaseEnded(attempt);
                    job.ticket = Some(self.world.engine.after(spec.notice_delay.0, notice));
                }
                self.jobs.insert(attempt, job);
                return;
            }
            Class::Physical => {
                let host = self.conditions.host(processor);
                self.world.fail(host);
                if !spec.permanent {
                    self.world.engine.after(spec.downtime.0, Happening::Repaired(host));
                }
            }
            Class::LifeCycle => {
                let until = now + spec.renewal.0;
                self.executions[attempt.execution as usize]
                    .suspensions
                    .push((processor, now..until));
                self.tell(Event::Suspended { processor, until });
            }
            _ => {}
        }
        self.report(job);
    }

    /// The coordinator learns how an attempt ended.
    fn report(&mut self, job: Box<Job>) {
        let (attempt, is_wrong) = (job.attempt, job.class() == Some(Class::Byzantine));
        // A wrong result agrees with no other, so a vote finds it out.
        if let Some(class) = job.class().filter(|_| job.will_fail() || (is_wrong && self.votes)) {
            self.abandon(&job, true);
            return self.tell(Event::Failed { attempt, class: class.into() });
        }
        if job.is_tainted || is_wrong {
            self.tainted.insert(attempt);
        }
        self.jobs.insert(attempt, job);
        self.tell(Event::Finished { attempt, digest: SOUND });
    }

    pub(super) fn accept(&mut self, attempt: Attempt) {
        let Some(job) = self.jobs.remove(&attempt) else { return };
        let saved = self.task(attempt.execution, attempt.task).saved;
        self.use_work(&job, job.unsaved_work * ((1.0 - saved) / (1.0 - job.saved_to)));
        let problem = self.conditions.problem.problem();
        let tasks = &mut self.executions[attempt.execution as usize].tasks;
        let ends = problem.graph().inputs(attempt.task).map(|edge| tasks[edge.from as usize].end_s);
        let ready_s = ends.fold(problem.release(attempt.task), f64::max);
        let (task, Range { start, end }) = (&mut tasks[attempt.task as usize], job.ran);
        (task.wait_s, task.run_s, task.end_s) = ((start - ready_s).max(0.0), end - start, end);
        task.is_tainted = self.tainted.contains(&attempt);
        self.world.note_progress();
    }

    pub(super) fn cancel(&mut self, attempt: Attempt, is_error: bool) {
        let Some(mut job) = self.jobs.remove(&attempt) else { return };
        let left = job.ticket.and_then(|ticket| self.world.engine.cancel(ticket));
        self.record_phase(&mut job, left.unwrap_or(0.0));
        self.exit(&mut job);
        self.abandon(&job, is_error);
    }

    fn abandon(&mut self, job: &Job, is_error: bool) {
        self.executions[job.attempt.execution as usize].failing -= u32::from(job.will_fail());
        if is_error {
            self.world.measure(ERRORS, 1.0);
        }
        self.mark_wasted(job.stretch, is_error);
    }

    /// Marks a task's work so far as wasted.
    pub(super) fn discard(&mut self, execution: u32, task: u32, is_error: bool) {
        let execution = &mut self.executions[execution as usize];
        execution.tasks[task as usize] = TaskWork::default();
        for stretch in execution.used_stretches.remove(&task).unwrap_or_default() {
            self.mark_wasted(stretch, is_error);
        }
    }

    /// Marks a period of computing as wasted, without an amount. Copies may share a checkpoint, so
    /// waste is computed at the end, as all work less the work that was used.
    fn mark_wasted(&mut self, stretch: u64, is_error: bool) {
        if !is_error {
            self.world.record(Record::Cancelled(stretch));
        }
        self.world.record(Record::Wasted { attempt: Some(stretch), work: 0.0 });
    }

    /// Records the phase that ends now. `left` is the work that the simulation engine had yet to do
    /// for it.
    fn record_phase(&mut self, job: &mut Job, left: f64) {
        let time_s = std::mem::replace(&mut job.since, self.world.now())..self.world.now();
        let (activity, seconds) = match job.phase {
            Phase::Computing(until) => {
                let whole_s = (until - std::mem::replace(&mut job.done, until)) * job.seconds;
                let speed = self.world.engine.nominal_speed(self.conditions.host(job.processor));
                (Activity::Compute, whole_s - left / speed)
            }
            Phase::Crawling => (Activity::Compute, time_s.end - time_s.start),
            Phase::Waiting | Phase::Restoring | Phase::Saving => (Activity::Overhead, 0.0),
            Phase::Reading | Phase::Writing => (Activity::Transfer, 0.0),
            Phase::Exited => return,
        };
        // With a table of run times, work is counted in seconds.
        let data = self.conditions.problem.data();
        let speed = if data.table.is_empty() { data.speeds[job.processor as usize] } else { 1.0 };
        job.unsaved_work += seconds * speed;
        self.world.measure(WORK, seconds * speed);

        let is_shown = activity == Activity::Compute || !time_s.is_empty();
        let Some(&first) = job.lanes.first().filter(|_| is_shown) else { return };
        let id = &self.conditions.ids[job.attempt.task as usize];
        if activity == Activity::Transfer {
            let (from, to) =
                if job.phase == Phase::Reading { ("storage", &**id) } else { (&**id, "storage") };
            let facts = [("bytes", self.stored_bytes(job, job.phase))];
            return self.draw(first, time_s, activity, &format!("{from} → {to}"), &facts);
        }
        for &row in &job.lanes {
            let (time_s, attempt, facts) = (time_s.clone(), Some(job.stretch), &job.facts[..]);
            self.world.record(Record::Span(Span {
                row,
                time_s,
                activity,
                attempt,
                label: id,
                facts,
            }));
        }
    }
}

/// A key for an attempt's random streams, unique over all executions.
fn stream_key(Attempt { execution, task, number }: Attempt) -> u64 {
    u64::from(task) << 32 | u64::from(execution) << 24 | u64::from(number)
}
