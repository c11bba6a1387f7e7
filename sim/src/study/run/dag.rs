//! Joins a folder of Snakemake's benchmarks to the jobs that `snakemake --dag` prints.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::base::formats::log::{Entry, Log};
use crate::study::statistics::{count, mean};
use crate::{Diagnostic, Source, Workflow};

type Words<'t> = BTreeSet<&'t str>;

/// The words of a path, a rule's name or a wildcard's value.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// For each job, the words of its wildcard values. Snakemake labels a job only with the wildcards
/// that it introduces, so the rest are inherited, unless the job gathers several values of one.
fn wildcards(graph: &Workflow) -> Vec<Words<'_>> {
    let jobs = graph.ids.len();
    let own = |job: usize| {
        let label = graph.name(job).strip_prefix(&graph.types[job]).unwrap_or_default();
        let (mut values, mut key) = (BTreeMap::<_, Words>::new(), "");
        for word in label.split_whitespace() {
            match word.strip_suffix(':') {
                Some(name) => key = name,
                None => values.entry(key).or_default().extend(words(word)),
            }
        }
        values
    };
    let (mut children, mut unmet) = (vec![Vec::new(); jobs], vec![0; jobs]);
    for edge in &graph.edges {
        children[edge.from as usize].push(edge.to as usize);
        unmet[edge.to as usize] += 1;
    }
    let mut inherited = vec![BTreeMap::<&str, Option<Words>>::new(); jobs];
    let (mut ready, mut found) =
        (Vec::from_iter((0..jobs).filter(|&it| unmet[it] == 0)), vec![Words::new(); jobs]);
    while let Some(job) = ready.pop() {
        let agreed = std::mem::take(&mut inherited[job])
            .into_iter()
            .filter_map(|(key, it)| Some((key, it?)));
        let values: BTreeMap<_, _> = agreed.chain(own(job)).collect();
        for &child in &children[job] {
            for (key, value) in &values {
                inherited[child]
                    .entry(key)
                    .or_insert(Some(value.clone()))
                    .take_if(|it| it != value);
            }
            unmet[child] -= 1;
            ready.extend((unmet[child] == 0).then_some(child));
        }
        found[job] = values.into_values().flatten().collect();
    }
    found
}

/// The benchmarks of one rule.
#[derive(Default)]
struct Benchmarks<'t> {
    all: Vec<usize>,
    /// By the words of their paths that are wildcards of the rule's jobs.
    by_wildcards: HashMap<Words<'t>, Vec<usize>>,
    /// The words of any of those paths.
    words: Words<'t>,
}

/// The rule whose words appear in the path, in order. If several do, the one with the most words.
fn rule_of<'r>(path: &[&str], rules: &HashMap<Vec<&str>, &'r str>) -> Option<&'r str> {
    let runs = (1..=path.len().min(16)).rev().flat_map(|length| path.windows(length));
    runs.filter_map(|run| rules.get(run)).next().copied()
}

/// Makes the log's entries the jobs of `dag`, each with the time of the benchmark whose path names
/// its rule and its wildcards.
pub(super) fn join(log: &mut Log, dag: &Source) -> Result<(), Diagnostic> {
    let graph = Workflow::read(dag)?;
    let wildcards = wildcards(&graph);
    let mut values = HashMap::<&str, Words>::new();
    graph
        .types
        .iter()
        .zip(&wildcards)
        .for_each(|(rule, own)| values.entry(rule).or_default().extend(own));
    let rules: HashMap<Vec<_>, _> =
        graph.types.iter().map(|rule| (words(rule).collect(), &**rule)).collect();

    let (benchmarks, stated_rules) =
        (std::mem::take(&mut log.entries), std::mem::take(&mut log.types));
    let mut of_rule = HashMap::<&str, Benchmarks>::new();
    for (number, entry) in benchmarks.iter().enumerate() {
        let path: Vec<_> = words(&entry.task).collect();
        let stated =
            entry.kind.and_then(|kind| values.get_key_value(&*stated_rules.list[kind as usize]));
        let Some(rule) = stated.map(|(rule, _)| *rule).or_else(|| rule_of(&path, &rules)) else {
            continue;
        };
        let own: Words = path.into_iter().filter(|word| values[rule].contains(word)).collect();
        let found = of_rule.entry(rule).or_default();
        found.all.push(number);
        found.words.extend(&own);
        found.by_wildcards.entry(own).or_default().push(number);
    }
    if of_rule.is_empty() {
        let message = format!("no benchmark in {} names a rule of {}", log.name, dag.name());
        let help = "put each rule's name in its benchmark's path, or run with --benchmark-extended";
        return Err(Diagnostic::new(message).help(help));
    }

    let (mut is_used, mut unmeasured, mut averaged) =
        (vec![false; benchmarks.len()], BTreeSet::new(), 0);
    // Caches the mean time of each list of matches, keyed by the list's first benchmark and its
    // length.
    let mut means = HashMap::new();
    for (job, (rule, own)) in graph.types.iter().zip(&wildcards).enumerate() {
        let matches = of_rule.get(&**rule).map_or(&[][..], |found| {
            let named: Words =
                own.iter().copied().filter(|word| found.words.contains(word)).collect();
            found.by_wildcards.get(&named).unwrap_or(&found.all)
        });
        unmeasured.extend(matches.is_empty().then_some(&**rule));
        averaged += usize::from(matches.len() > 1);
        let seconds = *means.entry((matches.first(), matches.len())).or_insert_with(|| {
            matches.iter().for_each(|&number| is_used[number] = true);
            mean(matches.iter().map(|&number| benchmarks[number].seconds)).unwrap_or(0.0)
        });
        log.entries.push(Entry {
            task: graph.name(job).to_owned(),
            kind: log.types.number(rule),
            sequence: Some(job as u64),
            seconds,
            ..matches.first().map(|&number| benchmarks[number].clone()).unwrap_or_default()
        });
    }
    log.dependencies = Some(graph.edges.iter().map(|it| (it.from.into(), it.to.into())).collect());
    log.leave_out(
        is_used.iter().filter(|&&is_used| !is_used).count(),
        "that match no job of the DAG",
    );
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
    Ok(())
}
