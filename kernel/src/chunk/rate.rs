//! Measures of a worker's speed, taken from the chunks that it finishes.

use crate::error::{Error, require};

/// A shorter interval means only that the clock is too coarse to time the chunk.
const SHORTEST_INTERVAL_S: f64 = 1e-12;
/// Keeps weighted sums of intervals finite.
const LONGEST_INTERVAL_S: f64 = 1e100;

#[inline]
pub(super) fn check_chunk(tasks: u64, interval_s: f64) -> Result<f64, Error> {
    let measurable = (SHORTEST_INTERVAL_S..=LONGEST_INTERVAL_S).contains(&interval_s);
    require(measurable, "interval_s", interval_s)?;
    require(tasks > 0, "tasks", tasks as f64)
}

/// Tasks per second as the master sees them, network included (equations 3.1 and 3.2).
///
/// ```
/// let mut rate = gridsched_kernel::chunk::ConsumingRate::default();
/// rate.record(10, 5.0)?;
/// rate.record(30, 10.0)?;
/// assert_eq!((rate.previous(), rate.latest()), (Some(2.0), Some(3.0)));
/// assert_eq!(rate.average(), Some(2.75));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ConsumingRate {
    // A measured rate is positive, so 0 stands for none.
    latest: f64,
    previous: f64,
    average: f64,
    tasks: f64,
}

impl ConsumingRate {
    pub(super) const UNMEASURED: Self =
        Self { latest: 0.0, previous: 0.0, average: 0.0, tasks: 0.0 };

    /// Takes in a chunk of `tasks` that took `interval_s` seconds from request to request.
    ///
    /// # Errors
    /// `OutOfRange` for no tasks, or an interval outside 1e-12 to 1e100 seconds.
    #[inline]
    pub fn record(&mut self, tasks: u64, interval_s: f64) -> Result<(), Error> {
        let size = check_chunk(tasks, interval_s)?;
        self.previous = self.latest;
        self.latest = size / interval_s;
        self.average = (self.latest * size + self.average * self.tasks) / (size + self.tasks);
        self.tasks += size;
        Ok(())
    }

    /// The rate over the last chunk: its size over its interval (equation 3.1).
    #[inline]
    pub fn latest(&self) -> Option<f64> {
        (self.latest > 0.0).then_some(self.latest)
    }

    /// The rate over the chunk before the last.
    #[inline]
    pub fn previous(&self) -> Option<f64> {
        (self.previous > 0.0).then_some(self.previous)
    }

    /// The mean of all rates so far, each weighted by its chunk's size (equation 3.2).
    #[inline]
    pub fn average(&self) -> Option<f64> {
        (self.average > 0.0).then_some(self.average)
    }
}

/// Weighted average performance, `WAP = Σ s·t(s) / Σ s·K(s)` (equation 2.8): seconds per task,
/// with the chunk `K(s)` of stage `s`, which took `t(s)`, counting `s` times.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct WeightedPerformance {
    seconds: f64,
    tasks: f64,
}

impl WeightedPerformance {
    /// Takes in the chunk of stage `stage`, counted from 1.
    ///
    /// # Errors
    /// `OutOfRange` for stage 0, no tasks, or an interval outside 1e-12 to 1e100 seconds.
    #[inline]
    pub fn record(&mut self, stage: u32, tasks: u64, interval_s: f64) -> Result<(), Error> {
        let weight = require(stage > 0, "stage", f64::from(stage))?;
        let size = check_chunk(tasks, interval_s)?;
        self.seconds += weight * interval_s;
        self.tasks += weight * size;
        Ok(())
    }

    /// The WAP, once a chunk has been recorded.
    pub fn seconds_per_task(&self) -> Option<f64> {
        (self.tasks > 0.0).then(|| self.seconds / self.tasks)
    }

    /// `1 / WAP`, which is the worker's weight under AWFSS.
    #[inline]
    pub(crate) fn tasks_per_second(&self) -> Option<f64> {
        (self.tasks > 0.0).then(|| self.tasks / self.seconds)
    }
}
