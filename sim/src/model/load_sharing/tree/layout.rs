//! Who asks whom for work: hubs, each with members that are cores or further hubs.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Diagnostic;
use crate::model::load_sharing::Setting;
use crate::platform::{HostId, Route, Routes};

pub(super) const ROOT: u32 = 0;

/// The master, a front-end, or the leader of a group.
#[derive(Debug, Clone)]
pub(super) struct Hub {
    pub(super) host: HostId,
    /// How many hubs are above it.
    pub(super) level: usize,
    /// Its number as a member of its parent hub. The root has none.
    pub(super) member: Option<u32>,
    pub(super) members: Range<u32>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    /// The hub that it asks.
    pub(super) hub: u32,
    pub(super) host: HostId,
    pub(super) role: Role,
    pub(super) up: Route,
    pub(super) down: Route,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Role {
    Worker(u32),
    Hub(u32),
}

/// A hub comes before those below it.
#[derive(Debug, Default)]
pub(in crate::model::load_sharing) struct Layout {
    pub(super) hubs: Vec<Hub>,
    pub(super) members: Vec<Member>,
    pub(super) member_of_worker: Vec<u32>,
    pub(in crate::model::load_sharing) routes: Routes,
}

/// The hosts and clusters under a hub, from which its members are made.
#[derive(Clone, Copy)]
struct Domain<'a> {
    hosts: &'a [HostId],
    /// The sizes of the groups that the hosts are yet to be split into.
    groups: &'a [usize],
    clusters: &'a [usize],
}

impl Layout {
    pub(in crate::model::load_sharing) fn central(setting: &Setting) -> Result<Self, Diagnostic> {
        let hosts: Vec<_> = setting.platform.host_ids().collect();
        Self::build(setting, Domain { hosts: &hosts, groups: &[], clusters: &[] }, &[])
    }

    pub(in crate::model::load_sharing) fn hierarchical(
        setting: &Setting,
        groups: &[usize],
    ) -> Result<Self, Diagnostic> {
        let clusters = &setting.platform.clusters;
        let (mut top, mut children) = (Vec::new(), vec![Vec::new(); clusters.len()]);
        for (number, cluster) in clusters.iter().enumerate() {
            cluster.parent.map_or(&mut top, |parent| &mut children[parent as usize]).push(number);
        }
        let takes_part = |host: &HostId| setting.workers.takes_part(*host);
        let hosts: Vec<Vec<_>> = clusters
            .iter()
            .map(|it| it.hosts.iter().copied().filter(takes_part).collect())
            .collect();
        top.retain(|&cluster| !hosts[cluster].is_empty());
        let domains = hosts.iter().zip(&children);
        let domains: Vec<_> =
            domains.map(|(hosts, clusters)| Domain { hosts, groups, clusters }).collect();
        // A master over one cluster would only pass chunks to itself.
        let root = match top[..] {
            [only] if clusters[only].hosts.contains(&setting.workers.coordinator) => domains[only],
            _ => Domain { hosts: &[], groups, clusters: &top },
        };
        Self::build(setting, root, &domains)
    }

    pub(in crate::model::load_sharing) fn hub_count(&self) -> u64 {
        self.hubs.len() as u64
    }

    /// How many hubs [`hierarchical`](Self::hierarchical) would make, at most one too many.
    pub(in crate::model::load_sharing) fn count_hubs(setting: &Setting, groups: &[usize]) -> u64 {
        let clusters = &setting.platform.clusters;
        let mut hubs = 1 + clusters.len();
        // For each size in hosts, the number of hubs of that size on this level.
        let mut level: Vec<_> = clusters.iter().map(|cluster| (cluster.hosts.len(), 1)).collect();
        for &size in groups {
            let mut below = BTreeMap::new();
            for (hosts, count) in level {
                *below.entry(size).or_insert(0) += count * (hosts / size);
                *below.entry(hosts % size).or_insert(0) += count;
            }
            below.remove(&0);
            hubs += below.values().sum::<usize>();
            level = below.into_iter().collect();
        }
        hubs as u64
    }

    fn build<'a>(
        setting: &Setting,
        root: Domain<'a>,
        clusters: &[Domain<'a>],
    ) -> Result<Self, Diagnostic> {
        let workers = &setting.workers;
        let mut layout =
            Self { member_of_worker: vec![0; workers.count() as usize], ..Self::default() };
        layout.hubs.push(Hub { host: workers.coordinator, level: 0, member: None, members: 0..0 });
        let (mut domains, mut hub) = (vec![root], 0);
        while let Some(&Domain { hosts, groups, clusters: below }) = domains.get(hub) {
            let (first, Hub { host: own, level, .. }) =
                (layout.members.len() as u32, layout.hubs[hub].clone());
            let mut member = |host, role| {
                let [up, down] = setting.connect(&mut layout.routes, host, own)?;
                layout.members.push(Member { hub: hub as u32, host, role, up, down });
                Ok::<_, Diagnostic>(layout.members.len() as u32 - 1)
            };
            let mut parts = Vec::new();
            match groups.split_first() {
                Some((&size, groups)) => parts.extend(hosts.chunks(size).map(|hosts| Domain {
                    hosts,
                    groups,
                    clusters: &[],
                })),
                None => {
                    for (host, worker) in
                        hosts.iter().flat_map(|&host| workers.of(host).map(move |w| (host, w)))
                    {
                        layout.member_of_worker[worker as usize] =
                            member(host, Role::Worker(worker))?;
                    }
                }
            }
            parts.extend(below.iter().map(|&cluster| clusters[cluster]));
            for part in parts {
                let (host, role) = (part.hosts[0], Role::Hub(domains.len() as u32));
                let member = Some(member(host, role)?);
                layout.hubs.push(Hub { host, level: level + 1, member, members: 0..0 });
                domains.push(part);
            }
            layout.hubs[hub].members = first..layout.members.len() as u32;
            hub += 1;
        }
        Ok(layout)
    }
}
