//! What the nodes of a run cost. A node is paid for while it is up, busy or not.

use super::{HostId, Platform};

/// The time that each host has spent down.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bill {
    /// By host, unless no cluster has a price: its downtime so far, and since when it is down.
    outages: Vec<(f64, Option<f64>)>,
}

impl Bill {
    pub(crate) fn new(platform: &Platform) -> Self {
        let hosts = if platform.has_prices() { platform.hosts.len() } else { 0 };
        Self { outages: vec![(0.0, None); hosts] }
    }

    pub(crate) fn note_down(&mut self, host: HostId, now: f64) {
        if let Some((_, since)) = self.outages.get_mut(host.index()) {
            since.get_or_insert(now);
        }
    }

    pub(crate) fn note_up(&mut self, host: HostId, now: f64) {
        if let Some((down_s, since)) = self.outages.get_mut(host.index()) {
            *down_s += since.take().map_or(0.0, |since| now - since);
        }
    }

    /// The cost from time 0 until `now`. A cluster with no price is free.
    pub(crate) fn total(&self, platform: &Platform, now: f64) -> f64 {
        let cost = |(host, &(down_s, since)): (HostId, &(f64, Option<f64>))| {
            platform.cluster_of(host).price.unwrap_or(0.0) * (since.unwrap_or(now) - down_s)
        };
        platform.host_ids().zip(&self.outages).map(cost).fold(0.0, |sum, cost| sum + cost) / 3600.0
    }
}
