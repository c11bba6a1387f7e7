//! Logs of independent tasks, as load-sharing scenarios.

mod findings;

use std::fmt::Write;
use std::sync::Arc;

use super::written::{Written, quoted};
use super::{Fit, Logs, Sizes, median_size, recorded_s, relative_error};
use crate::Diagnostic;
use crate::base::formats::log::{Entry, Outcome};
use crate::base::text::printable;
use crate::base::trace::inert;
use crate::study::progress::Progress;
use crate::study::replay::Model;
use crate::study::run::reading::Record;
use crate::study::run::workers::{Overhead, Workers};
use crate::study::run::{Chunking, Job, Run};
use crate::study::statistics::{count, mean, short, time};

/// How many runs are averaged when machines fail at random.
const RANDOM_RUNS: u32 = 20;
/// The keys of `[dispatch]` that say what `gridsched.map` gives its dispatcher.
pub(crate) const MAP_OPTIONS: [&str; 4] =
    ["workers = \"messages\"", "equal_workers = true", "at_most_once = true", "max_attempts = 3"];

impl Chunking {
    /// The entry of `policies` that replays it.
    pub(crate) fn policy(self) -> String {
        match self {
            Self::Fixed(1) => r#""ss""#.to_owned(),
            Self::Fixed(size) => format!(r#"{{ name = "css", chunk = {size} }}"#),
            Self::Varying => r#""finish-time""#.to_owned(),
        }
    }
}

/// One run of independent tasks.
pub(crate) struct TaskRun {
    record: Arc<Record>,
    /// In the order of the input, at speed 1. Attempts that failed are among them, as they took time.
    pub(crate) times_s: Vec<f64>,
    /// Each speed, fastest first, and how many workers have it.
    pools: Vec<(f64, u64)>,
}

/// What is fitted over all runs.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Costs {
    pub(crate) serial_s: f64,
    pub(crate) parallel_s: f64,
    /// The mean times between failures and to repair.
    pub(crate) failures_s: Option<(f64, f64)>,
}

impl TaskRun {
    /// Its tasks take `scale` times as long as they did.
    pub(super) fn new(
        record: Arc<Record>,
        scale: f64,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Diagnostic> {
        let mut new = Self { record, times_s: Vec::new(), pools: Vec::new() };
        let (run, workers) = (&new.record.run, new.workers());
        let name = &run.log.name;
        let pools = pools(
            workers
                .slots
                .iter()
                .enumerate()
                .map(|(host, &slots)| (workers.speed(host), slots.into())),
        );
        let times_s: Vec<_> = kept_entries(run)
            .map(|(job, entry)| scale * entry.hold_s() * workers.speed(job.host as usize))
            .collect();
        if times_s.is_empty() {
            let message = format!("{name}: every attempt was lost with its machine");
            return Err(
                Diagnostic::new(message).help("give a log in which some task ran to its end")
            );
        }
        if let Some(cores @ 2..) = run.log.entries[0].cores {
            warnings.push(format!(
                "{name}: every task has {cores} cores, so a worker stands for that many"
            ));
        }
        if let pauses @ 1.. = workers.overhead.pauses + run.sittings.resumed_s.len() {
            warnings.push(format!(
                "{name}: the scenario lacks {} far longer than other gaps",
                count(pauses, "pause")
            ));
        }
        (new.times_s, new.pools) = (times_s, pools);
        Ok(new)
    }

    fn workers(&self) -> &Workers {
        self.record.workers.as_ref().expect("a run that is no workflow has workers")
    }

    fn busy_s(&self) -> f64 {
        self.record.run.log.entries.iter().map(|entry| entry.seconds).sum()
    }

    /// The scenario, with `data` for its tasks.
    pub(crate) fn written(&self, costs: &Costs, data_name: &str, data: String) -> Written {
        let run = &self.record.run;
        let setting = Setting {
            name: &run.log.name,
            chunking: run.chunking,
            is_map: run.log.is_adaptive,
            pools: &self.pools,
        };
        setting.written(costs, data_name, data)
    }

    fn own_scenario(&self, costs: &Costs, logs: &Logs) -> Written {
        self.written(costs, &logs.data_name("csv"), self.table())
    }

    /// The tasks' times, with their names if the log has any.
    fn table(&self) -> String {
        let names = || kept_entries(&self.record.run).map(|(_, entry)| &entry.task);
        if names().all(String::is_empty) {
            return times_table(self.times_s.iter().copied());
        }
        let mut table = csv::Writer::from_writer(b"seconds,task\n".to_vec());
        for (seconds, name) in self.times_s.iter().zip(names()) {
            _ = table.write_record([&*seconds.to_string(), &*inert(&printable(name))]);
        }
        String::from_utf8_lossy(&table.into_inner().unwrap_or_default()).into_owned()
    }
}

/// The attempts that a scenario runs: all but those that were lost with their machine.
fn kept_entries(run: &Run) -> impl Iterator<Item = (&Job, &Entry)> {
    let entries = run.jobs.iter().flat_map(move |job| {
        job.entries.clone().map(move |it| (job, &run.log.entries[it as usize]))
    });
    entries.filter(|(_, entry)| entry.outcome != Outcome::Lost)
}

/// Each speed, fastest first, and how many workers have it.
fn pools(hosts: impl Iterator<Item = (f64, u64)>) -> Vec<(f64, u64)> {
    let mut hosts: Vec<_> = hosts.filter(|host| host.1 > 0).collect();
    hosts.sort_by(|a, b| b.0.total_cmp(&a.0));
    hosts
        .chunk_by(|a, b| a.0 == b.0)
        .map(|same| (same[0].0, same.iter().map(|it| it.1).sum()))
        .collect()
}

/// `gridsched.map` on the workers of `model`, with tasks that take `times_s`.
pub(crate) fn scenario_of_map(model: &Model, costs: &Costs, times_s: &[f64]) -> Written {
    let pools = &pools(
        (0..).zip(&model.hosts).map(|(number, host)| (model.speed(number), host.cores as u64)),
    );
    let setting = Setting { name: "", chunking: Chunking::Varying, is_map: true, pools };
    setting.written(costs, "tasks.csv", times_table(times_s.iter().copied()))
}

/// How a scenario dispatches its tasks.
struct Setting<'s> {
    /// The name of the log.
    name: &'s str,
    chunking: Chunking,
    is_map: bool,
    pools: &'s [(f64, u64)],
}

impl Setting<'_> {
    fn written(&self, costs: &Costs, data_name: &str, data: String) -> Written {
        let pool = |&(speed, workers): &(f64, u64)| match self.pools.len() {
            1 if speed == 1.0 => format!("{{ nodes = {workers} }}"),
            _ => format!("{{ nodes = {workers}, speed = {speed} }}"),
        };
        let pools: Vec<_> = self.pools.iter().map(pool).collect();
        let text = format!(
            "# Fitted to {name}.
version = 1
kind = \"load-sharing\"
policies = [{policy}] # as in the recorded run
{runs}
[platform]
clusters = [{pools}] # a node for each task that ran at once
lan = {{ bandwidth = \"1Gb/s\" }} # messages are free here: their cost is under [dispatch]
{failures}
[workload]
file = {file} # each task's time at speed 1
bytes_per_task = 0

[dispatch]
mode = \"central\"
service_time = \"{serial}\" # for each chunk, one chunk at a time
{cost}{map}",
            name = quoted(self.name),
            policy = self.chunking.policy(),
            runs = costs.failures_s.map_or(String::new(), |_| format!("runs = {RANDOM_RUNS}\n")),
            pools = pools.join(", "),
            failures = costs.failures_s.map_or(String::new(), |(mtbf, mttr)| {
                format!("failures = [{{ mtbf = \"{}\", mttr = \"{}\" }}]\n", time(mtbf), time(mttr))
            }),
            file = quoted(data_name),
            map = String::from_iter(
                MAP_OPTIONS
                    .iter()
                    .filter(|_| self.is_map)
                    .map(|it| format!("{it} # as in gridsched.map\n"))
            ),
            serial = time(costs.serial_s),
            cost = match costs.parallel_s {
                0.0 => String::new(),
                cost_s =>
                    format!("cost = \"{}\" # for each chunk, on its own worker\n", time(cost_s)),
            },
        );
        Written { text, data_name: data_name.to_owned(), data: data.into(), workflow: None }
    }
}

/// A table that `workload.file` reads.
pub(crate) fn times_table(times: impl Iterator<Item = f64>) -> String {
    times.fold("seconds\n".to_owned(), |mut table, seconds| {
        _ = writeln!(table, "{seconds}");
        table
    })
}

fn pooled<'r>(runs: impl Iterator<Item = &'r TaskRun> + Clone) -> Costs {
    let evidence =
        runs.clone().map(|run| run.workers().overhead.evidence).sum::<usize>().max(1) as f64;
    let weighted = |part: fn(&Overhead) -> f64| {
        let sum: f64 = runs
            .clone()
            .map(|it| part(&it.workers().overhead) * it.workers().overhead.evidence as f64)
            .sum();
        short(sum / evidence)
    };
    let (serial_s, parallel_s) = (weighted(|it| it.serial_s), weighted(|it| it.parallel_s));
    let outages = || runs.clone().flat_map(|run| &run.workers().outages_s);
    let failures_s = (outages().count() > 0).then(|| {
        let mtbf_s = runs.clone().map(|run| run.busy_s()).sum::<f64>() / outages().count() as f64;
        let mttr_s = mean(outages().flatten().map(|it| it - serial_s - parallel_s)).unwrap_or(0.0);
        (short(mtbf_s).max(1e-3), short(mttr_s).max(1e-3))
    });
    Costs { serial_s, parallel_s, failures_s }
}

pub(super) fn fit(
    runs: &[TaskRun],
    logs: &Logs,
    progress: &Progress,
    fit: &mut Fit,
) -> Result<Costs, Diagnostic> {
    let fitted = &runs[..logs.fitted];
    let costs = pooled(fitted.iter());
    fit.kind = "load-sharing";
    let noun = if runs[0].pools.len() == 1 { "workers" } else { "workers of the fastest kind" };
    fit.sizes = Sizes::new(noun, "workers", 1, runs[0].times_s.len() as u64);
    let scenario =
        |run: &TaskRun| (run.own_scenario(&costs, logs), run.times_s.len(), run.workers().count());
    fit.add_runs(logs, runs.iter().map(scenario).collect(), progress)?;
    if fitted.len() > 1 {
        let errors = progress.each(&Vec::from_iter(0..fitted.len()), |&out| {
            let costs = pooled(fitted[..out].iter().chain(&fitted[out + 1..]));
            let (simulated_s, _) = fitted[out].own_scenario(&costs, logs).makespan_s()?;
            Ok(relative_error(simulated_s, recorded_s(&fitted[out].record)))
        })?;
        fit.leave_one_out_error = median_size(errors.into_iter().flatten());
    }
    findings::describe(fitted, &costs, fit);
    Ok(costs)
}
