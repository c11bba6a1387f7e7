//! How large a chunk is, and which workers are refused. Both strategies use this.

use libm::sqrt;

use super::estimator::{Estimate, Estimator};
use super::{DEVIATIONS, FinishTime, GROWTH, Pace, SLOWER};
use crate::chunk::{Job, Worker};

/// A chunk is at most this fraction of what its worker can do before the common finish time, so
/// that it ends in time even if it takes three times as long as expected.
pub(super) const PART: f64 = 1.0 / 3.0;
/// An overhead below this fraction of a chunk's time is not worth the risk of a longer chunk.
const NEGLIGIBLE: f64 = 0.005;
/// No chunk need be below this fraction of its worker's share. Such a chunk delays nothing, and
/// this bounds the number of requests where they seem free.
const FINEST: f64 = 0.001;
/// Even at the end of the job, a chunk lasts this many times its overhead. Splitting a shorter
/// chunk costs more than the imbalance that it saves.
const OVERHEADS: f64 = 6.0;
/// To reach that length, a chunk may be this many times the tasks that the rate was measured on.
/// Doubling would cost a request for each step, and a larger factor would seldom save another.
const LEAP: f64 = 64.0;
/// A probe's expected gain must be this many times its risk, since most jobs have no start-up cost
/// and the next task may be the longest yet.
const PROBE_MARGIN: f64 = 4.0;

/// What a strategy knows of a request, beyond what the estimator does.
pub(super) struct Request {
    pub(super) rate: f64,
    /// The tasks that the worker could have done by the time that this chunk starts.
    pub(super) backlog: f64,
    /// The overhead of a chunk, and the shortest chunk time that justifies it.
    pub(super) cost_s: f64,
    pub(super) least_s: f64,
    /// The largest part of its share that the chunk may be.
    pub(super) part: f64,
}

impl Request {
    /// For a worker that gets its chunk at once.
    pub(super) fn new(estimator: &Estimator, job: &Job, own: &Estimate, rate: f64) -> Self {
        let backlog = (own.pending() - rate * own.elapsed_s(job.now)).max(0.0);
        let cost_s = estimator.overhead_s(own);
        Self { rate, backlog, cost_s, least_s: OVERHEADS * cost_s, part: PART }
    }

    /// How many tasks the worker can do before the common finish time. The caller has taken it out
    /// of the pool.
    pub(super) fn capacity(&self, estimator: &Estimator, job: &Job) -> f64 {
        self.rate * estimator.horizon_s(job.now, job.remaining as f64 + self.backlog, self.rate)
    }
}

impl FinishTime {
    /// The most tasks that growth and risk allow.
    pub(super) fn most(&self, job: &Job, worker: &Worker, pace: &Pace) -> f64 {
        (GROWTH * pace.last_chunk).min(self.risk * job.tasks as f64).max(worker.slots.into())
    }

    /// The size of a chunk, not rounded. `share` is the worker's capacity less its backlog, and
    /// `fair_share` is `share` less what unmeasured workers will want. `None` if the worker will
    /// have left before it could do a task.
    pub(super) fn size(
        &self,
        job: &Job,
        worker: &Worker,
        pace: &Pace,
        request: &Request,
        [share, fair_share]: [f64; 2],
    ) -> Option<f64> {
        let (estimator, own, slots) = (&self.estimator, &pace.estimate, f64::from(worker.slots));
        let rate = estimator.rate_on_next_tasks(own, request.rate);
        // A remainder below the least chunk would cost a request of its own.
        let least = rate * request.least_s;
        let least = if fair_share < 1.5 * least { fair_share + 0.5 } else { least };
        // The others' rates may be out of date, so cap the least chunk near an even share.
        let even_share = job.unfinished as f64 * slots / estimator.slots();
        let least = least.min(SLOWER * even_share + 1.0);
        // Workers that are starting up look free, so without a floor the last chunks would keep
        // shrinking.
        let least = least.max(rate * estimator.startup_s() / 4.0);
        let least = least.min(LEAP * own.evidence().max(slots));

        let mut tasks = (share * request.part).min(self.most(job, worker, pace)).max(least);
        if !worker.is_pooled() && !own.outruns_the_clock() {
            let enough_s = (request.cost_s * (1.0 / NEGLIGIBLE)).min(self.safe_s(request.cost_s));
            tasks = tasks.min((rate * enough_s).max(FINEST * share * rate / request.rate));
            tasks = self.probe(pace, tasks, fair_share, rate).unwrap_or(tasks);
        }
        if worker.leaves_at > job.now {
            let left = request.rate * (worker.leaves_at - job.now) - request.backlog;
            if left < slots && own.is_measured() {
                return None;
            }
            tasks = tasks.min(left / 2.0);
        }
        Some(tasks)
    }

    /// A start-up cost shows only in chunks of different sizes, so every other chunk may be
    /// doubled. That is done only if the possible start-up cost outweighs the risk of tasks waiting
    /// behind a long one.
    fn probe(&self, pace: &Pace, tasks: f64, share: f64, rate: f64) -> Option<f64> {
        let (estimator, tasks) = (&self.estimator, tasks.max(1.0));
        let (hidden_s, doubled) = (estimator.startup_doubt_s(), 2.0 * tasks);
        if hidden_s * rate < NEGLIGIBLE * tasks || pace.last_chunk > tasks {
            return None;
        }
        // Workers that have yet to report are a sign of long tasks, and not of a fixed cost.
        let gain_s = hidden_s * share / tasks * (1.0 - estimator.unmeasured_part(&pace.estimate));
        (gain_s > PROBE_MARGIN * doubled * estimator.longest_task_s()).then_some(doubled)
    }

    /// The longest that a chunk should last, given how often chunks fail. A report is a checkpoint,
    /// so this is Young's interval `√(2 C M)` for the cost `C` and the time `M` between failures.
    fn safe_s(&self, cost_s: f64) -> f64 {
        let Some((failures, between_s)) = self.estimator.failures() else { return f64::INFINITY };
        // One failure says little about the next, so the bound sets in gradually.
        sqrt(2.0 * cost_s * between_s) * (1.0 + 4.0 / failures)
    }

    /// Whether a worker is slower than chance explains, and the others would finish sooner without
    /// it. `waves` is its share in tasks per slot. A worker whose chunk could hold two waves is
    /// never too slow.
    pub(super) fn is_too_slow(&self, job: &Job, pace: &mut Pace, waves: f64) -> bool {
        if waves > 2.0 / PART {
            return false;
        }
        let (estimator, own) = (&self.estimator, &pace.estimate);
        let Some(others_task_s) = estimator.counted_task_s().filter(|_| !job.equal_workers) else {
            return false;
        };
        let with_margin =
            |task_s: f64, tasks| task_s * (1.0 + DEVIATIONS * estimator.spread(tasks));
        let task_s = own.best_task_s();
        let to_come = (job.remaining + job.expected) as f64;
        let others_s = estimator.horizon_s(job.now, to_come, 0.0) + others_task_s;
        // A refusal lapses if tasks still wait when the others should have done them.
        task_s > SLOWER * with_margin(others_task_s, own.evidence())
            && own.backlog_s(task_s) + with_margin(task_s, 1.0) > others_s
            && job.now <= *pace.refused_until.get_or_insert(job.now + others_s)
    }
}
