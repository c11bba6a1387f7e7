//! Turns a question's description of nodes into the kernel's distributions of completion time.

use gridsched_kernel::replica::{Node, Sample};

use super::question::Question;
use super::values::Rate;
use crate::base::formats::log::ReadOptions;
use crate::base::formats::samples;
use crate::base::formats::units::Seconds;
use crate::{Diagnostic, Files};

/// The longest list of chances. Lists of rates or times must be shorter, since each answer
/// integrates over all their entries.
const MAX_CHANCES: usize = 10_000;
const MAX_NODES: usize = 256;
/// The repair rate of a node that is replaced at once.
const INSTANT_REPAIR: f64 = 1e100;

/// What is known of a copy. Lists are in the question's order.
pub(super) enum Supply {
    Chances(Vec<f64>),
    /// Each with its mean run time.
    Nodes(Vec<(f64, Node)>),
    /// With notes on how they were read.
    Runs(Vec<Sample>, Vec<String>),
}

impl Supply {
    pub(super) fn of(question: &Question, files: &dyn Files) -> Result<Self, Diagnostic> {
        let sources = [
            ("--p", question.p.len()),
            ("--samples", question.samples.iter().len()),
            ("--rate", question.rate.len()),
            ("--mean-time", question.mean_time.len()),
            ("--fixed-time", question.fixed_time.len()),
        ];
        let mut given = sources.into_iter().filter(|&(_, values)| values > 0);
        let Some((source, values)) = given.next() else {
            return Err(Diagnostic::new("nothing is known of how long a copy takes")
                .help("give --p, --samples, --rate, --mean-time or --fixed-time"));
        };
        if let Some((other, _)) = given.next() {
            return Err(either(source, other));
        }
        let most = if question.p.is_empty() { MAX_NODES } else { MAX_CHANCES };
        if values > most {
            let message = format!("{source} lists {values} nodes, and the limit is {most}");
            return Err(Diagnostic::new(message).help("list a sample of them, and add --pool"));
        }
        if question.samples.is_none() && (question.column.is_some() || question.unit.is_some()) {
            return Err(Diagnostic::new("--column and --unit describe a file of measured runs")
                .help("give --samples, or remove them"));
        }
        if question.p.is_empty() && question.samples.is_none() {
            return nodes(question, source).map(Self::Nodes);
        }

        let unused = [
            ("--failure-rate", question.failure_rate.is_some()),
            ("--repair-rate", question.repair_rate.is_some()),
            ("--mtbf", question.mtbf.is_some()),
            ("--mttr", question.mttr.is_some()),
            ("--restart", question.restart),
            ("--stationary", question.stationary),
            ("--simple", question.simple),
            ("--deadline", question.deadline.is_some() && question.samples.is_none()),
        ];
        if let Some((option, _)) = unused.iter().find(|(_, is_given)| *is_given) {
            return Err(Diagnostic::new(format!("{option} has no effect beside {source}")).help(
                "remove it, or describe the nodes with --rate, --mean-time or --fixed-time",
            ));
        }
        Ok(match &question.samples {
            Some(path) => {
                let (runs, notes) = runs(path, &question.column, &question.unit, files)?;
                Self::Runs(runs, notes)
            }
            None => Self::Chances(question.p.iter().map(|p| p.0).collect()),
        })
    }
}

/// The measured runs in a file, and notes on how they were read.
pub(super) fn runs(
    path: &str,
    column: &Option<String>,
    unit: &Option<String>,
    files: &dyn Files,
) -> Result<(Vec<Sample>, Vec<String>), Diagnostic> {
    let unreadable = |cause| Diagnostic::new(format!("cannot read {path}: {cause}"));
    let options = ReadOptions { column: column.clone(), unit: unit.clone() };
    samples::read_with(&files.read(path).map_err(unreadable)?, &options)
}

pub(super) fn either(one: &str, other: &str) -> Diagnostic {
    Diagnostic::new(format!("{one} and {other} exclude each other")).help("keep one of them")
}

/// Keeps a time or a rate, and so its inverse, within what the kernel takes.
fn positive(option: &str, value: f64) -> Result<f64, Diagnostic> {
    if value >= 1e-30 {
        return Ok(value);
    }
    Err(Diagnostic::new(format!("{option} must be positive, at least 1e-30")))
}

fn rate_or_mean(
    [rate_option, mean_option]: [&str; 2],
    rate: Option<Rate>,
    mean: Option<Seconds>,
) -> Result<Option<f64>, Diagnostic> {
    match (rate, mean) {
        (Some(_), Some(_)) => Err(either(rate_option, mean_option)),
        (Some(Rate(rate)), None) => positive(rate_option, rate).map(Some),
        (None, Some(Seconds(mean))) => positive(mean_option, mean).map(|mean| Some(1.0 / mean)),
        (None, None) => Ok(None),
    }
}

/// The failure and repair rates.
fn outages(question: &Question) -> Result<(f64, f64), Diagnostic> {
    let repair = rate_or_mean(["--repair-rate", "--mttr"], question.repair_rate, question.mttr)?;
    if question.failure_rate == Some(Rate(0.0)) && question.mtbf.is_none() {
        return Ok((0.0, 1.0));
    }
    let failure = rate_or_mean(["--failure-rate", "--mtbf"], question.failure_rate, question.mtbf)?;
    match (failure, repair) {
        (Some(failure), Some(repair)) => Ok((failure, repair)),
        (Some(failure), None) if question.restart => Ok((failure, INSTANT_REPAIR)),
        (None, None) if question.restart => {
            Err(Diagnostic::new("--restart has no effect, as nothing says when nodes fail")
                .help("add --mtbf or --failure-rate"))
        }
        (None, None) => Ok((0.0, 1.0)),
        (Some(_), None) => Err(Diagnostic::new("nodes fail, but nothing says when they return")
            .help("add --mttr or --repair-rate, or --restart if a failure loses the work")),
        (None, Some(_)) => Err(Diagnostic::new("nodes return, but nothing says when they fail")
            .help("add --mtbf or --failure-rate")),
    }
}

fn nodes(question: &Question, source: &str) -> Result<Vec<(f64, Node)>, Diagnostic> {
    let (failure_rate, repair_rate) = outages(question)?;
    let is_fixed = !question.fixed_time.is_empty();
    if question.simple && (is_fixed || question.stationary) {
        return Err(either("--simple", if is_fixed { source } else { "--stationary" }));
    }
    let times = question.mean_time.iter().chain(&question.fixed_time);
    let rates = question.rate.iter().map(|rate| positive(source, rate.0).map(f64::recip));
    let times = rates.chain(times.map(|time| positive(source, time.0)));
    let times = times.collect::<Result<Vec<_>, _>>()?;
    if is_fixed && failure_rate * times.iter().sum::<f64>() > Node::MAX_OUTAGES {
        return Err(Diagnostic::new("these runs meet over a million outages in all")
            .help("check the units of --fixed-time and of the failures"));
    }
    let node = |time: f64| {
        let node = match (is_fixed, question.simple) {
            (true, _) => Node::fixed_work(time),
            (false, true) => Node::simple(1.0 / time),
            (false, false) => Node::memoryless(1.0 / time),
        };
        let node = node?.with_outages(failure_rate, repair_rate)?;
        let node = if question.restart { node.with_restart() } else { node };
        Ok((time, if question.stationary { node.with_stationary_start() } else { node }))
    };
    times
        .into_iter()
        .map(node)
        .collect::<Result<_, gridsched_kernel::Error>>()
        .map_err(Diagnostic::new)
}
