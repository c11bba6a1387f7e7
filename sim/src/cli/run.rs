//! `gridsched run`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Failure, curves, io};
use crate::base::chart;
use crate::base::trace::{self, Trace};
use crate::{Chart, Diagnostic, Report, Scenario, Style};

/// Simulate a scenario and compare its policies
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gridsched run load-sharing --svg gantt.svg
  gridsched run load-sharing --set workload.pattern=random --set 'policies=[\"gss\", \"crss\"]'
  gridsched run mine.toml --json --trace trace.json")]
pub(super) struct Arguments {
    /// A TOML file, or the name of a preset
    #[arg(value_name = "FILE|PRESET")]
    scenario: PathBuf,
    /// Change a key; list positions count from 0, and an empty value removes the key
    #[arg(long, value_name = "DOTTED.KEY=VALUE")]
    set: Vec<String>,
    /// Print one JSON document instead of a table
    #[arg(long)]
    json: bool,
    /// Record each policy's first run: as CSV in a .csv file, or for Perfetto in a .json file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Draw each policy's first run as a Gantt chart
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Draw the curves over all runs, and those over time of each policy's first run, as SVG
    #[arg(long, value_name = "FILE")]
    charts: Option<PathBuf>,
}

type TraceWriter = fn(&[Trace], &mut dyn Write) -> std::io::Result<()>;

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    let mut outputs: Vec<(&Path, TraceWriter)> = Vec::new();
    if let Some(path) = &arguments.trace {
        outputs.push((path, trace_writer(path)?));
    }
    if let Some(path) = &arguments.svg {
        outputs.push((path, |traces, out| trace::write_svg(traces, out)));
    }
    let (source, folder) = io::read_scenario(&arguments.scenario)?;
    let scenario = Scenario::load(&source, &arguments.set, &folder)?;

    let runs = scenario.policies.len() * scenario.runs;
    let bar = io::progress_bar("{spinner} {bar:40} {pos}/{len} runs, {elapsed}", runs);
    let report = scenario.run(&|_, _| bar.inc(1));
    let traced =
        if outputs.is_empty() && arguments.charts.is_none() { 0 } else { scenario.policies.len() };
    let traces: Vec<_> = (0..traced).filter_map(|policy| scenario.trace(policy)).collect();
    drop(bar);

    io::warn(&report.warnings);
    io::warn(traces.iter().filter(|trace| trace.dropped_spans > 0).map(|trace| {
        format!(
            "{}: the trace is full, and lacks its last {} spans",
            trace.label, trace.dropped_spans
        )
    }));
    io::print(if arguments.json { report.to_json() } else { table(&report) })?;
    for (path, writer) in outputs {
        io::write(path, |out| writer(&traces, out))?;
    }
    let Some(path) = &arguments.charts else { return Ok(()) };
    io::write(path, |out| chart::write_svg(&charts(report, traces), out))
}

fn charts(report: Report, traces: Vec<Trace>) -> Vec<Chart> {
    let over_time = traces.into_iter().flat_map(|Trace { label, charts, .. }| {
        charts.into_iter().map(move |one| Chart { title: format!("{label}: {}", one.title), ..one })
    });
    report.charts.into_iter().chain(over_time).collect()
}

fn trace_writer(path: &Path) -> Result<TraceWriter, Diagnostic> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("csv") => Ok(|traces, out| trace::write_csv(traces, out)),
        Some("json") => Ok(|traces, out| trace::write_chrome(traces, out)),
        _ => Err(Diagnostic::new(format!("`{}` names no trace format", path.display()))
            .help("end the name in .csv, or in .json for Perfetto")),
    }
}

fn table(report: &Report) -> String {
    let titles = report.titles.iter().map(|(_, title)| title.clone());
    let rows = report.results.iter().map(|result| {
        let cells = report.titles.iter().map(|(name, _)| result.metric(name).unwrap_or_default());
        [result.label.clone()].into_iter().chain(cells.map(|cell| cell.to_string())).collect()
    });
    let runs = match report.results[0].runs {
        1 => "one run".to_owned(),
        runs => format!("means of {runs} runs, ± 95% confidence where they differ"),
    };
    let table = io::table(["policy".to_owned()].into_iter().chain(titles).collect(), rows);
    let curves = report.charts.iter().filter(|chart| chart.style == Style::Lines);
    let curves: String = curves.map(curves::draw).collect();
    format!("{}, seed {}, {runs}\n\n{table}{curves}", report.kind, report.seed)
}
