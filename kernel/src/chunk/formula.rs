//! The equations behind the staged policies, with the stage ratio δ = 2 throughout.
//!
//! `U` is the number of tasks in the job and `R` the number not yet handed out. Equations 2.8, 3.1
//! and 3.2 keep state: see [`WeightedPerformance`](super::WeightedPerformance) and
//! [`ConsumingRate`](super::ConsumingRate).

use crate::error::{Error, finite, non_negative, positive, require};

/// Total power: the sum over nodes, true (`P`, equation 2.1) or believed (`Q`, equation 2.3).
///
/// # Errors
/// `OutOfRange` if a power is negative, or a power or the sum is not finite.
pub fn total_power(powers: &[f64]) -> Result<f64, Error> {
    let sum = powers.iter().try_fold(0.0, |sum, &power| Ok(sum + non_negative("power", power)?));
    finite("total power", sum?)
}

/// The power `q = (1 + g) p` believed of a node of true power `p` under the estimation gap `g`
/// (equation 2.2; equation 2.4 applies it to one node).
///
/// # Errors
/// `OutOfRange` unless `p` is positive, `g` is above -1 and the result is finite.
///
/// ```
/// assert_eq!(gridsched_kernel::chunk::formula::believed_power(2.0, 0.5), Ok(3.0));
/// ```
pub fn believed_power(power: f64, gap: f64) -> Result<f64, Error> {
    let gap = require(gap > -1.0 && gap.is_finite(), "gap", gap)?;
    positive("believed power", (1.0 + gap) * positive("power", power)?)
}

/// Tasks in stage `stage` of factoring, counted from 1: half of what the earlier stages left,
/// rounded up (equation 2.6). The stages sum to `tasks`, and are 0 from then on.
///
/// ```
/// use gridsched_kernel::chunk::formula::factoring_stage;
/// assert_eq!([1, 2, 3, 4, 5].map(|stage| factoring_stage(11, stage)), [6, 3, 1, 1, 0]);
/// ```
#[inline]
pub fn factoring_stage(tasks: u64, stage: u32) -> u64 {
    halved(tasks, stage.saturating_sub(1)).div_ceil(2)
}

/// One of `workers` equal parts of a stage, rounded up (equation 2.7). No workers count as one.
#[inline]
pub fn equal_chunk(stage_size: u64, workers: u32) -> u64 {
    stage_size.div_ceil(u64::from(workers.max(1)))
}

/// The part `share` of a stage, rounded up (the WFSS rule; equations 4.3 and 6.3).
///
/// It rounds as `ceil(x (1 - 1e-9))`, so that noise in a measured share never turns 128 into 129.
/// A share that is negative or NaN gives 0.
///
/// ```
/// use gridsched_kernel::chunk::formula::weighted_chunk;
/// assert_eq!(weighted_chunk(500, 1.0 / 9.0), 56);
/// assert_eq!(weighted_chunk(1280, 0.1 + 1e-14), 128);
/// ```
#[inline]
pub fn weighted_chunk(stage_size: u64, share: f64) -> u64 {
    round_up(stage_size as f64 * share)
}

/// `ceil(x (1 - 1e-9))`, or 0 if `x` is negative or NaN.
#[inline]
pub(super) fn round_up(size: f64) -> u64 {
    let exact = size * (1.0 - 1e-9);
    let whole = exact as u64;
    whole.saturating_add(u64::from((whole as f64) < exact))
}

/// `floor(tasks / 2^times)`.
#[inline]
fn halved(tasks: u64, times: u32) -> u64 {
    tasks.checked_shr(times).unwrap_or(0)
}

/// The stage sizes of CRSS: `I` stages that grow evenly from 1 and cover half the tasks, then
/// stages that halve.
///
/// Stages have two numberings. CRSS counts from 1. Stage warping counts from `1 - I`, so that the
/// decreasing phase starts at 1; those numbers are `i32` here.
///
/// ```
/// let plan = gridsched_kernel::chunk::formula::StagePlan::new(1000, 4)?;
/// assert_eq!([1, 2, 3, 4, 5, 6].map(|s| plan.crss_stage(s)), [1, 84, 167, 250, 250, 125]);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StagePlan {
    tasks: u64,
    increasing: u32,
    increment: u64,
}

impl StagePlan {
    /// The most increasing stages that a plan may have.
    pub(crate) const MAX_INCREASING: u32 = 1000;

    /// The plan for `U = tasks` with `I = increasing` stages before the decreasing phase.
    ///
    /// # Errors
    /// `OutOfRange` unless `I` is from 2 to 1,000 and `U` is at
    /// most [`MAX_TASKS`](super::MAX_TASKS).
    pub fn new(tasks: u64, increasing: u32) -> Result<Self, Error> {
        require((2..=Self::MAX_INCREASING).contains(&increasing), "stages", increasing.into())?;
        require(tasks <= super::MAX_TASKS, "tasks", tasks as f64)?;
        Ok(Self::unchecked(tasks, increasing))
    }

    pub(super) const fn unchecked(tasks: u64, increasing: u32) -> Self {
        let stages = increasing as u64;
        let increment = tasks.saturating_sub(2 * stages).div_ceil(stages * (stages - 1));
        Self { tasks, increasing, increment }
    }

    /// The same shape for another number of tasks.
    pub(super) fn for_tasks(self, tasks: u64) -> Self {
        Self::unchecked(tasks, self.increasing)
    }

    /// `Δ = ceil((U/I - 2) / (I - 1))`, or 0 if that is negative (equation 4.1).
    pub fn increment(&self) -> u64 {
        self.increment
    }

    /// The size of CRSS stage `stage`, counted from 1 (equation 4.2).
    #[inline]
    pub fn crss_stage(&self, stage: u32) -> u64 {
        self.planned(i32::try_from(stage).unwrap_or(i32::MAX) - self.increasing as i32)
    }

    /// `In(s) = 1 + (s + I - 1) Δ` (equation 6.1), with `s` held to `1 - I ..= 0`.
    #[inline]
    pub fn increasing(&self, stage: i32) -> u64 {
        1 + (self.increasing_through(stage) - 1) * self.increment
    }

    /// `De(s) = ceil(U / 2^(s+1))` (equation 6.2), with `s` at least 1.
    #[inline]
    pub fn decreasing(&self, stage: i32) -> u64 {
        self.tasks.checked_sub(1).map_or(0, |below| halved(below, stage.max(1) as u32 + 1) + 1)
    }

    /// `In(s)` up to stage 0, then `De(s)` (equation 6.4).
    #[inline]
    pub fn planned(&self, stage: i32) -> u64 {
        if stage <= 0 { self.increasing(stage) } else { self.decreasing(stage) }
    }

    /// The size of a stage opened with `R = remaining`: all that was planned through it, less what
    /// has gone out (equations 6.5 and 6.6). It is 0 if more than that has gone out.
    #[inline]
    pub fn warped(&self, stage: i32, remaining: u64) -> u64 {
        if stage > 0 {
            return remaining.saturating_sub(halved(self.tasks, stage as u32 + 1));
        }
        let count = self.increasing_through(stage);
        let planned = count + count * (count - 1) / 2 * self.increment;
        planned.saturating_add(remaining).saturating_sub(self.tasks)
    }

    /// Where stage warping starts once probing has used `used` tasks: the first stage whose
    /// `In(s)` is larger than that, or 1 if none is.
    pub fn first_warp(&self, used: u64) -> i32 {
        (1 - self.increasing as i32..=0).find(|&stage| self.increasing(stage) > used).unwrap_or(1)
    }

    /// How many increasing stages there are up to and including `stage`.
    #[inline]
    fn increasing_through(&self, stage: i32) -> u64 {
        let stages = i64::from(self.increasing);
        (i64::from(stage) + stages).clamp(1, stages) as u64
    }
}
