//! Finish-time sizing, call by call.

use gridsched_kernel::chunk::policies::FinishTime;
use gridsched_kernel::chunk::{
    Ability, Lease, LeaseSlot, Options, Progress, Reply, Scheduler, Worker, WorkerId, WorkerSlot,
};

use crate::bench::{Bench, bench, take};

const PLENTY: u64 = 1_000_000;
/// What a request costs, unless a test says otherwise. It calls for chunks of 25 s, and of 0.75 s at
/// the least.
const REQUEST_S: f64 = 0.125;

type Books = Bench<FinishTime>;

/// Runs a chunk that takes `busy_s(size)` after a request of `request_s`. Returns its size.
fn chunk(
    scheduler: &mut Books,
    now: &mut f64,
    worker: u32,
    request_s: f64,
    busy_s: impl Fn(f64) -> f64,
) -> u64 {
    let lease = take(scheduler, *now, worker);
    let busy_s = busy_s(lease.size as f64);
    *now += request_s + busy_s;
    scheduler.complete_timed(*now, lease.id, busy_s).unwrap();
    lease.size
}

/// Runs `chunks` chunks on one worker at a steady `rate`, and returns the time after them.
fn run(scheduler: &mut Books, mut now: f64, worker: u32, rate: f64, chunks: u32) -> f64 {
    (0..chunks).for_each(|_| _ = chunk(scheduler, &mut now, worker, REQUEST_S, |size| size / rate));
    now
}

fn leave_only(scheduler: &mut Books, tasks: u64) {
    scheduler.drop_waiting();
    scheduler.add_tasks(tasks).unwrap();
}

/// Worker 0 is idle and has the given rate. Worker 1 has a rate of 1, and has just taken 16 tasks.
fn pair_with(policy: FinishTime, options: Options, rate: f64) -> (Books, Lease) {
    let (workers, leases) = (vec![WorkerSlot::default(); 2], vec![LeaseSlot::default(); 9]);
    let policy = policy.with_risk(1.0).unwrap();
    let mut scheduler =
        Scheduler::with_options(policy, 10_000, workers, leases, options.max_chunk(16)).unwrap();
    (0..2).for_each(|id| scheduler.join(Worker::new(WorkerId(id))).unwrap());
    let now = run(&mut scheduler, 0.0, 0, rate, 8);
    let now = run(&mut scheduler, now, 1, 1.0, 8);
    let lease = take(&mut scheduler, now, 1);
    assert_eq!(lease.size, 16);
    (scheduler, lease)
}

fn pair(policy: FinishTime, rate: f64) -> (Books, Lease) {
    pair_with(policy, Options::default(), rate)
}

#[test]
fn a_chunk_is_a_third_of_what_fits_before_the_common_finish() {
    // The peer is free in 10 s, so H + (H - 10) = 50 and H = 30.
    let (mut scheduler, lease) = pair(FinishTime::default(), 1.0);
    leave_only(&mut scheduler, 50);
    assert_eq!(take(&mut scheduler, lease.granted_at + 6.0, 0).size, 10);
}

#[test]
fn a_worker_that_has_proved_slow_is_refused_unless_workers_are_declared_equal() {
    // One task would take 10 s, and the peer does all five in 5 s.
    let (mut scheduler, lease) = pair(FinishTime::default(), 0.1);
    leave_only(&mut scheduler, 5);
    let now = lease.granted_at + 16.0;
    assert_eq!(scheduler.request(now, WorkerId(0)), Ok(Reply::Wait));
    scheduler.leave(now, WorkerId(1)).unwrap();
    take(&mut scheduler, now, 0);

    let (mut scheduler, lease) =
        pair_with(FinishTime::default(), Options::default().equal_workers(), 0.1);
    leave_only(&mut scheduler, 5);
    take(&mut scheduler, lease.granted_at + 16.0, 0);
}

#[test]
fn one_long_task_proves_nothing_against_its_worker() {
    let mut scheduler = bench(FinishTime::default(), PLENTY, &[1.0; 2]);
    let now = run(&mut scheduler, 0.0, 1, 1.0, 30);
    let now = run(&mut scheduler, now, 0, 0.01, 1);
    leave_only(&mut scheduler, 3);
    take(&mut scheduler, now, 1);
    take(&mut scheduler, now, 0);
}

/// The tenth chunk of each of 100 workers, for one-second tasks with `startup_s` inside each chunk.
fn sizes(request_s: f64, startup_s: f64) -> Vec<u64> {
    let (mut scheduler, mut now) = (bench(FinishTime::default(), 100_000, &[1.0; 100]), 0.0);
    let mut next =
        |turn: u32| chunk(&mut scheduler, &mut now, turn % 100, request_s, |size| startup_s + size);
    let all: Vec<_> = (0..1000u32).map(&mut next).collect();
    all[900..].to_vec()
}

#[test]
fn a_chunk_is_as_long_as_two_hundred_requests() {
    for (request_s, size) in [(0.0, 1), (1.0 / 256.0, 1), (1.0 / 16.0, 12), (0.25, 50)] {
        assert!(sizes(request_s, 0.0).iter().all(|&it| it == size), "{:?}", sizes(request_s, 0.0));
    }
}

#[test]
fn a_start_up_inside_the_chunks_time_is_learnt() {
    // The whole cost calls for 50 tasks, and the estimate of it errs on the low side.
    let sizes = sizes(0.0, 0.25);
    assert!(sizes.iter().all(|size| (30..=50).contains(size)), "{sizes:?}");
}

#[test]
fn tasks_that_a_budget_has_sent_back_go_out_singly() {
    let (mut scheduler, mut now) = (bench(FinishTime::default(), PLENTY, &[]), 0.0);
    scheduler.join(Worker::new(WorkerId(0)).with_ability(Ability::Clock)).unwrap();
    (0..20).for_each(|_| _ = chunk(&mut scheduler, &mut now, 0, 1e-4, |size| size * 1e-6));
    let lease = take(&mut scheduler, now, 0);
    assert!(lease.size > 1000 && lease.budget_s < 0.1);
    // The mean time of these tasks is 4 ms, but the last has taken 2 s.
    scheduler.report(now + 2.0, lease.id, Progress::ended(500).busy(2.0)).unwrap();
    assert_eq!(take(&mut scheduler, now + 2.0, 0).tasks(), lease.first + 500..lease.first + 501);
}

/// The size of each chunk when tasks are equal and workers steady, and the makespan. A request takes
/// `unit` seconds, and so does a task at speed 1.
fn play(tasks: u64, speeds: &[f64], origin: f64, unit: f64) -> (Vec<u64>, f64) {
    let mut scheduler = bench(FinishTime::default(), tasks, &vec![1.0; speeds.len()]);
    let busy_s = |l: &Lease| unit * l.size as f64 / speeds[l.worker.0 as usize];
    let ends_at = |l: &Lease| l.granted_at + unit + busy_s(l);
    let mut running: Vec<_> =
        (0..speeds.len() as u32).map(|id| take(&mut scheduler, origin, id)).collect();
    let (mut sizes, mut now) = (Vec::new(), origin);
    loop {
        running.sort_by(|a, b| ends_at(b).total_cmp(&ends_at(a)));
        let Some(lease) = running.pop() else { break };
        now = ends_at(&lease);
        scheduler.complete_timed(now, lease.id, busy_s(&lease)).unwrap();
        if let Reply::Run(next) = scheduler.request(now, lease.worker).unwrap() {
            sizes.push(next.size);
            running.push(next);
        }
    }
    assert!(scheduler.is_done());
    (sizes, now - origin)
}

#[test]
fn the_clocks_origin_and_unit_do_not_matter() {
    let speeds = [3.0, 1.0, 0.7, 0.11];
    for (origin, unit) in [(0.0, 1.0), (1.8e9, 1.0), (-1e6, 1.0), (0.0, 1e6), (0.0, 1e-6)] {
        let (sizes, makespan) = play(10_000, &speeds, origin, unit);
        // Thirty requests a worker add 1.5% to the time of the work.
        let ratio = makespan / unit / (10_000.0 / speeds.iter().sum::<f64>());
        assert!(ratio < 1.015 && sizes.len() < 30 * speeds.len(), "{ratio} in {}", sizes.len());
    }
}

#[test]
fn no_chunk_holds_more_than_a_twentieth_of_the_job() {
    let (sizes, _) = play(10_000, &[10.0, 10.0], 0.0, 1.0);
    assert_eq!(sizes.into_iter().max(), Some(500));
}

#[test]
fn chunks_still_grow_on_a_clock_that_stands_still() {
    let (mut scheduler, mut now) = (bench(FinishTime::default(), PLENTY, &[1.0]), 0.0);
    (0..10).for_each(|_| _ = chunk(&mut scheduler, &mut now, 0, 0.0, |_| 0.0));
    assert_eq!(take(&mut scheduler, 0.0, 0).size, 1024);
}

/// Calls `expire` whenever it is due, up to the time `until`.
fn first_expiry(scheduler: &mut Bench<FinishTime>, until: f64) -> Option<(f64, Lease)> {
    while let Some(at) = scheduler.wake_at().filter(|&at| at <= until) {
        if let Some(lease) = scheduler.expire(at).unwrap() {
            return Some((at, lease));
        }
    }
    None
}

#[test]
fn a_late_chunk_is_taken_back_only_when_the_others_need_it() {
    let (mut scheduler, lease) = pair(FinishTime::default(), 3.0);
    assert_eq!(first_expiry(&mut scheduler, lease.granted_at + 1000.0), None);

    let (mut scheduler, lease) = pair(FinishTime::default(), 3.0);
    scheduler.drop_waiting();
    let (at, expired) = first_expiry(&mut scheduler, f64::MAX).unwrap();
    assert!(expired == lease && (32.0..48.0).contains(&(at - lease.granted_at)), "{at}");
    let part = take(&mut scheduler, at, 0);
    assert!(part.first == lease.first && part.size < 16);

    let (mut scheduler, lease) = pair(FinishTime::new(100.0).unwrap(), 3.0);
    scheduler.drop_waiting();
    assert_eq!(first_expiry(&mut scheduler, lease.granted_at + 1599.0), None);
}

#[test]
fn a_single_long_task_is_copied_and_never_restarted() {
    for copies in [true, false] {
        let mut scheduler = bench(FinishTime::default().with_copies(copies), PLENTY, &[1.0; 2]);
        let now = run(&mut scheduler, 0.0, 0, 1.0, 3);
        let now = run(&mut scheduler, now, 1, 1.0, 3);
        leave_only(&mut scheduler, 1);
        let lease = take(&mut scheduler, now, 1);
        assert_eq!(scheduler.request_copy(now + 0.5, WorkerId(0)), Ok(None));
        assert_eq!(first_expiry(&mut scheduler, now + 1e6), None);
        let copy = scheduler.request_copy(now + 1e6, WorkerId(0)).unwrap();
        assert_eq!(copy.map(|copy| copy.tasks()), copies.then(|| lease.tasks()));
    }
}

#[test]
fn a_worker_that_stalled_once_is_back_to_speed_after_one_good_chunk() {
    let mut scheduler = bench(FinishTime::default(), PLENTY, &[1.0; 2]);
    let now = run(&mut scheduler, 0.0, 0, 1.0, 5);
    let now = run(&mut scheduler, now, 0, 1e-4, 1);
    let now = run(&mut scheduler, now, 1, 1.0, 5);
    take(&mut scheduler, now, 1);
    leave_only(&mut scheduler, 600);
    let now = run(&mut scheduler, now, 0, 1.0, 1);
    assert!(take(&mut scheduler, now, 0).size >= 16);
}

#[test]
fn a_worker_that_asks_early_is_measured_by_its_requests() {
    let mut scheduler = bench(FinishTime::default().with_risk(1.0).unwrap(), 320, &[]);
    scheduler.join(Worker::new(WorkerId(0)).with_slots(16).asking_early()).unwrap();
    // It asks as the last 16 start. 288 are left then, and 224 after the second chunk.
    assert_eq!([0.0, 1.0, 5.0].map(|now| take(&mut scheduler, now, 0).size), [32, 64, 64]);
}
