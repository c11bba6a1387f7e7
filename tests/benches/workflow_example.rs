//! Runs random graphs of real processes on the workflow example, with one process killed halfway,
//! and compares the time with what the simulator predicts. The processes sleep, so the result does
//! not depend on the machine's cores.

use std::fmt::Write;
use std::process::Command;

use gridsched_tests::{mean, simulate};

const TASKS: u64 = 40;
const SLOTS: u64 = 4;
const KILLED: u64 = TASKS / 2;

/// The example's file, and the same graph as a scenario.
fn graph(mut seed: u64) -> (String, String) {
    let mut below = |bound: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % bound
    };
    let (mut file, mut tasks) = (String::new(), String::new());
    for task in 0..TASKS {
        let seconds = (100 + below(600)) as f64 / 1000.0;
        let parents: Vec<_> = (task.saturating_sub(10)..task)
            .filter(|_| below(6) == 0)
            .map(|it| format!("t{it}"))
            .collect();
        let dies = format!("[ $ATTEMPT = 0 ] && sleep {} && kill -KILL $$;", seconds / 2.0);
        let dies = if task == KILLED { &dies } else { "" };
        writeln!(file, "t{task} {seconds} {} : {dies} exec sleep {seconds}", parents.join(" "))
            .unwrap();
        let inputs: String = parents.iter().map(|parent| format!("{parent} = 0, ")).collect();
        let inputs = inputs.trim_end_matches(", ");
        write!(tasks, "{{ id = 't{task}', work = {seconds}, inputs = {{ {inputs} }} }}, ").unwrap();
    }
    let scenario = format!(
        "version = 1\nkind = 'workflow'\npolicies = ['heft']\n\
        platform.clusters = [{{ nodes = 1, cores = {SLOTS} }}]\n\
        faults.forced = [{{ task = 't{KILLED}', at = 0.5 }}]\nworkflow.tasks = [{tasks}]"
    );
    (file, scenario)
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tasks.txt");
    println!("graph  simulated (s)  real (s)  ratio");
    for seed in 1..=5 {
        let (file, scenario) = graph(seed);
        let simulated_s = mean(&simulate(&scenario, &[]), "makespan_s");
        std::fs::write(&path, file).unwrap();
        let mut example = Command::new(env!("CARGO_BIN_EXE_workflow-under-test"));
        let log =
            String::from_utf8(example.arg(&path).arg(SLOTS.to_string()).output().unwrap().stdout);
        let log = log.unwrap();
        assert!(log.contains(&format!("failed t{KILLED}\n")), "{log}");
        let real_s: f64 = log.rsplit(' ').nth(1).and_then(|word| word.parse().ok()).expect(&log);
        println!("{seed:>5}  {simulated_s:>13.3}  {real_s:>8.3}  {:.3}", real_s / simulated_s);
    }
}
