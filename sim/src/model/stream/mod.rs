//! What the kinds with a stream of arriving jobs have in common.

mod slab;
mod spread;

use schemars::JsonSchema;
use serde::Deserialize;
pub(super) use slab::Slab;
pub(super) use spread::{Count, Factor, Law, Quantity, Spread, ValueOr};

use crate::base::random::Random;

/// How the gaps between jobs vary.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Arrivals {
    /// Exponential gaps.
    #[default]
    Poisson,
    /// Equal gaps.
    Regular,
}

impl Arrivals {
    pub(super) fn gaps(self, mean_s: f64) -> Law {
        match self {
            Self::Poisson => Law::Exponential { mean: mean_s },
            Self::Regular => Law::Fixed(mean_s),
        }
    }
}

/// One of `count` positions, each as likely.
pub(super) fn pick(random: &mut Random, count: usize) -> usize {
    random.below(count as u64) as usize
}
