//! Reading logs of real runs, fitting scenarios to them, and the advice that follows.
//!
//! `cases` holds small logs written in each tool's layout. Those in `recorded` come from the tools
//! themselves: GNU parallel 20221122, Slurm 22.05, Snakemake 9.27 and pytest.

mod account;
mod advice;
mod fit;
mod fit_workflows;
mod public;
mod remedies;
mod tables;
mod tools;
mod untidy;

use std::collections::BTreeMap;

use gridsched::fit::Fit;
use gridsched::trace::Activity;
use gridsched_tests::{Output, load};
use serde_json::{Value, json};

/// The path of a file in this folder.
fn path(name: &str) -> String {
    format!("{}/logs/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn text(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

/// What `gridsched advise --json` prints for these arguments, in the folder `cases/advice`.
#[track_caller]
fn advice_on(arguments: &str) -> Value {
    in_cases(&format!("$GRIDSCHED advise {arguments} --json")).json()
}

fn in_cases(script: &str) -> Output {
    Output::of_script(
        env!("CARGO_BIN_EXE_gridsched-under-test"),
        path("cases/advice").as_ref(),
        script,
    )
}

/// The same for a log that is given as text.
#[track_caller]
fn advice_on_text(log: &str) -> Value {
    let question = serde_json::from_value(json!({"input": "log"})).unwrap();
    json!(gridsched::advise::advise(&question, &by_name(&[("log", log)]), &|_, _| {}).unwrap())
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
fn assert_says(advice: &Value, phrases: &[&str]) {
    let said =
        Vec::from_iter(advice["sentences"].as_array().unwrap().iter().flat_map(Value::as_str))
            .join("\n");
    phrases.iter().for_each(|phrase| assert!(said.contains(phrase), "no {phrase:?} in:\n{said}"));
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

/// Asks `gridsched::fit` about files that are given by name and text.
fn try_fit(question: Value, files: &[(&str, &str)]) -> Result<Fit, String> {
    let question = serde_json::from_value(question).unwrap();
    gridsched::fit::fit(&question, &by_name(files), &|_, _| {}).map_err(|fault| fault.to_string())
}

fn by_name(files: &[(&str, &str)]) -> BTreeMap<String, String> {
    files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect()
}

/// A pool of workers, simulated here without the product's help.
#[derive(Clone)]
struct Pool {
    speeds: Vec<f64>,
    chunk: usize,
    /// What the master takes over each request.
    serial_s: f64,
    /// What a worker then loses on average; it varies by half.
    parallel_s: f64,
}

impl Pool {
    fn of(workers: usize) -> Self {
        Self { speeds: vec![1.0; workers], chunk: 1, serial_s: 0.0, parallel_s: 0.0 }
    }

    /// The log of a run, and the time from its first start to its last end.
    fn run(&self, works: &[f64]) -> (String, f64) {
        let mut log = "task,start,time,worker,outcome\n".to_owned();
        let (mut free, mut answered, mut first) = (vec![0.0_f64; self.speeds.len()], 0.0, f64::MAX);
        let jitters = spread(works.len(), 0.5, 1.5, 99);
        for (number, chunk) in works.chunks(self.chunk).enumerate() {
            let worker = (0..free.len()).min_by(|&a, &b| free[a].total_cmp(&free[b])).unwrap();
            answered = free[worker].max(answered) + self.serial_s;
            free[worker] = answered + self.parallel_s * jitters[number];
            first = first.min(free[worker]);
            for (offset, work) in chunk.iter().enumerate() {
                let (task, time) = (number * self.chunk + offset, work / self.speeds[worker]);
                log += &format!("{task},{:.6},{time:.6},w{worker},ok\n", 1.7e9 + free[worker]);
                free[worker] += time;
            }
        }
        (log, free.into_iter().fold(0.0, f64::max) - first)
    }
}

/// Numbers that look uniformly random from `low` to `high`.
fn spread(count: usize, low: f64, high: f64, mut state: u64) -> Vec<f64> {
    let next = |_| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        low + (high - low) * (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    (0..count).map(next).collect()
}
