//! Models of one copy on a node that fails and returns, and on a node drawn from a pool.

use super::chance::Chance;
use super::law::Law;
use super::mass;
use super::restart::Restarts;
use crate::error::{Error, require};

/// Within these bounds no product or ratio of rates overflows.
fn rate(name: &'static str, got: f64) -> Result<f64, Error> {
    require((1e-100..=1e100).contains(&got), name, got)
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Work {
    Simple { rate: f64 },
    Memoryless { rate: f64 },
    Fixed { seconds: f64 },
}

/// One copy on a node that is up and down for exponential periods. The copy pauses while the node
/// is down, and loses nothing unless it must [restart](Self::with_restart).
///
/// Rates are per second, from 1e-100 to 1e100. Below, `θ` is the rate of finishing while up, `λ`
/// of failing and `μ` of returning.
///
/// ```
/// use gridsched_kernel::replica::{Law, Node};
///
/// let node = Node::fixed_work(100.0)?.with_outages(0.005, 0.02)?;
/// assert_eq!(node.done_by(99.0).hit, 0.0);
/// assert!((node.done_by(150.0).hit - 0.819_309_973).abs() < 1e-9);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Node {
    work: Work,
    failure_rate: f64,
    repair_rate: f64,
    starts_up: bool,
    restarts: bool,
}

impl Node {
    /// The most outages that [fixed work](Self::fixed_work) may expect. Time grows as their root.
    pub const MAX_OUTAGES: f64 = 1e6;

    fn new(work: Work) -> Self {
        Self { work, failure_rate: 0.0, repair_rate: 1.0, starts_up: true, restarts: false }
    }

    /// The law `1 - exp(-a θ t)` of section 5.1, where `a` is the fraction of the time that the
    /// node is up. It has the mean of [`memoryless`](Self::memoryless), but too thin a far tail.
    ///
    /// # Errors
    /// `OutOfRange` if the rate is.
    pub fn simple(finish_rate: f64) -> Result<Self, Error> {
        Ok(Self::new(Work::Simple { rate: rate("finish_rate", finish_rate)? }))
    }

    /// The exact law of exponential work: the time to absorption of the chain up, down, done.
    ///
    /// # Errors
    /// `OutOfRange` if the rate is.
    pub fn memoryless(finish_rate: f64) -> Result<Self, Error> {
        Ok(Self::new(Work::Memoryless { rate: rate("finish_rate", finish_rate)? }))
    }

    /// The exact law of work that takes `work_s` seconds of up time, plus a Poisson number of outages.
    ///
    /// # Errors
    /// `OutOfRange` unless `work_s` is from 1e-100 to 1e100.
    pub fn fixed_work(work_s: f64) -> Result<Self, Error> {
        Ok(Self::new(Work::Fixed { seconds: rate("work_s", work_s)? }))
    }

    /// Sets `λ`, which may be 0, and `μ`. Without this call the node never fails.
    ///
    /// # Errors
    /// `OutOfRange` if a rate is, or if fixed work expects over [`MAX_OUTAGES`](Self::MAX_OUTAGES).
    pub fn with_outages(self, failure_rate: f64, repair_rate: f64) -> Result<Self, Error> {
        if failure_rate != 0.0 {
            rate("failure_rate", failure_rate)?;
        }
        if let Work::Fixed { seconds } = self.work {
            let outages = failure_rate * seconds;
            require(outages <= Self::MAX_OUTAGES, "outages in one run", outages)?;
        }
        Ok(Self { failure_rate, repair_rate: rate("repair_rate", repair_rate)?, ..self })
    }

    /// The copy goes to the node at a random moment, when it may be down. By default it is up.
    #[must_use]
    pub fn with_stationary_start(self) -> Self {
        Self { starts_up: false, ..self }
    }

    /// A failure loses the copy's work, and it starts again when the node is back. For no wait, use
    /// a repair rate of 1e100.
    ///
    /// This changes only [fixed work](Self::fixed_work), whose chances are then good to about 1e-13.
    /// Exponential work is drawn anew, and so is as near its end as before.
    ///
    /// ```
    /// use gridsched_kernel::replica::{Law, Node};
    ///
    /// // 10 hours of work, preempted every 5, is done within 15 with chance 2 / e².
    /// let spot = Node::fixed_work(10.0)?.with_outages(0.2, 1e100)?.with_restart();
    /// assert!((spot.done_by(15.0).hit - 0.270_670_566).abs() < 1e-9);
    /// # Ok::<(), gridsched_kernel::Error>(())
    /// ```
    #[must_use]
    pub fn with_restart(self) -> Self {
        Self { restarts: true, ..self }
    }

    /// The share of time `μ / (λ + μ)` for which the node is up.
    pub(crate) fn availability(&self) -> f64 {
        self.repair_rate / (self.failure_rate + self.repair_rate)
    }

    fn chance_to_start_down(&self) -> f64 {
        if self.starts_up {
            0.0
        } else {
            self.failure_rate / (self.failure_rate + self.repair_rate)
        }
    }

    /// A mixture of two exponentials, whose rates are the eigenvalues of the chain.
    fn exponential_work_done_by(&self, theta: f64, time: f64) -> Chance {
        let (lambda, mu) = (self.failure_rate, self.repair_rate);
        let spread =
            libm::sqrt((theta - mu) * (theta - mu) + lambda * (lambda + 2.0 * (theta + mu)));
        let fast = (theta + lambda + mu + spread) / 2.0;
        // (fast - θ)(θ - slow) = λθ gives the smaller factor without cancellation.
        let larger = (spread + (theta - lambda - mu).abs()) / 2.0;
        let above_theta = if theta > lambda + mu { lambda * theta / larger } else { larger };
        let slow_share = (above_theta + self.chance_to_start_down() * theta) / spread;
        let [slow, fast] = [theta * mu / fast, fast].map(|rate| Chance::of_log_miss(-rate * time));
        mix(slow_share.min(1.0), slow, fast)
    }

    fn paused_work_done_by(&self, work: f64, time: f64) -> Chance {
        if time < work {
            return Chance::NEVER;
        }
        let (outages, repairs) = (self.failure_rate * work, self.repair_rate * (time - work));
        let from_up = repairs_cover(repairs, outages, false);
        if self.starts_up {
            return from_up;
        }
        mix(self.chance_to_start_down(), repairs_cover(repairs, outages, true), from_up)
    }
}

impl Law for Node {
    fn done_by(&self, time_s: f64) -> Chance {
        if time_s.is_nan() || time_s <= 0.0 {
            return Chance::NEVER;
        }
        match self.work {
            Work::Memoryless { rate } if self.failure_rate > 0.0 => {
                self.exponential_work_done_by(rate, time_s)
            }
            Work::Simple { rate } | Work::Memoryless { rate } => {
                Chance::of_log_miss(-self.availability() * rate * time_s)
            }
            Work::Fixed { seconds: work_s } if self.restarts && self.failure_rate > 0.0 => {
                let (failure_rate, repair_rate) = (self.failure_rate, self.repair_rate);
                let chance_to_start_down = self.chance_to_start_down();
                Restarts { work_s, failure_rate, repair_rate, chance_to_start_down }.done_by(time_s)
            }
            Work::Fixed { seconds } => self.paused_work_done_by(seconds, time_s),
        }
    }
}

fn mix(share: f64, first: Chance, second: Chance) -> Chance {
    let blend = |first: f64, second: f64| share * first + (1.0 - share) * second;
    Chance::of_smaller(blend(first.hit, second.hit), blend(first.miss, second.miss))
}

/// The chance that a Poisson count of repairs reaches one of outages, or exceeds it if `one_more`.
fn repairs_cover(repairs: f64, outages: f64, one_more: bool) -> Chance {
    if repairs + 0.5 < outages + f64::from(one_more) {
        Chance::of_hit(poisson_at_least(repairs, outages, one_more))
    } else {
        Chance::of_miss(poisson_at_least(outages, repairs, !one_more))
    }
}

/// `P(A >= B)`, or `P(A > B)` if `strictly`, for Poisson counts with means `a` up to about `b`.
fn poisson_at_least(a: f64, b: f64, strictly: bool) -> f64 {
    // Chernoff's bound is exp(-gap^2).
    let gap = libm::sqrt(b) - libm::sqrt(a);
    if gap * gap > 745.0 {
        return 0.0;
    }
    // Given that A reaches B, both counts lie near the geometric mean.
    let centre = libm::sqrt(a * b);
    let reach = 10.0 * libm::sqrt(centre) + 20.0;
    let mut k = libm::floor(centre - reach).max(0.0);
    let (mut a_mass, mut b_mass) = (mass::poisson(k, a), mass::poisson(k, b));
    let (mut b_below, mut sum) = (0.0, 0.0);
    while k <= centre + reach {
        sum += a_mass * if strictly { b_below } else { b_below + b_mass };
        b_below += b_mass;
        k += 1.0;
        a_mass *= a / k;
        b_mass *= b / k;
    }
    sum
}

/// One copy on a node drawn uniformly from a pool: the mean of their laws (section 5.1).
///
/// Copies count as independent draws, which needs a pool far larger than their number. For
/// particular nodes use [`Unequal`](super::Unequal).
#[derive(Debug, Clone, Copy)]
pub struct Pool<'a, L>(&'a [L]);

impl<'a, L: Law> Pool<'a, L> {
    /// A pool of these nodes.
    ///
    /// # Errors
    /// `OutOfRange` if there are none.
    pub fn new(nodes: &'a [L]) -> Result<Self, Error> {
        require(!nodes.is_empty(), "nodes", 0.0).map(|_| Self(nodes))
    }
}

impl<L: Law> Law for Pool<'_, L> {
    fn done_by(&self, time_s: f64) -> Chance {
        let chances = self.0.iter().map(|node| node.done_by(time_s));
        let (hit, miss) = chances.fold((0.0, 0.0), |sum, one| (sum.0 + one.hit, sum.1 + one.miss));
        Chance::of_smaller(hit / self.0.len() as f64, miss / self.0.len() as f64)
    }

    fn horizon_s(&self) -> f64 {
        self.0.iter().map(L::horizon_s).fold(f64::INFINITY, f64::min)
    }
}

/// An infinite pool whose rates have a uniform density `φ`: `p(t) = 1 - ∫ exp(-θ t) φ(θ) dθ`.
///
/// Section 5.1 prints this with a stray factor `1/S`, which would make `p(0)` positive.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct UniformRates {
    least: f64,
    width: f64,
}

impl UniformRates {
    /// Rates from `least`, which may be 0, to `greatest`.
    ///
    /// # Errors
    /// `OutOfRange` unless `0 <= least < greatest`, and the latter is from 1e-100 to 1e100.
    pub fn new(least: f64, greatest: f64) -> Result<Self, Error> {
        require((0.0..rate("greatest", greatest)?).contains(&least), "least", least)?;
        Ok(Self { least, width: greatest - least })
    }
}

impl Law for UniformRates {
    fn done_by(&self, time_s: f64) -> Chance {
        if time_s.is_nan() || time_s <= 0.0 {
            return Chance::NEVER;
        }
        let time = time_s.min(f64::MAX);
        let x = self.width * time;
        // ln((1 - e^-x) / x), which cancels near 0.
        let spread = if x < 1e-3 { x * (x / 24.0 - 0.5) } else { libm::log(-libm::expm1(-x) / x) };
        Chance::of_log_miss(spread - self.least * time)
    }
}
