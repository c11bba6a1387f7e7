//! The resources of one host, and the jobs that hold them.

use alloc::collections::VecDeque;
use alloc::vec;
use alloc::vec::Vec;
use core::iter::{once, repeat};

/// Sums of needs may pass a capacity by this fraction, so that 0.1 and 0.2 fit in 0.3.
const ROUNDING: f64 = 1e-12;

/// What each job needs of each kind of resource.
#[derive(Debug, Clone)]
pub(crate) struct Demands {
    /// A row for each job.
    amounts: Vec<f64>,
    /// By kind: the least and the most that any job needs.
    least: Vec<f64>,
    most: Vec<f64>,
}

impl Demands {
    pub(crate) fn new(kinds: usize) -> Self {
        Self { amounts: Vec::new(), least: vec![f64::INFINITY; kinds], most: vec![0.0; kinds] }
    }

    pub(crate) fn kinds(&self) -> usize {
        self.least.len()
    }

    /// Adds a job. It needs none of the kinds that are left off.
    pub(crate) fn push(&mut self, first: f64, others: &[f64]) {
        let row = once(first).chain(others.iter().copied()).chain(repeat(0.0));
        for ((least, most), need) in self.least.iter_mut().zip(&mut self.most).zip(row) {
            (*least, *most) = (least.min(need), most.max(need));
            self.amounts.push(need);
        }
    }

    /// Adds kinds that no job needs.
    pub(crate) fn widen(&mut self, kinds: usize) {
        let narrow = core::mem::replace(self, Self::new(kinds));
        narrow.amounts.chunks(narrow.kinds()).for_each(|row| self.push(row[0], &row[1..]));
    }

    pub(super) fn least(&self) -> &[f64] {
        &self.least
    }

    pub(crate) fn most(&self) -> &[f64] {
        &self.most
    }

    #[inline]
    pub(crate) fn of(&self, job: u32) -> &[f64] {
        &self.amounts[job as usize * self.kinds()..][..self.kinds()]
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Pool {
    capacity: Vec<f64>,
    free: Vec<f64>,
    /// Each job with its expected end, earliest first. Equal ends keep the order of arrival.
    jobs: VecDeque<(u32, f64)>,
    /// How many jobs have left since `free` was last recomputed.
    departures: usize,
}

/// When a job is expected to fit in a pool.
#[derive(Debug)]
pub(crate) struct Opening {
    /// In the past if the jobs that it waits for are overdue, and infinite if one has no estimate.
    pub(crate) time: f64,
    /// How many jobs it waits for.
    pub(crate) awaited: usize,
    /// What will be left over once it has started.
    pub(crate) spare: Vec<f64>,
}

#[inline]
pub(super) fn covers(amounts: &[f64], needs: &[f64]) -> bool {
    amounts.iter().zip(needs).all(|(amount, need)| need <= amount || *need == 0.0)
}

impl Pool {
    pub(crate) fn new(capacity: impl IntoIterator<Item = f64>) -> Self {
        let capacity: Vec<_> = capacity.into_iter().map(|it| it * (1.0 + ROUNDING)).collect();
        Self { free: capacity.clone(), capacity, jobs: VecDeque::new(), departures: 0 }
    }

    /// The same pool with no job in it.
    pub(crate) fn emptied(&self) -> Self {
        let capacity = self.capacity.clone();
        Self { free: capacity.clone(), capacity, jobs: VecDeque::new(), departures: 0 }
    }

    /// Adds new kinds of resource, of which the pool has none.
    pub(crate) fn widen(&mut self, kinds: usize) {
        self.capacity.resize(kinds, 0.0);
        self.free.resize(kinds, 0.0);
    }

    pub(crate) fn jobs(&self) -> impl Iterator<Item = (u32, f64)> {
        self.jobs.iter().copied()
    }

    /// What is left of each kind, without the allowance for rounding.
    pub(crate) fn free(&self) -> impl Iterator<Item = f64> {
        self.free.iter().zip(&self.capacity).map(|(&free, &capacity)| match capacity {
            f64::INFINITY => capacity,
            _ => (capacity / (1.0 + ROUNDING) - (capacity - free)).max(0.0),
        })
    }

    #[inline]
    pub(crate) fn has_room(&self, needs: &[f64]) -> bool {
        covers(&self.free, needs)
    }

    pub(crate) fn is_large_enough(&self, needs: &[f64]) -> bool {
        covers(&self.capacity, needs)
    }

    pub(crate) fn add(&mut self, job: u32, end: f64, demands: &Demands) {
        self.jobs.insert(self.jobs.partition_point(|other| other.1 <= end), (job, end));
        self.free.iter_mut().zip(demands.of(job)).for_each(|(free, need)| *free -= need);
    }

    /// Takes out a job that was added with this `end`.
    pub(crate) fn remove(&mut self, job: u32, end: f64, demands: &Demands) {
        let first = self.jobs.partition_point(|other| other.1 < end);
        if let Some(offset) = self.jobs.range(first..).position(|other| other.0 == job) {
            self.remove_at(first + offset, demands);
        }
    }

    /// Takes out the jobs that are expected to have ended by `time`.
    pub(crate) fn remove_until(&mut self, time: f64, demands: &Demands) {
        while self.jobs.front().is_some_and(|job| job.1 <= time) {
            self.remove_at(0, demands);
        }
    }

    fn remove_at(&mut self, place: usize, demands: &Demands) {
        let Some((job, _)) = self.jobs.remove(place) else { return };
        self.free.iter_mut().zip(demands.of(job)).for_each(|(free, need)| *free += need);
        self.departures += 1;
        // Recompute now and then, so that rounding errors cannot build up.
        if self.departures > self.jobs.len() {
            self.departures = 0;
            self.free.copy_from_slice(&self.capacity);
            for &(job, _) in &self.jobs {
                self.free.iter_mut().zip(demands.of(job)).for_each(|(free, need)| *free -= need);
            }
        }
    }

    /// When `needs` fit, if the jobs end as expected and no other starts.
    pub(crate) fn opening(&self, needs: &[f64], demands: &Demands) -> Opening {
        let mut opening = Opening { time: f64::NEG_INFINITY, awaited: 0, spare: self.free.clone() };
        for &(job, end) in &self.jobs {
            if covers(&opening.spare, needs) && (end > opening.time || end == f64::INFINITY) {
                break;
            }
            opening.spare.iter_mut().zip(demands.of(job)).for_each(|(spare, held)| *spare += held);
            (opening.time, opening.awaited) = (end, opening.awaited + 1);
        }
        opening.spare.iter_mut().zip(needs).for_each(|(spare, need)| *spare -= need);
        opening
    }
}
