//! The lines that the master and its workers exchange. Times are in nanoseconds.
//!
//! ```text
//! down: run LEASE FIRST SIZE | recall WITHIN | cancel LEASE
//! up:   request | report LEASE DONE KEEP BUSY HELD SUM
//! ```

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A line of `word` and exactly `N` numbers.
pub(crate) fn numbers<const N: usize>(line: &str, word: &str) -> Option<[u64; N]> {
    let words = line.strip_prefix(word)?.split_whitespace();
    words.map(|word| word.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}
