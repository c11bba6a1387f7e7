//! The `[platform]` table of a scenario.

mod changes;
mod speeds;

use std::collections::BTreeMap;

use changes::{FailuresSpec, OutageSpec, ProfileSpec};
use schemars::JsonSchema;
use serde::Deserialize;
use speeds::Speeds;

use super::{Link, MAX_CORES, Platform, recorded};
use crate::base::diagnostic::suggest;
use crate::base::document::Document;
use crate::base::formats::units::{Bandwidth, Bytes, Seconds};
use crate::base::formats::workflow::needs::{HostLimits, MEMORY};
use crate::base::memory::Footprint;
use crate::platform::simgrid;
use crate::{Diagnostic, Source, Workflow};

/// The machines and the network: clusters written here, a SimGrid file, or the machines of a recorded run.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlatformSpec {
    /// A SimGrid platform file, in place of `clusters`, `lan` and `wan`; or a WfFormat file, whose machines are put on `lan`.
    file: Option<String>,
    /// Each node's full-duplex port, with the latency from node to node. By default 1 ms and 100 Mb/s.
    lan: Option<LinkSpec>,
    /// Each cluster's uplink, with the latency from front-end to front-end. Without it, all nodes are on one LAN.
    wan: Option<LinkSpec>,
    /// Groups of nodes. The first node of each is its front-end.
    #[serde(default)]
    clusters: Vec<ClusterSpec>,
    /// Whether transfers on the same link slow each other down.
    #[serde(default = "yes")]
    contention: bool,
    /// Hosts or links that fail at random.
    #[serde(default)]
    failures: Vec<FailuresSpec>,
    /// Hosts or links that are down for a set time.
    #[serde(default)]
    outages: Vec<OutageSpec>,
    /// Speeds, bandwidths, latencies or states that change over time.
    #[serde(default)]
    profiles: Vec<ProfileSpec>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LinkSpec {
    /// The delay one way.
    #[serde(default)]
    latency: Seconds,
    /// The rate in each direction.
    bandwidth: Bandwidth,
}

const DEFAULT_LAN: LinkSpec = LinkSpec { latency: Seconds(1e-3), bandwidth: Bandwidth(12.5e6) };

impl LinkSpec {
    /// One of `count` links in a row that together have the stated latency.
    fn one_of(self, count: f64) -> Link {
        Link { bandwidth: self.bandwidth.0, latency_s: self.latency.0 / count, is_shared: true }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"name": "cluster", "nodes": 4}]))]
struct ClusterSpec {
    /// Its nodes are called NAME-0, NAME-1 and so on.
    name: Option<String>,
    /// How many nodes it has, which may be none. By default, as many as it lists speeds.
    #[schemars(range(min = 0, max = MAX_CORES))]
    nodes: Option<u64>,
    /// The cores of each node.
    #[serde(default = "one")]
    #[schemars(range(min = 1, max = MAX_CORES))]
    cores: u64,
    /// Work per second and core: one value, a list with one for each node, { repeat = [..] }, or { min, max } to draw from in each run.
    #[serde(default)]
    speed: Speeds,
    /// The memory of each node; by default there is no limit.
    memory: Option<Bytes>,
    /// How much each node has of other things that tasks may need, such as { gpu = 2 }.
    #[serde(default)]
    resources: Resources,
    /// What each node costs for an hour while it is up. It gives a workflow the metric `cost`.
    price: Option<f64>,
    /// An earlier cluster that its uplink leads to.
    parent: Option<String>,
    /// Its own ports, in place of the platform's.
    lan: Option<LinkSpec>,
    /// Its own uplink, in place of the platform's.
    wan: Option<LinkSpec>,
}

/// Amounts by name.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct Resources(BTreeMap<String, f64>);

impl Resources {
    /// The table stands at `path`.
    pub(crate) fn check(
        &self,
        document: &Document,
        path: &str,
    ) -> Result<Vec<(String, f64)>, Diagnostic> {
        let check = |(name, &amount): (&String, &f64)| {
            let path = format!("{path}.{name}");
            if [MEMORY, "cores"].contains(&name.to_lowercase().as_str()) {
                let help = format!("write `{}` as a key beside `resources`", name.to_lowercase());
                return Err(document
                    .error(&path, format!("`{name}` is not a named resource"))
                    .help(help));
            }
            document.check_name(&path, name)?;
            Ok((name.clone(), document.within(&path, amount, 0.0..=1e18)?))
        };
        self.0.iter().map(check).collect()
    }
}

fn yes() -> bool {
    true
}

fn one() -> u64 {
    1
}

fn is_json(source: &Source) -> bool {
    source.text().trim_start_matches('\u{feff}').trim_start().starts_with('{')
}

/// The platform of a WfFormat file on the default LAN, unless `source` is not JSON.
#[cfg(feature = "cli")]
pub(crate) fn read_recorded(source: &Source) -> Option<Result<Platform, Diagnostic>> {
    let build = |workflow| recorded::build(&workflow, source.name(), DEFAULT_LAN.one_of(2.0));
    is_json(source).then(|| Workflow::read(source).and_then(build))
}

fn refuse_beside_file(document: &Document, keys: &[&str]) -> Result<(), Diagnostic> {
    let mut paths = keys.iter().map(|key| format!("platform.{key}"));
    paths.find(|path| document.has(path)).map_or(Ok(()), |path| {
        let message = format!("`{path}` cannot be used with `platform.file`");
        Err(document.error(&path, message).help("remove one of the two"))
    })
}

impl PlatformSpec {
    /// Builds the platform that stands under `platform` in `document`.
    pub(crate) fn build(&self, document: &Document) -> Result<Platform, Diagnostic> {
        self.build_beside(document, None)
    }

    /// The same, given the name and content of a workflow file that need not be read again.
    pub(crate) fn build_beside(
        &self,
        document: &Document,
        workflow: Option<(&str, &Workflow)>,
    ) -> Result<Platform, Diagnostic> {
        let mut platform = match (&self.file, workflow) {
            (None, _) => self.build_inline(document)?,
            (Some(name), Some((read, workflow))) if name == read => {
                self.build_recorded(document, name, workflow)?
            }
            (Some(name), _) => match document.file("platform.file", name)? {
                source if is_json(&source) => {
                    self.build_recorded(document, name, &Workflow::read(&source)?)?
                }
                source => {
                    refuse_beside_file(document, &["clusters", "lan", "wan"])?;
                    simgrid::read(source, name, document.files())?
                }
            },
        };
        platform.contention = self.contention;
        changes::add(self, document, &mut platform)?;
        Ok(platform)
    }

    fn build_recorded(
        &self,
        document: &Document,
        name: &str,
        workflow: &Workflow,
    ) -> Result<Platform, Diagnostic> {
        refuse_beside_file(document, &["clusters", "wan"])?;
        recorded::build(workflow, name, self.lan.unwrap_or(DEFAULT_LAN).one_of(2.0))
            .map_err(|fault| document.locate("platform.file", fault))
    }

    fn build_inline(&self, document: &Document) -> Result<Platform, Diagnostic> {
        let nodes = self.count_nodes(document)?;
        let (mut platform, mut numbers) = (Platform::default(), BTreeMap::new());
        for (position, (spec, nodes)) in self.clusters.iter().zip(nodes).enumerate() {
            let path = |key| format!("platform.clusters.{position}.{key}");
            let name = spec.name.clone().unwrap_or_else(|| format!("cluster{position}"));
            document.check_name(&path("name"), &name)?;
            document.within(&path("price"), spec.price.unwrap_or(0.0), 0.0..=1e15)?;
            platform.has_prices |= spec.price.is_some();
            if numbers.contains_key(&name) || platform.empty_clusters.contains(&name) {
                let message = format!("two clusters are called `{name}`");
                return Err(document.error(&path("name"), message).help("rename one"));
            }
            if nodes == 0 {
                platform.empty_clusters.push(name);
                continue;
            }
            let parent = spec.parent.as_ref().map(|parent| {
                numbers.get(parent).copied().ok_or_else(|| {
                    let message = match platform.empty_clusters.contains(parent) {
                        true => format!("the cluster `{parent}` has no node to be its front-end"),
                        false => format!("no earlier cluster is called `{parent}`"),
                    };
                    let help = suggest(parent, numbers.keys().map(String::as_str));
                    document.error(&path("parent"), message).help(help)
                })
            });
            let (parent, cluster) = (parent.transpose()?, platform.add_cluster(&name));
            let added = &mut platform.clusters[cluster as usize];
            (added.parent, added.price, added.speed_range) =
                (parent, spec.price, spec.speed.range());
            added.limits = HostLimits {
                memory: spec.memory.map(|memory| memory.0),
                resources: spec.resources.check(document, &path("resources"))?,
            };
            numbers.insert(name.clone(), cluster);
            let port = spec.lan.or(self.lan).unwrap_or(DEFAULT_LAN).one_of(2.0);
            for node in 0..nodes {
                let (name, speed) = (format_args!("{name}-{node}"), spec.speed.of_node(node));
                platform.add_host(cluster, name, speed, spec.cores as u32);
                platform.add_duplex(name, port);
            }
        }
        if self.wan.is_some() || self.clusters.iter().any(|cluster| cluster.wan.is_some()) {
            self.add_uplinks(document, &mut platform)?;
        }
        Ok(platform)
    }

    /// Checks all sizes before anything is built.
    fn count_nodes(&self, document: &Document) -> Result<Vec<usize>, Diagnostic> {
        if self.clusters.is_empty() {
            let help = "add a [[platform.clusters]] table, or name a SimGrid `file`";
            return Err(document
                .error("platform.clusters", "the platform has no hosts")
                .help(help));
        }
        let mut cores = 0;
        let count = |(position, spec): (usize, &ClusterSpec)| {
            let path = |key| format!("platform.clusters.{position}.{key}");
            let listed = spec.speed.nodes();
            let nodes = spec.nodes.or(listed).ok_or_else(|| {
                document
                    .error(&path("nodes"), "the key `nodes` is missing")
                    .help("try `nodes = 16`")
            })?;
            document.within(&path("nodes"), nodes, 0..=MAX_CORES)?;
            if let Some(listed) = listed.filter(|&listed| listed != nodes) {
                let message = format!("there are {listed} speeds for {nodes} nodes");
                let help = "list one for each node, or write `speed = { repeat = [...] }`";
                return Err(document.error(&path("speed"), message).help(help));
            }
            cores += nodes * document.within(&path("cores"), spec.cores, 1..=MAX_CORES)?;
            if cores > MAX_CORES {
                let message = format!("a platform can have at most {MAX_CORES} cores");
                return Err(document
                    .error(&path("nodes"), message)
                    .help("use fewer nodes or cores"));
            }
            Ok(nodes as usize)
        };
        let counts: Vec<_> =
            self.clusters.iter().enumerate().map(count).collect::<Result<_, _>>()?;
        let hosts = counts.iter().sum::<usize>() as u64;
        if hosts == 0 {
            let (path, help) = ("platform.clusters.0.nodes", "give a cluster at least one node");
            return Err(document.error(path, "the platform has no hosts").help(help));
        }
        let each =
            370 + 16 * (self.failures.len() + self.outages.len() + self.profiles.len()).min(8);
        Footprint::default()
            .with("platform.clusters", hosts, "hosts", each as u64)
            .check(document)?;
        Ok(counts)
    }

    fn add_uplinks(&self, document: &Document, platform: &mut Platform) -> Result<(), Diagnostic> {
        let with_nodes = self.clusters.iter().enumerate().filter(|(_, spec)| spec.nodes != Some(0));
        for (number, (position, spec)) in with_nodes.enumerate() {
            let wan = spec.wan.or(self.wan).ok_or_else(|| {
                let message = "this cluster has no uplink, though others have";
                let help = "give it a `wan`, or give `platform.wan` for all that have none";
                document.error(&format!("platform.clusters.{position}"), message).help(help)
            })?;
            let name = format!("{}-uplink", platform.clusters[number].name);
            let link = wan.one_of(if spec.parent.is_some() { 1.0 } else { 2.0 });
            platform.clusters[number].uplink = Some(platform.add_duplex(name, link));
        }
        Ok(())
    }
}
