//! Advice on a scenario: its own policies, and a few more that suit its kind.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::trial::{Subject, Trial, chunk_sizes};
use super::{Advice, Alternative, Question, Study, breakdown};
use crate::model::workflow::WAIT_HEADLINE;
use crate::study::progress::Progress;
use crate::study::statistics::{mean, short, time};
use crate::study::sweep::Axis;
use crate::{Diagnostic, Files, Scenario, Source};

/// The fewest runs for which an interval is given, if runs differ at all.
const LEAST_RUNS: usize = 20;
/// An added policy is tried only if one run takes at most this many requests or tasks.
const MOST_REQUESTS: usize = 200_000;
/// How many of the added policies that do best in one run are given all runs.
const FINALISTS: usize = 3;

/// Reads a scenario's files from beside it, and keeps them for other threads.
struct Beside<'f> {
    files: &'f dyn Files,
    folder: &'f str,
    kept: RefCell<BTreeMap<String, String>>,
}

impl Files for Beside<'_> {
    fn read(&self, path: &str) -> io::Result<Source> {
        let is_absolute = path == "-" || std::path::Path::new(path).has_root();
        let source =
            self.files.read(&format!("{}{path}", if is_absolute { "" } else { self.folder }))?;
        self.kept.borrow_mut().insert(path.to_owned(), source.text().to_owned());
        Ok(source)
    }
}

pub(super) fn study(
    question: &Question,
    source: Source,
    files: &dyn Files,
    progress: &Progress,
) -> Result<Study, Diagnostic> {
    let for_logs = [
        ("a second file", !question.more_logs.is_empty()),
        ("--workers", question.workers.is_some()),
        ("--dag", question.dag.is_some()),
        ("--column", question.column.is_some()),
        ("--unit", question.unit.is_some()),
    ];
    if let Some((option, _)) = for_logs.iter().find(|(_, is_given)| *is_given) {
        let message = format!("{option} is for logs, and {} is a scenario", source.name());
        return Err(Diagnostic::new(message).help("change its keys with --set"));
    }
    let folder = &question.input[..question.input.rfind(['/', '\\']).map_or(0, |slash| slash + 1)];
    let beside = Beside { files, folder, kept: RefCell::default() };
    let scenario = Scenario::load(&source, &question.set, &beside)?;
    let axes = question.axes().filter_map(|text| text.parse::<Axis>().ok());
    for Axis { key, values } in axes.filter(|axis| axis.key.ends_with("file")) {
        for value in values {
            Scenario::load(
                &source,
                &[&question.set[..], &[format!("{key}={value}")]].concat(),
                &beside,
            )?;
        }
    }
    compare(
        question,
        &scenario,
        Subject::Scenario { source, files: beside.kept.into_inner() },
        progress,
    )
}

/// Compares the policies of `scenario`, which is `subject` with the changes that are asked for.
pub(super) fn compare(
    question: &Question,
    scenario: &Scenario,
    subject: Subject,
    progress: &Progress,
) -> Result<Study, Diagnostic> {
    let subject = Arc::new(subject);
    let trials_of = |scenario: &Scenario, overrides: &[String]| {
        let trials = scenario.policies.iter().enumerate().map(|(policy, choice)| Trial {
            alternative: Alternative {
                policy: choice.name.clone(),
                params: choice.params.clone(),
                setting: choice.label.clone(),
                ..Alternative::default()
            },
            subject: Arc::clone(&subject),
            overrides: overrides.to_vec(),
            policy,
        });
        trials.collect::<Vec<_>>()
    };
    let mut trials = trials_of(scenario, &question.set);
    let metric = match scenario.kind() {
        "load-sharing" => "makespan_s",
        _ => scenario.headline(),
    };
    let mut first = trials[0].values(metric, 0..scenario.runs.max(3), progress)?;
    if first.iter().any(|value| *value != first[0]) {
        first.extend(trials[0].values(metric, first.len()..LEAST_RUNS, progress)?);
    }

    let once = trials[0].with("runs=1".to_owned()).load()?.run(&|_, _| {});
    let count = |name| once.results[0].mean(name).unwrap_or(0.0) as usize;
    let tasks = count("tasks_done") + count("tasks_unfinished");
    let mut added = Vec::new();
    let is_queue = metric == WAIT_HEADLINE;
    for entry in more_policies(
        if is_queue { "queue" } else { scenario.kind() },
        tasks,
        trials[0].nodes().unwrap_or(1),
    ) {
        let other = trials[0].with(format!("policies=[{entry}]"));
        // The scenario may have keys that rule a policy out.
        added.extend(other.load().iter().flat_map(|it| trials_of(it, &other.overrides)));
    }
    let is_same = |a: &Alternative, b: &Alternative| {
        (&a.policy, &a.params) == (&b.policy, &b.params) || a.setting == b.setting
    };
    added.retain(|new| !trials.iter().any(|own| is_same(&own.alternative, &new.alternative)));
    let screened = progress.each(&added, |trial| Ok(trial.values(metric, 0..1, progress)?[0]))?;
    let mut added: Vec<_> = screened.into_iter().zip(added).filter(|it| it.0.is_some()).collect();
    added.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("metrics are finite"));
    let own = trials.len();
    trials.extend(added.into_iter().take(FINALISTS).map(|(_, trial)| trial));

    let mut all = vec![first];
    for trial in &trials[1..] {
        all.push(trial.values(metric, 0..all[0].len(), progress)?);
    }
    let measured =
        |(trial, values): (&Trial, &Vec<_>)| trial.alternative.clone().measured(values, &all[0]);
    let mut advice = Advice::new(metric, trials.iter().zip(&all).map(measured).collect(), 1e-9);
    advice.warnings = once.warnings;
    if is_queue {
        for trial in &trials {
            let figures =
                trial.figures([metric, "bounded_slowdown"], 0..scenario.runs, progress)?;
            let means = [0, 1].map(|it| {
                figures.iter().map(|run| run[it]).collect::<Option<Vec<_>>>().and_then(mean)
            });
            if let [Some(wait_s), Some(slowdown)] = means {
                advice.sentences.push(format!(
                    "Under `{}` the mean wait is {}, and the mean bounded slowdown is {}.",
                    trial.alternative.setting,
                    time(wait_s),
                    short(slowdown)
                ));
            }
        }
    } else if scenario.kind() == "load-sharing" || scenario.kind() == "workflow" {
        let waiting = "waiting for work or data";
        advice.time_spent =
            scenario.trace(0).map(|it| breakdown::of_trace(&it, waiting)).unwrap_or_default();
    }
    let first = format!("`{}`", trials[0].alternative.setting);
    if !advice.time_spent.is_empty() {
        let whole = format!("the cores' time under {first}");
        advice.sentences.push(breakdown::sentence(&whole, &advice.time_spent));
    }
    advice.verdict = advice.recommend(&first);
    advice.sentences.push(advice.verdict.clone());
    let best =
        trials.iter().position(|it| it.alternative.setting == advice.best.setting).unwrap_or(0);
    let is_close = |&(other, values): &(usize, &Vec<_>)| {
        let against = Alternative::default().measured(&all[best], values);
        other != best && against.gain_range.is_some_and(|[low, _]| low <= 1e-9)
    };
    let close = all.iter().enumerate().filter(is_close).take(5);
    let close: Vec<_> =
        close.map(|(other, _)| trials[other].alternative.setting.as_str()).collect();
    if !close.is_empty() {
        advice.sentences.push(format!("It is not clearly better than `{}`.", close.join("`, `")));
    }
    // A deadline chooses among the scenario's own policies and the best one.
    let chosen = trials.remove(best);
    trials.truncate(own - usize::from(best < own));
    trials.insert(0, chosen);
    Ok(Study { advice, trials })
}

/// Entries for `policies` that are worth trying beside a scenario's own.
fn more_policies(kind: &str, tasks: usize, nodes: usize) -> Vec<String> {
    let named = |names: &[&str]| Vec::from_iter(names.iter().map(|name| format!("\"{name}\"")));
    match kind {
        "load-sharing" => {
            let sizes =
                chunk_sizes(tasks, nodes).into_iter().filter(|size| tasks / size <= MOST_REQUESTS);
            let fixed = sizes.map(|size| match size {
                1 => "\"ss\"".to_owned(),
                _ => {
                    format!("{{ name = \"css\", chunk = {size}, label = \"css, chunk = {size}\" }}")
                }
            });
            named(&["finish-time", "fac2", "gss", "static"]).into_iter().chain(fixed).collect()
        }
        "queue" => named(&["easy", "fcfs"]),
        "workflow" if tasks <= 1000 => named(&["best", "heft", "critical-path", "fcfs"]),
        "workflow" if tasks <= MOST_REQUESTS => named(&["critical-path", "fcfs"]),
        _ => Vec::new(),
    }
}
