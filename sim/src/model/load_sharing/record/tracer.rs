//! Turns the records of a run into spans and charts.

use std::collections::BTreeMap;
use std::fmt;

use super::{Grant, Record};
use crate::base::trace::{Activity, Fact, MAX_SPANS, Trace};
use crate::model::load_sharing::Setting;
use crate::platform::HostId;
use crate::{Chart, Style};

/// With up to this many hosts in one cluster, each has its own series; otherwise each cluster has.
const MOST_HOST_SERIES: usize = 8;
/// A series keeps half as many of its points each time it has grown by this many.
const POINTS_PER_HALVING: usize = 2000;

struct Chunk {
    grant: Grant,
    computation: Option<usize>,
    is_wasted: bool,
    is_recalled: bool,
}

pub(super) struct Tracer<'a> {
    setting: &'a Setting,
    trace: &'a mut Trace,
    /// By serial number, for as long as the trace has room.
    chunks: Vec<Chunk>,
    down_since: BTreeMap<HostId, f64>,
    /// For each series, how many assignments it has had.
    assignments: Vec<u64>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(setting: &'a Setting, trace: &'a mut Trace) -> Self {
        let Setting { platform, workers, .. } = setting;
        for host in platform.host_ids() {
            for core in 0..workers.of(host).len() as u32 {
                trace.add_lane(&platform.cluster_of(host).name, platform.core_name(host, core));
            }
        }
        let names: Vec<_> = if has_host_series(setting) {
            platform.host_ids().map(|host| platform.host_name(host)).collect()
        } else {
            platform.clusters.iter().map(|cluster| cluster.name.as_str()).collect()
        };
        let chart =
            |title, y_label| Chart::new(title, ["time (s)", y_label], Style::Points, names.clone());
        trace.charts = vec![
            chart("Chunk size", "tasks"),
            chart("Stage", "stage"),
            chart("Consuming rate", "tasks/s"),
        ];
        let assignments = vec![0; names.len()];
        Self { setting, trace, chunks: Vec::new(), down_since: BTreeMap::new(), assignments }
    }

    pub(super) fn grant(&mut self, now: f64, by_coordinator: bool, grant: Grant) {
        if self.chunks.len() < MAX_SPANS {
            self.chunks.push(Chunk {
                grant,
                computation: None,
                is_wasted: false,
                is_recalled: false,
            });
        }
        if !by_coordinator {
            return;
        }
        let cluster = self.setting.platform.host(grant.host).cluster;
        let series = if has_host_series(self.setting) { grant.host.0 } else { cluster } as usize;
        let halvings = self.trace.charts[0].series[series].x.len() / POINTS_PER_HALVING;
        self.assignments[series] += 1;
        if self.assignments[series].trailing_zeros() as usize >= halvings {
            let values = [Some(grant.size as f64), grant.stage.map(f64::from), grant.rate];
            for (chart, value) in self.trace.charts.iter_mut().zip(values) {
                value.into_iter().for_each(|value| chart.push(series, now, value));
            }
        }
    }

    pub(super) fn record(&mut self, now: f64, record: Record) {
        match record {
            Record::Received { worker, serial, since } if since < now => {
                self.add_span(worker, since..now, Activity::Transfer, serial);
            }
            Record::Computed { worker, serial, since } => {
                let span = self.add_span(worker, since..now, Activity::Compute, serial);
                self.chunk(serial).into_iter().for_each(|chunk| chunk.computation = span);
            }
            Record::Wasted { serial, .. } => {
                self.chunk(serial).into_iter().for_each(|chunk| chunk.is_wasted = true)
            }
            Record::Recalled { serial } => {
                self.chunk(serial).into_iter().for_each(|chunk| chunk.is_recalled = true)
            }
            Record::Down(host) => _ = self.down_since.insert(host, now),
            Record::Up(host) => self.end_outage(host, now),
            Record::Received { .. } | Record::Done { .. } => {}
        }
    }

    pub(super) fn finish(mut self, now: f64) {
        while let Some((&host, _)) = self.down_since.first_key_value() {
            self.end_outage(host, now);
        }
        // A chunk comes after the one that it was cut from, and is lost with it.
        for serial in 0..self.chunks.len() {
            if let Some(outer) = self.chunks[serial].grant.within {
                let Chunk { is_wasted, is_recalled, .. } = self.chunks[outer as usize];
                self.chunks[serial].is_wasted |= is_wasted;
                self.chunks[serial].is_recalled |= is_recalled;
            }
            if let Chunk { computation: Some(span), is_wasted: true, is_recalled, .. } =
                self.chunks[serial]
            {
                let fate = if is_recalled { Activity::Cancelled } else { Activity::Lost };
                self.trace.set_activity(span, fate);
            }
        }
        let utilization = super::utilization::chart(self.trace);
        self.trace.charts.push(utilization);
        for chart in &mut self.trace.charts {
            chart.series.retain(|series| !series.x.is_empty());
        }
        self.trace.charts.retain(|chart| !chart.series.is_empty());
    }

    fn chunk(&mut self, serial: u64) -> Option<&mut Chunk> {
        self.chunks.get_mut(usize::try_from(serial).ok()?)
    }

    fn end_outage(&mut self, host: HostId, now: f64) {
        let Some(since) = self.down_since.remove(&host) else { return };
        for worker in self.setting.workers.of(host) {
            self.trace.add_span(worker, since..now, Activity::Down, "down", &[]);
        }
    }

    fn add_span(
        &mut self,
        worker: u32,
        times: std::ops::Range<f64>,
        activity: Activity,
        serial: u64,
    ) -> Option<usize> {
        let Some(&mut Chunk { grant, .. }) = self.chunk(serial) else {
            self.trace.dropped_spans += 1;
            return None;
        };
        let known = [
            ("tasks", Some(grant.size as f64)),
            ("stage", grant.stage.map(f64::from)),
            ("remaining", Some(grant.remaining as f64)),
            ("measured_rate", grant.rate),
            ("believed_rate", grant.believed_speed),
        ];
        let known = &known[..if activity == Activity::Transfer { 1 } else { known.len() }];
        let facts: Vec<Fact> =
            known.iter().filter_map(|&(name, value)| Some((name, value?))).collect();
        self.trace.add_span(worker, times, activity, grant, &facts)
    }
}

fn has_host_series(Setting { platform, .. }: &Setting) -> bool {
    platform.clusters.len() == 1 && platform.hosts.len() <= MOST_HOST_SERIES
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.size {
            1 => write!(f, "task {}", self.first_task),
            size => write!(f, "{size} tasks from {}", self.first_task),
        }
    }
}
