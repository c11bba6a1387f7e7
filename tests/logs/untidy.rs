//! Logs as tools and people really leave them, and files that are no logs.

use gridsched_tests::{assert_close, gridsched};
use serde_json::{Value, json};

use crate::{advice_on, advice_on_text, assert_says, in_cases, number, path, text, try_fit};

fn tasks(advice: &Value) -> u64 {
    advice["types"].as_array().unwrap().iter().map(|it| it["tasks"].as_u64().unwrap()).sum()
}

#[test]
fn tasks_and_workers_are_counted_right() {
    for (log, count, workers) in [
        ("sacct-wandering.txt", 100, 4),
        ("sacct-clock-change.txt", 80, 4),
        ("sacct-cut-ids.txt", 100, 4),
        ("sacct-bar-in-cell.txt", 2, 2),
        ("parallel-tab.joblog", 10, 2),
        ("parallel-quote.joblog", 5, 2),
        ("nf-task-count.txt", 300, 150),
        ("nf-script-field.txt", 8, 4),
        ("junit-reruns.xml", 4, 1),
        ("junit-go-subtests.xml", 2, 1),
        ("surefire", 4, 1),
        ("test_durations.json", 5, 1),
        ("excel-dates.csv", 5, 2),
        ("snakemake.log", 1, 1),
    ] {
        let advice = advice_on(log);
        assert_eq!((tasks(&advice), &advice["runs"][0]["peak"]), (count, &json!(workers)), "{log}");
        assert_eq!(
            advice["fit"]["runs"][0]["tasks"].as_u64().map(|it| it >= count),
            Some(true),
            "{log}"
        );
    }
    assert_eq!(advice_on("nf-task-count.txt")["fit"]["runs"][0]["tasks"], 300);
    assert_eq!(advice_on("sacct-wandering.txt")["fit"]["runs"][0]["workers"], 4);
    assert_eq!(advice_on("snakemake.log")["types"][0]["cores"], 4.0);
}

#[test]
fn times_are_read_right() {
    for (log, wall_s) in [
        ("epoch-zero.csv", 40.0),
        ("excel-dates.csv", 1306.0 + 2000.75),
        ("junit-go-subtests.xml", 10.0),
        ("surefire", 40.0),
        ("test_durations.json", 120.0),
    ] {
        assert_close(number(&advice_on(log)["wall_s"]), wall_s, 1e-6);
    }
    assert_eq!(advice_on("junit-thousands.xml")["longest"][0]["seconds"], 1234.0);
    assert_eq!(advice_on("junit-skipped.xml")["types"][0]["failed"], 0);
}

#[test]
fn commands_are_kept_to_the_byte() {
    assert_eq!(
        advice_on("parallel-tab.joblog")["order"][0][0],
        "sleep 0.9; cut -d \"\t\" -f1 in.tsv"
    );
    assert_eq!(advice_on("parallel-quote.joblog")["order"][0][0], "\"/bin/sleep\" 0.6");
}

#[test]
fn benchmarks_go_to_the_jobs_that_they_measured() {
    assert_eq!(advice_on("smk/benchmarks --dag smk/dag.dot")["replay"]["makespan_s"], 3620.0);
    let advice = advice_on("smk-regather/bench --dag smk-regather/dag.dot");
    let call = &advice["types"][0];
    assert_eq!(
        [&call["type"], &call["median_s"], &call["longest_s"]],
        [&json!("call"), &json!(0.2), &json!(3.0)]
    );
    assert_eq!(advice["longest"][0]["task"], "call s: D");
}

/// Two jobs at a time, of 25 minutes each, from midnight. `shift_h` is added from 02:00 on.
fn night(date: &str, shift_h: i32, has_end: bool) -> String {
    let clock = |minutes: i32| {
        let change = if shift_h < 0 { 180 } else { 120 };
        let minutes = minutes + if minutes >= change { 60 * shift_h } else { 0 };
        format!("{date}T{:02}:{:02}:00", minutes / 60, minutes % 60)
    };
    let row = |job: i32| {
        let start = job / 2 * 25;
        format!(
            "9_{job}|{}|{}|00:25:00|COMPLETED|{}\n",
            clock(0),
            clock(start),
            if has_end { clock(start + 25) } else { String::new() }
        )
    };
    format!("JobID|Submit|Start|Elapsed|State|End\n{}", String::from_iter((0..24).map(row)))
}

#[test]
fn a_change_of_daylight_time_is_no_part_of_the_run() {
    for (date, shift_h) in
        [("2025-10-26", -1), ("2025-03-30", 1), ("2025-10-26", 0), ("2025-03-30", 0)]
    {
        for has_end in [false, true] {
            let advice = advice_on_text(&night(date, shift_h, has_end));
            assert_eq!(
                (&advice["wall_s"], &advice["runs"][0]["peak"]),
                (&json!(18_000.0), &json!(2)),
                "{date} {shift_h} {has_end}"
            );
        }
    }
    // On a Wednesday, the same hour is a wait.
    assert_eq!(advice_on_text(&night("2025-03-26", 1, false))["wall_s"], 21_600.0);
}

#[test]
fn clocks_that_disagree_add_nothing() {
    let trace = "name\thash\tsubmit\tstart\tcomplete\tduration\trealtime\n\
        A (1)\t1\t1731622400000\t1700000005000\t1700000105000\t105000\t100000\n";
    assert_eq!(advice_on_text(trace)["wall_s"], 105.0);
    let table = "task,submit,start,seconds\na,9000,0,10\nb,9000,10,10\n";
    assert_eq!(advice_on_text(table)["wall_s"], 20.0);
}

#[test]
fn joined_logs_are_sittings_or_runs_by_their_tasks() {
    let trace = text("cases/advice/nf-untagged.txt");
    let next_day = trace.replace("03-03", "03-04");
    let again = advice_on_text(&format!("{trace}{next_day}"));
    assert_eq!((&again["wall_s"], again["runs"].as_array().unwrap().len()), (&json!(600.0), 2));
    let more = advice_on_text(&format!(
        "{trace}{}",
        next_day.replace("trim", "cut").replace("assemble", "join")
    ));
    assert_eq!((&more["wall_s"], more["runs"].as_array().unwrap().len()), (&json!(1200.0), 1));
    assert_says(&more, &["2 sittings"]);
}

#[test]
fn tasks_that_slow_each_other_down_are_found_by_a_second_size() {
    let fit = in_cases("$GRIDSCHED fit contention-2.csv --check contention-8.csv --json").json();
    // Six rounds of 10 s are predicted, and six of 27 s were recorded.
    assert_close(number(&fit["check_error"]), 1.0 - 10.0 / 27.0, 1e-9);
    assert!(fit["findings"].to_string().contains("2.7 times as long"));
    let question = "--vary workers=2..8 --deadline 80s --confidence 90%";
    assert_eq!(
        advice_on(&format!("contention-2.csv contention-8.csv {question}"))["least"],
        Value::Null
    );
    assert_says(&advice_on(&format!("contention-2.csv {question}")), &["best case"]);
}

#[test]
fn what_is_no_log_is_refused_with_a_list_of_what_is_read() {
    for file in ["spark-events.jsonl", "github-jobs.json"] {
        gridsched!("advise", path(&format!("cases/advice/{file}")))
            .assert_refused(&["Nextflow trace", "JUnit XML"]);
    }
    gridsched!("advise", path("cases/advice/sacct-no-header.txt")).assert_refused(&["--noheader"]);
    for file in [
        "id\n7\n3\n",
        "1\n2\n3\n4\n5\n",
        "8812345\n8812399\n8812350\n",
        "To do on Monday\n3\n",
        "room 12\nfloor 3\n",
        "1740992400\n1740992460\n",
    ] {
        let fault = try_fit(json!({"logs": ["log"]}), &[("log", file)]).unwrap_err();
        assert!(fault.contains("Nextflow trace"), "{file}: {fault}");
    }
    assert!(try_fit(json!({"logs": ["log"], "unit": "s"}), &[("log", "1\n2\n3\n4\n5\n")]).is_ok());
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let typed = r"printf 'task,type,start,seconds,host\n\033[2Ja,\033]0;t\007,0,30,\033c\nb,u,0,1,h\nc,u,1,1,h\n'";
    for script in [
        "$GRIDSCHED advise escapes.csv",
        "$GRIDSCHED fit escapes.csv",
        &format!("{typed} | $GRIDSCHED advise -"),
    ] {
        let output = in_cases(script);
        let printed = output.stdout + &output.stderr;
        assert!(
            printed.contains(r"\u{1b}")
                && !printed.contains(|it: char| it.is_control() && it != '\n'),
            "{printed:?}"
        );
    }
}

#[test]
fn fit_replaces_only_the_tasks_that_it_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let (out, tasks) = (folder.path().join("job.toml"), folder.path().join("job.tasks.csv"));
    let fit = |log: &str| gridsched!("fit", path(&format!("cases/advice/{log}")), "--out", out);
    std::fs::write(&tasks, "mine").unwrap();
    fit("contention-2.csv").assert_refused(&["job.tasks.csv", "would overwrite"]);
    assert_eq!(
        (std::fs::read_to_string(&tasks).unwrap(), out.exists()),
        ("mine".to_owned(), false)
    );
    std::fs::remove_file(&tasks).unwrap();
    for log in ["contention-2.csv", "contention-8.csv"] {
        let notes = fit(log).stderr;
        assert!(
            [&out, &tasks].iter().all(|it| notes.contains(&format!("wrote {}", it.display()))),
            "{notes}"
        );
    }
    assert!(std::fs::read_to_string(&tasks).unwrap().starts_with("seconds,task\n27,"));
}

#[test]
fn a_log_that_would_not_fit_in_memory_is_refused() {
    let script = "ulimit -v 2000000; yes 1.5 | head -n 6000000 | $GRIDSCHED advise - --threads 1";
    in_cases(&format!("set +o pipefail; {script}"))
        .assert_refused(&["6000000 lines", "GB of memory"]);
}

#[test]
fn a_spreadsheets_round_date_is_read_like_those_beside_it() {
    // Both were submitted at 09:00. They start 10 s and 70 s later, and take a minute.
    let log = "task,submit,start,seconds\n\
               a,45719.375,45719.375115740741,60\nb,45719.375,45719.375810185185,60\n";
    assert_eq!(advice_on_text(log)["wall_s"], 130.0);
}

#[test]
fn a_row_with_dates_and_no_run_time_counts_from_its_start_to_its_end() {
    let advice = advice_on_text("task,cores,start,end,seconds\na,16.0,0,10,10\nb,16.0,10,40,-\n");
    assert_eq!((&advice["wall_s"], &advice["types"][0]["cores"]), (&json!(40.0), &json!(16.0)));
}
