//! The tasks, edges and hosts that a coordinator is made from, or is given later.

use std::collections::BTreeMap;

use gridsched_kernel::control::ProblemData;
use gridsched_kernel::control::coordinator::{NewHost, NewTask};
use gridsched_kernel::dag::{Edge, Route};
use serde::Deserialize;

use crate::Diagnostic;
use crate::base::formats::units::{Bandwidth, Bytes, Seconds, Speed, Work};
use crate::base::formats::workflow::Users;
use crate::base::formats::workflow::needs::{self, HostLimits, MEMORY, TaskNeeds};
use crate::platform::MAX_CORES;

/// The table of routes grows with the square of this.
const MAX_HOSTS: usize = 4096;
/// Every task has room for each of them.
const MAX_RESOURCES: usize = 256;

/// Tasks, the data between them, and the hosts for them. All are known by position.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "LiveWorkflow"))]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    #[serde(default)]
    tasks: Vec<Task>,
    #[serde(default)]
    edges: Vec<Dependency>,
    hosts: Vec<Host>,
    #[serde(default)]
    latency: Seconds,
    #[serde(default)]
    bandwidth: Option<Bandwidth>,
}

/// A task.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(default)]
    id: Option<String>,
    work: Work,
    /// Parents that send no data. Their edges are numbered after those that there are.
    #[serde(default)]
    after: Vec<u32>,
    #[serde(default)]
    cores: Option<u32>,
    #[serde(default)]
    memory: Option<Bytes>,
    #[serde(default)]
    resources: BTreeMap<String, f64>,
    /// The earliest time at which it may start.
    #[serde(default)]
    release: Seconds,
    #[serde(default)]
    user: Option<String>,
}

/// An edge.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    from: u32,
    to: u32,
    #[serde(default)]
    bytes: Option<Bytes>,
}

/// A host.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Host {
    #[serde(default)]
    speed: Option<Speed>,
    #[serde(default)]
    cores: Option<u32>,
    #[serde(default)]
    memory: Option<Bytes>,
    #[serde(default)]
    resources: BTreeMap<String, f64>,
}

impl From<&Dependency> for Edge {
    fn from(&Dependency { from, to, bytes }: &Dependency) -> Self {
        Self { from, to, bytes: bytes.map_or(0.0, |it| it.0) }
    }
}

/// The names for which the kernel has only numbers.
#[derive(Debug)]
pub(super) struct Names {
    /// By task, unless it goes by its number.
    tasks: Vec<Option<String>>,
    /// The kinds of resource beside cores, memory first.
    resources: Vec<String>,
    users: Users,
    /// Between any two hosts.
    route: Route,
}

impl Names {
    pub(super) fn task(&self, task: u32) -> String {
        let id = self.tasks.get(task as usize).cloned().flatten();
        id.unwrap_or_else(|| task.to_string())
    }

    /// The kernel has taken `task`.
    pub(super) fn add_task(&mut self, task: Task) {
        self.tasks.push(task.id);
    }

    /// The kernel has taken `host`.
    pub(super) fn add_host(&mut self, host: &Host) {
        self.resources = self.resources_with(host);
    }

    fn resources_with(&self, host: &Host) -> Vec<String> {
        let new = host.resources.keys().filter(|name| !self.resources[1..].contains(name));
        self.resources.iter().chain(new).cloned().collect()
    }

    /// The error has no place.
    pub(super) fn describe_task(&mut self, task: &Task) -> Result<NewTask, Diagnostic> {
        let mut needed = task.resources.iter().filter(|(_, amount)| **amount != 0.0);
        if let Some((name, _)) = needed.find(|(name, _)| !self.resources[1..].contains(name)) {
            let message = format!("the task needs `{name}`, and no host has any");
            return Err(Diagnostic::new(message).help("add such a host first"));
        }
        let mut new = NewTask::new(task.work.0).after(task.after.iter().copied());
        new.amounts = row(&self.resources, task.memory.map_or(0.0, |it| it.0), &task.resources);
        (new.cores, new.release_s) = (task.cores.unwrap_or(1), task.release.0);
        new.user = task.user.as_ref().map(|name| self.users.number(name));
        Ok(new)
    }

    pub(super) fn describe_host(&self, host: &Host) -> Result<NewHost, Diagnostic> {
        let (kinds, cores) = (self.resources_with(host), host.cores.unwrap_or(1));
        if kinds.len() > 1 + MAX_RESOURCES || u64::from(cores) > MAX_CORES {
            return Err(Diagnostic::new(format!(
                "there can be {MAX_RESOURCES} named resources, and {MAX_CORES} cores on a host"
            )));
        }
        let mut new = NewHost::new(cores, host.speed.map_or(1.0, |it| it.0));
        new.capacities = row(&kinds, host.memory.map_or(f64::INFINITY, |it| it.0), &host.resources);
        new.route = self.route;
        Ok(new)
    }
}

fn row(kinds: &[String], memory: f64, resources: &BTreeMap<String, f64>) -> Vec<f64> {
    let named = kinds[1..].iter().map(|name| resources.get(name).copied().unwrap_or(0.0));
    [memory].into_iter().chain(named).collect()
}

impl Workflow {
    pub(super) fn build(self) -> Result<(ProblemData, Names), Diagnostic> {
        let Self { tasks, edges, hosts, latency, bandwidth } = self;
        let cores = |host: &Host| host.cores.unwrap_or(1) as usize;
        if !(1..=MAX_HOSTS).contains(&hosts.len())
            || hosts.iter().any(|host| cores(host) == 0)
            || hosts.iter().map(|host| cores(host) as u64).sum::<u64>() > MAX_CORES
        {
            return Err(Diagnostic::new(format!(
                "there must be 1 to {MAX_HOSTS} hosts, each with a core, and at most {MAX_CORES} cores"
            )));
        }
        let route =
            Route { latency: latency.0, bandwidth: bandwidth.map_or(f64::INFINITY, |it| it.0) };
        let resources = vec![MEMORY.to_owned()];
        let mut names = Names { tasks: Vec::new(), resources, users: Users::default(), route };
        names.tasks = tasks.iter().map(|task| task.id.clone()).collect();

        let host_of: Vec<u32> =
            hosts.iter().zip(0..).flat_map(|(host, number)| vec![number; cores(host)]).collect();
        let speeds = host_of.iter().map(|&host| hosts[host as usize].speed.map_or(1.0, |it| it.0));
        let (edges, work) = (edges.iter().map(Edge::from), tasks.iter().map(|task| task.work.0));
        let mut data = ProblemData::from_speeds(edges.collect(), work.collect(), speeds.collect());
        (data.host_of, data.routes) = (host_of, vec![route; hosts.len().pow(2)].into());
        refuse_misfits(&mut data, &names, &tasks, &hosts)?;

        // Later tasks may need what none of these does, so every kind that a host has is kept.
        for host in &hosts {
            names.describe_host(host)?;
            names.add_host(host);
        }
        (data.kinds, data.amounts, data.capacities) = (names.resources.len(), vec![], vec![]);
        for host in &hosts {
            data.capacities.extend(names.describe_host(host)?.capacities);
        }
        for (to, task) in (0..).zip(&tasks) {
            let new = names.describe_task(task)?;
            data.edges.extend(new.inputs.iter().map(|&(from, bytes)| Edge { from, to, bytes }));
            data.amounts.extend(new.amounts);
            data.releases.push(new.release_s);
            data.users.push(new.user);
        }
        Ok((data, names))
    }
}

/// Sets the tasks' cores in `data`, and says what a task lacks if it fits on no host.
fn refuse_misfits(
    data: &mut ProblemData,
    names: &Names,
    tasks: &[Task],
    hosts: &[Host],
) -> Result<(), Diagnostic> {
    let need = |task: &Task| TaskNeeds {
        cores: task.cores.unwrap_or(1),
        memory: task.memory.map_or(0.0, |it| it.0),
        resources: task.resources.clone().into_iter().collect(),
    };
    let limit = |host: &Host| HostLimits {
        memory: host.memory.map(|it| it.0),
        resources: host.resources.clone().into_iter().collect(),
    };
    let ids: Vec<_> = (0..tasks.len() as u32).map(|task| names.task(task)).collect();
    let (tasks, hosts): (Vec<_>, Vec<_>) =
        (tasks.iter().map(need).collect(), hosts.iter().map(limit).collect());
    needs::fill(data, &ids, &tasks, &hosts).map(drop)
}
