//! The critical-path rule, for an engine that asks which of its ready jobs to start.

use std::cmp::Ordering;

use gridsched::Source;
use gridsched::kernel::control::backfill::{self, Job};
use gridsched::kernel::control::{Planner, ProblemData};
use gridsched::kernel::dag::{self, Edge};
use pyo3::prelude::*;

use crate::{kernel_refused, refused};

/// For each job, the seconds from its start to the end of the longest path through its children.
#[pyfunction]
pub(crate) fn path_lengths(seconds: Vec<f64>, edges: Vec<(u32, u32)>) -> PyResult<Vec<f64>> {
    let mut levels = vec![0.0; seconds.len()];
    let edges = edges.into_iter().map(|(from, to)| Edge { from, to, bytes: 0.0 }).collect();
    let planner = Planner::new(ProblemData::from_speeds(edges, seconds, vec![1.0]));
    dag::bottom_levels(&planner.map_err(kernel_refused)?.problem(), &mut levels)
        .map_err(kernel_refused)?;
    Ok(levels)
}

/// A job's needs, and the seconds until it would end.
type Demand = (Vec<f64>, Option<f64>);

/// A ready job's demand, the user's priority, its path length, and the bytes of temporary files that
/// it helps to free.
type Ready = (Demand, f64, f64, f64);

/// The positions of the `ready` jobs to start, when jobs of `remaining_s` in all have yet to end, and
/// one that frees disk takes up to `freeing_s`.
///
/// The user's priority counts first. Then come the jobs whose path would lengthen the run if they
/// waited, then those that free the most disk, and then the longest paths.
#[pyfunction]
pub(crate) fn start_now(
    free: Vec<f64>,
    running: Vec<Demand>,
    ready: Vec<Ready>,
    remaining_s: f64,
    freeing_s: f64,
) -> PyResult<Vec<usize>> {
    let demands: Vec<_> = running.iter().chain(ready.iter().map(|job| &job.0)).collect();
    let load_s = remaining_s / jobs_at_once(&free, &demands, running.len());
    let key = |&(_, priority, path_s, freed): &Ready| {
        let is_critical = path_s + freeing_s >= load_s;
        [priority, if is_critical { path_s } else { 0.0 }, freed, path_s]
    };
    let mut order: Vec<_> = (0..ready.len()).collect();
    order.sort_by(|&a, &b| key(&ready[b]).partial_cmp(&key(&ready[a])).unwrap_or(Ordering::Equal));
    // Among equal priorities, the kernel takes the first listed.
    let job = |(needs, seconds): Demand| Job::new(needs, seconds, 0.0);
    let running: Vec<_> = running.into_iter().map(job).collect();
    let ready: Vec<_> = order.iter().map(|&position| job(ready[position].0.clone())).collect();
    let started = backfill::start_now(&free, &running, &ready).map_err(kernel_refused)?;
    Ok(started.into_iter().map(|position| order[position]).collect())
}

/// How many jobs like these fit at once. The first `running` of them hold what is not `free`.
fn jobs_at_once(free: &[f64], demands: &[&Demand], running: usize) -> f64 {
    let total = |jobs: &[&Demand], kind| jobs.iter().filter_map(|job| job.0.get(kind)).sum::<f64>();
    let fitting = free.iter().enumerate().map(|(kind, free)| {
        let capacity = free + total(&demands[..running], kind);
        capacity * demands.len() as f64 / total(demands, kind)
    });
    fitting.fold(f64::INFINITY, f64::min).max(1.0)
}

/// The run times in a log.
#[pyfunction]
pub(crate) fn benchmark_seconds(name: String, text: String) -> PyResult<Vec<f64>> {
    gridsched::bindings::run_times(&Source::new(name, text)).map_err(refused)
}
