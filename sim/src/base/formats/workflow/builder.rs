//! What all readers share: ids, the data on edges, and the check for cycles.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::fmt;

use gridsched_kernel::Error;
use gridsched_kernel::dag::{Edge, Graph};

use super::{MAX_EDGES, Workflow};
use crate::base::diagnostic::suggest;
use crate::base::formats::units::{Bytes, Work};
use crate::{Diagnostic, Source};

/// How many tasks of a cycle an error lists.
const LISTED: usize = 40;

/// Collects a workflow. Names that are slices of the source's text give errors their place.
pub(crate) struct Builder<'s> {
    source: &'s Source,
    ids: Vec<&'s str>,
    numbers: HashMap<&'s str, u32>,
    work: Vec<Option<f64>>,
    edges: Vec<Edge>,
    files: HashMap<Cow<'s, str>, u32>,
    /// Pairs of a task and a file.
    reads: Vec<(u32, u32)>,
    writes: Vec<((u32, u32), Option<f64>)>,
    /// Each kind of warning, its first example, and its count.
    warnings: Vec<(&'static str, String, usize)>,
}

impl<'s> Builder<'s> {
    pub(crate) fn new(source: &'s Source) -> Self {
        let (ids, work, edges, reads, writes, warnings) = Default::default();
        let (numbers, files) = (HashMap::new(), HashMap::new());
        Self { source, ids, numbers, work, edges, files, reads, writes, warnings }
    }

    /// A fault at `part`. Text that had escapes is a copy, and then only the file is named.
    pub(crate) fn error(&self, part: &str, message: impl fmt::Display) -> Diagnostic {
        if self.source.text().as_bytes().as_ptr_range().contains(&part.as_ptr()) {
            self.source.error_in(part, message)
        } else {
            Diagnostic::new(format!("{}: {message}", self.source.name()))
        }
    }

    pub(crate) fn warn(&mut self, kind: &'static str, example: &str) {
        match self.warnings.iter_mut().find(|warning| warning.0 == kind) {
            Some(warning) => warning.2 += 1,
            None => self.warnings.push((kind, example.to_owned(), 1)),
        }
    }

    pub(crate) fn add_task(&mut self, id: &'s str) -> Result<u32, Diagnostic> {
        let task = self.ids.len() as u32;
        if self.numbers.insert(id, task).is_some() {
            return Err(self.repeated(id));
        }
        self.ids.push(id);
        self.work.push(None);
        Ok(task)
    }

    fn repeated(&self, id: &str) -> Diagnostic {
        self.error(id, format!("the task id `{id}` is repeated"))
            .help("give each task one entry and an id of its own")
    }

    /// Sets the work of `task`, which the file calls `id` at this place.
    pub(crate) fn set_work(&mut self, task: u32, id: &str, work: f64) -> Result<(), Diagnostic> {
        let fault = |cause| self.error(id, format!("task `{id}`: {cause}")).split_help();
        let Work(work) = work.try_into().map_err(fault)?;
        self.work[task as usize].replace(work).map_or(Ok(()), |_| Err(self.repeated(id)))
    }

    pub(super) fn find(&self, id: &str) -> Option<u32> {
        self.numbers.get(id).copied()
    }

    /// The task called `id`, which the file names as a `role`.
    pub(crate) fn known(&self, id: &str, role: &str) -> Result<u32, Diagnostic> {
        self.find(id).ok_or_else(|| {
            self.error(id, format!("unknown {role} `{id}`: no task has this id"))
                .help(suggest(id, self.ids.iter().copied()))
        })
    }

    pub(super) fn number(&self, text: &str) -> Result<f64, Diagnostic> {
        text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
            self.error(text, format!("`{text}` is not a number"))
                .help("write it like 12, 0.5 or 5.8e+11")
        })
    }

    pub(super) fn checked_size(&self, at: &str, bytes: f64) -> Result<f64, Diagnostic> {
        let fault = |cause| self.error(at, format!("`{at}`: {cause}")).split_help();
        Bytes::try_from(bytes).map(|Bytes(bytes)| bytes).map_err(fault)
    }

    /// Adds a dependency. The bytes of edges between the same two tasks add up.
    pub(crate) fn add_edge(&mut self, from: u32, to: u32, bytes: f64) -> Result<(), Diagnostic> {
        if self.edges.len() == MAX_EDGES {
            let message = format!("the workflow has more than {MAX_EDGES} edges");
            return Err(self.error(self.ids[to as usize], message).help("split it"));
        }
        self.edges.push(Edge { from, to, bytes });
        Ok(())
    }

    fn file(&mut self, name: Cow<'s, str>) -> u32 {
        let next = self.files.len() as u32;
        *self.files.entry(name).or_insert(next)
    }

    pub(super) fn add_read(&mut self, task: u32, file: Cow<'s, str>) {
        let file = self.file(file);
        self.reads.push((task, file));
    }

    pub(super) fn add_write(&mut self, task: u32, file: Cow<'s, str>, bytes: Option<f64>) {
        let file = self.file(file);
        self.writes.push(((task, file), bytes));
    }

    pub(crate) fn finish(mut self) -> Result<Workflow, Diagnostic> {
        self.edges.sort_by_key(|edge| (edge.to, edge.from));
        self.edges.dedup_by(|next, kept| {
            let is_same = (next.from, next.to) == (kept.from, kept.to);
            kept.bytes += if is_same { next.bytes } else { 0.0 };
            is_same
        });
        self.weigh_edges();
        let mut index = vec![0; Graph::index_len(self.ids.len(), self.edges.len())];
        match Graph::new(self.ids.len(), &self.edges, &mut index) {
            Ok(_) => {}
            Err(Error::Cycle { task }) => return Err(self.cycle_through(task)),
            Err(other) => return Err(self.error("", other)),
        }

        let name = self.source.name();
        let describe = |kind: &str, example: &str, count: usize| match count {
            1 => format!("{name}: {kind}: `{example}`"),
            _ => format!("{name}: {kind}: `{example}` and {} more", count - 1),
        };
        let missing = self.work.iter().filter(|work| work.is_none()).count();
        let assumed = if missing == self.ids.len() { 1.0 } else { 0.0 };
        let unmeasured = self.work.iter().position(Option::is_none).map(|task| {
            describe(&format!("tasks with no run time count as {assumed}"), self.ids[task], missing)
        });
        Ok(Workflow {
            ids: self.ids.iter().map(|&id| id.to_owned()).collect(),
            work: self.work.iter().map(|work| work.unwrap_or(assumed)).collect(),
            warnings: self.warnings.iter().map(|w| describe(w.0, &w.1, w.2)).collect(),
            edges: self.edges,
            is_in_flops: false,
            unmeasured,
        })
    }

    /// Adds to each edge the files that its parent writes and its child reads.
    fn weigh_edges(&mut self) {
        let (mut reads, mut writes) =
            (std::mem::take(&mut self.reads), std::mem::take(&mut self.writes));
        reads.sort_unstable();
        writes.sort_by_key(|write| write.0);
        reads.dedup();
        writes.dedup_by_key(|write| write.0);
        for place in 0..self.edges.len() {
            let Edge { from, to, .. } = self.edges[place];
            let read =
                &reads[reads.partition_point(|r| r.0 < to)..reads.partition_point(|r| r.0 <= to)];
            let written = &writes[writes.partition_point(|w| w.0.0 < from)
                ..writes.partition_point(|w| w.0.0 <= from)];
            // Going through the shorter list keeps wide forks and joins linear.
            let shared: Vec<_> = if read.len() < written.len() {
                let find = |r: &(u32, u32)| written.binary_search_by_key(&r.1, |w| w.0.1).ok();
                read.iter().filter_map(find).map(|found| written[found].1).collect()
            } else {
                written
                    .iter()
                    .filter(|w| read.binary_search(&(to, w.0.1)).is_ok())
                    .map(|w| w.1)
                    .collect()
            };
            if shared.contains(&None) {
                self.warn(
                    "files with no size count as empty, in the output of",
                    self.ids[from as usize],
                );
            }
            self.edges[place].bytes += shared.iter().flatten().sum::<f64>();
        }
    }

    /// Lists the shortest cycle through `start`, by searching up from it.
    fn cycle_through(&self, start: u32) -> Diagnostic {
        let mut child_of = vec![None; self.ids.len()];
        let mut queue = VecDeque::from([start]);
        while let Some(task) = queue.pop_front() {
            let inputs = &self.edges[self.edges.partition_point(|edge| edge.to < task)..];
            for edge in inputs.iter().take_while(|edge| edge.to == task) {
                if child_of[edge.from as usize].is_none() {
                    child_of[edge.from as usize] = Some(task);
                    queue.push_back(edge.from);
                }
            }
        }
        let next = |&task: &u32| child_of[task as usize].filter(|&child| child != start);
        let mut cycle: Vec<_> =
            std::iter::successors(Some(start), next).map(|task| self.ids[task as usize]).collect();
        let (first, more) = (cycle[0], format!("({} more)", cycle.len().saturating_sub(LISTED)));
        if cycle.len() > LISTED {
            cycle.splice(LISTED.., [more.as_str()]);
        }
        self.error(first, format!("the tasks form a cycle: {} -> {first}", cycle.join(" -> ")))
            .help("remove one of these dependencies")
    }
}
