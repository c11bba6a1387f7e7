//! The metrics and the trace of a run.

use gridsched_kernel::datagrid::registry::Policy;
use gridsched_kernel::datagrid::{Placer, Site, queueing};

use super::catalogue::Catalogue;
use super::grid::Grid;
use super::run::{Job, Transfer};
use super::workload::Workload;
use crate::base::trace::{Activity, Trace};
use crate::model::Outcome;
use crate::model::stream::{Mean, Timeline};
use crate::{Chart, Style};

/// How many times the charts sample the sites while jobs arrive.
const SAMPLES: f64 = 500.0;
/// A grid has fallen behind if this many jobs, and this part of all, are left when arrivals end.
const BACKLOG_JOBS: u64 = 50;
const BACKLOG_PART: f64 = 0.1;

pub(super) struct Recorder<'g> {
    grid: &'g Grid,
    workload: &'g Workload,
    arrivals: u64,
    /// How many jobs ended after the last could arrive.
    backlog: u64,
    end_s: f64,
    work: f64,
    response_s: Mean,
    class_response_s: Vec<Mean>,
    /// For each site.
    sent_bytes: Vec<f64>,
    drawing: Option<Drawing>,
}

/// Site `n` computes in row `2n` of the timeline, and receives in the next.
struct Drawing {
    timeline: Timeline,
    file_names: Vec<String>,
    samples: u32,
    /// Disk use, copies, traffic and load, with a series for each site.
    charts: [Chart; 4],
}

impl<'g> Recorder<'g> {
    pub(super) fn new(grid: &'g Grid, workload: &'g Workload, is_traced: bool) -> Self {
        let by_site = |(title, unit)| {
            let names = grid.sites.iter().map(|site| &site.name);
            Chart::new(title, ["time (days)", unit], Style::Steps, names)
        };
        let charts = [
            ("Disk in use", "TB"),
            ("Copies of input files", "files"),
            ("Sent over the WAN", "TB so far"),
            ("Load", "running jobs"),
        ];
        let drawing = is_traced.then(|| Drawing {
            timeline: Timeline::default(),
            file_names: Vec::new(),
            samples: 0,
            charts: charts.map(by_site),
        });
        Self {
            grid,
            workload,
            arrivals: 0,
            backlog: 0,
            end_s: workload.duration_s,
            work: 0.0,
            response_s: Mean::default(),
            class_response_s: vec![Mean::default(); workload.classes.len()],
            sent_bytes: vec![0.0; grid.sites.len()],
            drawing,
        }
    }

    /// Takes the samples that are due by `now_s`, given the state that has held until then.
    pub(super) fn sample(&mut self, now_s: f64, catalogue: &Catalogue, views: &[Site]) {
        let Some(Drawing { samples, charts, .. }) = &mut self.drawing else { return };
        let duration_s = self.workload.duration_s;
        let time_of = |sample: u32| duration_s * (f64::from(sample) / SAMPLES);
        while time_of(*samples) <= now_s.min(duration_s) {
            for (site, (disk, view)) in catalogue.disks.iter().zip(views).enumerate() {
                let [used, sent] = [disk.used as f64, self.sent_bytes[site]].map(|it| it / 1e12);
                let values = [used, disk.files.len() as f64, sent, view.load.into()];
                for (chart, value) in charts.iter_mut().zip(values) {
                    chart.push(site, time_of(*samples) / 86_400.0, value);
                }
            }
            *samples += 1;
        }
    }

    /// Names the next file of the catalogue, which is at `position` in `dataset`.
    pub(super) fn name_file(&mut self, dataset: usize, position: usize) {
        if let Some(drawing) = &mut self.drawing {
            drawing.file_names.push(format!("{} {position}", self.workload.datasets[dataset].name));
        }
    }

    /// Returns the number of the job that has arrived.
    pub(super) fn arrived(&mut self) -> u64 {
        self.arrivals += 1;
        self.arrivals - 1
    }

    pub(super) fn copied(&mut self, transfer: &Transfer, bytes: i128, now_s: f64) {
        let Transfer { file, source, destination, is_background, since_s } = *transfer;
        self.sent_bytes[source as usize] += bytes as f64;
        if let Some(Drawing { timeline, file_names, .. }) = &mut self.drawing {
            let (name, source) = (&file_names[file as usize], &self.grid.sites[source as usize]);
            let label = format!("{name} from {}", source.name);
            let facts = [("bytes", bytes as f64), ("background", is_background.into())];
            timeline.add(2 * destination + 1, since_s..now_s, Activity::Transfer, label, &facts);
        }
    }

    pub(super) fn computed(&mut self, job: &Job, now_s: f64) {
        self.work += job.work;
        if let Some(Drawing { timeline, file_names, .. }) = &mut self.drawing {
            let (class, file) = (&self.workload.classes[job.class], &file_names[job.file as usize]);
            let label = format!("{} {} on {file}", class.name, job.number);
            let facts = [
                ("placed_s", job.arrived_s),
                ("estimate_s", job.placement.estimate_s),
                ("load", job.load_seen.into()),
            ];
            let row = 2 * job.placement.compute;
            timeline.add(row, job.since_s..now_s, Activity::Compute, label, &facts);
        }
    }

    pub(super) fn exported(&mut self, job: &Job, bytes: i128, now_s: f64) {
        self.sent_bytes[job.placement.compute as usize] += bytes as f64;
        if let Some(Drawing { timeline, .. }) = &mut self.drawing {
            let label =
                format!("output of {} {}", self.workload.classes[job.class].name, job.number);
            let (row, facts) = (2 * job.placement.destination + 1, [("bytes", bytes as f64)]);
            timeline.add(row, job.since_s..now_s, Activity::Transfer, label, &facts);
        }
    }

    pub(super) fn done(&mut self, job: &Job, now_s: f64) {
        self.response_s.add(now_s - job.arrived_s);
        self.class_response_s[job.class].add(now_s - job.arrived_s);
        self.backlog += u64::from(now_s > self.workload.duration_s);
        self.end_s = self.end_s.max(now_s);
    }

    pub(super) fn finish(
        mut self,
        policy: Policy,
        catalogue: &Catalogue,
        views: &[Site],
        trace: Option<&mut Trace>,
    ) -> Outcome {
        self.sample(f64::INFINITY, catalogue, views);
        let saturation = self.saturation(policy);
        let mut outcome = self.responses(saturation.is_none());
        let disks = catalogue.disks.iter();
        let job_s = self.response_s.value().unwrap_or(0.0) * self.arrivals as f64;
        outcome = outcome
            .with("wan_bytes", "WAN (B)", self.sent_bytes.iter().sum::<f64>())
            .with("replicas", "replicas", catalogue.extra_copies() as f64)
            .with("deletions", "deleted", catalogue.deletions as f64)
            .with("load", "load", job_s / self.end_s)
            .with("utilization", "utilization", self.work / self.grid.total_speed() / self.end_s)
            .with("disk_bytes", "stored (B)", disks.clone().map(|it| it.used).sum::<i128>() as f64)
            .with("overflow_bytes", "overflow (B)", disks.map(|it| it.overflow).sum::<f64>());
        outcome.warnings.extend(saturation.into_iter().chain(self.overflow(catalogue)));

        if let (Some(Drawing { timeline, mut charts, .. }), Some(trace)) = (self.drawing, trace) {
            timeline.write(trace, 2 * self.grid.sites.len() as u32, &|row| {
                let site = &self.grid.sites[row as usize / 2];
                let suffix = if row % 2 == 0 { "" } else { " data" };
                (site.tier.clone(), format!("{}{suffix}", site.name), row == 0)
            });
            // The same sites stay in every chart, so that each keeps its colour.
            let is_used = |site: usize| {
                site == 0 || charts.iter().any(|it| it.series[site].y.iter().any(|&y| y > 0.0))
            };
            let used: Vec<_> = (0..self.grid.sites.len()).map(is_used).collect();
            for chart in &mut charts {
                let mut used = used.iter();
                chart.series.retain(|_| used.next() == Some(&true));
            }
            trace.charts.extend(charts);
        }
        outcome
    }

    fn responses(&self, is_stable: bool) -> Outcome {
        let add = |outcome: Outcome, name: &str, title: String, mean: &Mean| match mean.value() {
            None if is_stable => outcome.lacking(name.to_owned(), title),
            value => outcome.with(name.to_owned(), title, value.filter(|_| is_stable)),
        };
        let mut outcome =
            add(Outcome::default(), "response_s", "response (s)".into(), &self.response_s);
        if self.grid.sites.len() == 1 && self.workload.is_poisson() {
            let formula_s =
                queueing::mean_response_s(&self.workload.streams(), self.grid.total_speed());
            outcome = outcome.with("formula_s", "formula (s)", formula_s.ok());
        }
        let classes = self.workload.classes.iter().zip(&self.class_response_s);
        classes.fold(outcome, |outcome, (class, mean)| {
            add(outcome, &class.metric, format!("{} (s)", class.name), mean)
        })
    }

    /// Why the mean response would only grow with the duration, if it would.
    fn saturation(&self, policy: Policy) -> Option<String> {
        let moves_data =
            policy.placer != Placer::OwnerComputes || policy.replication_period_s.is_some();
        let is_home =
            |site| self.workload.classes.iter().any(|class| self.grid.homes[class.input] == site);
        let usable =
            self.grid.sites.iter().zip(0..).filter(|&(_, site)| moves_data || is_home(site));
        let speed: f64 = usable.map(|(site, _)| site.speed).sum();
        let needed = queueing::saturation_speed(&self.workload.streams());
        let Self { backlog, arrivals, .. } = *self;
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

    fn overflow(&self, catalogue: &Catalogue) -> Option<String> {
        let sites = self.grid.sites.iter().zip(&catalogue.disks);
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
