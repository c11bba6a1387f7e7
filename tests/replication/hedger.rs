//! The online hedger.

use gridsched_kernel::replica::{Hedger, Law, Measured, Sample};
use proptest::collection::vec;
use proptest::prelude::*;

#[test]
fn it_waits_for_enough_latencies_unless_it_is_given_a_delay() {
    let mut hedger = Hedger::<100>::new(0.125).unwrap();
    let mut given = hedger.clone().with_first_delay(3.0).unwrap();
    for _ in 0..8 {
        assert!(!given.backup(), "the budget holds from the start");
        assert_eq!((hedger.request(), given.request()), (None, Some(3.0)));
        hedger.record(Sample::finished(1.0)).unwrap();
    }
    assert_eq!((hedger.request(), given.backup(), given.backup()), (Some(1.0), true, false));
    assert!(Hedger::<10>::new(0.05).is_err() && Hedger::<10>::new(f64::NAN).is_err());
    assert!(hedger.record(Sample::finished(f64::NAN)).is_err());
}

#[test]
fn a_slowdown_stays_within_the_budget_and_the_delay_follows_it() {
    let (mut hedger, mut backups) = (Hedger::<1000>::new(0.05).unwrap(), Vec::new());
    for request in 0..10_000_u32 {
        // Evenly from 1 to 2, and from request 5,000 on ten times that.
        let scale = if request < 5000 { 1.0 } else { 10.0 };
        let latency = scale * (1.0 + f64::from(request * 617 % 1000) / 1000.0);
        let delay = hedger.request().filter(|&delay| latency > delay && hedger.backup());
        hedger.record(Sample::finished(latency)).unwrap();
        delay.iter().for_each(|delay| hedger.record(Sample::unfinished(latency - delay)).unwrap());
        backups.push(u32::from(delay.is_some()));
    }
    assert!((400..=500).contains(&backups.iter().sum::<u32>()));
    assert!(backups.windows(200).all(|stretch| stretch.iter().sum::<u32>() <= 10 + 20));
    assert!((19.4..19.7).contains(&hedger.delay_s().unwrap()), "{:?}", hedger.delay_s());
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(300))]

    #[test]
    fn the_delay_is_a_quantile_of_the_last_copies(copies in vec((0..40_u32, 0..4), 5..80)) {
        // A window this small is estimated anew at each record.
        let mut hedger = Hedger::<30>::new(0.2317).unwrap();
        let sample = |&(time, kind): &(u32, i32)| {
            if kind == 0 { Sample::unfinished(time.into()) } else { Sample::finished(time.into()) }
        };
        copies.iter().for_each(|copy| hedger.record(sample(copy)).unwrap());
        let mut last: Vec<_> = copies.iter().rev().take(30).map(sample).collect();
        let longest = last.iter().map(Sample::seconds).fold(0.0, f64::max);
        let quantile = Measured::new(&mut last).unwrap().time_for(1.0 - 0.9 * 0.2317);
        prop_assert!((hedger.delay_s().unwrap() - quantile.unwrap_or(longest)).abs() < 1e-9);
    }
}
