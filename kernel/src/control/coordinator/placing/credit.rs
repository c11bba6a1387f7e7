//! Keeps the cost of passes over the whole graph in proportion to the events that cause them.

/// How many visits to tasks may still be made. Events earn visits, and passes spend them.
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
