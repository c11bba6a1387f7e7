//! Replication's choice of node.

use alloc::collections::BTreeMap;

/// The nodes that run no copy, and the uniform choice of one that is up.
///
/// The formulas of [`replica`](crate::replica) assume that copies land on random nodes. Time and
/// memory follow the nodes that are drawn, however many others there are.
///
/// ```
/// use gridsched_kernel::control::FreeNodes;
///
/// let mut free = FreeNodes::new(2);
/// let first = |_count| 0; // A real caller draws a random number below the count.
/// assert_eq!(free.take(first, |node| node != 0), Some(1));
/// assert_eq!(free.take(first, |node| node != 0), None);
/// free.repaired(0);
/// assert_eq!(free.take(first, |_| true), Some(0));
/// ```
#[derive(Debug, Clone)]
pub struct FreeNodes {
    /// The length of the list of candidates. Some may be down, which a draw detects.
    count: u32,
    /// The list, stored sparsely: position `i` holds node `i` unless it is in this map.
    moved: BTreeMap<u32, u32>,
    /// The nodes that are not candidates.
    absent: BTreeMap<u32, Absence>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Absence {
    Taken,
    Down,
}

impl FreeNodes {
    /// The nodes `0..count`, all free.
    pub fn new(count: u32) -> Self {
        Self { count, moved: BTreeMap::new(), absent: BTreeMap::new() }
    }

    /// Takes a node that is up, if one is free. `draw` gives a random number below its argument.
    pub fn take(
        &mut self,
        mut draw: impl FnMut(u64) -> u64,
        mut is_up: impl FnMut(u32) -> bool,
    ) -> Option<u32> {
        while let Some(end) = self.count.checked_sub(1) {
            let position = draw(self.count.into()).min(end.into()) as u32;
            self.count = end;
            let mut node = self.moved.remove(&end).unwrap_or(end);
            if position < end {
                node = self.moved.insert(position, node).unwrap_or(position);
            }
            let is_up = is_up(node);
            self.absent.insert(node, if is_up { Absence::Taken } else { Absence::Down });
            if is_up {
                return Some(node);
            }
        }
        None
    }

    /// Frees a node that was taken. Any other node is left as it is.
    pub fn release(&mut self, node: u32) {
        self.restore(node, Absence::Taken);
    }

    /// A node is up again. It stays taken if it was.
    pub fn repaired(&mut self, node: u32) {
        self.restore(node, Absence::Down);
    }

    fn restore(&mut self, node: u32, from: Absence) {
        if self.absent.get(&node) == Some(&from) {
            self.absent.remove(&node);
            self.moved.insert(self.count, node);
            self.count += 1;
        }
    }
}
