//! Forecasts of a resource's next measurement from its earlier ones.
//!
//! [`Basic`] holds the simple rules. [`Adaptive`] runs several, and answers with the one whose
//! squared error is the smallest so far.
//!
//! They are the predictors of Takefusa, "Bricks: A Performance Evaluation System for Scheduling
//! Algorithms on the Grids". Those slides name the Network Weather Service but give no formulas, so
//! the rules are our choice, in the style of that service.
//!
//! ```
//! use gridsched_kernel::forecast::{Basic, Forecaster};
//!
//! let mut median = Basic::<3>::median(3)?;
//! for sample in [10.0, 14.0, 11.0, 15.0] {
//!     median.observe(sample)?;
//! }
//! assert_eq!(median.forecast(), Some(14.0));
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```

mod adaptive;
mod basic;
pub mod registry;
mod window;

pub use adaptive::Adaptive;
pub use basic::Basic;

use crate::error::{Error, require};

/// The greatest magnitude of a sample, so that squared errors stay finite.
const MAX_SAMPLE: f64 = 1e100;

/// Predicts the next of a series of equally spaced samples.
pub trait Forecaster {
    /// The next sample's likely value, or `None` before the first.
    fn forecast(&self) -> Option<f64>;

    /// Takes the next sample.
    ///
    /// # Errors
    /// `OutOfRange` unless its magnitude is at most 1e100.
    fn observe(&mut self, sample: f64) -> Result<(), Error>;

    /// Takes `count` equal samples, and returns the sum of the squared errors of the forecasts
    /// made before each. [`Basic`] does this in a time that does not grow with `count`, so a quiet
    /// resource costs nothing to watch.
    ///
    /// # Errors
    /// As [`observe`](Self::observe).
    fn observe_run(&mut self, sample: f64, count: u64) -> Result<f64, Error> {
        let mut squared_error = 0.0;
        for _ in 0..count {
            let error = self.forecast().map_or(0.0, |forecast| sample - forecast);
            self.observe(sample)?;
            squared_error += error * error;
        }
        Ok(squared_error)
    }
}

fn check_sample(sample: f64) -> Result<f64, Error> {
    require(sample.abs() <= MAX_SAMPLE, "sample", sample)
}
