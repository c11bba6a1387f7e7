//! The tags that declare links, and finding a link by its name.

use std::collections::HashSet;
use std::fmt;

use super::{Element, Reader};
use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::platform::zones::{NodeId, Port, Routing};
use crate::platform::{Aspect, Link, LinkId, Resource};

impl<'x> Reader<'x> {
    pub(super) fn read_link(&mut self, element: Element<'x>) -> Result<(), Diagnostic> {
        element
            .allow("id bandwidth latency sharing_policy bandwidth_file latency_file state_file")?;
        let sharing = element
            .choice("sharing_policy", &["SHARED", "SPLITDUPLEX", "FULLDUPLEX", "FATPIPE"])?;
        let links = resources(self.declare_link(element, sharing)?);
        self.read_profile(element, "bandwidth_file", Aspect::Capacity, &links)?;
        self.read_profile(element, "latency_file", Aspect::Latency, &links)?;
        self.read_profile(element, "state_file", Aspect::State, &links)
    }

    pub(super) fn read_backbone(
        &mut self,
        element: Element<'x>,
        zone: NodeId,
    ) -> Result<(), Diagnostic> {
        element.allow("id bandwidth latency")?;
        let [link, _] = self.declare_link(element, "SHARED")?;
        match std::mem::replace(&mut self.zone(zone).routing, Routing::Star(Some(link))) {
            Routing::Star(None) => Ok(()),
            _ => Err(element.error("the zone has a backbone already").help("remove one")),
        }
    }

    pub(super) fn read_host_link(
        &mut self,
        element: Element,
        zone: NodeId,
    ) -> Result<(), Diagnostic> {
        element.allow("id up down")?;
        let fits = |node| self.zones.node(node).zone == zone && !self.zones.is_zone(node);
        let node = self.find_node(element, "id", fits, zone)?;
        let ([up, _], [_, down]) =
            (self.find_link(element, "up")?, self.find_link(element, "down")?);
        match self.zones.nodes[node as usize].port.replace(Port { up, down, limiter: None }) {
            None => Ok(()),
            Some(_) => {
                Err(element.error("this host has its links already").help("remove one <host_link>"))
            }
        }
    }

    fn declare_link(
        &mut self,
        element: Element<'x>,
        sharing: &str,
    ) -> Result<[LinkId; 2], Diagnostic> {
        let name = element.text("id")?;
        let link =
            Link { is_shared: sharing != "FATPIPE", ..element.link("bandwidth", "latency")? };
        let pair = self.add_links(name, link, sharing.ends_with("DUPLEX"));
        if self.links.insert(name, pair).is_some() {
            let message = format!("two links are called `{name}`");
            return Err(element.error_at("id", message).help("rename one"));
        }
        self.skip_children(element).map(|()| pair)
    }

    pub(super) fn add_links(
        &mut self,
        name: impl fmt::Display,
        link: Link,
        is_duplex: bool,
    ) -> [LinkId; 2] {
        if is_duplex {
            self.platform.add_duplex(name, link)
        } else {
            [self.platform.add_link(name, link); 2]
        }
    }

    /// Makes known the links that the file names and does not declare, such as a cluster's
    /// backbone or one direction of a split link. A cluster has too many to index them all.
    pub(super) fn index_implied_links(&mut self) {
        let elements = self.references.iter().flat_map(|&(it, _)| it.children().chain([it]));
        let names = elements.flat_map(|it| ["id", "up", "down", "element"].map(|key| it.get(key)));
        let wanted: HashSet<_> =
            names.flatten().filter(|it| !self.links.contains_key(it)).collect();
        let all = self.platform.link_names.iter().zip(0..).take_while(|_| !wanted.is_empty());
        let mut last_name = "";
        for (name, link) in all {
            if let Some(&name) = wanted.get(name) {
                self.links.insert(name, [LinkId(link); 2]);
            }
            let stem =
                name.strip_suffix("_DOWN").filter(|&it| last_name.strip_suffix("_UP") == Some(it));
            if let Some(&name) = stem.and_then(|stem| wanted.get(stem)) {
                self.links.insert(name, [link - 1, link].map(LinkId));
            }
            last_name = name;
        }
    }

    /// The link up and the link down that an attribute names.
    pub(super) fn find_link(
        &self,
        element: Element,
        attribute: &str,
    ) -> Result<[LinkId; 2], Diagnostic> {
        let name = element.text(attribute)?;
        self.links.get(name).copied().ok_or_else(|| {
            let known = self.links.keys().copied().chain(self.platform.link_names.iter());
            let help = suggest(name, known.take(10_000));
            element.error_at(attribute, format!("there is no link called `{name}`")).help(help)
        })
    }
}

/// The directions of a link, each once.
pub(super) fn resources([up, down]: [LinkId; 2]) -> Vec<Resource> {
    [up].into_iter().chain((down != up).then_some(down)).map(Resource::Link).collect()
}
