//! The tables `[grid]`, `[servers]` and `[network]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::load::{self, LoadSpec};
use super::{Spec, refuse_with};
use crate::Diagnostic;
use crate::base::document::Document;
use crate::base::formats::units::{Bandwidth, Bytes, Seconds, Speed, Work};
use crate::model::deadline::grid::{Domains, Grid, Layout, Load, Terms};
use crate::model::deadline::server::Sharing;
use crate::model::stream::{Count, Factor, Spread};
use crate::platform::{Aspect, HostId, Platform, Resource};

const MAX_DOMAINS: u32 = 1000;
const MAX_NODES: f64 = 1e6;
/// The most pairs of a client and a server on a given platform.
const MAX_PAIRS: usize = 2_000_000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GridSpec {
    /// How many domains there are. A path between two is LAN, uplink, uplink, LAN.
    #[schemars(range(min = 1, max = MAX_DOMAINS))]
    domains: u32,
    /// The nodes of each domain, which are servers and clients by turns.
    nodes: Spread<Count>,
    /// Each server's work per second.
    speed: Spread<Speed>,
    /// The bandwidth of each domain's LAN.
    lan: Spread<Bandwidth>,
    /// The bandwidth of each domain's uplink.
    wan: Spread<Bandwidth>,
    /// The latency of a LAN.
    #[serde(default)]
    lan_latency: Seconds,
    /// The latency from one domain to another, their LANs aside.
    #[serde(default)]
    wan_latency: Seconds,
    /// Whether transfers on the same link slow each other down. By default they do.
    contention: Option<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ServersSpec {
    /// The platform's hosts or clusters that serve. By default, all that are not clients.
    hosts: Option<Vec<String>>,
    /// How a server divides its cores among its jobs.
    #[serde(default)]
    discipline: Sharing,
    /// The price of one task. By default, the server's speed.
    price: Option<Factor>,
    /// What other users take: a fraction, or a table for their jobs or a trace.
    load: Option<LoadSpec<Work>>,
    /// Servers of the platform with other terms. A later group wins.
    #[serde(default)]
    groups: Vec<ServerGroup>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"hosts": ["*"]}]))]
struct ServerGroup {
    /// Hosts or clusters by name.
    hosts: Vec<String>,
    /// How they divide their cores among their jobs.
    discipline: Option<Sharing>,
    /// Their price of one task.
    price: Option<Factor>,
    /// Their outside load.
    load: Option<LoadSpec<Work>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NetworkSpec {
    /// What other users take of each link: a fraction, or a table for their transfers or a trace.
    load: Option<LoadSpec<Bytes>>,
    /// Links of the platform with another load. A later group wins.
    #[serde(default)]
    groups: Vec<LinkGroup>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"links": ["*"], "load": 0.1}]))]
struct LinkGroup {
    /// Links by name.
    links: Vec<String>,
    /// Their outside load.
    load: LoadSpec<Bytes>,
}

const UNLOADED: Load = Load::Fluid(0.0);

pub(super) fn check(
    spec: &Spec,
    document: &Document,
    carries_bytes: [bool; 2],
) -> Result<Layout, Diagnostic> {
    let terms = Terms {
        price: spec.servers.price.map(|price| price.0),
        sharing: spec.servers.discipline,
        load: load::check(spec.servers.load.as_ref(), document, "servers.load")?
            .unwrap_or(UNLOADED),
    };
    let link_load =
        load::check(spec.network.load.as_ref(), document, "network.load")?.unwrap_or(UNLOADED);
    match (&spec.grid, &spec.platform) {
        (Some(grid), _) => Ok(Layout::Drawn(Box::new(grid.check(document, terms, link_load)?))),
        (None, Some(platform)) => {
            let mut grid =
                assign_roles(spec, document, platform.build(document)?, terms, carries_bytes)?;
            spec.network.load_links(document, &mut grid, link_load)?;
            Ok(Layout::Fixed(Box::new(grid)))
        }
        (None, None) => Err(document
            .error("", "the scenario has no machines")
            .help("add a [platform] table, or a [grid] table to draw them at random")),
    }
}

impl GridSpec {
    fn check(
        &self,
        document: &Document,
        terms: Terms,
        link_load: Load,
    ) -> Result<Domains, Diagnostic> {
        let by_name = ["platform", "clients", "servers.hosts", "servers.groups", "network.groups"];
        refuse_with(document, &by_name, "a random `grid`")?;
        let count = document.within("grid.domains", self.domains, 1..=MAX_DOMAINS)?;
        // One server and one client at the least.
        let allowed = if count == 1 { 2.0 } else { 1.0 }..=(MAX_NODES / f64::from(count)).floor();
        for bound in self.nodes.0.bounds() {
            document.within("grid.nodes", bound, allowed.clone())?;
        }
        let contention = self.contention.unwrap_or(true);
        check_contention(document, "network.load", &link_load, contention)?;
        let links = [(self.lan.0, self.lan_latency.0), (self.wan.0, self.wan_latency.0 / 2.0)];
        Ok(Domains {
            count,
            nodes: self.nodes.0,
            speed: self.speed.0,
            links,
            contention,
            terms,
            link_load,
        })
    }
}

fn check_contention(
    document: &Document,
    path: &str,
    load: &Load,
    contention: bool,
) -> Result<(), Diagnostic> {
    if contention || !matches!(load, Load::Extraneous { .. }) {
        return Ok(());
    }
    let message = "other users' transfers have no effect without contention";
    Err(document.error(path, message).help("set `contention = true`, or remove `mean_size`"))
}

/// The resources whose capacity follows a profile of the platform's own, in order.
fn profiled(platform: &Platform) -> Vec<Resource> {
    let profiles = platform.variations.iter().filter(|it| it.aspect == Aspect::Capacity);
    let mut resources: Vec<_> = profiles.flat_map(|it| it.resources.clone()).collect();
    resources.sort_by(Ord::cmp);
    resources
}

fn clash(document: &Document, path: &str, name: &str) -> Diagnostic {
    let message = format!("`{name}` has both this load and a profile of the platform");
    document.error(path, message).help("fold the load into the profile")
}

/// The hosts that `names` select, in the platform's order.
fn select(
    document: &Document,
    platform: &Platform,
    path: &str,
    names: &[String],
) -> Result<Vec<HostId>, Diagnostic> {
    if names.is_empty() {
        return Err(document.error(path, "this list is empty").help("name a host or a cluster"));
    }
    let mut hosts = Vec::new();
    for (position, name) in names.iter().enumerate() {
        let at = |fault| document.locate(&format!("{path}.{position}"), fault);
        hosts.extend(platform.select_hosts(name).map_err(at)?);
    }
    hosts.sort_by(Ord::cmp);
    hosts.dedup();
    Ok(hosts)
}

fn assign_roles(
    spec: &Spec,
    document: &Document,
    mut platform: Platform,
    terms: Terms,
    carries_bytes: [bool; 2],
) -> Result<Grid, Diagnostic> {
    let clients = match &spec.clients {
        Some(names) => select(document, &platform, "clients", names)?,
        None => vec![HostId(0)],
    };
    let mut hosts = match &spec.servers.hosts {
        Some(names) => select(document, &platform, "servers.hosts", names)?,
        None if clients.len() == platform.hosts.len() => clients.clone(),
        None => platform.host_ids().filter(|host| clients.binary_search(host).is_err()).collect(),
    };
    if clients.len().saturating_mul(hosts.len()) > MAX_PAIRS {
        let message = format!("there can be at most {MAX_PAIRS} pairs of a client and a server");
        return Err(document.error("clients", message).help("name fewer clients or servers"));
    }
    if spec.servers.hosts.is_none() && carries_bytes.contains(&true) {
        let is_reached = |&host: &HostId| clients.iter().all(|&it| platform.connects(it, host));
        let (reached, cut_off): (Vec<_>, Vec<_>) = hosts.iter().copied().partition(is_reached);
        if !reached.is_empty() && !cut_off.is_empty() {
            let names = platform.list(&cut_off);
            platform.warnings.push(format!(
                "hosts without a route to and from every client are no servers: {names}"
            ));
            hosts = reached;
        }
    }

    let mut servers: Vec<_> = hosts.iter().map(|&host| (host, terms.clone())).collect();
    for (position, group) in spec.servers.groups.iter().enumerate() {
        let path = |key| format!("servers.groups.{position}.{key}");
        let load = load::check(group.load.as_ref(), document, &path("load"))?;
        let members = select(document, &platform, &path("hosts"), &group.hosts)?;
        let members: Vec<_> =
            members.iter().filter_map(|host| hosts.binary_search(host).ok()).collect();
        if members.is_empty() {
            let help = "add them to `servers.hosts`";
            return Err(document.error(&path("hosts"), "none of these is a server").help(help));
        }
        for member in members {
            let terms = &mut servers[member].1;
            terms.price = group.price.map(|price| price.0).or(terms.price);
            terms.sharing = group.discipline.unwrap_or(terms.sharing);
            load.iter().for_each(|load| terms.load = load.clone());
        }
    }
    let profiled = profiled(&platform);
    for (host, terms) in &servers {
        if matches!(terms.load, Load::Trace(_))
            && profiled.binary_search(&Resource::Host(*host)).is_ok()
        {
            return Err(clash(document, "servers.load", platform.host_name(*host)));
        }
    }
    Grid::on_platform(platform, &clients, &servers, carries_bytes)
        .map_err(|fault| document.locate("platform", fault))
}

impl NetworkSpec {
    fn load_links(
        &self,
        document: &Document,
        grid: &mut Grid,
        load: Load,
    ) -> Result<(), Diagnostic> {
        let mut loads = vec![("network.load".to_owned(), load)];
        let mut load_numbers = vec![0; grid.platform.links.len()];
        for (position, group) in self.groups.iter().enumerate() {
            for (entry, name) in group.links.iter().enumerate() {
                let at = |fault| {
                    document.locate(&format!("network.groups.{position}.links.{entry}"), fault)
                };
                let links = grid.platform.select_links(name).map_err(at)?;
                links.iter().for_each(|link| load_numbers[link.index()] = loads.len());
            }
            let path = format!("network.groups.{position}.load");
            let load = load::check(Some(&group.load), document, &path)?;
            loads.push((path, load.unwrap_or(UNLOADED)));
        }
        let profiled = profiled(&grid.platform);
        for link in grid.used_links() {
            let (path, load) = &loads[load_numbers[link.index()]];
            check_contention(document, path, load, grid.platform.contention)?;
            let sets_capacity = !matches!(load, Load::Fluid(0.0) | Load::Extraneous { .. });
            if sets_capacity && profiled.binary_search(&Resource::Link(link)).is_ok() {
                return Err(clash(document, path, grid.platform.link_name(link)));
            }
            grid.load_link(link, load);
        }
        Ok(())
    }
}
