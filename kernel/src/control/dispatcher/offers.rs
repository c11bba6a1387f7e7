//! Who is offered work, and in what order: new requests, then workers that have had to wait, then
//! busy workers that will soon run out.

use alloc::collections::VecDeque;
use core::ops::Bound;

use super::Dispatcher;
use super::queue::{Place, Queue};
use crate::chunk::{Job, Lease, Policy, Reply, WorkerId};

/// A round of offers ends after this many in a row come to nothing, so that its cost does not grow
/// with the number of waiting workers.
const MOST_MISSES: u32 = 16;
/// The most leases in answer to one request of a front-end.
const MOST_LEASES: u32 = 64;
/// While workers wait, the time between rounds is this part of a task's time, or of the time since
/// the last chunk went out if that is longer.
const ROUND_INTERVAL: f64 = 0.125;

#[derive(Debug, Default)]
pub(super) struct Offers {
    requests: VecDeque<WorkerId>,
    /// The fastest first if the policy has an outlook, and else in the order of their requests.
    pub(super) waiting: Queue,
    /// Where the round of offers to waiting workers goes on, and its misses in a row.
    round: Option<(Bound<Place>, u32)>,
    pub(super) next_round_at: Option<f64>,
    pub(super) last_chunk_at: f64,
    /// A front-end that got less than it should have.
    shortfall: Option<Shortfall>,
}

#[derive(Debug, Clone, Copy)]
struct Shortfall {
    worker: WorkerId,
    tasks: u64,
    leases: u32,
}

impl Offers {
    #[inline]
    pub(super) fn start_round(&mut self) {
        self.round = (!self.waiting.is_empty()).then_some((Bound::Unbounded, 0));
    }
}

impl<P: Policy> Dispatcher<P> {
    #[inline(always)]
    pub(super) fn note_request(&mut self, worker: WorkerId, idle_slots: u32) {
        let member = &mut self.members[worker.0 as usize];
        member.idle_slots = idle_slots;
        if !core::mem::replace(&mut member.has_new_request, true) {
            self.offers.requests.push_back(worker);
        }
        if let Some(since) = member.silent_since.take() {
            self.silent -= 1;
            self.note_first_delay(worker, self.now() - since);
        }
    }

    #[inline(always)]
    pub(super) fn next_grant(&mut self) -> Option<Lease> {
        if self.offers.shortfall.is_some()
            && let Some(lease) = self.make_up_shortfall()
        {
            return Some(lease);
        }
        while let Some(worker) = self.offers.requests.pop_front() {
            let member = &mut self.members[worker.0 as usize];
            if !core::mem::take(&mut member.has_new_request) || self.is_supplied(worker) {
                continue;
            }
            let lease = self.offer(worker, None, 0);
            if lease.is_some() {
                return lease;
            }
            let rate = self.scheduler.outlook(worker).map_or(0.0, |outlook| outlook.rate);
            let slots = f64::from(self.scheduler.declared(worker).slots);
            self.offers.waiting.set(worker, -rate / slots);
        }
        if self.offers.next_round_at.take_if(|at| *at <= self.scheduler.job().now).is_some() {
            self.offers.start_round();
        }
        if self.offers.round.is_some()
            && let Some(lease) = self.go_on_with_round()
        {
            return Some(lease);
        }
        self.next_top_up()
    }

    #[inline(never)]
    fn make_up_shortfall(&mut self) -> Option<Lease> {
        let Shortfall { worker, tasks, leases } = self.offers.shortfall.take()?;
        self.offer(worker, Some(tasks), leases)
    }

    #[inline(never)]
    fn go_on_with_round(&mut self) -> Option<Lease> {
        loop {
            let (after, misses) = self.offers.round.take()?;
            let has_tasks = self.job().remaining > 0;
            // A policy with no outlook may refuse any worker for reasons of its own.
            let is_futile = misses >= MOST_MISSES && (self.needs.supervision || !has_tasks);
            if is_futile || !has_tasks && self.scheduler.timed_leases() == 0 {
                return None;
            }
            let (place, worker) = self.offers.waiting.next(after)?;
            let lease = self.offer(worker, None, 0);
            let misses = if lease.is_some() { 0 } else { misses + 1 };
            self.offers.round = Some((Bound::Excluded(place), misses));
            if lease.is_some() {
                return lease;
            }
        }
    }

    /// Time alone can make a copy worthwhile, or a refused worker needed.
    #[inline]
    pub(super) fn plan_round(&mut self) {
        if self.offers.waiting.is_empty() {
            self.offers.next_round_at = None;
            return;
        }
        let Job { remaining, unfinished, now, .. } = *self.job();
        let first = self.offers.waiting.first();
        let first = first.filter(|_| remaining > 0 || unfinished > 0 && !self.at_most_once);
        let at = first.and_then(|(_, worker)| {
            let slots = f64::from(self.scheduler.declared(worker).slots);
            let task_s = slots / self.scheduler.outlook(worker)?.rate;
            let at = now + ROUND_INTERVAL * task_s.max(now - self.offers.last_chunk_at);
            Some(at.max(now.next_up()).min(self.offers.next_round_at.unwrap_or(f64::INFINITY)))
        });
        self.offers.next_round_at = at.filter(|at| at.is_finite());
    }

    /// A chunk, or else a copy, for a worker that has had `leases` so far in
    /// answer to its request, and is owed the `shortfall`.
    #[inline(always)]
    fn offer(&mut self, worker: WorkerId, shortfall: Option<u64>, leases: u32) -> Option<Lease> {
        self.check_present(worker).ok()?;
        self.scheduler.set_expected(self.expected_from_above() + self.supervision.with_unstarted);
        let (lease, wanted) = match self.cut_chunk(worker, shortfall) {
            Some(chunk) => chunk,
            None => {
                let member = &self.members[worker.0 as usize];
                let idle_slots = Some(member.idle_slots).filter(|&idle| idle > leases)?;
                // Copies of a task that keeps failing could take over from each other for ever.
                let is_sound = |lease: &Lease| !self.suspects.keeps_failing(lease.first);
                let now = self.scheduler.job().now;
                let copy = self.scheduler.request_copy_among(now, worker, is_sound).ok()??;
                self.note_grant(&copy);
                (copy, u64::from(idle_slots - leases))
            }
        };
        self.offers.waiting.remove(worker);
        // Returned tasks come in short runs, and asking for each would cost a round trip.
        let member = &self.members[worker.0 as usize];
        if member.watch.is_some() && member.pieces.is_some() && leases < MOST_LEASES {
            let tasks = wanted.saturating_sub(lease.size);
            let shortfall = Shortfall { worker, tasks, leases: leases + 1 };
            self.offers.shortfall = Some(shortfall).filter(|_| tasks > 0);
        }
        Some(lease)
    }

    /// A lease on waiting tasks, and how many it would have held had they been consecutive.
    #[inline(always)]
    pub(super) fn cut_chunk(
        &mut self,
        worker: WorkerId,
        shortfall: Option<u64>,
    ) -> Option<(Lease, u64)> {
        self.scheduler.reserve_lease();
        let (now, mut wanted) = (self.now(), 0);
        let reply = self.scheduler.request_fitted(now, worker, |first, size| {
            wanted = self.estimates.fit(first, shortfall.unwrap_or(size));
            wanted.min(self.suspects.largest_chunk(first))
        });
        let Ok(Reply::Run(lease)) = reply else { return None };
        self.offers.last_chunk_at = now;
        self.note_grant(&lease);
        Some((lease, if lease.size < self.max_chunk { wanted } else { lease.size }))
    }
}
