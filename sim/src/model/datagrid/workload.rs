//! The datasets, and the classes of jobs that read and extend them.

use gridsched_kernel::datagrid::queueing::Stream;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::random::Random;
use crate::model::stream::{Law, pick};

/// Files of one size.
#[derive(Debug)]
pub(super) struct Dataset {
    pub(super) name: String,
    /// Whole bytes, so that disks add up exactly.
    pub(super) bytes: i128,
    pub(super) first_files: u32,
    /// The time between new files that no job writes.
    pub(super) every_s: Option<f64>,
    /// Whether any class reads it. If none does, its files only take up space.
    pub(super) is_read: bool,
}

#[derive(Debug)]
pub(super) struct Class {
    pub(super) name: String,
    /// The key of its mean response.
    pub(super) metric: String,
    pub(super) work: Law,
    pub(super) gap: Law,
    pub(super) input: usize,
    pub(super) output: Option<usize>,
}

/// Which file of its dataset a job reads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Access {
    /// Any, with equal chances.
    #[default]
    Random,
    /// The newest with chance 1/2, the one before with 1/4, and so on.
    TimeLocal,
}

impl Access {
    /// One of `files`, which are oldest first. Either law takes one number from the stream.
    pub(super) fn choose(self, files: &[u32], random: &mut Random) -> u32 {
        let age = match self {
            Self::Random => pick(random, files.len()),
            Self::TimeLocal => random.below(u64::MAX).leading_zeros() as usize % files.len(),
        };
        files[files.len() - 1 - age]
    }
}

#[derive(Debug)]
pub(super) struct Workload {
    /// Jobs arrive until then.
    pub(super) duration_s: f64,
    pub(super) access: Access,
    pub(super) datasets: Vec<Dataset>,
    pub(super) classes: Vec<Class>,
}

impl Workload {
    pub(super) fn output_bytes(&self, class: &Class) -> i128 {
        class.output.map_or(0, |dataset| self.datasets[dataset].bytes)
    }

    /// The classes, as the queueing formulas take them.
    pub(super) fn streams(&self) -> Vec<Stream> {
        let stream = |class: &Class| Stream::new(class.work.mean(), class.gap.mean());
        self.classes.iter().map(|class| stream(class).expect("the units are bounded")).collect()
    }

    pub(super) fn is_poisson(&self) -> bool {
        self.classes.iter().all(|class| matches!(class.gap, Law::Exponential { .. }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Streams;

    #[test]
    fn time_locality_halves_with_age_and_wraps_round() {
        let mut random = Streams { seed: 1, run: 0 }.stream("test", 0);
        let mut counts = [0.0; 3];
        for _ in 0..70_000 {
            counts[Access::TimeLocal.choose(&[0, 1, 2], &mut random) as usize] += 1.0;
        }
        // 1/2 + 1/16 + ... = 4/7 for the newest. The largest standard deviation is 131.
        for (count, expected) in counts.into_iter().zip([10_000.0_f64, 20_000.0, 40_000.0]) {
            assert!((count - expected).abs() < 4.0 * 131.0, "{count}");
        }
    }
}
