//! Which task waited for which.
//!
//! Snakemake and WfFormat say so. For other logs it is inferred, and each link says how sure it is.

use std::collections::HashMap;

use super::capacity::Capacity;
use super::inference;
use super::{Fate, Run, Style};
use crate::base::formats::log::Format;

/// With more types than this no dependencies are inferred: each pair of them is compared.
const MOST_TYPES: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// The log allows it, but a lack of room explains the wait as well.
    Possible,
    Likely,
    /// The log states it, or nothing else explains the wait.
    Sure,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) certainty: Certainty,
}

/// A graph whose nodes are a run's jobs and then its joins. A join takes no time, and stands for
/// many jobs that many others wait for.
#[derive(Debug, Default)]
pub(crate) struct Links {
    pub(crate) links: Vec<Link>,
    /// For each join, its job that ended last.
    pub(crate) joins: Vec<u32>,
}

impl Links {
    /// There is a `capacity` if the run has start times.
    pub(crate) fn of(run: &Run, capacity: Option<&Capacity>) -> Self {
        let mut links = Self::default();
        if run.style != Style::Scheduled {
            return links;
        }
        for (from, fate) in (0..).zip(&run.fates) {
            if let &Fate::Repeated(to) = fate {
                links.add(from, to, Certainty::Sure);
            }
        }
        // Slurm's jobs of one user may depend on each other, but are submitted beforehand.
        let may_depend = run.log.format == Format::Nextflow
            || run.log.format == Format::Sacct && run.log.users.list.len() <= 1;
        match (&run.log.dependencies, capacity) {
            (Some(stated), _) => links.add_stated(run, stated),
            (None, Some(capacity)) if may_depend && (3..=MOST_TYPES).contains(&run.kinds()) => {
                inference::add(run, capacity, &mut links);
            }
            _ => {}
        }
        links
    }

    pub(super) fn add(&mut self, from: u32, to: u32, certainty: Certainty) {
        self.links.push(Link { from, to, certainty });
    }

    /// A task's first attempt waits for the last attempts of its parents.
    fn add_stated(&mut self, run: &Run, stated: &[(u64, u64)]) {
        let mut attempts = HashMap::new();
        for (job, entry) in (0..).zip(&run.log.entries) {
            attempts.entry(entry.sequence).or_insert((job, job)).1 = job;
        }
        for &(parent, child) in stated {
            let pair = attempts.get(&Some(parent)).zip(attempts.get(&Some(child)));
            // Only a link back in time could close a cycle.
            if let Some((parent, child)) =
                pair.filter(|(parent, child)| !run.is_dated || parent.1 < child.0)
            {
                self.add(parent.1, child.0, Certainty::Sure);
            }
        }
    }

    /// A node that ends when all of `jobs` have.
    pub(super) fn join(&mut self, run: &Run, jobs: &[u32]) -> u32 {
        if let [only] = jobs {
            return *only;
        }
        let node = (run.jobs.len() + self.joins.len()) as u32;
        let end_s = |job: &&u32| run.jobs[**job as usize].end_s.to_bits();
        self.joins.extend(jobs.iter().max_by_key(end_s));
        jobs.iter().for_each(|&job| self.add(job, node, Certainty::Sure));
        node
    }

    /// The job that decides when `node` ends: the node itself, or a join's last job.
    pub(crate) fn last_job(&self, run: &Run, node: u32) -> u32 {
        (node as usize).checked_sub(run.jobs.len()).map_or(node, |join| self.joins[join])
    }
}
