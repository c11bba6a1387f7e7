//! Replication's choice of node.

use alloc::vec;
use alloc::vec::Vec;

/// The nodes that run no copy, and the uniform choice of one that is up.
///
/// The formulas of [`replica`](crate::replica) assume that copies land on random nodes. A draw
/// takes constant time on average, however many nodes are down.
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
    /// Some may be down; a draw finds that out.
    candidates: Vec<u32>,
    states: Vec<State>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Candidate,
    Taken,
    Down,
}

impl FreeNodes {
    /// The nodes `0..count`, all free.
    pub fn new(count: u32) -> Self {
        Self { candidates: (0..count).collect(), states: vec![State::Candidate; count as usize] }
    }

    /// Takes a node that is up, if one is free. `draw` gives a random number below its argument.
    pub fn take(
        &mut self,
        mut draw: impl FnMut(u64) -> u64,
        is_up: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        while !self.candidates.is_empty() {
            let count = self.candidates.len() as u64;
            let node = self.candidates.swap_remove(draw(count).min(count - 1) as usize);
            let is_up = is_up(node);
            self.states[node as usize] = if is_up { State::Taken } else { State::Down };
            if is_up {
                return Some(node);
            }
        }
        None
    }

    /// Frees a node that was taken. Any other node is left as it is.
    pub fn release(&mut self, node: u32) {
        self.restore(node, State::Taken);
    }

    /// A node is up again. It stays taken if it was.
    pub fn repaired(&mut self, node: u32) {
        self.restore(node, State::Down);
    }

    fn restore(&mut self, node: u32, from: State) {
        if let Some(state) = self.states.get_mut(node as usize).filter(|state| **state == from) {
            *state = State::Candidate;
            self.candidates.push(node);
        }
    }
}
