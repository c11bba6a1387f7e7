//! What a run records, and the metrics that are read off it.

use std::fmt;
use std::ops::Range;

use super::grid::Grid;
use super::jobs::Job;
use super::run::Run;
use super::unit::{Gauge, Offer, Request};
use crate::base::trace::{Activity, Trace};
use crate::model::Outcome;
use crate::platform::LinkId;
use crate::world::{Drawing, Lanes, Measure, Record, Span};
use crate::{Chart, Style};

const RESPONSE_S: Measure = Measure(0);
const COST: Measure = Measure(1);
const SLACK_S: Measure = Measure(2);
const LATENESS_S: Measure = Measure(3);
const FORECAST_ERROR_S: Measure = Measure(4);
const REJECTIONS: Measure = Measure(5);

const RESPONSE_CHART: usize = 0;
const JOBS_CHART: usize = 1;
const THROUGHPUT_CHART: usize = 2;
/// The series of each chart.
const FORECAST: usize = 0;
const TRUTH: usize = 1;

/// A result this little past its deadline, as a part of that time, is late by rounding alone.
const ROUNDING: f64 = 1e-12;
/// The most points in a series.
const MAX_POINTS: usize = 20_000;

/// The placing of a task on a server.
#[derive(Debug, Clone, Copy)]
pub(super) struct Attempt {
    pub(super) request: Request,
    pub(super) server: u32,
    /// The forecast time from the request to the result.
    pub(super) estimate_s: f64,
    /// When its input set out, and later its output.
    pub(super) sent_s: f64,
}

/// Server `n` computes in row `2n`, and sends and receives in the next.
pub(super) fn drawing(Grid { platform, servers, .. }: &Grid) -> Drawing<'_> {
    let chart = |title, y_label, style| {
        Chart::new(title, ["time (s)", y_label], style, ["forecast", "truth"])
    };
    Drawing {
        rows: 2 * servers.len() as u32,
        name: Box::new(|row| {
            let (host, suffix) = (servers[row as usize / 2].host, ["", " data"][row as usize % 2]);
            (platform.cluster_of(host).name.clone(), platform.host_name(host).to_owned() + suffix)
        }),
        lanes: Lanes::Stacked { shows_if_empty: |row| row % 2 == 0 },
        rows_of: Box::new(|_| 0..0),
        outage_label: "",
        charts: vec![
            chart("Time from placing to result", "time taken (s)", Style::Points),
            Chart::new(
                "Jobs at all servers",
                ["time (s)", "jobs"],
                Style::Steps,
                ["forecast at the last placing", "truth"],
            ),
            chart("Throughput to the chosen server", "throughput (B/s)", Style::Points),
        ],
    }
}

/// A chart that is full ends before the run does, and says so.
pub(super) fn name_full_charts(Trace { charts, .. }: &mut Trace) {
    for chart in charts.iter_mut().filter(|chart| is_full(chart)) {
        chart.title += &format!(" (only the first {MAX_POINTS} points)");
    }
}

fn is_full(chart: &Chart) -> bool {
    chart.series.iter().any(|series| series.x.len() >= MAX_POINTS)
}

impl Run<'_> {
    /// Forecasts are made only to place a task, so each holds until the next placing.
    pub(super) fn record_placing(&mut self, offer: Offer, path: &[LinkId]) {
        if self.world.trace().is_none() {
            return;
        }
        let gauges = (0..self.grid.servers.len() as u32).map(Gauge::Jobs);
        self.plot_point(JOBS_CHART, FORECAST, gauges.map(|it| self.watch.forecast(it)).sum());
        let rates = path.iter().map(|link| self.watch.truth(Gauge::Throughput(link.0)));
        self.plot(THROUGHPUT_CHART, [offer.send_rate, rates.fold(f64::INFINITY, f64::min)]);
    }

    /// The number of jobs at all servers has changed by `change`.
    pub(super) fn record_jobs(&mut self, change: f64) {
        let Some(trace) = self.world.trace() else { return };
        let before = trace.charts[JOBS_CHART].series[TRUTH].y.last().copied().unwrap_or(0.0);
        self.plot_point(JOBS_CHART, TRUTH, before + change);
    }

    pub(super) fn record_delivery(&mut self, attempt: &Attempt, is_rejected: bool) {
        self.world.measure(REJECTIONS, is_rejected.into());
        let activity = if is_rejected { Activity::Cancelled } else { Activity::Transfer };
        self.record_span(
            2 * attempt.server + 1,
            attempt,
            attempt.sent_s..self.world.now(),
            activity,
        );
    }

    /// Without an attempt, the job was another user's.
    pub(super) fn record_service(&mut self, server: u32, attempt: Option<Attempt>, since_s: f64) {
        let (row, time_s) = (2 * server, since_s..self.world.now());
        match attempt {
            Some(attempt) => self.record_span(row, &attempt, time_s, Activity::Compute),
            None => {
                let (activity, label) = (Activity::Overhead, &"outside job");
                self.world.record(Record::Span(Span {
                    row,
                    time_s,
                    activity,
                    attempt: None,
                    label,
                    facts: &[],
                }));
            }
        }
    }

    pub(super) fn record_return(&mut self, attempt: &Attempt) {
        let now_s = self.world.now();
        let took_s = now_s - attempt.request.now_s;
        self.world.measure(FORECAST_ERROR_S, (took_s - attempt.estimate_s).abs());
        self.record_span(
            2 * attempt.server + 1,
            attempt,
            attempt.sent_s..now_s,
            Activity::Transfer,
        );
        self.plot(RESPONSE_CHART, [attempt.estimate_s, took_s]);
    }

    pub(super) fn record_job(&mut self, job: &Job, cost: f64) {
        let now_s = self.world.now();
        self.world.measure(RESPONSE_S, now_s - job.submit_s);
        self.world.measure(COST, cost);
        if now_s > job.deadline_s * (1.0 + ROUNDING) {
            self.world.measure(LATENESS_S, now_s - job.deadline_s);
        } else {
            self.world.measure(SLACK_S, (job.deadline_s - now_s).max(0.0));
        }
    }

    fn record_span(&mut self, row: u32, attempt: &Attempt, time_s: Range<f64>, activity: Activity) {
        let Request { job, task, tasks, now_s, deadline_s, rejections, .. } = attempt.request;
        let label = &fmt::from_fn(|f| match tasks {
            1 => write!(f, "{}", self.workload.name(job)),
            _ => write!(f, "{}/{task}", self.workload.name(job)),
        });
        let facts = &[
            ("placed_s", now_s),
            ("deadline_s", deadline_s),
            ("estimate_s", attempt.estimate_s),
            ("rejections", rejections.into()),
        ];
        self.world.record(Record::Span(Span {
            row,
            time_s,
            activity,
            attempt: None,
            label,
            facts,
        }));
    }

    /// Adds a forecast and the truth to a chart.
    fn plot(&mut self, chart: usize, values: [f64; 2]) {
        let has_room = self.world.trace().is_some_and(|it| !is_full(&it.charts[chart]));
        if has_room && values.iter().all(|value| value.is_finite()) {
            for (series, y) in values.into_iter().enumerate() {
                self.world.record(Record::Point { chart, series, x: self.world.now(), y });
            }
        }
    }

    fn plot_point(&mut self, chart: usize, series: usize, y: f64) {
        if y.is_finite() && self.world.trace().is_some_and(|it| !is_full(&it.charts[chart])) {
            self.world.record(Record::Point { chart, series, x: self.world.now(), y });
        }
    }

    /// `capacity` is the work per second that outside load leaves of all servers, and `trouble` why
    /// the run ended early.
    pub(super) fn outcome(&self, capacity: f64, trouble: Option<String>) -> Outcome {
        let (totals, jobs) = (self.world.totals(), f64::from(self.workload.count()));
        let whole = |value: Option<f64>| value.filter(|_| trouble.is_none());
        let mean = |measure| whole(totals.of(measure).mean());
        // A run with no late job says nothing of how late jobs are, so it is left out of that mean.
        let with_mean_if_any =
            |outcome: Outcome, name: &'static str, title: &'static str, of| match mean(of) {
                None if trouble.is_none() => outcome.lacking(name.to_owned(), title.to_owned()),
                value => outcome.with(name, title, value),
            };
        let outcome = Outcome::default()
            .with("response_s", "response (s)", mean(RESPONSE_S))
            .with("miss_rate", "miss rate", whole(Some(totals.of(LATENESS_S).count as f64 / jobs)))
            .with("cost", "cost", mean(COST));
        let outcome = with_mean_if_any(outcome, "slack_s", "early by (s)", SLACK_S);
        let mut outcome = with_mean_if_any(outcome, "lateness_s", "late by (s)", LATENESS_S)
            .with("forecast_error_s", "forecast error (s)", mean(FORECAST_ERROR_S))
            .with("rejections", "rejections", whole(Some(totals.of(REJECTIONS).sum / jobs)));
        let load = self.workload.work_rate().map(|rate| rate / capacity);
        outcome.unlisted.extend(load.map(|load| ("load", load)));
        if let Some(load) = load.filter(|&load| load >= 1.0) {
            outcome.warnings.push(format!(
                "saturated: work arrives {load:.2} times as fast as the servers can do it, so the \
                 means hold for this number of jobs only, and grow with it"
            ));
        }
        let unfinished = jobs - totals.of(RESPONSE_S).count as f64;
        outcome.warnings.extend(
            trouble.map(|why| format!("{unfinished} of {jobs} jobs are unfinished: {why}")),
        );
        outcome
    }
}
