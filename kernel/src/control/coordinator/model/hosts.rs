//! The hosts: what they have, the routes between them, and whether they take tasks.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::iter::repeat_n;
use core::ops::Range;

use crate::control::coordinator::NewHost;
use crate::control::{Planner, ProblemData};
use crate::dag::Route;

#[derive(Debug, Clone)]
pub(crate) struct Hosts {
    hosts: Vec<Host>,
    /// By processor.
    speeds: Vec<f64>,
    host_of: Vec<u32>,
    /// The routes among the first `tabled` hosts.
    table: Arc<[Route]>,
    tabled: usize,
    kinds: usize,
    /// One host for each run of consecutive hosts with equal cores and capacities.
    shapes: Vec<u32>,
}

#[derive(Debug, Clone)]
struct Host {
    processors: Range<u32>,
    /// Of each kind of resource beside cores.
    capacities: Vec<f64>,
    /// To and from every earlier host, unless the table has both.
    route: Route,
    is_up: bool,
    is_retired: bool,
}

impl Hosts {
    pub(super) fn new(planner: &Planner) -> Self {
        let (data, problem) = (planner.data(), planner.problem());
        let mut hosts = Self {
            hosts: Vec::new(),
            speeds: data.speeds.clone(),
            host_of: (0..data.speeds.len() as u32).map(|it| problem.host_of(it)).collect(),
            table: data.routes.clone(),
            tabled: if data.host_of.is_empty() { 0 } else { problem.hosts() },
            kinds: data.kinds,
            shapes: Vec::new(),
        };
        for host in 0..problem.hosts() {
            let capacities = data.capacities[host * data.kinds..][..data.kinds].to_vec();
            hosts.push(problem.processors_of(host as u32), capacities, data.route);
        }
        hosts
    }

    fn push(&mut self, processors: Range<u32>, capacities: Vec<f64>, route: Route) {
        let is_alike = |last: &Host| {
            last.processors.len() == processors.len() && last.capacities == capacities
        };
        if !self.hosts.last().is_some_and(is_alike) {
            self.shapes.push(self.hosts.len() as u32);
        }
        self.hosts.push(Host { processors, capacities, route, is_up: true, is_retired: false });
    }

    pub(crate) fn add(&mut self, host: &NewHost) -> u32 {
        let (number, first) = (self.hosts.len() as u32, self.speeds.len() as u32);
        self.speeds.extend(repeat_n(host.speed, host.cores as usize));
        self.host_of.extend(repeat_n(number, host.cores as usize));
        let mut capacities = host.capacities.clone();
        capacities.resize(self.kinds, 0.0);
        self.push(first..first + host.cores, capacities, host.route);
        number
    }

    /// Makes room for `kinds` kinds of resource. No host has any of the new ones.
    pub(crate) fn widen(&mut self, kinds: usize) {
        self.kinds = kinds;
        self.hosts.iter_mut().for_each(|host| host.capacities.resize(kinds, 0.0));
    }

    pub(super) fn describe(&self, data: &mut ProblemData) {
        data.speeds = self.speeds.clone();
        data.capacities = self.hosts.iter().flat_map(|host| &host.capacities).copied().collect();
        data.route = self.hosts[self.len() - 1].route;
        let is_plain = |host: &Host| host.processors.len() == 1 && host.route == data.route;
        if self.tabled > 0 || !self.hosts.iter().all(is_plain) {
            let all = 0..self.len() as u32;
            let row = |from| all.clone().map(move |to| self.route(from, to));
            data.host_of = self.host_of.clone();
            data.routes = match self.tabled == self.len() {
                true => self.table.clone(),
                false => all.clone().flat_map(row).collect(),
            };
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.hosts.len()
    }

    pub(crate) fn kinds(&self) -> usize {
        self.kinds
    }

    /// By processor.
    pub(crate) fn speeds(&self) -> &[f64] {
        &self.speeds
    }

    pub(crate) fn processors(&self, host: u32) -> Range<u32> {
        self.hosts[host as usize].processors.clone()
    }

    pub(crate) fn capacities(&self, host: u32) -> &[f64] {
        &self.hosts[host as usize].capacities
    }

    /// The cores and the capacities of each shape of host, retired ones included.
    pub(crate) fn shapes(&self) -> impl Iterator<Item = (u32, &[f64])> {
        self.shapes.iter().map(|&host| (self.processors(host).len() as u32, self.capacities(host)))
    }

    fn route(&self, from: u32, to: u32) -> Route {
        match from.max(to) as usize {
            last if last < self.tabled => self.table[from as usize * self.tabled + to as usize],
            last => self.hosts[last].route,
        }
    }

    pub(crate) fn transfer_s(&self, bytes: f64, from_processor: u32, to_processor: u32) -> f64 {
        let [from, to] = [from_processor, to_processor].map(|it| self.host_of[it as usize]);
        if from == to { 0.0 } else { self.route(from, to).seconds(bytes) }
    }

    pub(crate) fn is_up(&self, host: u32) -> bool {
        self.hosts[host as usize].is_up
    }

    pub(crate) fn is_retired(&self, host: u32) -> bool {
        self.hosts[host as usize].is_retired
    }

    /// Returns whether the state changed.
    pub(crate) fn set_up(&mut self, host: u32, is_up: bool) -> bool {
        core::mem::replace(&mut self.hosts[host as usize].is_up, is_up) != is_up
    }

    pub(crate) fn retire(&mut self, host: u32) {
        self.hosts[host as usize].is_retired = true;
    }
}
