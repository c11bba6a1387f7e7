//! The metrics and the trace of a run.

use std::ops::Range;

use super::grid::Grid;
use super::jobs::{Job, Workload};
use super::unit::{Gauge, Offer, Request, Watch};
use crate::base::trace::{Activity, Trace};
use crate::model::Outcome;
use crate::model::stream::{Mean, Timeline};
use crate::platform::LinkId;
use crate::{Chart, Style};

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

pub(super) struct Recorder<'g> {
    grid: &'g Grid,
    workload: &'g Workload,
    response_s: Mean,
    cost: Mean,
    slack_s: Mean,
    lateness_s: Mean,
    forecast_error_s: Mean,
    rejections: u64,
    drawing: Option<Drawing>,
}

/// Server `n` computes in row `2n` of the timeline, and sends and receives in the next.
struct Drawing {
    timeline: Timeline,
    response: Chart,
    jobs: Chart,
    throughput: Chart,
}

fn forecast_and_truth(title: &'static str, y_label: &'static str, style: Style) -> Chart {
    Chart::new(title, ["time (s)", y_label], style, ["forecast", "truth"])
}

fn plot(chart: &mut Chart, time_s: f64, values: [f64; 2]) {
    if chart.series[0].x.len() < MAX_POINTS && values.iter().all(|value| value.is_finite()) {
        (0..).zip(values).for_each(|(series, value)| chart.push(series, time_s, value));
    }
}

impl<'g> Recorder<'g> {
    pub(super) fn new(grid: &'g Grid, workload: &'g Workload, is_traced: bool) -> Self {
        let drawing = is_traced.then(|| Drawing {
            timeline: Timeline::default(),
            response: forecast_and_truth("Time from placing to result", "seconds", Style::Points),
            jobs: forecast_and_truth("Jobs at all servers", "jobs", Style::Steps),
            throughput: forecast_and_truth(
                "Throughput to the chosen server",
                "bytes/s",
                Style::Points,
            ),
        });
        let [response_s, cost, slack_s, lateness_s, forecast_error_s] = [Mean::default(); 5];
        Self {
            grid,
            workload,
            response_s,
            cost,
            slack_s,
            lateness_s,
            forecast_error_s,
            rejections: 0,
            drawing,
        }
    }

    pub(super) fn placed(&mut self, watch: &Watch, now_s: f64, offer: &Offer, path: &[LinkId]) {
        let Some(drawing) = &mut self.drawing else { return };
        let gauges = (0..self.grid.servers.len() as u32).map(Gauge::Jobs);
        let forecast = gauges.clone().map(|gauge| watch.forecast(gauge)).sum();
        plot(&mut drawing.jobs, now_s, [forecast, gauges.map(|gauge| watch.truth(gauge)).sum()]);
        let rates = path.iter().map(|link| watch.truth(Gauge::Throughput(link.0)));
        plot(
            &mut drawing.throughput,
            now_s,
            [offer.send_rate, rates.fold(f64::INFINITY, f64::min)],
        );
    }

    pub(super) fn delivered(&mut self, attempt: &Attempt, now_s: f64, is_rejected: bool) {
        self.rejections += u64::from(is_rejected);
        let activity = if is_rejected { Activity::Cancelled } else { Activity::Transfer };
        self.draw(2 * attempt.server + 1, attempt, attempt.sent_s..now_s, activity);
    }

    /// Without an attempt, the job was another user's.
    pub(super) fn computed(&mut self, server: u32, attempt: Option<&Attempt>, time_s: Range<f64>) {
        match (attempt, &mut self.drawing) {
            (_, None) => {}
            (Some(attempt), _) => self.draw(2 * server, attempt, time_s, Activity::Compute),
            (None, Some(Drawing { timeline, .. })) => {
                timeline.add(2 * server, time_s, Activity::Overhead, "outside job".into(), &[]);
            }
        }
    }

    pub(super) fn returned(&mut self, attempt: &Attempt, now_s: f64) {
        let took_s = now_s - attempt.request.now_s;
        self.forecast_error_s.add((took_s - attempt.estimate_s).abs());
        self.draw(2 * attempt.server + 1, attempt, attempt.sent_s..now_s, Activity::Transfer);
        if let Some(drawing) = &mut self.drawing {
            plot(&mut drawing.response, now_s, [attempt.estimate_s, took_s]);
        }
    }

    pub(super) fn job_done(&mut self, job: &Job, now_s: f64, cost: f64) {
        self.response_s.add(now_s - job.submit_s);
        self.cost.add(cost);
        if now_s > job.deadline_s * (1.0 + ROUNDING) {
            self.lateness_s.add(now_s - job.deadline_s);
        } else {
            self.slack_s.add((job.deadline_s - now_s).max(0.0));
        }
    }

    fn draw(&mut self, row: u32, attempt: &Attempt, time_s: Range<f64>, activity: Activity) {
        let Some(drawing) = &mut self.drawing else { return };
        let Request { job, task, tasks, now_s, deadline_s, rejections, .. } = attempt.request;
        let name = self.workload.name(job);
        let label = if tasks == 1 { name } else { format!("{name}/{task}") };
        let facts = [
            ("placed_s", now_s),
            ("deadline_s", deadline_s),
            ("estimate_s", attempt.estimate_s),
            ("rejections", rejections.into()),
        ];
        drawing.timeline.add(row, time_s, activity, label, &facts);
    }

    /// `capacity` is the work per second that outside load leaves of all servers, and `trouble` why
    /// the run ended early.
    pub(super) fn finish(
        self,
        capacity: f64,
        trouble: Option<String>,
        trace: Option<&mut Trace>,
    ) -> Outcome {
        let jobs = f64::from(self.workload.count());
        let unfinished = jobs - self.response_s.count as f64;
        let whole = |value: Option<f64>| value.filter(|_| trouble.is_none());
        let or_zero = |mean: Mean| whole(Some(mean.value().unwrap_or(0.0)));
        let mut outcome = Outcome::default()
            .with("response_s", "response (s)", whole(self.response_s.value()))
            .with("miss_rate", "miss rate", whole(Some(self.lateness_s.count as f64 / jobs)))
            .with("cost", "cost", whole(self.cost.value()))
            .with("slack_s", "early by (s)", or_zero(self.slack_s))
            .with("lateness_s", "late by (s)", or_zero(self.lateness_s))
            .with("forecast_error_s", "forecast error (s)", whole(self.forecast_error_s.value()))
            .with("rejections", "rejections", whole(Some(self.rejections as f64 / jobs)));
        if let Some(load) =
            self.workload.work_rate().map(|rate| rate / capacity).filter(|&l| l >= 1.0)
        {
            outcome.warnings.push(format!(
                "saturated: work arrives {load:.2} times as fast as the servers can do it, so the \
                 means hold for this number of jobs only, and grow with it"
            ));
        }
        let unfinished =
            trouble.map(|why| format!("{unfinished} of {jobs} jobs are unfinished: {why}"));
        outcome.warnings.extend(unfinished);

        if let (Some(drawing), Some(trace)) = (self.drawing, trace) {
            let platform = &self.grid.platform;
            drawing.timeline.write(trace, 2 * self.grid.servers.len() as u32, &|row| {
                let (host, computes) = (self.grid.servers[row as usize / 2].host, row % 2 == 0);
                let name =
                    platform.host_name(host).to_owned() + if computes { "" } else { " data" };
                (platform.cluster_of(host).name.clone(), name, computes)
            });
            trace.charts.extend([drawing.response, drawing.jobs, drawing.throughput]);
        }
        outcome
    }
}
