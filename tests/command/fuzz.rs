//! Damaged scenarios, quantities and profiles: each runs or is refused with a place, never a panic.

use std::cell::Cell;

use gridsched::{Report, Source};
use gridsched_tests::{load, mean, seeded};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use crate::{PLAIN, bash};

const ODD_VALUES: &[&str] = &[
    "0",
    "-1",
    "1e-320",
    "1e308",
    "nan",
    "inf",
    "4294967296",
    "9223372036854775807",
    "0.5",
    "''",
    "'é'",
    "'1e999s'",
    "'100%'",
    "true",
    "[]",
    "[0]",
    "{}",
    "[{}]",
    "1979-05-27",
    "{ min = 2, max = 1 }",
];

/// Where each value that is a number or a string stands.
fn values(text: &str) -> Vec<std::ops::Range<usize>> {
    let starts = text.match_indices("= ").map(|(at, _)| at + 2);
    let ranges = starts.map(|at| at..at + text[at..].find([',', '\n', '}', '#']).unwrap_or(0));
    ranges.filter(|range| !text[range.clone()].starts_with(['[', '{'])).collect()
}

fn with_profile(profile: &str) -> Result<gridsched::Scenario, gridsched::Diagnostic> {
    let platform = r#"<platform version="4.1"><zone id="z" routing="Full">
        <host id="a" speed="1f" speed_file="a.profile"/></zone></platform>"#;
    load(PLAIN, &["platform.file=p.xml"], &[("p.xml", platform), ("a.profile", profile)])
}

#[test]
fn a_profile_may_have_any_line_ends_but_not_be_empty() {
    // 10 tasks in the first 10 s, and the other 30 at half speed.
    for end in ["\n", "\r\n", "\r"] {
        let report = with_profile(&format!("0 1{end}10 0.5{end}")).unwrap().run(&|_, _| {});
        assert_eq!(mean(&report, "makespan_s"), 70.0);
    }
    assert!(with_profile("# nothing").unwrap_err().to_string().contains("empty"));
}

/// The text of a preset with one or two odd values.
fn damaged_preset() -> impl Strategy<Value = String> {
    let changes = prop::collection::vec((any::<Index>(), select(ODD_VALUES)), 1..3);
    (any::<Index>(), changes).prop_map(|(preset, changes)| {
        let mut text = preset.get(&gridsched::presets().collect::<Vec<_>>()).text.to_owned();
        for (place, value) in changes {
            text.replace_range(place.get(&values(&text)).clone(), value);
        }
        text
    })
}

/// An odd value can also ask for hours of valid work, so each run gets a process and a CPU limit.
#[test]
fn a_preset_with_odd_values_runs_or_is_refused_at_its_place() {
    const OUT_OF_TIME: Option<i32> = Some(128 + 24);
    let script = "ulimit -c 0 -S -t 2; $GRIDSCHED run s.toml --set runs=1 --threads 1 --json; exit";
    let (folder, finished, stopped) = (tempfile::tempdir().unwrap(), Cell::new(0), Cell::new(0));
    let outcome = TestRunner::new(seeded(1500)).run(&damaged_preset(), |text| {
        if let Err(fault) = load(&text, &[], &[]) {
            prop_assert!(fault.place.is_some() && !fault.render(false).is_empty(), "{fault}");
            return Ok(());
        }
        std::fs::write(folder.path().join("s.toml"), &text).unwrap();
        let output = bash(&folder, script);
        if output.code == OUT_OF_TIME {
            stopped.update(|count| count + 1);
            return Ok(());
        }
        prop_assert_eq!(output.code, Some(0), "{}", output.stderr);
        let report = Report::from_json(&Source::new("r.json", output.stdout)).unwrap();
        // A job has an end, unless a warning says why not. A stream of jobs may be empty.
        let mut metrics = report.results.iter().flat_map(|result| &result.metrics);
        let is_end = |name: &str| ["makespan_s", "completion_s"].contains(&name);
        let is_judged = metrics.all(|(name, estimate)| !is_end(name) || estimate.mean.is_some());
        prop_assert!(is_judged || !report.warnings.is_empty(), "no result, and no reason");
        finished.update(|count| count + 1);
        Ok(())
    });
    outcome.unwrap();
    assert!(finished.get() > 30.max(5 * stopped.get()), "{finished:?} ended, {stopped:?} did not");
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_time_is_refused_or_delays_by_a_sane_amount(time in "[-+ ]?[0-9.,]{0,4}(e-?[0-9]{1,3})? ?[µmnuksdhywin/%é]{0,3}") {
        let set = [&format!("platform.lan.latency='{time}'"), "workload.tasks=4"];
        match load(PLAIN, &set, &[]) {
            Ok(scenario) => {
                let makespan = mean(&scenario.run(&|_, _| {}), "makespan_s");
                prop_assert!((1.0..f64::INFINITY).contains(&makespan));
            }
            Err(fault) => prop_assert!(fault.place.is_some() && fault.help.is_some(), "{fault}"),
        }
    }

    #[test]
    fn a_profile_is_refused_at_its_line_or_runs_to_an_end(
        profile in "((LOOPAFTER|periodicity|[0-9]{1,2}|1e[-0-9]{1,3}|#|é)[ \t](0|1|0\\.5|-1|2e[-0-9]{1,3}|nan|9 9)\r?\n){0,4}"
    ) {
        match with_profile(&profile) {
            Ok(scenario) => {
                let report = scenario.run(&|_, _| {});
                let makespan = report.results[0].mean("makespan_s");
                prop_assert!(makespan.map_or(!report.warnings.is_empty(), f64::is_finite));
            }
            Err(fault) => prop_assert_eq!(fault.place.unwrap().file, "a.profile"),
        }
    }
}
