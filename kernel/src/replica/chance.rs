//! A probability kept with its complement, and the test of one against a confidence.

use super::MAX_COPIES;
use crate::error::{Error, require};

/// The probability of an event and of its opposite.
///
/// The smaller one is computed directly, so it keeps its digits when the other rounds to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Chance {
    /// That it happens: the upper tail.
    pub hit: f64,
    /// That it does not: the lower tail.
    pub miss: f64,
}

impl Chance {
    /// It cannot happen.
    pub(crate) const NEVER: Self = Self { hit: 0.0, miss: 1.0 };
    /// It must happen.
    pub const CERTAIN: Self = Self { hit: 1.0, miss: 0.0 };

    /// An event of probability `p`.
    ///
    /// # Errors
    /// `OutOfRange` unless `p` is from 0 to 1.
    pub fn new(p: f64) -> Result<Self, Error> {
        probability("p", p).map(Self::of_hit)
    }

    /// The opposite event.
    #[must_use]
    pub(crate) fn opposite(self) -> Self {
        Self { hit: self.miss, miss: self.hit }
    }

    pub(super) fn of_hit(hit: f64) -> Self {
        let hit = hit.clamp(0.0, 1.0);
        Self { hit, miss: 1.0 - hit }
    }

    pub(super) fn of_miss(miss: f64) -> Self {
        Self::of_hit(miss).opposite()
    }

    /// From two sums that should add up to 1.
    pub(super) fn of_smaller(hit: f64, miss: f64) -> Self {
        if hit < miss { Self::of_hit(hit) } else { Self::of_miss(miss) }
    }

    pub(super) fn of_log_miss(log_miss: f64) -> Self {
        Self { hit: 0.0 - libm::expm1(log_miss), miss: libm::exp(log_miss) }
    }

    /// The logarithm of the chance that `copies` independent tries all miss.
    pub(super) fn log_all_miss(self, copies: f64) -> f64 {
        if copies == 0.0 {
            return 0.0;
        }
        copies * if self.hit < 0.5 { libm::log1p(-self.hit) } else { libm::log(self.miss) }
    }
}

/// A confidence to reach, held as a bound on whichever tail is the smaller there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Goal {
    pub(super) on_miss: bool,
    pub(super) bound: f64,
}

impl Goal {
    /// Decimal ties, such as three copies at 0.9 for 0.999, count as met despite rounding.
    const TIE: f64 = 1e-10;

    pub(super) fn new(confidence: f64) -> Result<Self, Error> {
        Self::for_steps_of(1.0, confidence)
    }

    /// One more copy moves a tail by about the fraction `p`, and a tie must be far finer.
    pub(super) fn for_steps_of(p: f64, confidence: f64) -> Result<Self, Error> {
        let (confidence, tie) = (probability("confidence", confidence)?, Self::TIE * p);
        Ok(if confidence > 0.5 {
            Self { on_miss: true, bound: (1.0 - confidence) * (1.0 + tie) }
        } else {
            Self { on_miss: false, bound: confidence * (1.0 - tie) }
        })
    }

    pub(super) fn is_certainty(self) -> bool {
        self.on_miss && self.bound == 0.0
    }

    pub(super) fn tail(self, chance: Chance) -> f64 {
        if self.on_miss { chance.miss } else { chance.hit }
    }

    pub(super) fn is_met_at(self, tail: f64) -> bool {
        if self.on_miss { tail <= self.bound } else { tail >= self.bound }
    }

    pub(super) fn is_met(self, chance: Chance) -> bool {
        self.is_met_at(self.tail(chance))
    }
}

pub(super) fn probability(name: &'static str, got: f64) -> Result<f64, Error> {
    require((0.0..=1.0).contains(&got), name, got)
}

pub(super) fn count(name: &'static str, got: u64) -> Result<f64, Error> {
    require(got <= MAX_COPIES, name, got as f64)
}
