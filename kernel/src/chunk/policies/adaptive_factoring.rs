//! Factoring from each worker's measured mean and variance.

use super::Timing;
use crate::chunk::formula::round_up;
use crate::chunk::rate::check_chunk;
use crate::chunk::{Decision, Job, Lease, Outcome, Policy, Worker};
use crate::sum::RunningSum;

/// Adaptive factoring, or mAF with elapsed times: `ceil((D + 2TR - √(D² + 4DTR)) / 2μ)`, where
/// `D = Σ σ²/μ` and `T = 1 / Σ 1/μ` over the workers.
///
/// A variance needs two chunks. Until then a worker gets one task a slot, and counts in the sums as
/// the mean of those measured, with its speed in proportion to its slots.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Af {
    timing: Timing,
    spread: RunningSum,
    speed: RunningSum,
    measured: f64,
    measured_slots: f64,
    slots: f64,
}

/// What [`Af`] remembers about a worker: the moments of its time per task.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct AfMemory {
    chunks: f64,
    tasks: f64,
    mean_s: f64,
    /// `Σ K (t/K - μ)²`. The mean of `K` tasks varies `K` times less than one task does.
    squares: f64,
}

impl Af {
    /// AF with computing times, mAF with elapsed times.
    pub fn new(timing: Timing) -> Self {
        let (spread, speed) = Default::default();
        Self { timing, spread, speed, measured: 0.0, measured_slots: 0.0, slots: 0.0 }
    }

    #[inline]
    fn count(&mut self, worker: &Worker, memory: &AfMemory, sign: f64) {
        if memory.chunks >= 2.0 {
            self.spread.add(sign * memory.squares / ((memory.chunks - 1.0) * memory.mean_s));
            self.speed.add(sign / memory.mean_s);
            self.measured += sign;
            self.measured_slots += sign * f64::from(worker.slots);
        }
    }
}

impl Policy for Af {
    type Memory = AfMemory;

    fn joined(&mut self, worker: &Worker, memory: &mut AfMemory) {
        self.slots += f64::from(worker.slots);
        self.count(worker, memory, 1.0);
    }

    fn left(&mut self, worker: &Worker, memory: &mut AfMemory) {
        self.slots -= f64::from(worker.slots);
        self.count(worker, memory, -1.0);
    }

    #[inline]
    fn decide(&mut self, job: &Job, worker: &Worker, memory: &mut AfMemory) -> Decision {
        if memory.chunks < 2.0 {
            return Decision::new(worker.slots.into());
        }
        let scale = f64::from(job.workers) / self.measured;
        let d = (self.spread.value() * scale).max(0.0);
        let tr = job.remaining as f64 / (self.speed.value() * (self.slots / self.measured_slots));
        let seconds = d + 2.0 * tr - libm::sqrt(d * d + 4.0 * d * tr);
        Decision::new(round_up(seconds / (2.0 * memory.mean_s)))
    }

    #[inline]
    fn ended(
        &mut self,
        _: &Job,
        worker: &Worker,
        memory: &mut AfMemory,
        lease: &Lease,
        how: Outcome,
    ) {
        let Some(seconds) = self.timing.seconds(how) else { return };
        let Ok(size) = check_chunk(lease.size, seconds) else { return };
        self.count(worker, memory, -1.0);
        let (each_s, earlier) = (seconds / size, memory.tasks);
        let surprise = each_s - memory.mean_s;
        (memory.chunks, memory.tasks) = (memory.chunks + 1.0, earlier + size);
        memory.mean_s = (memory.mean_s * earlier + seconds) / memory.tasks;
        memory.squares += surprise * surprise * size * earlier / memory.tasks;
        self.count(worker, memory, 1.0);
    }
}
