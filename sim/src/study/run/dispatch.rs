//! What a dispatch costs, from the gaps between a worker's tasks.
//!
//! A worker that falls free queues at the master, which takes `serial_s` over each request.
//! The worker then loses `parallel_s` more before its chunk starts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::study::statistics::{mean, quantile};

/// Spacings whose first decile is at least this share of their median come from a queue. Starts
/// that are independent of each other have exponential spacings, for which the share is 0.15.
const REGULAR: f64 = 0.3;
/// A master that is busy for this share of a run sets its pace.
const SATURATED: f64 = 0.9;

/// One chunk that went out.
#[derive(Debug, Clone, Copy)]
pub(super) struct Dispatch {
    /// When its worker fell free, unless this was the worker's first chunk.
    pub(super) free_s: Option<f64>,
    pub(super) start_s: f64,
    /// How long the chunk then ran.
    pub(super) seconds: f64,
}

impl Dispatch {
    fn gap_s(&self) -> Option<f64> {
        Some(self.start_s - self.free_s?)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Overhead {
    pub(crate) serial_s: f64,
    pub(crate) parallel_s: f64,
    /// How many gaps or spacings this rests on.
    pub(crate) evidence: usize,
    /// Whether requests ever overlapped. Only then can the serial and parallel costs be told apart.
    pub(crate) is_split: bool,
    /// Whether the master was always busy, which hides the parallel part and idle workers.
    pub(crate) is_saturated: bool,
    /// How many gaps were far longer than the rest, and were left out.
    pub(crate) pauses: usize,
}

pub(super) fn overhead(mut dispatches: Vec<Dispatch>, makespan_s: f64) -> Overhead {
    dispatches.sort_by(|a, b| a.start_s.total_cmp(&b.start_s));
    let gap_quantile = |part| quantile(dispatches.iter().filter_map(Dispatch::gap_s), part);
    let shortest_s = gap_quantile(0.1).unwrap_or(0.0).max(0.0);
    let pause_s = (20.0 * gap_quantile(0.75).unwrap_or(0.0)).max(makespan_s / 20.0);
    let is_pause = |dispatch: &Dispatch| dispatch.gap_s().is_some_and(|gap| gap > pause_s);

    // A worker that was free before the previous dispatch started was waiting only for the master.
    let is_queued = |pair: &&[Dispatch]| {
        !is_pause(&pair[1])
            && pair[1].free_s.is_none_or(|free| free + shortest_s <= pair[0].start_s)
    };
    let spacing = |pair: &[Dispatch]| pair[1].start_s - pair[0].start_s;
    let spacings: Vec<_> = dispatches.windows(2).filter(is_queued).map(spacing).collect();
    let [low_s, median_s] =
        [0.1, 0.5].map(|part| quantile(spacings.iter().copied(), part).unwrap_or(0.0));
    let usual = spacings.iter().copied().filter(|&spacing| spacing <= 5.0 * median_s);
    let serial_s = if low_s >= REGULAR * median_s { mean(usual).unwrap_or(0.0) } else { 0.0 };

    let pauses = dispatches.iter().filter(|it| is_pause(it)).count();
    let paced_s = mean(dispatches.windows(2).filter(|pair| !is_pause(&pair[1])).map(spacing));
    dispatches.retain(|it| !is_pause(it));
    let gaps = dispatches.iter().filter_map(Dispatch::gap_s).count();
    let mut overhead = Overhead {
        serial_s,
        evidence: gaps.max(spacings.len()),
        is_split: !spacings.is_empty(),
        pauses,
        ..Overhead::default()
    };
    if let Some(paced_s) = paced_s.filter(|&it| serial_s > SATURATED * it && it > 0.0) {
        // The spacings include times with no request waiting, so they are only an upper bound on
        // the serial cost.
        let span_s = paced_s * (dispatches.len() - 1) as f64;
        let serial_s =
            greatest(paced_s, |serial_s| span_of_starts_s(&dispatches, serial_s) <= span_s);
        return Overhead { serial_s, is_saturated: true, ..overhead };
    }
    dispatches.sort_by(|a, b| a.free_s.partial_cmp(&b.free_s).expect("times are finite"));
    if unexplained_s(&dispatches, serial_s) < 0.0 {
        // Start-up was slower than the rest of the run.
        overhead.serial_s = greatest(serial_s, |it| unexplained_s(&dispatches, it) >= 0.0);
    }
    let parallel_s = unexplained_s(&dispatches, overhead.serial_s);
    // A remainder this small is rounding error.
    overhead.parallel_s = if parallel_s > 1e-6 + 1e-3 * serial_s { parallel_s } else { 0.0 };
    overhead
}

/// The greatest value up to `high` that `fits`, by bisection.
fn greatest(mut high: f64, fits: impl Fn(f64) -> bool) -> f64 {
    let mut low = 0.0;
    for _ in 0..20 {
        let middle = f64::midpoint(low, high);
        *(if fits(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}

/// The time from the first start to the last, if the master's `serial_s` is the only cost.
fn span_of_starts_s(dispatches: &[Dispatch], serial_s: f64) -> f64 {
    // Times are not negative, so their bit patterns sort in numeric order.
    let workers = dispatches.iter().filter(|it| it.free_s.is_none());
    let mut free: BinaryHeap<_> = workers.map(|_| Reverse(0)).collect();
    let mut start_s = 0.0;
    for dispatch in dispatches {
        start_s = free.pop().map_or(0.0, |it| f64::from_bits(it.0)).max(start_s) + serial_s;
        free.push(Reverse((start_s + dispatch.seconds).to_bits()));
    }
    start_s - serial_s
}

/// The mean time by which chunks started after a master that takes `serial_s` would have
/// answered. `dispatches` are in the order of their requests (Lindley's recursion).
fn unexplained_s(dispatches: &[Dispatch], serial_s: f64) -> f64 {
    let mut answered_s = f64::NEG_INFINITY;
    let delays = dispatches.iter().filter_map(|dispatch| {
        answered_s = answered_s.max(dispatch.free_s?) + serial_s;
        Some(dispatch.start_s - answered_s)
    });
    mean(delays).unwrap_or(0.0)
}
