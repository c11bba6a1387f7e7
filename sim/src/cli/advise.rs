//! `gridsched advise`.

use std::path::PathBuf;

use super::fit::{Reading, figure, with_progress};
use super::{Failure, io};
use crate::advise::{Advice, Alternative, Question, Tried, advise};
use crate::study::fit::statistics::{count, percent, short};

/// The most rows of values that are shown; they are the last that were tried.
const MOST_ROWS: usize = 8;
/// The most tasks of a shard or an order that are shown.
const MOST_NAMED: usize = 5;

/// Say where the time of a run goes, and what to change
#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default)]
#[command(after_help = "Examples:
  gridsched advise job.log
  gridsched advise junit.xml --workers 4 --out shards.csv
  gridsched advise job.log --vary workers=4..64 --deadline 10min --price 0.05
  gridsched advise failing-hosts --vary platform.clusters.0.nodes=8..64:x2 --deadline 5min")]
pub struct Arguments {
    /// A log as for `fit`, a TOML file, or the name of a preset
    #[arg(value_name = "FILE|PRESET|LOG")]
    input: String,
    /// Change a key of the scenario, or of the one fitted to the log
    #[arg(long, value_name = "DOTTED.KEY=VALUE")]
    set: Vec<String>,
    /// Find the least of these values that meets the deadline; `workers` is the first cluster's nodes
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Option<String>,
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
    /// Print one JSON document instead of sentences and a table
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(arguments: Arguments) -> Result<(), Failure> {
    let json = arguments.json;
    let advice = answer(arguments)?;
    io::warn(&advice.warnings);
    if json { io::print_json(&advice) } else { io::print(text(&advice)) }
}

/// The advice, once the file that is asked for has been written.
pub fn answer(arguments: Arguments) -> Result<Advice, Failure> {
    let Arguments { input, set, vary, deadline, confidence, price, reading, out, .. } = arguments;
    let Reading { workers, dag, column, unit } = reading;
    let question =
        Question { input, set, vary, deadline, confidence, price, workers, dag, column, unit };
    if !std::path::Path::new(&question.input).exists() && question.input != "-" {
        // This suggests the nearest preset.
        io::read_scenario(question.input.as_ref())?;
    }
    io::check_outputs(&out)?;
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
    Ok(advice)
}

fn text(advice: &Advice) -> String {
    let table = if advice.tried.is_empty() { alternatives(advice) } else { values(&advice.tried) };
    let mut text = format!("{}\n\n{table}", advice.sentences.join("\n"));
    for (shard, tasks) in (1..).zip(&advice.order).take(MOST_ROWS) {
        let title =
            if advice.order.len() == 1 { "order".to_owned() } else { format!("shard {shard}") };
        let more = if tasks.len() > MOST_NAMED { ", …" } else { "" };
        let named = tasks[..tasks.len().min(MOST_NAMED)].join(", ").replace(char::is_control, " ");
        text += &format!("\n{title}, {}: {named}{more}", count(tasks.len(), "task"));
    }
    if !advice.order.is_empty() {
        text += "\n--out FILE.csv lists them all.\n";
    }
    text
}

fn alternatives(advice: &Advice) -> String {
    let title = match advice.metric.strip_suffix("_s") {
        Some(name) => format!("{name} (s)"),
        None => advice.metric.replace('_', " "),
    };
    let row = |mark: &str, it: &Alternative| {
        let is_first = it.setting == advice.alternatives[0].setting;
        let range = it.gain_range.map(|range| range.map(percent)).filter(|[low, high]| low != high);
        vec![
            format!("{mark}{}", it.setting),
            figure(it.estimate.mean),
            it.gain.filter(|_| !is_first).map(percent).unwrap_or_default(),
            range.map(|[low, high]| format!("{low} to {high}")).unwrap_or_default(),
        ]
    };
    let mark = |it: &Alternative| if it.setting == advice.best.setting { "> " } else { "  " };
    let rows = advice.alternatives.iter().map(|it| row(mark(it), it));
    let rows = rows.chain(advice.what_if.iter().map(|it| row("  what if: ", it)));
    io::table(vec!["  setting".to_owned(), title, "gain".to_owned(), "range".to_owned()], rows)
}

fn values(tried: &[Tried]) -> String {
    let has_cost = tried.iter().any(|it| it.cost.is_some());
    let columns = if has_cost { 7 } else { 6 };
    let header = ["value", "setting", "mean (s)", "on time", "runs", "node-hours", "cost"];
    let row = |it: &Tried| {
        let cells = [
            it.value.as_str().map_or_else(|| it.value.to_string(), str::to_owned),
            it.setting.clone(),
            figure(it.mean_s),
            format!("{}%", short(it.on_time * 100.0)),
            it.runs.to_string(),
            figure(it.node_hours),
            figure(it.cost),
        ];
        cells[..columns].to_vec()
    };
    let shown = &tried[tried.len().saturating_sub(MOST_ROWS)..];
    io::table(header.map(String::from)[..columns].to_vec(), shown.iter().map(row))
}
