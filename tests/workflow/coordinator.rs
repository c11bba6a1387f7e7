//! The kernel's coordinator and backfilling rule, driven directly as an embedder would.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gridsched_kernel::Error;
use gridsched_kernel::control::backfill::{Job, start_now};
use gridsched_kernel::control::coordinator::{
    Action, Attempt, ErrorClass, Event, Remedy, Settings, Strategy, TaskState, Transfer,
};
use gridsched_kernel::control::{Coordinator, Method, Planner, ProblemData};
use gridsched_kernel::dag::{self, Edge, Heuristic, ListHeuristic, Problem};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::Strategy as _;

/// Tasks of 10 s on processors of speed 1. Each but the first `width` follows the one `width` before.
fn chains(tasks: u32, width: u32, processors: usize, settings: Settings) -> Coordinator {
    let edges = (width..tasks).map(|to| Edge { from: to - width, to, bytes: 1.0 }).collect();
    let data = ProblemData::from_speeds(edges, vec![10.0; tasks as usize], vec![1.0; processors]);
    Coordinator::new(Planner::new(data).unwrap(), settings).unwrap()
}

fn heft() -> Settings {
    Settings::new(Strategy::Plan(Heuristic::Heft.into()))
}

fn actions(coordinator: &mut Coordinator) -> Vec<Action> {
    std::iter::from_fn(|| coordinator.next_action()).collect()
}

fn started(coordinator: &mut Coordinator) -> Vec<Attempt> {
    let start =
        |action| if let Action::Start { attempt, .. } = action { Some(attempt) } else { None };
    actions(coordinator).into_iter().filter_map(start).collect()
}

/// Counts how often it is asked to plan.
#[derive(Default)]
struct Counting(AtomicUsize);

impl ListHeuristic for Counting {
    fn rank(&self, problem: &Problem, ranks: &mut [f64]) -> Result<(), Error> {
        self.0.fetch_add(1, Ordering::Relaxed);
        dag::bottom_levels(problem, ranks)
    }
}

/// How many plans are made while the first attempt at every tenth task fails.
fn plans_made(tasks: u32, remedy: Remedy, retry_delay_s: f64, is_limited: bool) -> usize {
    let heuristic = Arc::new(Counting::default());
    let mut settings = Settings::new(Strategy::Plan(Method::Custom(heuristic.clone())));
    (settings.recovery.remedy, settings.recovery.retry_delay_s) = (remedy, retry_delay_s);
    settings.recovery.limits_replanning = is_limited;
    settings.has_shared_storage = true;
    let (mut coordinator, mut now) = (chains(tasks, 7, 3, settings), 0.0);
    while !coordinator.is_over() {
        let attempts = started(&mut coordinator);
        assert!(!attempts.is_empty() || coordinator.wake_at().is_some());
        now += 10.0;
        for attempt in attempts {
            let event = match (attempt.task % 10, attempt.number) {
                (0, 0) => Event::Failed { attempt, class: ErrorClass::Crash },
                _ => Event::Finished { attempt, digest: 0 },
            };
            coordinator.handle(now, event).unwrap();
        }
        coordinator.handle(now, Event::Wake).unwrap();
    }
    assert_eq!(coordinator.failure(), None);
    heuristic.0.load(Ordering::Relaxed)
}

#[test]
fn a_retry_does_not_run_the_planner() {
    assert_eq!([0.0, 25.0].map(|delay_s| plans_made(100, Remedy::Retry, delay_s, false)), [1, 1]);
    // Errors that one poll finds share a plan.
    assert!((6..=11).contains(&plans_made(100, Remedy::Reschedule, 0.0, false)));
}

#[test]
fn a_large_workflow_need_not_be_planned_again_for_every_error() {
    // There are 2,000 errors. The budget is 200,000 visits, and 20 more for each task.
    let plans = plans_made(20_000, Remedy::Reschedule, 0.0, true);
    assert!((25..=31).contains(&plans), "{plans}");
    // With 3,000 tasks the budget would allow 86 plans.
    assert!(plans_made(3000, Remedy::Reschedule, 0.0, false) > 100);
}

#[test]
fn a_vote_takes_the_result_that_most_copies_give() {
    let mut settings = heft();
    (settings.recovery.copies, settings.recovery.quorum) = (3, 2);
    let mut coordinator = chains(1, 1, 3, settings);
    let copies = started(&mut coordinator);
    for (&attempt, digest) in copies.iter().zip([7, 8, 7]) {
        assert!(!coordinator.is_over());
        coordinator.handle(10.0, Event::Finished { attempt, digest }).unwrap();
    }
    let accepted =
        actions(&mut coordinator).into_iter().filter(|it| matches!(it, Action::Accept(_)));
    assert!(accepted.eq([Action::Accept(copies[2])]));
}

#[test]
fn an_unresponsive_attempt_times_out_and_its_late_result_is_ignored() {
    let mut coordinator = chains(1, 1, 1, heft());
    let attempt = started(&mut coordinator)[0];
    coordinator.handle(2.0, Event::Started(attempt)).unwrap();
    coordinator.handle(5.0, Event::Unresponsive { attempt, class: ErrorClass::Timing }).unwrap();
    assert_eq!(coordinator.wake_at(), Some(32.0));
    coordinator.handle(32.0, Event::Wake).unwrap();
    let error = Some(ErrorClass::Timing);
    assert!(
        matches!(actions(&mut coordinator)[..], [Action::Cancel { error: it, .. }] if it == error)
    );
    coordinator.handle(33.0, Event::Finished { attempt, digest: 0 }).unwrap();
    assert_eq!(coordinator.count(0, TaskState::Error), 1);
    coordinator.handle(33.0, Event::Wake).unwrap();
    assert_eq!(started(&mut coordinator), [Attempt { number: 1, ..attempt }]);
}

fn events() -> impl proptest::strategy::Strategy<Value = Event> {
    (0..13, 0..3_u32, 0..7_u32, 0..4_u32, -0.2..1.2_f64).prop_map(
        |(kind, execution, task, number, real)| {
            let (execution, class) =
                (execution / 2, [ErrorClass::Crash, ErrorClass::Interaction][task as usize % 2]);
            let attempt = Attempt { execution, task, number };
            let transfer = Transfer { execution, edge: task, to: number };
            match kind {
                0 => Event::Started(attempt),
                1 => Event::Saved { attempt, fraction: real },
                2 => Event::Exited(attempt),
                3 => Event::Unresponsive { attempt, class },
                4 | 5 => Event::Finished { attempt, digest: u64::from(real > 1.0) },
                6 => Event::Failed { attempt, class },
                7 => Event::Arrived(transfer),
                8 => Event::Damaged(transfer),
                9 => Event::Suspended { processor: task, until: real * 500.0 },
                10 => Event::HostDown(task),
                11 => Event::HostUp(task),
                _ => Event::Wake,
            }
        },
    )
}

/// The rule as the module states it, for one kind of resource and distinct estimates.
fn naive_start_now(mut free: f64, running: &[Job], ready: &[Job]) -> Vec<usize> {
    let mut ends: Vec<_> = running.iter().map(|job| (job.seconds.unwrap(), job.needs[0])).collect();
    let capacity = free + ends.iter().map(|end| end.1).sum::<f64>();
    let mut order: Vec<_> =
        (0..ready.len()).filter(|&job| ready[job].needs[0] <= capacity).collect();
    order.sort_by(|&a, &b| ready[b].priority.total_cmp(&ready[a].priority));
    let (mut started, mut first) = (Vec::new(), None);
    // When a job of this need could start, given these ends.
    let start = |need: f64, ends: &[(f64, f64)]| {
        let fits_at = |&time: &f64| {
            ends.iter().filter(|end| end.0 > time).map(|end| end.1).sum::<f64>() + need <= capacity
        };
        ends.iter().map(|end| end.0).filter(fits_at).fold(f64::INFINITY, f64::min)
    };
    for job in order {
        let end = (ready[job].seconds.unwrap(), ready[job].needs[0]);
        let with = [&ends[..], &[end]].concat();
        if end.1 > free {
            first.get_or_insert(end.1);
        } else if first.is_none_or(|need| start(need, &with) <= start(need, &ends)) {
            (free, ends) = (free - end.1, with);
            started.push(job);
        }
    }
    started
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(1000))]

    #[test]
    fn backfilling_matches_its_naive_twin(
        free in 0..6_u32,
        running in vec((1..5_u32, -5.0..20.0_f64), 0..5),
        ready in vec((1..9_u32, 0.0..20.0_f64, 0..4_u32), 0..10),
    ) {
        let running: Vec<_> = running.into_iter().map(|it| Job::new(vec![it.0.into()], Some(it.1), 0.0)).collect();
        let ready: Vec<_> = ready.into_iter().map(|it| Job::new(vec![it.0.into()], Some(it.1), it.2.into())).collect();
        prop_assert_eq!(start_now(&[free.into()], &running, &ready), Ok(naive_start_now(free.into(), &running, &ready)));
    }

    #[test]
    fn after_any_events_a_sound_driver_finishes_or_is_told_why_not(
        events in vec((events(), any::<bool>()), 0..120),
        (strategy, remedy, copies, redundancy) in (0..4_usize, 0..6_usize, 1..3_u32, 1..3_u32),
    ) {
        let strategies = [heft().strategy, Strategy::Plan(Heuristic::Ccf.into()), Strategy::FirstComeFirstServed, Strategy::CriticalPath];
        let remedies = [Remedy::Reschedule, Remedy::Retry, Remedy::Alternate, Remedy::Rescue, Remedy::Skip, Remedy::Substitute(1.0)];
        let mut settings = Settings::new(strategies[strategy].clone());
        let recovery = &mut settings.recovery;
        (recovery.remedy, recovery.copies, recovery.quorum, recovery.redundancy) = (remedies[remedy], copies, copies, redundancy);
        let (mut coordinator, mut now, mut pending) = (chains(6, 2, 4, settings), 0.0, Vec::new());
        for (event, takes_actions) in events {
            now += 1.0;
            _ = coordinator.handle(now, event);
            pending.extend(takes_actions.then(|| actions(&mut coordinator)).into_iter().flatten());
        }
        (0..4).for_each(|host| coordinator.handle(now, Event::HostUp(host)).unwrap());
        for _ in 0..1000 {
            pending.extend(actions(&mut coordinator));
            now = if pending.is_empty() { coordinator.wake_at().unwrap_or(now) } else { now };
            for action in pending.drain(..) {
                match action {
                    Action::Start { attempt, .. } => coordinator.handle(now, Event::Finished { attempt, digest: 0 }),
                    Action::Send { transfer, .. } => coordinator.handle(now, Event::Arrived(transfer)),
                    _ => Ok(()),
                }.unwrap();
            }
            coordinator.handle(now, Event::Wake).unwrap();
            if coordinator.is_over() {
                break;
            }
        }
        prop_assert!(coordinator.is_over(), "{:?}", coordinator.failure());
    }
}
