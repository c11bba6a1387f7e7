//! Load sharing, from the equations to the command line.

mod command_line;
mod defaults;
mod dispatch;
mod dissertation;
mod equations;
mod failures;
mod input;
mod pool;
mod real_data;

use gridsched::{Diagnostic, Report, Scenario};
use gridsched_tests::{mean, means, simulate};

/// Ten one-second tasks on one node, with free messages; the tests change it from there.
const BASE: &str = r#"version = 1
kind = "load-sharing"
policies = ["ss"]

[platform]
lan = { latency = "0s", bandwidth = "1MB/s" }

[[platform.clusters]]
name = "a"
nodes = 1

[workload]
tasks = 10
bytes_per_task = 0
"#;

fn load_text(text: &str, overrides: &[&str]) -> Result<Scenario, Diagnostic> {
    gridsched_tests::load(text, overrides, &[])
}

fn load(overrides: &[&str]) -> Scenario {
    load_text(BASE, overrides).unwrap()
}

fn run(overrides: &[&str]) -> Report {
    simulate(BASE, overrides)
}

/// The override that compares every policy there is.
fn every_policy() -> String {
    let kind = gridsched::kinds().iter().find(|kind| kind.name() == "load-sharing").unwrap();
    format!("policies={:?}", kind.policies().iter().map(|policy| policy.name).collect::<Vec<_>>())
}
