//! Tasks that have failed. A chunk that keeps failing is split until its bad task is alone, and that
//! task then waits behind the others, or is given up.

use alloc::collections::{BTreeMap, VecDeque};
use core::ops::Range;

/// A chunk is split into this many pieces. Each failure may cost a worker, so this narrows down
/// faster than halving: a thousand tasks in two steps.
const PIECES: u64 = 32;

/// What becomes of the tasks of a failed lease.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// They go out next.
    Retry,
    /// They go out once no other task is waiting.
    Defer,
    GiveUp,
}

/// Consecutive tasks that last failed together.
#[derive(Debug, Clone, Copy)]
struct Suspect {
    end: u64,
    /// The limit on their chunk size, set from their second failure on.
    piece: Option<u64>,
    /// Failures in a chunk that could not be split.
    attempts: u32,
}

#[derive(Debug)]
pub(super) struct Suspects {
    min_chunk: u64,
    max_attempts: Option<u32>,
    /// By first task. No two overlap.
    runs: BTreeMap<u64, Suspect>,
    deferred: VecDeque<Range<u64>>,
}

impl Suspects {
    pub(super) fn new(min_chunk: u64, max_attempts: Option<u32>) -> Self {
        Self { min_chunk, max_attempts, runs: BTreeMap::new(), deferred: VecDeque::new() }
    }

    fn find(&self, task: u64) -> Option<&Suspect> {
        self.runs.range(..=task).next_back().map(|(_, run)| run).filter(|run| task < run.end)
    }

    /// The largest chunk that may start at `task`. Suspects share no chunk with other tasks.
    #[inline]
    pub(super) fn largest_chunk(&self, task: u64) -> u64 {
        if self.runs.is_empty() { u64::MAX } else { self.room_from(task) }
    }

    #[cold]
    fn room_from(&self, task: u64) -> u64 {
        match self.find(task) {
            Some(run) => run.piece.unwrap_or(u64::MAX).min(run.end - task),
            None => self.runs.range(task..).next().map_or(u64::MAX, |(first, _)| first - task),
        }
    }

    pub(super) fn keeps_failing(&self, task: u64) -> bool {
        self.find(task).is_some_and(|run| run.piece.is_some())
    }

    pub(super) fn has_failed(&self, task: u64) -> bool {
        self.find(task).is_some()
    }

    pub(super) fn can_split(&self, tasks: &Range<u64>) -> bool {
        (tasks.end - tasks.start) / 2 >= self.min_chunk
    }

    /// Counts a failure against `tasks`. The first may well be the worker's fault, and changes nothing.
    pub(super) fn blame(&mut self, tasks: Range<u64>) -> Fate {
        let (earlier, is_alone) = (self.find(tasks.start).copied(), !self.can_split(&tasks));
        let attempts = earlier.map_or(0, |run| run.attempts).saturating_add(is_alone.into());
        let piece = earlier.map(|_| (tasks.end - tasks.start).div_ceil(PIECES));
        self.forget(&tasks);
        self.runs.insert(tasks.start, Suspect { end: tasks.end, piece, attempts });
        if self.max_attempts.is_some_and(|most| attempts >= most) {
            Fate::GiveUp
        } else if is_alone && earlier.is_some() {
            Fate::Defer
        } else {
            Fate::Retry
        }
    }

    /// Clears the failures of `tasks`, which are done or given up.
    #[inline]
    pub(super) fn forget(&mut self, tasks: &Range<u64>) {
        if !self.runs.is_empty() {
            self.cut_out(tasks);
        }
    }

    #[cold]
    fn cut_out(&mut self, tasks: &Range<u64>) {
        while let Some((&first, &run)) = self.runs.range(..tasks.end).next_back()
            && run.end.min(tasks.end) > first.max(tasks.start)
        {
            self.runs.remove(&first);
            if tasks.end < run.end {
                self.runs.insert(tasks.end, run);
            }
            if first < tasks.start {
                self.runs.insert(first, Suspect { end: tasks.start, ..run });
            }
        }
    }

    pub(super) fn defer(&mut self, tasks: Range<u64>) {
        self.deferred.push_back(tasks);
    }

    #[inline]
    pub(super) fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    pub(super) fn next_deferred(&mut self) -> Option<Range<u64>> {
        self.deferred.pop_front()
    }
}
