//! The mean response of one centre to Poisson streams of jobs, leaving out disk time.
//!
//! ```
//! use gridsched_kernel::datagrid::queueing::{Stream, mean_response_s};
//!
//! // A job of 1 s every 2 s.
//! assert_eq!(mean_response_s(&[Stream::new(10.0, 2.0)?], 10.0), Ok(2.0));
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```

use crate::error::{Error, finite, non_negative, positive, require};

/// A Poisson stream of equal jobs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stream {
    work: f64,
    mean_gap_s: f64,
}

impl Stream {
    /// Jobs of size `work`, on average `mean_gap_s` seconds apart.
    ///
    /// # Errors
    /// `OutOfRange` unless both are finite, the work at least 0 and the gap positive.
    pub fn new(work: f64, mean_gap_s: f64) -> Result<Self, Error> {
        let mean_gap_s = positive("mean_gap_s", mean_gap_s)?;
        Ok(Self { work: non_negative("work", work)?, mean_gap_s })
    }
}

/// The work that arrives per second, `C0 = Σ λ W`. A centre no faster than this saturates.
pub fn saturation_speed(streams: &[Stream]) -> f64 {
    streams.iter().map(|stream| stream.work / stream.mean_gap_s).sum()
}

/// The mean response over all jobs of a centre that shares its speed `C` equally:
/// `ρ / (Λ (1 - ρ))`, where `ρ = C0 / C` and `Λ = Σ λ` (M/G/1 processor sharing).
///
/// # Errors
/// `OutOfRange` if there are no streams, or the speed is not above [`saturation_speed`].
pub fn mean_response_s(streams: &[Stream], speed: f64) -> Result<f64, Error> {
    let rate = positive("arrival rate", streams.iter().map(|it| 1.0 / it.mean_gap_s).sum())?;
    let spare = speed - saturation_speed(streams);
    require(speed.is_finite() && spare > 0.0, "speed", speed)?;
    finite("response", saturation_speed(streams) / rate / spare)
}
