//! Platforms on which some pairs of hosts have no route.

use std::fmt::Write;

use gridsched::{Diagnostic, Report};
use gridsched_tests::{Output, assert_close, gridsched, load, mean, means, seeded};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

/// Equal hosts `h0`, `h1` and so on. Each of the one-way `routes` has its own link of 1 MB/s.
fn platform(hosts: usize, routes: &[(usize, usize)]) -> String {
    let mut xml = String::from("<platform version='4.1'><zone id='z' routing='Full'>");
    (0..hosts).for_each(|host| write!(xml, "<host id='h{host}' speed='1f'/>").unwrap());
    for (from, to) in routes {
        let (link, ends) = (format!("id='l{from}-{to}'"), format!("src='h{from}' dst='h{to}'"));
        write!(xml, "<link {link} bandwidth='1MBps'/>").unwrap();
        write!(xml, "<route {ends} symmetrical='NO'><link_ctn {link}/></route>").unwrap();
    }
    xml + "</zone></platform>"
}

/// `h0` and `h1` are joined, and `h2` is cut off.
fn pair_and_island() -> String {
    platform(3, &[(0, 1), (1, 0)])
}

fn run(kind: &str, platform: &str, keys: &str, file: (&str, &str)) -> Result<Report, Diagnostic> {
    let text = format!("version = 1\nkind = '{kind}'\nplatform.file = 'p.xml'\n{keys}");
    Ok(load(&text, &[], &[("p.xml", platform), file])?.run(&|_, _| {}))
}

fn run_workflow(platform: &str, graph: &str, keys: &str) -> Report {
    run("workflow", platform, &format!("workflow.file = 'w.dot'\n{keys}"), ("w.dot", graph))
        .unwrap()
}

fn plan(platform: &str, graph: &str, heuristic: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let [platform, graph] = [("p.xml", platform), ("w.dot", graph)].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    gridsched!("plan", graph, "--platform", platform, "--heuristic", heuristic, "--json")
}

/// A task of 1 s, and then three of 10 s that each get `bytes` from it.
fn fork(bytes: u32) -> String {
    format!("digraph {{ s [size=1]; node [size=10]; edge [size={bytes}]; s -> x; s -> y; s -> z }}")
}

fn warns(report: &Report, phrase: &str) -> bool {
    report.warnings.iter().any(|warning| warning.contains(phrase))
}

#[test]
fn a_workflow_without_data_needs_no_route() {
    let planned = plan(&platform(3, &[]), &fork(0), "best");
    assert_eq!(planned.json()["makespan_s"], 11.0);
    assert!(!planned.stderr.contains("route"), "{}", planned.stderr);
    let report = run_workflow(&platform(3, &[]), &fork(0), "policies = ['heft', 'fcfs']");
    assert_eq!(means(&report, "makespan_s"), [11.0; 2]);
}

#[test]
fn a_plan_sends_data_only_where_there_is_a_route() {
    // Two hosts share the three long tasks. With the third it would take 12 s.
    let planned = plan(&pair_and_island(), &fork(1_000_000), "best");
    assert_eq!(planned.json()["makespan_s"], 21.0);
    assert!(planned.stderr.contains("no route from `h0` to `h2`"), "{}", planned.stderr);
    let report = run_workflow(&pair_and_island(), &fork(1_000_000), "policies = ['heft', 'fcfs']");
    assert_eq!(means(&report, "makespan_s"), [21.0; 2]);
    assert!(warns(&report, "only hosts that all reach each other: `h0`, `h1`"));
}

#[test]
fn the_parents_of_a_join_stay_where_their_data_can_meet() {
    let joins = "digraph { node [size=10]; edge [size=1]; a -> c; b -> c; d -> f; e -> f }";
    for heuristic in ["heft", "best"] {
        assert_eq!(plan(&platform(2, &[]), joins, heuristic).json()["makespan_s"], 30.0);
    }
}

#[test]
fn a_given_plan_that_needs_a_missing_route_does_not_finish() {
    let keys = "policies = [{ name = 'given', file = 'plan.csv' }]
        workflow.tasks = [{ id = 'a', work = 1 }, { id = 'b', work = 1, inputs = { a = 1 } }]";
    let given = ("plan.csv", "id,processor,start_s\na,0,0\nb,2,1\n");
    let report = run("workflow", &pair_and_island(), keys, given).unwrap();
    assert!(warns(&report, "1 of 2 tasks are unfinished: there is no route from `h0` to `h2`"));
}

#[test]
fn load_sharing_leaves_out_hosts_only_if_tasks_carry_bytes() {
    let share = |platform: &str, bytes: u32| {
        let keys =
            format!("policies = ['ss']\nworkload = {{ tasks = 12, bytes_per_task = {bytes} }}");
        run("load-sharing", platform, &keys, ("", ""))
    };
    assert_eq!(mean(&share(&platform(3, &[]), 0).unwrap(), "makespan_s"), 4.0);
    let report = share(&pair_and_island(), 1).unwrap();
    assert_close(mean(&report, "makespan_s"), 6.0, 1e-5);
    assert!(warns(&report, "the master `h0` get no work: `h2`"));
    let fault = share(&platform(3, &[]), 1).unwrap_err().to_string();
    assert!(fault.contains(r#"add <route src="h0" dst="h1">"#), "{fault}");
}

#[test]
fn a_server_needs_a_route_only_if_jobs_carry_bytes() {
    let serve = |input: u32| {
        let jobs = format!("submit,work,input,output,due_in\n0,1,{input},0,60\n");
        let keys = "policies = ['loth']\njobs.file = 'jobs.csv'";
        run("deadline", &platform(3, &[(0, 2), (2, 0)]), keys, ("jobs.csv", &jobs)).unwrap()
    };
    let (without, with) = (serve(0), serve(2_000_000));
    assert!(!warns(&without, "are no servers") && warns(&with, "are no servers: `h1`"));
    assert_close(mean(&with, "response_s") - mean(&without, "response_s"), 2.0, 1e-9);
}

proptest! {
    #![proptest_config(seeded(40))]

    /// A run that has to send data where there is no route ends unfinished.
    #[test]
    fn every_policy_finishes_whatever_routes_there_are(
        routes in btree_set((0..5usize, 0..5usize), 0..14),
        work in vec(1..20u32, 8),
        edges in btree_set((0..8usize, 0..8usize), 1..24),
        crashes in any::<bool>(),
    ) {
        let routes: Vec<_> = routes.into_iter().filter(|(from, to)| from != to).collect();
        let mut graph = String::from("digraph {");
        for (task, work) in work.iter().enumerate() {
            write!(graph, "t{task} [size={work}];").unwrap();
        }
        for (from, to) in edges.into_iter().filter(|(from, to)| from < to) {
            write!(graph, "t{from} -> t{to} [size={}];", (from + to) % 3 * 500_000).unwrap();
        }
        let kind = gridsched::kinds().iter().find(|kind| kind.name() == "workflow").unwrap();
        let mut names = Vec::from_iter(kind.policies().iter().map(|policy| policy.name));
        names.retain(|&name| name != "given");
        let mut keys = format!("policies = {names:?}\nworkflow.noise = 0.3\n");
        if crashes {
            keys += "faults.forced = [{ task = 't3', class = 'crash' }]";
        }
        let report = run_workflow(&platform(5, &routes), &(graph + "}"), &keys);
        prop_assert!(means(&report, "tasks_done").iter().all(|&done| done == 8.0), "{:?}", report.warnings);
    }
}
