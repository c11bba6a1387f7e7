//! What a model reports of a run, and the totals that its metrics are read from.

use std::fmt::Display;
use std::ops::Range;

use crate::base::trace::{Activity, Fact};
use crate::platform::HostId;

/// One try at a piece of work: a chunk, a copy or a stretch of a task. A model numbers them from 0.
pub(crate) type Attempt = u64;

/// A quantity that a model totals. Each model numbers its own from 0.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Measure(pub(crate) usize);

/// What one row of the chart did for a while.
pub(crate) struct Span<'r> {
    pub(crate) row: u32,
    pub(crate) time_s: Range<f64>,
    pub(crate) activity: Activity,
    /// Computing shows as lost or cancelled if this attempt is wasted, now or later.
    pub(crate) attempt: Option<Attempt>,
    pub(crate) label: &'r dyn Display,
    pub(crate) facts: &'r [Fact],
}

pub(crate) enum Record<'r> {
    /// One more term of a measure.
    Measured(Measure, f64),
    Span(Span<'r>),
    /// All that a run without a trace needs of a span of [`Activity::Compute`].
    Computed(Range<f64>),
    /// Work that will not be used, and the attempt if that is wasted as a whole.
    Wasted {
        attempt: Option<Attempt>,
        work: f64,
    },
    /// The attempt is no longer wanted, so its waste is not the fault of a failure.
    Cancelled(Attempt),
    /// A point of a series in one of the drawing's charts.
    Point {
        chart: usize,
        series: usize,
        x: f64,
        y: f64,
    },
    /// Raises the last point of a series to this value, if it is lower.
    Peak {
        chart: usize,
        series: usize,
        value: f64,
    },
    /// A series has this value from now until its next level, or the end of the run.
    Level {
        chart: usize,
        series: usize,
        value: f64,
    },
    /// The run loop records these two.
    Down(HostId),
    Up(HostId),
}

/// The terms of one measure.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Tally {
    pub(crate) sum: f64,
    pub(crate) count: u64,
}

impl Tally {
    pub(crate) fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Totals {
    /// The length of all spans that were recorded as [`Activity::Compute`].
    pub(crate) computing_s: f64,
    pub(crate) wasted_work: f64,
    tallies: Vec<Tally>,
}

impl Totals {
    pub(crate) fn of(&self, measure: Measure) -> Tally {
        self.tallies.get(measure.0).copied().unwrap_or_default()
    }

    #[cold]
    fn add_tallies(&mut self, last: usize) {
        self.tallies.resize(last + 1, Tally::default());
    }

    #[inline(always)]
    pub(super) fn record(&mut self, record: &Record) {
        match record {
            &Record::Measured(Measure(number), value) => {
                if self.tallies.len() <= number {
                    self.add_tallies(number);
                }
                let tally = &mut self.tallies[number];
                (tally.sum, tally.count) = (tally.sum + value, tally.count + 1);
            }
            Record::Span(Span { activity: Activity::Compute, time_s, .. })
            | Record::Computed(time_s) => {
                self.computing_s += time_s.end - time_s.start;
            }
            Record::Wasted { work, .. } => self.wasted_work += work,
            _ => {}
        }
    }
}
