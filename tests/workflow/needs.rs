//! Tasks that need several cores, memory and other resources.

use gridsched_kernel::Error;
use gridsched_kernel::control::{Method, Planner, ProblemData};
use gridsched_kernel::dag::{
    self, Edge, Heuristic, Placement, Progress, Route, Scope, Scratch, Status,
};
use gridsched_tests::data;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value;

use crate::case::{all_heuristics, named};
use crate::validate::{Violation, violation};

/// Each host is its cores, its speed and its capacities; each task its work, cores and amounts.
fn problem(hosts: &[(u32, f64, Vec<f64>)], tasks: &[(f64, u32, Vec<f64>)]) -> ProblemData {
    let host_of: Vec<u32> = (0..).zip(hosts).flat_map(|(h, it)| vec![h; it.0 as usize]).collect();
    let speeds = host_of.iter().map(|&host| hosts[host as usize].1).collect();
    let mut data = ProblemData::from_speeds(vec![], tasks.iter().map(|it| it.0).collect(), speeds);
    data.host_of = host_of;
    data.routes = vec![Route { latency: 0.0, bandwidth: 1.0 }; hosts.len().pow(2)].into();
    data.kinds = hosts[0].2.len();
    data.cores = tasks.iter().map(|task| task.1).collect();
    data.amounts = tasks.iter().flat_map(|task| task.2.clone()).collect();
    data.capacities = hosts.iter().flat_map(|host| host.2.clone()).collect();
    data
}

/// Whether `task` has room at `time` beside the `others`, looking at every one of them.
fn has_room(
    data: &ProblemData,
    others: &[Option<Placement>],
    task: usize,
    host: u32,
    time: f64,
) -> bool {
    let runs = |&other: &usize| {
        others[other].is_some_and(|it| {
            data.host_of[it.processor as usize] == host && it.start <= time && time < it.end
        })
    };
    let all = || (0..others.len()).filter(|&it| it != task).filter(runs).chain([task]);
    let cores = data.host_of.iter().filter(|&&it| it == host).count();
    all().map(|it| data.cores[it] as usize).sum::<usize>() <= cores
        && (0..data.kinds).all(|kind| {
            all().map(|it| data.amounts[it * data.kinds + kind]).sum::<f64>()
                <= data.capacities[host as usize * data.kinds + kind]
        })
}

/// Checks the plan with the validator and with [`has_room`].
#[track_caller]
fn assert_valid(planner: &Planner, schedule: &[Placement]) {
    assert_eq!(violation(planner, schedule), None, "{schedule:?}");
    let (data, all): (_, Vec<_>) = (planner.data(), schedule.iter().copied().map(Some).collect());
    for (task, it) in schedule.iter().enumerate().filter(|(_, it)| it.end > it.start) {
        assert!(has_room(data, &all, task, data.host_of[it.processor as usize], it.start));
    }
}

#[test]
fn tasks_wait_for_cores_memory_and_gpus() {
    let gpu_host = [(8, 2.0, vec![0.0]), (8, 1.0, vec![2.0])];
    for (hosts, task, want) in [
        (&[(4, 1.0, vec![])][..], (100.0, 4, vec![]), 400.0),
        // Two such tasks need six cores.
        (&[(5, 1.0, vec![])], (100.0, 3, vec![]), 400.0),
        (&[(4, 1.0, vec![64.0])], (100.0, 1, vec![30.0]), 200.0),
        (&[(4, 1.0, vec![f64::INFINITY])], (100.0, 2, vec![30.0]), 200.0),
        (&[(4, 1.0, vec![0.3])], (100.0, 1, vec![0.1]), 200.0),
        (&gpu_host, (100.0, 1, vec![1.0]), 200.0),
    ] {
        let mut planner = Planner::new(problem(hosts, &vec![task; 4])).unwrap();
        for heuristic in all_heuristics() {
            match planner.plan(&heuristic.into()) {
                Ok(plan) => assert_eq!(plan.outcome.makespan, want, "{heuristic:?} {hosts:?}"),
                Err(error) => {
                    assert!(error == Error::NeedsUnsupported && !heuristic.honours_needs());
                }
            }
        }
    }
}

#[test]
fn the_bound_counts_what_cannot_run_side_by_side() {
    for (cores, want) in [(2, 200.0), (3, 400.0), (5, 400.0)] {
        let data = problem(&[(5, 1.0, vec![])], &vec![(100.0, cores, vec![]); 4]);
        let bound = dag::lower_bound(&Planner::new(data).unwrap().problem(), &mut [0.0; 4]);
        assert_eq!(bound, Ok(want));
    }
}

#[test]
fn a_task_that_fits_nowhere_and_a_host_over_its_limit_are_named() {
    let hosts = [(4, 1.0, vec![8.0]), (1, 1.0, vec![64.0])];
    let data = problem(&hosts, &[(1.0, 4, vec![8.0]), (1.0, 2, vec![9.0])]);
    assert_eq!(Planner::new(data).err(), Some(Error::FitsNowhere { task: 1 }));

    let together = [Placement { processor: 0, start: 0.0, end: 1.0 }; 2];
    for (task, kind) in [((1.0, 3, vec![1.0]), None), ((1.0, 1, vec![5.0]), Some(0))] {
        let planner = Planner::new(problem(&hosts, &vec![task; 2])).unwrap();
        assert_eq!(violation(&planner, &together), Some(Violation::OverLimit { task: 1, kind }));
    }
}

#[test]
fn needs_that_cannot_matter_are_dropped() {
    let data = problem(&[(4, 1.0, vec![8.0])], &vec![(1.0, 1, vec![2.0]); 9]);
    let mut planner = Planner::new(data).unwrap();
    assert!(planner.problem().needs().is_none());
    assert_eq!(planner.plan(&Heuristic::Etf.into()).unwrap().outcome.makespan, 3.0);
}

/// Far more steps than a profile keeps, and more hosts than a task tries.
#[test]
fn full_profiles_and_shortlists_keep_plans_valid_and_tight() {
    for hosts in [1, 100] {
        let task = |n: u32| (1.0 + f64::from(n * 37 % 101), 1 + n * 7 % 5, vec![f64::from(n % 11)]);
        let tasks: Vec<_> = (0..12_000).map(task).collect();
        let mut planner =
            Planner::new(problem(&vec![(8, 1.0, vec![24.0]); hosts], &tasks)).unwrap();
        let plan = planner.plan(&Heuristic::Heft.into()).unwrap();
        assert_eq!(violation(&planner, &plan.schedule), None);
        assert!(plan.outcome.gap() < 0.1, "{:?}", plan.outcome);
    }
}

/// Tasks come parents first. The first host fits them all.
fn problems(least_work: i32) -> impl Strategy<Value = ProblemData> {
    let amounts = |most: u32| vec((0..=most).prop_map(f64::from), 2);
    let work = (least_work..9).prop_map(|work| f64::from(work.max(0)));
    let host = (1..7_u32, prop::sample::select(&[0.5, 1.0, 2.0][..]), amounts(8));
    let links = vec((0..24_u32, 0..24_u32, 0..4_u32), 0..30);
    (vec(host, 0..3), vec((work, 1..5_u32, amounts(4)), 1..24), links).prop_map(
        |(mut hosts, tasks, links)| {
            hosts.insert(0, (4, 1.0, vec![6.0, 4.0]));
            let mut data = problem(&hosts, &tasks);
            // Half of the platforms get routes that differ, also between the two directions.
            let step = (tasks.len() % 2) as f64;
            let route = |n: usize| Route { latency: step * (n % 4) as f64, bandwidth: 1.0 };
            data.routes = (0..data.routes.len()).map(route).collect();
            let is_edge = |it: &(u32, u32, u32)| it.0 < it.1 && (it.1 as usize) < tasks.len();
            let edge = |(from, to, bytes): (_, _, u32)| Edge { from, to, bytes: bytes.into() };
            data.edges = links.into_iter().filter(is_edge).map(edge).collect();
            data
        },
    )
}

struct AsListed;

impl dag::ListHeuristic for AsListed {
    fn rank(&self, _: &dag::Problem, _: &mut [f64]) -> Result<(), Error> {
        Ok(())
    }
}

/// Each task in turn where it ends first, trying every moment at which another ends.
fn naive_ends(data: &ProblemData) -> Vec<f64> {
    let mut placed: Vec<Option<Placement>> = vec![None; data.work.len()];
    for task in 0..placed.len() {
        let offers = (0..).zip(&data.host_of).filter_map(|(processor, &host)| {
            let arrivals = data.edges.iter().filter(|edge| edge.to as usize == task).map(|edge| {
                let parent = placed[edge.from as usize].unwrap();
                let from = data.host_of[parent.processor as usize];
                let route = data.routes[from as usize * data.routes.len().isqrt() + host as usize];
                parent.end + if from == host { 0.0 } else { route.latency + edge.bytes }
            });
            let ready = arrivals.fold(0.0, f64::max);
            let length = data.work[task] / data.speeds[processor as usize];
            let fits = |&start: &f64| {
                let starts = placed.iter().flatten().map(|it| it.start);
                let mut moments =
                    starts.filter(|&it| start < it && it < start + length).chain([start]);
                moments.all(|time| has_room(data, &placed, task, host, time))
            };
            let starts = placed.iter().flatten().map(|it| it.end.max(ready)).chain([ready]);
            let start = starts.filter(fits).reduce(f64::min)?;
            Some(Placement { processor, start, end: start + length })
        });
        placed[task] = offers.min_by(|a, b| a.end.total_cmp(&b.end));
    }
    placed.iter().flatten().map(|it| it.end).collect()
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(100))]

    #[test]
    fn profiles_agree_with_looking_at_every_task(data in problems(1)) {
        let own = Method::Custom(std::sync::Arc::new(AsListed));
        let plan = Planner::new(data.clone()).unwrap().plan(&own).unwrap();
        let ends: Vec<_> = plan.schedule.iter().map(|it| it.end).collect();
        prop_assume!(data.cores.iter().any(|&cores| cores > 1));
        prop_assert_eq!(ends, naive_ends(&data));
    }

    #[test]
    fn no_plan_puts_a_host_over_a_limit(data in problems(-2)) {
        let mut planner = Planner::new(data.clone()).unwrap();
        let best = planner.plan(&named("best").into()).unwrap().outcome;
        prop_assert!(best.makespan >= best.lower_bound * (1.0 - 1e-9));
        for heuristic in all_heuristics().filter(Heuristic::honours_needs) {
            // A new planner has no more scratch memory than the heuristic asks for.
            let plan = Planner::new(data.clone()).unwrap().plan(&heuristic.into()).unwrap();
            assert_valid(&planner, &plan.schedule);
            prop_assert!(best.makespan <= plan.outcome.makespan);

            let again = planner.plan(&Method::given(&plan.schedule)).unwrap().schedule;
            assert_valid(&planner, &again);
            prop_assert!(again.iter().zip(&plan.schedule).all(|(new, old)| new.start <= old.start));

            let (mut reals, mut ints, mut held) = ([0.0; 32], [0; 32], vec![0; data.work.len()]);
            let scratch = &mut Scratch::new(&mut reals, &mut ints);
            let count = |task, _| held[task as usize] += 1;
            dag::assign_cores(&planner.problem(), &plan.schedule, scratch, count).unwrap();
            prop_assert_eq!(&held, &data.cores);
        }
    }

    #[test]
    fn nor_does_a_mended_plan(
        data in problems(-2),
        fraction in 0.0..1.0,
        dead in 1..4_u32,
        failing in vec(any::<bool>(), 24),
        scope in prop::sample::select(&[Scope::Task, Scope::Descendants, Scope::Unfinished][..]),
    ) {
        let is_dead = |processor: u32| data.host_of[processor as usize] == dead;
        let down = |p| if is_dead(p) { f64::INFINITY } else { 0.0 };
        let available: Vec<_> = (0..data.host_of.len() as u32).map(down).collect();
        for heuristic in all_heuristics().filter(Heuristic::honours_needs) {
            let mut planner = Planner::new(data.clone()).unwrap();
            let before = planner.plan(&heuristic.into()).unwrap();
            let now = before.outcome.makespan * fraction;
            let status: Vec<_> = before.schedule.iter().zip(&failing).map(|(it, &fails)| match () {
                () if it.end <= now => Status::Finished,
                () if it.start > now => Status::Waiting,
                () if fails || is_dead(it.processor) => Status::Failed,
                () => Status::Running,
            }).collect();
            let mut progress = Progress::new(now, &status);
            (progress.scope, progress.available_at) = (scope, &available);
            let mut after = before.schedule.clone();
            planner.replan(&heuristic.into(), &progress, &mut after).unwrap();
            assert_valid(&planner, &after);
            for ((old, new), status) in before.schedule.iter().zip(&after).zip(&status) {
                match status {
                    Status::Finished | Status::Running => prop_assert_eq!(old, new),
                    _ => prop_assert!(new.start >= now && !is_dead(new.processor)),
                }
            }
        }
    }
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn best_is_near_the_proved_optima_of_psplib() {
    let text = std::fs::read_to_string(data("vectors/resources.json")).unwrap();
    let cases = serde_json::from_str::<Value>(&text).unwrap()["cases"].as_array().unwrap().clone();
    let mut excess = 0.0;
    for case in &cases {
        let rows: Vec<(f64, Vec<f64>, Vec<u32>)> =
            serde_json::from_value(case["tasks"].clone()).unwrap();
        let capacities = serde_json::from_value(case["capacity"].clone()).unwrap();
        let tasks: Vec<_> = rows.iter().map(|row| (row.0, 1, row.1.clone())).collect();
        let mut data = problem(&[(tasks.len() as u32, 1.0, capacities)], &tasks);
        for (from, row) in (0..).zip(&rows) {
            data.edges.extend(row.2.iter().map(|&to| Edge { from, to, bytes: 0.0 }));
        }
        let mut planner = Planner::new(data).unwrap();
        let plan = planner.plan(&Heuristic::Best(Default::default()).into()).unwrap();
        assert_valid(&planner, &plan.schedule);
        let optimum = case["optimum"].as_f64().unwrap();
        assert!(plan.outcome.lower_bound <= optimum && optimum <= plan.outcome.makespan);
        excess += (plan.outcome.makespan / optimum - 1.0) / cases.len() as f64;
    }
    println!("{:.3}% above the optima", 100.0 * excess);
    assert!(excess <= 0.003, "{excess}");
}
