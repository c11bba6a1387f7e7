//! Single changes to a running coordinator, with answers worked out by hand.

use gridsched_kernel::Error;
use gridsched_kernel::control::coordinator::{
    Action, Assignment, Attempt, Event, NewHost, NewTask, ReadyPolicy, Remedy, Settings, Strategy,
    Transfer, View,
};
use gridsched_kernel::control::{Coordinator, Planner, ProblemData};
use gridsched_kernel::dag::{Edge, Heuristic, Scope};
use gridsched_tests::{assert_close, load, mean, means, simulate};

fn coordinator(tasks: usize, hosts: usize, strategy: Strategy) -> Coordinator {
    let data = ProblemData::from_speeds(vec![], vec![10.0; tasks], vec![1.0; hosts]);
    Coordinator::new(Planner::new(data).unwrap(), Settings::new(strategy)).unwrap()
}

fn heft() -> Strategy {
    Strategy::Plan(Heuristic::Heft.into())
}

fn starts(coordinator: &mut Coordinator) -> Vec<(Attempt, u32)> {
    let actions = std::iter::from_fn(|| coordinator.next_action());
    let start = |it| {
        if let Action::Start { attempt, host, .. } = it { Some((attempt, host)) } else { None }
    };
    actions.filter_map(start).collect()
}

#[test]
fn every_policy_uses_hosts_that_join() {
    // The first host runs 10 tasks from 0, and the others 10 each from 50 s.
    let text = r#"
        version = 1
        kind = "workflow"
        policies = ["heft", "best", "ccf", "hybrid-remapper", "etf", "fcfs", "critical-path", "easy"]
        platform.clusters = [{ name = "base", nodes = 1 }, { name = "late", nodes = 3 }]
        platform.outages = [{ hosts = ["late"], from = 0, until = 50 }]
        workflow.file = "bag.dot"
    "#;
    let bag: String = (0..40).map(|task| format!("t{task} [size=100];")).collect();
    for set in [&[][..], &["recovery.action='retry'"], &["platform.outages.0.from=1"]] {
        let scenario = load(text, set, &[("bag.dot", &format!("digraph {{ {bag} }}"))]).unwrap();
        assert_eq!(means(&scenario.run(&|_, _| {}), "makespan_s"), [1050.0; 8], "{set:?}");
    }
}

#[test]
fn hosts_that_join_get_work_even_when_no_plan_can_be_afforded() {
    let mut coordinator = coordinator(30_000, 1, heft());
    assert_eq!(starts(&mut coordinator).len(), 1);
    for _ in 0..20 {
        let host = coordinator.add_host(&NewHost::new(2, 1.0)).unwrap();
        let hosts: Vec<_> = starts(&mut coordinator).into_iter().map(|it| it.1).collect();
        assert_eq!(hosts, [host; 2]);
    }
}

#[test]
fn a_new_edge_changes_which_path_is_critical() {
    for strategy in [heft(), Strategy::CriticalPath, Strategy::CriticalPathWithoutEstimates] {
        let mut coordinator = coordinator(4, 1, strategy);
        let (attempt, _) = starts(&mut coordinator)[0];
        coordinator.add_task(&NewTask::new(50.0).after([2])).unwrap();
        coordinator.add_edge(Edge { from: 3, to: 2, bytes: 0.0 }).unwrap();
        coordinator.handle(10.0, Event::Finished { attempt, digest: 0 }).unwrap();
        assert_eq!(starts(&mut coordinator)[0].0.task, 3);
    }
}

#[test]
fn a_retired_host_is_needed_until_its_output_has_left() {
    let mut coordinator = coordinator(1, 2, heft());
    let mut child = NewTask::new(1.0);
    child.inputs.push((0, 5.0));
    coordinator.add_task(&child).unwrap();
    let [(attempt, 0)] = starts(&mut coordinator)[..] else { panic!() };
    coordinator.retire_host(0).unwrap();
    coordinator.handle(10.0, Event::Finished { attempt, digest: 0 }).unwrap();
    assert!(starts(&mut coordinator).is_empty() && coordinator.needs_host(0));
    coordinator.handle(11.0, Event::Arrived(Transfer { execution: 0, edge: 0, to: 1 })).unwrap();
    let [(attempt, 1)] = starts(&mut coordinator)[..] else { panic!() };
    coordinator.handle(11.0, Event::Started(attempt)).unwrap();
    assert!(!coordinator.needs_host(0));
}

#[test]
fn an_event_about_what_never_began_is_refused() {
    let mut coordinator = coordinator(2, 2, heft());
    coordinator.add_edge(Edge { from: 0, to: 1, bytes: 1.0 }).unwrap();
    starts(&mut coordinator);
    for (task, number) in [(1, 0), (0, 1)] {
        let event = Event::Finished { attempt: Attempt { execution: 0, task, number }, digest: 0 };
        assert_eq!(coordinator.handle(1.0, event), Err(Error::UnknownAttempt { task, number }));
    }
    let event = Event::Arrived(Transfer { execution: 0, edge: 0, to: 1 });
    assert_eq!(coordinator.handle(1.0, event), Err(Error::UnknownTransfer { edge: 0, to: 1 }));
}

#[derive(Clone)]
struct Always(Vec<Assignment>);

impl ReadyPolicy for Always {
    fn decide(&mut self, _: &View) -> Vec<Assignment> {
        self.0.clone()
    }
}

#[test]
fn a_policy_that_chooses_nothing_or_nonsense_is_named_as_the_cause() {
    for (choices, want) in
        [(vec![], "gives it no host"), (vec![Assignment { task: 0, host: 7 }], "no such host")]
    {
        let mut coordinator = coordinator(1, 1, Strategy::own(Always(choices)));
        assert_eq!(starts(&mut coordinator), []);
        assert!(coordinator.failure().unwrap().to_string().contains(want));
    }
}

#[test]
fn keeping_going_finishes_all_but_the_descendants() {
    let text = r#"
        version = 1
        kind = "workflow"
        policies = ["heft", { name = "heft", recovery.keep_going = true }, { name = "fcfs", recovery.action = "give-up" }]
        platform.clusters = [{ nodes = 1 }]
        faults.forced = [{ task = "bad", attempts = 10 }]
        recovery.max_attempts = 1
        workflow.tasks = [
            { id = "bad", work = 50 }, { id = "after", work = 1, inputs = { bad = 0 } },
            { id = "a", work = 30 }, { id = "b", work = 1, inputs = { a = 0 } },
        ]
    "#;
    let done = means(&simulate(text, &[]), "tasks_done");
    assert_eq!(done, [0.0, 2.0, 2.0]);
}

#[test]
fn no_run_beats_its_bound_on_hosts_that_a_profile_speeds_up() {
    let platform = r#"
        version = 1
        platform.clusters = [{ name = "a", nodes = 2 }]
        platform.lan = { latency = 0, bandwidth = 1 }
        platform.profiles = [{ hosts = ["a"], speed = [[0, 0.5], [10, 2.0]] }]
    "#;
    // Each host does 5 in the first 10 s, and then 2 a second: 500 in 257.5 s. With a period of
    // 20 s it does 25 in each.
    let chunks = "kind = 'load-sharing'\npolicies = ['ss']\nworkload = { tasks = 1000, mean_work = 1, bytes_per_task = 0 }";
    for (set, want_s) in [(&[][..], 257.5), (&["platform.profiles.0.period=20"], 400.0)] {
        let report = simulate(&format!("{platform}{chunks}"), set);
        assert_close(mean(&report, "makespan_s") / mean(&report, "ratio"), want_s, 1e-9);
        assert!(mean(&report, "ratio") >= 1.0 - 1e-9);
    }
    let graph =
        "kind = 'workflow'\npolicies = ['heft']\nworkflow.tasks = [{ id = 'a', work = 500 }]";
    assert_close(mean(&simulate(&format!("{platform}{graph}"), &[]), "ratio"), 257.5 / 250.0, 1e-9);
}

/// The kernel's tables are the one list of each. Only the types and the manual repeat them.
#[test]
fn scenarios_types_and_the_manual_know_all_that_the_kernel_names() {
    let kind = gridsched::kinds().iter().find(|kind| kind.name() == "workflow").unwrap();
    let schema = kind.schema().to_string();
    let manual =
        concat!(include_str!("../../docs/workflows.md"), include_str!("../../docs/coordinator.md"));
    let types = include_str!("../../wasm/src/coordinator.rs").to_lowercase();
    let choices = Remedy::NAMED.iter().map(|it| it.0).chain(Scope::NAMED.iter().map(|it| it.0));
    for name in choices {
        let quoted = format!("\"{name}\"");
        assert!(
            schema.contains(&quoted) && types.contains(name) && manual.contains(&quoted),
            "{name}"
        );
    }
    assert!(Strategy::names().all(|name| kind.policies().iter().any(|it| it.name == name)));
    for name in Settings::options().map(|option| option.name) {
        assert!(types.contains(&format!("{}?:", name.replace('_', ""))), "{name}");
        assert!(manual.contains(&format!("{name}`")), "{name}");
        let is_own_table = ["poll_period", "shared_storage"].contains(&name);
        assert!(is_own_table || schema.contains(&format!("\"{name}\"")), "{name}");
    }
}
