//! What all readers share: ids, the data on edges, and the check for cycles.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;

use gridsched_kernel::Error;
use gridsched_kernel::dag::{Edge, Graph};
use rustc_hash::FxHashMap;

use super::files::FileUses;
use super::needs::TaskNeeds;
use super::{MAX_EDGES, Users, Workflow};
use crate::base::diagnostic::suggest;
use crate::base::formats::units::{Bytes, Work};
use crate::{Diagnostic, Source};

/// How many tasks of a cycle an error lists.
const LISTED: usize = 40;

/// Collects a workflow. Names that are slices of the source's text give errors their place.
pub(crate) struct Builder<'s> {
    source: &'s Source,
    ids: Vec<Cow<'s, str>>,
    numbers: FxHashMap<Cow<'s, str>, u32>,
    names: Vec<Option<String>>,
    types: Vec<Option<String>>,
    needs: Vec<TaskNeeds>,
    work: Vec<Option<f64>>,
    release_s: Vec<f64>,
    requested: Vec<Option<f64>>,
    users: Vec<Option<u32>>,
    user_names: Users,
    edges: Vec<Edge>,
    pub(super) files: FileUses<'s>,
    /// Whether a file with one producer gives an edge to each of its readers.
    pub(super) infers_edges: bool,
    /// Each kind of warning, its first example, and its count.
    warnings: Vec<(&'static str, String, usize)>,
}

impl<'s> Builder<'s> {
    pub(crate) fn new(source: &'s Source) -> Self {
        let (ids, numbers, names, types, needs, work, edges, files, warnings) = Default::default();
        let infers_edges = false;
        Self {
            source,
            ids,
            numbers,
            names,
            types,
            needs,
            work,
            release_s: Vec::new(),
            requested: Vec::new(),
            users: Vec::new(),
            user_names: Users::default(),
            edges,
            files,
            infers_edges,
            warnings,
        }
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

    pub(crate) fn add_task(&mut self, id: impl Into<Cow<'s, str>>) -> Result<u32, Diagnostic> {
        let (id, task) = (id.into(), self.ids.len() as u32);
        if self.numbers.insert(id.clone(), task).is_some() {
            return Err(self.repeated(&id));
        }
        self.ids.push(id);
        self.names.push(None);
        self.types.push(None);
        self.needs.push(TaskNeeds::default());
        self.work.push(None);
        self.release_s.push(0.0);
        self.requested.push(None);
        self.users.push(None);
        Ok(task)
    }

    pub(super) fn id(&self, task: u32) -> Cow<'s, str> {
        self.ids[task as usize].clone()
    }

    pub(super) fn set_name(&mut self, task: u32, name: String) {
        self.names[task as usize] = Some(name);
    }

    pub(crate) fn set_type(&mut self, task: u32, name: &str) {
        self.types[task as usize] = Some(name.to_owned());
    }

    pub(crate) fn set_release(&mut self, task: u32, seconds: f64) {
        self.release_s[task as usize] = seconds;
    }

    pub(crate) fn set_requested(&mut self, task: u32, work: f64) {
        self.requested[task as usize] = Some(work);
    }

    pub(crate) fn set_user(&mut self, task: u32, name: &str) {
        self.users[task as usize] = Some(self.user_names.number(name));
    }

    pub(crate) fn needs(&mut self, task: u32) -> &mut TaskNeeds {
        &mut self.needs[task as usize]
    }

    /// Sets the count that the file gives `at` some place. A part of a core takes a whole one.
    pub(super) fn set_cores(&mut self, task: u32, at: &str, cores: f64) -> Result<(), Diagnostic> {
        if !(0.0..=f64::from(u32::MAX)).contains(&cores) {
            let message = format!("task `{}` cannot need {cores} cores", self.id(task));
            return Err(self.error(at, message).help("give a count from 1 up"));
        }
        self.needs(task).cores = (cores.ceil() as u32).max(1);
        Ok(())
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
                .help(suggest(id, self.ids.iter().map(|id| &**id)))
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
            return Err(self.error(&self.ids[to as usize], message).help("split it"));
        }
        self.edges.push(Edge { from, to, bytes });
        Ok(())
    }

    pub(super) fn has_edges(&self) -> bool {
        !self.edges.is_empty()
    }

    pub(crate) fn finish(mut self) -> Result<Workflow, Diagnostic> {
        merge_parallel(&mut self.edges);
        match find_cycle(self.ids.len(), &self.edges) {
            Ok(None) => {}
            Ok(Some(task)) => return Err(self.cycle_through(task)),
            Err(other) => return Err(self.error("", other)),
        }
        self.files.index();
        self.add_implied_edges();
        self.weigh_edges();

        let name = self.source.name();
        let describe = |kind: &str, example: &str, count: usize| match count {
            1 => format!("{name}: {kind}: `{example}`"),
            _ => format!("{name}: {kind}: `{example}` and {} more", count - 1),
        };
        let missing = self.work.iter().filter(|work| work.is_none()).count();
        let assumed = if missing == self.ids.len() { 1.0 } else { 0.0 };
        let unmeasured = self.work.iter().position(Option::is_none).map(|task| {
            describe(
                &format!("tasks with no run time count as {assumed}"),
                &self.ids[task],
                missing,
            )
        });
        let traffic = self.files.traffic(self.ids.len());
        let or_stem =
            |(given, id): (Option<String>, &Cow<str>)| given.unwrap_or_else(|| stem(id).to_owned());
        Ok(Workflow {
            types: self.types.into_iter().zip(&self.ids).map(or_stem).collect(),
            ids: self.ids.into_iter().map(Cow::into_owned).collect(),
            names: self.names,
            work: self.work.iter().map(|work| work.unwrap_or(assumed)).collect(),
            needs: self.needs,
            release_s: self.release_s,
            requested: self.requested,
            users: self.users,
            user_names: self.user_names.into_names(),
            is_trace: false,
            input_bytes: traffic.inputs,
            output_bytes: traffic.outputs,
            read_bytes: traffic.read,
            written_bytes: traffic.written,
            recorded: None,
            warnings: self.warnings.iter().map(|w| describe(w.0, &w.1, w.2)).collect(),
            edges: self.edges,
            is_in_flops: false,
            unmeasured,
        })
    }

    /// Adds the edges that files imply, or warns of those that it leaves out.
    fn add_implied_edges(&mut self) {
        let has = |edges: &[Edge], it: &Edge| {
            edges.binary_search_by_key(&(it.to, it.from), |edge| (edge.to, edge.from)).is_ok()
        };
        let mut missing: Vec<_> =
            self.files.implied_edges().filter(|edge| !has(&self.edges, edge)).collect();
        merge_parallel(&mut missing);
        let mut warning =
            "files from a task that is not a declared parent are ignored, in the input of";
        if self.infers_edges && !missing.is_empty() {
            let mut all = [&self.edges[..], &missing].concat();
            merge_parallel(&mut all);
            if find_cycle(self.ids.len(), &all) == Ok(None) {
                (self.edges, missing) = (all, Vec::new());
            }
            warning =
                "the edges that files imply would form a cycle, and are ignored, such as into";
        }
        missing.iter().for_each(|edge| self.warn(warning, &self.id(edge.to)));
        let has_parents = |task| self.edges.binary_search_by_key(&task, |edge| edge.to).is_ok();
        let mut orphans: Vec<_> = self.files.ambiguous_readers().collect();
        orphans.dedup();
        orphans.retain(|&task| self.infers_edges && !has_parents(task));
        for task in orphans {
            self.warn(
                "files that several tasks write imply no edge, in the input of",
                &self.id(task),
            );
        }
    }

    /// Adds to each edge the files that its parent writes and its child reads.
    fn weigh_edges(&mut self) {
        for place in 0..self.edges.len() {
            let Edge { from, to, .. } = self.edges[place];
            let sizes = self.files.between(from, to);
            if sizes.contains(&None) {
                self.warn("files with no size count as empty, in the output of", &self.id(from));
            }
            self.edges[place].bytes += sizes.iter().flatten().sum::<f64>();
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
        let mut cycle: Vec<_> = std::iter::successors(Some(start), next)
            .map(|task| &*self.ids[task as usize])
            .collect();
        let (first, more) = (cycle[0], format!("({} more)", cycle.len().saturating_sub(LISTED)));
        if cycle.len() > LISTED {
            cycle.splice(LISTED.., [more.as_str()]);
        }
        self.error(first, format!("the tasks form a cycle: {} -> {first}", cycle.join(" -> ")))
            .help("remove one of these dependencies")
    }
}

/// Sorts by child and parent, and adds up the edges between the same two tasks.
fn merge_parallel(edges: &mut Vec<Edge>) {
    edges.sort_by_key(|edge| (edge.to, edge.from));
    edges.dedup_by(|next, kept| {
        let is_same = (next.from, next.to) == (kept.from, kept.to);
        kept.bytes += if is_same { next.bytes } else { 0.0 };
        is_same
    });
}

/// A task on a cycle, if there is one.
fn find_cycle(tasks: usize, edges: &[Edge]) -> Result<Option<u32>, Error> {
    match Graph::new(tasks, edges, &mut vec![0; Graph::index_len(tasks, edges.len())]) {
        Err(Error::Cycle { task }) => Ok(Some(task)),
        other => other.map(|_| None),
    }
}

/// A name without the number at its end, as the type of a task that states none.
pub(super) fn stem(name: &str) -> &str {
    let is_number = |c: char| c.is_ascii_digit() || "_-.# ".contains(c);
    let stem = name.trim_end_matches(is_number);
    let stem = stem.strip_suffix("_ID").filter(|_| stem.len() < name.len()).unwrap_or(stem);
    if stem.is_empty() { "task" } else { stem }
}
