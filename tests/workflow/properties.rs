//! What holds for every graph.

use gridsched_kernel::dag::{Edge, Progress, Route, Scope, Status};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::case::{Case, all_heuristics, named};
use crate::naive;
use crate::validate::violation;

/// Graphs in no topological order, whose costs are multiples of `unit`, and often 0.
fn cases(unit: f64) -> impl Strategy<Value = Case> {
    let cost = move || (-3..10).prop_map(move |count: i32| f64::from(count.max(0)) * unit);
    (1..24_u32, 1..5_usize).prop_flat_map(move |(tasks, processors)| {
        let table = vec(vec(cost(), processors), tasks as usize);
        let names = Just((0..tasks).collect::<Vec<_>>()).prop_shuffle();
        let links = vec((0..tasks as usize, 0..tasks as usize, cost()), 0..2 * tasks as usize);
        (table, names, links).prop_map(|(table, names, links)| {
            let edge = |(a, b, bytes): (usize, usize, f64)| Edge {
                from: names[a.min(b)],
                to: names[a.max(b)],
                bytes,
            };
            let edges = links.into_iter().filter(|link| link.0 != link.1).map(edge).collect();
            Case { table, edges, hosts: None }
        })
    })
}

/// Puts two processors on each host, with unequal routes.
fn on_hosts(mut case: Case) -> Case {
    let host_of: Vec<u32> = (0..case.table[0].len() as u32).map(|p| p / 2).collect();
    let hosts = host_of.last().unwrap() + 1;
    let route = |i| Route { latency: 0.1 * f64::from(i), bandwidth: 0.5 + f64::from(i) };
    case.hosts = Some((host_of, (0..hosts * hosts).map(route).collect()));
    case
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(150))]

    #[test]
    fn every_plan_is_valid_and_best_is_best(case in cases(0.1), spread: bool) {
        let case = if spread { on_hosts(case) } else { case };
        let best = case.plan(named("best")).0;
        prop_assert!(best.makespan >= best.lower_bound * (1.0 - 1e-12));
        for heuristic in all_heuristics() {
            prop_assert!(best.makespan <= case.plan(heuristic).0.makespan * (1.0 + 1e-12));
        }
    }

    #[test]
    fn heaps_and_gap_trees_agree_with_looking_at_everything(case in cases(1.0)) {
        for name in naive::NAMES {
            prop_assert_eq!(case.plan(named(name)).1, naive::plan(&case, name), "{}", name);
        }
    }

    #[test]
    fn a_mended_plan_is_valid_and_keeps_to_its_scope(
        case in cases(0.1),
        fraction in 0.0..1.0,
        dead in 0..6_usize,
        failing in vec(any::<bool>(), 24),
        scope in prop::sample::select(&[Scope::Task, Scope::Descendants, Scope::Unfinished][..]),
    ) {
        let width = case.table[0].len();
        let is_dead = |processor: u32| width > 1 && processor as usize == dead;
        for heuristic in all_heuristics() {
            let (outcome, before) = case.plan(heuristic);
            let now = outcome.makespan * fraction;
            let status: Vec<_> = before.iter().zip(&failing).map(|(placement, &fails)| match () {
                () if placement.end <= now => Status::Finished,
                () if placement.start > now => Status::Waiting,
                () if fails || is_dead(placement.processor) => Status::Failed,
                () => Status::Running,
            }).collect();
            let available: Vec<_> = (0..width as u32).map(|p| if is_dead(p) { f64::INFINITY } else { 0.0 }).collect();
            let mut progress = Progress::new(now, &status);
            (progress.scope, progress.available_at) = (scope, &available);
            let mut after = before.clone();
            case.replan(heuristic, &progress, &mut after).unwrap();

            prop_assert_eq!(violation(&case.planner(), &after), None, "{:?}", heuristic);
            for (task, (old, new)) in before.iter().zip(&after).enumerate() {
                if matches!(status[task], Status::Finished | Status::Running) {
                    prop_assert_eq!(old, new);
                    continue;
                }
                prop_assert!(new.start >= now && !is_dead(new.processor));
                if scope == Scope::Task && status[task] == Status::Waiting && !is_dead(old.processor) {
                    prop_assert_eq!(old.processor, new.processor);
                }
            }
        }
    }
}
