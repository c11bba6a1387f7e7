//! Neighbour diffusion (LM): workers on a ring even out their queues with no master.

use crate::error::{Error, require};
use crate::param::{Args, Param};

const NEIGHBOURS: Param = Param {
    name: "neighbours",
    summary: "workers that each one compares itself with, half on either side",
    default: Some(8.0),
    min: 2.0,
    max: 64.0,
    whole: true,
};
const EVERY: Param = Param {
    name: "every",
    summary: "tasks that a worker runs between comparisons",
    default: Some(4.0),
    min: 1.0,
    max: 1e9,
    whole: true,
};
const THRESHOLD: Param = Param {
    name: "threshold",
    summary: "the largest difference in queue length that is left alone",
    default: Some(4.0),
    min: 1.0,
    max: 1e9,
    whole: true,
};

/// The rules of neighbour diffusion.
///
/// ```
/// let rule = gridsched_kernel::chunk::Diffusion::new(&[("neighbours", 4.0)])?;
/// assert!(rule.neighbours(0, 10).eq([1, 9, 2, 8]));
/// assert_eq!((rule.pull(3, 7), rule.pull(3, 13)), (0, 5));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Diffusion {
    reach: u32,
    every: u64,
    threshold: u64,
}

impl Diffusion {
    /// The parameters that [`new`](Self::new) takes.
    pub const PARAMS: &[Param] = &[NEIGHBOURS, EVERY, THRESHOLD];

    /// The rules with the named parameters set, and the rest at their defaults.
    ///
    /// # Errors
    /// `UnknownParam`, or `OutOfRange`, which an odd number of neighbours is too.
    pub fn new(params: &[(&str, f64)]) -> Result<Self, Error> {
        let args = Args::new(Self::PARAMS, params)?;
        let neighbours = args.value(&NEIGHBOURS) as u32;
        require(neighbours.is_multiple_of(2), NEIGHBOURS.name, neighbours.into())?;
        let (every, threshold) = (args.value(&EVERY) as u64, args.value(&THRESHOLD) as u64);
        Ok(Self { reach: neighbours / 2, every, threshold })
    }

    /// The neighbours of `worker` on a ring of `workers`, nearest first and each once.
    pub fn neighbours(&self, worker: u32, workers: u32) -> impl Iterator<Item = u32> + use<> {
        let (worker, ring) = (u64::from(worker), u64::from(workers));
        (1..=u64::from(self.reach))
            .flat_map(move |step| [worker + step, (worker + ring).wrapping_sub(step)])
            .take(workers.saturating_sub(1) as usize)
            .map(move |position| (position % ring) as u32)
    }

    /// Whether a worker that has just finished its `done`-th task compares queues now.
    pub fn is_due(&self, done: u64) -> bool {
        done.is_multiple_of(self.every)
    }

    /// How many tasks a worker with `own` queued takes from a neighbour with `theirs`: half the
    /// difference if that is above the threshold, else none.
    pub fn pull(&self, own: u64, theirs: u64) -> u64 {
        let difference = theirs.saturating_sub(own);
        if difference > self.threshold { difference / 2 } else { 0 }
    }
}
