//! `gridsched plan`.

use std::fmt::Write;
use std::path::PathBuf;

use gridsched_tests::{assert_close, data, gridsched};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::case::topcuoglu;

fn file(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The classic example as DOT, and the rows of its table.
fn classic(folder: &TempDir) -> (PathBuf, Vec<String>) {
    let case = topcuoglu();
    let nodes: String = (1..=10).map(|task| format!("t{task};")).collect();
    let edges: String = case
        .edges
        .iter()
        .map(|e| format!("t{}->t{}[size={}]", e.from + 1, e.to + 1, e.bytes))
        .collect();
    let rows =
        (1..).zip(&case.table).map(|(task, w)| format!("t{task},{},{},{}", w[0], w[1], w[2]));
    (file(folder, "t.dot", &format!("digraph {{ {nodes} {edges} }}")), rows.collect())
}

#[test]
fn a_table_of_costs_is_read_in_any_layout() {
    let folder = TempDir::new().unwrap();
    let (graph, rows) = classic(&folder);
    let with_ids = rows.join("\n");
    let reversed = rows.iter().rev().cloned().collect::<Vec<_>>().join("\r\n");
    let bare = rows.iter().map(|row| row.split_once(',').unwrap().1).collect::<Vec<_>>().join("\n");
    let ids_last = rows.iter().map(|row| row.split_once(',').unwrap());
    let ids_last: String = ids_last.map(|(id, times)| format!("{times},{id}\n")).collect();
    for table in [
        format!("p0,p1,p2,Task\n{ids_last}"),
        format!("task,p0,p1,p2\n{with_ids}"),
        format!("\u{feff}Run times\r\n\r\nID,0,1,2\r\n{reversed}").replace(',', ";"),
        format!("P1,P2,P3\n{bare}"),
        with_ids,
        bare,
    ] {
        let costs = file(&folder, "t.csv", &table);
        let output = gridsched!(
            "plan",
            graph,
            "--costs",
            costs,
            "--bandwidth",
            "1",
            "--heuristic",
            "heft",
            "--json"
        );
        let plan = output.json();
        assert_eq!((number(&plan["makespan_s"]), number(&plan["lower_bound_s"])), (80.0, 41.0));
        assert_eq!(
            plan["tasks"][0],
            json!({"id": "t1", "processor": 2, "start_s": 0.0, "end_s": 9.0})
        );
        assert_eq!(output.stderr, "");
    }
}

#[test]
fn bad_arguments_and_tables_are_refused() {
    let folder = TempDir::new().unwrap();
    let (graph, rows) = classic(&folder);
    for (table, phrase) in [
        (rows[1..].join("\n"), "no row for task `t1`"),
        (rows.join("\n") + "\nt3,1,1,1", "task `t3` has two rows"),
        (rows.join("\n") + "\nt11,1,1,1", "no task `t11`"),
        (rows.join("\n").replace("14,", "-14,"), "cannot be negative"),
        (String::new(), "no run times"),
    ] {
        gridsched!("plan", graph, "--costs", file(&folder, "t.csv", &table))
            .assert_refused(&[phrase, "t.csv"]);
    }
    gridsched!("plan", graph).assert_refused(&["--speeds"]);
    gridsched!("plan", graph, "--speeds", "1,0").assert_refused(&["must be positive"]);
    gridsched!("plan", graph, "--speeds", "1", "--heuristic", "hefty")
        .assert_refused(&["did you mean `heft`"]);
    gridsched!("plan", graph, "--speeds", "1", "--bandwidth", "5MB")
        .assert_refused(&["not a unit"]);
}

#[test]
fn a_plan_on_a_platform_comes_as_csv_and_svg() {
    let folder = TempDir::new().unwrap();
    let graph = file(
        &folder,
        "g.dot",
        r#"digraph { a [size=2] "=<b>" [size=8] c [size=3] a -> {"=<b>" c} [size=100] }"#,
    );
    let text = "[platform]\nlan = { latency = 0.25, bandwidth = 200 }\nclusters = [{ name = 'n', speed = [1, 2] }]";
    let (platform, svg) = (file(&folder, "p.toml", text), folder.path().join("plan.svg"));
    let output = gridsched!(
        "plan",
        graph,
        "--platform",
        platform,
        "--heuristic",
        "heft",
        "--svg",
        svg,
        "--csv"
    );
    let want = "id,processor,start_s,end_s,processor_name,version\na,1,0.0,1.0,n-1,1\n'=<b>,1,1.0,5.0,n-1,1\nc,0,1.75,4.75,n-0,1\n";
    assert_eq!(output.stdout, want, "{}", output.stderr);
    let svg = std::fs::read_to_string(svg).unwrap();
    let drawing = roxmltree::Document::parse(&svg).unwrap();
    assert!(drawing.descendants().filter_map(|node| node.text()).any(|text| text.contains("=<b>")));
}

#[test]
fn a_chain_of_100_000_tasks_overflows_no_stack() {
    let folder = TempDir::new().unwrap();
    let mut chain = "digraph { node [size=1] t0".to_owned();
    (1..100_000).for_each(|task| write!(chain, "->t{task}").unwrap());
    let graph = file(&folder, "chain.dot", &format!("{chain} }}"));
    let output = gridsched!("plan", graph, "--speeds", "1,2");
    assert!(output.stdout.contains("makespan 50000 s, 0.00% above"), "{output:?}");
    let ring = file(&folder, "ring.dot", &format!("{chain}->t0 }}"));
    gridsched!("plan", ring, "--speeds", "1")
        .assert_refused(&["cycle: t0 -> t1 -> t2", "(99960 more) -> t0"]);
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn critical_paths_match_the_trailers_of_stg_files() {
    for (name, length) in [("robot.stg", 569.0), ("sparse.stg", 122.0)] {
        let speeds = ["1"; 100].join(",");
        let plan =
            gridsched!("plan", data("workflows").join(name), "--speeds", speeds, "--json").json();
        assert_eq!((number(&plan["makespan_s"]), number(&plan["lower_bound_s"])), (length, length));
    }
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn heft_matches_saga_and_best_beats_all_of_it() {
    let reference: Value =
        serde_json::from_str(include_str!("../vectors/dag-reference.json")).unwrap();
    let cases = reference["cases"].as_array().unwrap();
    let mut product = 1.0;
    for case in cases {
        let platform = &reference["platforms"][case["platform"].as_str().unwrap()];
        let (speeds, bandwidth) =
            (platform["speeds"].to_string(), platform["bandwidth"].to_string());
        let (speeds, path) = (
            speeds.trim_matches(['[', ']']),
            data("workflows").join(case["file"].as_str().unwrap()),
        );
        let plan = |name: &str| {
            gridsched!(
                "plan",
                path,
                "--speeds",
                speeds,
                "--bandwidth",
                bandwidth,
                "--heuristic",
                name,
                "--json"
            )
            .json()
        };
        let (heft, best) = (plan("heft"), plan("best"));
        assert_close(number(&heft["makespan_s"]), number(&case["heft"]), 1e-4);
        assert_close(number(&heft["lower_bound_s"]), number(&case["lower_bound"]), 1e-6);
        let ratio = number(&best["makespan_s"]) / number(&case["best"]);
        assert!(ratio <= 1.002, "{case}: {ratio}");
        product *= ratio;
    }
    let mean = libm::pow(product, 1.0 / cases.len() as f64);
    assert!(mean <= 0.99, "{mean}");
}
