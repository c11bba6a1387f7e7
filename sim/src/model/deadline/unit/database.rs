//! The resource database.

use std::collections::VecDeque;

use super::{Gauge, Samples};

/// Stores measurements, and returns them to predictors.
pub trait Database {
    /// Stores samples that are later than all before.
    fn put(&mut self, gauge: Gauge, samples: Samples);

    /// A run of samples, if it is still kept. `age` is 0 for the latest run, 1 for the one before.
    fn get(&self, gauge: Gauge, age: usize) -> Option<Samples>;
}

/// Keeps the latest runs of each gauge, joining neighbours of equal value.
#[derive(Debug, Clone)]
pub(crate) struct RingDatabase {
    capacity: usize,
    rings: Vec<VecDeque<Samples>>,
}

impl RingDatabase {
    /// Keeps `capacity` runs for each gauge, and at least one.
    pub(crate) fn new(capacity: usize) -> Self {
        Self { capacity: capacity.max(1), rings: Vec::new() }
    }
}

impl Database for RingDatabase {
    fn put(&mut self, gauge: Gauge, samples: Samples) {
        if self.rings.len() <= gauge.index() {
            self.rings.resize_with(gauge.index() + 1, VecDeque::new);
        }
        let ring = &mut self.rings[gauge.index()];
        match ring.front_mut() {
            Some(latest) if latest.value == samples.value && latest.end() == samples.first => {
                latest.count = latest.count.saturating_add(samples.count);
            }
            _ => {
                ring.truncate(self.capacity - 1);
                ring.push_front(samples);
            }
        }
    }

    fn get(&self, gauge: Gauge, age: usize) -> Option<Samples> {
        self.rings.get(gauge.index())?.get(age).copied()
    }
}
