//! Hosts, links and routes, and how they change over time.

mod bill;
mod boost;
mod names;
mod profile;
mod recorded;
mod routes;
pub(crate) mod simgrid;
mod sites;
mod spec;
mod topology;
mod zones;

use std::fmt;
use std::sync::Arc;

pub(crate) use bill::Bill;
use names::Names;
pub(crate) use profile::{Aspect, Failures, Profile, SHORTEST_PERIOD_S, Variation};
pub(crate) use routes::{Path, Route, Routes};
#[cfg(feature = "cli")]
pub(crate) use spec::read_recorded;
pub(crate) use spec::{PlatformSpec, Resources};

use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::base::formats::workflow::needs::HostLimits;
use crate::base::memory::Footprint;
use crate::base::random::Streams;

/// The most cores in a platform, and so the most hosts.
pub(crate) const MAX_CORES: u64 = 4_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HostId(pub(crate) u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LinkId(pub(crate) u32);

impl HostId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl LinkId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resource {
    Host(HostId),
    Link(LinkId),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Host {
    /// Work per second and core; the middle of the range if each run draws it.
    pub(crate) speed: f64,
    pub(crate) cores: u32,
    pub(crate) cluster: u32,
}

/// One direction of a connection, or both if they compete.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub(crate) bandwidth: f64,
    pub(crate) latency_s: f64,
    /// Whether flows divide the bandwidth; otherwise each may have all of it.
    pub(crate) is_shared: bool,
}

/// Two hosts with no route from the first to the second.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Gap {
    hosts: [HostId; 2],
    members: zones::Gap,
}

#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    pub(crate) name: String,
    /// The front-end, then the rest.
    pub(crate) hosts: Vec<HostId>,
    /// The cluster that its uplink leads to; that one comes earlier in the list.
    pub(crate) parent: Option<u32>,
    /// What each of its hosts has beside cores.
    limits: HostLimits,
    /// What each of its hosts costs for an hour.
    price: Option<f64>,
    /// The range from which each run draws each host's speed.
    speed_range: Option<(f64, f64)>,
    /// The links up and down from its front-end, in a platform written inline.
    uplink: Option<[LinkId; 2]>,
}

#[derive(Debug, Clone)]
pub(crate) struct Platform {
    pub(crate) hosts: Vec<Host>,
    pub(crate) links: Vec<Link>,
    pub(crate) clusters: Vec<Cluster>,
    /// The names of the clusters that were given no nodes, and so are not among `clusters`.
    empty_clusters: Vec<String>,
    /// Whether any cluster has a price, even one with no nodes.
    has_prices: bool,
    /// Whether flows slow each other down at all.
    pub(crate) contention: bool,
    pub(crate) variations: Vec<Variation>,
    pub(crate) failures: Vec<Failures>,
    /// The routing of a SimGrid file. Without it, host `h` has the links `2h` and `2h + 1`.
    zones: Option<Arc<zones::Zones>>,
    /// What its file held that has no effect here.
    pub(crate) warnings: Vec<String>,
    host_names: Names,
    link_names: Names,
}

impl Default for Platform {
    fn default() -> Self {
        Self {
            hosts: vec![],
            links: vec![],
            clusters: vec![],
            empty_clusters: vec![],
            has_prices: false,
            contention: true,
            variations: vec![],
            failures: vec![],
            zones: None,
            warnings: vec![],
            host_names: Names::default(),
            link_names: Names::default(),
        }
    }
}

impl Platform {
    pub(crate) fn add_cluster(&mut self, name: impl Into<String>) -> u32 {
        let (name, hosts) = (name.into(), Vec::new());
        let (parent, limits, price, speed_range, uplink) = Default::default();
        self.clusters.push(Cluster { name, hosts, parent, limits, price, speed_range, uplink });
        self.clusters.len() as u32 - 1
    }

    pub(crate) fn add_host(
        &mut self,
        cluster: u32,
        name: impl fmt::Display,
        speed: f64,
        cores: u32,
    ) -> HostId {
        let id = HostId(self.host_names.push(name));
        self.hosts.push(Host { speed, cores, cluster });
        self.clusters[cluster as usize].hosts.push(id);
        id
    }

    pub(crate) fn add_link(&mut self, name: impl fmt::Display, link: Link) -> LinkId {
        self.links.push(link);
        LinkId(self.link_names.push(name))
    }

    /// Adds a link for each direction.
    pub(crate) fn add_duplex(&mut self, name: impl fmt::Display, link: Link) -> [LinkId; 2] {
        ["UP", "DOWN"].map(|direction| self.add_link(format_args!("{name}_{direction}"), link))
    }

    pub(crate) fn host_ids(&self) -> impl ExactSizeIterator<Item = HostId> + Clone + use<> {
        (0..self.hosts.len() as u32).map(HostId)
    }

    pub(crate) fn host(&self, id: HostId) -> &Host {
        &self.hosts[id.index()]
    }

    pub(crate) fn cluster_of(&self, host: HostId) -> &Cluster {
        &self.clusters[self.host(host).cluster as usize]
    }

    pub(crate) fn host_name(&self, id: HostId) -> &str {
        self.host_names.get(id.0)
    }

    pub(crate) fn link_name(&self, id: LinkId) -> &str {
        self.link_names.get(id.0)
    }

    /// The names of the first few `hosts`, and how many more there are.
    pub(crate) fn list(&self, hosts: &[HostId]) -> String {
        let (named, more) = hosts.split_at(hosts.len().min(4));
        let names: Vec<_> = named.iter().map(|&host| self.host_name(host)).collect();
        let more =
            if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        format!("`{}`{more}", names.join("`, `"))
    }

    /// The name of one core's lane in a trace.
    pub(crate) fn core_name(&self, host: HostId, core: u32) -> String {
        let name = self.host_name(host);
        if self.host(host).cores == 1 { name.to_owned() } else { format!("{name}/{core}") }
    }

    pub(crate) fn cores(&self) -> u64 {
        self.hosts.iter().map(|host| u64::from(host.cores)).sum()
    }

    /// What an engine holds for all of it.
    pub(crate) fn footprint(&self) -> Footprint {
        let unreliable = self.failures.iter().map(|rule| rule.resources.len() as u64).sum();
        Footprint::default()
            .with("platform", (self.hosts.len() + self.links.len()) as u64, "hosts and links", 60)
            .with("platform.failures", unreliable, "hosts and links that fail", 160)
    }

    pub(crate) fn has_prices(&self) -> bool {
        self.has_prices
    }

    /// The memory and named resources of each host.
    pub(crate) fn limits(&self) -> Vec<HostLimits> {
        self.host_ids().map(|host| self.cluster_of(host).limits.clone()).collect()
    }

    /// The speed that task times refer to unless a scenario says otherwise: 1, or in a SimGrid file
    /// that of the median core.
    pub(crate) fn reference_speed(&self) -> f64 {
        if self.zones.is_none() {
            return 1.0;
        }
        let cores = |host: &Host| std::iter::repeat_n(host.speed, host.cores as usize);
        let mut speeds: Vec<_> = self.hosts.iter().flat_map(cores).collect();
        speeds.sort_by(f64::total_cmp);
        speeds[(speeds.len() - 1) / 2].midpoint(speeds[speeds.len() / 2])
    }

    /// The least and the greatest speed that a run can give a host.
    pub(crate) fn speed_range(&self, id: HostId) -> (f64, f64) {
        let speed = self.host(id).speed;
        self.cluster_of(id).speed_range.unwrap_or((speed, speed))
    }

    /// Every host's speed in one run.
    pub(crate) fn draw_speeds(&self, streams: Streams) -> Vec<f64> {
        let mut speeds: Vec<_> = self.hosts.iter().map(|host| host.speed).collect();
        for (cluster, number) in self.clusters.iter().zip(0..) {
            let Some((min, max)) = cluster.speed_range else { continue };
            let mut random = streams.stream("speeds", number);
            for host in &cluster.hosts {
                speeds[host.index()] = random.uniform(min, max);
            }
        }
        speeds
    }

    /// One host's entry of [`draw_speeds`](Self::draw_speeds).
    pub(crate) fn draw_speed(&self, id: HostId, streams: Streams) -> f64 {
        let (host, cluster) = (self.host(id), self.cluster_of(id));
        let Some((min, max)) = cluster.speed_range else { return host.speed };
        let position = cluster.hosts.partition_point(|&other| other < id) as u32;
        streams.stream("speeds", host.cluster.into()).nth_uniform(position, min, max)
    }

    /// The host called `name`, or the front-end of the cluster of that name. The caller locates
    /// the error.
    pub(crate) fn find_host(&self, name: &str) -> Result<HostId, Diagnostic> {
        self.select_hosts(name)?.first().copied().ok_or_else(|| {
            Diagnostic::new(format!("the cluster `{name}` has no nodes")).help("name another")
        })
    }

    /// The host called `name`, the hosts of the cluster of that name, or all for `*`.
    pub(crate) fn select_hosts(&self, name: &str) -> Result<Vec<HostId>, Diagnostic> {
        if name == "*" {
            return Ok(self.host_ids().collect());
        }
        let host = self.host_names.find(name).map(|host| vec![HostId(host)]);
        let cluster = || self.clusters.iter().find(|c| c.name == name).map(|c| c.hosts.clone());
        let empty = || self.empty_clusters.iter().any(|it| it == name).then(Vec::new);
        host.or_else(cluster).or_else(empty).ok_or_else(|| {
            let clusters = self.clusters.iter().map(|cluster| cluster.name.as_str());
            Diagnostic::new(format!("there is no host or cluster called `{name}`"))
                .help(suggest(name, clusters.chain(self.host_names.iter().take(10_000))))
        })
    }

    /// The link called `name`, both directions of a duplex link, or all for `*`.
    pub(crate) fn select_links(&self, name: &str) -> Result<Vec<LinkId>, Diagnostic> {
        let matches = |other: &str| {
            name == "*" || matches!(other.strip_prefix(name), Some("" | "_UP" | "_DOWN"))
        };
        let links = self.link_names.iter().zip(0..).filter(|(other, _)| matches(other));
        let links: Vec<_> = links.map(|(_, link)| LinkId(link)).collect();
        let is_its_uplink = |cluster: &String| name.starts_with(&format!("{cluster}-uplink"));
        if links.is_empty() && !self.empty_clusters.iter().any(is_its_uplink) {
            let names = self.link_names.iter().take(10_000).filter(|name| !name.ends_with("_DOWN"));
            let help = suggest(name, names.map(|name| name.trim_end_matches("_UP")));
            return Err(Diagnostic::new(format!("there is no link called `{name}`")).help(help));
        }
        Ok(links)
    }

    /// Appends the links from one host to another, and returns the route's latency beyond theirs.
    /// There are none within a host.
    pub(crate) fn route(
        &self,
        from: HostId,
        to: HostId,
        links: &mut Vec<LinkId>,
    ) -> Result<f64, Gap> {
        let Some(zones) = &self.zones else {
            sites::route(self, from, to, links);
            return Ok(0.0);
        };
        let (hosts, start) = ([from, to], links.len());
        zones.route(hosts, links).map_err(|members| {
            links.truncate(start);
            Gap { hosts, members }
        })
    }

    /// Whether there is a route each way.
    pub(crate) fn connects(&self, one: HostId, other: HostId) -> bool {
        let has_route = |from, to| self.route(from, to, &mut Vec::new()).is_ok();
        self.zones.is_none() || (has_route(one, other) && has_route(other, one))
    }

    /// [`Platform::route`] for a pair that must have one.
    pub(crate) fn require_route(
        &self,
        from: HostId,
        to: HostId,
        links: &mut Vec<LinkId>,
    ) -> Result<f64, Diagnostic> {
        self.route(from, to, links).map_err(|gap| self.explain(gap))
    }

    pub(crate) fn describe(&self, gap: Gap) -> String {
        let [from, to] = gap.hosts.map(|host| self.host_name(host));
        format!("there is no route from `{from}` to `{to}`")
    }

    /// The error for a route that is needed, with what the file lacks.
    pub(crate) fn explain(&self, gap: Gap) -> Diagnostic {
        let zones = self.zones.as_ref().expect("only a SimGrid file can lack a route");
        zones.explain(gap.members, self.describe(gap))
    }

    /// The nominal latency and the least nominal bandwidth of a path, which is infinite without links.
    pub(crate) fn measure(&self, path: Path) -> (f64, f64) {
        let links = path.links.iter().map(|link| &self.links[link.index()]);
        links.fold((path.delay_s, f64::INFINITY), |(latency_s, bandwidth), link| {
            (latency_s + link.latency_s, bandwidth.min(link.bandwidth))
        })
    }
}
