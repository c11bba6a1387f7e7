//! Each chart over time tells what the spans of the same run tell.

use gridsched::trace::{Activity, Span, Trace};
use gridsched::{Chart, Series};
use gridsched_tests::{assert_close, load, mean, preset};

fn trace(name: &str, set: &[&str], policy: usize) -> Trace {
    load(preset(name), set, &[]).unwrap().trace(policy).unwrap()
}

fn chart<'t>(trace: &'t Trace, title: &str) -> &'t Chart {
    trace.charts.iter().find(|chart| chart.title == title).unwrap()
}

fn series<'t>(trace: &'t Trace, title: &str, name: &str) -> &'t Series {
    chart(trace, title).series.iter().find(|series| series.name == name).unwrap()
}

/// What a series of steps shows at `x`.
fn level(series: &Series, x: f64) -> f64 {
    series.x.partition_point(|&at| at <= x).checked_sub(1).map_or(0.0, |last| series.y[last])
}

/// Times through the run that are unlikely to be those of events.
fn probes(trace: &Trace) -> impl Iterator<Item = f64> {
    (0..400).map(|step| (f64::from(step) + 0.4321) / 400.0 * trace.end_s())
}

fn is_work(span: &Span) -> bool {
    !matches!(span.activity, Activity::Transfer | Activity::Down)
}

fn working(trace: &Trace, time_s: f64) -> f64 {
    trace.spans().filter(|it| is_work(it) && (it.start_s..it.end_s).contains(&time_s)).count()
        as f64
}

#[test]
fn jobs_at_all_servers_are_those_that_share_them() {
    for name in ["deadline", "deadline-sweeps"] {
        let trace = trace(name, &["policies=[{name='loth', discipline='shared'}]"], 0);
        let truth = series(&trace, "Jobs at all servers", "truth");
        for time_s in probes(&trace) {
            assert_eq!(level(truth, time_s), working(&trace, time_s), "{name} at {time_s}");
        }
    }
}

#[test]
fn a_workflow_uses_the_processors_that_its_spans_fill() {
    for (name, policy) in [("workflow", 0), ("workflow-host-loss", 1)] {
        let trace = trace(name, &[], policy);
        let busy = series(&trace, "Processor use", "busy");
        let states = &chart(&trace, "Tasks by state").series;
        let tasks = trace.graph.as_ref().unwrap().tasks.len() as f64;
        for time_s in probes(&trace) {
            assert_eq!(level(busy, time_s), working(&trace, time_s), "{name} at {time_s}");
            assert_eq!(states.iter().map(|it| level(it, time_s)).sum::<f64>(), tasks);
        }
    }
}

#[test]
fn the_area_under_utilization_is_the_time_spent_computing() {
    let trace = trace("failing-hosts", &[], 0);
    let steps = &chart(&trace, "Utilization").series[0];
    let area: f64 = steps.x.windows(2).zip(&steps.y).map(|(x, y)| (x[1] - x[0]) * y).sum();
    let computing_s: f64 = trace.spans().filter(is_work).map(|it| it.end_s - it.start_s).sum();
    assert_close(area * trace.lanes.len() as f64, computing_s, 1e-9);
}

#[test]
fn a_data_grid_sends_what_its_transfers_carry_and_its_load_covers_its_jobs() {
    let trace = trace("datagrid-small-disks", &[], 0);
    let all = |title, days| chart(&trace, title).series.iter().map(move |it| level(it, days));
    for time_s in probes(&trace) {
        assert!(all("Load", time_s / 86_400.0).sum::<f64>() >= working(&trace, time_s));
    }
    let days = *chart(&trace, "Sent over the WAN").series[0].x.last().unwrap();
    let arrived = trace.spans().filter(|span| span.end_s <= days * 86_400.0);
    let bytes: f64 =
        arrived.flat_map(|it| it.facts).filter(|it| it.0 == "bytes").map(|it| it.1).sum();
    assert_close(all("Sent over the WAN", days).sum::<f64>() * 1e12, bytes, 1e-9);
}

/// One job, of 0 to 20 s, is due after 10 s. When it is late, that is by 5 s on average.
#[test]
fn runs_with_no_late_job_do_not_lower_how_late_jobs_are() {
    let text = r#"version = 1
        kind = "deadline"
        runs = 2000
        policies = ["loth"]
        platform.clusters = [{ nodes = 1 }]
        jobs = { count = 1, mean_gap = 1, work = { min = 0, max = 20 }, due_in = 10 }"#;
    let report = load(text, &[], &[]).unwrap().run(&|_, _| {});
    assert_close(mean(&report, "lateness_s"), 5.0, 0.06);
    assert_close(mean(&report, "slack_s"), 5.0, 0.06);
}
