//! What load sharing tells the world of a run, and the metrics and charts that come of it.

use std::fmt;
use std::ops::Range;

use super::Setting;
use crate::base::random::Streams;
use crate::base::trace::{Activity, Fact, Trace};
use crate::model::Outcome;
use crate::platform::HostId;
use crate::world::{Drawing, Lanes, Measure, Record, Span, Stall, World};
use crate::{Chart, Style};

/// Chunks that the master has handed out.
const ASSIGNMENTS: Measure = Measure(0);
/// Tasks that the master has counted as done.
const TASKS_DONE: Measure = Measure(1);
/// Tasks that it has given up.
const TASKS_GIVEN_UP: Measure = Measure(2);

/// With up to this many hosts in one cluster, each has its own series; otherwise each cluster has.
const MOST_HOST_SERIES: usize = 8;
/// A series keeps half as many of its points each time it has grown by this many.
const POINTS_PER_HALVING: usize = 2000;

/// What was known when a chunk was sized.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sizing {
    pub(super) stage: Option<i32>,
    pub(super) remaining: u64,
    pub(super) rate: Option<f64>,
    pub(super) believed_speed: Option<f64>,
}

/// Consecutive tasks, as a span's label.
#[derive(Debug, Clone, Copy)]
pub(super) struct Label<'a> {
    first: u64,
    size: u64,
    names: &'a [String],
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.names.get(self.first as usize).filter(|name| !name.is_empty());
        match (self.size, name) {
            (1, Some(name)) => f.write_str(name),
            (1, None) => write!(f, "task {}", self.first),
            (size, Some(name)) => write!(f, "{size} tasks from {name}"),
            (size, None) => write!(f, "{size} tasks from {}", self.first),
        }
    }
}

impl Setting {
    /// A world with a row for each worker.
    pub(super) fn world<'a, E: Copy>(
        &'a self,
        streams: Streams,
        trace: Option<&'a mut Trace>,
    ) -> World<'a, E> {
        let Self { platform, workers, .. } = self;
        let mut world = World::new(platform, streams, trace, || {
            let names: Vec<_> = if self.has_host_series() {
                platform.host_ids().map(|host| platform.host_name(host)).collect()
            } else {
                platform.clusters.iter().map(|cluster| cluster.name.as_str()).collect()
            };
            let chart = |(title, y_label)| {
                Chart::new(title, ["time (s)", y_label], Style::Points, names.clone())
            };
            let charts =
                [("Chunk size", "tasks"), ("Stage", "stage"), ("Consuming rate", "tasks/s")];
            let hosts: Vec<_> = workers.hosts().collect();
            let name = move |worker: u32| {
                let host = hosts[worker as usize];
                let core = platform.core_name(host, worker - workers.of(host).start);
                (platform.cluster_of(host).name.clone(), core)
            };
            Drawing {
                rows: workers.count(),
                name: Box::new(name),
                lanes: Lanes::OneEach,
                rows_of: Box::new(|host| workers.of(host)),
                outage_label: "down",
                charts: charts.map(chart).into(),
            }
        });
        world.limit_waste(self.workload.total_work());
        world
    }

    pub(super) fn label(&self, first: u64, size: u64) -> Label<'_> {
        Label { first, size, names: &self.workload.names }
    }

    fn has_host_series(&self) -> bool {
        self.platform.clusters.len() == 1 && self.platform.hosts.len() <= MOST_HOST_SERIES
    }

    pub(super) fn is_done<E: Copy>(&self, world: &World<E>) -> bool {
        let totals = world.totals();
        totals.of(TASKS_DONE).sum + totals.of(TASKS_GIVEN_UP).sum
            == self.workload.tasks.cast_signed() as f64
    }

    pub(super) fn outcome<E: Copy>(
        &self,
        world: &mut World<E>,
        ending: Result<(), Stall>,
    ) -> Outcome {
        let (Self { workers, workload, .. }, totals, now) = (self, world.totals(), world.now());
        let done = totals.of(TASKS_DONE).sum;
        let (makespan_s, unfinished) = (ending.ok().map(|()| now), workload.tasks - done as u64);
        let speeds = workers.hosts().map(|host| (host, world.engine.nominal_speed(host)));
        let ideal_s = self.platform.least_time(workload.total_work(), speeds);
        let utilization = |makespan_s: f64| match totals.computing_s {
            0.0 => 0.0,
            busy_s => (busy_s / makespan_s / f64::from(workers.count())).min(1.0),
        };
        let mut outcome = Outcome::default()
            .with_unlisted("ideal_s", ideal_s)
            .with("makespan_s", "makespan (s)", makespan_s)
            .with("ratio", "ratio", makespan_s.map(|makespan_s| makespan_s / ideal_s))
            .with("assignments", "assignments", totals.of(ASSIGNMENTS).sum)
            .with("utilization", "utilization", makespan_s.map(utilization))
            .with("tasks_done", "tasks done", done)
            .with("tasks_unfinished", "unfinished", unfinished as f64)
            .with("wasted_work", "wasted work", totals.wasted_work / workload.reference_speed);
        if ending.is_ok() && unfinished > 0 {
            let all = workload.tasks;
            outcome
                .warnings
                .push(format!("{unfinished} of {all} tasks kept failing, and were given up"));
        }
        outcome.warnings.extend(ending.err().map(|stall| {
            let why = match stall {
                Stall::TooMuchWaste => {
                    "given up, since hosts keep failing before their chunks are done"
                }
                Stall::NoProgress => {
                    "given up, since the platform keeps changing and no task gets done"
                }
                _ if workers.hosts().all(|host| !world.is_up(host)) => {
                    "every host is down and stays down"
                }
                _ => "they are held up by a link that stays down, or a host that stays at speed 0",
            };
            format!("{unfinished} of {} tasks are unfinished at {now:.3} s: {why}", workload.tasks)
        }));
        if let Some(trace) = world.close() {
            trace.charts.push(super::utilization::chart(trace));
            for chart in &mut trace.charts {
                chart.series.retain(|series| !series.x.is_empty());
            }
            trace.charts.retain(|chart| !chart.series.is_empty());
        }
        outcome
    }
}

/// For each series of the charts, how many assignments it has had.
#[derive(Debug, Default)]
pub(super) struct Assignments(Vec<u64>);

impl Assignments {
    /// Charts a chunk that the master has given to `host`.
    pub(super) fn draw<E: Copy>(
        &mut self,
        world: &mut World<E>,
        setting: &Setting,
        host: HostId,
        size: u64,
        sizing: Sizing,
    ) {
        let Some(trace) = world.trace() else { return };
        let cluster = setting.platform.host(host).cluster;
        let series = if setting.has_host_series() { host.0 } else { cluster } as usize;
        self.0.resize(trace.charts[0].series.len(), 0);
        self.0[series] += 1;
        let halvings = trace.charts[0].series[series].x.len() / POINTS_PER_HALVING;
        if self.0[series].trailing_zeros() as usize >= halvings {
            let values = [Some(size as f64), sizing.stage.map(f64::from), sizing.rate];
            for (chart, y) in
                values.into_iter().enumerate().filter_map(|(chart, y)| Some((chart, y?)))
            {
                world.record(Record::Point { chart, series, x: world.now(), y });
            }
        }
    }
}

pub(super) fn count_assignment<E: Copy>(world: &mut World<E>) {
    world.measure(ASSIGNMENTS, 1.0);
}

#[inline(always)]
pub(super) fn count_done<E: Copy>(world: &mut World<E>, tasks: u64) {
    world.measure(TASKS_DONE, tasks.cast_signed() as f64);
    world.note_progress();
}

pub(super) fn count_given_up<E: Copy>(world: &mut World<E>, tasks: Range<u64>) {
    world.measure(TASKS_GIVEN_UP, (tasks.end - tasks.start) as f64);
    world.note_progress();
}

/// Notes the computing of an attempt. Only a trace needs the `sizing`.
pub(super) fn computed<E: Copy>(
    world: &mut World<E>,
    row: u32,
    time_s: Range<f64>,
    attempt: u64,
    label: Label,
    sizing: Option<&Sizing>,
) {
    let facts: Vec<Fact> = sizing.map_or_else(Vec::new, |sizing| {
        let known = [
            ("tasks", Some(label.size as f64)),
            ("stage", sizing.stage.map(f64::from)),
            ("remaining", Some(sizing.remaining as f64)),
            ("measured_rate", sizing.rate),
            ("believed_rate", sizing.believed_speed),
        ];
        known.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    });
    let (activity, attempt) = (Activity::Compute, Some(attempt));
    world.record(Record::Span(Span {
        row,
        time_s,
        activity,
        attempt,
        label: &label,
        facts: &facts,
    }));
}

/// Notes a chunk's transfer, which has just ended.
pub(super) fn received<E: Copy>(world: &mut World<E>, row: u32, since: f64, label: Label) {
    let (time_s, activity, facts) =
        (since..world.now(), Activity::Transfer, &[("tasks", label.size as f64)]);
    if !time_s.is_empty() {
        world.record(Record::Span(Span {
            row,
            time_s,
            activity,
            attempt: None,
            label: &label,
            facts,
        }));
    }
}
