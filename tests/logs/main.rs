//! Reading logs of real runs, fitting scenarios to them, and the advice that follows.
//!
//! `cases` holds small logs written in each tool's layout. Those in `recorded` come from the tools
//! themselves: GNU parallel 20221122, Snakemake 9.27 and pytest.

mod tables;
mod tools;

use gridsched::trace::Activity;
use gridsched_tests::load;

/// The path of a file in this folder.
fn path(name: &str) -> String {
    format!("{}/logs/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn text(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

/// Free workers that take one task of `log` at a time.
const REPLAY: &str = r#"
    version = 1
    kind = "load-sharing"
    policies = ["ss"]
    platform = { lan = { latency = 0, bandwidth = 1 }, clusters = [{ nodes = 1 }] }
    workload = { file = "log", bytes_per_task = 0 }
"#;

/// The run times that a scenario takes from `log`, and its warnings; or the fault.
fn read(log: &str, set: &[&str]) -> Result<(Vec<f64>, String), String> {
    let scenario = load(REPLAY, set, &[("log", log)]).map_err(|fault| fault.to_string())?;
    let trace = scenario.trace(0).unwrap();
    let tasks = trace.spans().filter(|span| span.activity == Activity::Compute);
    let times = tasks.map(|span| ((span.end_s - span.start_s) * 1e6).round() / 1e6).collect();
    Ok((times, scenario.run(&|_, _| {}).warnings.join("\n")))
}

#[track_caller]
fn assert_reads(log: &str, times: &[f64], phrases: &[&str]) {
    let (got, notes) = read(log, &[]).unwrap_or_else(|fault| panic!("{log}\n{fault}"));
    assert_eq!(got, times, "{log}\n{notes}");
    for phrase in phrases {
        assert!(notes.contains(phrase), "no {phrase:?} in:\n{notes}");
    }
}
