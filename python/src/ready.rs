//! The critical-path rule, for an engine that asks which of its ready jobs to start.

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

/// The positions of the `ready` jobs to start. Each comes with the user's priority and its path
/// length, which count in that order.
#[pyfunction]
pub(crate) fn start_now(
    free: Vec<f64>,
    running: Vec<Demand>,
    ready: Vec<(Demand, f64, f64)>,
) -> PyResult<Vec<usize>> {
    let mut order: Vec<_> = (0..ready.len()).collect();
    order.sort_by(|&a, &b| {
        ready[b].1.total_cmp(&ready[a].1).then(ready[b].2.total_cmp(&ready[a].2))
    });
    // Among equal priorities, the kernel takes the first listed.
    let job = |(needs, seconds): Demand| Job::new(needs, seconds, 0.0);
    let running: Vec<_> = running.into_iter().map(job).collect();
    let ready: Vec<_> = order.iter().map(|&position| job(ready[position].0.clone())).collect();
    let started = backfill::start_now(&free, &running, &ready).map_err(kernel_refused)?;
    Ok(started.into_iter().map(|position| order[position]).collect())
}

/// The run times in a log.
#[pyfunction]
pub(crate) fn benchmark_seconds(name: String, text: String) -> PyResult<Vec<f64>> {
    gridsched::bindings::run_times(&Source::new(name, text)).map_err(refused)
}
