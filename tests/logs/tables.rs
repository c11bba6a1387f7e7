//! Anyone's own table, and bare lists.

use gridsched_tests::{gridsched, seeded};
use proptest::prelude::*;

use crate::{assert_reads, path, read, text};

#[test]
fn any_heading_unit_and_layout_gives_the_same_times() {
    for log in [
        "90\n1.5\n",
        "90\r\n1,5\r\n",
        "90\r1.5\r",
        "start,end\n1 Mar 2025 09:00,1 Mar 2025 09:01:30\n2 Mar 2025 09:00,2 Mar 2025 09:00:01.5\n",
        "[90, 1.5]",
        "90 NA 1.5",
        "a,90\nb,1.5\n",
        "a 90\nb 1.5\n",
        "1m 30s\n1s 500ms\n",
        "duration\n90\n1.5\n",
        "task   runtime\na      90\nb      1.5\n",
        "Timings, in seconds\n\nid;Time (s)\n1;90\n2;1,5\n",
        "id,latency_ms\n1,90000\n2,1500\n",
        "id,elapsedMs\n1,\"90,000.0\"\n2,1500\n",
        "id|Wall time [min]\n1|1.5\n2|0.025\n",
        "n,wait_time,run_time,cpu_time\n1,7,90,80\n2,7,1.5,1\n",
        "time,duration\n3,90\n4,1.5\n",
        "name,how long\na,1m30s\nb,1500ms\n",
        "name,elapsed\na,0:01:30\nb,00:01.5\n",
        "start,end\n10,100\n5,6.5\n",
        "start,end\n1700000000000,1700000090000\n1700000000100,1700000001600\n",
        "start,end\n2025-02-28 23:59:00,2025-03-01 00:00:30\n2025-03-01T01:00:00+01:00,2025-03-01T00:00:01.5Z\n",
        "Started;Finished\n13/01/2025 10:00;13/01/2025 10:01:30\n01/02/2025 10:00;01/02/2025 10:00:01.5\n",
        "start,end,duration\n1700000000,1700000090,90000\n1700000000,1700000002,1500\n",
        "{\"id\": 1, \"duration_ms\": 90000}\n{\"duration_ms\": null}\n{\"duration_ms\": 1500}\n",
        "{\"seconds\": 90}\r{\"seconds\": 1.5}\r",
        "[\n {\n  \"seconds\": 90\n },\n {\"seconds\": 1.5}\n]\n",
    ] {
        assert_reads(log, &[90.0, 1.5], &[]);
    }
    let long = "elapsed\n1h 2m 3s\n1-02:03:04\n2-01:30\n1 day, 2:03:04\n";
    assert_reads(long, &[3723.0, 93_784.0, 178_200.0, 93_784.0], &[]);
}

#[test]
fn what_was_taken_and_left_out_is_said() {
    assert_eq!(read("task,seconds\na,1\n", &[]), Ok((vec![1.0], String::new())));
    assert_reads("latency_ms\n5\n", &[0.005], &["`latency_ms`, in milliseconds"]);
    assert_reads("duration\n5\n", &[5.0], &["taken as seconds", "--unit"]);
    assert_reads("task;seconds\na;3.000\nb;12\n", &[3.0, 12.0], &["`3.000`", "not thousands"]);
    assert_reads("```\nseconds\n1\n```\n", &[1.0], &["1 with a comment"]);
    assert_reads("duration\n12:30\n", &[750.0], &["minutes and seconds"]);
    assert_reads(
        "task,seconds,failed\na,NA,no\nb,2,no\ntask,seconds,failed\nc,,no\nd,1,yes\n",
        &[2.0],
        &["left out 4 rows: 1 repeating the header, 2 with no run time, 1 that did not succeed"],
    );
    assert_reads(&text("cases/average-row.csv"), &[1.0, 3.0], &["`Average`"]);
    assert_reads("seconds,start\n1,soon\n", &[1.0], &["`soon` under `start`", "not used"]);
    assert_reads("seconds,state\n1,Ohio\n", &[1.0], &["`Ohio` under `state`", "not used"]);
}

#[test]
fn what_is_ambiguous_is_asked_about_and_can_be_settled() {
    let both = "duration,latency\n1,2000\n";
    for (log, phrase) in [
        (
            both,
            "log:1:1: the run times may be in `duration` or `latency`; choose one with --column",
        ),
        ("1,2\n3,4\n", "`column 1` or `column 2`"),
        ("name,bytes\na,100\n", "no column is known to hold run times"),
        ("start,end\n01/02/2025 10:00,01/02/2025 11:00\n", "the day or the month first"),
        ("start,end\n23:59:00,00:01:00\n", "log:2:1: `end` is before `start`"),
        ("duration\n1\nsoon\n", "log:3:1: `duration`: `soon` is not a time"),
        ("duration\n1\n-2\n", "log:3:1: `duration`: a time cannot be negative"),
        ("duration\n7\n1,250\n", "log:3:1: the comma"),
        ("duration\nNA\n", "no run times; log: left out 1 row: 1 with no run time"),
        ("{\"time\": 1}\n{\"time\": NaN}\n", "log:2:1: this record is no JSON object"),
        ("", "no run times"),
    ] {
        let fault = read(log, &[]).unwrap_err();
        assert!(fault.contains(phrase), "{log}: {fault}");
    }
    let times = |set: &[&str]| read(both, set).map(|read| read.0);
    assert_eq!(times(&["workload.column=Latency", "workload.unit=ms"]), Ok(vec![2.0]));
    assert_eq!(times(&["workload.column='1'", "workload.unit=min"]), Ok(vec![60.0]));
    assert!(times(&["workload.column=latncy"]).unwrap_err().contains("did you mean `latency`?"));
    let unused = times(&["workload.file=", "workload.tasks=1", "workload.unit=ms"]);
    assert!(unused.unwrap_err().contains("no effect without `workload.file`"));
}

#[test]
fn a_failed_run_is_no_success_however_it_is_marked() {
    for marks in [
        "failed,yes,no",
        "Is OK?,false,true",
        "exit_code,137,0",
        "ExitCode,0:9,0:0",
        "status,503,200",
        "http_status,0,204",
        "status,2,0",
        "outcome,error,ok",
        "Job State,NODE_FAIL,COMPLETED",
        "result,exploded,passed",
        "error,disk full,",
    ] {
        let [heading, bad, good] = marks.split(',').collect::<Vec<_>>()[..] else { panic!() };
        let log = format!("seconds,{heading}\n1,{bad}\n2,{good}\n");
        assert_reads(&log, &[2.0], &["1 that did not succeed"]);
    }
    assert_reads("seconds,error,result\n1,0.25,7\n2,0,8\n", &[1.0, 2.0], &[]);
}

#[test]
fn a_failed_run_never_finishes_and_a_cancelled_one_is_censored() {
    let solve = |name, deadline: &str| {
        gridsched!("solve", "replicas", "--samples", path(name), "--deadline", deadline, "--json")
            .json()
    };
    // One run of four is done by 20 s, and 0.75^17 is the first power below 1%.
    let failed = solve("cases/failed-column.csv", "20s");
    assert_eq!((failed["p"].as_f64(), failed["replicas"].as_u64()), (Some(0.25), Some(17)));
    assert_eq!(solve("cases/finished-column.csv", "20s")["replicas"], 12);
    // After the cancelled run, four are at risk, and one of them finishes by then.
    assert_eq!(solve("cases/states.csv", "1h")["p"], 0.25);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_text_panics(
        parts in prop::collection::vec(prop::sample::select(vec![
            "\n", "\n", "\r", ",", ";", "\t", "|", " ", "\"", "é", "\u{feff}", "1", "2.5", "-", "--- --",
            "1e999", ":", "h", "start", "end", "time", "state", "JobID", "Elapsed", "==> ", " <==",
            "h:m:s", "s", "{", "}", "[", "]", "2025-03-01 09:00:00", "memory", "9G",
        ]), 0..24)
    ) {
        _ = read(&parts.concat(), &[]);
    }
}
