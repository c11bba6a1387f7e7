//! Fitting logs of independent tasks.

use gridsched::fit::Fit;
use gridsched::trace::Activity;
use gridsched_tests::{assert_close, gridsched, seeded};
use proptest::prelude::*;
use serde_json::json;

use crate::{Pool, path, spread, text, try_fit};

fn fit(log: &str) -> Fit {
    try_fit(json!({"logs": ["log"]}), &[("log", log)]).unwrap()
}

fn parameter(fit: &Fit, name: &str) -> f64 {
    fit.parameters[name].as_f64().unwrap()
}

#[test]
fn serial_and_parallel_costs_are_told_apart_and_predict_other_settings() {
    let works = spread(1200, 0.2, 1.8, 1);
    for (workers, serial_s, parallel_s) in
        [(8, 0.05, 0.0), (8, 0.0, 0.5), (8, 0.2, 0.0), (40, 0.0, 3.0)]
    {
        let pool = Pool { serial_s, parallel_s, ..Pool::of(workers) };
        let wider = Pool { speeds: vec![1.0; 2 * workers], ..pool.clone() };
        let runs = [&pool, &wider, &Pool { chunk: 5, ..pool.clone() }].map(|it| it.run(&works));
        let files = [("a", &*runs[0].0), ("b", &runs[1].0), ("c", &runs[2].0)];
        let fit = try_fit(json!({"logs": ["a"], "check": ["b", "c"]}), &files).unwrap();
        let margin = 0.05 * (serial_s + parallel_s);
        assert!(
            (parameter(&fit, "service_time_s") - serial_s).abs() < margin,
            "{:?}",
            fit.parameters
        );
        assert!(
            (parameter(&fit, "dispatch_cost_s") - parallel_s).abs() < margin,
            "{:?}",
            fit.parameters
        );
        for (run, (_, makespan_s)) in fit.runs.iter().zip(&runs) {
            assert_close(run.recorded_s.unwrap(), *makespan_s, 1e-6);
            // The replay counts the first dispatch, which a log does not show.
            assert_close(run.simulated_s.unwrap() - parallel_s, *makespan_s, 0.06);
        }
        assert_eq!(Vec::from_iter(fit.runs.iter().map(|it| it.fitted)), [true, false, false]);
    }
}

#[test]
fn a_checked_run_does_not_move_the_parameters() {
    let works = spread(200, 0.5, 1.5, 2);
    let [cheap, dear] =
        [0.1, 2.0].map(|parallel_s| Pool { parallel_s, ..Pool::of(4) }.run(&works).0);
    let files = [("cheap", &*cheap), ("dear", &dear)];
    let checked = try_fit(json!({"logs": ["cheap"], "check": ["dear"]}), &files).unwrap();
    assert_eq!(checked.parameters, fit(&cheap).parameters);
    assert_eq!(checked.runs[1].simulated_s, checked.runs[0].simulated_s);
    // 1.1 s for each task in place of 3 s.
    assert_close(checked.check_error.unwrap(), 1.0 - 1.1 / 3.0, 0.05);
    let both = try_fit(json!({"logs": ["cheap", "dear"]}), &files).unwrap();
    assert!(both.leave_one_out_error.unwrap() > 1.0);
}

#[test]
fn speeds_are_found_where_they_differ_and_only_there() {
    let works = spread(900, 0.5, 1.5, 3);
    let unequal = fit(&Pool { speeds: vec![2.0, 1.0, 0.5], ..Pool::of(3) }.run(&works).0);
    for (worker, speed) in [("w0", 1.0), ("w1", 0.5), ("w2", 0.25)] {
        assert_close(unequal.parameters["speeds"][worker].as_f64().unwrap(), speed, 0.08);
    }
    assert!(unequal.runs[0].error.unwrap().abs() < 0.01);
    let equal = fit(&Pool::of(30).run(&works).0);
    assert!(equal.parameters["speeds"].as_object().unwrap().values().all(|speed| speed == 1.0));

    // `b` gets the long type of task more often, and is no slower.
    let row = |n: usize| {
        let (kind, seconds) = if n % 10 < [2, 8][n % 2] { ("long", 50) } else { ("short", 5) };
        format!("{kind},{seconds},{}\n", ["a", "b"][n % 2])
    };
    let typed = fit(&format!("type,seconds,host\n{}", String::from_iter((0..100).map(row))));
    assert_eq!(typed.parameters["speeds"], json!({"a": 1.0, "b": 1.0}));
}

#[test]
fn the_size_of_chunks_is_seen_or_stated() {
    let pool = Pool { chunk: 16, parallel_s: 1.0, ..Pool::of(4) };
    let seen = fit(&pool.run(&spread(1000, 0.1, 0.3, 4)).0);
    assert_eq!(seen.parameters["chunk"], 16);
    assert_close(parameter(&seen, "dispatch_cost_s"), 1.0, 0.1);
    let stated = fit("chunk,start,time,worker\n0,0,1,a\n1,3,1,a\n1,4,1,a\n2,7,1,a\n");
    assert_eq!(parameter(&stated, "dispatch_cost_s"), 2.0);
    assert!(stated.scenario.contains("finish-time"));
}

#[test]
fn lost_machines_give_a_failure_rate_and_failed_tasks_keep_their_time() {
    let fit = fit("task,start,time,worker,outcome\n\
        a,0,40,w,ok\nb,40,10,w,lost\nb,80,40,w,ok\nc,120,10,w,failed\n");
    let found = ["mtbf_s", "mttr_s", "failure_rate"].map(|name| parameter(&fit, name));
    assert_eq!(found, [100.0, 30.0, 0.25]);
    assert_eq!(fit.files["fit.tasks.csv"], "seconds,task\n40,a\n40,b\n10,c\n");
    let trace = fit.runs[0].recorded_trace().unwrap();
    assert_eq!(trace.spans().filter(|span| span.activity == Activity::Lost).count(), 2);
    assert!(fit.runs[0].simulated_s.unwrap() > 90.0);
}

#[test]
fn a_pause_is_no_cost_of_dispatch() {
    let row = |n: u32| format!("{},1\n", 2 * n + if n < 10 { 0 } else { 3600 });
    let fit = fit(&format!("start,seconds\n{}", String::from_iter((0..20).map(row))));
    assert_eq!(parameter(&fit, "dispatch_cost_s"), 1.0);
    assert!(fit.warnings.concat().contains("1 pause"));
}

#[test]
fn what_a_log_cannot_determine_is_said() {
    let bare = fit("seconds\n3\n4\n");
    assert_eq!((bare.runs[0].recorded_s, bare.runs[0].simulated_s), (None, Some(7.0)));
    let said = bare.undetermined.concat();
    assert!(said.contains("--workers") && said.contains("no start times"), "{said}");
    assert!(!bare.parameters.contains_key("dispatch_cost_s"));
    let told = try_fit(json!({"logs": ["log"], "workers": 2}), &[("log", "3\n4\n")]).unwrap();
    assert_eq!(told.runs[0].simulated_s, Some(4.0));
}

#[test]
fn a_real_job_log_is_replayed() {
    // `parallel -j2`: job 5 starts 0.628 s after job 1, and is killed after 3.034 s.
    let fit = fit(&text("recorded/parallel.joblog"));
    assert_eq!((fit.runs[0].workers, fit.runs[0].recorded_s), (2, Some(3.662)));
    assert!(fit.runs[0].error.unwrap().abs() < 0.02);
    let traces = [fit.runs[0].recorded_trace(), fit.runs[0].simulated_trace()];
    assert_eq!(traces.map(|trace| trace.unwrap().lanes.len()), [2, 2]);
}

#[test]
fn the_written_scenario_gives_the_simulated_time() {
    let folder = tempfile::tempdir().unwrap();
    let (out, svg) = (folder.path().join("a \"b\".toml"), folder.path().join("a.svg"));
    for log in [
        "recorded/parallel.joblog",
        "cases/nextflow-trace.txt",
        "cases/sacct.txt",
        "cases/jobs.swf",
    ] {
        let fit = gridsched!("fit", path(log), "--out", out, "--svg", svg, "--json").json();
        let report = gridsched!("run", out, "--json").json();
        assert_eq!(
            report["results"][0]["metrics"]["makespan_s"]["mean"],
            fit["runs"][0]["simulated_s"]
        );
        assert_eq!(fit["runs"][0]["file"], path(log));
    }
    let drawing = std::fs::read_to_string(svg).unwrap();
    assert!(drawing.contains("recorded") && drawing.contains("simulated"));

    let own = folder.path().join("own.tasks.csv");
    std::fs::write(&own, "start,seconds\n0,1\n").unwrap();
    gridsched!("fit", own, "--out", folder.path().join("own.toml"))
        .assert_refused(&["would overwrite"]);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_record_is_replayed(
        rows in prop::collection::vec(
            (
                prop::sample::select(vec!["0", "1", "1", "2.5", "1e-9", "1e6", "NA"]),
                prop::sample::select(vec!["0", "1", "1", "0.001", "7", "1e9"]),
                prop::sample::select(vec!["a", "b", ""]),
                prop::sample::select(vec!["ok", "ok", "ok", "failed"]),
                prop::sample::select(vec!["1", "1", "1", "1", "1", "1", "1", "4"]),
            ),
            1..9,
        )
    ) {
        let rows = rows.iter().map(|(a, b, c, d, e)| format!("{a},{b},{c},{d},{e}\n"));
        let log = format!("start,seconds,worker,outcome,cores\n{}", String::from_iter(rows));
        let fit = fit(&log);
        prop_assert!(fit.runs[0].simulated_s.is_some_and(f64::is_finite), "{:?}", fit.warnings);
    }
}

#[test]
fn rounded_times_do_not_add_workers() {
    for (mean_s, start_digits, time_digits) in
        [(3e-5, 5, 5), (0.1, 2, 2), (20.0, 0, 3), (20.0, 0, 0)]
    {
        let mut log = "start,time,worker\n".to_owned();
        for worker in 0..3 {
            let mut start_s = 1.7e9;
            for time_s in spread(300, 0.5 * mean_s, 1.5 * mean_s, worker) {
                log += &format!("{start_s:.start_digits$},{time_s:.time_digits$},w{worker}\n");
                start_s += time_s;
            }
        }
        assert_eq!(fit(&log).runs[0].workers, 3, "{mean_s}");
        let unnamed = log.replace("worker", "note");
        assert_eq!(fit(&unnamed).runs[0].workers, 3, "{mean_s}, on one host");
    }
}

#[test]
fn tasks_keep_their_names_in_the_fitted_scenario() {
    let fit =
        fit("task,start,time,worker\n\"a; b; c\",0,4,w\n\"say \"\"x, y\"\"\",4,2,w\n# z,6,1,w\n");
    let tasks = &*fit.files["fit.tasks.csv"];
    let scenario = gridsched_tests::load(&fit.scenario, &[], &[("fit.tasks.csv", tasks)]).unwrap();
    let trace = scenario.trace(0).unwrap();
    let labels = Vec::from_iter(trace.spans().map(|span| span.label));
    assert_eq!(labels, ["a; b; c", "say \"x, y\"", "# z"]);
}
