//! How large a chunk is, and who gets none.

use libm::sqrt;

use super::{DEVIATIONS, FinishTime, GROWTH, Pace, SLOWER};
use crate::chunk::formula::round_up;
use crate::chunk::{Decision, Job, Worker};

/// A chunk is this part of what the worker can do before the common finish time.
const PART: f64 = 1.0 / 3.0;
/// The same for a supervised front-end, where no task is stuck behind another.
const FRONT_END_PART: f64 = 0.5;
/// A chunk lasts at least this many times what the worker loses between chunks.
const OVERHEADS: f64 = 6.0;
/// Under supervision a chunk lasts at least this many round trips, so that the next one arrives in
/// time even if this one turns out short.
const ROUND_TRIPS: f64 = 2.0;
/// To reach that length, a chunk may be this many times the tasks that the rate rests on.
const LEAP: f64 = 64.0;
/// The most tasks a slot in an opening chunk. More would seldom save a round trip, and their data
/// would be sent twice if they were taken back.
const LARGEST_OPENING: f64 = 32.0;
/// Chunks need not shrink below this part of the time between a worker's failures, at which half as
/// much of the work is done twice.
const TOLERATED_LOSS: f64 = 0.02;
/// A budget is this many times the chunk's expected time.
const BUDGET: f64 = 1.5;

impl FinishTime {
    /// The worker must be out of the pool.
    #[inline]
    pub(super) fn size(&self, job: &Job, worker: &Worker, pace: &mut Pace) -> Decision {
        let (slots, remaining) = (f64::from(worker.slots), job.remaining as f64);
        if pace.awaits_opening {
            let each = (remaining / self.opening_slots).min(job.tasks as f64 / self.slots);
            return Decision::new(round_up(each.min(LARGEST_OPENING) * slots));
        }
        let opens_wide = worker.asks_early && !worker.is_supervised && pace.held == 0;
        let most = (GROWTH * pace.last_chunk)
            .min(self.risk * job.tasks as f64)
            .max(if opens_wide { 2.0 * slots } else { slots });
        let Some(rate) =
            self.rate(worker, pace).filter(|_| pace.is_measured() || worker.is_supervised)
        else {
            let size = (remaining / f64::from(job.workers) * PART).min(most);
            return Decision::new(whole_waves(worker, size));
        };

        let spent_s = if pace.held > 0 { job.now - pace.since } else { 0.0 };
        // Waiting for this chunk counts as a backlog too.
        let backlog = (pace.pending - rate * spent_s).max(rate * worker.round_trip_s);
        let all = rate * self.pool.horizon_s(job.now, remaining + backlog, rate);
        // The pool leaves out workers that are not measured yet. Each will want as much as this one,
        // and may be a round trip from needing it.
        let unmeasured = self.unmeasured_slots.min(self.slots - slots) / self.slots;
        let fair = all * (1.0 - unmeasured) + rate * worker.round_trip_s * unmeasured - backlog;
        let share = all - backlog;
        let part = if worker.is_supervised && worker.slots > 1 { FRONT_END_PART } else { PART };
        let least_s = (OVERHEADS * pace.overhead_s).max(ROUND_TRIPS * worker.round_trip_s);
        // A remainder below the least chunk would cost a request of its own.
        let least = if fair < 1.5 * rate * least_s { fair + 0.5 } else { rate * least_s };
        let least = least.min(LEAP * pace.history.max(slots));
        let mut size = (share * part).min(most).max(least);
        if self.failures > 0.0 {
            size = size.min(rate * self.safe_s(pace.overhead_s + worker.round_trip_s));
        }
        let left = rate * (worker.leaves_at - job.now) - backlog;
        if left < slots && pace.is_measured() && worker.leaves_at > job.now {
            return Decision::REFUSE;
        }
        size = size.min(if worker.leaves_at > job.now { left / 2.0 } else { size });

        let is_full = worker.is_supervised && pace.held >= worker.slots.into();
        // A copy makes up for a slow worker as soon as a faster one is free, and rests on no guess.
        let is_insured = worker.is_supervised && self.copies && job.may_copy;
        if is_full && fair < slots / 2.0
            || size < 2.0 * slots && !is_insured && self.is_too_slow(job, worker, pace)
        {
            return Decision::REFUSE;
        }
        if worker.is_supervised {
            return Decision::new(size.max(slots) as u64);
        }
        let tasks = whole_waves(worker, size);
        Decision::new(tasks).with_budget((BUDGET * tasks as f64 / rate).max(least_s))
    }

    /// The longest that a chunk should last, given how often chunks fail. A report is a checkpoint,
    /// so this is Young's interval `√(2 C M)` for the cost `C` and the time `M` between failures.
    fn safe_s(&self, cost_s: f64) -> f64 {
        let between_s = self.exposure_s / self.failures;
        // One failure says little about the next, so the bound sets in gradually.
        let doubt = 1.0 + 4.0 / self.failures;
        sqrt(2.0 * cost_s * between_s).max(TOLERATED_LOSS * between_s) * doubt
    }

    /// Whether the others, who are all that the pool holds, would finish sooner alone.
    fn is_too_slow(&self, job: &Job, worker: &Worker, pace: &mut Pace) -> bool {
        let Some(others_task_s) = self.pool.task_s().filter(|_| pace.is_measured()) else {
            return false;
        };
        // One bad chunk may have been a stall, so the worker gets the chance to show that.
        let rate = pace.rate.max(pace.former_rate);
        let task_s = f64::from(worker.slots) / rate;
        let done_in_s = pace.pending / rate + task_s * (1.0 + DEVIATIONS * sqrt(self.noise));
        let to_come = (job.remaining + job.expected) as f64;
        let others_s = self.pool.horizon_s(job.now, to_come, 0.0) + others_task_s;
        // Tasks that are still waiting when they should be done show that the others are no faster.
        task_s > SLOWER * others_task_s
            && done_in_s > others_s
            && job.now <= *pace.refused_until.get_or_insert(job.now + others_s)
    }
}

/// `size` rounded down to a multiple of the worker's slots, but not to nothing.
#[inline]
fn whole_waves(worker: &Worker, size: f64) -> u64 {
    let waves = (size * (1.0 + 1e-9) / f64::from(worker.slots)) as u64;
    waves.max(1).saturating_mul(worker.slots.into())
}
