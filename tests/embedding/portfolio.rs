//! The LB4OMP techniques on 1,000 tasks and 4 workers, against values worked from their formulas.

use gridsched_kernel::chunk::registry::{self, AnyPolicy};
use gridsched_kernel::chunk::{MAX_TASKS, WorkerId};

use crate::bench::{Bench, bench, named, rotation, take};

fn sizes(name: &str, params: &[(&str, f64)]) -> Vec<u64> {
    rotation(&mut bench(named(name, params), 1000, &[1.0; 4]))
}

fn runs(runs: &[(usize, u64)]) -> Vec<u64> {
    runs.iter().flat_map(|&(count, size)| vec![size; count]).collect()
}

#[test]
fn rules_that_need_no_measurement() {
    assert_eq!(sizes("static", &[]), [250; 4]);
    assert_eq!(sizes("fac2", &[]), [125, 63, 32, 16, 8, 4, 2].map(|size| [size; 4]).concat());
    assert_eq!(sizes("tfss", &[]), runs(&[(4, 113), (4, 81), (4, 49), (1, 17), (1, 11)]));
    assert_eq!(sizes("viss", &[]), runs(&[(4, 62), (4, 93), (3, 108), (1, 56)]));
    assert_eq!(sizes("viss", &[("divisor", 2.0)]), runs(&[(4, 125), (2, 187), (1, 126)]));
    assert_eq!(sizes("mfsc", &[]), runs(&[(32, 31), (1, 8)]));
    let guided = [94, 71, 53, 40, 30, 23, 17, 13, 10, 8, 6, 4, 3, 3];
    assert_eq!(sizes("pls", &[]), [&[125; 5][..], &guided].concat());
    assert_eq!(sizes("pls", &[("static_part", 1.0)]), [250; 4]);
    assert_eq!(sizes("pls", &[("static_part", 0.0)])[..3], [250, 188, 141]);
}

#[test]
fn a_batch_counts_requests_whoever_makes_them() {
    let mut scheduler = bench(named("fac2", &[]), 1000, &[1.0; 4]);
    assert_eq!([0; 5].map(|id| take(&mut scheduler, 0.0, id).size), [125, 125, 125, 125, 63]);
}

#[test]
fn wf2_weights_average_one() {
    // Weights 4/9, 8/9, 8/9 and 16/9, of 125 and then of 63.
    let sizes = rotation(&mut bench(named("wf2", &[]), 1000, &[1.0, 2.0, 2.0, 4.0]));
    assert_eq!(sizes[..8], [56, 112, 112, 223, 28, 56, 56, 112]);
}

#[test]
fn rules_that_are_told_the_variation() {
    // (√2 · 1000 · 0.5 / (4 √ln 4))^(2/3) = 28.25.
    assert_eq!(sizes("fsc", &[("overhead", 0.5)]), runs(&[(34, 29), (1, 14)]));
    // x = 1.0935, 2.4866, 2.6667 and 2.9122.
    assert_eq!(sizes("fac", &[])[..16], runs(&[(4, 229), (4, 9), (4, 5), (4, 3)]));
    assert_eq!(sizes("tap", &[])[..5], [222, 170, 131, 101, 78]);
    assert_eq!(sizes("tap", &[("mean", 8.0), ("deviation", 8.0)]), sizes("tap", &[]));
}

#[test]
fn limits_as_the_deviation_goes_to_zero() {
    for deviation in [0.0, 1e-12] {
        let steady = [("deviation", deviation)];
        assert_eq!(sizes("fac", &steady), [250; 4]);
        assert_eq!(sizes("fsc", &steady), [250; 4]);
        assert_eq!(sizes("tap", &steady), sizes("gss", &[]));
        assert_eq!(sizes("bold", &steady)[0], 250);
    }
}

#[test]
fn bold_counts_what_running_chunks_have_done() {
    let mut scheduler = bench(named("bold", &[("overhead", 0.5)]), 1000, &[1.0; 4]);
    // R = M = Z = 1000 gives 194.4. After 100 s, R = 805, M = 1000 and Z = 900 give 173.3.
    assert_eq!(take(&mut scheduler, 0.0, 0).size, 195);
    assert_eq!(take(&mut scheduler, 100.0, 1).size, 174);
    assert_eq!(sizes("bold", &[("overhead", 0.0)]), [1; 1000]);
}

#[test]
fn rnd_is_uniform_and_follows_its_seed() {
    let range = [("smallest", 2.0), ("largest", 4.0)];
    let drawn = sizes("rnd", &range);
    let drawn = &drawn[..drawn.len() - 1];
    let counts = [2, 3, 4].map(|size| drawn.iter().filter(|&&drawn| drawn == size).count());
    assert_eq!(counts.iter().sum::<usize>(), drawn.len());
    // 111 of each are expected, with a deviation of 8.6.
    assert!(counts.iter().all(|count| count.abs_diff(111) < 30), "{counts:?}");
    assert_eq!(sizes("rnd", &[("seed", 1.0)]), sizes("rnd", &[("seed", 1.0)]));
    assert_ne!(sizes("rnd", &[("seed", 1.0)]), sizes("rnd", &[("seed", 2.0)]));
    assert!(registry::find("rnd").unwrap().build(&[("smallest", 5.0), ("largest", 4.0)]).is_err());
}

/// Two workers have done a chunk each. They computed at rates of 3 : 1, but as the master saw
/// it, with waiting included, at 1 : 1.
fn after_one_chunk_each(name: &str) -> Bench<AnyPolicy> {
    let mut scheduler = bench(named(name, &[]), 1600, &[1.0; 2]);
    let leases = [0, 1].map(|id| take(&mut scheduler, 0.0, id));
    for (lease, rate) in [(leases[1], 1.0), (leases[0], 3.0)] {
        let size = lease.size as f64;
        scheduler.complete_timed(2.0 * size, lease.id, size / rate).unwrap();
    }
    scheduler
}

#[test]
fn awf_variants_differ_in_timing_and_in_base() {
    let next = |name| {
        let mut scheduler = after_one_chunk_each(name);
        [0, 1].map(|id| take(&mut scheduler, 800.0, id).size)
    };
    // The second batch has 200 each; the weights are 1.5 and 0.5.
    assert_eq!(next("awf-b"), [300, 100]);
    assert_eq!(next("awf-d"), [200, 200]);
    // 400 and 300 have gone, so R / 2N is 225, and then 562 / 4 or 675 / 4.
    assert_eq!(next("awf-c"), [338, 71]);
    assert_eq!(next("awf-e"), [225, 169]);
    assert_eq!(next("awf"), [200, 200]);
}

#[test]
fn awf_learns_between_jobs() {
    let mut scheduler = after_one_chunk_each("awf");
    scheduler.drop_waiting();
    scheduler.add_tasks(1600).unwrap();
    let first = take(&mut scheduler, 800.0, 0);
    // This report must not change the weights of the job under way.
    scheduler.complete_timed(900.0, first.id, 1e6).unwrap();
    assert_eq!([first.size, take(&mut scheduler, 900.0, 1).size], [600, 200]);
}

#[test]
fn af_uses_each_workers_mean_and_variance() {
    let third_chunk = |name| {
        let (mut scheduler, mut now) = (bench(named(name, &[]), 1000, &[1.0; 2]), 0.0);
        for (worker, busy_s) in [(0, 1.0), (0, 3.0), (1, 4.0), (1, 4.0)] {
            let lease = take(&mut scheduler, now, worker);
            now += 5.0;
            scheduler.complete_timed(now, lease.id, busy_s).unwrap();
        }
        take(&mut scheduler, now, 0).size
    };
    // μ = 2 and 4, σ² = 2 and 0, so D = 1 and T = 4/3; R = 996 gives 646.03.
    assert_eq!(third_chunk("af"), 647);
    // Every chunk took 5 s in all: no variance, and an equal share.
    assert_eq!(third_chunk("maf"), 498);
}

#[test]
fn other_names_lead_to_the_same_rule() {
    for (alias, name) in [("mfac", "fac"), ("dynamic", "ss"), ("guided", "gss")] {
        assert_eq!(registry::find(alias).unwrap().name, name);
    }
}

#[test]
fn every_policy_takes_extreme_jobs_and_parameters() {
    for entry in registry::ENTRIES {
        let ends = entry.params.iter().flat_map(|p| [vec![(p.name, p.min)], vec![(p.name, p.max)]]);
        for params in ends.chain([vec![]]) {
            for (tasks, workers) in [(1, 1), (1, 7), (5, 1), (9, 7), (MAX_TASKS, 1), (MAX_TASKS, 7)]
            {
                let mut scheduler = bench(named(entry.name, &params), tasks, &vec![1.0; workers]);
                let mut done = 0;
                for turn in 0..200 {
                    if scheduler.is_done() {
                        break;
                    }
                    let lease = take(&mut scheduler, f64::from(turn), turn % workers as u32);
                    assert_eq!(lease.first, done, "{}", entry.name);
                    done += scheduler.complete(f64::from(turn + 1), lease.id).unwrap().size;
                }
                assert!(done == tasks || tasks == MAX_TASKS, "{} {params:?}", entry.name);
                scheduler.leave(200.0, WorkerId(0)).unwrap();
            }
        }
    }
}
