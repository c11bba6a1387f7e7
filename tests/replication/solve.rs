//! `gridsched solve`, as a user runs it.

use std::ffi::OsStr;

use gridsched_tests::{Output, assert_close, gridsched};
use libm::{exp, log};
use serde_json::{Value, json};

/// Runs the words of `line`, in which `FILE` stands for a file that holds `csv`.
fn solve_with(csv: &str, line: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("runs.csv");
    std::fs::write(&path, csv).unwrap();
    let words = ["solve"].into_iter().chain(line.split(' '));
    let words: Vec<_> = words
        .map(|word| if word == "FILE" { path.as_os_str() } else { OsStr::new(word) })
        .collect();
    Output::of(env!("CARGO_BIN_EXE_gridsched-under-test"), &words)
}

/// By Kaplan-Meier, a run outlasts 1 s with chance 3/4 and 3 s with 3/8.
const RUNS: &str = "seconds,finished\n1,yes\n2,no\n3,yes\n4,yes\n";

fn answer(line: &str) -> Value {
    solve_with(RUNS, &format!("{line} --json")).json()
}

#[track_caller]
fn assert_field(answer: &Value, key: &str, want: f64) {
    assert_close(answer[key].as_f64().unwrap(), want, 1e-6);
}

#[test]
fn from_a_chance() {
    for confidence in ["0.99", "99%"] {
        let copies = answer(&format!("replicas --p 50% --confidence {confidence}"));
        assert_eq!(copies["replicas"], 7);
        assert_field(&copies, "probability", 127.0 / 128.0);
    }
    let subtasks = answer("m --n 10 --p 0.5 --confidence 0.99");
    assert_eq!(subtasks["m"], 33);
    assert_field(&subtasks, "probability", 0.993_234_506_5);
    assert_eq!(answer("m --n 1e9 --p 0.5 --confidence 99.9999999999%")["m"], 2_000_314_616);
    assert_eq!(answer("m --n 0 --p 0")["m"], 0);
    assert_eq!(answer("replicas --p 1 --confidence 1")["replicas"], 1);
}

#[test]
fn from_node_rates_or_mean_times() {
    for nodes in [
        "--rate 0.01 --failure-rate 0.005 --repair-rate 72/h",
        "--mean-time 100 --mtbf 200s --mttr 50s",
    ] {
        for (law, p) in
            [("", 0.570_772_281), (" --simple", 0.550_671_036), (" --stationary", 0.529_527_647)]
        {
            assert_field(&answer(&format!("replicas --deadline 100s {nodes}{law}")), "p", p);
        }
    }
    let fixed = answer("replicas --deadline 2.5min --fixed-time 100 --mtbf 200 --mttr 50");
    assert_field(&fixed, "p", 0.819_309_973);
    assert_eq!(fixed["replicas"], 3);
}

#[test]
fn the_time_and_cost_of_a_given_count() {
    let four = answer("replicas --replicas 4 --mean-time 100");
    assert_field(&four, "time_s", 25.0 * log(100.0));
    assert_field(&four, "mean_s", 25.0);
    assert_field(&four, "wasted_s", 75.0);
    assert_field(&answer("m --n 10 --m 20 --p 0.5"), "probability", 0.588_098_526);
}

#[test]
fn unequal_nodes_are_taken_best_first_unless_they_are_a_pool() {
    let listed = answer("m --n 2 --p 0.2,0.5,0.9 --confidence 0.4");
    assert_eq!(listed["nodes"], json!([2, 1]));
    assert_field(&listed, "probability", 0.45);
    let rates = answer("replicas --rate 1,3,2 --deadline 1");
    assert_eq!(rates["nodes"], json!([1, 2]));
    assert_field(&rates, "miss_probability", exp(-5.0));
    assert_field(
        &answer("replicas --rate 1,3 --deadline 1 --pool"),
        "p",
        1.0 - (exp(-1.0) + exp(-3.0)) / 2.0,
    );
}

#[test]
fn unfinished_runs_are_censored_however_the_file_marks_them() {
    for csv in [
        RUNS,
        "\u{feff}May\r\n\r\nSeconds;Censored\r\n1,0;0\r\n2,0;1\r\n3,0;0\r\n4,0;0\r\n",
        "seconds,Timed out?\n1,false\n2,true\n3,false\n4,false\n",
        "seconds,is_finished\n1,1\n2,0\n3,1\n4,1\n",
        "status,seconds\nOK,1\nTIMEOUT,2000ms\nok,3\nok,4\n",
    ] {
        let copies = solve_with(csv, "replicas --samples FILE --deadline 3 --json").json();
        assert_eq!((&copies["p"], &copies["replicas"]), (&json!(0.625), &json!(5)));
    }
}

#[test]
fn a_person_gets_the_neighbours() {
    let output = gridsched!("solve", "replicas", "--p", "0.5");
    let lines: Vec<_> = output
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(lines[0], "With 7 copies, the task is done in time with probability 99.219%.");
    assert_eq!(lines[5..8], ["6 5 (+500%) 98.44%", "> 7 6 (+600%) 99.219%", "8 7 (+700%) 99.609%"]);
}

#[test]
fn a_choice_that_falls_short_is_not_rounded_up_to_the_goal() {
    // 10 of 32 fair coins: 98.997%.
    let text = gridsched!("solve", "m", "--n", "10", "--p", "0.5").stdout;
    let short: Vec<_> = text.lines().filter(|line| line.ends_with("just under 99%")).collect();
    assert!(short.len() == 1 && short[0].starts_with("  32 "), "{text}");
    assert!(!gridsched!("solve", "replicas", "--p", "0.9").stdout.contains("under"));
}

#[test]
fn a_hedge_spends_its_budget() {
    // As in `hedging::the_budget_sets_the_delay`.
    let csv = format!("seconds\n{}30\n", "10\n".repeat(9));
    let line = "hedge --samples FILE --quantile 95% --budget 25%";
    let hedge = solve_with(&csv, &format!("{line} --json")).json();
    assert_field(&hedge, "delay_s", 5.4 / 0.82);
    assert_field(&hedge, "alone_s", 30.0);
    let text = solve_with(&csv, line).stdout;
    assert!(text.starts_with("Start 1 more copy if not done after 6.585 s"), "{text}");
}

/// Nine requests in ten take 10 ms, and the tenth 200 ms.
fn latencies() -> String {
    format!("queued,latency\n{}1,200\n", "1,10\n".repeat(9))
}

const LATENCY: &str = "hedge --samples FILE --column latency --unit ms";

#[test]
fn a_budget_of_work_says_how_many_requests_it_sends() {
    // Two copies at once take 2 (10 + 0.01 * 190) = 23.8 ms of node time, against 29 ms for one.
    let output = solve_with(&latencies(), &format!("{LATENCY} --quantile 95% --budget 5%"));
    let want = "Start 1 more copy at once: 95% of tasks are then done by 10 ms, not 200 ms.\n\
                That sends 100% more requests.";
    assert!(output.stdout.starts_with(want) && output.stdout.contains("losers stop at once"));
    assert!(output.stderr.contains("give --extra-requests"), "{output:?}");
}

#[test]
fn a_limit_on_requests_is_kept() {
    let ask = |more: &str| solve_with(&latencies(), &format!("{LATENCY} {more} --json")).json();
    // Backups after 10 ms go to one request in ten. Each cuts the chance of 200 ms tenfold.
    for (limits, copies, quantile_s) in [
        ("--quantile p99 --extra-requests 10%", 1, 0.02),
        ("--quantile p999 --extra-requests 20% --max-copies 8", 2, 0.02),
        ("--quantile p99.9 --extra-requests 19%", 0, 0.2),
        ("--quantile p99 --extra-requests 0", 0, 0.2),
    ] {
        let hedge = ask(limits);
        assert_eq!(hedge["late_copies"], copies, "{limits}");
        assert_field(&hedge, "quantile_s", quantile_s);
        assert_field(&hedge, "extra_requests", 0.1 * f64::from(copies));
    }
    let notes = ask("--quantile p999 --extra-requests 20%")["notes"].to_string();
    assert!(notes.contains("2 late copies would reach 20 ms"), "{notes}");
    for (given, quantile_s, requests) in [
        ("--delay 40ms", 0.05, 0.1),
        ("--delay 5ms --late-copies 3", 0.015, 3.0),
        ("--delay p50", 0.02, 0.1),
    ] {
        let hedge = ask(given);
        assert_field(&hedge, "quantile_s", quantile_s);
        assert_field(&hedge, "extra_requests", requests);
    }
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn five_percent_more_requests_cut_a_long_tail() {
    let file = gridsched_tests::data("cases/logs/latency_ms.csv");
    let limits = ["--quantile=p99.9", "--extra-requests=5%"];
    let text = gridsched!("solve", "hedge", "--samples", file, limits[0], limits[1]).stdout;
    let want =
        "Start 1 more copy if not done after 11.89 ms: 99.9% of tasks are then done by 23.78 ms";
    assert!(text.starts_with(want), "{text}");
}

#[test]
fn unreachable_goals_and_bad_questions_are_explained() {
    for (line, phrase) in [
        ("replicas --p 0", "the chance of each is 0"),
        ("m --n 5 --p 0.5 --confidence 1", "100% cannot be reached"),
        ("replicas --rate 1 --deadline 1000 --confidence 100%", "100% cannot be reached"),
        ("replicas --samples FILE --deadline 0.5", "the quickest run takes 1 s"),
        ("replicas --fixed-time 10 --deadline 9", "the quickest run takes 10 s"),
        ("replicas --p 1e-30", "over 2^53"),
        ("m --n 2 --p 0.2,0.5,0.9", "reach only 0.55"),
        ("m --n 4 --p 0.2,0.5,0.9", "3 are listed"),
        ("replicas --p 0.5 --confidence 99", "99%"),
        ("replicas --p -0.5", "cannot be negative"),
        ("replicas --p NaN", "not a fraction"),
        ("replicas", "nothing is known"),
        ("replicas --rate 1", "--deadline"),
        ("replicas --p 0.5 --rate 1", "exclude each other"),
        ("replicas --p 0.5 --mtbf 1h", "has no effect"),
        ("replicas --rate 1 --deadline 1 --mtbf 1h", "--mttr"),
        ("replicas --n 3 --p 0.5", "solve m"),
        ("m --p 0.5", "--n"),
        ("m --n 2.5 --p 0.5", "not a count"),
        ("m --n 5 --m 4 --p 0.5", "cannot give the 5 needed"),
        ("hedge --samples FILE --budget 10", "\"10%\""),
        ("hedge --samples FILE --quantile 1", "100% cannot be reached"),
        ("hedge --samples FILE --quantile p200", "not a percentile"),
        ("hedge --samples FILE --delay 1 --budget 5%", "exclude each other"),
        ("hedge --samples FILE --late-copies 2", "goes with --delay"),
        ("replicas --p 0.5 --restart", "--restart has no effect"),
        ("replicas --fixed-time 1 --deadline 2 --restart", "--mtbf"),
        ("replicas --p 0.5 --unit ms", "give --samples"),
        ("hedge --samples missing.csv", "cannot read"),
    ] {
        solve_with(RUNS, line).assert_refused(&[phrase]);
    }
    for (csv, phrase) in [
        ("seconds\n", "no run that finished"),
        ("seconds,finished\n1,yes\n2,maybe\n", "runs.csv:3"),
        ("seconds,status\n1,0\n", "`finished` or `unfinished`"),
    ] {
        solve_with(csv, "replicas --samples FILE --deadline 1").assert_refused(&[phrase]);
    }
}

#[test]
fn the_library_takes_the_same_question_as_json() {
    let question =
        json!({"n": "2", "mean_time": "1min,30s,2", "deadline": 90, "confidence": "80%"});
    let got = gridsched::solve::m(&serde_json::from_value(question).unwrap(), &gridsched::NoFiles);
    let want = answer("m --n 2 --mean-time 60,30,2 --deadline 90 --confidence 0.8");
    assert_eq!(serde_json::to_value(got.unwrap()).unwrap(), want);
}

#[test]
fn the_library_builds_the_same_questions() -> Result<(), gridsched::Diagnostic> {
    use gridsched::solve::{self, HedgeQuestion, Question};

    let spot = Question::default().with_fixed_time(&[10.0])?.with_mtbf(5.0)?.with_restart();
    let got = solve::replicas(&spot.with_deadline(15.0)?, &gridsched::NoFiles)?;
    assert_eq!(json!(got), answer("replicas --fixed-time 10 --mtbf 5 --restart --deadline 15"));

    let files = std::collections::BTreeMap::from([("runs.csv".to_owned(), RUNS.to_owned())]);
    let got = solve::hedge(&HedgeQuestion::new("runs.csv").with_extra_requests(2.5)?, &files)?;
    assert_eq!(json!(got.choices), answer("hedge --samples FILE --extra-requests 250%")["choices"]);
    let limited = HedgeQuestion::new("runs.csv").with_budget(2.0)?.with_max_copies(2);
    let want = answer("hedge --samples FILE --budget 200% --max-copies 2");
    assert_eq!(json!(solve::hedge(&limited, &files)?.choices), want["choices"]);
    let given = HedgeQuestion::new("runs.csv").with_delay(1.5, 3)?;
    let want = answer("hedge --samples FILE --delay 1.5 --late-copies 3");
    assert_eq!(json!(solve::hedge(&given, &files)?.choices), want["choices"]);

    let fault = Question::default().with_p(&[0.5, f64::NAN]).unwrap_err();
    assert!(fault.message.starts_with("p: "), "{fault}");
    Ok(())
}
