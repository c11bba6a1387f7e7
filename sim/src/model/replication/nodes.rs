//! Which copy is on which host. The kernel's `FreeNodes` chooses.

use std::collections::BTreeMap;

use gridsched_kernel::control::FreeNodes;

use crate::base::random::{Random, Streams};
use crate::engine::{Engine, Influences};
use crate::platform::{HostId, Platform};

/// The kernel numbers *nodes* as the platform does. The engine numbers *hosts* as they join it.
pub(super) struct Nodes<'a> {
    free: FreeNodes,
    placement: Random,
    streams: Streams,
    /// None if the engine has all hosts from the start.
    influences: Option<&'a Influences>,
    joined: BTreeMap<u32, HostId>,
    /// By host, its node and the copy that is placed there.
    hosts: Vec<(u32, Option<u32>)>,
}

impl<'a> Nodes<'a> {
    pub(super) fn new(
        platform: &Platform,
        influences: Option<&'a Influences>,
        streams: Streams,
    ) -> Self {
        let count = platform.hosts.len() as u32;
        let present = if influences.is_some() { 0 } else { count };
        Self {
            free: FreeNodes::new(count),
            placement: streams.stream("placement", 0),
            streams,
            influences,
            joined: BTreeMap::new(),
            hosts: (0..present).map(|node| (node, None)).collect(),
        }
    }

    /// Gives `copy` a random free host that is up, if there is one.
    pub(super) fn take_for(&mut self, copy: u32, engine: &mut Engine<impl Copy>) -> Option<HostId> {
        let mut host = HostId(0);
        let is_up = |node| {
            host = self.influences.map_or(HostId(node), |influences| {
                *self.joined.entry(node).or_insert_with(|| {
                    self.hosts.push((node, None));
                    engine.join(HostId(node), influences, self.streams)
                })
            });
            engine.is_up(host)
        };
        self.free.take(|count| self.placement.below(count), is_up)?;
        self.hosts[host.index()].1 = Some(copy);
        Some(host)
    }

    pub(super) fn copy_on(&self, host: HostId) -> Option<u32> {
        self.hosts[host.index()].1
    }

    pub(super) fn release(&mut self, host: HostId) {
        let (node, copy) = &mut self.hosts[host.index()];
        *copy = None;
        self.free.release(*node);
    }

    pub(super) fn repaired(&mut self, host: HostId) {
        self.free.repaired(self.hosts[host.index()].0);
    }
}
