//! Delayed replicas while requests flow: when to send a backup, within a budget that is enforced.

use heapless::Vec;

use super::measured::Sample;
use crate::error::{Error, non_negative, require};

/// The delay is estimated anew after this share of the window has been replaced.
const REFRESH_SHARE: usize = 32;

/// The share of the budget that the delay aims to use. With all of it, chance alone would often
/// empty the allowance, and the requests that then go without include the slowest.
const AIM: f64 = 0.9;

/// This many unused backups may be saved up.
const BURST: f64 = 20.0;

/// Says when a slow request gets a backup, from the latencies of the last `N` copies.
///
/// The delay is the latency that nearly `budget` of all copies outlast, by the Kaplan-Meier
/// estimate: a copy that was cancelled counts as lasting longer than it did. Each request earns
/// `budget` of a backup, and each backup spends one. So whatever the latencies do, backups are never
/// more than `budget` of the requests so far, and in any stretch at most 20 above that.
///
/// It takes 16 bytes for each of `N`, and allocates nothing.
///
/// ```
/// use gridsched_kernel::replica::{Hedger, Sample};
///
/// let mut hedger = Hedger::<1000>::new(0.05)?;
/// for request in 0..1000 {
///     // One request in fifty would take a second, and all other copies take 10 ms.
///     let latency = if request % 50 == 0 { 1.0 } else { 0.01 };
///     match hedger.request() {
///         Some(delay) if latency > delay && hedger.backup() => {
///             hedger.record(Sample::finished(0.01))?;
///             hedger.record(Sample::unfinished(delay + 0.01))?;
///         }
///         _ => hedger.record(Sample::finished(latency))?,
///     }
/// }
/// assert_eq!(hedger.delay_s(), Some(0.01));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Hedger<const N: usize> {
    budget: f64,
    /// How many backups may be sent now.
    allowance: f64,
    delay_s: Option<f64>,
    /// A ring of keys: the bits of a latency, doubled, plus one if it is censored. They sort by
    /// latency, with a copy that finished before one that was cancelled at the same time.
    window: Vec<u64, N>,
    next: usize,
    /// The window's keys, in order as of the last estimate.
    sorted: Vec<u64, N>,
    records_since_estimate: usize,
}

impl<const N: usize> Hedger<N> {
    /// A hedger that adds at most `budget` backups for each request, such as 0.05.
    ///
    /// It sends none until it has seen enough latencies to tell which are slow: `1 / budget`.
    ///
    /// # Errors
    /// `OutOfRange` unless `budget` is from `2 / N` to 1. A window of `50 / budget` does well.
    pub fn new(budget: f64) -> Result<Self, Error> {
        require(budget <= 1.0 && budget * N as f64 >= 2.0, "budget", budget)?;
        Ok(Self {
            budget,
            allowance: 0.0,
            delay_s: None,
            window: Vec::new(),
            next: 0,
            sorted: Vec::new(),
            records_since_estimate: 0,
        })
    }

    /// Sets the delay to use until enough latencies have been seen. The budget holds from the start.
    ///
    /// # Errors
    /// `OutOfRange` unless it is finite and not negative.
    pub fn with_first_delay(mut self, delay_s: f64) -> Result<Self, Error> {
        self.delay_s = Some(non_negative("delay_s", delay_s)?);
        Ok(self)
    }

    /// Counts a new request, and gives its [delay](Self::delay_s).
    pub fn request(&mut self) -> Option<f64> {
        self.allowance = (self.allowance + self.budget).min(BURST);
        self.delay_s
    }

    /// How long a request may go unanswered before it is due a backup, if that is known yet.
    pub fn delay_s(&self) -> Option<f64> {
        self.delay_s
    }

    /// Whether a request that has outlasted its delay gets a backup. If so, that is counted.
    pub fn backup(&mut self) -> bool {
        let is_allowed = self.allowance >= 1.0;
        self.allowance -= f64::from(is_allowed);
        is_allowed
    }

    /// Takes in how long one copy ran, from its own start: until it answered, or as
    /// [unfinished](Sample::unfinished) until it was cancelled. Record backups too.
    ///
    /// # Errors
    /// `OutOfRange` unless the time is finite and not negative.
    pub fn record(&mut self, copy: Sample) -> Result<(), Error> {
        let bits = (non_negative("seconds", copy.seconds())? + 0.0).to_bits();
        let key = bits << 1 | u64::from(!copy.is_finished());
        if self.window.push(key).is_err() {
            self.window[self.next] = key;
            self.next = (self.next + 1) % N;
        }
        self.records_since_estimate += 1;
        let is_warm = self.window.len() as f64 * self.budget >= 1.0;
        if is_warm && self.records_since_estimate > self.window.len() / REFRESH_SHARE {
            self.estimate();
        }
        Ok(())
    }

    /// If too many of the longest are censored for an estimate, the longest stands in.
    fn estimate(&mut self) {
        self.records_since_estimate = 0;
        self.sorted.clone_from(&self.window);
        self.sorted.sort_unstable();
        let mut survival = 1.0;
        for (&key, at_risk) in self.sorted.iter().zip((1..=self.sorted.len()).rev()) {
            survival *= if key & 1 == 0 { 1.0 - 1.0 / at_risk as f64 } else { 1.0 };
            self.delay_s = Some(f64::from_bits(key >> 1));
            if survival <= AIM * self.budget {
                break;
            }
        }
    }
}
