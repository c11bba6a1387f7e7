//! The order of a pool's input, and which of its tasks went out together.

use std::ops::Range;

use super::start_s;
use crate::base::formats::log::{Entry, Format, Log};

/// How a run handed out its tasks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Chunking {
    Fixed(usize),
    Varying,
}

/// Sorts the entries into input order, and returns the range of entries in each chunk.
pub(super) fn sort_and_find(log: &mut Log) -> (Vec<Range<u32>>, Chunking) {
    let is_ordered = sort_by_input(log);
    let (entries, count) = (&log.entries, log.entries.len());
    let changes = |differs: fn(&Entry, &Entry) -> bool| {
        (1..count).filter(move |&at| differs(&entries[at - 1], &entries[at]))
    };
    let starts: Vec<_> = if log.format == Format::Table
        && entries.iter().all(|it| it.sequence.is_some())
    {
        let differs = |a: &Entry, b: &Entry| (a.sequence, a.worker) != (b.sequence, b.worker);
        (0..count.min(1)).chain(changes(differs)).collect()
    } else {
        // With chunks of one size, the worker changes only at multiples of it.
        let gcd = |mut a: usize, mut b: usize| {
            while b > 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        let size = changes(|a, b| a.worker != b.worker).fold(0, gcd);
        // A chunk's tasks run serially. Overlapping tasks show a host with several slots, not a
        // chunk.
        let overlaps = |at: usize| {
            start_s(&entries[at]) < start_s(&entries[at - 1]) + entries[at - 1].seconds / 2.0 - 1e-3
        };
        let is_chunked = is_ordered
            && size > 1
            && (entries[0].start_s.is_none()
                || 10 * (1..count).filter(|at| at % size > 0 && overlaps(*at)).count() < count);
        (0..count).step_by(if is_chunked { size } else { 1 }).collect()
    };
    let ends = starts.iter().copied().skip(1).chain([count]);
    let chunks: Vec<_> =
        starts.iter().zip(ends).map(|(&start, end)| start as u32..end as u32).collect();
    let size = chunks.first().map_or(1, Range::len);
    let is_fixed =
        chunks.iter().all(|it| it.len() == size || it.end as usize == count && it.len() < size);
    (chunks, if is_fixed && !log.is_adaptive { Chunking::Fixed(size) } else { Chunking::Varying })
}

/// Sorts by the log's task numbers, or else by start time. Returns whether it used the numbers.
fn sort_by_input(log: &mut Log) -> bool {
    let is_table = log.format == Format::Table;
    let number = |entry: &Entry| entry.task.parse::<u64>().ok().filter(|_| is_table);
    let has_sequence = log.entries.iter().all(|entry| entry.sequence.is_some());
    // Times are not negative, so their bit patterns sort in numeric order.
    log.entries
        .sort_by_cached_key(|it| (it.sequence.filter(|_| has_sequence), start_s(it).to_bits()));
    let Some(numbers) = log.entries.iter().map(number).collect::<Option<Vec<_>>>() else {
        return false;
    };
    // Numbers give the input order only if they rise on each worker. Otherwise they are just ids.
    let mut last = vec![0; log.workers.list.len() + 1];
    let is_rising = |&(entry, &number): &(&Entry, &u64)| {
        std::mem::replace(&mut last[entry.worker.map_or(0, |it| it as usize + 1)], number) <= number
    };
    let is_followed =
        log.entries.iter().zip(&numbers).filter(is_rising).count() * 10 >= numbers.len() * 9;
    if is_followed && !has_sequence {
        log.entries.sort_by_cached_key(number);
    }
    is_followed
}
