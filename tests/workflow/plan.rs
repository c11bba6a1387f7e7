//! `gridsched plan`.

use std::fmt::Write;
use std::path::PathBuf;

use gridsched_tests::{assert_close, data, gridsched};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::case::topcuoglu;

pub(crate) fn file(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

pub(crate) fn number(value: &Value) -> f64 {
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
fn a_plan_that_was_written_can_be_given_back() {
    let folder = TempDir::new().unwrap();
    let graph =
        file(&folder, "g.dot", r#"digraph { "=a" [size=2] b [size=8] c [size=4] "=a" -> b }"#);
    let written = gridsched!("plan", graph, "--speeds", "1,2", "--csv").stdout;
    let follow = |plan: &str| {
        let plan = file(&folder, "plan.csv", plan);
        gridsched!("plan", graph, "--speeds", "1,2", "--given", plan, "--json")
    };
    assert_eq!(follow(&written).json()["makespan_s"], 5.0);
    // `b` is listed before its parent, and the times say nothing but the order.
    let by_hand = "ID;Processor;start_s\nb;0;0\nc;1;0\n=a;1;1\n";
    assert_eq!(follow(by_hand).json()["makespan_s"], 2.0 + 1.0 + 8.0);
    for (plan, phrase) in [
        (by_hand.replace("b;0", "b;2"), "plan.csv:2:1"),
        (by_hand.replace("c;", "d;"), "no task `d`"),
        (by_hand.replace("c;", "b;"), "`b` has two rows"),
        (by_hand.replace("c;1;0\n", ""), "no row for task `c`"),
        (written.replace(",1\n", ",2\n"), "version `2`"),
    ] {
        follow(&plan).assert_refused(&[phrase]);
    }
}

#[test]
fn times_by_rule_join_a_labelled_graph_on_any_speeds() {
    let folder = TempDir::new().unwrap();
    let graph = r#"digraph { 0[label="merge"] 1[label="map\nsample: p"] 2[label="map\nsample: q"] {1 2} -> 0 }"#;
    let graph = file(&folder, "dag.dot", graph);
    let by_rule = "rule,seconds\nmerge,20\nmap,70\n";
    for (table, speeds, want, warning) in [
        (by_rule, "1,1", 90.0, ""),
        (by_rule, "2", 80.0, ""),
        ("task,seconds\nmerge,20\nmap,70\nmap sample: q,100\n", "1,1", 120.0, ""),
        ("rule,seconds,max_rss\nmerge,20,1\nmap,70,1\n", "1,1", 90.0, "`max_rss`"),
        ("rule,seconds\nmerge,20\nmap,70\nplot,1\n", "1,1", 90.0, "`plot`"),
    ] {
        let costs = file(&folder, "t.csv", table);
        let output = gridsched!("plan", graph, "--costs", costs, "--speeds", speeds, "--json");
        assert_eq!(output.json()["makespan_s"], want, "{table}");
        assert_eq!(output.json()["tasks"][1]["name"], "map sample: p");
        assert!(output.stderr.contains(warning) && output.stderr.is_empty() == warning.is_empty());
    }
    let wide = file(&folder, "t.csv", "task,fast,slow,total\nmerge,1,2,3\nmap,1,2,3\n");
    let output = gridsched!("plan", graph, "--costs", wide, "--json");
    assert_eq!(output.json()["processors"], json!(["p0", "p1"]));
    assert!(output.stderr.contains("`total`"));
    gridsched!("plan", graph, "--costs", wide, "--speeds", "1,1").assert_refused(&["one column"]);
    let short = file(&folder, "t.csv", "rule,seconds\nmerge,20\n");
    gridsched!("plan", graph, "--costs", short, "--speeds", "1")
        .assert_refused(&["its type `map`"]);
}

#[test]
fn needs_come_from_every_format_that_has_them() {
    let folder = TempDir::new().unwrap();
    let host = "[platform]\nclusters = [{ nodes = 1, cores = 4, memory = '50GB' }]";
    let host = file(&folder, "host.toml", host);
    let two = |task: &str| [task.replace('#', "a"), task.replace('#', "b")];
    let new = |needs: &str| {
        let runs = two(&format!(r##"{{"id": "#", "runtimeInSeconds": 100, {needs}}}"##)).join(",");
        let specification = r#""specification": {"tasks": [{"id": "a"}, {"id": "b"}]}"#;
        format!(r#"{{"workflow": {{{specification}, "execution": {{"tasks": [{runs}]}}}}}}"#)
    };
    let old = |needs: &str| {
        let tasks = two(&format!(r##"{{"name": "#", "runtime": 100, {needs}}}"##)).join(",");
        format!(r#"{{"workflow": {{"tasks": [{tasks}]}}}}"#)
    };
    let dax = |key: &str, value: &str| {
        let job = format!("<job id='#' runtime='100'><profile key='{key}'>{value}</profile></job>");
        format!("<adag>{}</adag>", two(&job).concat())
    };
    let dot = |needs: &str| format!("digraph {{ node [size=100 {needs}] a b }}");
    let plan = |text: &str, heuristic: &str| {
        let workflow = file(&folder, "w", text);
        gridsched!("plan", workflow, "--platform", host, "--heuristic", heuristic, "--json")
    };
    for text in [
        new(r#""coreCount": 4"#),
        new(r#""memoryInBytes": 30e9"#),
        old(r#""cores": 2.5"#),
        old(r#""memory": 30e6"#),
        dax("cores", "3"),
        dax("request_memory", "30000"),
        dot("cores=3"),
        dot(r#"memory="30GB""#),
    ] {
        assert_eq!(plan(&text, "best").json()["makespan_s"], 200.0, "{text}");
    }
    assert_eq!(plan(&dot("cores=2"), "heft").json()["makespan_s"], 100.0);
    plan(&dot("cores=2"), "etf").assert_refused(&["`etf` cannot honour needs"]);
    plan(&dot("cores=8"), "best").assert_refused(&["`a` needs 8 cores", "more than 4 cores"]);
    plan(&dax("gpus", "1"), "best").assert_refused(&["`a` needs 1 gpu, and no host has any"]);
    let on_speeds = gridsched!("plan", file(&folder, "w", &dot("cores=2")), "--speeds", "1,1");
    assert!(on_speeds.stderr.contains("`a` needs several cores"), "{on_speeds:?}");
}

#[test]
fn best_keeps_heavy_edges_on_one_processor() {
    let folder = TempDir::new().unwrap();
    let joined = |groups: usize, maps: usize, bytes: u32| {
        let edge = |map: usize| format!("m{map} -> r{} [size={bytes}]\n", map % groups);
        format!("digraph {{ node [size=1] {} }}", (0..groups * maps).map(edge).collect::<String>())
    };
    // A single transfer takes longer than all the work, so each group must stay together.
    for (graph, speeds, want) in
        [(joined(1, 100, 200), "1,1,1,1", 101.0), (joined(8, 32, 300), "1,1,1,1,1,1,1,1", 33.0)]
    {
        let graph = file(&folder, "g.dot", &graph);
        let plan = gridsched!("plan", graph, "--speeds", speeds, "--bandwidth", "1", "--json");
        assert_eq!(plan.json()["makespan_s"], want);
    }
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
    assert!(mean <= 0.986, "{mean}");
}
