//! Grants leases to workers: a chunk if tasks are waiting, or else a copy.

use super::Dispatcher;
use crate::chunk::{Lease, LeaseId, Policy, Reply, WorkerId};

/// The most leases in answer to one request of a front-end, since each is a message.
const MOST_LEASES: u32 = 64;

/// The tasks still owed to a front-end for one request, and how many leases it has had for it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shortfall {
    worker: WorkerId,
    tasks: u64,
    leases: u32,
}

/// A new lease of `size` tasks. It would have held `wanted`, had that many been consecutive.
struct Cut {
    lease: LeaseId,
    size: u64,
    wanted: u64,
}

impl<P: Policy> Dispatcher<P> {
    /// The next lease to grant: to a new request first, then to a waiting worker, then to a worker
    /// that will soon run out.
    #[inline(always)]
    pub(super) fn next_grant(&mut self) -> Option<LeaseId> {
        if let Some(Shortfall { worker, tasks, leases }) = self.shortfall.take()
            && let Some(lease) = self.offer_again(worker, Some(tasks), leases)
        {
            return Some(lease);
        }
        while let Some(worker) = self.offers.next_request() {
            if self.supervisor.is_supplied(worker) {
                continue;
            }
            if let Some(lease) = self.offer(worker, None, 0) {
                return Some(lease);
            }
            self.offers.wait(worker, self.task_s(worker).map_or(0.0, f64::recip));
        }
        if self.needs.supervision || self.offers.has_round() { self.grant_unasked() } else { None }
    }

    /// A lease for a worker that has no new request.
    #[inline(never)]
    fn grant_unasked(&mut self) -> Option<LeaseId> {
        // A policy with no outlook may refuse any one worker, so all must be tried.
        let is_thorough = !self.needs.supervision && self.job().remaining > 0;
        while let Some(worker) = self.offers.next_in_round(self.now(), is_thorough) {
            if let Some(lease) = self.offer_again(worker, None, 0) {
                return Some(lease);
            }
        }
        // Every worker gets a first task before any gets a second.
        let is_opening = self.silent > 0 && self.job().unfinished == self.job().tasks;
        while self.job().remaining > 0 && !is_opening {
            let worker = self.supervisor.next_short(&self.scheduler)?;
            if let Some(cut) = self.cut_chunk(worker, None) {
                return Some(cut.lease);
            }
        }
        None
    }

    /// The time of a task on one of a worker's slots, if the policy has an outlook.
    pub(super) fn task_s(&self, worker: WorkerId) -> Option<f64> {
        let rate = self.scheduler.outlook(worker)?.rate;
        Some(f64::from(self.members[worker.0 as usize].slots) / rate)
    }

    /// [`offer`](Self::offer), kept off the path that most requests take.
    #[inline(never)]
    fn offer_again(
        &mut self,
        worker: WorkerId,
        shortfall: Option<u64>,
        leases: u32,
    ) -> Option<LeaseId> {
        self.offer(worker, shortfall, leases)
    }

    /// Grants a chunk, or else a copy. For this request the worker has had `leases` so far, and is
    /// still owed `shortfall` tasks.
    #[inline(always)]
    fn offer(&mut self, worker: WorkerId, shortfall: Option<u64>, leases: u32) -> Option<LeaseId> {
        self.check_present(worker).ok()?;
        if self.suspects.has_deferred() {
            self.retry_deferred(worker);
        }
        self.scheduler.set_expected(self.expected_from_above() + self.supervisor.with_unstarted());
        let Cut { lease, size, wanted } = match self.cut_chunk(worker, shortfall) {
            Some(chunk) => chunk,
            None => {
                let idle_slots = self.members[worker.0 as usize].idle_slots.saturating_sub(leases);
                let copy = (idle_slots > 0).then(|| self.copy(worker))??;
                Cut { lease: copy.id, size: copy.size, wanted: idle_slots.into() }
            }
        };
        self.offers.remove(worker);
        // Returned tasks come in short runs, and asking for each would cost a round trip.
        if self.supervisor.is_front_end(worker) && leases < MOST_LEASES && wanted > size {
            self.shortfall = Some(Shortfall { worker, tasks: wanted - size, leases: leases + 1 });
        }
        Some(lease)
    }

    /// Grants a lease on waiting tasks.
    #[inline(always)]
    fn cut_chunk(&mut self, worker: WorkerId, shortfall: Option<u64>) -> Option<Cut> {
        self.scheduler.reserve_lease();
        let (now, mut wanted) = (self.now(), 0);
        let reply = self.scheduler.request_fitted(now, worker, |first, size| {
            wanted = self.estimates.fit(first, shortfall.unwrap_or(size));
            wanted.min(self.suspects.largest_chunk(first))
        });
        let Ok(Reply::Run(lease)) = reply else { return None };
        self.offers.note_chunk(now);
        let Lease { id, size, .. } = lease;
        self.supervisor.granted(&self.scheduler, worker, id);
        Some(Cut { lease: id, size, wanted: if size < self.max_chunk { wanted } else { size } })
    }

    #[inline(never)]
    fn copy(&mut self, worker: WorkerId) -> Option<Lease> {
        // Copies of a task that keeps failing could take over from each other for ever.
        let is_sound = |lease: &Lease| !self.suspects.keeps_failing(lease.first);
        let now = self.scheduler.job().now;
        let copy = self.scheduler.request_copy_among(now, worker, is_sound).ok()??;
        self.supervisor.granted(&self.scheduler, worker, copy.id);
        Some(copy)
    }
}
