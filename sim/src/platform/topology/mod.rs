//! Clusters whose hosts are wired in a regular pattern. Routes are computed from the hosts' numbers,
//! and links have the names that SimGrid gives them.

mod dragonfly;
mod fat_tree;
mod torus;

use std::fmt;

pub(super) use dragonfly::Dragonfly;
pub(super) use fat_tree::FatTree;
pub(super) use torus::Torus;

use super::LinkId;
use super::zones::NodeId;

/// How many there are of each part. The counts saturate, so any parameters can be judged by them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) hosts: u64,
    pub(super) switches: u64,
    pub(super) cables: u64,
}

/// A pattern of hosts, switches and cables, each numbered from 0.
pub(super) trait Topology: fmt::Debug + Send + Sync {
    fn size(&self) -> Size;

    /// Gives each cable's name, and how many times the cluster's bandwidth it has.
    fn cables(&self, add: &mut dyn FnMut(fmt::Arguments, u64));

    /// Goes from one host to another.
    fn route(&self, from: u64, to: u64, trail: &mut Trail);
}

/// A topology with its place among the nodes and links of a platform.
#[derive(Debug)]
pub(super) struct Fabric {
    pub(super) topology: Box<dyn Topology>,
    pub(super) first_host: NodeId,
    pub(super) first_cable: LinkId,
    /// Whether a cable is two links, up and then down.
    pub(super) is_duplex: bool,
    /// If there are limiters, those of the hosts and then those of the switches.
    pub(super) first_limiters: Option<[LinkId; 2]>,
}

impl Fabric {
    pub(super) fn route(&self, ends: [NodeId; 2], links: &mut Vec<LinkId>) {
        let [from, to] = ends.map(|node| u64::from(node - self.first_host));
        self.topology.route(from, to, &mut Trail { fabric: self, links });
    }
}

/// Turns the steps of a route into links.
pub(super) struct Trail<'a> {
    fabric: &'a Fabric,
    links: &'a mut Vec<LinkId>,
}

impl Trail<'_> {
    fn cable(&mut self, cable: u64, is_up: bool) {
        let place = if self.fabric.is_duplex { 2 * cable + u64::from(!is_up) } else { cable };
        self.links.push(LinkId(self.fabric.first_cable.0 + place as u32));
    }

    fn host(&mut self, host: u64) {
        self.links
            .extend(self.fabric.first_limiters.map(|[first, _]| LinkId(first.0 + host as u32)));
    }

    fn switch(&mut self, switch: u64) {
        self.links
            .extend(self.fabric.first_limiters.map(|[_, first]| LinkId(first.0 + switch as u32)));
    }
}

/// SimGrid numbers switches downwards from twice the number of hosts.
pub(super) fn switch_id(hosts: u64, switch: u64) -> i64 {
    2 * hosts as i64 - 1 - switch as i64
}

/// Lists of positive numbers: commas within a list, and semicolons between lists.
fn parse_lists(text: &str) -> Option<Vec<Vec<u64>>> {
    let number = |text: &str| text.trim().parse().ok().filter(|&number| number > 0);
    text.split(';').map(|list| list.split(',').map(number).collect()).collect()
}

fn product(factors: impl IntoIterator<Item = u64>) -> u64 {
    factors.into_iter().fold(1, u64::saturating_mul)
}

fn sum(terms: impl IntoIterator<Item = u64>) -> u64 {
    terms.into_iter().fold(0, u64::saturating_add)
}
