//! The resources of one host, and the jobs that hold them.

use alloc::vec::Vec;

/// Sums of needs may pass a capacity by this fraction, so that 0.1 and 0.2 fit in 0.3.
const ROUNDING: f64 = 1e-12;

/// What each job needs of each kind of resource.
#[derive(Debug, Clone)]
pub(crate) struct Demands {
    pub(crate) kinds: usize,
    /// A row for each job. If it is empty, there is one kind and every job needs 1.
    pub(crate) amounts: Vec<f64>,
}

impl Demands {
    /// The least that any job needs of each kind.
    pub(super) fn least(&self) -> Vec<f64> {
        let column = |kind| self.amounts.iter().copied().skip(kind).step_by(self.kinds);
        (0..self.kinds).map(|kind| column(kind).reduce(f64::min).unwrap_or(1.0)).collect()
    }

    #[inline]
    pub(crate) fn of(&self, job: u32) -> &[f64] {
        self.amounts
            .get(job as usize * self.kinds..(job as usize + 1) * self.kinds)
            .unwrap_or(&[1.0])
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Pool {
    capacity: Vec<f64>,
    free: Vec<f64>,
    /// Each job with its expected end, earliest first. Equal ends keep the order of arrival.
    jobs: Vec<(u32, f64)>,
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
        Self { free: capacity.clone(), capacity, jobs: Vec::new() }
    }

    /// The same pool with no job in it.
    pub(crate) fn emptied(&self) -> Self {
        Self { capacity: self.capacity.clone(), free: self.capacity.clone(), jobs: Vec::new() }
    }

    pub(crate) fn jobs(&self) -> &[(u32, f64)] {
        &self.jobs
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

    /// Takes out the jobs for which `leaves` holds, given the job and its expected end.
    pub(crate) fn remove(&mut self, leaves: impl Fn(u32, f64) -> bool, demands: &Demands) {
        self.jobs.retain(|&(job, end)| !leaves(job, end));
        // Adding the needs back instead would let rounding errors build up.
        self.free.copy_from_slice(&self.capacity);
        for &(job, _) in &self.jobs {
            self.free.iter_mut().zip(demands.of(job)).for_each(|(free, need)| *free -= need);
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
