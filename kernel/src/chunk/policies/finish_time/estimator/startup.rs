//! A cost inside the time of every chunk, such as that of starting a process.
//!
//! If `n` tasks take `y = s + n t`, then two chunks of one worker give
//! `s = (n₂ y₁ - n₁ y₂) / (n₂ - n₁)`, whatever its speed. Uneven tasks scatter that value, so it
//! is averaged over many pairs. No start-up is longer than the shortest chunk.

use libm::sqrt;

/// The size and the time of a chunk.
pub(super) type Timing = [f64; 2];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Startup {
    /// The lower and upper bounds on the start-up cost, at two standard errors.
    pub(super) least_s: f64,
    pub(super) most_s: f64,
    shortest_s: f64,
    /// The longest mean time of a task in any chunk, with its part of the start-up.
    pub(super) longest_task_s: f64,
    /// The weighted mean of the pairs' values, and their sum of squares about it.
    pairs: f64,
    weight: f64,
    mean_s: f64,
    squares: f64,
}

impl Startup {
    pub(super) fn new() -> Self {
        Self { shortest_s: f64::INFINITY, ..Self::default() }
    }

    /// Adds a pair: a worker's previous chunk (zeros if it had none), and its latest.
    pub(super) fn add(&mut self, [n1, y1]: Timing, [n2, y2]: Timing) {
        let (shortest_s, smaller) = (self.shortest_s.min(y2), n1.min(n2));
        self.longest_task_s = self.longest_task_s.max(y2 / n2);
        if smaller > 0.0 && n1.max(n2) + 1.0 > 2.0 * smaller {
            // The variance of the value grows with the size of the smaller chunk.
            let value = (n2 * y1 - n1 * y2) / (n2 - n1);
            let error = (value - self.mean_s) / smaller;
            self.pairs += 1.0;
            self.weight += 1.0 / smaller;
            self.mean_s += error / self.weight;
            self.squares += error * (value - self.mean_s);
        } else if y2 > self.shortest_s {
            return;
        }
        self.shortest_s = shortest_s;
        // Two pairs can agree by chance, so the prior deviation is a quarter of the shortest chunk.
        let squares = self.squares + shortest_s * shortest_s / 16.0;
        let margin_s = match self.pairs {
            ..2.0 => f64::INFINITY,
            pairs => 2.0 * sqrt(squares / (self.weight * (pairs - 1.0))),
        };
        // No start-up exceeds the shortest chunk. A mean above it is biased by changing tasks, so
        // reflect it.
        let likely_s = self.mean_s.min(2.0 * shortest_s - self.mean_s);
        self.least_s = (likely_s - margin_s).max(0.0);
        self.most_s = (self.mean_s + margin_s).min(shortest_s);
    }
}
