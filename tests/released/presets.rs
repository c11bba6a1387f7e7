//! Every preset gives the results and traces that release 0.1.0 gave.

use gridsched::trace::Trace;
use gridsched::{PolicyResult, Report, Scenario};
use gridsched_tests::{load, preset};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// What the functions below gave at the release, by preset.
const RELEASED: &str = include_str!("0.1.0/presets.json");

/// Policies that may decide better than they did. Their own suites hold them to that.
const MAY_IMPROVE: &[&str] = &["best"];

/// Results that were wrong in the release, by preset and by policy or label.
const CORRECTED: &[(&str, &str)] = &[
    // A retry ran HEFT, which reordered the queues. Now it leaves the plan as it is.
    ("workflow-recovery", "retry"),
    // A plan never used a host again once that had been down.
    ("workflow-recovery", "reschedule"),
    ("workflow-recovery", "reschedule all"),
    ("workflow-recovery", "alternate"),
    ("workflow-recovery", "rescue"),
    ("workflow-recovery", "checkpoint"),
    ("workflow-recovery", "duplication"),
    ("workflow-recovery", "vote of three"),
    ("workflow-recovery", "redundancy"),
];

/// Charts that were wrong in the release, by title.
const CORRECTED_CHARTS: &[&str] = &[
    // It had 500 samples, and missed the peaks between them.
    "Load",
    // It divided by the class's expected work, not that of the run's jobs, and so fell below 1.
    "Response by class",
    // Its truth was sampled only when a task was placed, and drawn as if it held until the next.
    "Jobs at all servers",
];

/// Means that were wrong in the release: a run with no late job, or no early one, counted as 0.
const CORRECTED_METRICS: &[&str] = &["lateness_s", "slack_s"];

fn digest(values: impl IntoIterator<Item = Value>) -> String {
    let mut hash = Sha256::new();
    values.into_iter().for_each(|value| hash.update(value.to_string()));
    hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Names each field, so that one added later changes no digest.
fn charts_digest(charts: &[gridsched::Chart]) -> Value {
    let series = |it: &gridsched::Series| json!([it.name, it.x, it.y]);
    let by_title = charts
        .iter()
        .map(|chart| (chart.title.clone(), digest(chart.series.iter().map(series)).into()));
    Value::Object(by_title.collect())
}

fn trace_digests(trace: &Trace) -> Value {
    let spans = trace.spans().map(|span| {
        json!([span.lane, span.start_s, span.end_s, span.activity, span.label, span.facts])
    });
    let graph = trace.graph.iter().flat_map(|graph| {
        let changes =
            graph.history.iter().flatten().map(|it| json!([it.time_s, it.state, it.cause]));
        let decisions = graph.decisions.iter().flatten();
        [json!([graph.tasks, graph.edges, graph.critical_path, graph.rescheduled])]
            .into_iter()
            .chain(changes)
            .chain(decisions.map(|it| json!([it.time_s, it.reason, it.lane, it.facts])))
    });
    json!({
        "lanes": digest(trace.lanes.iter().map(|lane| json!([lane.group, lane.name]))),
        "spans": digest(spans),
        "graph": digest(graph),
        "charts": charts_digest(&trace.charts),
    })
}

fn policy_snapshot(result: &PolicyResult, trace: &Trace) -> Value {
    let metrics = result.metrics.iter().map(|(name, it)| (name.clone(), json!([it.mean, it.ci95])));
    json!({
        "policy": result.policy,
        "metrics": Value::Object(metrics.collect()),
        "details": digest(result.details.iter().cloned()),
        "trace": trace_digests(trace),
    })
}

fn snapshot(scenario: &Scenario, report: &Report) -> Value {
    let policies = report.results.iter().enumerate().map(|(position, result)| {
        (result.label.clone(), policy_snapshot(result, &scenario.trace(position).unwrap()))
    });
    json!({"policies": Value::Object(policies.collect()), "charts": charts_digest(&report.charts)})
}

/// Lists where `now` lacks or differs from what `released` has. It may have more.
fn differences(path: &str, released: &Value, now: &Value, found: &mut Vec<String>) {
    match released.as_object() {
        _ if CORRECTED_CHARTS.iter().any(|it| path.contains(&format!("/charts/{it}"))) => {}
        _ if CORRECTED_METRICS.iter().any(|it| path.ends_with(&format!("/metrics/{it}"))) => {}
        Some(fields) => fields.iter().for_each(|(key, value)| {
            differences(&format!("{path}/{key}"), value, &now[key], found)
        }),
        None if released != now => found.push(format!("{path}: was {released}, is {now}")),
        None => {}
    }
}

fn check(kind: &str) {
    let Value::Object(mut released) = serde_json::from_str(RELEASED).unwrap() else { panic!() };
    released.retain(|_, snapshot| snapshot["kind"] == kind);
    assert!(!released.is_empty());
    let mut found = Vec::new();
    for (name, mut was) in released {
        was["policies"].as_object_mut().unwrap().retain(|label, result| {
            let policy = result["policy"].as_str().unwrap();
            let is_corrected = [policy, label].iter().any(|it| CORRECTED.contains(&(&name, it)));
            !MAY_IMPROVE.contains(&policy) && !is_corrected
        });
        let scenario = load(preset(&name), &[], &[]).unwrap();
        let mut now = snapshot(&scenario, &scenario.run(&|_, _| {}));
        now["kind"] = scenario.kind().into();
        differences(&name, &was, &now, &mut found);
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn load_sharing() {
    check("load-sharing");
}

#[test]
fn workflow() {
    check("workflow");
}

#[test]
fn replication() {
    check("replication");
}

#[test]
fn deadline() {
    check("deadline");
}

#[test]
fn datagrid() {
    check("datagrid");
}
