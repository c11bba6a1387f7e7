//! Finish-time sizing.

mod lateness;
mod pace;
mod pool;
mod sizing;

pub use pace::Pace;
use pace::SHORTEST_S;
use pool::Pool;

use super::params::{real, whole};
use crate::chunk::{Decision, Job, Lease, Needs, Outcome, Outlook, Policy, Verdict, Worker};
use crate::{Error, Param};

const DEFAULT_PATIENCE: f64 = 2.0;
/// Redoing this part of a job adds at most a tenth to the time if a worker dies halfway.
const DEFAULT_RISK: f64 = 0.05;

pub(crate) const PATIENCE: Param = real(
    "patience",
    "a chunk may be taken back after this many times its expected time",
    DEFAULT_PATIENCE,
    1.0,
    1e9,
);
pub(crate) const RISK: Param =
    real("risk", "the largest part of a job that one chunk may hold", DEFAULT_RISK, 0.0, 1.0);
pub(crate) const COPIES: Param =
    whole("copies", "1 to let idle workers copy the last chunks, 0 not to", Some(1.0), 0.0, 1.0);

/// A chunk is at most this many times the last, since the rate rests on no more than that.
const GROWTH: f64 = 2.0;
/// A worker is clearly slower than another at this many times its time.
const SLOWER: f64 = 1.5;
/// The margin for a task that is longer than most, in standard deviations.
const DEVIATIONS: f64 = 3.0;
/// The squared coefficient of variation is averaged over about this many chunks.
const NOISE_WINDOW: f64 = 32.0;
/// A larger sample of it is a change of speed or of task cost more likely than noise.
const LARGEST_NOISE: f64 = 8.0;

/// Sizes chunks so that all workers finish together. It is told only their slot counts.
///
/// - A worker starts with one task a slot. From the measured rates `v` and the times `f` at which
///   workers will be free, `Σ v (H - f) = R` gives the common finish time `H`. A chunk is a third
///   of `v (H - f)`, at most twice the last and a twentieth of the job, in whole multiples of
///   the slots.
/// - If reports say how long the worker computed, a chunk lasts at least six times what a request
///   costs. It shrinks as workers fail, and fits into the time that its worker has left.
/// - A worker that can watch the clock gets a budget, and returns what it has not started by then.
/// - Under a dispatcher, a worker that takes messages starts with an even share, since what it has
///   not started can be taken back.
/// - Near the end, a slow worker is refused if even one task might finish after the others have.
/// - If the caller calls [`expire`](crate::chunk::Scheduler::expire), a late worker counts for
///   less, and its chunk is taken back and split once the others are about to run out of work.
/// - If the caller calls [`request_copy`](crate::chunk::Scheduler::request_copy), an idle worker
///   copies a chunk that it should finish well before the holder does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FinishTime {
    patience: f64,
    risk: f64,
    copies: bool,
    pool: Pool,
    /// The squared coefficient of variation of task times.
    noise: f64,
    noise_samples: f64,
    /// The time of a task on the worker that was measured last; 0 before that.
    last_task_s: f64,
    /// The slots of all workers, of those not yet measured, and of those that await their opening.
    slots: f64,
    unmeasured_slots: f64,
    opening_slots: f64,
    /// The seconds that workers have spent on chunks, and how many chunks failed.
    exposure_s: f64,
    failures: f64,
    /// Whether the next grant is of the size that was just decided.
    has_decided: bool,
}

impl Default for FinishTime {
    fn default() -> Self {
        Self {
            patience: DEFAULT_PATIENCE,
            risk: DEFAULT_RISK,
            copies: true,
            pool: Pool::default(),
            noise: 1.0,
            noise_samples: 1.0,
            last_task_s: 0.0,
            slots: 0.0,
            unmeasured_slots: 0.0,
            opening_slots: 0.0,
            exposure_s: 0.0,
            failures: 0.0,
            has_decided: false,
        }
    }
}

impl FinishTime {
    /// Lets a chunk run for at least `patience` times its expected time; the default is 2.
    ///
    /// # Errors
    /// `OutOfRange` unless `patience` is from 1 to 1e9.
    pub fn new(patience: f64) -> Result<Self, Error> {
        Ok(Self { patience: PATIENCE.check(patience)?, ..Self::default() })
    }

    /// Lets one chunk hold the part `risk` of a job, which is what a worker's death may cost.
    ///
    /// # Errors
    /// `OutOfRange` unless `risk` is from 0 to 1.
    pub fn with_risk(self, risk: f64) -> Result<Self, Error> {
        Ok(Self { risk: RISK.check(risk)?, ..self })
    }

    /// Sets whether it grants copies when asked, which by default it does.
    #[must_use]
    pub fn with_copies(self, copies: bool) -> Self {
        Self { copies, ..self }
    }

    /// The time of a task on a typical slot, once anything has been measured.
    #[inline]
    fn task_s(&self) -> Option<f64> {
        self.pool.task_s().or((self.last_task_s > 0.0).then_some(self.last_task_s))
    }

    /// The worker's measured rate, or else that of as many typical slots.
    #[inline]
    fn rate(&self, worker: &Worker, pace: &Pace) -> Option<f64> {
        let typical = || self.task_s().map(|task_s| f64::from(worker.slots) / task_s);
        pace.is_measured().then_some(pace.rate).or_else(typical)
    }

    fn measure(&mut self, pace: &mut Pace, tasks: f64, seconds: f64, slots: f64) {
        let was_measured = pace.is_measured();
        if let Some(sample) = pace.measure(tasks, seconds, self.noise) {
            self.noise_samples = (self.noise_samples + 1.0).min(NOISE_WINDOW);
            self.noise += (sample.min(LARGEST_NOISE) - self.noise) / self.noise_samples;
        }
        if pace.is_measured() {
            self.last_task_s = slots / pace.rate;
            self.unmeasured_slots -= if was_measured { 0.0 } else { slots };
        }
    }

    /// Measures a worker that asks early by `tasks` that it must have done by `now`.
    fn measure_until(&mut self, now: f64, pace: &mut Pace, tasks: f64, slots: f64) {
        // Slots that had nothing to run say nothing against the worker.
        self.measure(pace, tasks.max(slots), now - pace.since, slots);
        (pace.pending, pace.since) = ((pace.pending - tasks).max(0.0), now);
    }

    /// Takes in a report of `size` tasks, which no longer count as held.
    #[inline]
    fn completed(
        &mut self,
        now: f64,
        worker: &Worker,
        pace: &mut Pace,
        size: f64,
        times: [f64; 2],
    ) {
        let ([interval_s, busy_s], slots) = (times, f64::from(worker.slots));
        self.exposure_s += interval_s;
        if worker.asks_early && !worker.is_supervised {
            // Its requests have shown most of these tasks to be done already.
            let news = pace.pending - pace.held as f64;
            if news > slots || news > 0.0 && !pace.is_measured() {
                self.measure_until(now, pace, news, slots);
            } else if news > 0.0 {
                (pace.pending, pace.since) = (pace.held as f64, now);
            }
            return;
        }
        let busy_s = if busy_s < SHORTEST_S { interval_s } else { busy_s };
        if !worker.asks_early {
            // Under supervision the round trip is known apart, and `since` allows for it.
            let spent_s = if worker.is_supervised { now - pace.since } else { interval_s };
            let lost_s = (interval_s.min(spent_s) - busy_s).max(0.0);
            pace.overhead_s +=
                (lost_s - pace.overhead_s) * if pace.is_measured() { 0.5 } else { 1.0 };
        }
        self.measure(
            pace,
            if worker.is_supervised { size } else { size.max(slots) },
            busy_s,
            slots,
        );
        (pace.pending, pace.since) = (pace.held as f64, now.min(pace.since + interval_s));
    }

    fn end_opening(&mut self, pace: &mut Pace, slots: f64) {
        if core::mem::take(&mut pace.awaits_opening) {
            self.opening_slots -= slots;
        }
    }
}

impl Policy for FinishTime {
    type Memory = Pace;

    fn needs(&self) -> Needs {
        Needs { prefetch: true, supervision: true, ..Needs::default() }
    }

    fn joined(&mut self, worker: &Worker, pace: &mut Pace) {
        let slots = f64::from(worker.slots);
        pace.awaits_opening = worker.is_supervised && self.last_task_s == 0.0;
        self.slots += slots;
        self.unmeasured_slots += slots;
        self.opening_slots += if pace.awaits_opening { slots } else { 0.0 };
    }

    fn left(&mut self, worker: &Worker, pace: &mut Pace) {
        let slots = f64::from(worker.slots);
        self.pool.take(pace, slots);
        self.end_opening(pace, slots);
        self.slots -= slots;
        self.unmeasured_slots -= if pace.is_measured() { 0.0 } else { slots };
        // Its id may come back on another machine.
        *pace = Pace::default();
    }

    #[inline]
    fn decide(&mut self, job: &Job, worker: &Worker, pace: &mut Pace) -> Decision {
        let slots = f64::from(worker.slots);
        let counted_rate = self.pool.take(pace, slots);
        if worker.asks_early && !worker.is_supervised && pace.pending > slots {
            self.measure_until(job.now, pace, pace.pending - slots, slots);
        }
        let decision = self.size(job, worker, pace);
        if decision.refused && worker.is_supervised && pace.held > 0 {
            self.pool.put(pace, slots, counted_rate);
        }
        self.has_decided = !decision.refused;
        decision
    }

    #[inline]
    fn granted(
        &mut self,
        job: &Job,
        worker: &Worker,
        pace: &mut Pace,
        lease: &Lease,
    ) -> Option<f64> {
        let (slots, size) = (f64::from(worker.slots), lease.size as f64);
        self.pool.take(pace, slots);
        self.end_opening(pace, slots);
        if pace.held == 0 {
            pace.since = job.now + worker.round_trip_s;
        }
        pace.held = pace.held.saturating_add(lease.size);
        pace.pending += size;
        // A returned fragment is no reason to start growing all over again.
        pace.last_chunk = size.max(pace.last_chunk / GROWTH);
        pace.refused_until = None;
        pace.is_copying = !core::mem::take(&mut self.has_decided);
        self.pool.put(pace, slots, pace.rate);
        Some(self.first_review(job, worker, pace, lease))
    }

    #[inline]
    fn ended(&mut self, job: &Job, worker: &Worker, pace: &mut Pace, lease: &Lease, how: Outcome) {
        let (slots, size) = (f64::from(worker.slots), lease.size as f64);
        let is_counted = self.pool.take(pace, slots) > 0.0 || worker.is_supervised;
        pace.held = pace.held.saturating_sub(lease.size);
        match how {
            Outcome::Completed { interval_s, busy_s } => {
                self.completed(job.now, worker, pace, size, [interval_s, busy_s]);
            }
            Outcome::Failed | Outcome::Cancelled => {
                pace.abandon(job.now, size, slots);
                pace.last_chunk = (pace.last_chunk - size).max(0.0);
            }
        }
        if how == Outcome::Failed {
            pace.last_chunk = 0.0;
            self.failures += 1.0;
        } else if is_counted {
            self.pool.put(pace, slots, pace.rate);
        }
    }

    fn review(&mut self, job: &Job, worker: &Worker, pace: &mut Pace, lease: &Lease) -> Verdict {
        self.judge(job, worker, pace, lease)
    }

    fn copy_gain(
        &self,
        job: &Job,
        idle: (&Worker, &Pace),
        holder: (&Worker, &Pace),
        lease: &Lease,
    ) -> f64 {
        self.gain(job, idle, holder, lease).unwrap_or(0.0)
    }

    fn outlook(&self, _: &Job, worker: &Worker, pace: &Pace) -> Option<Outlook> {
        let rate = self.rate(worker, pace)?;
        let free_at = pace.since + pace.overhead_s + pace.pending / rate;
        Some(Outlook::new(rate, free_at, free_at + self.grace(worker, pace.pending) / rate))
    }
}
