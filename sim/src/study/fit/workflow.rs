//! Logs of workflows, and what their engine costs.
//!
//! The engine starts ready tasks first come, first served. Each task pays a delay, a submission
//! that is made one at a time, and the transfer of its files through one shared storage.

use std::sync::Arc;

use super::regression::{self, COSTS, Point, Posterior, RAY_FACTORS, Ray, Surface};
use super::replay::{Progress, Replay, quoted};
use super::statistics::{count, short, time};
use super::timeline::{self, Timeline, peak};
use super::{Fit, Question, Recorded, Sizes, graph, median_size, tasks};
use crate::base::formats::log::{Format, Log, Outcome};
use crate::base::formats::units::Seconds;
use crate::base::sort::SharedSort;
use crate::platform::MAX_CORES;
use crate::{Diagnostic, Source, Workflow};

/// How often the costs are scaled together, if the factor is far from those that were simulated.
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
pub(crate) struct Pool {
    pub(crate) nodes: u32,
    cores: u32,
    memory: Option<f64>,
}

/// One run of a workflow.
pub(crate) struct WorkflowRun {
    name: String,
    /// The engine that ran it, if that is known.
    pub(crate) engine: Option<String>,
    pub(crate) recorded: Recorded,
    pub(crate) pools: Vec<Pool>,
    pub(crate) are_machines_known: bool,
    /// All that its tasks read and write.
    bytes: f64,
    data_name: String,
    data: Arc<str>,
    parsed: Arc<Workflow>,
}

impl WorkflowRun {
    pub(super) fn new(
        mut log: Log,
        source: Source,
        dag: Option<&Source>,
        question: &Question,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Diagnostic> {
        let is_dated = timeline::keep_dated(&mut log);
        let (source, extension) = match (log.format, dag) {
            (Format::WfCommons, Some(_)) => {
                let message = format!("{} has dependencies of its own", log.name);
                return Err(Diagnostic::new(message).help("remove --dag"));
            }
            (Format::WfCommons, None) => (source, "json"),
            (_, Some(dag)) => (Source::new(source.name(), graph::from_dag(&mut log, dag)?), "dot"),
            (_, None) => {
                let order = |it: &_| timeline::start_s(it);
                log.entries.order_by(|a, b| order(a).total_cmp(&order(b)));
                tasks::remark_on_submissions(&mut log);
                if log.entries.iter().any(|entry| entry.outcome != Outcome::Succeeded) {
                    log.remark("attempts that did not succeed count with the time that they ran");
                }
                (Source::new(source.name(), graph::from_log(&mut log)), "dot")
            }
        };
        let workflow = log.workflow.take().map_or_else(|| Workflow::read(&source), Ok)?;
        let widest = workflow.needs.iter().map(|needs| needs.cores).max().unwrap_or(1);
        let one_machine =
            |cores: u32| vec![Pool { nodes: 1, cores: cores.max(widest), memory: None }];
        let pools = match question.workers {
            Some(cores) => Some(one_machine(cores)),
            None if is_dated && log.format != Format::WfCommons => {
                log.remark(
                    "its machines count as one, with the most cores that were in use at once",
                );
                let cores = peak(log.entries.iter(), |entry| entry.cores.unwrap_or(1).into());
                Some(one_machine(cores))
            }
            None => recorded_pools(&workflow, widest, &mut log),
        };
        let are_machines_known = pools.is_some();
        let all_cores: u64 = workflow.needs.iter().map(|needs| u64::from(needs.cores)).sum();
        let pools = pools.unwrap_or_else(|| one_machine(all_cores.min(MAX_CORES) as u32));
        warnings.extend(log.notes());
        let engine = match log.format {
            Format::Nextflow => Some("Nextflow".to_owned()),
            Format::Snakemake => Some("Snakemake".to_owned()),
            Format::Sacct => Some("Slurm".to_owned()),
            _ => workflow.recorded.as_ref().and_then(|it| it.engine.clone()),
        };
        let (name, stated_s) = (log.name.clone(), log.makespan_s);
        let timeline = is_dated.then(|| Arc::new(Timeline::new(log)));
        Ok(Self {
            name,
            engine,
            recorded: Recorded {
                makespan_s: stated_s.or(timeline.as_deref().map(Timeline::makespan_s)),
                tasks: workflow.ids.len(),
                workers: pools.iter().map(|it| u64::from(it.nodes) * u64::from(it.cores)).sum(),
                timeline,
            },
            pools,
            are_machines_known,
            bytes: workflow.read_bytes.iter().chain(&workflow.written_bytes).sum(),
            data_name: question.data_name(extension),
            data: source.text().into(),
            parsed: Arc::new(workflow),
        })
    }

    pub(crate) fn replay(&self, costs: &Costs) -> Replay {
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
policies = [\"fcfs\"] # ready tasks start in the order in which they became ready

[platform]
clusters = [{pools}]
lan = {{ bandwidth = \"1EB/s\" }} # the network is free here: only [storage] limits transfers

[workflow]
file = {file}

[engine]
task_delay = \"{delay}\" # for each task, while it holds its cores
submit_time = \"{submit}\" # for each task, one at a time
{storage}",
            name = quoted(&self.name),
            pools = Vec::from_iter(self.pools.iter().map(pool)).join(", "),
            file = quoted(&self.data_name),
            delay = time(costs.task_delay_s),
            submit = time(costs.submit_time_s),
        );
        Replay {
            text,
            data_name: self.data_name.clone(),
            data: Arc::clone(&self.data),
            workflow: Some(Arc::clone(&self.parsed)),
        }
    }

    /// A lone machine grows by cores. Of several, there come more like the first.
    fn sizes(&self) -> Sizes {
        let tasks = self.recorded.tasks as u64;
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
        let (simulated_s, warnings) = self.replay(&costs.into()).makespan_s()?;
        simulated_s.zip(self.recorded.makespan_s).map(|(a, b)| a / b).ok_or_else(|| {
            Diagnostic::new(format!("{} cannot be replayed: {}", self.name, warnings.join("; ")))
        })
    }
}

pub(crate) fn bandwidth(byte_time_s: f64) -> String {
    format!("{} MB/s", short(1e-6 / byte_time_s))
}

/// The machines that a WfFormat file lists, if it gives their cores.
fn recorded_pools(workflow: &Workflow, widest: u32, log: &mut Log) -> Option<Vec<Pool>> {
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
        log.remark("a task needs more than its largest machine has, so that machine is enlarged");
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

/// The costs, and each run's error when it is left out. There are none if the tasks alone take as
/// long as the runs did.
fn estimate(
    runs: &[&WorkflowRun],
    progress: &Progress,
) -> Result<Option<(Posterior, Vec<f64>)>, Diagnostic> {
    // Each cost in turn is made so large that it dominates, whatever slack the schedule has.
    let sum = |part: fn(&WorkflowRun) -> f64| runs.iter().map(|run| part(run)).sum::<f64>();
    let total_s = sum(|run| run.recorded.makespan_s.unwrap_or(0.0));
    let amounts = [runs.len() as f64, sum(|run| run.recorded.tasks as f64), sum(|run| run.bytes)];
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
    question: &Question,
    progress: &Progress,
    fit: &mut Fit,
) -> Result<Costs, Diagnostic> {
    let fitted = runs[..question.logs.len()].iter();
    let (timed, untimed): (Vec<_>, Vec<_>) =
        fitted.partition(|run| run.recorded.makespan_s.is_some_and(|it| it > 0.0));
    let found = estimate(&timed, progress)?;
    let costs = found.as_ref().map_or_else(Costs::default, |found| found.0.mean.into());
    fit.kind = "workflow";
    fit.sizes = runs[0].sizes();
    let replays = runs.iter().map(|run| (run.replay(&costs), run.recorded.clone()));
    fit.add_runs(question, replays.collect(), progress)?;

    let first = &runs[0];
    fit.set("workers", first.recorded.workers);
    let (tasks, cores) =
        (count(first.recorded.tasks, "task"), count(first.recorded.workers, "core"));
    fit.findings.push(format!("{tasks} ran on {cores}."));
    if !first.are_machines_known {
        let reason = "How many cores there were: taken as enough for all tasks. Give --workers.";
        fit.undetermined.push(reason.to_owned());
    }
    match found {
        Some((posterior, errors)) => {
            describe(&posterior, timed.len(), fit);
            fit.leave_one_out_error = median_size(errors.into_iter()).filter(|_| timed.len() > 1);
            let unused =
                untimed.iter().map(|it| format!("{}: it has no makespan to fit to", it.name));
            fit.warnings.extend(unused);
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
    // The values are those of the scenario's text.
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
