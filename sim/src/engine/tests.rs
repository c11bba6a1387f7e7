//! The engine against reference finish times, and the faults that simulators are known for.

use serde_json::Value;

use super::*;
use crate::platform::{Aspect, Failures, Link, LinkId, Profile, Variation};

const STREAMS: Streams = Streams { seed: 1, run: 0 };
const HOST: HostId = HostId(0);

fn one_host(speed: f64, cores: u32) -> Platform {
    let mut platform = Platform::default();
    let cluster = platform.add_cluster("c");
    platform.add_host(cluster, "h", speed, cores);
    platform
}

fn vary(platform: &mut Platform, resource: Resource, aspect: Aspect, points: &[(f64, f64)]) {
    let profile = Profile { points: points.to_vec(), period_s: None };
    platform.variations.push(Variation { resources: vec![resource], aspect, profile });
}

#[derive(Debug, Clone, Copy)]
enum Scripted {
    Start(usize),
    Cancel(usize),
    End(usize),
}

/// Starts and cancels the activities of a reference case, and compares their finish times.
fn check(
    case: &Value,
    list: &str,
    platform: &Platform,
    start: impl Fn(&mut Engine<Scripted>, &Value, Scripted) -> Ticket,
) {
    let activities = case[list].as_array().unwrap();
    let mut engine = Engine::new(platform, STREAMS);
    for (index, activity) in activities.iter().enumerate() {
        engine.at(number(activity, "start"), Scripted::Start(index));
        activity["cancel_at"].as_f64().map(|time| engine.at(time, Scripted::Cancel(index)));
    }
    let (mut tickets, mut finishes) = (vec![None; activities.len()], vec![None; activities.len()]);
    while let Some(Step::Event(event)) = engine.next() {
        match event {
            Scripted::Start(i) => {
                tickets[i] = Some(start(&mut engine, &activities[i], Scripted::End(i)))
            }
            Scripted::Cancel(i) => assert!(engine.cancel(tickets[i].unwrap()).is_some()),
            Scripted::End(i) => finishes[i] = Some(engine.now()),
        }
    }
    for (activity, got) in activities.iter().zip(finishes) {
        let (got, want) = (got.unwrap_or(-1.0), activity["finish"].as_f64().unwrap_or(-1.0));
        assert!((got - want).abs() <= 1e-9 * want.max(1.0), "{}: {got}, {activity}", case["name"]);
    }
}

fn number(value: &Value, key: &str) -> f64 {
    value[key].as_f64().unwrap()
}

fn items<'v>(value: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    value[key].as_array().into_iter().flatten()
}

fn reference_cases(key: &str) -> Vec<Value> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/vectors/sharing.json");
    let vectors: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    vectors[key].as_array().unwrap().clone()
}

#[test]
fn flows_finish_at_the_reference_times() {
    for case in reference_cases("network_cases") {
        let mut platform = Platform::default();
        for link in items(&case, "links") {
            let (bandwidth, latency_s) = (number(link, "bandwidth"), number(link, "latency"));
            platform.add_link(
                "",
                Link { bandwidth, latency_s, is_shared: link["sharing"] == "shared" },
            );
        }
        let link =
            |id: &Value| LinkId(items(&case, "links").position(|l| l["id"] == *id).unwrap() as u32);
        for change in items(&case, "bandwidth_changes") {
            let point = (number(change, "at"), number(change, "bandwidth"));
            vary(&mut platform, Resource::Link(link(&change["link"])), Aspect::Capacity, &[point]);
        }
        check(&case, "flows", &platform, |engine, flow, event| {
            let route: Vec<_> = items(flow, "route").map(link).collect();
            engine.send(&route, number(flow, "bytes"), event)
        });
    }
}

#[test]
fn tasks_finish_at_the_reference_times() {
    for case in reference_cases("cpu_cases") {
        let mut platform = one_host(number(&case, "speed"), number(&case, "cores") as u32);
        let changes = items(&case, "availability_changes");
        let points: Vec<_> = changes.map(|c| (number(c, "at"), number(c, "fraction"))).collect();
        vary(&mut platform, Resource::Host(HOST), Aspect::Capacity, &points);
        check(&case, "tasks", &platform, |engine, task, event| {
            engine.compute(HOST, number(task, "flops"), event)
        });
    }
}

fn event_times(engine: &mut Engine<()>) -> Vec<f64> {
    let steps = std::iter::from_fn(|| engine.next().map(|step| (step, engine.now())));
    steps.filter(|(step, _)| *step == Step::Event(())).map(|(_, now)| now).collect()
}

fn one_link() -> (Platform, LinkId) {
    let mut platform = Platform::default();
    let link = platform.add_link("l", Link { bandwidth: 1e6, latency_s: 0.01, is_shared: true });
    (platform, link)
}

#[test]
fn a_megabyte_over_an_idle_link_pays_latency_and_nothing_else() {
    let (platform, link) = one_link();
    let mut engine = Engine::new(&platform, STREAMS);
    engine.send(&[link], 1e6, ());
    assert_eq!(event_times(&mut engine), [1.01]);
}

#[test]
fn without_contention_flows_ignore_each_other() {
    let (mut platform, link) = one_link();
    platform.contention = false;
    let mut engine = Engine::new(&platform, STREAMS);
    engine.send(&[link], 1e6, ());
    engine.send(&[link], 1e6, ());
    assert_eq!(event_times(&mut engine), [1.01, 1.01]);
}

#[test]
fn even_an_empty_message_waits_for_a_dead_link() {
    let (mut platform, link) = one_link();
    vary(&mut platform, Resource::Link(link), Aspect::State, &[(0.0, 0.0), (5.0, 1.0)]);
    let mut engine = Engine::new(&platform, STREAMS);
    engine.send(&[link], 0.0, ());
    engine.send(&[link], 1e6, ());
    assert_eq!(event_times(&mut engine), [5.0, 6.0]);
}

#[test]
fn a_thousand_tasks_on_one_core_end_at_a_thousand_seconds() {
    let platform = one_host(1.0, 1);
    let mut engine = Engine::new(&platform, STREAMS);
    (0..1000).for_each(|_| _ = engine.compute(HOST, 1.0, ()));
    assert_eq!(event_times(&mut engine), [1000.0; 1000]);
}

#[test]
fn a_task_that_arrives_late_starts_when_it_arrives() {
    let platform = one_host(1.0, 1);
    let mut engine = Engine::new(&platform, STREAMS);
    engine.at(35.0, ());
    engine.next();
    engine.compute(HOST, 10.0, ());
    assert_eq!(event_times(&mut engine), [45.0]);
}

#[test]
fn four_cores_run_four_tasks_before_a_failure_and_after() {
    let mut platform = one_host(1.0, 4);
    vary(&mut platform, Resource::Host(HOST), Aspect::State, &[(10.0, 0.0), (30.0, 1.0)]);
    let mut engine = Engine::new(&platform, STREAMS);
    (0..4).for_each(|_| _ = engine.compute(HOST, 10.0, ()));
    let steps: Vec<_> = (0..6).map(|_| (engine.next().unwrap(), engine.now())).collect();
    assert_eq!(steps[..4], [(Step::Event(()), 10.0); 4]);
    let host = Resource::Host(HOST);
    assert_eq!(steps[4..], [(Step::Down(host), 10.0), (Step::Up(host), 30.0)]);
    (0..4).for_each(|_| _ = engine.compute(HOST, 10.0, ()));
    assert_eq!(event_times(&mut engine), [40.0; 4]);
}

#[test]
fn a_failing_host_is_up_for_its_share_of_the_time() {
    let mut platform = one_host(1.0, 1);
    let resources = vec![Resource::Host(HOST)];
    platform.failures.push(Failures { resources, mtbf_s: 3.0, mttr_s: Some(1.0) });
    let mut engine = Engine::new(&platform, STREAMS);
    engine.compute(HOST, 30_000.0, ());
    while engine.next() != Some(Step::Event(())) {}
    // Some 10,000 repairs of 1 s: a compound Poisson sum with a deviation of 141 s.
    assert!((engine.now() - 40_000.0).abs() < 4.0 * 141.0, "{}", engine.now());
}

#[test]
fn a_run_ends_when_no_change_is_left() {
    let mut platform = one_host(1.0, 1);
    vary(&mut platform, Resource::Host(HOST), Aspect::Capacity, &[(0.0, 0.0)]);
    platform.variations[0].profile.period_s = Some(1.0);
    let mut engine = Engine::new(&platform, STREAMS);
    engine.compute(HOST, 1.0, ());
    engine.changes_left = 100;
    assert_eq!((engine.next(), engine.now()), (None, 101.0));
}
