//! A model of the tool that made a run, and whether it can be trusted.
//!
//! Every figure in it is measured from the tasks' own times, and none is fitted to the makespan. It
//! takes no task's wait from the log, so it can fail: a wait that it cannot explain shows as an error.

mod check;
mod schedule;

use std::sync::Arc;

pub use self::check::Replay;
pub(crate) use self::check::{Checked, check};
use super::run::capacity::Host;
use super::run::links::{Certainty, Links};
use super::run::reading::Record;
use super::run::workers::Workers;
use super::run::{Job, MOST_LATENCY_S, Style};
use super::statistics::{median, most};

/// The resources that a task holds. A task with no cores is a join, which takes no time.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Task {
    pub(crate) cores: u32,
    pub(crate) memory_bytes: f64,
    pub(crate) kind: u32,
    pub(crate) release_s: f64,
}

/// The children of each task.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    /// The offset of each task's children, and then the total length. Empty if there are no edges.
    firsts: Vec<usize>,
    children: Vec<u32>,
}

impl Graph {
    fn new(tasks: usize, links: impl Iterator<Item = (u32, u32)>) -> Self {
        let mut links: Vec<_> = links.collect();
        if links.is_empty() {
            return Self::default();
        }
        links.sort_unstable();
        links.dedup();
        links.sort_unstable();
        links.dedup();
        let mut firsts = vec![0; tasks + 1];
        links.iter().for_each(|&(from, _)| firsts[from as usize + 1] += 1);
        (0..tasks).for_each(|task| firsts[task + 1] += firsts[task]);
        Self { firsts, children: links.into_iter().map(|(_, to)| to).collect() }
    }

    /// The links of a run that are at least as sure as `least`.
    pub(crate) fn of(links: &Links, jobs: usize, least: Certainty) -> Self {
        let kept = links.links.iter().filter(|link| link.certainty >= least);
        Self::new(jobs + links.joins.len(), kept.map(|link| (link.from, link.to)))
    }

    pub(crate) fn children(&self, task: u32) -> &[u32] {
        self.firsts
            .get(task as usize..=task as usize + 1)
            .map_or(&[], |ends| &self.children[ends[0]..ends[1]])
    }

    pub(crate) fn parent_counts(&self, tasks: usize) -> Vec<u32> {
        let mut counts = vec![0; tasks];
        self.children.iter().for_each(|&child| counts[child as usize] += 1);
        counts
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Model {
    /// In the order in which they are tried: a run's jobs, and then its joins.
    pub(crate) tasks: Vec<Task>,
    pub(crate) graph: Arc<Graph>,
    pub(crate) hosts: Vec<Host>,
    /// By host. Empty if all have speed 1.
    pub(crate) speeds: Vec<f64>,
    /// The most tasks at once in all. `type_caps` has such a cap for each type.
    pub(crate) cap: Option<u32>,
    pub(crate) type_caps: Vec<Option<u32>>,
    /// Tasks are started one at a time, and each start takes this long.
    pub(crate) serial_s: f64,
    /// Once started, a task holds its resources for this long before it runs.
    pub(crate) latency_s: f64,
}

impl Model {
    /// The model of a run with its pauses removed, and the time of each task at speed 1.
    pub(crate) fn of(record: &Record) -> (Self, Vec<f64>) {
        let run = &record.run;
        let Some(workers) =
            record.workers.as_ref().filter(|_| run.style != Style::Scheduled || !run.is_dated)
        else {
            return Self::of_workflow(record);
        };
        let mut model = Self::of_pool(workers, run.jobs.len());
        let seen = record.waits.iter().flat_map(|waits| &waits.capacity.hosts);
        model.hosts.iter_mut().zip(seen).for_each(|(host, seen)| host.from_s = seen.from_s);
        (
            model,
            run.jobs.iter().map(|job| job.seconds() * workers.speed(job.host as usize)).collect(),
        )
    }

    /// A pool of workers that take `jobs` jobs in order.
    pub(crate) fn of_pool(workers: &Workers, jobs: usize) -> Self {
        let host =
            |&slots: &u32| Host { cores: slots.into(), memory_bytes: f64::INFINITY, from_s: 0.0 };
        Self {
            tasks: vec![Task { cores: 1, ..Task::default() }; jobs],
            hosts: workers.slots.iter().map(host).collect(),
            speeds: workers.speeds.clone().unwrap_or_default(),
            serial_s: workers.overhead.serial_s,
            latency_s: workers.overhead.parallel_s,
            ..Self::default()
        }
    }

    /// Models any run as tasks that a scheduler starts. Also returns their times at speed 1.
    pub(crate) fn of_workflow(record: &Record) -> (Self, Vec<f64>) {
        let run = &record.run;
        let mut times_s: Vec<_> = run.jobs.iter().map(Job::seconds).collect();
        let task = |job: &Job| Task {
            cores: job.cores,
            memory_bytes: job.memory_bytes,
            kind: job.kind,
            release_s: 0.0,
        };
        let mut tasks: Vec<_> = run.jobs.iter().map(task).collect();
        let Some(waits) = &record.waits else {
            let graph = Graph::of(&Links::of(run, None), tasks.len(), Certainty::Likely).into();
            return (
                Self { hosts: undated_hosts(record), tasks, graph, ..Self::default() },
                times_s,
            );
        };
        tasks.iter_mut().zip(&waits.jobs).for_each(|(task, wait)| task.release_s = wait.release_s);
        tasks.resize(run.jobs.len() + waits.links.joins.len(), Task::default());
        // The median, so that waits which the model does not explain are not taken for a cost.
        let lags_s = (0..run.jobs.len())
            .map(|job| waits.lag_s(run, job))
            .filter(|&lag_s| lag_s <= MOST_LATENCY_S);
        times_s.resize(tasks.len(), 0.0);
        let model = Self {
            tasks,
            graph: Graph::of(&waits.links, run.jobs.len(), Certainty::Likely).into(),
            hosts: waits.capacity.hosts.clone(),
            cap: waits.capacity.cap(),
            type_caps: waits.type_caps.clone(),
            latency_s: median(lags_s).unwrap_or(0.0).max(0.0),
            ..Self::default()
        };
        (model, times_s)
    }

    pub(crate) fn speed(&self, host: u32) -> f64 {
        self.speeds.get(host as usize).copied().unwrap_or(1.0)
    }

    /// This model with twice the cores and memory, and every cap doubled.
    pub(crate) fn doubled(&self) -> Self {
        let double = |host: &Host| Host {
            cores: 2.0 * host.cores,
            memory_bytes: 2.0 * host.memory_bytes,
            ..*host
        };
        let twice = |cap: &Option<u32>| cap.map(|cap| cap.saturating_mul(2));
        Self {
            hosts: self.hosts.iter().map(double).collect(),
            cap: twice(&self.cap),
            type_caps: self.type_caps.iter().map(twice).collect(),
            ..self.clone()
        }
    }
}

/// The hosts of a log with no start times: the cores that the user states, or else the machines
/// that the log lists, or else enough for all tasks.
fn undated_hosts(record: &Record) -> Vec<Host> {
    let widest = most(record.run.jobs.iter().map(|job| job.cores.into()));
    let host =
        |cores: f64| Host { cores: cores.max(widest), memory_bytes: f64::INFINITY, from_s: 0.0 };
    let machines =
        record.run.log.workflow.as_ref().and_then(|it| it.recorded.as_ref()).map(|it| &it.machines);
    let listed = machines.and_then(|all| {
        all.iter().map(|it| Some(host(it.cores?.into()))).collect::<Option<Vec<_>>>()
    });
    match (record.stated, listed.filter(|hosts| !hosts.is_empty())) {
        (Some(cores), _) => vec![host(cores.into())],
        (None, listed) => listed.unwrap_or(vec![host(f64::INFINITY)]),
    }
}
