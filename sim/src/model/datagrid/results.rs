//! What a run records, and the metrics that are read off it.

use std::fmt::{self, Display};

use gridsched_kernel::datagrid::{Placer, queueing};

use super::grid::Grid;
use super::run::{Job, Run, Transfer};
use crate::base::trace::{Activity, Fact, Trace};
use crate::model::Outcome;
use crate::world::{Drawing, Lanes, Measure, Record, Span};
use crate::{Chart, Style};

pub(super) const ARRIVALS: Measure = Measure(0);
const WORK: Measure = Measure(1);
const RESPONSE_S: Measure = Measure(2);
/// The jobs that ended after the last could arrive.
const BACKLOG: Measure = Measure(3);
/// From here on: the bytes that each site sent, each class's response, and each class's work.
const FIRST_SITE: usize = 4;

/// How many times the charts sample the sites while jobs arrive.
const SAMPLES: f64 = 500.0;
/// Load comes in bursts, so a point of this chart is the peak until the next, not a sample.
const LOAD_CHART: usize = 3;
const DAY_S: f64 = 86_400.0;
/// A grid has fallen behind if this many jobs, and this part of all, are left when arrivals end.
const BACKLOG_JOBS: u64 = 50;
const BACKLOG_PART: f64 = 0.1;

/// Site `n` computes in row `2n`, and receives in the next.
pub(super) fn drawing(Grid { sites, .. }: &Grid) -> Drawing<'_> {
    let by_site = |(title, unit)| {
        Chart::new(title, ["time (days)", unit], Style::Steps, sites.iter().map(|site| &site.name))
    };
    let charts = [
        ("Disk in use", "stored (TB)"),
        ("Copies of input files", "files"),
        ("Sent over the WAN", "sent so far (TB)"),
        ("Load", "most jobs at once"),
    ];
    Drawing {
        rows: 2 * sites.len() as u32,
        name: Box::new(|row| {
            let site = &sites[row as usize / 2];
            (site.tier.clone(), site.name.clone() + ["", " data"][row as usize % 2])
        }),
        lanes: Lanes::Stacked { shows_if_empty: |row| row == 0 },
        rows_of: Box::new(|_| 0..0),
        outage_label: "",
        charts: charts.map(by_site).into(),
    }
}

/// The same sites stay in every chart, so that each keeps its colour.
pub(super) fn drop_unused_sites(Trace { charts, .. }: &mut Trace) {
    let is_used = |site: usize| {
        site == 0 || charts.iter().any(|it| it.series[site].y.iter().any(|&y| y > 0.0))
    };
    let used: Vec<_> = (0..charts[0].series.len()).map(is_used).collect();
    for chart in charts {
        let mut used = used.iter();
        chart.series.retain(|_| used.next() == Some(&true));
    }
}

fn sent_bytes(site: u32) -> Measure {
    Measure(FIRST_SITE + site as usize)
}

impl<'g> Run<'g> {
    fn class_response_s(&self, class: usize) -> Measure {
        Measure(FIRST_SITE + self.grid.sites.len() + class)
    }

    fn class_work(&self, class: usize) -> Measure {
        self.class_response_s(self.workload.classes.len() + class)
    }

    /// Takes the samples that are due by `now_s`, given the state that has held until then.
    pub(super) fn sample(&mut self, now_s: f64) {
        let duration_s = self.workload.duration_s;
        while let Some(trace) = self.world.trace() {
            let time_s = duration_s * (trace.charts[0].series[0].x.len() as f64 / SAMPLES);
            if time_s > now_s.min(duration_s) {
                return;
            }
            for (series, (disk, view)) in self.catalogue.disks.iter().zip(&self.views).enumerate() {
                let sent = self.world.totals().of(sent_bytes(series as u32)).sum;
                let values =
                    [disk.used as f64 / 1e12, disk.files as f64, sent / 1e12, view.load.into()];
                for (chart, y) in values.into_iter().enumerate() {
                    self.world.record(Record::Point { chart, series, x: time_s / DAY_S, y });
                }
            }
        }
    }

    pub(super) fn record_load(&mut self, site: u32) {
        let value = self.views[site as usize].load.into();
        self.world.record(Record::Peak { chart: LOAD_CHART, series: site as usize, value });
    }

    /// Takes the samples that are left, and draws the last peak of load up to the last job's end.
    pub(super) fn finish_charts(&mut self) {
        self.sample(f64::INFINITY);
        if self.end_s > self.workload.duration_s {
            for (series, view) in self.views.iter().enumerate() {
                let (x, y) = (self.end_s / DAY_S, view.load.into());
                self.world.record(Record::Point { chart: LOAD_CHART, series, x, y });
            }
        }
    }

    /// Only a trace reads the name, so only a traced run knows it.
    fn file_name(&self, file: u32) -> impl Display + use<'g> {
        let (origin, datasets) =
            (self.origins.get(file as usize).copied(), &self.workload.datasets);
        fmt::from_fn(move |f| {
            origin.map_or(Ok(()), |(dataset, position)| {
                write!(f, "{} {position}", datasets[dataset].name)
            })
        })
    }

    fn record_span(
        &mut self,
        row: u32,
        since_s: f64,
        activity: Activity,
        label: &dyn Display,
        facts: &[Fact],
    ) {
        let time_s = since_s..self.world.now();
        self.world.record(Record::Span(Span {
            row,
            time_s,
            activity,
            attempt: None,
            label,
            facts,
        }));
    }

    pub(super) fn record_copy(&mut self, transfer: &Transfer) {
        let Transfer { file, source, destination, is_background, since_s } = *transfer;
        let bytes = self.catalogue.bytes(file) as f64;
        self.world.measure(sent_bytes(source), bytes);
        let (name, source) = (self.file_name(file), &self.grid.sites[source as usize].name);
        let label = format_args!("{name} from {source}");
        let facts = [("bytes", bytes), ("background", is_background.into())];
        self.record_span(2 * destination + 1, since_s, Activity::Transfer, &label, &facts);
    }

    pub(super) fn record_computing(&mut self, job: Job) {
        self.world.measure(WORK, job.work);
        let (class, file) = (&self.workload.classes[job.class].name, self.file_name(job.file));
        let label = format_args!("{class} {} on {file}", job.number);
        let facts = [
            ("placed_s", job.arrived_s),
            ("estimate_s", job.placement.estimate_s),
            ("load", job.load_seen.into()),
        ];
        self.record_span(2 * job.placement.compute, job.since_s, Activity::Compute, &label, &facts);
    }

    pub(super) fn record_export(&mut self, job: Job, bytes: f64) {
        self.world.measure(sent_bytes(job.placement.compute), bytes);
        let class = &self.workload.classes[job.class].name;
        let (row, label) =
            (2 * job.placement.destination + 1, format_args!("output of {class} {}", job.number));
        self.record_span(row, job.since_s, Activity::Transfer, &label, &[("bytes", bytes)]);
    }

    pub(super) fn record_job(&mut self, job: &Job) {
        let now_s = self.world.now();
        self.world.measure(RESPONSE_S, now_s - job.arrived_s);
        self.world.measure(self.class_response_s(job.class), now_s - job.arrived_s);
        self.world.measure(self.class_work(job.class), job.work);
        if now_s > self.workload.duration_s {
            self.world.measure(BACKLOG, 1.0);
        }
        self.end_s = self.end_s.max(now_s);
    }

    pub(super) fn outcome(&self) -> Outcome {
        let (totals, disks) = (self.world.totals(), self.catalogue.disks.iter());
        let trouble = self.unfinished().or_else(|| self.saturation());
        let job_s = totals.of(RESPONSE_S).mean().unwrap_or(0.0) * totals.of(ARRIVALS).count as f64;
        let sent = (0..self.grid.sites.len() as u32).map(|site| totals.of(sent_bytes(site)).sum);
        let mut outcome = self
            .responses(trouble.is_none())
            .with_unlisted(
                "least_s",
                totals.of(WORK).mean().unwrap_or(0.0) / self.grid.fastest_speed(),
            )
            .with("wan_bytes", "WAN (B)", sent.sum::<f64>())
            .with("replicas", "replicas", self.catalogue.extra_copies() as f64)
            .with("deletions", "deleted", self.catalogue.deletions as f64)
            .with("load", "load", job_s / self.end_s)
            .with(
                "utilization",
                "utilization",
                totals.of(WORK).sum / self.grid.total_speed() / self.end_s,
            )
            .with("disk_bytes", "stored (B)", disks.clone().map(|it| it.used).sum::<i128>() as f64)
            .with("overflow_bytes", "overflow (B)", disks.map(|it| it.overflow).sum::<f64>());
        let mean_work = |class| totals.of(self.class_work(class)).mean();
        outcome.for_charts = (0..self.workload.classes.len()).map(mean_work).collect();
        outcome.warnings.extend(trouble.into_iter().chain(self.overflow()));
        outcome
    }

    fn unfinished(&self) -> Option<String> {
        let [arrivals, done] = [ARRIVALS, RESPONSE_S].map(|it| self.world.totals().of(it).count);
        let why = self.trouble.as_deref().unwrap_or("a site or link that they need stays down");
        (done < arrivals)
            .then(|| format!("{} of {arrivals} jobs are unfinished: {why}", arrivals - done))
    }

    fn responses(&self, is_stable: bool) -> Outcome {
        let add = |outcome: Outcome, name: &str, title: String, measure| match self
            .world
            .totals()
            .of(measure)
            .mean()
        {
            None if is_stable => outcome.lacking(name.to_owned(), title),
            value => outcome.with(name.to_owned(), title, value.filter(|_| is_stable)),
        };
        let mut outcome = add(Outcome::default(), "response_s", "response (s)".into(), RESPONSE_S);
        if self.grid.sites.len() == 1 && self.workload.is_poisson() {
            let formula_s =
                queueing::mean_response_s(&self.workload.streams(), self.grid.total_speed());
            outcome = outcome.with("formula_s", "formula (s)", formula_s.ok());
        }
        let classes = self.workload.classes.iter().enumerate();
        classes.fold(outcome, |outcome, (number, class)| {
            add(
                outcome,
                &class.metric,
                format!("{} (s)", class.name),
                self.class_response_s(number),
            )
        })
    }

    /// Why the mean response would only grow with the duration, if it would.
    fn saturation(&self) -> Option<String> {
        let policy = self.policy;
        let moves_data =
            policy.placer != Placer::OwnerComputes || policy.replication_period_s.is_some();
        let is_home =
            |site| self.workload.classes.iter().any(|class| self.grid.homes[class.input] == site);
        let usable =
            self.grid.sites.iter().zip(0..).filter(|&(_, site)| moves_data || is_home(site));
        let speed: f64 = usable.map(|(site, _)| site.speed).sum();
        let needed = queueing::saturation_speed(&self.workload.streams());
        let [backlog, arrivals] = [BACKLOG, ARRIVALS].map(|it| self.world.totals().of(it).count);
        if needed > speed || needed == speed && self.workload.is_poisson() {
            Some(format!(
                "saturated, so there is no mean response: the jobs need a speed above {needed:.6}, \
                 and the sites that this policy can use have {speed}"
            ))
        } else if backlog >= BACKLOG_JOBS && backlog as f64 >= BACKLOG_PART * arrivals as f64 {
            Some(format!(
                "saturated, so there is no mean response: {backlog} of {arrivals} jobs were still \
                 under way when arrivals ended"
            ))
        } else {
            None
        }
    }

    fn overflow(&self) -> Option<String> {
        let sites = self.grid.sites.iter().zip(&self.catalogue.disks);
        let mut full = sites.filter(|(_, disk)| disk.overflow > 0.0);
        let (site, disk) = full.next()?;
        let others = match full.count() {
            0 => String::new(),
            more => format!(", and so did those of {more} more"),
        };
        let percent = 100.0 * disk.overflow / site.disk_bytes;
        Some(format!(
            "the disks of `{}` overflowed by {percent:.1}%{others}; sole copies were kept anyway",
            site.name
        ))
    }
}
