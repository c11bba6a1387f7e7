//! Copies that lose their work in a failure: the law, the calculator and the simulator.

use gridsched_kernel::replica::{Law, Node};
use gridsched_tests::{assert_close, gridsched, mean, seeded, simulate};
use libm::{exp, expm1};
use proptest::prelude::*;

fn node(work: f64, failure_rate: f64, repair_rate: f64) -> Node {
    Node::fixed_work(work).unwrap().with_outages(failure_rate, repair_rate).unwrap().with_restart()
}

/// The chances of having finished a unit of work by each whole time, by stepping through time.
///
/// A start finishes one unit later unless it has failed. Starts come at the rate `μ down`, and the
/// node is up whenever it is neither down nor done. Heun's method steps those equations.
fn stepped(lambda: f64, mu: f64, mut down: f64, until: usize) -> Vec<f64> {
    const STEPS: usize = 2000;
    let (dt, clean, first_start) = (1.0 / STEPS as f64, exp(-lambda), 1.0 - down);
    let (mut started, mut done, mut chances) = (vec![first_start], 0.0, vec![0.0]);
    for step in 1..=until * STEPS {
        let slope = |down: f64, done: f64| lambda * (1.0 - down - done) - mu * down;
        let done_next = step.checked_sub(STEPS).map_or(0.0, |then| clean * started[then]);
        let done_just_before = if step == STEPS { 0.0 } else { done_next };
        let guess = down + dt * slope(down, done);
        let down_next = down + dt * (slope(down, done) + slope(guess, done_just_before)) / 2.0;
        started.push(started[step - 1] + dt * mu * (down + down_next) / 2.0);
        (down, done) = (down_next, done_next);
        chances.extend((step % STEPS == 0).then_some(done));
    }
    chances
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn the_law_agrees_with_stepping_through_time(lambda in 0.05..4.0, log_mu in -2.5..3.0, is_stationary: bool) {
        let mu = exp(log_mu);
        let (law, down) = match node(1.0, lambda, mu) {
            law if is_stationary => (law.with_stationary_start(), lambda / (lambda + mu)),
            law => (law, 0.0),
        };
        for (time, want) in stepped(lambda, mu, down, 20).into_iter().enumerate() {
            let got = law.done_by(time as f64).hit;
            prop_assert!((got - want).abs() < 1e-5, "by {time}: {got}, want {want}");
        }
    }
}

#[test]
fn the_mean_is_that_of_the_failed_tries_and_their_repairs() {
    // A run meets e^(λw) - 1 failures, and each stands for 1/λ of running and 1/μ of waiting.
    for lambda in [1e-6, 0.1, 1.0, 2.0, 30.0] {
        for mu in [1e-3, 1.0, 50.0, 1e100] {
            let want = expm1(lambda) * (1.0 / lambda + 1.0 / mu);
            assert_close(node(1.0, lambda, mu).mean_s(f64::INFINITY).unwrap(), want, 1e-6);
        }
    }
}

#[test]
fn extreme_rates_and_times_give_chances() {
    for work in [1e-100, 1.0, 1e100] {
        for (outages, mu) in
            [1.0, 700.0, 1e5].into_iter().flat_map(|it| [(it, 1e-100), (it, 1e100)])
        {
            let law = node(work, f64::min(outages / work, 1e100), mu).with_stationary_start();
            let times = [0.5 * work, work, 2.5 * work, 13.0 * work, 1e300, f64::INFINITY];
            let chances = times.map(|time| law.done_by(time).hit);
            assert!(chances.is_sorted() && chances[0] == 0.0 && chances[5] <= 1.0, "{chances:?}");
        }
    }
}

#[test]
fn the_calculator_tells_pausing_from_restarting() {
    let ask = |more: [&str; 2]| {
        let [time, mtbf, deadline] = ["--fixed-time=10h", "--mtbf=5h", "--deadline=15h"];
        gridsched!("solve", "replicas", time, mtbf, deadline, more[0], more[1])
    };
    // Done in one go with chance e^-2, or after failures that end within 5 h, with as much again.
    let spot = ask(["--restart", "--json"]).json();
    assert_close(spot["p"].as_f64().unwrap(), 2.0 * exp(-2.0), 1e-12);
    assert_eq!(spot["replicas"], 15);
    assert!(spot["assumptions"][0].as_str().unwrap().contains("starts again at once"));

    let paused = ask(["--mttr", "2min"]).stdout;
    assert!(paused.starts_with("With 1 copy, the task is done by 15 h"), "{paused}");
    assert!(paused.contains("only pauses a copy") && paused.contains("--restart"), "{paused}");

    let memoryless = ["--mean-time=10h", "--mtbf=5h", "--deadline=15h", "--restart"];
    let output =
        gridsched!("solve", "replicas", memoryless[0], memoryless[1], memoryless[2], memoryless[3]);
    assert!(output.stderr.contains("--restart costs nothing"), "{output:?}");
}

const SPOT: &str = r#"
version = 1
kind = "replication"
policies = ["single"]
platform.clusters = [{ name = "spot", nodes = 1 }]
workload = { pattern = "fixed", mean_work = 10, restart = true }
"#;

#[test]
fn a_simulated_copy_starts_again_unless_a_checkpoint_holds_its_work() {
    let outage = "platform.outages=[{ from = 7, until = 9 }]";
    for (policy, completion, wasted) in [
        ("'single'", 19.0, 7.0),
        ("'reschedule'", 19.0, 7.0),
        ("{ name = 'reschedule', checkpoint = 3 }", 13.0, 1.0),
    ] {
        let report = simulate(SPOT, &[outage, &format!("policies=[{policy}]")]);
        assert_close(mean(&report, "completion_s"), completion, 1e-9);
        assert_close(mean(&report, "wasted_work"), wasted, 1e-9);
    }
}

#[test]
fn simulated_spot_machines_meet_the_deadline_as_often_as_predicted() {
    let set = ["platform.failures=[{ mtbf = 5, mttr = 0 }]", "workload.deadline=15", "runs=4000"];
    let report = simulate(SPOT, &set);
    assert_close(mean(&report, "predicted_on_time"), 2.0 * exp(-2.0), 1e-9);
    // Four standard errors are 0.028.
    assert!((mean(&report, "on_time") - 2.0 * exp(-2.0)).abs() < 0.028);
}
