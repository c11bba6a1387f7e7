use std::collections::BTreeMap;

use super::*;
use crate::{Scenario, presets};

const ONE_WORKER: &str = r#"version = 1
kind = "load-sharing"
policies = ["ss"]
platform.clusters = [{ nodes = 1 }]
platform.lan = { latency = 0, bandwidth = "1Gb/s" }
workload = { tasks = 5, bytes_per_task = 0 }
"#;
const CHAIN: &str = "digraph { a [size=4]; b [size=6]; a -> b }";
const LOG: &str = "task,start,time,worker\na,0,4,w1\nb,0,9,w2\nc,4,7,w1\n";
const BENCHMARK: &str = "s\th:m:s\n3\t0:00:03\n";
const PLATFORM: &str = r#"<platform version="4.1"><zone id="z" routing="Full">
<host id="a" speed="1f" speed_file="a/speed.profile"/>
<host id="b" speed="1f" speed_file="b/speed.profile"/>
<link id="l" bandwidth="1GBps" latency="0s"/>
<route src="a" dst="b"><link_ctn id="l"/></route></zone></platform>"#;

fn project(text: &str) -> Project {
    Project { name: "mine".to_owned(), text: text.to_owned(), ..Project::default() }
}

fn naming(path: &str) -> String {
    ONE_WORKER.replace("tasks = 5", &format!("file = {path:?}"))
}

fn open_as(present: &Project, files: &[(&str, &str)], wanted: Option<Use>) -> Opened {
    let files = files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned()));
    open(files.collect(), present, wanted).unwrap()
}

fn opened(present: &Project, files: &[(&str, &str)]) -> Project {
    let mut opened = open_as(present, files, None);
    assert_eq!(opened.unused, []);
    opened.projects.remove(0)
}

/// Loads its ZIP file, whose paths have to be exact.
fn load(project: &Project) -> Result<Scenario, Diagnostic> {
    let Project { text, files, .. } = project.clone().portable()?;
    Scenario::load(&Source::new("s.toml", text), &[], &BTreeMap::from_iter(files))
}

fn makespan_s(project: &Project) -> f64 {
    load(project).unwrap().run(&|_, _| {}).results[0].mean("makespan_s").unwrap().round()
}

fn names(project: &Project) -> Vec<&str> {
    project.files.iter().map(|(name, _)| name.as_str()).collect()
}

#[test]
fn every_preset_takes_every_kind_of_input() {
    let inputs: [&[(&str, &str)]; 4] = [
        &[("chain.dot", CHAIN)],
        &[("times.txt", "task\tseconds\nx\t3\ny\t4\n")],
        &[("jobs.csv", "submit,work,due_in\n0,8,10\n")],
        &[("lab.xml", PLATFORM), ("a/speed.profile", "0 1"), ("b/speed.profile", "0 0.5")],
    ];
    let mut faults = Vec::new();
    for (preset, files) in presets().flat_map(|preset| inputs.map(|files| (preset, files))) {
        let Opened { projects, unused, .. } = open_as(&project(preset.text), files, None);
        let outcome = projects.first().map(|it| (load(it).err(), it.files.len()));
        // Two hosts are too few for the copies that some presets start, or for their tasks' times.
        let needs_more = preset.text.contains("kind = \"replication\"")
            || ["workflow-classic", "workflow-recovery"].contains(&preset.name);
        let is_too_small = files.len() > 1 && needs_more;
        if outcome != Some((None, files.len())) && !(is_too_small && unused.is_empty()) {
            let fault = outcome.and_then(|it| it.0).map(|it| it.to_string());
            faults.push(format!("{} on {}: {fault:?} {unused:?}", files[0].0, preset.name));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_workflow_gets_three_policies_unless_the_user_chose_some() {
    let labels = |text: &str| {
        let scenario = load(&opened(&project(text), &[("montage.json", CHAIN)])).unwrap();
        scenario.labels().collect::<Vec<_>>().join(" ")
    };
    presets()
        .for_each(|preset| assert_eq!(labels(preset.text), "best heft fcfs", "{}", preset.name));
    let own =
        "version = 1\nkind = 'workflow'\npolicies = ['etf']\nplatform.clusters = [{ nodes = 1 }]";
    assert_eq!(labels(own), "etf");
}

#[test]
fn what_is_no_input_opens_nothing() {
    let quoting = format!("Run this:\n\n{ONE_WORKER}");
    for (name, text, why) in [
        ("a.toml", "", "is empty"),
        ("Cargo.toml", "[package]\nname = 'a'\nversion = 1", "is not a scenario"),
        ("uv.lock", "version = 1\n[[package]]\nname = 'a'", "not a file that gridsched reads"),
        ("package.json", r#"{"name": "a"}"#, "package.json:1:"),
        ("notes.txt", &quoting, "notes.txt:"),
        ("README", "seconds\n1\n", "for people"),
        ("speed.profile", "0 1\n", "no platform names it"),
    ] {
        let Opened { projects, unused, .. } = open_as(&project(ONE_WORKER), &[(name, text)], None);
        assert!(projects.is_empty() && unused[0].1.contains(why), "{name}: {unused:?}");
    }
}

#[test]
fn a_faulty_scenario_opens_to_be_mended() {
    for text in [ONE_WORKER.replace("kind", "knid"), format!("{ONE_WORKER}oops")] {
        assert_eq!(opened(&project(""), &[("a.toml", &text)]).text, text);
    }
}

#[test]
fn a_file_takes_the_place_of_its_namesake_or_else_of_the_one_in_use() {
    let waiting = project(&naming("data/t.csv"));
    let first = open_as(&waiting, &[("data/t.csv", "seconds\n3\n")], None);
    assert!(first.completes);
    let second = open_as(&first.projects[0], &[("t.csv", "seconds\n4\n")], None);
    assert!(!second.completes);
    assert_eq!((makespan_s(&second.projects[0]), &second.projects[0].text), (4.0, &waiting.text));
    let third = opened(&second.projects[0], &[("u.csv", "seconds\n5\n")]);
    assert_eq!((makespan_s(&third), &*third.name, names(&third)), (5.0, "u", vec!["u.csv"]));
}

#[test]
fn a_file_that_could_be_either_of_two_is_taken_for_neither() {
    let lab = opened(&project(ONE_WORKER), &[("lab.xml", PLATFORM)]);
    let Opened { projects, unused, .. } = open_as(&lab, &[("speed.profile", "0 1")], None);
    assert!(projects.is_empty());
    assert!(unused[0].1.starts_with("speed.profile could be a/speed.profile or b/speed.profile"));
    let half = opened(&lab, &[("a/speed.profile", "0 1")]);
    assert!(load(&half).err().unwrap().message.contains("b/speed.profile"));
}

#[test]
fn each_scenario_of_a_folder_reads_the_files_beside_it() {
    let text = naming("t.csv");
    let files = [
        ("a/s.toml", &*text),
        ("b/s.toml", &text),
        ("a/t.csv", "seconds\n3"),
        ("b/t.csv", "seconds\n7"),
    ];
    let projects = open_as(&project(""), &files, None).projects;
    assert_eq!(projects.iter().map(makespan_s).collect::<Vec<_>>(), [3.0, 7.0]);
}

#[test]
fn a_zip_file_has_no_path_outside_its_folder() {
    for path in ["../data/x.csv", "../../x.csv", "/home/me/x.csv", r"C:\data\x.csv", "./x.csv"] {
        let sent = opened(&project(&naming(path)), &[("x.csv", "seconds\n3\n")]);
        assert_eq!(makespan_s(&sent), 3.0);
        let (name, _) = &sent.portable().unwrap().files[0];
        assert!(!name.contains("..") && !name.starts_with('/') && !name.contains(':'), "{name}");
    }
}

#[test]
fn a_log_is_replayed_and_kept_or_else_used_as_run_times() {
    let (present, files) = (project(ONE_WORKER), [("run.csv", LOG), ("again.csv", LOG)]);
    let replay = opened(&present, &files);
    assert_eq!(
        (makespan_s(&replay), &replay.logs[..]),
        (11.0, &["run.csv", "again.csv"].map(String::from)[..])
    );
    assert_eq!(replay.names_in_use().len(), 3);
    assert_eq!(makespan_s(&open_as(&present, &files[..1], Some(Use::Input)).projects[0]), 20.0);
    let times = open_as(&present, &[("t.csv", "seconds\n3\n")], Some(Use::Replay));
    assert_eq!(times.projects[0].logs, ["t.csv"]);
}

#[test]
fn an_exported_replay_opens_with_its_logs_but_takes_no_other() {
    let other = LOG.replace("b,0,9", "b,0,8");
    let replay = opened(&project(""), &[("run.csv", LOG), ("again.csv", &other)]);
    let Project { text, files, .. } = replay.clone().portable().unwrap();
    let mut files = Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text)));
    files.push(("renamed.toml", &text));
    assert_eq!(opened(&project(""), &files).logs, replay.logs);
    files.retain(|(name, _)| *name != "run.csv");
    assert!(open_as(&project(""), &files, None).projects[0].logs.is_empty());
}

#[test]
fn an_exported_replay_of_bare_run_times_keeps_its_settings() {
    let times = [("t.csv", "seconds\n3\n4\n")];
    let mut replay = open_as(&project(ONE_WORKER), &times, Some(Use::Replay)).projects.remove(0);
    replay.reading = Some(Reading { workers: Some(4), ..Reading::default() });
    replay.goal =
        serde_json::from_str(r#"{"deadline": "5s", "confidence": "90%", "vary": "workers=1..4"}"#)
            .ok();
    let Project { text, files, .. } = replay.clone().portable().unwrap();
    let mut files = Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text)));
    files.push(("t.toml", &text));
    let Project { logs, reading, goal, .. } = opened(&project(""), &files);
    assert_eq!((logs, reading, goal.is_some()), (replay.logs, replay.reading, true));
}

#[test]
fn run_times_for_a_graph_without_any_are_seconds() {
    let graph = opened(&project(ONE_WORKER), &[("chain.dot", "digraph { a -> b }")]);
    // Both go to the fastest node, of speed 2.
    assert_eq!(makespan_s(&opened(&graph, &[("t.csv", "task,seconds\na,8\nb,12\n")])), 10.0);
}

#[test]
fn a_folder_of_benchmarks_is_one_log() {
    let jobs = [("runs/map.tsv", BENCHMARK), ("runs/merge.tsv", BENCHMARK)];
    let replay = opened(&project(ONE_WORKER), &jobs);
    assert_eq!(replay.logs, ["runs"]);
    let dag = r#"digraph snakemake_dag { 0[label="merge"]; 1[label="map"]; 1 -> 0 }"#;
    let chain = opened(&replay, &[("dag.dot", dag)]);
    assert_eq!((makespan_s(&chain), &chain.logs), (6.0, &replay.logs));
    assert!(chain.names_in_use().contains("dag.dot"));
    let text = naming("runs");
    assert_eq!(makespan_s(&opened(&project(""), &[jobs[0], jobs[1], ("s.toml", &text)])), 6.0);
}

#[test]
fn reports_on_different_tests_are_one_run() {
    let report = |name| format!(r#"<testsuite><testcase name="{name}" time="3"/></testsuite>"#);
    let (a, b) = (report("a"), report("b"));
    let logs = |files: &[(&str, &str)]| opened(&project(ONE_WORKER), files).logs;
    assert_eq!(logs(&[("out/a.xml", &a), ("out/b.xml", &b)]), ["out"]);
    assert_eq!(logs(&[("a.xml", &a), ("b.xml", &b)]), ["reports"]);
    assert_eq!(logs(&[("monday.xml", &a), ("tuesday.xml", &a)]), ["monday.xml", "tuesday.xml"]);
}

#[test]
fn a_cost_table_brings_its_processors() {
    let costs = ("costs.csv", "task,p0,p1\na,1,9\nb,2,9\n");
    assert_eq!(makespan_s(&opened(&project(ONE_WORKER), &[costs, ("chain.dot", CHAIN)])), 3.0);
}
