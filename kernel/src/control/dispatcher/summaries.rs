//! A front-end's messages to its parent, and how the parent handles them.
//!
//! A front-end's tasks end in any order, so the parent cuts the leases into contiguous pieces.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use super::Dispatcher;
use crate::chunk::{Lease, LeaseId, Policy, Progress, WorkerId};
use crate::error::{Error, non_negative};

/// One message from a front-end. To send it, copy its fields into a `Summary::default()`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Progress on its leases since the last summary.
    pub reports: Vec<LeaseReport>,
    /// Whether it asks for more tasks.
    pub asks: bool,
    /// Whether this answers a recall.
    pub answers: bool,
    /// How many of its workers are idle.
    pub idle: u32,
    /// The seconds from its request until its workers have the tasks, if measured.
    pub round_trip_s: Option<f64>,
}

/// What has become of the tasks of one lease since a front-end's last summary.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LeaseReport {
    /// The lease.
    pub lease: LeaseId,
    /// The tasks that are done.
    pub done: Vec<Range<u64>>,
    /// The tasks that the front-end gives back unstarted.
    pub returned: Vec<Range<u64>>,
    /// The tasks that have failed in a chunk that could not be split.
    pub failed: Vec<Range<u64>>,
    /// The seconds that the front-end as a whole spent on the tasks that are done.
    pub busy_s: f64,
}

impl LeaseReport {
    /// A report with these fields, and no task that has failed.
    pub(crate) fn new(
        lease: LeaseId,
        done: Vec<Range<u64>>,
        returned: Vec<Range<u64>>,
        busy_s: f64,
    ) -> Self {
        Self { lease, done, returned, failed: Vec::new(), busy_s }
    }
}

/// The pieces of a front-end's leases, by first task: the piece's lease id, and the original id
/// that the front-end knows.
#[derive(Debug, Default)]
pub(super) struct Pieces(BTreeMap<u64, (LeaseId, LeaseId)>);

impl Pieces {
    /// Forgets a piece, and returns the lease that it was cut from.
    pub(super) fn remove(&mut self, piece: &Lease) -> Option<LeaseId> {
        let (_, whole) = *self.0.get(&piece.first).filter(|(id, _)| *id == piece.id)?;
        self.0.remove(&piece.first);
        Some(whole)
    }
}

impl<P: Policy> Dispatcher<P> {
    /// Takes in a message from a [front-end](Self::front_end) that has joined as `worker`, and
    /// returns the tasks that it makes count as done. What is late or repeated is left out.
    ///
    /// # Errors
    /// `UnknownWorker`; `OutOfRange` for a time that is negative or not finite.
    pub fn summary(
        &mut self,
        now: f64,
        worker: WorkerId,
        summary: &Summary,
    ) -> Result<Vec<Range<u64>>, Error> {
        self.check_present(worker)?;
        non_negative("round_trip_s", summary.round_trip_s.unwrap_or(0.0))?;
        for report in &summary.reports {
            non_negative("busy_s", report.busy_s)?;
        }
        self.scheduler.advance(now)?;
        self.members[worker.0 as usize].pieces.get_or_insert_default();
        self.supervisor.mark_front_end(worker);
        let mut counted = Vec::new();
        for LeaseReport { lease, done, returned, failed, busy_s } in &summary.reports {
            let total: f64 = done.iter().map(|run| run.end.saturating_sub(run.start) as f64).sum();
            for run in done {
                for piece in self.take_pieces(worker, *lease, run) {
                    let progress =
                        Progress::ended(piece.size).busy(busy_s * (piece.size as f64 / total));
                    counted.extend(self.settle(now, &piece, progress));
                }
            }
            for run in returned {
                for piece in self.take_pieces(worker, *lease, run) {
                    self.settle(now, &piece, Progress::ended(0)).ok();
                }
            }
            for run in failed {
                self.take_pieces(worker, *lease, run).iter().for_each(|piece| self.blame(piece));
            }
        }
        if summary.asks {
            self.note_request(worker, summary.idle);
        }
        self.members[worker.0 as usize].idle_slots = summary.idle;
        let trip_s = summary.round_trip_s.and_then(|it| self.supervisor.time_trip(worker, it));
        self.scheduler.set_round_trip(worker, trip_s);
        if self.needs.supervision && self.job().remaining < self.slots {
            self.cut_into_single_tasks(worker);
        }
        let news = [!counted.is_empty(), summary.answers];
        self.supervisor.heard(&self.scheduler, worker, news, self.offers.quiet_s(self.now()));
        Ok(counted)
    }

    fn pieces(&mut self, worker: WorkerId) -> &mut BTreeMap<u64, (LeaseId, LeaseId)> {
        &mut self.members[worker.0 as usize].pieces.get_or_insert_default().0
    }

    /// Cuts out the running pieces of the lease `whole` that hold `tasks`, for the caller to end.
    fn take_pieces(&mut self, worker: WorkerId, whole: LeaseId, tasks: &Range<u64>) -> Vec<Lease> {
        if let Some(lease) = self.scheduler.lease(whole).filter(|lease| lease.worker == worker) {
            self.pieces(worker).insert(lease.first, (whole, whole));
        }
        let (mut taken, mut end) = (Vec::new(), tasks.end);
        while let Some((&first, &(id, of))) = self.pieces(worker).range(..end).next_back()
            && tasks.start < end
        {
            end = first;
            let Some(mut piece) = self.scheduler.lease(id) else {
                self.pieces(worker).remove(&first);
                continue;
            };
            if of != whole || piece.tasks().end <= tasks.start {
                continue;
            }
            if tasks.end < piece.tasks().end {
                self.cut(&mut piece, tasks.end, whole);
            }
            if piece.first < tasks.start {
                piece = self.cut(&mut piece, tasks.start, whole);
            }
            self.pieces(worker).remove(&piece.first);
            taken.push(piece);
        }
        taken
    }

    /// Ends `piece` before the task `at`, and returns the rest as a piece of its own.
    fn cut(&mut self, piece: &mut Lease, at: u64, whole: LeaseId) -> Lease {
        for copy in self.scheduler.copies(piece.id).collect::<Vec<_>>() {
            if self.scheduler.cancel(self.now(), copy.id).is_ok() {
                self.send_cancel(copy);
            }
        }
        let rest = self.scheduler.split(piece.id, at);
        piece.size -= rest.size;
        self.pieces(piece.worker)
            .extend([(piece.first, (piece.id, whole)), (at, (rest.id, whole))]);
        rest
    }

    /// Splits a front-end's leases into single tasks once it has a slot for each, so that each task
    /// can be copied separately.
    fn cut_into_single_tasks(&mut self, worker: WorkerId) {
        let leases: Vec<_> = self.scheduler.leases(worker).collect();
        let held: u64 = leases.iter().map(|lease| lease.size).sum();
        if held > self.members[worker.0 as usize].slots.into() {
            return;
        }
        for mut piece in leases {
            let known = self.pieces(worker).get(&piece.first).filter(|(id, _)| *id == piece.id);
            let whole = known.map_or(piece.id, |&(_, whole)| whole);
            for task in piece.tasks().skip(1) {
                piece = self.cut(&mut piece, task, whole);
            }
        }
    }
}
