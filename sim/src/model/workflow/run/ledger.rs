//! What a run has done: its totals, and its trace if one is kept.

use std::ops::Range;

use super::catalog::State;
use crate::base::trace::{Activity, Fact, Trace};
use crate::{Chart, Style};

const CHARTED: [State; 4] = [State::Submitted, State::Running, State::Finished, State::Error];

/// The first lanes of the trace are the processors.
pub(super) struct Ledger<'t> {
    pub(super) trace: Option<&'t mut Trace>,
    pub(super) busy_s: f64,
    pub(super) busy_processors: u32,
    /// All work done, whether or not it was used.
    pub(super) work: f64,
    pub(super) submissions: u64,
    pub(super) errors: u64,
}

impl<'t> Ledger<'t> {
    pub(super) fn new(mut trace: Option<&'t mut Trace>) -> Self {
        if let Some(trace) = &mut trace {
            let names = CHARTED.map(State::name);
            trace.charts = vec![
                Chart::new("Tasks by state", ["time (s)", "tasks"], Style::Steps, names),
                Chart::new("Processor use", ["time (s)", "processors"], Style::Steps, ["busy"]),
            ];
        }
        Self { trace, busy_s: 0.0, busy_processors: 0, work: 0.0, submissions: 0, errors: 0 }
    }

    pub(super) fn span(
        &mut self,
        processor: u32,
        time: Range<f64>,
        activity: Activity,
        label: &str,
        facts: &[Fact],
    ) -> Option<usize> {
        self.trace.as_mut()?.add_span(processor, time, activity, label, facts)
    }

    /// Marks work that seemed useful as wasted.
    pub(super) fn revoke(&mut self, spans: impl IntoIterator<Item = usize>, activity: Activity) {
        if let Some(trace) = &mut self.trace {
            spans.into_iter().for_each(|span| trace.set_activity(span, activity));
        }
    }

    /// Adds to the charts what has changed since the last call.
    pub(super) fn sample(&mut self, now: f64, count: impl Fn(State) -> u32) {
        let Some(trace) = &mut self.trace else { return };
        let states = CHARTED.iter().enumerate().map(|(series, &state)| (0, series, count(state)));
        for (chart, series, value) in states.chain([(1, 0, self.busy_processors)]) {
            let points = &mut trace.charts[chart].series[series];
            if points.x.last() == Some(&now) {
                points.x.pop();
                points.y.pop();
            }
            if points.y.last() != Some(&value.into()) {
                trace.charts[chart].push(series, now, value.into());
            }
        }
    }

    /// Draws every series on to the end of the run.
    pub(super) fn close(&mut self, now: f64) {
        let charts = self.trace.iter_mut().flat_map(|trace| &mut trace.charts);
        for series in charts.flat_map(|chart| &mut chart.series) {
            if let Some(&last) = series.y.last().filter(|_| series.x.last() < Some(&now)) {
                series.x.push(now);
                series.y.push(last);
            }
        }
    }
}
