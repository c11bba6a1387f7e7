//! The clients, servers and paths of a run, and the outside load on them.

use std::borrow::Cow;

use super::server::Sharing;
use crate::Diagnostic;
use crate::base::random::Streams;
use crate::model::stream::Law;
use crate::platform::{
    Aspect, HostId, Link, LinkId, Path, Platform, Profile, Resource, Route, Routes, Variation,
};

/// What other users take of a server or a link.
#[derive(Debug, Clone)]
pub(super) enum Load {
    /// A constant part of its capacity.
    Fluid(f64),
    /// Jobs or transfers of their own, in a Poisson stream of exponential sizes.
    Extraneous { utilization: f64, mean_size: f64 },
    /// A part of its capacity that changes over time.
    Trace(Profile),
}

/// What a scenario says about a server.
#[derive(Debug, Clone)]
pub(super) struct Terms {
    /// By default, its speed.
    pub(super) price: Option<f64>,
    pub(super) sharing: Sharing,
    pub(super) load: Load,
}

#[derive(Debug, Clone)]
pub(super) struct Server {
    pub(super) host: HostId,
    pub(super) price: Option<f64>,
    pub(super) sharing: Sharing,
    /// The part of its speed that fluid load leaves.
    pub(super) usable: f64,
    /// The part that extraneous jobs take on average.
    pub(super) extraneous: f64,
    /// Servers of one column have the same paths.
    pub(super) column: u32,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Client {
    pub(super) host: HostId,
    /// Clients of one row have the same paths.
    pub(super) row: u32,
}

/// A stream of other users' jobs or transfers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Outsider {
    pub(super) target: Target,
    pub(super) utilization: f64,
    pub(super) mean_size: f64,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Target {
    Server(u32),
    Link(LinkId),
}

#[derive(Debug, Clone, Default)]
pub(super) struct Grid {
    pub(super) platform: Platform,
    pub(super) clients: Vec<Client>,
    pub(super) servers: Vec<Server>,
    pub(super) outsiders: Vec<Outsider>,
    pub(super) columns: u32,
    pub(super) routes: Routes,
    /// By row, then by column: there and then back.
    ways: Vec<[Route; 2]>,
}

impl Grid {
    /// Every client and every server has paths of its own. Jobs may carry bytes there, and back.
    pub(super) fn on_platform(
        platform: Platform,
        clients: &[HostId],
        servers: &[(HostId, Terms)],
        carries_bytes: [bool; 2],
    ) -> Result<Self, Diagnostic> {
        let mut grid = Self { platform, columns: servers.len() as u32, ..Self::default() };
        for (&client, row) in clients.iter().zip(0..) {
            grid.clients.push(Client { host: client, row });
            for &(server, _) in servers {
                let there = grid.routes.add(&grid.platform, [client, server], carries_bytes[0])?;
                let back = grid.routes.add(&grid.platform, [server, client], carries_bytes[1])?;
                grid.ways.push([there, back]);
            }
        }
        for ((host, terms), column) in servers.iter().zip(0..) {
            grid.add_server(*host, column, terms);
        }
        Ok(grid)
    }

    /// The links from a client of `row` to a server of `column`, and those back.
    pub(super) fn paths(&self, row: u32, column: u32) -> [Path<'_>; 2] {
        self.ways[(row * self.columns + column) as usize].map(|route| self.routes.path(route))
    }

    /// The links that some path takes.
    pub(super) fn used_links(&self) -> Vec<LinkId> {
        let mut is_used = vec![false; self.platform.links.len()];
        self.routes.links().iter().for_each(|link| is_used[link.index()] = true);
        (0..).zip(is_used).filter_map(|(link, is_used)| is_used.then_some(LinkId(link))).collect()
    }

    fn add_server(&mut self, host: HostId, column: u32, terms: &Terms) {
        let Terms { price, sharing, .. } = *terms;
        let mut server = Server { host, price, sharing, usable: 1.0, extraneous: 0.0, column };
        match terms.load {
            Load::Fluid(utilization) => server.usable = 1.0 - utilization,
            Load::Extraneous { utilization, mean_size } => {
                server.extraneous = utilization;
                let target = Target::Server(self.servers.len() as u32);
                self.outsiders.push(Outsider { target, utilization, mean_size });
            }
            Load::Trace(ref loads) => self.follow(Resource::Host(host), loads, 1.0),
        }
        self.servers.push(server);
    }

    pub(super) fn load_link(&mut self, link: LinkId, load: &Load) {
        let bandwidth = self.platform.links[link.index()].bandwidth;
        match *load {
            Load::Fluid(utilization) => {
                self.platform.links[link.index()].bandwidth *= 1.0 - utilization;
            }
            Load::Extraneous { utilization, mean_size } => {
                self.outsiders.push(Outsider {
                    target: Target::Link(link),
                    utilization,
                    mean_size,
                });
            }
            Load::Trace(ref loads) => self.follow(Resource::Link(link), loads, bandwidth),
        }
    }

    fn follow(&mut self, resource: Resource, loads: &Profile, capacity: f64) {
        let points = loads.points.iter().map(|&(time_s, load)| (time_s, capacity * (1.0 - load)));
        let profile = Profile { points: points.collect(), period_s: loads.period_s };
        let resources = vec![resource];
        self.platform.variations.push(Variation { resources, aspect: Aspect::Capacity, profile });
    }
}

/// A grid that each run draws: domains, each with a LAN and an uplink, whose nodes are servers and
/// clients by turns.
#[derive(Debug)]
pub(super) struct Domains {
    pub(super) count: u32,
    pub(super) nodes: Law,
    pub(super) speed: Law,
    /// The bandwidth and the latency of a LAN, and of an uplink.
    pub(super) links: [(Law, f64); 2],
    pub(super) contention: bool,
    pub(super) terms: Terms,
    pub(super) link_load: Load,
}

impl Domains {
    fn draw(&self, streams: Streams) -> Grid {
        let mut grid = Grid { columns: self.count, ..Grid::default() };
        grid.platform.contention = self.contention;
        for domain in 0..self.count {
            let mut random = streams.stream("domain", domain.into());
            let cluster = grid.platform.add_cluster(format!("d{domain}"));
            for ((bandwidth, latency_s), name) in self.links.into_iter().zip(["lan", "wan"]) {
                let link =
                    Link { bandwidth: bandwidth.draw(&mut random), latency_s, is_shared: true };
                let link = grid.platform.add_link(format_args!("d{domain}-{name}"), link);
                grid.load_link(link, &self.link_load);
            }
            for node in 0..self.nodes.draw(&mut random) as u32 {
                let (name, speed) =
                    (format_args!("d{domain}-{node}"), self.speed.draw(&mut random));
                let host = grid.platform.add_host(cluster, name, speed, 1);
                if host.0.is_multiple_of(2) {
                    grid.add_server(host, domain, &self.terms);
                } else {
                    grid.clients.push(Client { host, row: domain });
                }
            }
        }
        for (row, column) in (0..self.count).flat_map(|a| (0..self.count).map(move |b| (a, b))) {
            grid.ways.push([(row, column), (column, row)].map(|(from, to)| {
                let links = [2 * from, 2 * from + 1, 2 * to + 1, 2 * to].map(LinkId);
                grid.routes.add_links(&links[..if from == to { 1 } else { 4 }])
            }));
        }
        grid
    }
}

#[derive(Debug)]
pub(super) enum Layout {
    Fixed(Box<Grid>),
    Drawn(Box<Domains>),
}

impl Layout {
    pub(super) fn draw(&self, streams: Streams) -> Cow<'_, Grid> {
        match self {
            Self::Fixed(grid) => Cow::Borrowed(grid),
            Self::Drawn(domains) => Cow::Owned(domains.draw(streams)),
        }
    }
}
