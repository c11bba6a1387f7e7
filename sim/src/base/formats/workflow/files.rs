//! The files that tasks read and write, and the dependencies and transfers that follow.

use std::borrow::Cow;

use gridsched_kernel::dag::Edge;
use rustc_hash::FxHashMap;

/// One task's use of one file.
#[derive(Debug, Clone, Copy)]
struct Use {
    task: u32,
    file: u32,
    bytes: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Producer {
    None,
    One(u32),
    Several,
}

#[derive(Default)]
pub(super) struct FileUses<'s> {
    numbers: FxHashMap<Cow<'s, str>, u32>,
    reads: Vec<Use>,
    writes: Vec<Use>,
    /// By file, once indexed: who writes it, and its size according to the first who does.
    producers: Vec<(Producer, Option<f64>)>,
}

/// Bytes by task.
pub(super) struct Traffic {
    /// Of files that no other task writes.
    pub(super) inputs: Vec<f64>,
    /// Of files that no other task reads.
    pub(super) outputs: Vec<f64>,
    pub(super) read: Vec<f64>,
    pub(super) written: Vec<f64>,
}

impl<'s> FileUses<'s> {
    fn number(&mut self, name: Cow<'s, str>) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(name).or_insert(next)
    }

    pub(super) fn add_read(&mut self, task: u32, name: Cow<'s, str>, bytes: Option<f64>) {
        let file = self.number(name);
        self.reads.push(Use { task, file, bytes });
    }

    pub(super) fn add_write(&mut self, task: u32, name: Cow<'s, str>, bytes: Option<f64>) {
        let file = self.number(name);
        self.writes.push(Use { task, file, bytes });
    }

    /// Call it once all uses are in, and before any of the methods below.
    pub(super) fn index(&mut self) {
        for uses in [&mut self.reads, &mut self.writes] {
            uses.sort_by_key(|it| (it.task, it.file));
            uses.dedup_by_key(|it| (it.task, it.file));
        }
        self.producers = vec![(Producer::None, None); self.numbers.len()];
        for write in &self.writes {
            let (producer, bytes) = &mut self.producers[write.file as usize];
            let is_first = *producer == Producer::None;
            *producer = if is_first { Producer::One(write.task) } else { Producer::Several };
            *bytes = bytes.or(write.bytes);
        }
    }

    /// An empty edge to each reader of a file that exactly one other task writes.
    pub(super) fn implied_edges(&self) -> impl Iterator<Item = Edge> {
        self.reads.iter().filter_map(|read| match self.producers[read.file as usize].0 {
            Producer::One(from) if from != read.task => {
                Some(Edge { from, to: read.task, bytes: 0.0 })
            }
            _ => None,
        })
    }

    /// The tasks that read a file which several tasks write.
    pub(super) fn ambiguous_readers(&self) -> impl Iterator<Item = u32> {
        let is_ambiguous = |read: &&Use| self.producers[read.file as usize].0 == Producer::Several;
        self.reads.iter().filter(is_ambiguous).map(|read| read.task)
    }

    /// The size of each file that `from` writes and `to` reads.
    pub(super) fn between(&self, from: u32, to: u32) -> Vec<Option<f64>> {
        let (read, written) = (uses_of(&self.reads, to), uses_of(&self.writes, from));
        let find = |uses: &[Use], file| uses.binary_search_by_key(&file, |it| it.file).ok();
        // Going through the shorter list keeps wide forks and joins linear.
        if read.len() < written.len() {
            read.iter()
                .filter_map(|it| find(written, it.file))
                .map(|at| written[at].bytes)
                .collect()
        } else {
            written.iter().filter(|it| find(read, it.file).is_some()).map(|it| it.bytes).collect()
        }
    }

    pub(super) fn traffic(&self, tasks: usize) -> Traffic {
        let [mut inputs, mut outputs, mut read, mut written] = [(); 4].map(|()| vec![0.0; tasks]);
        let mut is_consumed = vec![false; self.producers.len()];
        for it in &self.reads {
            let (producer, produced_bytes) = self.producers[it.file as usize];
            if producer == Producer::None || producer == Producer::One(it.task) {
                inputs[it.task as usize] += it.bytes.unwrap_or(0.0);
                read[it.task as usize] += it.bytes.unwrap_or(0.0);
            } else {
                is_consumed[it.file as usize] = true;
                read[it.task as usize] += produced_bytes.unwrap_or(0.0);
            }
        }
        for it in &self.writes {
            written[it.task as usize] += it.bytes.unwrap_or(0.0);
            if !is_consumed[it.file as usize] {
                outputs[it.task as usize] += it.bytes.unwrap_or(0.0);
            }
        }
        Traffic { inputs, outputs, read, written }
    }
}

fn uses_of(uses: &[Use], task: u32) -> &[Use] {
    &uses[uses.partition_point(|it| it.task < task)..uses.partition_point(|it| it.task <= task)]
}
