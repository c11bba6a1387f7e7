//! SimGrid's files, against what SimGrid 3.32 makes of them.

use std::path::{Path, PathBuf};

use gridsched_tests::{assert_close, data, gridsched};
use serde_json::{Value, json};

use crate::ROOT;

fn case(name: &str) -> PathBuf {
    Path::new(ROOT).join("tests/simgrid/cases").join(name)
}

/// Checks the routes of each file in the vectors that `find` gives a path for, and counts those.
fn check_vectors(find: impl Fn(&str) -> Option<PathBuf>) -> usize {
    let vectors: Value =
        serde_json::from_str(include_str!("../vectors/platforms-more.json")).unwrap();
    let files = vectors.as_object().unwrap().iter();
    let files: Vec<_> = files.filter_map(|(name, want)| Some((find(name)?, want))).collect();
    for (file, want) in &files {
        for route in want["routes"].as_array().unwrap() {
            let [from, to] = ["src", "dst"].map(|end| route[end].as_str().unwrap());
            let got = gridsched!("platform", file, "--route", from, to, "--json").json();
            assert_eq!(got["hosts"], want["hosts"], "{file:?}");
            for key in ["latency_s", "bandwidth"] {
                let [got, want] = [&got["route"], route].map(|it| it[key].as_f64().unwrap());
                assert_close(got, want, 1e-12);
            }
        }
    }
    files.len()
}

#[test]
fn ties_between_routes_are_broken_as_in_simgrid() {
    assert_eq!(check_vectors(|name| name.starts_with("tie-").then(|| case(name))), 2);
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn topologies_bypasses_and_coordinates_give_the_routes_of_simgrid() {
    let find = |name: &str| (!name.starts_with("tie-")).then(|| data("platforms/more").join(name));
    assert_eq!(check_vectors(find), 8);
}

#[test]
fn links_have_the_names_that_simgrid_gives_them() {
    for (file, from, to, links) in [
        ("cluster-bb-lat-default.xml", "n0", "n1", "c_link_0_UP c_link_1_DOWN"),
        ("cluster-empty-defaults.xml", "n0", "n1", "c_link_0_UP c_link_1_DOWN"),
        ("cluster-fatpipe.xml", "n0", "n1", "c_link_0 c_link_1"),
        (
            "cluster-limiter-link.xml",
            "n0",
            "n1",
            "c_link_0_limiter c_link_0_UP c_link_1_DOWN c_link_1_limiter",
        ),
        ("cluster-routing-zone.xml", "b", "a", "lb la"),
        ("duplex-link-up-name.xml", "b", "a", "l_UP"),
        (
            "route-uses-cluster-backbone.xml",
            "n0",
            "m1",
            "c_link_0_UP c_backbone c_backbone d_link_1_DOWN",
        ),
    ] {
        let got = gridsched!("platform", case(file), "--route", from, to, "--json").json();
        assert_eq!(got["route"]["links"], json!(Vec::from_iter(links.split(' '))), "{file}");
    }
}

#[test]
fn what_the_dtd_allows_is_read() {
    for (file, total_speed) in [
        ("blank-line-before-declaration.xml", 1e9),
        ("no-links.xml", 2.01e10),
        ("profile-periodicity-zero.xml", 1e9),
        ("pstate-dtd-default.xml", 2e9),
        ("pstate-unitless-list.xml", 2000.0),
        ("zone-named-like-host.xml", 1e9),
    ] {
        let got = gridsched!("platform", case(file), "--json").json();
        assert_eq!(got["total_speed"], total_speed, "{file}");
    }
}

#[test]
fn a_stochastic_profile_is_refused_as_one() {
    gridsched!("platform", case("profile-stochastic.xml"))
        .assert_refused(&["stochastic.profile:1:1", "stochastic profiles are not supported"]);
}

#[test]
fn the_ports_of_a_fatpipe_cluster_are_shared() {
    let report = gridsched!("run", case("cluster-fatpipe.toml"), "--json").json();
    let makespan_s = &report["results"][0]["metrics"]["makespan_s"]["mean"];
    assert_close(makespan_s.as_f64().unwrap(), 2.002, 1e-9);
}
