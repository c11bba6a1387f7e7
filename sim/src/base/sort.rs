//! A stable sort that is compiled once.
//!
//! Each use of the standard sort is a copy of it, and dozens would be a tenth of the page. A
//! sort that a run spends its time in should still use the standard one, which is faster.

use std::cmp::Ordering;

pub(crate) trait SharedSort<T> {
    /// As `sort_by`.
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// As `sort_by_key`.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> SharedSort<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let sources = sorted_positions(self.len(), &|a, b| compare(&self[a], &self[b]));
        permute(sources, &mut |a, b| self.swap(a, b));
    }
}

#[inline(never)]
fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..count);
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// Brings the item at `sources[n]` to `n`, one cycle of the permutation at a time.
#[inline(never)]
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at);
            if source == start {
                break;
            }
            swap(at, source);
            at = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;

    use super::SharedSort;

    #[test]
    fn it_gives_the_order_of_the_standard_stable_sort() {
        let lists = prop::collection::vec((0..8_u8, any::<u16>()), 0..100);
        let check = |mut ours: Vec<(u8, u16)>| {
            let mut standard = ours.clone();
            standard.sort_by_key(|it| it.0);
            ours.order_by_key(|it| it.0);
            prop_assert_eq!(ours, standard);
            Ok(())
        };
        TestRunner::deterministic().run(&lists, check).unwrap();
    }
}
