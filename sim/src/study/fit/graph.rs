//! The dependencies of logs that do not state them, written as a DOT graph.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use super::statistics::{count, mean};
use super::timeline::{start_s, sure_end_s};
use crate::base::formats::log::{Entry, Format, Log};
use crate::base::sort::SharedSort;
use crate::{Diagnostic, Source, Workflow};

/// The most edges that stand for one process waiting for all of another. Beyond that, a task of
/// no work joins the two.
const MAX_BARRIER_EDGES: usize = 10_000;

/// Whether a log's tasks depend on each other or differ in their cores, so that they cannot be
/// handed out in chunks.
pub(super) fn is_workflow(log: &Log) -> bool {
    let cores = |entry: &Entry| entry.cores.unwrap_or(1);
    log.format == Format::WfCommons
        || log.entries.iter().any(|entry| cores(entry) != cores(&log.entries[0]))
        || log.format == Format::Nextflow && log.types.list.len() > 1
}

struct Dot(String);

impl Dot {
    fn new() -> Self {
        Self("digraph {\n".to_owned())
    }

    fn task(&mut self, number: usize, label: &str, seconds: f64, cores: Option<u32>) {
        let label = label.replace(['"', '\\'], "'").replace(char::is_control, " ");
        let cores = cores.map_or(String::new(), |cores| format!(", cores={cores}"));
        _ = writeln!(self.0, "t{number} [label=\"{label}\", size={seconds}{cores}]");
    }

    fn edge(&mut self, from: usize, to: usize) {
        _ = writeln!(self.0, "t{from} -> t{to} [size=0]");
    }

    fn finish(self) -> String {
        self.0 + "}\n"
    }
}

/// The log's tasks. A Nextflow trace gets the dependencies that its times and tags suggest.
pub(super) fn from_log(log: &mut Log) -> String {
    let mut dot = Dot::new();
    for (number, entry) in log.entries.iter().enumerate() {
        dot.task(number, &entry.task, entry.seconds, entry.cores);
    }
    if log.format != Format::Nextflow || log.has_no_dates() {
        log.remark("it shows no dependencies, so the tasks count as independent");
        return dot.finish();
    }
    log.remark(
        "a trace has no dependencies, so a task is taken to wait for the last one with its tag that \
         had ended, or else for all of the last process that had",
    );
    let entries = &log.entries;
    let ready_s = |entry: &Entry| entry.submit_s.unwrap_or(start_s(entry));
    // Both tests are needed for tasks of no length, which could otherwise wait for each other.
    let precedes = |a: &Entry, b: &Entry| sure_end_s(a) <= ready_s(b) && start_s(a) < start_s(b);
    let mut by_end: Vec<_> = (0..entries.len()).collect();
    by_end.order_by(|&a, &b| sure_end_s(&entries[a]).total_cmp(&sure_end_s(&entries[b])));
    fn tag(entry: &Entry) -> Option<&str> {
        entry.task.split_once(" (").map(|(_, tag)| tag)
    }
    let (mut tagged, mut processes) =
        (HashMap::<_, Vec<_>>::new(), vec![vec![]; log.types.list.len()]);
    for &number in &by_end {
        let entry = &entries[number];
        tag(entry).into_iter().for_each(|tag| tagged.entry(tag).or_default().push(number));
        entry.kind.into_iter().for_each(|kind| processes[kind as usize].push(number));
    }
    processes.retain(|members| !members.is_empty());
    let last = |members: &[usize]| &entries[members[members.len() - 1]];
    processes.order_by(|a, b| sure_end_s(last(a)).total_cmp(&sure_end_s(last(b))));

    let mut next_number = entries.len();
    for members in &processes {
        let mut unmatched = Vec::new();
        for &number in members {
            let entry = &entries[number];
            let same = tag(entry).map_or(&[][..], |tag| &tagged[tag]);
            let ended =
                same.partition_point(|&other| sure_end_s(&entries[other]) <= ready_s(entry));
            match same[..ended].iter().rfind(|&&other| precedes(&entries[other], entry)) {
                Some(&parent) => dot.edge(parent, number),
                None => unmatched.push(number),
            }
        }
        let is_before = |earlier: &&Vec<usize>| {
            let latest_start_s =
                earlier.iter().map(|&it| start_s(&entries[it])).fold(0.0, f64::max);
            unmatched
                .iter()
                .map(|&it| &entries[it])
                .all(|entry| precedes(last(earlier), entry) && latest_start_s < start_s(entry))
        };
        let Some(mut parents) = processes.iter().rfind(is_before).cloned() else { continue };
        if parents.len() * unmatched.len() > MAX_BARRIER_EDGES {
            dot.task(next_number, "join", 0.0, None);
            parents.drain(..).for_each(|parent| dot.edge(parent, next_number));
            parents.push(next_number);
            next_number += 1;
        }
        for &parent in &parents {
            unmatched.iter().for_each(|&child| dot.edge(parent, child));
        }
    }
    dot.finish()
}

/// The words of a path or a wildcard's value.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The jobs of `snakemake --dag`, each with the time of the benchmark whose path names its rule and
/// the most of its wildcards.
pub(super) fn from_dag(log: &mut Log, dag: &Source) -> Result<String, Diagnostic> {
    let graph = Workflow::read(dag)?;
    let jobs = graph.ids.len();
    // A label shows only the wildcards that its job is the first to have.
    let own = |job: usize| {
        let wildcards = graph.name(job).strip_prefix(&graph.types[job]).unwrap_or_default();
        let values = wildcards.split_whitespace().filter(|word| !word.ends_with(':'));
        values.flat_map(words).collect::<BTreeSet<_>>()
    };
    let mut wildcards: Vec<_> = (0..jobs).map(own).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for edge in &graph.edges {
            let (from, to) = (edge.from as usize, edge.to as usize);
            let new: Vec<_> = wildcards[from].difference(&wildcards[to]).copied().collect();
            has_grown |= !new.is_empty();
            wildcards[to].extend(new);
        }
    }

    let paths: Vec<BTreeSet<_>> = log.entries.iter().map(|it| words(&it.task).collect()).collect();
    let rules: BTreeSet<&str> = graph.types.iter().map(String::as_str).collect();
    let mut of_rule = HashMap::<&str, Vec<usize>>::new();
    for (number, entry) in log.entries.iter().enumerate() {
        let stated = entry.kind.and_then(|kind| rules.get(&*log.types.list[kind as usize]));
        let named =
            rules.iter().filter(|rule| words(rule).all(|word| paths[number].contains(word)));
        if let Some(rule) = stated.or_else(|| named.max_by_key(|rule| rule.len())) {
            of_rule.entry(rule).or_default().push(number);
        }
    }
    if of_rule.is_empty() {
        let message = format!("no benchmark in {} names a rule of {}", log.name, dag.name());
        let help = "put each rule's name in its benchmark's path, or run with --benchmark-extended";
        return Err(Diagnostic::new(message).help(help));
    }

    let (mut dot, mut used) = (Dot::new(), BTreeSet::new());
    let (mut unmeasured, mut averaged) = (BTreeSet::new(), 0);
    for (job, wildcards) in wildcards.iter().enumerate() {
        let candidates = of_rule.get(&*graph.types[job]).map_or(&[][..], Vec::as_slice);
        let score = |&number: &usize| {
            let shared = paths[number].iter().filter(|word| wildcards.contains(*word)).count();
            (shared, usize::MAX - paths[number].len())
        };
        let best = candidates.iter().map(score).max();
        let matches: Vec<_> = candidates.iter().filter(|it| Some(score(it)) == best).collect();
        match matches.len() {
            0 => _ = unmeasured.insert(&*graph.types[job]),
            1 => {}
            _ => averaged += 1,
        }
        used.extend(matches.iter().copied());
        let entries = || matches.iter().map(|&&number| &log.entries[number]);
        let seconds = mean(entries().map(|entry| entry.seconds)).unwrap_or(0.0);
        dot.task(job, graph.name(job), seconds, entries().find_map(|entry| entry.cores));
    }
    graph.edges.iter().for_each(|edge| dot.edge(edge.from as usize, edge.to as usize));
    let unused = log.entries.len() - BTreeSet::<&usize>::len(&used);
    log.leave_out(unused, "that match no job of the DAG");
    if !unmeasured.is_empty() {
        let rules = Vec::from_iter(unmeasured).join("`, `");
        log.remark(format!("rules with no benchmark take no time: `{rules}`"));
    }
    if averaged > 0 {
        let jobs = count(averaged, "job");
        log.remark(format!("for {jobs} several benchmarks match, and their mean is taken"));
    }
    if log.entries.iter().all(|entry| entry.cores.is_none()) {
        log.remark("each job takes one core; --benchmark-extended would record its threads");
    }
    Ok(dot.finish())
}
