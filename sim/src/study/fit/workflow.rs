//! Logs of workflows, and what their engine costs.
//!
//! A log with start times shows the delay of a task, and that is taken as it is. A WfFormat run has
//! only its makespan, to which three costs are fitted: a delay, a submission that is made one at a
//! time, and the transfer of files through one shared storage.

use std::sync::Arc;

use super::regression::{self, COSTS, Point, Posterior, RAY_FACTORS, Ray, Surface};
use super::written::{Written, quoted};
use super::{Fit, Logs, Sizes, dot, median_size, recorded_s};
use crate::base::formats::units::Seconds;
use crate::platform::MAX_CORES;
use crate::study::progress::Progress;
use crate::study::replay::Model;
use crate::study::run::reading::Record;
use crate::study::statistics::{count, mean, most, short, time};
use crate::{Diagnostic, Source, Workflow};

/// More hosts than this count as one.
const MOST_HOSTS: usize = 1024;
/// The most rounds of scaling all costs together. Another round follows if the factor is far from
/// those simulated.
const MAX_SCALINGS: usize = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Costs {
    pub(crate) task_delay_s: f64,
    pub(crate) submit_time_s: f64,
    /// The inverse of the storage's bandwidth.
    pub(crate) byte_time_s: f64,
}

impl From<Point> for Costs {
    fn from([task_delay_s, submit_time_s, byte_time_s]: Point) -> Self {
        Self { task_delay_s, submit_time_s, byte_time_s }
    }
}

/// Equal machines.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Pool {
    nodes: u32,
    cores: u32,
    memory: Option<f64>,
}

/// One run of a workflow.
#[derive(Clone)]
pub(crate) struct WorkflowRun {
    record: Arc<Record>,
    pools: Vec<Pool>,
    are_machines_known: bool,
    /// The most tasks at once.
    cap: Option<u32>,
    /// The usual time from when a task could start until it did, if the log shows that.
    delay_s: Option<f64>,
    /// All that its tasks read and write.
    bytes: f64,
    data_name: String,
    data: Arc<str>,
    parsed: Arc<Workflow>,
}

impl WorkflowRun {
    /// Its tasks take `scale` times as long as they did.
    pub(super) fn new(
        record: Arc<Record>,
        scale: f64,
        logs: &Logs,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Diagnostic> {
        let (log, (model, mut times_s)) = (&record.run.log, Model::of_workflow(&record));
        times_s.iter_mut().for_each(|time_s| *time_s *= scale);
        let (source, workflow, extension) = match record.source.as_ref().zip(log.workflow.as_ref())
        {
            Some((source, workflow)) => (source.clone(), workflow.clone(), "json"),
            None => {
                let source = Source::new(&log.name, dot::write(&record.run, &model, &times_s));
                let workflow = Workflow::read(&source)?;
                (source, workflow, "dot")
            }
        };
        let listed = log.workflow.as_ref().filter(|_| record.stated.is_none());
        let listed = listed.and_then(|workflow| recorded_pools(workflow, &log.name, warnings));
        Ok(Self {
            are_machines_known: listed.is_some()
                || record.stated.is_some()
                || record.waits.is_some(),
            pools: listed.unwrap_or_else(|| pools(&model)),
            cap: model.cap,
            delay_s: record.waits.as_ref().map(|_| model.latency_s),
            bytes: workflow.read_bytes.iter().chain(&workflow.written_bytes).sum(),
            data_name: logs.data_name(extension),
            data: source.text().into(),
            parsed: Arc::new(workflow),
            record,
        })
    }

    /// The same run with the tasks of another `model`.
    pub(crate) fn with_tasks(&self, model: &Model, times_s: &[f64]) -> Result<Self, Diagnostic> {
        let source = Source::new(&self.data_name, dot::write(&self.record.run, model, times_s));
        Ok(Self {
            parsed: Arc::new(Workflow::read(&source)?),
            data: source.text().into(),
            ..self.clone()
        })
    }

    fn cores(&self) -> u64 {
        self.pools.iter().map(|it| u64::from(it.nodes) * u64::from(it.cores)).sum()
    }

    pub(crate) fn written(&self, costs: &Costs) -> Written {
        let pool = |Pool { nodes, cores, memory }: &Pool| {
            let memory =
                memory.map_or(String::new(), |it| format!(", memory = \"{}GB\"", it / 1e9));
            format!("{{ nodes = {nodes}, cores = {cores}{memory} }}")
        };
        let storage = match costs.byte_time_s {
            0.0 => String::new(),
            _ => format!(
                "\n[storage]\nvia = \"shared\" # every file is read from it or written to it\n\
                 bandwidth = \"{}\"\n",
                bandwidth(costs.byte_time_s)
            ),
        };
        let text = format!(
            "# Fitted to {name}.
version = 1
kind = \"workflow\"
policies = [\"{policy}\"] # ready tasks start in the order in which they became ready{passing}

[platform]
clusters = [{pools}]
lan = {{ bandwidth = \"1EB/s\" }} # the network is free here: only [storage] limits transfers

[workflow]
file = {file}

[engine]
task_delay = \"{delay}\" # for each task, while it holds its cores
submit_time = \"{submit}\" # for each task, one at a time
{cap}{storage}",
            name = quoted(&self.record.run.log.name),
            cap = self
                .cap
                .map(|cap| format!("max_jobs = {cap} # no more ran at once\n"))
                .unwrap_or_default(),
            policy = if self.delay_s.is_some() { "first-fit" } else { "fcfs" },
            passing = if self.delay_s.is_some() { ", if they fit" } else { "" },
            pools = Vec::from_iter(self.pools.iter().map(pool)).join(", "),
            file = quoted(&self.data_name),
            delay = time(costs.task_delay_s),
            submit = time(costs.submit_time_s),
        );
        Written {
            text,
            data_name: self.data_name.clone(),
            data: Arc::clone(&self.data),
            workflow: Some(Arc::clone(&self.parsed)),
        }
    }

    /// The sizes to search: the cores of a single machine, or else the number of machines like the
    /// first.
    fn sizes(&self) -> Sizes {
        let tasks = self.record.run.jobs.len() as u64;
        let widest = self.parsed.needs.iter().map(|needs| needs.cores.into()).max().unwrap_or(1);
        match self.pools[..] {
            [Pool { nodes: 1, memory: None, .. }] => {
                Sizes::new("cores", "platform.clusters.0.cores", widest, widest * tasks)
            }
            [_] => Sizes::new("machines", "workers", 1, tasks),
            _ => Sizes::new("machines of the first kind", "workers", 1, tasks),
        }
    }

    /// The simulated makespan over the recorded one.
    fn ratio(&self, costs: Point) -> Result<f64, Diagnostic> {
        let (simulated_s, warnings) = self.written(&costs.into()).makespan_s()?;
        simulated_s.zip(recorded_s(&self.record)).map(|(a, b)| a / b).ok_or_else(|| {
            Diagnostic::new(format!(
                "{} cannot be replayed: {}",
                self.record.run.log.name,
                warnings.join("; ")
            ))
        })
    }
}

fn bandwidth(byte_time_s: f64) -> String {
    format!("{} MB/s", short(1e-6 / byte_time_s))
}

/// The hosts of a model. One with no limit gets enough cores for all that can run at once.
fn pools(model: &Model) -> Vec<Pool> {
    let cores = || model.tasks.iter().map(|task| f64::from(task.cores));
    let enough = model.cap.map_or(cores().sum(), |cap| f64::from(cap) * most(cores()));
    let mut hosts: Vec<_> = model
        .hosts
        .iter()
        .filter(|it| it.cores > 0.0)
        .map(|it| (it.cores, it.memory_bytes))
        .collect();
    if hosts.len() > MOST_HOSTS {
        hosts = vec![hosts.iter().fold((0.0, 0.0), |sum, host| (sum.0 + host.0, sum.1 + host.1))];
    }
    hosts.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let pool = |same: &[(f64, f64)]| Pool {
        nodes: same.len() as u32,
        cores: (if same[0].0.is_finite() { same[0].0 } else { enough }).min(MAX_CORES as f64)
            as u32,
        // Round up to whole megabytes, so that the tasks that fitted still do.
        memory: Some((same[0].1 / 1e6).floor() * 1e6 + 1e6).filter(|bytes| bytes.is_finite()),
    };
    hosts.chunk_by(|a, b| a == b).map(pool).collect()
}

/// The machines that a WfFormat file lists, if it gives their cores.
fn recorded_pools(
    workflow: &Workflow,
    name: &str,
    warnings: &mut Vec<String>,
) -> Option<Vec<Pool>> {
    let widest = workflow.needs.iter().map(|needs| needs.cores).max().unwrap_or(1);
    let machines = &workflow.recorded.as_ref()?.machines;
    let largest = workflow.needs.iter().map(|needs| needs.memory).fold(0.0, f64::max);
    let mut pools: Vec<Pool> = Vec::new();
    for machine in machines {
        // Memory matters only if tasks state theirs. Whole gigabytes keep equal machines together.
        let memory = machine.memory.filter(|_| largest > 0.0).map(|it| (it / 1e9).ceil() * 1e9);
        let cores = machine.cores.filter(|&cores| cores > 0)?;
        match pools.iter_mut().find(|pool| (pool.cores, pool.memory) == (cores, memory)) {
            Some(pool) => pool.nodes += 1,
            None => pools.push(Pool { nodes: 1, cores, memory }),
        }
    }
    let first = pools.iter_mut().max_by_key(|pool| pool.cores)?;
    if first.cores < widest || first.memory.is_some_and(|memory| memory < largest) {
        warnings.push(format!(
            "{name}: a task needs more than its largest machine has, so that machine is enlarged"
        ));
        (first.cores, first.memory) =
            (first.cores.max(widest), first.memory.map(|it| it.max(largest).ceil()));
    }
    Some(pools)
}

/// For each run, its ratio under each of `costs`.
fn ratios(
    runs: &[&WorkflowRun],
    costs: &[Point],
    progress: &Progress,
) -> Result<Vec<Vec<f64>>, Diagnostic> {
    let trials = runs.iter().flat_map(|run| costs.iter().map(move |costs| (run, costs)));
    let ratios = progress.each(&Vec::from_iter(trials), |(run, costs)| run.ratio(**costs))?;
    Ok(ratios.chunks(costs.len()).map(<[f64]>::to_vec).collect())
}

fn times(a: Point, b: Point) -> Point {
    std::array::from_fn(|cost| a[cost] * b[cost])
}

/// The costs, and each run's leave-one-out error. None if the tasks alone explain the makespans.
fn estimate(
    runs: &[&WorkflowRun],
    progress: &Progress,
) -> Result<Option<(Posterior, Vec<f64>)>, Diagnostic> {
    // Each cost in turn is made so large that it dominates, whatever slack the schedule has.
    let sum = |part: fn(&WorkflowRun) -> f64| runs.iter().map(|run| part(run)).sum::<f64>();
    let total_s = sum(|run| recorded_s(&run.record).unwrap_or(0.0));
    let amounts =
        [runs.len() as f64, sum(|run| run.record.run.jobs.len() as f64), sum(|run| run.bytes)];
    let large = amounts.map(|amount| if amount > 0.0 { total_s / amount } else { 0.0 });
    let alone = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; COSTS]];
    let probes = ratios(runs, &alone.map(|point| times(point, large)), progress)?;
    let free = || probes.iter().map(|ratios| ratios[COSTS]);
    let unexplained: f64 = free().map(|ratio| (1.0 - ratio).max(0.0)).sum();
    let units: Point = std::array::from_fn(|cost| {
        let rise: f64 = probes.iter().map(|ratios| ratios[cost] - ratios[COSTS]).sum();
        if rise > 1e-6 { large[cost] * unexplained / rise } else { 0.0 }
    });
    let are_free = units.map(|unit| unit > 0.0);
    if unexplained < 1e-6 || !are_free.contains(&true) {
        return Ok(None);
    }

    let design: Vec<_> = regression::design().map(|point| times(point, units)).collect();
    let simulated = free().zip(ratios(runs, &design, progress)?);
    let surfaces: Vec<_> = simulated.map(|(free, ratios)| Surface { free, ratios }).collect();
    let (mut all, without) = regression::posteriors(&surfaces, are_free);
    let left_out = |(out, rest): (usize, &Posterior)| {
        let mut rays: Vec<_> = surfaces.iter().map(|surface| surface.ray(&rest.mean)).collect();
        rays.swap_remove(out).ratio_at(regression::factor(&rays)) - 1.0
    };
    let errors = without.iter().enumerate().map(left_out).collect();

    let mut scale = units;
    for _ in 0..MAX_SCALINGS {
        let points = RAY_FACTORS.map(|factor| times(all.mean, scale).map(|cost| cost * factor));
        let simulated = free().zip(ratios(runs, &points, progress)?);
        let rays: Vec<_> =
            simulated.map(|(free, it)| Ray { free, ratios: [it[0], it[1]] }).collect();
        let factor = regression::factor(&rays);
        scale = scale.map(|unit| unit * factor);
        if (0.95..=RAY_FACTORS[1]).contains(&factor) {
            break;
        }
    }
    (all.mean, all.deviation) = (times(all.mean, scale), times(all.deviation, scale));
    Ok(Some((all, errors)))
}

pub(super) fn fit(
    runs: &[WorkflowRun],
    logs: &Logs,
    progress: &Progress,
    fit: &mut Fit,
) -> Result<Costs, Diagnostic> {
    let fitted = || runs[..logs.fitted].iter();
    let measured_s = mean(fitted().filter_map(|run| run.delay_s)).map(short);
    let (timed, untimed): (Vec<_>, Vec<_>) =
        fitted().partition(|run| recorded_s(&run.record).is_some_and(|it| it > 0.0));
    let found = if measured_s.is_some() { None } else { estimate(&timed, progress)? };
    let measured = Costs { task_delay_s: measured_s.unwrap_or(0.0), ..Costs::default() };
    let costs = found.as_ref().map_or(measured, |found| found.0.mean.into());
    fit.kind = "workflow";
    fit.sizes = runs[0].sizes();
    let scenario =
        |run: &WorkflowRun| (run.written(&costs), run.record.run.jobs.len(), run.cores());
    fit.add_runs(logs, runs.iter().map(scenario).collect(), progress)?;

    let first = &runs[0];
    fit.set("workers", first.cores());
    let (tasks, cores) = (count(first.record.run.jobs.len(), "task"), count(first.cores(), "core"));
    fit.findings.push(format!("{tasks} ran on {cores}."));
    if let Some(waits) = &first.record.waits {
        let inferred = "Which task depends on which, as the log does not say: inferred from its times and tags.";
        let is_inferred =
            first.record.run.log.dependencies.is_none() && !waits.links.links.is_empty();
        fit.undetermined.extend(is_inferred.then(|| inferred.to_owned()));
        let peak = "How large the hosts are: taken as the most that was in use at once.";
        fit.undetermined.extend((!waits.capacity.is_stated).then(|| peak.to_owned()));
    }
    if !first.are_machines_known {
        let reason = "How many cores there were: taken as enough for all tasks. Give --workers.";
        fit.undetermined.push(reason.to_owned());
    }
    match found {
        Some((posterior, errors)) => {
            describe(&posterior, timed.len(), fit);
            fit.leave_one_out_error = median_size(errors.into_iter()).filter(|_| timed.len() > 1);
            let unused = untimed
                .iter()
                .map(|it| format!("{}: it has no makespan to fit to", it.record.run.log.name));
            fit.warnings.extend(unused);
        }
        None if measured_s.is_some() => {
            fit.set("task_delay_s", costs.task_delay_s);
            fit.findings.push(format!(
                "A task starts {} after there is room for it.",
                time(costs.task_delay_s)
            ));
        }
        None if timed.is_empty() => {
            let reason = "The engine's costs, as no log says how long its run took: taken as 0.";
            fit.undetermined.push(reason.to_owned());
        }
        None => fit.findings.push("The tasks alone take as long as the run did.".to_owned()),
    }
    fit.undetermined.push(
        "The machines' speeds and failures: each task is taken to keep its recorded time anywhere."
            .to_owned(),
    );
    Ok(costs)
}

fn describe(posterior: &Posterior, runs: usize, fit: &mut Fit) {
    let [delay_s, submit_s, byte_s] = posterior.mean;
    // Report the values as the scenario's text rounds them.
    let written = |text: String| text.parse().map_or(0.0, |Seconds(seconds)| seconds);
    fit.set("task_delay_s", written(time(delay_s)));
    fit.set("submit_time_s", written(time(submit_s)));
    let (delay, submit) = (time(delay_s), time(submit_s));
    fit.findings
        .push(format!("The engine takes {submit} to submit a task, and delays it by {delay}."));
    if byte_s > 0.0 {
        fit.set("storage_bytes_per_s", short(1.0 / byte_s));
        fit.findings.push(format!("All files share a storage of {}.", bandwidth(byte_s)));
    } else {
        fit.undetermined
            .push("What moving data costs, as no file has a size: taken as 0.".to_owned());
    }
    let names = ["the delay", "submission", "storage"];
    let is_vague = |&cost: &usize| posterior.deviation[cost] > posterior.mean[cost] / 3.0;
    let vague: Vec<_> = (0..COSTS).filter(is_vague).map(|cost| names[cost]).collect();
    if !vague.is_empty() {
        fit.undetermined.push(format!(
            "How the overhead splits: with {}, the time of {} is uncertain by over a third. Runs of \
             other sizes and shapes would tell.",
            count(runs, "run"),
            vague.join(" and of ")
        ));
    }
}
