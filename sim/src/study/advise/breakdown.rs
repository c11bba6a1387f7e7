//! Where the time of a run goes.

use serde::Serialize;

use crate::base::trace::{Activity, Trace};
use crate::study::statistics::percent;

/// A part of the time.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Share {
    /// What it is spent on.
    pub on: &'static str,
    /// Its fraction of the whole.
    pub fraction: f64,
}

/// Splits the time of all lanes, from the start of the run to its end.
pub(super) fn of_trace(trace: &Trace, waiting: &'static str) -> Vec<Share> {
    let whole_s = trace.end_s() * trace.lanes.len() as f64;
    if whole_s <= 0.0 || trace.dropped_spans > 0 {
        return Vec::new();
    }
    let mut last_s = vec![0.0_f64; trace.lanes.len()];
    let (mut useful_s, mut wasted_s, mut down_s) = (0.0, 0.0, 0.0);
    for span in trace.spans() {
        *match span.activity {
            Activity::Compute => &mut useful_s,
            Activity::Lost | Activity::Cancelled => &mut wasted_s,
            Activity::Down => &mut down_s,
            Activity::Overhead | Activity::Transfer | Activity::Waiting => continue,
        } += span.end_s - span.start_s;
        last_s[span.lane as usize] = last_s[span.lane as usize].max(span.end_s);
    }
    let active_s: f64 = last_s.iter().sum();
    let parts = [
        ("computing", useful_s),
        ("work that is lost or cancelled", wasted_s),
        ("outages", down_s),
        (waiting, active_s - useful_s - wasted_s - down_s),
        ("idling until the last worker is done", whole_s - active_s),
    ];
    shares(&parts)
}

/// The nonzero parts, as fractions of their sum.
pub(super) fn shares(parts: &[(&'static str, f64)]) -> Vec<Share> {
    let whole: f64 = parts.iter().map(|part| part.1.max(0.0)).sum();
    let shares = parts.iter().map(|&(on, amount)| Share { on, fraction: amount / whole });
    shares.filter(|share| share.fraction > 1e-9).collect()
}

/// "Of `whole`, 60% goes to this and 40% to that."
pub(super) fn sentence(whole: &str, shares: &[Share]) -> String {
    let mut shares: Vec<_> = shares.iter().filter(|share| share.fraction >= 0.005).collect();
    shares.sort_by(|a, b| b.fraction.total_cmp(&a.fraction));
    let mut text = format!("Of {whole}");
    for (place, Share { on, fraction }) in shares.iter().enumerate() {
        let link = if place > 0 && place + 1 == shares.len() { " and" } else { "," };
        let verb = if place == 0 { " goes" } else { "" };
        text += &format!("{link} {}{verb} to {on}", percent(*fraction));
    }
    if shares.is_empty() { "The run takes no time.".to_owned() } else { text + "." }
}
