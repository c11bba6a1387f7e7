//! `FreeNodes` keeps only a part of its list. Its naive twin keeps all of it.

use gridsched_kernel::control::FreeNodes;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_draws_as_from_a_whole_list(steps in prop::collection::vec((0..3, 0..12u32), 0..60)) {
        let mut free = FreeNodes::new(12);
        let mut list: Vec<u32> = (0..12).collect();
        for (action, number) in steps {
            if action == 0 {
                free.release(number);
                list.extend((!list.contains(&number)).then_some(number));
            } else {
                let position = (number as usize).checked_rem(list.len());
                let taken = free.take(|count| u64::from(number) % count, |_| true);
                prop_assert_eq!(taken, position.map(|position| list.swap_remove(position)));
            }
        }
    }
}
