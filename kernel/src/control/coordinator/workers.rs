//! The places where tasks queue.
//!
//! A worker is a processor, which runs one task at a time. If tasks have needs, or get their hosts
//! only when they are ready, a worker is a whole host, and runs as many tasks as fit.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::control::backfill::{Demands, Pool};
use crate::dag::Problem;

#[derive(Debug, Clone)]
pub(super) struct Workers {
    pub(super) are_hosts: bool,
    /// By worker, in rising order.
    hosts: Vec<u32>,
    /// By worker, and one more: its first processor.
    starts: Vec<u32>,
    /// By processor: its worker.
    owners: Vec<u32>,
    /// By task: its cores, then the other kinds of resource.
    pub(super) demands: Demands,
}

impl Workers {
    pub(super) fn new(problem: &Problem, is_planned: bool) -> Self {
        let are_hosts = !is_planned || problem.needs().is_some();
        let (mut hosts, mut starts, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for processor in 0..problem.processors() as u32 {
            let host = problem.host_of(processor);
            if !are_hosts || hosts.last() != Some(&host) {
                hosts.push(host);
                starts.push(processor);
            }
            owners.push(hosts.len() as u32 - 1);
        }
        starts.push(owners.len() as u32);
        let mut demands = Demands { kinds: 1, amounts: Vec::new() };
        if let Some(needs) = problem.needs() {
            demands.kinds += needs.kinds();
            for task in 0..problem.tasks() as u32 {
                demands.amounts.push(needs.cores(task).into());
                demands.amounts.extend(needs.amounts(task));
            }
        }
        Self { are_hosts, hosts, starts, owners, demands }
    }

    /// An empty pool of resources for each worker.
    pub(super) fn pools(&self, problem: &Problem) -> Vec<Pool> {
        let pool = |worker| {
            let others = problem.needs().map_or(&[][..], |it| it.capacities(self.host(worker)));
            Pool::new(
                [self.processors(worker).len() as f64].into_iter().chain(others.iter().copied()),
            )
        };
        self.all().map(pool).collect()
    }

    pub(super) fn all(&self) -> Range<u32> {
        0..self.hosts.len() as u32
    }

    pub(super) fn host_count(&self) -> usize {
        self.hosts.last().map_or(0, |&last| last as usize + 1)
    }

    pub(super) fn host(&self, worker: u32) -> u32 {
        self.hosts[worker as usize]
    }

    pub(super) fn on_host(&self, host: u32) -> Range<u32> {
        let first = |host: u32| self.hosts.partition_point(|&other| other < host) as u32;
        first(host)..first(host + 1)
    }

    /// The processor that stands for a worker.
    pub(super) fn processor(&self, worker: u32) -> u32 {
        self.starts[worker as usize]
    }

    pub(super) fn processors(&self, worker: u32) -> Range<u32> {
        self.starts[worker as usize]..self.starts[worker as usize + 1]
    }

    pub(super) fn of_processor(&self, processor: u32) -> u32 {
        self.owners[processor as usize]
    }

    /// Splits the workers round-robin, fastest first, among the redundant executions. Returns the
    /// execution of each worker.
    pub(super) fn split(&self, speeds: &[f64], executions: u32) -> Vec<u32> {
        let speed = |worker: u32| speeds[self.processor(worker) as usize];
        let mut sorted: Vec<_> = self.all().collect();
        sorted.sort_by(|&a, &b| speed(b).total_cmp(&speed(a)));
        let mut execution_of = vec![0; sorted.len()];
        for (place, worker) in (0..).zip(sorted) {
            execution_of[worker as usize] = place % executions;
        }
        execution_of
    }
}
