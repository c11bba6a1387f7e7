//! How long each task takes on each processor.

use super::NONE;
use crate::error::{Error, non_negative, positive, require};

/// The run time of every task on every processor.
#[derive(Debug, Clone, Copy)]
pub struct Costs<'a> {
    pub(super) source: Source<'a>,
    pub(super) tasks: usize,
    pub(super) processors: usize,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Source<'a> {
    Speeds {
        work: &'a [f64],
        speeds: &'a [f64],
    },
    Table(&'a [f64]),
    /// Some of the `width` columns of a table.
    Columns {
        table: &'a [f64],
        width: usize,
        columns: &'a [u32],
    },
}

impl<'a> Costs<'a> {
    /// Task `t` takes `work[t] / speeds[p]` seconds on processor `p`.
    ///
    /// # Errors
    /// `OutOfRange` unless there is a processor, work is finite and not negative, and speeds are
    /// finite and positive.
    pub fn from_speeds(work: &'a [f64], speeds: &'a [f64]) -> Result<Self, Error> {
        let processors = checked_processors(speeds.len())?;
        work.iter().try_for_each(|&work| non_negative("work", work).map(drop))?;
        for &speed in speeds {
            positive("speed", speed)?;
            require((processors as f64 / speed).is_finite(), "speed", speed)?;
        }
        Ok(Self { source: Source::Speeds { work, speeds }, tasks: work.len(), processors })
    }

    /// Task `t` takes `seconds[t * processors + p]` on processor `p`.
    ///
    /// # Errors
    /// `OutOfRange` unless there is a processor, the rows are whole, and times are finite and not
    /// negative.
    pub fn from_table(seconds: &'a [f64], processors: usize) -> Result<Self, Error> {
        let cells = seconds.len();
        checked_processors(processors)?;
        require(cells.is_multiple_of(processors), "the table's length", cells as f64)?;
        seconds.iter().try_for_each(|&time| non_negative("run time", time).map(drop))?;
        Ok(Self { source: Source::Table(seconds), tasks: cells / processors, processors })
    }

    /// Seconds that `task` takes on `processor`, if both exist.
    pub fn seconds(&self, task: u32, processor: u32) -> Option<f64> {
        let (task, processor) = (task as usize, processor as usize);
        (task < self.tasks && processor < self.processors).then(|| self.time(task, processor))
    }

    #[inline(always)]
    pub(super) fn time(&self, task: usize, processor: usize) -> f64 {
        match self.source {
            Source::Speeds { work, speeds } => work[task] / speeds[processor],
            Source::Table(seconds) => seconds[task * self.processors + processor],
            Source::Columns { table, width, columns } => {
                table[task * width + columns[processor] as usize]
            }
        }
    }

    /// Each task's time on whichever processor `pick` prefers, given two times.
    pub(super) fn extreme(&self, pick: fn(f64, f64) -> f64) -> impl Fn(usize) -> f64 {
        let chosen = match self.source {
            Source::Speeds { speeds, .. } => {
                let signed = speeds.iter().map(|speed| -speed).reduce(pick);
                speeds.iter().position(|speed| Some(-speed) == signed)
            }
            Source::Table(_) | Source::Columns { .. } => None,
        };
        move |task| match chosen {
            Some(processor) => self.time(task, processor),
            None => (0..self.processors).map(|p| self.time(task, p)).fold(self.time(task, 0), pick),
        }
    }

    /// Writes each task's mean time over the processors that `counts`.
    pub(super) fn means(&self, counts: impl Fn(usize) -> bool, means: &mut [f64]) {
        let counted = || (0..self.processors).filter(|&processor| counts(processor));
        let count = counted().count().max(1) as f64;
        match self.source {
            Source::Speeds { work, speeds } => {
                let pace = counted().map(|p| 1.0 / speeds[p]).sum::<f64>() / count;
                means.iter_mut().zip(work).for_each(|(mean, work)| *mean = work * pace);
            }
            Source::Table(_) | Source::Columns { .. } => {
                for (task, mean) in means.iter_mut().enumerate() {
                    *mean = counted().map(|p| self.time(task, p)).sum::<f64>() / count;
                }
            }
        }
    }
}

fn checked_processors(count: usize) -> Result<usize, Error> {
    require((1..NONE as usize).contains(&count), "processors", count as f64).map(|_| count)
}
