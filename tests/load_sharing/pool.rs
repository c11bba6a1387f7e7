//! `finish-time` on a few equal cores with cheap requests, where it must not lose to `ss`.

use crate::{BASE, means};

const WORKERS: usize = 8;

/// The makespans of `finish-time` and of a rival.
fn race(times: &[f64], rival: &str, dispatch: &str) -> [f64; 2] {
    let overrides = [
        &format!("policies=[{{name='finish-time', copies=0}}, '{rival}']"),
        &format!(
            "platform={{clusters=[{{nodes={}}}], lan={{latency='100us', bandwidth=1e9}}}}",
            WORKERS + 1
        ),
        "workload={file='t', bytes_per_task=0}",
        &format!("dispatch={{coordinator_computes=false, {dispatch}}}"),
    ];
    let table = times.iter().fold("seconds\n".to_owned(), |text, time| format!("{text}{time}\n"));
    let scenario = gridsched_tests::load(BASE, &overrides, &[("t", &table)]).unwrap();
    means(&scenario.run(&|_, _| {}), "makespan_s").try_into().unwrap()
}

/// Times from 0.1 to 10 s, evenly spread on a log scale, in an order that depends on the seed.
fn uneven(count: u32, seed: u32) -> impl Iterator<Item = f64> {
    let unit = move |task: u32| (libm::sin(f64::from(task + 1000 * seed)) * 1e4).rem_euclid(1.0);
    (1..=count).map(move |task| libm::pow(10.0, 2.0 * unit(task) - 1.0))
}

#[test]
fn a_few_dozen_uneven_tasks_take_no_longer_than_one_at_a_time() {
    for workers in ["workers='messages'", "workers='clock'", "equal_workers=true"] {
        let ratios = (0..20).map(|seed| {
            // Every other case is a grid search, with five folds of each candidate.
            let folds = if seed % 2 == 0 { 1 } else { 5 };
            let times =
                uneven((24 + 4 * seed) / folds, seed).flat_map(|it| vec![it; folds as usize]);
            let [ours, ss] = race(&times.collect::<Vec<_>>(), "ss", workers);
            assert!(ours <= 1.3 * ss, "{workers}, seed {seed}: {ours} for {ss}");
            libm::log(ours / ss)
        });
        let mean = libm::exp(ratios.sum::<f64>() / 20.0);
        assert!(mean <= 1.01, "{workers}: {mean}");
    }
}

#[test]
fn workers_that_drew_long_tasks_are_not_left_idle() {
    // One worker does 20 short tasks meanwhile, and eight share the other 19.
    let times = [vec![20.0; WORKERS - 1], vec![1.0; 39]].concat();
    for workers in ["messages", "clock", "finish"] {
        let [ours, _] = race(&times, "ss", &format!("workers='{workers}'"));
        assert!(ours < 23.01, "{workers}: {ours}");
    }
}

#[test]
fn a_block_of_slow_tasks_costs_workers_with_a_clock_one_more_round_at_most() {
    for (before, rounds) in [(0, 1), (700, 1), (1500, 3), (2900, 4)] {
        let times = [vec![1e-6; before], vec![2.0; rounds * WORKERS], vec![1e-6; 1000]].concat();
        for (workers, extra) in [("messages", 0), ("clock", 1)] {
            let [ours, _] = race(&times, "ss", &format!("workers='{workers}'"));
            assert!(ours < 2.0 * (rounds + extra) as f64 + 0.1, "{workers}, {before}: {ours}");
        }
    }
}

#[test]
fn a_start_up_inside_each_chunk_costs_about_as_much_as_under_gss() {
    // A worker that is asked for its tasks during a start-up takes them for long, and keeps too few.
    for (workers, limit) in [("finish", 1.1), ("clock", 1.1), ("messages", 1.4)] {
        let dispatch = format!("workers='{workers}', startup=0.2");
        let [ours, gss] = race(&[1e-3; 4000], "gss", &dispatch);
        assert!(ours <= limit * gss, "{workers}: {ours} for {gss}");
    }
}
