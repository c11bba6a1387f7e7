//! The tasks of one run: their work, in the order of their numbers, and the estimates of it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::random::Random;

pub(super) struct Tasks<'w> {
    pub(super) work: Work<'w>,
    pub(super) estimates: Option<Vec<f64>>,
    /// The tasks that always fail.
    pub(super) failing: BTreeSet<u64>,
}

pub(super) enum Work<'w> {
    Ramp {
        first_work: f64,
        half_step: f64,
    },
    /// The work before each task, and then the total.
    Summed(Cow<'w, [f64]>),
}

pub(super) fn running_totals(works: impl Iterator<Item = f64>) -> Vec<f64> {
    let totals = [0.0].into_iter().chain(works).scan(0.0, |total, work| {
        *total += work;
        Some(*total)
    });
    totals.collect()
}

impl Tasks<'_> {
    pub(super) fn work(&self, Range { start, end }: Range<u64>) -> f64 {
        match &self.work {
            Work::Ramp { first_work, half_step } => {
                // Signed numbers convert in one instruction.
                let [count, sum] = [end - start, start + end].map(|it| it.cast_signed() as f64);
                count * (first_work + half_step * sum).max(0.0)
            }
            Work::Summed(before) => before[end as usize] - before[start as usize],
        }
    }

    /// The one of `tasks` that is running once `work` of them is done.
    pub(super) fn reached(&self, tasks: Range<u64>, work: f64) -> u64 {
        let (mut low, mut high) = (tasks.start, tasks.end - 1);
        while low < high {
            let middle = high - (high - low) / 2;
            if self.work(tasks.start..middle) <= work { low = middle } else { high = middle - 1 }
        }
        low
    }

    pub(super) fn first_failing(&self, tasks: &Range<u64>) -> Option<u64> {
        if self.failing.is_empty() { None } else { self.find_failing(tasks.clone()) }
    }

    #[cold]
    fn find_failing(&self, tasks: Range<u64>) -> Option<u64> {
        self.failing.range(tasks).next().copied()
    }

    pub(super) fn each_work(&self, count: u64) -> impl Iterator<Item = f64> {
        (0..count).map(|task| self.work(task..task + 1))
    }

    pub(super) fn estimates(&self, tasks: Range<u64>) -> Option<&[f64]> {
        Some(&self.estimates.as_ref()?[tasks.start as usize..tasks.end as usize])
    }

    /// Lists the work of all `count` tasks, in a random order if there is a generator.
    pub(super) fn list(&mut self, count: u64, shuffler: Option<Random>) {
        let mut works: Vec<_> = self.each_work(count).collect();
        if let Some(mut random) = shuffler {
            for last in (1..works.len()).rev() {
                let other = random.below(last as u64 + 1) as usize;
                works.swap(last, other);
                let [a, b] = [last as u64, other as u64];
                let moved =
                    [(a, b), (b, a)].map(|(from, to)| self.failing.remove(&from).then_some(to));
                self.failing.extend(moved.into_iter().flatten());
                self.estimates.iter_mut().for_each(|estimates| estimates.swap(last, other));
            }
        }
        self.work = Work::Summed(running_totals(works.into_iter()).into());
    }

    /// Moves listed `tasks` among themselves, given the task that goes to each position.
    pub(super) fn reorder(&mut self, tasks: Range<u64>, task_at: impl Fn(u64) -> u64) {
        let failing: BTreeSet<_> = self.failing.extract_if(tasks.clone(), |_| true).collect();
        self.failing.extend(tasks.clone().filter(|&position| failing.contains(&task_at(position))));
        let moved = tasks.clone().map(task_at).map(|task| self.work(task..task + 1));
        let totals = running_totals(moved);
        if let Work::Summed(before) = &mut self.work {
            let before = &mut before.to_mut()[tasks.start as usize..=tasks.end as usize];
            let (start, end) = (before[0], before[before.len() - 1]);
            before.iter_mut().zip(totals).for_each(|(work, total)| *work = end.min(start + total));
        }
    }
}
