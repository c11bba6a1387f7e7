//! The order in which workers are offered work: new requests first, then rounds over the waiting
//! workers.

use core::ops::Bound;

use super::queue::{Line, Place, Queue};
use crate::chunk::WorkerId;

/// A round may end after this many offers in a row yield no lease, so that its cost does not grow
/// with the number of waiting workers.
const MOST_MISSES: u32 = 16;
/// While workers wait, the time between rounds is this fraction of a task's time, or of the time
/// since the last chunk went out if that is longer. That bounds how late a copy starts.
const ROUND_INTERVAL: f64 = 0.125;

#[derive(Debug, Default)]
pub(super) struct Offers {
    requests: Line,
    /// Fastest first if the policy has an outlook, or else in request order.
    waiting: Queue,
    /// The cursor of the current round, and its count of consecutive misses.
    round: Option<(Bound<Place>, u32)>,
    next_round_at: Option<f64>,
    last_chunk_at: f64,
}

impl Offers {
    #[inline]
    pub(super) fn request(&mut self, worker: WorkerId) {
        self.requests.push(worker);
    }

    #[inline]
    pub(super) fn next_request(&mut self) -> Option<WorkerId> {
        self.requests.pop()
    }

    /// Adds a waiting worker. `speed` is the tasks per second of one of its slots.
    pub(super) fn wait(&mut self, worker: WorkerId, speed: f64) {
        self.waiting.set(worker, -speed);
    }

    /// A worker has got a lease, or has left.
    #[inline]
    pub(super) fn remove(&mut self, worker: WorkerId) {
        self.requests.remove(worker);
        self.waiting.remove(worker);
        if let Some((_, misses)) = &mut self.round {
            *misses = 0;
        }
    }

    #[inline]
    pub(super) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    #[inline]
    pub(super) fn start_round(&mut self) {
        self.round = (!self.waiting.is_empty()).then_some((Bound::Unbounded, 0));
    }

    /// The next worker in the round, whose offer counts as a miss until it is [removed](Self::remove).
    /// Unless the round `is_thorough`, it ends after a run of misses.
    #[inline]
    pub(super) fn next_in_round(&mut self, now: f64, is_thorough: bool) -> Option<WorkerId> {
        if self.next_round_at.take_if(|at| *at <= now).is_some() {
            self.start_round();
        }
        let (after, misses) = self.round.take().filter(|it| is_thorough || it.1 < MOST_MISSES)?;
        let (place, worker) = self.waiting.next(after)?;
        self.round = Some((Bound::Excluded(place), misses + 1));
        Some(worker)
    }

    /// Whether a round is under way or planned.
    #[inline]
    pub(super) fn has_round(&self) -> bool {
        self.round.is_some() || self.next_round_at.is_some()
    }

    pub(super) fn first(&self) -> Option<WorkerId> {
        self.waiting.first().map(|(_, worker)| worker)
    }

    /// Schedules the next round, since time alone can make a copy worthwhile or a refused worker
    /// needed. `task_s` is the time of a task on the [first](Self::first) waiting worker, or `None`
    /// if a round could give it nothing.
    #[inline]
    pub(super) fn plan_round(&mut self, now: f64, task_s: Option<f64>) {
        let at = task_s.map(|task_s| {
            let at = now + ROUND_INTERVAL * task_s.max(self.quiet_s(now));
            at.max(now.next_up()).min(self.next_round_at.unwrap_or(f64::INFINITY))
        });
        self.next_round_at = at.filter(|at| at.is_finite());
    }

    #[inline]
    pub(super) fn next_round_at(&self) -> Option<f64> {
        self.next_round_at
    }

    #[inline]
    pub(super) fn note_chunk(&mut self, now: f64) {
        self.last_chunk_at = now;
    }

    /// The time since a chunk last went out.
    #[inline]
    pub(super) fn quiet_s(&self, now: f64) -> f64 {
        now - self.last_chunk_at
    }
}
