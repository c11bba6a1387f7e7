//! Tasks that always fail, under the dispatcher.

use std::collections::BTreeSet;
use std::ops::Range;

use gridsched_kernel::chunk::registry::ENTRIES;
use gridsched_kernel::chunk::{Lease, Options, Progress, Worker, WorkerId};
use gridsched_kernel::control::{Dispatch, Dispatcher};

use crate::bench::named;

const BAD: [u64; 4] = [3, 50, 51, 170];

#[derive(Debug, Clone, Copy)]
enum Failure {
    Reported,
    KillsTheWorker,
    TimesOut,
}

#[derive(Default)]
struct Outcome {
    done: BTreeSet<u64>,
    given_up: Vec<Range<u64>>,
    failed: Vec<Range<u64>>,
}

/// Gives 200 tasks to one worker at a time, for at most 1,000 chunks.
fn run(policy: &str, options: Options, failure: Failure) -> Outcome {
    let mut dispatcher = Dispatcher::new(named(policy, &[]), options.lease_timeout(1e3)).unwrap();
    let (worker, mut now, mut outcome) = (Worker::new(WorkerId(0)), 0.0, Outcome::default());
    dispatcher.add_tasks(200).unwrap();
    dispatcher.join(now, worker).unwrap();
    for _ in 0..1000 {
        dispatcher.request(now, worker.id).unwrap();
        let lease: Lease = match dispatcher.poll(now).unwrap() {
            Some(Dispatch::Run(lease)) => lease,
            Some(Dispatch::GaveUp(tasks)) => {
                outcome.given_up.push(tasks);
                continue;
            }
            _ => continue,
        };
        now += lease.size as f64;
        if !lease.tasks().any(|task| BAD.contains(&task)) {
            let done = dispatcher.report(now, lease.id, Progress::ended(lease.size));
            assert!(done.unwrap().all(|task| outcome.done.insert(task)));
            continue;
        }
        outcome.failed.push(lease.tasks());
        match failure {
            Failure::Reported => dispatcher.fail(now, lease.id).unwrap(),
            Failure::KillsTheWorker => {
                dispatcher.leave(now, worker.id).unwrap();
                dispatcher.join(now, worker).unwrap();
            }
            Failure::TimesOut => now += 1e3,
        }
    }
    let settled = outcome.done.len() + outcome.given_up.iter().cloned().flatten().count();
    assert_eq!(dispatcher.job().unfinished, 200 - settled as u64);
    outcome
}

#[test]
fn all_good_tasks_get_done_and_by_default_none_is_dropped() {
    for failure in [Failure::Reported, Failure::KillsTheWorker, Failure::TimesOut] {
        for entry in ENTRIES {
            let outcome = run(entry.name, Options::default(), failure);
            assert_eq!(outcome.done.len(), 196, "{} {failure:?}", entry.name);
            assert!(outcome.given_up.is_empty());
        }
    }
}

#[test]
fn a_bad_task_is_given_up_after_exactly_its_attempts_alone() {
    for failure in [Failure::Reported, Failure::KillsTheWorker, Failure::TimesOut] {
        for (policy, attempts) in [("finish-time", 1), ("finish-time", 3), ("static", 2)] {
            let mut outcome = run(policy, Options::default().max_attempts(attempts), failure);
            outcome.given_up.sort_by_key(|tasks| tasks.start);
            assert_eq!(outcome.given_up, BAD.map(|task| task..task + 1));
            let alone = outcome.failed.iter().filter(|tasks| tasks.end - tasks.start == 1);
            assert_eq!((outcome.done.len(), alone.count()), (196, 4 * attempts as usize));
        }
    }
}

#[test]
fn a_chunk_is_split_from_its_second_failure_on() {
    // A 32nd of 200 tasks, rounded up, is 7.
    let outcome = run("static", Options::default(), Failure::Reported);
    assert_eq!(outcome.failed[..3], [0..200, 0..200, 0..7]);
}

#[test]
fn chunks_that_must_stay_whole_are_given_up_whole() {
    let outcome = run("ss", Options::default().min_chunk(10).max_attempts(2), Failure::Reported);
    assert_eq!((outcome.done.len(), outcome.given_up), (170, vec![0..10, 50..60, 170..180]));
}

#[test]
fn the_job_is_not_done_until_the_caller_has_heard_of_what_is_given_up() {
    let mut dispatcher =
        Dispatcher::new(named("ss", &[]), Options::default().max_attempts(1)).unwrap();
    dispatcher.add_tasks(1).unwrap();
    dispatcher.join(0.0, Worker::new(WorkerId(0))).unwrap();
    dispatcher.request(0.0, WorkerId(0)).unwrap();
    assert!(matches!(dispatcher.poll(0.0), Ok(Some(Dispatch::Run(_)))));
    dispatcher.leave(1.0, WorkerId(0)).unwrap();
    assert!(!dispatcher.is_done());
    assert_eq!(dispatcher.poll(1.0), Ok(Some(Dispatch::GaveUp(0..1))));
    assert!(dispatcher.is_done());
}

#[test]
fn every_option_can_be_set_by_its_name() {
    let by_name =
        Options::params().try_fold(Options::default(), |it, param| it.set(param.name, 1.0));
    let limits = Options::default().min_chunk(1).max_chunk(1).lease_timeout(1.0).max_attempts(1);
    assert_eq!(by_name, Ok(limits.epoch(1).prefetch(true).at_most_once().equal_workers()));
    assert!(Options::default().set("max_attempts", 0.0).is_err());
    assert!(Options::default().set("attempts", 1.0).is_err());
}
