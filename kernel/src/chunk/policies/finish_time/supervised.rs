//! The strategy for workers whose unstarted tasks can be recalled at any time. A chunk that turns
//! out too large costs only a round trip, and the dispatcher handles lateness.

use super::sizing::Request;
use super::{FinishTime, Pace, SLOWER, Strategy};
use crate::chunk::formula::round_up;
use crate::chunk::{Decision, Job, Lease, Worker};

/// Replaces [`PART`](super::sizing::PART) for a front-end, where no task is stuck behind another.
const FRONT_END_PART: f64 = 0.5;
/// The most tasks per slot in an opening chunk. More would seldom save a round trip, and their data
/// would be sent twice if they were recalled.
const LARGEST_OPENING: f64 = 32.0;
/// A second copy goes to a worker that is no faster only once the first copy has run this many
/// times too long, and may have stalled too. By then the extra waste is small.
const STALLED: f64 = 16.0;

pub(super) struct Supervised;

impl Strategy for Supervised {
    fn decide(
        &self,
        policy: &mut FinishTime,
        job: &Job,
        worker: &Worker,
        pace: &mut Pace,
    ) -> Decision {
        let (slots, own) = (f64::from(worker.slots), &pace.estimate);
        let Some(rate) = policy.estimator.rate(own) else {
            return opening(policy, job, worker, pace);
        };
        let (request, trip_s) =
            (Request::new(&policy.estimator, job, own, rate), worker.round_trip_s);
        let request = Request {
            // Waiting for this chunk counts as a backlog too.
            backlog: request.backlog.max(rate * trip_s),
            cost_s: request.cost_s + trip_s,
            // In two round trips the next chunk can arrive, even if this one turns out short.
            least_s: request.least_s.max(2.0 * trip_s),
            part: if worker.slots > 1 { FRONT_END_PART } else { request.part },
            rate,
        };
        let (capacity, unmeasured) =
            (request.capacity(&policy.estimator, job), policy.estimator.unmeasured_part(own));
        // Each unmeasured worker will want as much, and its request may be a round trip away.
        let share = capacity - request.backlog;
        let fair_share = share - (capacity - rate * trip_s) * unmeasured;
        if own.held() >= worker.slots.into() && fair_share < slots / 2.0 {
            return Decision::REFUSE;
        }
        // With copies, no slow worker need be refused: a faster one takes over as soon as it is
        // free.
        let is_insured = policy.copies && job.may_copy;
        let size = policy.size(job, worker, pace, &request, [share, fair_share]);
        let size = size.filter(|_| is_insured || !policy.is_too_slow(job, pace, share / slots));
        size.map_or(Decision::REFUSE, |size| Decision::new(size.max(slots) as u64))
    }

    fn copy_gain(
        &self,
        policy: &FinishTime,
        job: &Job,
        idle: (&Worker, &Pace),
        holder: (&Worker, &Pace),
        lease: &Lease,
    ) -> Option<f64> {
        // A larger lease is recalled instead, since a copy would discard its unreported results.
        if lease.size > 1 || idle.1.estimate.held() >= idle.0.slots.into() {
            return None;
        }
        let race = policy.race(job, idle, holder, lease)?;
        // While tasks are waiting, copy only if the copy ends within one round trip to the holder.
        let has_better_use = job.remaining + job.expected > 0;
        if has_better_use && race.delay_s + race.copy_s > holder.0.round_trip_s {
            return None;
        }
        // One copy guards against a stall. If that copy is slow too, the task is long, and only a
        // faster worker can gain.
        let is_long = holder.1.is_copying && race.speedup < SLOWER;
        Some(race.left_s - race.copy_s * if is_long { STALLED } else { SLOWER } - race.delay_s)
    }
}

/// The chunk before anything is measured. A single-slot worker starts with one task, so that tasks
/// start in order. Its even share follows as a second chunk, which is recalled if the first task
/// outlasts a request.
fn opening(policy: &FinishTime, job: &Job, worker: &Worker, pace: &Pace) -> Decision {
    let held = pace.estimate.held();
    if held == 0 && !worker.is_pooled() {
        return Decision::new(1);
    }
    let each = (job.tasks as f64 / policy.estimator.slots()).min(LARGEST_OPENING);
    let share = round_up(each * f64::from(worker.slots));
    Decision::new(if worker.is_pooled() { share } else { share.saturating_sub(held) })
}
