//! The places where tasks queue.
//!
//! A worker is a processor, which runs one task at a time. If tasks have needs, or get their hosts
//! only when they are ready, a worker is a whole host, and runs as many tasks as fit.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::Hosts;

#[derive(Debug, Clone)]
pub(crate) struct Workers {
    are_hosts: bool,
    /// By worker, in rising order.
    hosts: Vec<u32>,
    /// By worker: its first processor.
    starts: Vec<u32>,
    /// By processor: its worker.
    owners: Vec<u32>,
}

impl Workers {
    pub(crate) fn new(hosts: &Hosts, are_hosts: bool) -> Self {
        let mut workers = Self { are_hosts, hosts: vec![], starts: vec![], owners: vec![] };
        (0..hosts.len() as u32).for_each(|host| workers.add(host, hosts.processors(host)));
        workers
    }

    pub(crate) fn add(&mut self, host: u32, processors: Range<u32>) {
        for processor in processors {
            if !self.are_hosts || self.hosts.last() != Some(&host) {
                self.hosts.push(host);
                self.starts.push(processor);
            }
            self.owners.push(self.hosts.len() as u32 - 1);
        }
    }

    pub(crate) fn are_hosts(&self) -> bool {
        self.are_hosts
    }

    pub(crate) fn all(&self) -> Range<u32> {
        0..self.hosts.len() as u32
    }

    pub(crate) fn host(&self, worker: u32) -> u32 {
        self.hosts[worker as usize]
    }

    pub(crate) fn on_host(&self, host: u32) -> Range<u32> {
        let end = self.hosts.partition_point(|&other| other <= host);
        self.hosts.partition_point(|&other| other < host) as u32..end as u32
    }

    /// The processor that stands for a worker.
    pub(crate) fn processor(&self, worker: u32) -> u32 {
        self.starts[worker as usize]
    }

    pub(crate) fn processors(&self, worker: u32) -> Range<u32> {
        let next = self.starts.get(worker as usize + 1).copied();
        self.processor(worker)..next.unwrap_or(self.owners.len() as u32)
    }

    pub(crate) fn of_processor(&self, processor: u32) -> u32 {
        self.owners[processor as usize]
    }

    /// Splits the workers round-robin, fastest first, among the redundant executions. Returns the
    /// execution of each worker.
    pub(crate) fn split(&self, speeds: &[f64], executions: u32) -> Vec<u32> {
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
