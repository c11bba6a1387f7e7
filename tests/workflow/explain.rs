//! What `gridsched plan` says about a plan.

use gridsched_tests::{Output, assert_close, gridsched};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::plan::{file, number};

/// Plans the statements of a DOT graph on the platform of a scenario.
fn plan(graph: &str, scenario: &str, heuristic: &str) -> Output {
    let folder = TempDir::new().unwrap();
    let graph = file(&folder, "g.dot", &format!("digraph {{ {graph} }}"));
    let scenario = file(&folder, "s.toml", scenario);
    gridsched!("plan", graph, "--platform", scenario, "--heuristic", heuristic, "--json")
}

/// Such as `path=10 cores=30`.
fn limits(plan: &Value) -> String {
    let limits = plan["explanation"]["limits"].as_array().unwrap().iter();
    let words =
        |it: &Value| format!("{}={:.0}", it["name"].as_str().unwrap(), number(&it["seconds"]));
    limits.map(words).collect::<Vec<_>>().join(" ")
}

const DIAMOND: &str = r#"s [size=1 label="split"] m1 [size=9] m2 [size=4] j [size=2 label="join"]
    s -> { m1 m2 } -> j"#;

#[test]
fn the_path_the_slack_and_the_types_are_those_worked_out_by_hand() {
    let plan = plan(DIAMOND, "platform.clusters = [{ nodes = 1, cores = 4 }]", "heft").json();
    let explanation = &plan["explanation"];
    let path = explanation["critical_path"].as_array().unwrap();
    assert_eq!(path.iter().map(|step| &step["name"]).collect::<Vec<_>>(), ["split", "m1", "join"]);
    assert_eq!(explanation["slack_s"], json!([0.0, 0.0, 5.0, 0.0]));
    assert_eq!(
        explanation["types"][0],
        json!({"name": "m", "tasks": 2, "seconds": 13.0, "core_seconds": 13.0, "critical_path_s": 9.0})
    );
    assert_eq!((limits(&plan).as_str(), &explanation["limited_by"]), ("path=12", &json!("path")));
}

#[test]
fn a_task_that_others_wait_for_has_no_slack() {
    // `b` waits for the memory of `a`, and `c` runs beside both.
    let graph = r#"a [size=6 memory="3GB"] b [size=4 memory="3GB"] c [size=3]"#;
    let host = "platform.clusters = [{ nodes = 1, cores = 4, memory = '4GB' }]";
    assert_eq!(plan(graph, host, "heft").json()["explanation"]["slack_s"], json!([0.0, 0.0, 7.0]));
    let one_core = plan(DIAMOND, "platform.clusters = [{ nodes = 1 }]", "heft").json();
    assert_eq!(one_core["explanation"]["slack_s"], json!([0.0, 0.0, 0.0, 0.0]));
}

#[test]
fn each_limit_is_charged_with_what_it_costs() {
    let four = |needs: &str| format!("node [size=10 {needs}] a b c d");
    let host = "platform.clusters = [{ nodes = 1, cores = 4, memory = '4GB' }]\n";
    let slow = "[platform]\nlan = { latency = 0, bandwidth = 1 }\nclusters = [{ nodes = 4 }]";
    let fork = format!("s [size=0] {} s -> {{ a b c d }} [size=1000]", four(""));
    for (graph, scenario, want, chief) in [
        (four(""), host.to_owned(), "path=10", "path"),
        (four("cores=4"), host.to_owned(), "path=10 cores=30", "cores"),
        (four(r#"cores=2 memory="3GB""#), host.to_owned(), "path=10 memory=20 cores=10", "memory"),
        (fork, slow.to_owned(), "path=10 network=30", "network"),
        (four(""), format!("{host}engine.task_delay = 50"), "path=10 engine=50", "engine"),
        (four(""), format!("{host}engine.max_jobs = 1"), "path=10 engine=30", "engine"),
    ] {
        let plan = plan(&graph, &scenario, "best").json();
        assert_eq!(limits(&plan), want, "{graph} on {scenario}");
        assert_eq!(plan["explanation"]["limited_by"], chief);
    }
}

#[test]
fn contention_is_warned_of_and_best_avoids_it() {
    // One link sends 2 s of data to each of 60 tasks of 1 s. On one host, all takes 61 s.
    let maps: String = (0..60).map(|map| format!("s -> m{map} [size=200]\n")).collect();
    let graph = format!("node [size=1] {maps}");
    let hosts = "[platform]\nlan = { latency = 0, bandwidth = 100 }\nclusters = [{ nodes = 32 }]";
    let heft = plan(&graph, hosts, "heft");
    assert!(heft.stderr.contains("contention"), "{heft:?}");
    assert_eq!(heft.json()["makespan_s"], 5.0);
    let plan_json = heft.json();
    let tasks = plan_json["tasks"].as_array().unwrap();
    let remote = tasks.iter().filter(|task| task["processor"] != tasks[0]["processor"]).count();
    assert_close(number(&plan_json["simulated_s"]), 1.0 + 2.0 * remote as f64 + 2.0, 0.01);

    // At best, 20 tasks are sent away while 40 run at home.
    let best = number(&plan(&graph, hosts, "best").json()["simulated_s"]);
    assert!((41.0..=45.0).contains(&best), "{best}");
    let apart = plan(&graph, &format!("{hosts}\ncontention = false"), "heft");
    assert_eq!((apart.stderr.as_str(), &apart.json()["simulated_s"]), ("", &Value::Null));
}

#[test]
fn the_text_and_the_chart_explain_too() {
    let folder = TempDir::new().unwrap();
    let graph = file(&folder, "g.dot", &format!("digraph {{ {DIAMOND} }}"));
    let svg = folder.path().join("plan.svg");
    let text = gridsched!("plan", graph, "--speeds", "1,1", "--svg", svg).stdout;
    let svg = std::fs::read_to_string(svg).unwrap();
    let drawing = roxmltree::Document::parse(&svg).unwrap();
    let drawn: String = drawing.descendants().filter_map(|node| node.text()).collect();
    for phrase in ["critical path, 12 s: split -> m1 -> join", "no number of hosts gets below 12 s"]
    {
        assert!(text.contains(phrase) && drawn.contains(phrase), "{phrase}\n{text}");
    }
    assert!(text.contains("slack (s)") && drawn.contains("m2 (slack 5 s)"));
}
