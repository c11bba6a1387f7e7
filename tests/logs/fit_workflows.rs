//! Fitting logs of workflows.

use gridsched_tests::{assert_close, data, gridsched};
use serde_json::{Value, json};

use crate::{path, try_fit};

const DELAY_S: f64 = 20.0;
const SUBMIT_S: f64 = 2.0;
const BYTES_PER_S: f64 = 1e6;

/// A WfFormat run of 10 s tasks, each of which reads a file of its own.
fn run(tasks: usize, is_chain: bool, bytes: f64, makespan_s: Option<f64>) -> String {
    let id = |task: usize| format!("t{task}");
    let each = |make: &dyn Fn(usize) -> Value| Vec::from_iter((0..tasks).map(make));
    let parents = |task: usize| Vec::from_iter(task.checked_sub(1).filter(|_| is_chain).map(id));
    json!({"workflow": {
        "specification": {
            "tasks": each(&|t| json!({"id": id(t), "parents": parents(t), "inputFiles": [format!("f{t}")]})),
            "files": each(&|t| json!({"id": format!("f{t}"), "sizeInBytes": bytes})),
        },
        "execution": {
            "makespanInSeconds": makespan_s,
            "machines": [{"nodeName": "m", "cpu": {"coreCount": 100}}],
            "tasks": each(&|t| json!({"id": id(t), "runtimeInSeconds": 10})),
        },
    }})
    .to_string()
}

/// In a chain, every task pays everything in turn.
fn chain_s(tasks: usize, bytes: f64) -> f64 {
    tasks as f64 * (SUBMIT_S + DELAY_S + bytes / BYTES_PER_S + 10.0)
}

/// Side by side and with empty files, the last task is submitted after all the others.
fn bag_s(tasks: usize) -> f64 {
    tasks as f64 * SUBMIT_S + DELAY_S + 10.0
}

#[test]
fn runs_of_different_shapes_reveal_the_engine_and_predict_another() {
    let fitted = [
        run(5, true, 0.0, Some(chain_s(5, 0.0))),
        run(9, true, 0.0, Some(chain_s(9, 0.0))),
        run(4, true, 5e7, Some(chain_s(4, 5e7))),
        run(6, true, 2e7, Some(chain_s(6, 2e7))),
        run(40, false, 0.0, Some(bag_s(40))),
        run(80, false, 0.0, Some(bag_s(80))),
    ];
    let unseen = [None, Some(1e6)].map(|makespan_s| run(7, true, 1e7, makespan_s));
    let names = ["a", "b", "c", "d", "e", "f", "blank", "wrong"];
    let files: Vec<_> =
        names.into_iter().zip(fitted.iter().chain(&unseen).map(String::as_str)).collect();
    let fit = try_fit(json!({"logs": names[..6], "check": names[6..]}), &files).unwrap();
    for (name, truth) in [
        ("task_delay_s", DELAY_S),
        ("submit_time_s", SUBMIT_S),
        ("storage_bytes_per_s", BYTES_PER_S),
    ] {
        assert_close(fit.parameters[name].as_f64().unwrap(), truth, 0.06);
    }
    assert!(fit.leave_one_out_error.unwrap() < 0.05);
    assert!(!fit.undetermined.concat().contains("overhead splits"));
    assert_eq!((fit.runs[6].recorded_s, fit.runs[6].simulated_s), (None, fit.runs[7].simulated_s));
    assert_close(fit.runs[6].simulated_s.unwrap(), chain_s(7, 1e7), 0.03);
}

#[test]
fn one_run_is_matched_but_leaves_the_split_open() {
    let fit = try_fit(json!({"logs": ["a"]}), &[("a", &run(30, false, 1e6, Some(300.0)))]).unwrap();
    assert!(fit.runs[0].error.unwrap().abs() < 0.03, "{:?}", fit.runs[0].error);
    assert!(fit.undetermined.concat().contains("overhead splits"));
    let mixed =
        try_fit(json!({"logs": ["a", "b"]}), &[("a", &run(1, false, 0.0, None)), ("b", "1\n")]);
    assert!(mixed.unwrap_err().contains("not runs of one kind"));
}

#[test]
fn snakemake_benchmarks_are_joined_to_its_dag() {
    // With enough cores: index 1 s, the longest map 3 s, its sort 0.5 s, and merge 1 s.
    for (folder, cores, makespan_s) in
        [("benchmarks", "8", 5.5), ("extended", "8", 5.5), ("benchmarks", "1", 9.5)]
    {
        let [folder, dag] =
            [folder, "dag.dot"].map(|name| path(&format!("recorded/snakemake/{name}")));
        let fit = gridsched!("fit", folder, "--dag", dag, "--workers", cores, "--json").json();
        assert_close(fit["runs"][0]["simulated_s"].as_f64().unwrap(), makespan_s, 0.02);
        let warnings = fit["warnings"].to_string();
        assert!(warnings.contains("no time: `all`") && !warnings.contains("several"), "{warnings}");
    }
}

#[test]
fn a_nextflow_trace_gets_dependencies_from_its_tags() {
    let trace = "name\thash\trealtime\tsubmit\tstart\n\
        ALIGN (a)\t1\t10s\t2025-03-01 09:00:00\t2025-03-01 09:00:00\n\
        ALIGN (b)\t2\t30s\t2025-03-01 09:00:00\t2025-03-01 09:00:00\n\
        CALL (a)\t3\t40s\t2025-03-01 09:00:10\t2025-03-01 09:00:10\n\
        CALL (b)\t4\t5s\t2025-03-01 09:00:30\t2025-03-01 09:00:30\n\
        REPORT\t5\t1s\t2025-03-01 09:00:50\t2025-03-01 09:00:50\n";
    let fit = try_fit(json!({"logs": ["trace"], "workers": 64}), &[("trace", trace)]).unwrap();
    assert_eq!((fit.runs[0].recorded_s, fit.runs[0].simulated_s), (Some(51.0), Some(51.0)));
    let graph = gridsched::Source::new("graph", &fit.files["fit.tasks.dot"]);
    let graph = gridsched::Workflow::read(&graph).unwrap();
    let edges = Vec::from_iter(graph.edges().iter().map(|edge| (edge.from, edge.to)));
    // Task 5 takes no time, and stands for all of `CALL`.
    assert_eq!(edges, [(0, 2), (1, 3), (5, 4), (2, 5), (3, 5)]);
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn a_third_of_an_applications_runs_predicts_the_others() {
    let mut errors = Vec::new();
    for application in ["1000genome", "bwa", "epigenomics", "soykb"] {
        let paths = std::fs::read_dir(data("runs").join(application)).unwrap();
        let mut paths: Vec<_> = paths.map(|it| it.unwrap().path().display().to_string()).collect();
        paths.sort();
        let texts: Vec<_> = paths.iter().map(|it| std::fs::read_to_string(it).unwrap()).collect();
        let files: Vec<_> = paths.iter().zip(&texts).map(|(a, b)| (&**a, &**b)).collect();
        let logs: Vec<_> = paths.iter().step_by(3).collect();
        let check: Vec<_> = paths.iter().filter(|it| !logs.contains(it)).collect();
        let fit = try_fit(json!({"logs": logs, "check": check}), &files).unwrap();
        errors.extend(fit.runs.iter().filter(|it| !it.fitted).map(|it| it.error.unwrap().abs()));
    }
    errors.sort_by(f64::total_cmp);
    assert_eq!(errors.len(), 18);
    assert!(f64::midpoint(errors[8], errors[9]) <= 0.15 && errors[13] <= 0.3, "{errors:?}");
}
