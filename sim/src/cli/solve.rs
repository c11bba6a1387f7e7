//! `gridsched solve`.

use std::path::PathBuf;

use clap::Arg;

use super::{Failure, io};
pub(super) use crate::base::text::figure;
use crate::base::text::{as_asked, chance_against, percentage, time, unit_for};
use crate::study::solve::{self, Answer, Choice, HedgeAnswer, HedgeQuestion, Question};

/// Work out how many copies or spare subtasks meet a deadline
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gridsched solve replicas --p 0.5 --confidence 99%
  gridsched solve replicas --deadline 100s --mean-time 100s --mtbf 200s --mttr 50s
  gridsched solve replicas --deadline 15h --fixed-time 10h --mtbf 5h --restart
  gridsched solve m --n 10 --deadline 5s --samples runs.csv
  gridsched solve m --n 10 --m 20 --rate 1
  gridsched solve hedge --samples runs.csv --quantile p99 --extra-requests 5%
  gridsched solve hedge --samples runs.csv --delay 40ms")]
pub(super) struct Arguments {
    #[command(subcommand)]
    ask: Ask,
    /// Print one JSON document instead of a table
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Ask {
    /// How many copies of one task to start
    #[command(mut_args = |option| adapt(option, &["n", "m"]))]
    Replicas(Question),
    /// How many subtasks to start, if any N results will do
    #[command(mut_args = |option| adapt(option, &["replicas"]))]
    M(Question),
    /// After what delay to start more copies, and how many
    #[command(mut_args = |option| adapt(option, &[]))]
    Hedge(HedgeQuestion),
}

/// Hides the other question's options, and lets a negative number reach the check that explains it.
fn adapt(option: Arg, hidden: &[&str]) -> Arg {
    let (is_hidden, has_value) =
        (hidden.contains(&option.get_id().as_str()), option.get_action().takes_values());
    option.hide(is_hidden).allow_negative_numbers(has_value)
}

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    let files = io::Folder(PathBuf::new());
    let answer = match &arguments.ask {
        Ask::Replicas(question) => solve::replicas(question, &files)?,
        Ask::M(question) => solve::m(question, &files)?,
        Ask::Hedge(question) => {
            let answer = solve::hedge(question, &files)?;
            io::warn(&answer.notes);
            return if arguments.json {
                io::print_json(&answer)
            } else {
                io::print(hedges(&answer, question.limits_work()))
            };
        }
    };
    io::warn(&answer.notes);
    if arguments.json { io::print_json(&answer) } else { io::print(counts(&answer)) }
}

fn counts(answer: &Answer) -> String {
    let Answer { chosen, n, confidence, .. } = answer;
    let (heading, mut text) = match answer.replicas {
        Some(1) => ("copies", "With 1 copy, the task is done".to_owned()),
        Some(copies) => ("copies", format!("With {copies} copies, the task is done")),
        None if *n == 1 => ("subtasks", format!("With {} started, 1 is done", chosen.count)),
        None => ("subtasks", format!("Of {} subtasks, {n} are done", chosen.count)),
    };
    let when = answer.deadline_s.or(chosen.time_s);
    let (unit, length) = unit_for(when.unwrap_or(1.0));
    let when = when.map_or("in time".to_owned(), |seconds| format!("by {}", time(seconds)));
    text += &format!(" {when} with probability {}.\n", probability(chosen, *confidence));
    if let Some(nodes) = &answer.nodes {
        let nodes: Vec<_> = nodes.iter().map(usize::to_string).collect();
        text += &format!("Use these nodes, counted from 0: {}.\n", nodes.join(", "));
    }

    let (has_chances, has_times) =
        (answer.deadline_s.is_some() || chosen.mean_s.is_none(), chosen.mean_s.is_some());
    let mut header = vec![heading.to_owned(), "spare".to_owned()];
    header.extend(has_chances.then(|| "probability".to_owned()));
    if has_times {
        let sure_by = format!("{} done by ({unit})", as_asked(*confidence));
        header.extend([sure_by, format!("mean ({unit})"), format!("wasted (node {unit})")]);
    }
    let row = |choice: &Choice| {
        let share = choice.spare as f64 / (*n).max(1) as f64;
        let mut row = vec![
            marked(choice.count, choice.count == chosen.count),
            format!("{} (+{})", choice.spare, percentage(share)),
        ];
        row.extend(has_chances.then(|| probability(choice, *confidence)));
        let times = [choice.time_s, choice.mean_s, choice.wasted_s];
        row.extend(times.into_iter().filter(|_| has_times).map(|it| known(it, length)));
        row
    };
    text + "\n" + &io::table(header, answer.choices.iter().map(row)) + &list(&answer.assumptions)
}

fn hedges(answer: &HedgeAnswer, has_budget: bool) -> String {
    let HedgeAnswer { chosen, alone_s, .. } = answer;
    let (quantile, done_by) = (as_asked(answer.quantile), time(chosen.quantile_s));
    let text = match chosen.delay_s {
        Some(delay_s) => format!(
            "Start {} more {} {}: {quantile} of tasks are then done by {done_by}{}.\n\
             That sends {} more requests.",
            chosen.late_copies,
            if chosen.late_copies == 1 { "copy" } else { "copies" },
            if delay_s > 0.0 {
                format!("if not done after {}", time(delay_s))
            } else {
                "at once".into()
            },
            match *alone_s {
                Some(alone_s) if alone_s > chosen.quantile_s => format!(", not {}", time(alone_s)),
                Some(_) => ", no sooner than without".to_owned(),
                None => String::new(),
            },
            percentage(chosen.extra_requests),
        ),
        None => {
            format!("No copy helps within this limit: {quantile} of tasks are done by {done_by}.")
        }
    };
    let (unit, length) = unit_for(chosen.quantile_s);
    let (delay, done_by) = (format!("delay ({unit})"), format!("{quantile} done by ({unit})"));
    let header = ["budget", "late copies", &delay, &done_by, "extra requests", "extra work"];
    let first = usize::from(!has_budget);
    let rows = answer.choices.iter().map(|choice| {
        let mut cells = [
            percentage(choice.budget),
            choice.late_copies.to_string(),
            known(choice.delay_s, length),
            figure(choice.quantile_s / length),
            percentage(choice.extra_requests),
            percentage(choice.extra_work),
        ];
        cells[first] = marked(&cells[first], choice == chosen);
        cells[first..].to_vec()
    });
    let header = header[first..].iter().map(|&heading| heading.to_owned()).collect();
    text + "\n\n" + &io::table(header, rows) + &list(&answer.assumptions)
}

fn list(assumptions: &[String]) -> String {
    assumptions.iter().fold("\nThis assumes:\n".to_owned(), |text, it| text + "- " + it + "\n")
}

fn marked(value: impl std::fmt::Display, is_chosen: bool) -> String {
    format!("{} {value}", if is_chosen { '>' } else { ' ' })
}

fn probability(choice: &Choice, confidence: f64) -> String {
    let chance = choice.probability.zip(choice.miss_probability);
    chance.map_or("-".to_owned(), |(hit, miss)| chance_against(hit, miss, confidence))
}

/// A time in units of `length` seconds.
fn known(seconds: Option<f64>, length: f64) -> String {
    seconds.map_or("-".to_owned(), |seconds| figure(seconds / length))
}
