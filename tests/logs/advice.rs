//! Advice on logs and scenarios.

use gridsched::advise::{Advice, advise};
use gridsched_tests::{assert_close, gridsched};
use serde_json::{Value, json};

use crate::{Pool, by_name, path, spread};

fn ask(input: &str, mut question: Value) -> Result<Advice, String> {
    question["input"] = "input".into();
    let question = serde_json::from_value(question).unwrap();
    advise(&question, &by_name(&[("input", input)]), &|_, _| {}).map_err(|fault| fault.to_string())
}

fn share(advice: &Advice, on: &str) -> f64 {
    advice.time_spent.iter().find(|share| share.on.contains(on)).unwrap().fraction
}

/// Ten workers and 1,200 tasks of a second.
const EVEN: &str = r#"
    version = 1
    kind = "load-sharing"
    policies = ["ss"]
    platform = { lan = { bandwidth = 1 }, clusters = [{ nodes = 10 }] }
    workload = { tasks = 1200, bytes_per_task = 0 }
"#;

#[test]
fn a_second_log_shows_whether_larger_chunks_gain() {
    let (works, pool) = (spread(800, 0.05, 0.15, 1), Pool { parallel_s: 0.3, ..Pool::of(4) });
    let (log, before_s) = pool.run(&works);
    let alone = ask(&log, json!({})).unwrap();
    assert_close(share(&alone, "starting"), 0.75, 0.05);
    assert_eq!((alone.causes[0].kind, &*alone.best.setting), ("dispatch", "chunksize=1"));

    let with = |other: Pool| {
        let question = serde_json::from_value(json!({"input": "a", "more_logs": ["b"]})).unwrap();
        advise(&question, &by_name(&[("a", &log), ("b", &other.run(&works).0)]), &|_, _| {})
            .unwrap()
            .best
    };
    let best = with(Pool { chunk: 4, ..pool.clone() });
    let chunk = best.params["chunk"].as_u64().unwrap() as usize;
    assert_eq!(
        best.paste,
        Some(format!("results = pool.map(function, items, chunksize={chunk})\n"))
    );
    let gain = 1.0 - Pool { chunk, ..pool.clone() }.run(&works).1 / before_s;
    assert!(gain > 0.7 && (gain - best.gain.unwrap()).abs() < 0.03, "{gain} {best:?}");
    // Here the gap is for each task's data.
    assert!(with(Pool { chunk: 4, parallel_s: 1.25, ..pool }).params.is_empty());
}

#[test]
fn gaps_as_short_as_a_round_trip_get_chunks_with_no_promise() {
    let pool = Pool { parallel_s: 2e-4, ..Pool::of(4) };
    let best = ask(&pool.run(&spread(2000, 2e-5, 6e-5, 1)).0, json!({})).unwrap().best;
    assert!(best.params["chunk"].as_u64() > Some(16) && best.gain.is_none(), "{best:?}");
}

#[test]
fn a_long_task_that_came_last_goes_first() {
    let works = [vec![1.0; 60], vec![20.0]].concat();
    let advice = ask(&Pool::of(4).run(&works).0, json!({})).unwrap();
    // From 15 + 20 s to 20 s.
    let ([low, high], gain) = (advice.best.gain_range.unwrap(), 1.0 - 20.0 / 35.0);
    assert!(
        advice.best.setting.ends_with("longest first") && low < gain && gain < high + 1e-9,
        "{:?}",
        advice.best
    );
    assert_eq!(advice.order[0][0], "60");
    assert_eq!((advice.causes[0].kind, advice.causes[0].subject.as_deref()), ("order", Some("60")));
    assert_close(advice.causes[0].seconds, 15.0, 1e-6);
    assert!(advice.sentences.concat().contains("split `60`"));
}

#[test]
fn the_map_knows_its_own_log() {
    let log = Pool::of(4).run(&spread(200, 0.9, 1.1, 2)).0;
    let log = log.replace("outcome\n", "outcome,scheduler\n").replace("ok\n", "ok,gridsched.map\n");
    let advice = ask(&log, json!({})).unwrap();
    assert!(advice.verdict.starts_with("Keep `gridsched.map`"), "{}", advice.verdict);
    assert!(advice.fit.unwrap().scenario.contains("equal_workers = true"));
}

#[test]
fn repeated_runs_widen_the_range_by_their_spread() {
    let works = [vec![1.0; 60], vec![20.0]].concat();
    let [first, slower] =
        [1.0, 1.2].map(|by| Pool::of(4).run(&Vec::from_iter(works.iter().map(|it| by * it))).0);
    let low = |more: &[&str]| {
        let question = serde_json::from_value(json!({"input": "a", "more_logs": more})).unwrap();
        let advice = advise(&question, &by_name(&[("a", &first), ("b", &slower)]), &|_, _| {});
        advice.unwrap().best.gain_range.unwrap()[0]
    };
    assert_close(1.0 - low(&["b"]), 1.2 * (1.0 - low(&[])), 1e-6);
}

#[test]
fn a_good_run_is_left_alone() {
    let advice = ask(&Pool::of(4).run(&spread(800, 0.9, 1.1, 2)).0, json!({})).unwrap();
    assert_eq!((advice.best.policy.as_str(), advice.best.gain), ("ss", Some(0.0)));
    assert!(advice.sentences.concat().contains("Keep `chunksize=1`"));
}

#[test]
fn a_test_suite_gets_shards() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("shards.csv");
    let answer =
        gridsched!("advise", path("cases/junit.xml"), "--workers", "2", "--out", out, "--json");
    assert_eq!(answer.json()["best"]["setting"], "2 shards");
    // Tests 0 and 1 take 30 s, and the other three 20 s.
    let table = std::fs::read_to_string(out).unwrap();
    let shards: Vec<_> = (0..5)
        .map(|test| &table.lines().find(|row| row.contains(&format!("m{test}"))).unwrap()[..1])
        .collect();
    assert!(shards == ["1", "1", "2", "2", "2"] || shards == ["2", "2", "1", "1", "1"], "{table}");
}

#[test]
fn a_scenario_gets_a_better_policy_than_its_own() {
    let advice = ask(EVEN, json!({"set": ["dispatch.cost=1"]})).unwrap();
    // 120 chunks of 1 + 1 s on each worker, against one of 1 + 120 s.
    assert_eq!(advice.alternatives[0].estimate.mean, Some(240.0));
    assert_eq!(advice.best.estimate.mean, Some(121.0));
    assert_close(advice.best.gain.unwrap(), 119.0 / 240.0, 1e-9);
}

#[test]
fn the_least_value_that_is_on_time_comes_with_its_cost() {
    let question =
        json!({"vary": "platform.clusters.0.nodes=16,8..15", "deadline": "100s", "price": 3.0});
    let least = serde_json::to_value(ask(EVEN, question).unwrap().least).unwrap();
    assert_eq!((&least["key"], &least["value"]), (&json!("platform.clusters.0.nodes"), &json!(12)));
    assert_eq!(least["on_time"], 1.0);
    assert_close(least["node_hours"].as_f64().unwrap(), 1200.0 / 3600.0, 1e-9);
    assert_close(least["cost"].as_f64().unwrap(), 1.0, 1e-9);
}

#[test]
fn more_confidence_needs_more() {
    // An exponential task of mean 1 is done by 3 s with chance 1 - exp(-3 speed): 53% at a speed
    // of 0.25, 78% at 0.5, 95% at 1 and 99.8% at 2.
    let task = "version = 1\nkind = 'replication'\npolicies = ['single']\n\
        platform.clusters = [{ nodes = 1 }]\nworkload = { mean_work = 1 }";
    let least = |confidence| {
        let vary = "platform.clusters.0.speed=0.25..4:x2";
        let advice = ask(task, json!({"vary": vary, "deadline": "3", "confidence": confidence}));
        advice.unwrap().least.unwrap().found.value
    };
    assert_eq!([least("65%"), least("88%"), least("98%")], [json!(0.5), json!(1), json!(2)]);
}

#[test]
fn when_no_value_is_on_time_the_reason_is_given() {
    let why = |input: &str, vary: &str| {
        let advice = ask(input, json!({"vary": vary, "deadline": "10s"})).unwrap();
        assert_eq!(advice.least, None);
        advice.sentences.concat()
    };
    assert!(why(EVEN, "workers=1..8").contains("try greater values"));
    assert!(why("seconds\n1\n1\n30\n", "workers=1..8").contains("is not the limit"));
}

#[test]
fn the_search_stops_once_workers_outnumber_tasks() {
    // Three tasks: 4 workers are no slower than 8, so nothing above 8 is tried.
    let question = json!({"vary": "workers=1..1000000:x2", "deadline": "10s"});
    let advice = ask("seconds\n1\n1\n30\n", question).unwrap();
    assert_eq!(advice.tried.last().unwrap().value, 8);
    let answer = advice.sentences.last().unwrap();
    assert!(answer.contains("Values above 8 were not tried"), "{answer}");
    assert!(!answer.contains("try greater"), "{answer}");

    // The first value that is enough is still tried, however far above the tasks it lies.
    let question = json!({"vary": "workers=1,500,1000,2000", "deadline": "45s"});
    let advice = ask("seconds\n30\n30\n30\n", question).unwrap();
    assert_eq!(advice.least.unwrap().found.value, 500);
}

#[test]
fn a_snakemake_workflow_is_told_of_the_scheduler() {
    let dag = "digraph { 0[label=short]; 1[label=brief]; 2[label=head]; 3[label=tail]; 2 -> 3 }";
    let benchmark = |(rule, seconds)| format!("==> {rule}.tsv <==\ns\th:m:s\n{seconds}\t0:00:00\n");
    let log = [("short", 10), ("brief", 10), ("head", 10), ("tail", 30)].map(benchmark).concat();
    let question =
        serde_json::from_value(json!({"input": "log", "dag": "dag", "workers": 2})).unwrap();
    let advice = advise(&question, &by_name(&[("log", &log), ("dag", dag)]), &|_, _| {}).unwrap();
    // From 10 + 40 s to 40 s. Benchmarks have no start times, so that is no promise.
    let means = Vec::from_iter(advice.alternatives.iter().map(|it| it.estimate.mean));
    assert_eq!((means, advice.best.gain), (vec![Some(50.0), Some(40.0)], None));
    assert_eq!(advice.best.paste.as_deref(), Some("scheduler: gridsched\n"));
}

#[test]
fn options_that_do_not_fit_are_refused() {
    for (question, phrase) in [
        (json!({"vary": "workers=1..4"}), "--vary needs --deadline"),
        (json!({"deadline": "soon"}), "--deadline: `soon` is not a time"),
        (json!({"deadline": "1", "confidence": "100%"}), "at most 99.9%"),
        (json!({"deadline": "1", "vary": "workload.taks=1,2"}), "did you mean `tasks`?"),
        (json!({"workers": 3}), "--workers is for logs"),
    ] {
        let fault = ask(EVEN, question).unwrap_err();
        assert!(fault.contains(phrase), "{fault}");
    }
    gridsched!("advise", "load-sharin").assert_refused(&["did you mean `load-sharing`?"]);
}

#[test]
fn sizes_that_are_only_sometimes_on_time_are_not_all_tried() {
    // On any number of workers, the noise makes the long task late about half the time.
    let question = json!({"vary": "workers=1..2000", "deadline": "30s", "workers": 2});
    let advice = ask("seconds\n1\n1\n30\n", question).unwrap();
    assert_eq!(advice.least, None);
    assert!(advice.tried.len() < 40, "{}", advice.tried.len());
}

#[test]
fn bisection_finds_the_least_size_that_is_on_time_often_enough() {
    // A copy is done by 0.1 s with chance 1 - exp(-speed / 10): 95% at a speed of 30, and with 200
    // runs within three standard errors of that from 23 to 56.
    let task = "version = 1\nkind = 'replication'\npolicies = ['single']\n\
        platform.clusters = [{ nodes = 1 }]\nworkload = { mean_work = 1 }";
    let least = |vary: String| {
        let advice = ask(task, json!({"vary": vary, "deadline": "0.1"})).unwrap();
        advice.least.map(|least| least.found.value.as_u64().unwrap())
    };
    let found = least("platform.clusters.0.speed=1..500".to_owned()).unwrap();
    assert!((23..=56).contains(&found), "{found}");
    assert_eq!(least(format!("platform.clusters.0.speed={}", found - 1)), None);
}
