//! Advice on a test suite: which tests go to which shard.

use gridsched_kernel::control::{Planner, ProblemData};
use gridsched_kernel::dag::registry;

use crate::Diagnostic;

pub(super) const MAX_SHARDS: u32 = 4096;

/// The tests of each shard, as the planner's `best` splits them.
pub(super) fn split(times: &[f64], shards: usize) -> Result<Vec<Vec<usize>>, Diagnostic> {
    let data = ProblemData::from_speeds(Vec::new(), times.to_vec(), vec![1.0; shards]);
    let best = registry::find("best").and_then(|entry| entry.build(&[]).ok());
    let method = best.expect("`best` is built in").into();
    let plan = Planner::new(data).and_then(|mut it| it.plan(&method)).map_err(Diagnostic::new)?;
    let mut tests = vec![Vec::new(); shards];
    for (test, placement) in plan.schedule.iter().enumerate() {
        tests[placement.processor as usize].push(test);
    }
    Ok(tests)
}

/// When the last of the shards ends.
pub(super) fn makespan_s(shards: &[Vec<usize>], times: &[f64]) -> f64 {
    shards.iter().map(|tests| tests.iter().map(|&test| times[test]).sum()).fold(0.0, f64::max)
}
