//! A binary heap of tasks in lent memory. The order is passed to each call, as its keys live
//! elsewhere.

pub(super) struct Heap<'s> {
    /// The length, then the items: so the slice alone holds the heap's whole state.
    cells: &'s mut [u32],
}

impl<'s> Heap<'s> {
    /// An empty heap with room for one item fewer than `cells`.
    pub(super) fn new(cells: &'s mut [u32]) -> Self {
        cells[0] = 0;
        Self { cells }
    }

    /// The heap that was left in `cells`.
    #[inline]
    pub(super) fn resume(cells: &'s mut [u32]) -> Self {
        Self { cells }
    }

    #[inline]
    pub(super) fn peek(&self) -> Option<u32> {
        (self.cells[0] > 0).then(|| self.cells[1])
    }

    #[inline]
    pub(super) fn push(&mut self, item: u32, before: impl Fn(u32, u32) -> bool) {
        self.cells[0] += 1;
        let mut hole = self.cells[0] as usize;
        while hole > 1 && before(item, self.cells[hole / 2]) {
            self.cells[hole] = self.cells[hole / 2];
            hole /= 2;
        }
        self.cells[hole] = item;
    }

    #[inline]
    pub(super) fn pop(&mut self, before: impl Fn(u32, u32) -> bool) -> Option<u32> {
        let first = self.peek()?;
        let item = self.cells[self.cells[0] as usize];
        self.cells[0] -= 1;
        let (len, mut hole) = (self.cells[0] as usize, 1);
        while 2 * hole <= len {
            let left = 2 * hole;
            let child =
                left + usize::from(left < len && before(self.cells[left + 1], self.cells[left]));
            if !before(self.cells[child], item) {
                break;
            }
            self.cells[hole] = self.cells[child];
            hole = child;
        }
        self.cells[hole] = item;
        Some(first)
    }
}

/// The order of falling `ranks`, then of rising task numbers.
#[inline]
pub(super) fn by_rank(ranks: &[f64]) -> impl Fn(u32, u32) -> bool + Copy {
    |a, b| {
        // No short circuit: the outcome is random, so a branch would often be mispredicted.
        let (first, second) = (ranks[a as usize], ranks[b as usize]);
        (first > second) | (first == second) & (a < b)
    }
}
