//! Chooses among forecasters by their past errors.

use super::{Basic, Forecaster, check_sample};
use crate::error::Error;

/// Runs `K` forecasters side by side, and answers with the one of least total squared error, the
/// first on a tie. Each is scored on a sample before it sees it.
///
/// The default members are the last value, the running mean, the mean and the median of 5 and of
/// 21 samples, and smoothing with gains 0.05, 0.2 and 0.5.
///
/// ```
/// use gridsched_kernel::forecast::{Adaptive, Basic, Forecaster};
///
/// let mut best = Adaptive::new([Basic::<1>::last(), Basic::mean()]);
/// for sample in [10.0, 14.0, 11.0, 15.0] {
///     best.observe(sample)?;
/// }
/// assert_eq!((best.leader(), best.forecast()), (1, Some(12.5)));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Adaptive<F = Basic<21>, const K: usize = 9> {
    members: [F; K],
    squared_errors: [f64; K],
    leader: usize,
}

impl Default for Adaptive {
    fn default() -> Self {
        Self::new(Basic::standard_family())
    }
}

impl<F: Forecaster, const K: usize> Adaptive<F, K> {
    /// Chooses among `members`.
    pub fn new(members: [F; K]) -> Self {
        Self { members, squared_errors: [0.0; K], leader: 0 }
    }

    /// The position of the member that answers now.
    pub fn leader(&self) -> usize {
        self.leader
    }

    /// Each member's total squared error.
    pub fn squared_errors(&self) -> &[f64; K] {
        &self.squared_errors
    }
}

impl<F: Forecaster, const K: usize> Forecaster for Adaptive<F, K> {
    fn forecast(&self) -> Option<f64> {
        self.members.get(self.leader)?.forecast()
    }

    fn observe(&mut self, sample: f64) -> Result<(), Error> {
        self.observe_run(sample, 1).map(drop)
    }

    /// The error returned is that of the member that led when the run began.
    fn observe_run(&mut self, sample: f64, count: u64) -> Result<f64, Error> {
        check_sample(sample)?;
        let (mut leaders_error, mut best) = (0.0, (0, f64::INFINITY));
        let scored = self.members.iter_mut().zip(&mut self.squared_errors);
        for (position, (member, total)) in scored.enumerate() {
            let error = member.observe_run(sample, count)?;
            *total += error;
            if position == self.leader {
                leaders_error = error;
            }
            if *total < best.1 {
                best = (position, *total);
            }
        }
        self.leader = best.0;
        Ok(leaders_error)
    }
}
