//! What a coordinator is made from. JavaScript writes the keys in camel case.

use std::collections::BTreeMap;

use gridsched_kernel::control::ProblemData;
use gridsched_kernel::control::coordinator::{self as kernel, Strategy};
use gridsched_kernel::dag::{Edge, Route, Scope};
use serde::Deserialize;

use super::by_name;
use super::coordinator::ErrorClass;
use crate::Diagnostic;
use crate::base::formats::units::{Bandwidth, Bytes, Seconds, Speed, Work};
use crate::base::formats::workflow::needs::{self, HostLimits, TaskNeeds};
use crate::platform::MAX_CORES;

/// The table of routes grows with the square of this.
const MAX_HOSTS: usize = 4096;

/// Tasks, the data between them, and the hosts for them. All are known by position.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "LiveWorkflow"))]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    tasks: Vec<Task>,
    #[serde(default)]
    edges: Vec<Dependency>,
    hosts: Vec<Host>,
    #[serde(default)]
    latency: Seconds,
    #[serde(default)]
    bandwidth: Option<Bandwidth>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
struct Task {
    #[serde(default)]
    id: Option<String>,
    work: Work,
    #[serde(default)]
    cores: Option<u32>,
    #[serde(default)]
    memory: Option<Bytes>,
    #[serde(default)]
    resources: BTreeMap<String, f64>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
struct Dependency {
    from: u32,
    to: u32,
    #[serde(default)]
    bytes: Option<Bytes>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
struct Host {
    #[serde(default)]
    speed: Option<Speed>,
    #[serde(default)]
    cores: Option<u32>,
    #[serde(default)]
    memory: Option<Bytes>,
    #[serde(default)]
    resources: BTreeMap<String, f64>,
}

impl Workflow {
    /// The problem, and the name of each task.
    pub(super) fn build(self) -> Result<(ProblemData, Vec<String>), Diagnostic> {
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
        let host_of: Vec<u32> =
            hosts.iter().zip(0..).flat_map(|(host, number)| vec![number; cores(host)]).collect();
        let speeds = host_of.iter().map(|&host| hosts[host as usize].speed.map_or(1.0, |it| it.0));
        let edge = |&Dependency { from, to, bytes }| Edge {
            from,
            to,
            bytes: bytes.map_or(0.0, |it| it.0),
        };
        let work = tasks.iter().map(|task| task.work.0).collect();
        let mut data =
            ProblemData::from_speeds(edges.iter().map(edge).collect(), work, speeds.collect());
        let route =
            Route { latency: latency.0, bandwidth: bandwidth.map_or(f64::INFINITY, |it| it.0) };
        (data.host_of, data.routes) = (host_of, vec![route; hosts.len().pow(2)].into());

        let name =
            |(task, number): (&Task, u32)| task.id.clone().unwrap_or_else(|| number.to_string());
        let names: Vec<_> = tasks.iter().zip(0..).map(name).collect();
        let need = |task: Task| TaskNeeds {
            cores: task.cores.unwrap_or(1),
            memory: task.memory.map_or(0.0, |it| it.0),
            resources: task.resources.into_iter().collect(),
        };
        let limit = |host: Host| HostLimits {
            memory: host.memory.map(|it| it.0),
            resources: host.resources.into_iter().collect(),
        };
        let (tasks, hosts): (Vec<_>, Vec<_>) =
            (tasks.into_iter().map(need).collect(), hosts.into_iter().map(limit).collect());
        needs::fill(&mut data, &names, &tasks, &hosts)?;
        Ok((data, names))
    }
}

/// How tasks are placed, and what is done about errors.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "CoordinatorOptions"))]
#[serde(default, deny_unknown_fields, rename_all(serialize = "camelCase"))]
pub struct Settings {
    /// A heuristic, `fcfs` or `critical-path`; by default `heft`.
    policy: Option<String>,
    params: BTreeMap<String, f64>,
    action: Option<Remedy>,
    rules: Vec<Rule>,
    scope: Option<ScopeName>,
    #[serde(alias = "maxAttempts")]
    max_attempts: Option<u32>,
    #[serde(alias = "retryDelay")]
    retry_delay: Seconds,
    copies: Option<u32>,
    quorum: Option<u32>,
    redundancy: Option<u32>,
    rewind: Option<bool>,
    #[serde(alias = "limitReplanning")]
    limit_replanning: bool,
    #[serde(alias = "pollPeriod")]
    poll_period: Seconds,
    #[serde(alias = "timeoutFactor")]
    timeout_factor: Option<f64>,
    #[serde(alias = "maxJobs")]
    max_jobs: Option<u32>,
    /// Whether all hosts share a file system, so that no data is sent.
    #[serde(alias = "sharedStorage")]
    shared_storage: bool,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
enum Remedy {
    Reschedule,
    Retry,
    Alternate,
    Rescue,
    /// With the stand-in's work.
    Substitute(f64),
    Skip,
    Abort,
}

impl From<Remedy> for kernel::Remedy {
    fn from(action: Remedy) -> Self {
        match action {
            Remedy::Reschedule => Self::Reschedule,
            Remedy::Retry => Self::Retry,
            Remedy::Alternate => Self::Alternate,
            Remedy::Rescue => Self::Rescue,
            Remedy::Substitute(work) => Self::Substitute(work),
            Remedy::Skip => Self::Skip,
            Remedy::Abort => Self::Abort,
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
struct Rule {
    #[serde(default)]
    task: Option<u32>,
    #[serde(default)]
    error: Option<ErrorClass>,
    action: Remedy,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
enum ScopeName {
    Task,
    Descendants,
    Unfinished,
}

impl Settings {
    pub(super) fn build(self) -> Result<kernel::Settings, Diagnostic> {
        let name = self.policy.as_deref().unwrap_or("heft");
        let strategy =
            by_name(name, &self.params, Strategy::names(), |it| Strategy::named(name, it))?;
        let mut settings = kernel::Settings::new(strategy);
        settings.poll_period_s = self.poll_period.0;
        settings.timeout_factor = self.timeout_factor.unwrap_or(settings.timeout_factor);
        (settings.max_jobs, settings.has_shared_storage) = (self.max_jobs, self.shared_storage);

        let it = &mut settings.recovery;
        let rule = |rule: &Rule| {
            kernel::Rule::new(rule.task, rule.error.map(|it| it.0), rule.action.into())
        };
        it.remedy = self.action.map_or(it.remedy, Into::into);
        it.rules = self.rules.iter().map(rule).collect();
        it.scope = match self.scope {
            Some(ScopeName::Task) => Scope::Task,
            Some(ScopeName::Descendants) | None => Scope::Descendants,
            Some(ScopeName::Unfinished) => Scope::Unfinished,
        };
        it.max_attempts = self.max_attempts.unwrap_or(it.max_attempts);
        it.retry_delay_s = self.retry_delay.0;
        it.copies = self.copies.unwrap_or(it.copies);
        it.quorum = self.quorum.unwrap_or(it.quorum);
        it.redundancy = self.redundancy.unwrap_or(it.redundancy);
        it.limits_replanning = self.limit_replanning;
        it.rewinds = self.rewind.unwrap_or(it.rewinds);
        Ok(settings)
    }
}
