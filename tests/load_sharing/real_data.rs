//! Real SimGrid platforms and measured task times.

use gridsched_tests::{assert_close, data, gridsched};
use serde_json::Value;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn platforms_read_as_simgrid_reads_them() {
    let vectors: Value = serde_json::from_str(include_str!("../vectors/platforms.json")).unwrap();
    for want in vectors["platforms"].as_array().unwrap() {
        let file = data("platforms").join(want["file"].as_str().unwrap());
        for route in want["routes"].as_array().unwrap() {
            let [from, to] = ["src", "dst"].map(|end| route[end].as_str().unwrap());
            let got = gridsched!("platform", file, "--route", from, to, "--json").json();
            assert_eq!([&got["hosts"], &got["cores"]], [&want["host_count"], &want["core_count"]]);
            assert_close(number(&got["total_speed"]), number(&want["total_speed"]), 1e-9);
            assert_eq!(got["route"]["links"], route["links"], "{from} to {to}");
            assert_close(number(&got["route"]["latency_s"]), number(&route["latency"]), 1e-9);
            assert_close(
                number(&got["route"]["bandwidth"]),
                number(&route["bottleneck_bandwidth"]),
                1e-9,
            );
        }
    }
}

fn results(platform: &str, workload: &str) -> Vec<Value> {
    let platform = format!("platform.file={}", data("platforms").join(platform).display());
    let report = gridsched!(
        "run",
        "load-sharing",
        "--json",
        "--set",
        "runs=1",
        "--set",
        platform,
        "--set",
        workload
    );
    report.json()["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["metrics"].clone())
        .collect()
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn measured_times_run_on_three_clusters() {
    let file = data("tasks/bwa.csv");
    let text = std::fs::read_to_string(&file).unwrap();
    let times: Vec<f64> =
        text.lines().skip(1).map(|row| row.split_once(',').unwrap().1.parse().unwrap()).collect();
    for metrics in results("cluster_multi.xml", &format!("workload.file={}", file.display())) {
        let mean = |name: &str| number(&metrics[name]["mean"]);
        assert_eq!(mean("tasks_done"), times.len() as f64);
        // All 56 cores run at the reference speed.
        assert_close(mean("makespan_s") / mean("ratio"), times.iter().sum::<f64>() / 56.0, 1e-9);
        assert_close(mean("utilization") * mean("ratio"), 1.0, 1e-9);
    }
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn a_million_tasks_run_on_grid_5000() {
    for metrics in results("g5k.xml", "workload.tasks=1000000") {
        assert_eq!(metrics["tasks_done"]["mean"], 1e6);
        assert!(number(&metrics["ratio"]["mean"]) >= 1.0);
    }
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn tasks_survive_the_failures_of_a_simgrid_file() {
    for metrics in results("small_platform_failures.xml", "workload.tasks=300") {
        assert_eq!(metrics["tasks_done"]["mean"], 300.0);
        assert!(number(&metrics["wasted_work"]["mean"]) > 0.0);
    }
}
