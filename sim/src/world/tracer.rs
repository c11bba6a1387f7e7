//! Turns the records of a run into lanes, spans and charts.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::record::{Attempt, Record, Span};
use super::stacked::Stacked;
use crate::Chart;
use crate::base::trace::{Activity, Trace};
use crate::platform::HostId;

/// How a model's run is drawn.
pub(crate) struct Drawing<'a> {
    pub(crate) rows: u32,
    /// The group and the name of a row.
    pub(crate) name: Box<dyn Fn(u32) -> (String, String) + 'a>,
    pub(crate) lanes: Lanes,
    /// The rows that show a host's outages.
    pub(crate) rows_of: Box<dyn Fn(HostId) -> Range<u32> + 'a>,
    pub(crate) outage_label: &'static str,
    /// Empty charts, for points and levels to fill.
    pub(crate) charts: Vec<Chart>,
}

/// How rows become the lanes of a trace.
#[derive(Clone, Copy)]
pub(crate) enum Lanes {
    /// Each row is the lane of the same number.
    OneEach,
    /// A row gets a lane with its first span.
    WhenUsed,
    /// A row gets as many lanes as it has spans at once. Its attempts cannot be wasted.
    Stacked { shows_if_empty: fn(u32) -> bool },
}

pub(super) struct Tracer<'a> {
    trace: &'a mut Trace,
    drawing: Drawing<'a>,
    lane_of_row: BTreeMap<u32, u32>,
    stacked: Stacked,
    down_since: BTreeMap<HostId, f64>,
    /// Each span of computing that has an attempt, by its position in the trace.
    computing: Vec<(usize, Attempt)>,
    /// By attempt.
    fates: Vec<Fate>,
    /// The series that hold levels, by chart.
    levels: BTreeSet<(usize, usize)>,
}

#[derive(Clone, Copy, Default)]
struct Fate {
    is_wasted: bool,
    is_cancelled: bool,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(trace: &'a mut Trace, mut drawing: Drawing<'a>) -> Self {
        trace.charts = std::mem::take(&mut drawing.charts);
        if let Lanes::OneEach = drawing.lanes {
            for (group, name) in (0..drawing.rows).map(&drawing.name) {
                trace.add_lane(group, name);
            }
        }
        let (lane_of_row, stacked, down_since, computing, fates, levels) = Default::default();
        Self { trace, drawing, lane_of_row, stacked, down_since, computing, fates, levels }
    }

    pub(super) fn trace(&self) -> &Trace {
        self.trace
    }

    pub(super) fn record(&mut self, now: f64, record: Record) {
        match record {
            Record::Span(span) => self.add_span(span),
            Record::Wasted { attempt: Some(attempt), .. } => {
                self.change_fate(attempt, |fate| fate.is_wasted = true);
            }
            Record::Cancelled(attempt) => {
                self.change_fate(attempt, |fate| fate.is_cancelled = true)
            }
            Record::Point { chart, series, x, y } => self.trace.charts[chart].push(series, x, y),
            Record::Peak { chart, series, value } => {
                if let Some(last) = self.trace.charts[chart].series[series].y.last_mut() {
                    *last = last.max(value);
                }
            }
            Record::Level { chart, series, value } => self.set_level(now, chart, series, value),
            Record::Down(host) => _ = self.down_since.insert(host, now),
            Record::Up(host) => self.end_outage(now, host),
            Record::Measured(..) | Record::Computed(_) | Record::Wasted { attempt: None, .. } => {}
        }
    }

    fn add_span(&mut self, span: Span) {
        let lane = match self.drawing.lanes {
            Lanes::OneEach => span.row,
            Lanes::WhenUsed => *self.lane_of_row.entry(span.row).or_insert_with(|| {
                let (group, name) = (self.drawing.name)(span.row);
                self.trace.add_lane(group, name)
            }),
            Lanes::Stacked { .. } => return self.stacked.add(span),
        };
        let Span { time_s, activity, attempt, label, facts, .. } = span;
        let position = self.trace.add_span(lane, time_s, activity, label, facts);
        if let (Some(position), Some(attempt), Activity::Compute) = (position, attempt, activity) {
            self.change_fate(attempt, |_| {});
            self.computing.push((position, attempt));
        }
    }

    /// A full trace takes no new attempts, so that its memory stays bounded.
    fn change_fate(&mut self, attempt: Attempt, change: impl FnOnce(&mut Fate)) {
        if self.trace.dropped_spans == 0 && self.fates.len() as u64 <= attempt {
            self.fates.resize(attempt as usize + 1, Fate::default());
        }
        self.fates.get_mut(attempt as usize).map(change);
    }

    fn set_level(&mut self, now: f64, chart: usize, series: usize, value: f64) {
        self.levels.insert((chart, series));
        let points = &mut self.trace.charts[chart].series[series];
        if points.x.last() == Some(&now) {
            points.x.pop();
            points.y.pop();
        }
        if points.y.last() != Some(&value) {
            self.trace.charts[chart].push(series, now, value);
        }
    }

    fn end_outage(&mut self, now: f64, host: HostId) {
        let Some(since) = self.down_since.remove(&host) else { return };
        let label = self.drawing.outage_label;
        for row in (self.drawing.rows_of)(host) {
            if !matches!(self.drawing.lanes, Lanes::WhenUsed) || self.lane_of_row.contains_key(&row)
            {
                let (time_s, activity) = (since..now, Activity::Down);
                self.add_span(Span {
                    row,
                    time_s,
                    activity,
                    attempt: None,
                    label: &label,
                    facts: &[],
                });
            }
        }
    }

    pub(super) fn close(mut self, now: f64) -> &'a mut Trace {
        while let Some((&host, _)) = self.down_since.first_key_value() {
            self.end_outage(now, host);
        }
        self.mark_waste();
        for (chart, series) in self.levels {
            let points = &self.trace.charts[chart].series[series];
            if let Some(&last) = points.y.last().filter(|_| points.x.last() < Some(&now)) {
                self.trace.charts[chart].push(series, now, last);
            }
        }
        if let Lanes::Stacked { shows_if_empty } = self.drawing.lanes {
            self.stacked.write(self.trace, &self.drawing, shows_if_empty);
        }
        self.trace
    }

    fn mark_waste(&mut self) {
        for &(span, attempt) in &self.computing {
            if let Fate { is_wasted: true, is_cancelled } = self.fates[attempt as usize] {
                let activity = if is_cancelled { Activity::Cancelled } else { Activity::Lost };
                self.trace.set_activity(span, activity);
            }
        }
    }
}
