//! Tails and least counts, against 50-digit reference values and the paper's own slow method.

use gridsched_kernel::Error;
use gridsched_kernel::replica::*;
use gridsched_tests::assert_close;
use proptest::prelude::*;
use serde_json::Value;

fn cases(name: &str, count: usize) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../vectors/replication.json")).unwrap();
    let cases = all[name].as_array().unwrap().clone();
    assert_eq!(cases.len(), count);
    cases
}

fn real(case: &Value, key: &str) -> f64 {
    case[key].as_f64().unwrap()
}

fn whole(case: &Value, key: &str) -> u64 {
    case[key].as_u64().unwrap()
}

fn assert_tails(got: Chance, case: &Value) {
    for (got, want) in [(got.hit, real(case, "upper")), (got.miss, real(case, "lower"))] {
        assert!((got - want).abs() <= 1e-12 * want + 1e-300, "got {got} for {case}");
    }
}

#[test]
fn reference_binomial_tails() {
    for case in cases("binomial_tail", 50) {
        assert_tails(
            at_least(whole(&case, "n"), whole(&case, "m"), real(&case, "p")).unwrap(),
            &case,
        );
    }
}

#[test]
fn reference_poisson_binomial_tails() {
    for case in cases("poisson_binomial_tail", 22) {
        let chances: Vec<f64> = serde_json::from_value(case["ps"].clone()).unwrap();
        assert_tails(
            at_least_unequal(whole(&case, "n"), &chances, &mut [0.0; 999]).unwrap(),
            &case,
        );
    }
}

#[test]
fn reference_least_counts() {
    for case in cases("min_replicas", 25) {
        let got = least_replicas(real(&case, "p"), real(&case, "alpha"));
        assert_eq!(got, case["r"].as_u64().ok_or(Error::Unreachable), "{case}");
    }
    for case in cases("min_m", 55) {
        let got = least_m(whole(&case, "n"), real(&case, "p"), real(&case, "alpha"));
        assert_eq!(got, case["m"].as_u64().ok_or(Error::Unreachable), "{case}");
    }
}

#[test]
fn section_5_1_exactly_n_and_the_corrected_poisson_approximation() {
    assert_close(exactly(10, 20, 0.5).unwrap(), 184_756.0 / 1_048_576.0, 1e-14);
    assert_close(poisson_approximation(10, 20, 0.5).unwrap(), 0.125_110, 1e-6);
    assert_close(
        poisson_approximation(2, 10_000, 1e-4).unwrap(),
        exactly(2, 10_000, 1e-4).unwrap(),
        1e-4,
    );
    let edges = [(0, 5, 0.0), (1, 5, 0.0), (5, 5, 1.0), (4, 5, 1.0), (6, 5, 0.5)];
    assert_eq!(edges.map(|(n, m, p)| exactly(n, m, p).unwrap()), [1.0, 0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn decimal_ties_come_out_as_on_paper() {
    for (p, confidence, want) in [
        (0.9, 0.9, 1),
        (0.9, 0.999, 3),
        (0.9, 0.99999, 5),
        (0.7, 0.91, 2),
        (0.1, 0.19, 2),
        (0.5, 0.875, 3),
    ] {
        assert_eq!(least_replicas(p, confidence), Ok(want));
        assert_eq!(least_m_unequal(1, &mut [p; 9], confidence, &mut [0.0]), Ok(want));
    }
    assert_eq!(least_m(2, 0.9, 0.81), Ok(2));
    assert_eq!(least_m(2, 0.9, 0.972), Ok(3));
    assert_eq!(least_m(1000, 0.5, 0.5), Ok(1999));
}

#[test]
fn bad_and_unreachable_goals_are_errors() {
    for bad in [f64::NAN, -0.1, 1.1, f64::INFINITY] {
        assert!(matches!(least_m(3, bad, 0.9), Err(Error::OutOfRange { name: "p", .. })));
        assert!(matches!(least_m(3, 0.5, bad), Err(Error::OutOfRange { name: "confidence", .. })));
        assert!(at_least_unequal(1, &[0.5, bad], &mut [0.0]).is_err());
    }
    assert!(at_least(1, MAX_COPIES + 1, 0.5).is_err());
    assert_eq!(least_replicas(1e-300, 0.5), Err(Error::Unreachable));
    assert_eq!(least_m(MAX_COPIES, 0.5, 0.9), Err(Error::Unreachable));
    assert_eq!(least_m(2, 5e-324, 0.9), Err(Error::Unreachable));
    assert_eq!(least_m_unequal(1, &mut [0.999; 200], 1.0, &mut [0.0]), Err(Error::Unreachable));
    assert_eq!(least_m_unequal(1, &mut [0.5, 1.0], 1.0, &mut [0.0]), Ok(1));
    assert_eq!(
        at_least_unequal(2, &[0.5; 3], &mut [0.0]),
        Err(Error::TooFewSlots { need: 2, have: 1 })
    );
}

/// Confidences from 1e-12 to 1 - 1e-12, or chances likewise, spread over their logarithms.
fn near_either_end(digits: f64) -> impl proptest::strategy::Strategy<Value = f64> {
    use proptest::strategy::Strategy;
    (0.3..digits, any::<bool>()).prop_map(|(digits, high)| {
        let small = libm::pow(10.0, -digits);
        if high { 1.0 - small } else { small }
    })
}

fn meets(chance: Chance, confidence: f64) -> bool {
    if confidence > 0.5 { chance.miss <= 1.0 - confidence } else { chance.hit >= confidence }
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(2000))]

    #[test]
    fn least_m_is_enough_and_one_fewer_is_not(digits in 0.0..9.0, p in near_either_end(5.0), confidence in near_either_end(12.0)) {
        let n = libm::pow(10.0, digits) as u64;
        let m = least_m(n, p, confidence).unwrap();
        prop_assert!(meets(at_least(n, m, p).unwrap(), confidence));
        prop_assert!(!meets(at_least(n, m - 1, p).unwrap(), confidence));
    }

    /// The convolution adds one node at a time, as the paper does.
    #[test]
    fn least_m_agrees_with_stepping_by_one(n in 1..30u64, p in 0.1..1.0, confidence in near_either_end(12.0)) {
        prop_assert_eq!(least_m(n, p, confidence), least_m_unequal(n, &mut [p; 1000], confidence, &mut [0.0; 30]));
    }

    #[test]
    fn no_other_set_of_unequal_nodes_is_smaller(chances in prop::collection::vec(0.0..1.0f64, 1..7), n in 1..4u32, confidence in 0.01..0.99) {
        let sets = 0..1u32 << chances.len();
        let chance_of = |done: u32| -> f64 {
            chances.iter().enumerate().map(|(i, p)| if done >> i & 1 == 1 { *p } else { 1.0 - p }).product()
        };
        let enough = |set: &u32| {
            sets.clone().filter(|done| (done & set).count_ones() >= n).map(chance_of).sum::<f64>() >= confidence
        };
        let want = sets.clone().filter(enough).map(|set| u64::from(set.count_ones())).min();
        prop_assert_eq!(least_m_unequal(n.into(), &mut chances.clone(), confidence, &mut [0.0; 4]).ok(), want);
    }

    #[test]
    fn extreme_input_ends_without_a_panic(n in any::<u64>(), shift in 0..64, p in near_either_end(320.0), confidence in near_either_end(320.0)) {
        let n = n >> shift;
        if let Ok(m) = least_m(n, p, confidence) {
            prop_assert!((n..=MAX_COPIES).contains(&m));
            prop_assert!((0.0..=1.0).contains(&at_least(n, m, p).unwrap().hit));
        }
    }
}
