//! Compares a policy of your own with the built-in ones: `cargo run --example own_policy`.
//!
//! In a crate of your own, this needs `gridsched` and `gridsched-kernel`.

use gridsched::{Diagnostic, NoFiles, Registry, Report, Source};
use gridsched_kernel::chunk::{Decision, Job, Policy, Worker};

/// Doubles each worker's chunk, up to a quarter of its measured share of what is left.
struct SlowStart;

impl Policy for SlowStart {
    /// The worker's last chunk.
    type Memory = u64;

    fn decide(&mut self, job: &Job, worker: &Worker, last: &mut u64) -> Decision {
        let quarter = job.remaining as f64 * job.measured_share(worker) / 4.0;
        *last = (2 * *last).min(quarter as u64).max(1);
        Decision::new(*last)
    }
}

const SCENARIO: &str = r#"
version = 1
kind = "load-sharing"
runs = 10
policies = ["slow-start", "finish-time", "gss"]
platform.clusters = [{ speed = [4, 2, 1, 1, 0.5, 0.1] }]
workload = { tasks = 2000, pattern = "random" }
"#;

fn compare() -> Result<Report, Diagnostic> {
    let registry = Registry::new().chunk_policy("slow-start", &[], |_| SlowStart);
    let scenario = registry.load(&Source::new("scenario.toml", SCENARIO), &[], &NoFiles)?;
    Ok(scenario.run(&|_done, _total| {}))
}

fn main() -> Result<(), Diagnostic> {
    for result in compare()?.results {
        let mean = |name| result.mean(name).unwrap_or(f64::NAN);
        let (ratio, assignments) = (mean("ratio"), mean("assignments"));
        println!("{:12} ratio {ratio:.3} with {assignments:.0} assignments", result.label);
    }
    Ok(())
}

#[test]
fn measuring_beats_assuming_equal_speeds() {
    let results = compare().unwrap().results;
    assert_eq!(results[0].mean("tasks_done"), Some(2000.0));
    // GSS gives the node of speed 0.1 a sixth of what is left, several times its share.
    assert!(2.0 * results[0].mean("ratio").unwrap() < results[2].mean("ratio").unwrap());
}
