//! The trace of one run. Only hosts that ran a copy get a lane.

use std::ops::Range;

use crate::base::trace::{Activity, Fact, Trace};
use crate::platform::{HostId, Platform};

pub(super) struct Recorder<'a> {
    trace: &'a mut Trace,
    platform: &'a Platform,
    lanes: Vec<Option<u32>>,
    down_since: Vec<Option<f64>>,
    /// Each stretch of computing that may yet be useful, with its copy.
    computing: Vec<(u32, usize)>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(
        trace: &'a mut Trace,
        platform: &'a Platform,
        is_up: impl Fn(HostId) -> bool,
    ) -> Self {
        let down_since = platform.host_ids().map(|host| (!is_up(host)).then_some(0.0)).collect();
        let lanes = vec![None; platform.hosts.len()];
        Self { trace, platform, lanes, down_since, computing: Vec::new() }
    }

    pub(super) fn lane(&mut self, host: HostId) -> u32 {
        let (group, name) = (&self.platform.cluster_of(host).name, self.platform.host_name(host));
        *self.lanes[host.index()].get_or_insert_with(|| self.trace.add_lane(group, name))
    }

    pub(super) fn span(
        &mut self,
        copy: u32,
        host: HostId,
        time: Range<f64>,
        activity: Activity,
        subtask: u32,
        facts: &[Fact],
    ) {
        if time.is_empty() {
            return;
        }
        let lane = self.lane(host);
        let span =
            self.trace.add_span(lane, time, activity, format_args!("subtask {subtask}"), facts);
        self.computing
            .extend(span.filter(|_| activity == Activity::Compute).map(|span| (copy, span)));
    }

    pub(super) fn down(&mut self, now: f64, host: HostId) {
        self.down_since[host.index()] = Some(now);
    }

    pub(super) fn up(&mut self, now: f64, host: HostId) {
        let since = self.down_since[host.index()].take();
        if let Some((since, lane)) = since.zip(self.lanes[host.index()]) {
            self.trace.add_span(lane, since..now, Activity::Down, "", &[]);
        }
    }

    pub(super) fn finish(mut self, now: f64, has_won: impl Fn(u32) -> bool) {
        self.platform.host_ids().for_each(|host| self.up(now, host));
        for &(_, span) in self.computing.iter().filter(|(copy, _)| !has_won(*copy)) {
            self.trace.set_activity(span, Activity::Cancelled);
        }
    }
}
