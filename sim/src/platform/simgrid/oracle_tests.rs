//! Routes and profiles against SimGrid's own answers on generated platforms.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::read;
use crate::Files;
use crate::base::random::Streams;
use crate::engine::{Engine, Step};
use crate::platform::{LinkId, Path, Platform, Resource};

/// A line of what `tests/simgrid/record.py` prints.
#[derive(Deserialize)]
struct Case {
    name: String,
    /// `platform.xml` and its profiles.
    files: BTreeMap<String, String>,
    hosts: usize,
    routes: Vec<(String, String, Option<Route>)>,
    samples: Vec<Sample>,
}

#[derive(Debug, Deserialize)]
struct Route {
    latency_s: f64,
    /// The name and bandwidth of each, and whether it is shared.
    links: Vec<(String, f64, bool)>,
}

#[derive(Deserialize)]
struct Sample {
    at: f64,
    /// The speed of each.
    hosts: BTreeMap<String, f64>,
    /// The bandwidth and latency of each.
    links: BTreeMap<String, [f64; 2]>,
}

fn is_close(ours: f64, theirs: f64) -> bool {
    (ours - theirs).abs() <= 1e-12 * theirs
}

fn route(platform: &Platform, from: &str, to: &str) -> Option<Route> {
    let ([from, to], mut links) = ([from, to].map(|it| platform.find_host(it).unwrap()), vec![]);
    let delay_s = platform.route(from, to, &mut links).ok()?;
    let describe = |&id: &LinkId| {
        let link = platform.links[id.index()];
        (platform.link_name(id).to_owned(), link.bandwidth, link.is_shared)
    };
    let latency_s = platform.measure(Path { links: &links, delay_s }).0;
    Some(Route { latency_s, links: links.iter().map(describe).collect() })
}

/// The order of the links has no effect, and SimGrid lists some routes backwards.
fn sorted(route: &Route) -> Vec<(String, f64, bool)> {
    let mut links = route.links.clone();
    links.sort_by(|a, b| a.0.cmp(&b.0));
    links
}

fn check_samples(case: &Case, platform: &Platform) {
    let mut engine = Engine::new(platform, Streams { seed: 1, run: 0 });
    for Sample { at, hosts, links } in &case.samples {
        engine.at(*at, ());
        while engine.next() != Some(Step::Event(())) {}
        for (name, &speed) in hosts {
            let ours = engine.capacity(Resource::Host(platform.find_host(name).unwrap()));
            assert!(is_close(ours, speed), "{}: {name} at {at}: {ours}, not {speed}", case.name);
        }
        for link in (0..platform.links.len() as u32).map(LinkId) {
            let name = platform.link_name(link);
            let ours = [engine.capacity(Resource::Link(link)), engine.latency_s(&[link])];
            let agree = ours.into_iter().zip(links[name]).all(|(a, b)| is_close(a, b));
            assert!(agree, "{}: {name} at {at}: {ours:?}, not {:?}", case.name, links[name]);
        }
    }
}

/// `make test-simgrid` sets the variable to many more cases, fresh from the installed SimGrid.
#[test]
fn generated_platforms_give_the_answers_of_simgrid() {
    let path = std::env::var("SIMGRID_ANSWERS").unwrap_or("../tests/simgrid/answers.jsonl".into());
    let mut checked = 0;
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let platform = read(case.files.read("platform.xml").unwrap(), "", &case.files).unwrap();
        assert_eq!(platform.hosts.len(), case.hosts, "{}", case.name);
        for (from, to, theirs) in &case.routes {
            let ours = route(&platform, from, to);
            let agree = match (&ours, theirs) {
                (Some(a), Some(b)) => is_close(a.latency_s, b.latency_s) && sorted(a) == sorted(b),
                (a, b) => a.is_none() && b.is_none(),
            };
            assert!(agree, "{}, from {from} to {to}:\n{ours:?}\n{theirs:?}", case.name);
            checked += 1;
        }
        check_samples(&case, &platform);
    }
    assert!(checked >= 100);
}
