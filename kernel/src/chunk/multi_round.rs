//! The rounds of UMR (Yang and Casanova, "UMR: A Multi-Round Algorithm for Scheduling Divisible
//! Workloads"), for equal workers behind one link.

use crate::error::{Error, require};

/// Equal workers that the master sends to one at a time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Star {
    speed: f64,
    link_rate: f64,
    send_overhead_s: f64,
    compute_overhead_s: f64,
}

impl Star {
    /// Each worker computes `p = speed` tasks a second, and the link carries `B = link_rate`.
    ///
    /// # Errors
    /// `OutOfRange` unless both are from 1e-15 to 1e15.
    pub fn new(speed: f64, link_rate: f64) -> Result<Self, Error> {
        let rate = |name, value| require((1e-15..=1e15).contains(&value), name, value);
        let (speed, link_rate) = (rate("speed", speed)?, rate("link_rate", link_rate)?);
        Ok(Self { speed, link_rate, send_overhead_s: 0.0, compute_overhead_s: 0.0 })
    }

    /// Sets the seconds that it takes to start sending a chunk (`n`) and computing one (`c`).
    ///
    /// # Errors
    /// `OutOfRange` unless both are from 0 to 1e15.
    pub fn with_overheads(self, send_s: f64, compute_s: f64) -> Result<Self, Error> {
        let time = |name, value| require((0.0..=1e15).contains(&value), name, value);
        let send_overhead_s = time("send_overhead", send_s)?;
        Ok(Self {
            send_overhead_s,
            compute_overhead_s: time("compute_overhead", compute_s)?,
            ..self
        })
    }
}

/// Chunk sizes such that sending a round to all `N` workers takes as long as computing the round
/// before: `N (n + K(j+1) / B) = c + K(j) / p`, with `N ΣK = U`. Sizes are not rounded.
///
/// ```
/// use gridsched_kernel::chunk::{RoundPlan, Star};
///
/// // The link feeds two workers twice as fast as they compute, so rounds double.
/// let plan = RoundPlan::with_rounds(Star::new(1.0, 4.0)?, 140, 2, 3)?;
/// assert_eq!([0, 1, 2].map(|round| plan.chunk(round)), [10.0, 20.0, 40.0]);
/// assert_eq!(plan.makespan_s(), 75.0);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RoundPlan {
    rounds: u32,
    // Each size is `ratio` times its neighbour, plus `offset`, going away from `anchor`. That is
    // the last round if rounds grow, so that `ratio <= 1` and rounding errors shrink.
    anchor: f64,
    ratio: f64,
    offset: f64,
    backwards: bool,
    makespan_s: f64,
}

impl RoundPlan {
    /// The most rounds that a plan may have.
    pub(crate) const MAX_ROUNDS: u32 = 50;

    /// The plan with the least makespan. No workers count as one.
    pub fn best(star: Star, tasks: u64, workers: u32) -> Self {
        (2..=Self::MAX_ROUNDS)
            .filter_map(|rounds| Self::with_rounds(star, tasks, workers, rounds).ok())
            .fold(Self::solve(star, tasks, workers, 1), |best, plan| {
                if plan.makespan_s < best.makespan_s { plan } else { best }
            })
    }

    /// The plan with exactly `rounds` rounds.
    ///
    /// # Errors
    /// `OutOfRange` unless `rounds` is from 1 to 50 and every chunk
    /// comes to at least one task.
    pub fn with_rounds(star: Star, tasks: u64, workers: u32, rounds: u32) -> Result<Self, Error> {
        require((1..=Self::MAX_ROUNDS).contains(&rounds), "rounds", rounds.into())?;
        let plan = Self::solve(star, tasks, workers, rounds);
        // Sizes only rise or only fall, so the least is at one end.
        require(plan.chunk(0) >= 1.0 && plan.chunk(rounds - 1) >= 1.0, "rounds", rounds.into())?;
        Ok(plan)
    }

    fn solve(star: Star, tasks: u64, workers: u32, rounds: u32) -> Self {
        let Star { speed, link_rate, send_overhead_s, compute_overhead_s } = star;
        let workers = f64::from(workers.max(1));
        let growth = link_rate / (workers * speed);
        let step = link_rate * (compute_overhead_s / workers - send_overhead_s);
        let backwards = growth > 1.0;
        let (ratio, offset) =
            if backwards { (1.0 / growth, -step / growth) } else { (growth, step) };

        // Each size is `scale * anchor + shift`.
        let (mut scale, mut shift, mut scales, mut shifts) = (1.0, 0.0, 0.0, 0.0);
        for _ in 0..rounds {
            (scales, shifts) = (scales + scale, shifts + shift);
            (scale, shift) = (scale * ratio, shift * ratio + offset);
        }
        let each = tasks as f64 / workers;
        let anchor = (each - shifts) / scales;
        let plan = Self { rounds, anchor, ratio, offset, backwards, makespan_s: 0.0 };
        let first_round_s = workers * (send_overhead_s + plan.chunk(0) / link_rate);
        let computing_s = f64::from(rounds) * compute_overhead_s + each / speed;
        Self { makespan_s: first_round_s + computing_s, ..plan }
    }

    /// How many rounds there are.
    pub fn rounds(&self) -> u32 {
        self.rounds
    }

    /// `K(j)`: each worker's tasks in round `round`, counted from 0; 0 past the last round.
    pub fn chunk(&self, round: u32) -> f64 {
        if round >= self.rounds {
            return 0.0;
        }
        let steps = if self.backwards { self.rounds - 1 - round } else { round };
        (0..steps).fold(self.anchor, |size, _| size * self.ratio + self.offset)
    }

    /// When the last worker finishes: it waits for the first round, and never again.
    pub fn makespan_s(&self) -> f64 {
        self.makespan_s
    }
}
