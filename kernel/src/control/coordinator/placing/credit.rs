//! Keeps the cost of passes over the whole graph in proportion to the events that cause them.

/// A budget of visits to tasks. Events add to it, and passes over the graph spend it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Credit(u64);

impl Credit {
    pub(super) const UNLIMITED: Self = Self(u64::MAX / 2);

    pub(super) fn new(visits: u64) -> Self {
        Self(visits)
    }

    pub(super) fn earn(&mut self, visits: u64) {
        self.0 += visits;
    }

    pub(super) fn spend(&mut self, visits: usize) {
        self.0 = self.0.saturating_sub(visits as u64);
    }

    pub(super) fn covers(self, visits: usize) -> bool {
        self.0 >= visits as u64
    }
}
