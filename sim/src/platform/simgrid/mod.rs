//! SimGrid platform files. What would change a result and is not supported is an error; what has no
//! bearing on one is named in a warning.

mod cluster;
mod element;
mod profile;
mod routes;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use element::Element;

use crate::base::diagnostic::suggest;
use crate::base::formats::units::{Bandwidth, Seconds, Speed};
use crate::base::formats::xml;
use crate::platform::zones::{Node, NodeId, Routing, Zone, Zones};
use crate::platform::{Aspect, HostId, Link, LinkId, MAX_CORES, Platform, Resource, Variation};
use crate::{Diagnostic, Files, Source};

const ROOT: NodeId = 0;
const SUPPORTED: [&str; 7] = ["zone", "cluster", "host", "router", "link", "route", "zoneRoute"];
const WITHOUT_EFFECT: [&str; 8] =
    ["prop", "config", "disk", "storage", "storage_type", "mount", "actor", "process"];

/// Reads the platform in `source`, which `files` has at `path`. Profiles are looked for beside it.
pub(crate) fn read(source: Source, path: &str, files: &dyn Files) -> Result<Platform, Diagnostic> {
    let document = xml::parse(&source)?;
    let root = Element { source: &source, node: document.root_element() };
    if root.tag() != "platform" {
        let message = format!("a SimGrid platform begins with <platform>, not <{}>", root.tag());
        return Err(root.error(message).help("check that this is the right file"));
    }
    let zones = Zones {
        source: source.clone(),
        nodes: vec![Node { name: "platform".into(), zone: ROOT, depth: 0, port: None }],
        zones: BTreeMap::from([(ROOT, Zone::new(Routing::Listed, root.node.range().start))]),
        hops: BTreeMap::new(),
        host_nodes: Vec::new(),
    };
    let mut reader = Reader {
        files,
        folder: Path::new(path).parent().unwrap_or(Path::new("")),
        platform: Platform::default(),
        zones,
        nodes: BTreeMap::new(),
        links: BTreeMap::new(),
        routes: Vec::new(),
        ignored: BTreeSet::new(),
        cores: 0,
    };
    reader.read_members(root, ROOT)?;
    for (element, zone) in std::mem::take(&mut reader.routes) {
        reader.read_route(element, zone)?;
    }
    let Reader { mut platform, zones, ignored, .. } = reader;
    if platform.hosts.is_empty() {
        return Err(root.error("the platform has no hosts").help("add a <host> or a <cluster>"));
    }
    platform.zones = Some(zones);
    let warn = |what| format!("{}: gridsched makes no use of {what}", source.name());
    platform.warnings = ignored.into_iter().map(warn).collect();
    Ok(platform)
}

struct Reader<'x> {
    files: &'x dyn Files,
    folder: &'x Path,
    platform: Platform,
    zones: Zones,
    nodes: BTreeMap<String, NodeId>,
    /// The link up and the link down, which are the same unless it is split.
    links: BTreeMap<&'x str, [LinkId; 2]>,
    /// Routes are read last, so that they may name what comes after them.
    routes: Vec<(Element<'x>, NodeId)>,
    ignored: BTreeSet<String>,
    cores: u64,
}

impl<'x> Reader<'x> {
    fn read_members(&mut self, parent: Element<'x>, zone: NodeId) -> Result<(), Diagnostic> {
        let mut cluster = None;
        for element in parent.children() {
            match element.tag() {
                "zone" | "AS" => self.read_zone(element, zone)?,
                "cluster" => self.read_cluster(element, zone)?,
                "host" => {
                    let name = &*self.zones.node(zone).name;
                    let cluster = *cluster.get_or_insert_with(|| self.platform.add_cluster(name));
                    self.read_host(element, zone, cluster)?;
                }
                "router" => {
                    element.allow("id coordinates")?;
                    self.add_node(element, element.text("id")?, zone)?;
                    self.skip_children(element)?;
                }
                "link" => self.read_link(element)?,
                "route" | "zoneRoute" | "ASroute" => self.routes.push((element, zone)),
                _ => self.skip(element)?,
            }
        }
        Ok(())
    }

    fn skip(&mut self, element: Element) -> Result<(), Diagnostic> {
        let tag = element.tag();
        if !WITHOUT_EFFECT.contains(&tag) {
            let message = format!("the tag <{tag}> is not supported here");
            return Err(element
                .error(message)
                .help(suggest(tag, SUPPORTED.into_iter().filter(|&t| t != tag))));
        }
        self.ignored.insert(format!("<{tag}>"));
        Ok(())
    }

    fn skip_children(&mut self, element: Element) -> Result<(), Diagnostic> {
        element.children().try_for_each(|child| self.skip(child))
    }

    fn read_zone(&mut self, element: Element<'x>, parent: NodeId) -> Result<(), Diagnostic> {
        element.allow("id routing")?;
        let kinds = ["Full", "None", "Floyd", "Dijkstra", "DijkstraCache"];
        let listed = matches!(element.choice("routing", &kinds)?, "Full" | "None");
        let zone = self.add_zone(
            element,
            parent,
            if listed { Routing::Listed } else { Routing::Shortest },
        )?;
        self.read_members(element, zone)
    }

    fn read_host(
        &mut self,
        element: Element,
        zone: NodeId,
        cluster: u32,
    ) -> Result<(), Diagnostic> {
        element
            .allow("id speed core pstate speed_file availability_file state_file coordinates")?;
        let (speed, cores) = (host_speed(element)?, element.count("core", 1)?);
        self.count_cores(element, cores.into())?;
        let node = self.add_node(element, element.text("id")?, zone)?;
        let host = [Resource::Host(self.add_host(node, cluster, speed, cores))];
        self.read_profile(element, "speed_file", Aspect::Capacity, &host)?;
        self.read_profile(element, "availability_file", Aspect::Capacity, &host)?;
        self.read_profile(element, "state_file", Aspect::State, &host)?;
        self.skip_children(element)
    }

    fn read_link(&mut self, element: Element<'x>) -> Result<(), Diagnostic> {
        element
            .allow("id bandwidth latency sharing_policy bandwidth_file latency_file state_file")?;
        let name = element.text("id")?;
        let sharing = element
            .choice("sharing_policy", &["SHARED", "SPLITDUPLEX", "FULLDUPLEX", "FATPIPE"])?;
        let pair = self.add_links(name, link(element, "bandwidth", "latency", sharing)?, sharing);
        if self.links.insert(name, pair).is_some() {
            return Err(element
                .error_at("id", format!("two links are called `{name}`"))
                .help("rename one"));
        }
        let links = &pair.map(Resource::Link)[..if pair[0] == pair[1] { 1 } else { 2 }];
        self.read_profile(element, "bandwidth_file", Aspect::Capacity, links)?;
        self.read_profile(element, "latency_file", Aspect::Latency, links)?;
        self.read_profile(element, "state_file", Aspect::State, links)?;
        self.skip_children(element)
    }

    fn read_profile(
        &mut self,
        element: Element,
        attribute: &str,
        aspect: Aspect,
        resources: &[Resource],
    ) -> Result<(), Diagnostic> {
        let Some(name) = element.get(attribute) else { return Ok(()) };
        let source =
            self.files.read(&self.folder.join(name).to_string_lossy()).map_err(|cause| {
                element
                    .error_at(attribute, format!("cannot read `{name}`: {cause}"))
                    .help("paths are relative to the platform file")
            })?;
        let profile = profile::read(&source, aspect, element.tag() == "link")?;
        self.platform.variations.push(Variation { resources: resources.to_vec(), aspect, profile });
        Ok(())
    }

    fn count_cores(&mut self, element: Element, cores: u64) -> Result<(), Diagnostic> {
        self.cores = self.cores.saturating_add(cores);
        if self.cores > MAX_CORES {
            let message = format!("a platform can have at most {MAX_CORES} cores");
            return Err(element.error(message).help("use fewer hosts or cores"));
        }
        Ok(())
    }

    fn add_node(
        &mut self,
        element: Element,
        name: &str,
        zone: NodeId,
    ) -> Result<NodeId, Diagnostic> {
        let (id, depth) = (self.zones.nodes.len() as NodeId, self.zones.node(zone).depth + 1);
        if name.len() > 200 || name.contains(char::is_control) {
            let help = "use up to 200 bytes of printable text";
            return Err(element.error_at("id", "this cannot be used as a name").help(help));
        }
        if self.nodes.insert(name.to_owned(), id).is_some() {
            return Err(element
                .error_at("id", format!("the name `{name}` is used twice"))
                .help("change one"));
        }
        self.zones.nodes.push(Node { name: name.into(), zone, depth, port: None });
        Ok(id)
    }

    fn add_zone(
        &mut self,
        element: Element,
        parent: NodeId,
        routing: Routing,
    ) -> Result<NodeId, Diagnostic> {
        let zone = self.add_node(element, element.text("id")?, parent)?;
        self.zones.zones.insert(zone, Zone::new(routing, element.node.range().start));
        Ok(zone)
    }

    fn add_host(&mut self, node: NodeId, cluster: u32, speed: f64, cores: u32) -> HostId {
        self.zones.host_nodes.push(node);
        self.platform.add_host(cluster, &self.zones.node(node).name, speed, cores)
    }

    fn add_links(&mut self, name: &str, link: Link, sharing: &str) -> [LinkId; 2] {
        if sharing.ends_with("DUPLEX") {
            self.platform.add_duplex(name, link)
        } else {
            [self.platform.add_link(name, link); 2]
        }
    }
}

/// A host may list a speed for each power state, and says which it starts in.
fn host_speed(element: Element) -> Result<f64, Diagnostic> {
    let state = element.count("pstate", 0)?;
    let text = element.text("speed")?.split(',').nth(state as usize).ok_or_else(|| {
        element.error_at("pstate", "`speed` lists no such power state").help("they count from 0")
    })?;
    if text.trim().bytes().all(|byte| byte.is_ascii_digit()) && element.text("speed")?.contains(',')
    {
        let message = "the comma may mark decimals or separate power states";
        return Err(element
            .error_at("speed", message)
            .help("use a point, or give each speed a unit"));
    }
    text.parse()
        .map(|Speed(speed)| speed)
        .map_err(|cause| element.error_at("speed", cause).split_help())
}

fn link(
    element: Element,
    bandwidth: &str,
    latency: &str,
    sharing: &str,
) -> Result<Link, Diagnostic> {
    let Bandwidth(bandwidth) = element.parse(bandwidth)?;
    let Seconds(latency_s) =
        element.get(latency).map_or(Ok(Seconds(0.0)), |_| element.parse(latency))?;
    Ok(Link { bandwidth, latency_s, is_shared: sharing != "FATPIPE" })
}
