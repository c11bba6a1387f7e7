//! Finds the task that kills its workers, among all those in the chunks that they held.

use std::collections::BTreeMap;

use pyo3::prelude::*;

/// The tasks of a chunk whose worker died go out again in chunks this many times smaller. Each death
/// may cost a worker, so this narrows down faster than halving.
const SHRINK: u64 = 32;
/// A task is given up once this many workers have died with it alone.
const MOST_DEATHS: u32 = 3;

#[pyclass(module = "gridsched._native")]
#[derive(Default)]
pub(crate) struct Quarantine {
    /// The first task, the end, and the largest chunk allowed between them.
    suspects: Vec<(u64, u64, u64)>,
    deaths: BTreeMap<u64, u32>,
}

#[pymethods]
impl Quarantine {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// How many of the `size` tasks from `first` may go out together.
    fn allowed(&self, first: u64, size: u64) -> u64 {
        let overlapping = self.suspects.iter().filter(|it| first < it.1 && it.0 < first + size);
        let limits =
            overlapping.map(|&(start, _, most)| if start > first { start - first } else { most });
        limits.fold(size, u64::min)
    }

    /// Notes that a worker died with these tasks, and says whether to give up on the first.
    fn died(&mut self, first: u64, size: u64) -> bool {
        self.suspects.push((first, first + size, size.div_ceil(SHRINK)));
        let deaths = self.deaths.entry(first).or_default();
        *deaths += u32::from(size == 1);
        *deaths >= MOST_DEATHS
    }
}
