//! `gridsched advise`.

mod text;

use std::path::PathBuf;

use super::fit::{Reading, expand, with_progress};
use super::{Failure, io};
use crate::Diagnostic;
use crate::advise::{Advice, Question, advise};

/// Say where the time of a run goes, and what to change
#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default)]
#[command(after_help = "Examples:
  gridsched advise trace.txt
  gridsched advise trace.txt --paste > faster.config
  gridsched advise trace.txt --html report.html
  gridsched advise monday.log tuesday.log
  gridsched advise junit.xml --workers 4 --out shards.csv
  gridsched advise job.log --vary workers=4..64 --deadline 10min --price 0.05
  gridsched advise failing-hosts --vary platform.clusters.0.nodes=8..64:x2 --deadline 5min")]
pub struct Arguments {
    /// A log as for `fit`, a TOML file, or the name of a preset
    #[arg(value_name = "FILE|PRESET|LOG")]
    input: String,
    /// The logs of other runs of the same job, or the folder of a Snakemake log's benchmarks
    #[arg(value_name = "LOG")]
    more_logs: Vec<PathBuf>,
    /// Change a key of the scenario, or of the one fitted to the log
    #[arg(long, value_name = "DOTTED.KEY=VALUE")]
    set: Vec<String>,
    /// Find the least of these values that meets the deadline; `workers` is the first cluster's nodes.
    /// Given for several keys, find the cheapest mix
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,
    /// When the run should be done, such as 2h
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    deadline: Option<String>,
    /// The share of runs that must be on time [default: 95%]
    #[arg(long)]
    confidence: Option<String>,
    /// What a node costs for an hour
    #[arg(long, allow_hyphen_values = true)]
    price: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
    /// Write the advised order of the tasks, or their shards, as CSV
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the answer, with charts of the run, as one HTML file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print only the text that makes the advised change
    #[arg(long, conflicts_with = "json")]
    paste: bool,
    /// Print one JSON document instead of sentences and a table
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(arguments: Arguments) -> Result<(), Failure> {
    let (json, paste) = (arguments.json, arguments.paste);
    let advice = answer(arguments)?;
    io::warn(&advice.warnings);
    match &advice.best.paste {
        _ if json => io::print_json(&advice),
        _ if !paste => io::print(text::of(&advice)),
        Some(text) => io::print(text),
        None => {
            Err(Failure::Other(Diagnostic::new("there is no text to paste").help(&advice.verdict)))
        }
    }
}

/// The advice, once the files that are asked for have been written.
pub fn answer(arguments: Arguments) -> Result<Advice, Failure> {
    let Arguments {
        input,
        more_logs,
        set,
        vary,
        deadline,
        confidence,
        price,
        reading,
        out,
        html,
        ..
    } = arguments;
    let Reading { workers, dag, column, unit } = reading;
    let mut more_logs = expand(&[vec![input.into()], more_logs].concat());
    let input = more_logs.remove(0);
    let question = Question {
        input,
        more_logs,
        set,
        vary: vary.first().cloned(),
        more_vary: vary.into_iter().skip(1).collect(),
        deadline,
        confidence,
        price,
        workers,
        dag,
        column,
        unit,
    };
    if !std::path::Path::new(&question.input).exists() && question.input != "-" {
        // This suggests the nearest preset.
        io::read_scenario(question.input.as_ref())?;
    }
    io::check_outputs(out.iter().chain(&html))?;
    let mut advice =
        with_progress(|progress| advise(&question, &io::Folder(PathBuf::new()), progress))?;
    match &out {
        Some(_) if advice.order.is_empty() => {
            advice.warnings.push("the advice keeps the order, so --out is not written".to_owned());
        }
        Some(path) => {
            io::write(path, |out| advice.write_order(out))?;
        }
        None => {}
    }
    if let Some(path) = &html {
        io::write(path, |out| advice.write_html(out))?;
    }
    Ok(advice)
}
