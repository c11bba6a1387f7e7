//! What is measured, and the part that measures it.

use super::Database;

/// One measured quantity of one resource. Servers and links are numbered from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Gauge {
    /// How many jobs wait or run at a server, other users' among them.
    Jobs(u32),
    /// The part of a server's speed that fluid or recorded outside load takes.
    OutsideLoad(u32),
    /// The bytes per second that one more transfer would get on a link.
    Throughput(u32),
}

impl Gauge {
    /// A small number that no other gauge has, for keeping tables in a `Vec`.
    pub fn index(self) -> usize {
        match self {
            Self::Jobs(server) => 3 * server as usize,
            Self::OutsideLoad(server) => 3 * server as usize + 1,
            Self::Throughput(link) => 3 * link as usize + 2,
        }
    }
}

/// A run of equal samples, taken one period apart.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// The number of the first. Sample `k` is taken `k` periods after time 0.
    pub first: u64,
    /// How many there are.
    pub count: u64,
    /// Seconds from one to the next.
    pub period_s: f64,
    /// Their value.
    pub value: f64,
}

impl Samples {
    /// `count` samples of `value`, from number `first` on.
    pub fn new(first: u64, count: u64, period_s: f64, value: f64) -> Self {
        Self { first, count, period_s, value }
    }

    /// The number of the sample after these.
    pub fn end(&self) -> u64 {
        self.first.saturating_add(self.count)
    }
}

/// Measures servers and links.
///
/// A monitor is not woken for each sample. It gets all that are due in one call, when the gauge is
/// about to change or a forecast is needed.
pub trait Monitor {
    /// Seconds between samples of `gauge`; asked once. Less than a millisecond counts as one.
    fn period_s(&self, gauge: Gauge) -> f64;

    /// Stores what it makes of the true values `truth`. It may add noise, or lose samples.
    fn measure(&mut self, gauge: Gauge, truth: Samples, database: &mut dyn Database);

    /// Whether it stores the true values as they are. If so, and the predictor
    /// [is steady](super::Predictor::is_steady), a gauge is left alone until it changes.
    fn is_exact(&self) -> bool {
        false
    }
}

/// Takes true values at one period.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ExactMonitor {
    period_s: f64,
}

impl ExactMonitor {
    /// Samples every `period_s` seconds.
    pub(crate) fn new(period_s: f64) -> Self {
        Self { period_s }
    }
}

impl Monitor for ExactMonitor {
    fn period_s(&self, _: Gauge) -> f64 {
        self.period_s
    }

    fn measure(&mut self, gauge: Gauge, truth: Samples, database: &mut dyn Database) {
        database.put(gauge, truth);
    }

    fn is_exact(&self) -> bool {
        true
    }
}
