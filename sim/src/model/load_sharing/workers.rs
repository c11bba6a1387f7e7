//! Which cores compute. A worker is a core, and its number is its lane in a trace.

use std::ops::Range;

use crate::platform::{HostId, Platform};

pub(super) struct Workers {
    pub(super) coordinator: HostId,
    /// For each host its first worker, and then how many there are in all.
    firsts: Vec<u32>,
}

impl Workers {
    pub(super) fn new(
        platform: &Platform,
        coordinator: HostId,
        coordinator_computes: bool,
    ) -> Self {
        let mut firsts = vec![0];
        for host in platform.host_ids() {
            let computes = host != coordinator || coordinator_computes;
            firsts
                .push(firsts[host.index()] + if computes { platform.host(host).cores } else { 0 });
        }
        Self { coordinator, firsts }
    }

    /// Keeps only the workers of hosts that `is_kept` picks.
    pub(super) fn retain(&mut self, is_kept: impl Fn(HostId) -> bool) {
        let mut firsts = vec![0];
        for host in (0..self.firsts.len() as u32 - 1).map(HostId) {
            let workers = if is_kept(host) { self.of(host).len() as u32 } else { 0 };
            firsts.push(firsts[host.index()] + workers);
        }
        self.firsts = firsts;
    }

    pub(super) fn takes_part(&self, host: HostId) -> bool {
        host == self.coordinator || !self.of(host).is_empty()
    }

    pub(super) fn count(&self) -> u32 {
        self.firsts[self.firsts.len() - 1]
    }

    pub(super) fn of(&self, host: HostId) -> Range<u32> {
        self.firsts[host.index()]..self.firsts[host.index() + 1]
    }

    /// The host of each worker, in order.
    pub(super) fn hosts(&self) -> impl Iterator<Item = HostId> {
        (0..self.firsts.len() as u32 - 1)
            .map(HostId)
            .flat_map(|host| self.of(host).map(move |_| host))
    }
}
