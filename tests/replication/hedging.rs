//! Delayed replicas, against playing out every combination of run times.

use gridsched_kernel::Error;
use gridsched_kernel::replica::{Measured, Sample, best_hedge, best_hedge_within, evaluate_hedge};
use gridsched_tests::assert_close;
use proptest::prelude::*;

/// The quantile and the extra work, over all equally likely draws of `1 + late` run times.
fn play_out(times: &[f64], quantile: f64, late: u32, delay: f64) -> (f64, f64) {
    let draws = times.len().pow(1 + late);
    let (mut ends, mut work) = (Vec::new(), 0.0);
    for draw in 0..draws {
        let time = |copy| times[draw / times.len().pow(copy) % times.len()];
        let end = (1..=late).map(|copy| delay + time(copy)).fold(time(0), f64::min);
        work += end + f64::from(late) * (end - delay).max(0.0);
        ends.push(end);
    }
    ends.sort_by(f64::total_cmp);
    let alone = times.iter().sum::<f64>() / times.len() as f64;
    (ends[(quantile * draws as f64).ceil() as usize - 1], work / draws as f64 / alone - 1.0)
}

fn finished(times: &[f64]) -> Vec<Sample> {
    times.iter().copied().map(Sample::finished).collect()
}

#[test]
fn the_budget_sets_the_delay() {
    // Nine runs of 10 s and one of 30 s. For a delay d up to 10 the work is
    // d + 2 ((10 - d) + 0.1 d + 0.01 (20 - d)) = 20.4 - 0.82 d, against 12 alone.
    let mut runs = finished(&[[10.0; 9].as_slice(), &[30.0]].concat());
    let hedge = best_hedge(&Measured::new(&mut runs).unwrap(), 0.95, 0.25, 1).unwrap();
    assert_eq!(hedge.late_copies, 1);
    assert_close(hedge.delay_s, 5.4 / 0.82, 1e-9);
    assert_close(hedge.quantile_s, 10.0 + 5.4 / 0.82, 1e-9);
    assert_close(hedge.extra_work, 0.25, 1e-9);
}

#[test]
fn copies_of_equal_runs_never_help() {
    for time in [0.0, 7.0] {
        let hedge =
            best_hedge(&Measured::new(&mut finished(&[time; 5])).unwrap(), 0.99, 9.0, 8).unwrap();
        assert_eq!((hedge.late_copies, hedge.quantile_s, hedge.extra_work), (0, time, 0.0));
    }
}

#[test]
fn copies_reach_a_quantile_that_unfinished_runs_hide() {
    let mut runs = [Sample::finished(1.0), Sample::unfinished(50.0)];
    let runs = Measured::new(&mut runs).unwrap();
    assert_eq!(best_hedge(&runs, 0.9, 1.0, 2), Err(Error::Unreachable));
    let hedge = best_hedge(&runs, 0.9, 1.0, 8).unwrap();
    assert_eq!((hedge.late_copies, hedge.delay_s, hedge.quantile_s), (3, 0.0, 1.0));
    assert_close(hedge.extra_work, 4.0 * (1.0 + 49.0 / 16.0) / 25.5 - 1.0, 1e-12);
}

#[test]
fn with_many_runs_no_delay_on_a_grid_beats_the_best() {
    // Near-exponential times, whose work barely depends on the delay, and times with two modes.
    let tails = || (0..5000).map(|run| (f64::from(run) + 0.5) / 5000.0);
    let weibull: Vec<_> = tails().map(|tail| libm::pow(-libm::log(tail), 0.9)).collect();
    let two_modes: Vec<_> = tails().map(|tail| tail + if tail < 0.2 { 3.0 } else { 1.0 }).collect();
    for (times, budget) in [(weibull, 0.05), (two_modes, 0.25)] {
        let mut runs = finished(&times);
        let runs = Measured::new(&mut runs).unwrap();
        let best = best_hedge(&runs, 0.99, budget, 3).unwrap();
        assert_close(best.extra_work, budget, 1e-9);
        for (late, step) in (1..=3).flat_map(|late| (0..200).map(move |step| (late, step))) {
            let other = evaluate_hedge(&runs, 0.99, late, f64::from(step) * 0.02).unwrap();
            assert!(other.extra_work > budget || other.quantile_s >= best.quantile_s, "{other:?}");
        }
    }
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(60))]

    #[test]
    fn no_delay_on_a_fine_grid_beats_the_best(logs in prop::collection::vec(0.0..4.0f64, 2..7), quantile in 0.5..0.999, budget in 0.0..1.0, requests in 0.0..1.5) {
        let times: Vec<f64> = logs.into_iter().map(libm::exp).collect();
        let mut runs = finished(&times);
        let runs = Measured::new(&mut runs).unwrap();
        let best = best_hedge(&runs, quantile, budget, 2).unwrap();
        let (reached, extra) = play_out(&times, quantile, best.late_copies, best.delay_s);
        assert_close(best.quantile_s, reached, 1e-12);
        prop_assert!(extra <= budget + 1e-12);
        let requests_of = |late: u32, delay: f64| {
            f64::from(late) * times.iter().filter(|&&time| time > delay).count() as f64 / times.len() as f64
        };
        let limited = best_hedge_within(&runs, quantile, budget, requests, 2).unwrap();
        prop_assert!(requests_of(limited.late_copies, limited.delay_s) <= requests + 1e-9);
        prop_assert!(limited.extra_work <= budget + 1e-12);
        for (late, step) in (1..=2).flat_map(|late| (0..300).map(move |step| (late, step))) {
            let delay = f64::from(step) * 0.19;
            let (reached, extra) = play_out(&times, quantile, late, delay);
            let hedge = evaluate_hedge(&runs, quantile, late, delay).unwrap();
            assert_close(hedge.quantile_s, reached, 1e-12);
            assert_close(1.0 + hedge.extra_work, 1.0 + extra, 1e-12);
            prop_assert!(extra > budget || reached >= best.quantile_s * (1.0 - 1e-8));
            assert_close(hedge.extra_requests, requests_of(late, delay), 1e-12);
            let is_allowed = extra <= budget && hedge.extra_requests <= requests;
            prop_assert!(!is_allowed || reached >= limited.quantile_s * (1.0 - 1e-8));
        }
    }
}
