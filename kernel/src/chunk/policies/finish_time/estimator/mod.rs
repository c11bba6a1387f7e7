//! The measurements: the time of a task and its spread, how workers differ, what a chunk costs, and
//! how often chunks fail. Nothing is decided here.

mod history;
mod pool;
mod startup;

use history::{History, SURPRISE, Sample};
use libm::sqrt;
use pool::Pool;
use startup::{Startup, Timing};

use crate::chunk::{Job, Lease, Worker};

/// Shorter times are the clock's resolution, not a measurement.
const SHORTEST_S: f64 = 1e-12;
/// Keeps rates positive and their products finite.
const LONGEST_S: f64 = 1e50;
/// The variance of task times is averaged over this many chunks, which brings its error down to
/// about a quarter.
const NOISE_WINDOW: f64 = 32.0;
/// The prior variance of workers' speeds, relative to their mean: about a factor of two either way.
/// The more task times vary beside this, the more tasks it takes to tell workers apart.
const SPEED_VARIANCE: f64 = 0.5;

/// What is known of one worker.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Estimate {
    slots: f64,
    history: History,
    /// The size and time of its last chunk, and of its current chunk so far.
    last_timing: Timing,
    timing: Timing,
    /// Tasks per second over all slots, as believed; 0 until measured.
    rate: f64,
    /// Its rate in the pool's sums: 0 while it is left out, and below `rate` while it is late.
    counted_rate: f64,
    /// Tasks in its running leases.
    held: u64,
    /// How many of the held tasks were not known to be done at the time `since`.
    pending: f64,
    since: f64,
    /// The seconds that it loses between one chunk and the next.
    gap_s: f64,
}

impl Estimate {
    pub(super) fn is_measured(&self) -> bool {
        self.rate > 0.0
    }

    pub(super) fn held(&self) -> u64 {
        self.held
    }

    pub(super) fn pending(&self) -> f64 {
        self.pending
    }

    /// How long it has been at its pending tasks.
    pub(super) fn elapsed_s(&self, now: f64) -> f64 {
        if self.held > 0 { now - self.since } else { 0.0 }
    }

    /// How many tasks its rate was measured on.
    pub(super) fn evidence(&self) -> f64 {
        self.history.sum.tasks
    }

    /// An optimistic time for a task, since one bad chunk may have been a stall or a long task. It
    /// is 0 until two chunks are done.
    pub(super) fn best_task_s(&self) -> f64 {
        self.history.best_task_s.min(self.slots / self.rate)
    }

    /// Whether its last chunk was over before the clock moved.
    pub(super) fn outruns_the_clock(&self) -> bool {
        self.last_timing[0] > 0.0 && self.last_timing[1] < SHORTEST_S
    }

    /// How long its pending tasks take, at `task_s` each.
    pub(super) fn backlog_s(&self, task_s: f64) -> f64 {
        self.pending / self.slots * task_s
    }

    /// Notes that it has done all but `left` of its pending tasks by `now`.
    pub(super) fn catch_up(&mut self, now: f64, left: f64) {
        (self.pending, self.since) = (left, now);
    }

    /// The most that its rate can be, given that it has not finished by `now`.
    fn rate_bound(&self, now: f64) -> f64 {
        let elapsed_s = (now - self.since).clamp(SHORTEST_S, LONGEST_S);
        self.rate.min(self.pending.max(self.slots) / elapsed_s)
    }
}

/// A report of tasks that are done, as in [`Outcome::Completed`](crate::chunk::Outcome).
#[derive(Debug, Clone, Copy)]
pub(super) struct Report {
    pub(super) tasks: f64,
    pub(super) interval_s: f64,
    pub(super) busy_s: f64,
    pub(super) is_first: bool,
    pub(super) is_last: bool,
}

/// The estimates for the job as a whole. To change a worker's [`Estimate`], first [leave it
/// out](Self::leave_out) of the pool's sums, and [count](Self::count) it again afterwards.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Estimator {
    pool: Pool,
    /// The chunks of all workers together.
    overall: History,
    startup: Startup,
    /// The squared coefficient of variation of task times.
    noise: f64,
    noise_samples: f64,
    slots: f64,
    unmeasured_slots: f64,
    /// Totals over all chunks: the seconds spent on them, their tasks per slot, and how many
    /// failed.
    exposure_s: f64,
    waves: f64,
    failures: f64,
    /// By how much a chunk has lately overrun its budget, and when that was reported.
    overrun_s: f64,
    overrun_at: f64,
}

/// Updates.
impl Estimator {
    /// Until there is evidence, tasks are taken to vary as exponential ones do.
    pub(super) fn new() -> Self {
        Self { noise: 1.0, noise_samples: 1.0, startup: Startup::new(), ..Self::default() }
    }

    pub(super) fn joined(&mut self, worker: &Worker, own: &mut Estimate) {
        own.slots = worker.slots.into();
        self.slots += own.slots;
        self.unmeasured_slots += own.slots;
    }

    pub(super) fn left(&mut self, own: &mut Estimate) {
        self.leave_out(own);
        self.slots -= own.slots;
        self.unmeasured_slots -= if own.is_measured() { 0.0 } else { own.slots };
    }

    pub(super) fn leave_out(&mut self, own: &mut Estimate) {
        self.pool.take(own);
    }

    pub(super) fn count(&mut self, own: &mut Estimate) {
        self.pool.put(own, own.rate);
    }

    /// Lowers a late worker's rate in the pool to the most that it can still turn out to be.
    pub(super) fn note_late(&mut self, now: f64, own: &mut Estimate) {
        if self.pool.take(own) {
            self.pool.put(own, own.rate_bound(now));
        }
    }

    pub(super) fn granted(&mut self, worker: &Worker, own: &mut Estimate, lease: &Lease) {
        self.leave_out(own);
        if own.held == 0 {
            own.since = lease.granted_at + worker.round_trip_s;
        }
        own.held = own.held.saturating_add(lease.size);
        own.pending += lease.size as f64;
        self.count(own);
    }

    /// Notes that the worker no longer holds `lease`. `completed` or `abandoned` follows.
    pub(super) fn ended(&mut self, own: &mut Estimate, lease: &Lease) {
        self.leave_out(own);
        own.held = own.held.saturating_sub(lease.size);
    }

    /// If a chunk overran its budget, its last task took at least the excess, and the tasks that
    /// came back are assumed to be as long until a later chunk has ended.
    pub(super) fn note_overrun(&mut self, now: f64, lease: &Lease, busy_s: f64) {
        let overrun_s = (busy_s - lease.budget_s).max(0.0);
        if overrun_s > self.overrun_s || lease.granted_at >= self.overrun_at {
            (self.overrun_s, self.overrun_at) = (overrun_s, now);
        }
    }

    /// Measures a worker by its report.
    pub(super) fn completed(
        &mut self,
        job: &Job,
        worker: &Worker,
        own: &mut Estimate,
        report: Report,
    ) {
        let Report { tasks, interval_s, busy_s, is_first, is_last } = report;
        let busy_s = (if busy_s < SHORTEST_S { interval_s } else { busy_s }).min(LONGEST_S);
        if !worker.asks_early {
            // The gap excludes a separately measured round trip, which `since` already allows for.
            let gap_s = (interval_s.min(job.now - own.since) - busy_s).max(0.0);
            own.gap_s += (gap_s - own.gap_s) * if own.is_measured() { 0.5 } else { 1.0 };
        }
        own.timing = if is_first {
            [tasks, busy_s]
        } else {
            [own.timing[0] + tasks, own.timing[1] + busy_s]
        };
        if is_last && !worker.is_pooled() {
            self.startup.add(core::mem::replace(&mut own.last_timing, own.timing), own.timing);
        }
        self.measure(job, own, tasks, busy_s, is_first && !worker.is_pooled());
        (own.pending, own.since) = (own.held as f64, job.now.min(own.since + interval_s));
    }

    /// Measures a worker that must have done all but `left` of its pending tasks by now.
    pub(super) fn infer(&mut self, job: &Job, own: &mut Estimate, left: f64) {
        // Idle slots must not make the worker look slow.
        let (tasks, seconds) = ((own.pending - left).max(own.slots), job.now - own.since);
        self.measure(job, own, tasks, seconds.min(LONGEST_S), false);
        own.catch_up(job.now, left);
    }

    /// Notes that `tasks` ended undone. If they were late, that gives an upper bound on the
    /// worker's rate.
    pub(super) fn abandoned(
        &mut self,
        job: &Job,
        own: &mut Estimate,
        tasks: f64,
        has_failed: bool,
    ) {
        let (bound, slots) = (own.rate_bound(job.now - self.startup.least_s), own.slots);
        if bound * SURPRISE < own.rate {
            own.history.sum =
                Sample { tasks: slots, seconds: slots * slots / bound, startups: 0.0 };
            own.rate = bound;
        }
        own.pending = (own.pending - tasks).max(0.0).min(own.held as f64);
        self.failures += if has_failed { 1.0 } else { 0.0 };
    }

    fn measure(
        &mut self,
        job: &Job,
        own: &mut Estimate,
        tasks: f64,
        seconds: f64,
        has_startup: bool,
    ) {
        if seconds < SHORTEST_S {
            return;
        }
        let (startup_s, startups) = (self.startup.least_s, if has_startup { 1.0 } else { 0.0 });
        let sample = Sample { tasks, seconds: seconds * own.slots, startups };
        self.exposure_s += seconds + own.gap_s;
        self.waves += tasks / own.slots;
        let noise = self.noise;
        self.overall.add(sample, noise, startup_s);
        if let Some(new) = own.history.add(sample, noise, startup_s) {
            // A sample that would make up a quarter of the window's sum is more likely a change in
            // the tasks than noise.
            self.noise_samples = (self.noise_samples + 1.0).min(NOISE_WINDOW);
            self.noise += (new.min(NOISE_WINDOW / 4.0) - noise) / self.noise_samples;
        }
        self.unmeasured_slots -= if own.is_measured() { 0.0 } else { own.slots };
        // Shrinks the worker's mean towards the overall mean. The mean of n tasks has the variance
        // `noise / n`, so the overall mean weighs as much as `worth` tasks of this worker.
        let (all_s, worth) = (self.overall.sum.task_s(startup_s), noise / SPEED_VARIANCE);
        let (own_s, tasks) = (own.history.sum.work_s(startup_s), own.evidence());
        let (tasks, seconds) =
            if job.equal_workers { (1.0, all_s) } else { (tasks + worth, own_s + worth * all_s) };
        own.rate = own.slots * tasks / seconds;
    }
}

/// Queries.
impl Estimator {
    /// The time of a task on a typical slot, once anything has been measured.
    pub(super) fn task_s(&self) -> Option<f64> {
        let all = &self.overall.sum;
        self.pool.task_s().or_else(|| (all.tasks > 0.0).then(|| all.task_s(self.startup.least_s)))
    }

    /// The time of a task on the workers in the pool, if any. It is never below the mean of the
    /// whole job, since a run of short tasks makes workers look faster than they are.
    pub(super) fn counted_task_s(&self) -> Option<f64> {
        Some(self.pool.task_s()?.max(self.exposure_s / self.waves))
    }

    /// The worker's estimated rate or, if it is unmeasured, that of as many typical slots.
    pub(super) fn rate(&self, own: &Estimate) -> Option<f64> {
        own.is_measured().then_some(own.rate).or_else(|| Some(own.slots / self.task_s()?))
    }

    /// `rate`, or less if the tasks that go out next are suspected of being long.
    pub(super) fn rate_on_next_tasks(&self, own: &Estimate, rate: f64) -> f64 {
        if self.overrun_s * rate > own.slots { own.slots / self.overrun_s } else { rate }
    }

    /// The coefficient of variation of the mean time of `tasks`.
    pub(super) fn spread(&self, tasks: f64) -> f64 {
        sqrt(self.noise / tasks)
    }

    /// Seconds from `now` until the workers in the pool, plus `further_rate`, have done what they
    /// hold and `tasks` more.
    pub(super) fn horizon_s(&self, now: f64, tasks: f64, further_rate: f64) -> f64 {
        self.pool.horizon_s(now, tasks, further_rate)
    }

    /// The slots of all workers.
    pub(super) fn slots(&self) -> f64 {
        self.slots
    }

    /// The fraction of all slots that belong to unmeasured workers other than `own`.
    pub(super) fn unmeasured_part(&self, own: &Estimate) -> f64 {
        self.unmeasured_slots.min(self.slots - own.slots) / self.slots
    }

    /// The seconds that a worker loses on each chunk, even a prefetched one.
    pub(super) fn overhead_s(&self, own: &Estimate) -> f64 {
        own.gap_s + self.startup.least_s
    }

    /// A lower bound on the start-up cost of a chunk.
    pub(super) fn startup_s(&self) -> f64 {
        self.startup.least_s
    }

    /// The upper bound on the start-up cost, less the lower.
    pub(super) fn startup_doubt_s(&self) -> f64 {
        self.startup.most_s - self.startup.least_s
    }

    pub(super) fn longest_task_s(&self) -> f64 {
        self.startup.longest_task_s
    }

    /// When a worker of this `rate` will have done `tasks` of those that it holds.
    pub(super) fn done_at(&self, own: &Estimate, tasks: f64, rate: f64) -> f64 {
        own.since + self.overhead_s(own) + tasks / rate
    }

    /// How many task times after the mean the last of `tasks` on `worker` ends, typically.
    pub(super) fn straggle(&self, worker: &Worker, tasks: f64) -> f64 {
        let ln_slots = f64::from(worker.slots.ilog2()) * core::f64::consts::LN_2;
        sqrt(self.noise) * (sqrt((tasks / f64::from(worker.slots)).max(1.0)) + ln_slots)
    }

    /// How many chunks have failed, and a worker's mean time between two failures.
    pub(super) fn failures(&self) -> Option<(f64, f64)> {
        (self.failures > 0.0).then(|| (self.failures, self.exposure_s / self.failures))
    }
}
