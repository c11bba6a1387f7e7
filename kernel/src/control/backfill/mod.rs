//! Which ready jobs start now: highest priority first, with backfilling.
//!
//! The first job that does not fit gets a reservation, at the time when enough running jobs are
//! expected to have ended. A job behind it starts only if it is expected to end by then, or needs
//! nothing that the first will. This is EASY backfilling (Lifka, "The ANL/IBM SP scheduling
//! system", 1995). Overdue jobs do not move the reservation later, so estimates that are too short
//! delay the first job once, and cannot starve it.
//!
//! With [`bottom_levels`](crate::dag::bottom_levels) as priorities, [`start_now`] is the rule of
//! the [`Coordinator`](super::Coordinator)'s critical-path strategy, on one host.
//!
//! ```
//! use gridsched_kernel::control::backfill::{Job, start_now};
//!
//! // Two cores are free, and two more will be in 10 s.
//! let running = [Job::new(vec![2.0], Some(10.0), 0.0)];
//! let ready = [
//!     Job::new(vec![4.0], Some(60.0), 60.0),
//!     Job::new(vec![1.0], Some(30.0), 30.0), // It would delay the first.
//!     Job::new(vec![1.0], Some(5.0), 5.0),
//! ];
//! assert_eq!(start_now(&[2.0], &running, &ready)?, [2]);
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```

mod by_arrival;
mod by_priority;
mod lane;
mod pool;
mod site;

use alloc::vec::Vec;

pub(super) use self::by_arrival::{ArrivalQueue, Passing};
pub(super) use self::by_priority::PriorityQueue;
pub(super) use self::pool::{Demands, Pool};
pub(super) use self::site::{Choice, Offer, Site};
use crate::error::{Error, finite, non_negative, require};

/// A job that runs, or is ready to.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Job {
    /// How much it holds of each kind of resource.
    pub needs: Vec<f64>,
    /// The seconds from now until it would end, if there is an estimate. For a running job that is
    /// overdue, this is negative.
    pub seconds: Option<f64>,
    /// Higher goes first, and among equals the first listed. It is not read for a running job.
    pub priority: f64,
}

impl Job {
    /// A job with these fields.
    pub fn new(needs: Vec<f64>, seconds: Option<f64>, priority: f64) -> Self {
        Self { needs, seconds, priority }
    }
}

/// The positions in `ready` of the jobs to start now, highest priority first.
///
/// `free` is what the `running` jobs leave of each kind of resource, and may be infinite. List
/// those jobs oldest first. A job that would not fit even if they all ended is passed over.
///
/// # Errors
/// `OutOfRange` unless each job has a need for each kind, no amount or priority is negative, and
/// times are finite.
pub fn start_now(free: &[f64], running: &[Job], ready: &[Job]) -> Result<Vec<usize>, Error> {
    require(!free.is_empty(), "kinds of resource", 0.0)?;
    free.iter().try_for_each(|&amount| require(amount >= 0.0, "free", amount).map(drop))?;
    let mut demands = Demands::new(free.len());
    for job in ready.iter().chain(running) {
        require(job.needs.len() == free.len(), "a job's kinds of need", job.needs.len() as f64)?;
        job.needs.iter().try_for_each(|&need| non_negative("need", need).map(drop))?;
        finite("seconds", job.seconds.unwrap_or(0.0))?;
        demands.push(job.needs[0], &job.needs[1..]);
    }
    let held = |kind: usize| running.iter().map(|job| job.needs[kind]).sum::<f64>();
    let pool = Pool::new(free.iter().enumerate().map(|(kind, free)| free + held(kind)));
    let mut host = OneHost { pool, ready };
    for (number, job) in (ready.len() as u32..).zip(running) {
        host.pool.add(number, job.seconds.unwrap_or(f64::INFINITY), &demands);
    }
    let mut queue = PriorityQueue::default();
    for (number, job) in (0..).zip(ready) {
        non_negative("seconds", job.seconds.unwrap_or(0.0))?;
        queue.push(number, non_negative("priority", job.priority)?);
    }

    let mut started = Vec::new();
    while let Some(choice) = queue.next(0.0, &demands, &host) {
        let (Choice::Start { job, .. } | Choice::Stranded { job }) = choice;
        queue.remove(job);
        if let Choice::Start { end, .. } = choice {
            host.pool.add(job, end, &demands);
            started.push(job as usize);
        }
    }
    Ok(started)
}

struct OneHost<'a> {
    pool: Pool,
    ready: &'a [Job],
}

impl Site for OneHost<'_> {
    fn pools(&self) -> &[Pool] {
        core::slice::from_ref(&self.pool)
    }

    fn offer(&self, job: u32, _: u32) -> Option<Offer> {
        let seconds = self.ready[job as usize].seconds.unwrap_or(f64::INFINITY);
        Some(Offer { seconds, cost: 0.0 })
    }

    fn is_held_back(&self, _: u32) -> bool {
        false
    }

    fn speed(&self, _: u32) -> Option<f64> {
        Some(1.0)
    }
}
