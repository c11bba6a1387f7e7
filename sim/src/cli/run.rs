//! `gridsched run`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Failure, curves, io};
use crate::base::chart;
use crate::base::trace::{self, Trace, inert};
use crate::{Chart, Diagnostic, Report, Scenario, Style};

/// Simulate a scenario and compare its policies
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gridsched run load-sharing --svg gantt.svg
  gridsched run load-sharing --set workload.pattern=random --set 'policies=[\"gss\", \"crss\"]'
  gridsched run mine.toml --json --trace trace.json
  gridsched run failing-hosts --values runs.csv")]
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
    /// Write every run's metrics: as a table in a .csv file, or within the report in a .json file
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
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
type ReportWriter = fn(&Report, &mut dyn Write) -> std::io::Result<()>;

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    let mut outputs: Vec<(&Path, TraceWriter)> = Vec::new();
    if let Some(path) = &arguments.trace {
        outputs.push((path, trace_writer(path)?));
    }
    if let Some(path) = &arguments.svg {
        outputs.push((path, |traces, out| trace::write_svg(traces, out)));
    }
    let values = arguments.values.as_deref().map(values_writer).transpose()?;
    let (source, folder) = io::read_scenario(&arguments.scenario)?;
    let scenario = Scenario::load(&source, &arguments.set, &folder)?;
    let Arguments { values: values_file, trace, svg, charts: charts_file, .. } = arguments;
    io::check_outputs([values_file, trace, svg, charts_file].into_iter().flatten())?;

    let runs = scenario.policies.len() * scenario.runs;
    let bar = io::progress_bar("{spinner} {bar:40} {pos}/{len} runs, {elapsed}", runs);
    let run = if values.is_some() { Scenario::run_with_values } else { Scenario::run };
    let report = run(&scenario, &|_, _| bar.inc(1));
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
    if let Some((path, writer)) = arguments.values.as_deref().zip(values) {
        io::write(path, |out| writer(&report, out))?;
    }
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
    match extension(path).as_str() {
        "csv" => Ok(|traces, out| trace::write_csv(traces, out)),
        "json" => Ok(|traces, out| trace::write_chrome(traces, out)),
        _ => Err(Diagnostic::new(format!("`{}` names no trace format", path.display()))
            .help("end the name in .csv, or in .json for Perfetto")),
    }
}

fn values_writer(path: &Path) -> Result<ReportWriter, Diagnostic> {
    match extension(path).as_str() {
        "csv" => Ok(|report, out| write_values_csv(report, out)),
        "json" => Ok(|report, out| out.write_all(report.to_json().as_bytes())),
        _ => Err(Diagnostic::new(format!("`{}` names no format for values", path.display()))
            .help("end the name in .csv or .json")),
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// With several runs, each policy's paired difference from the best.
fn comparison(report: &Report) -> String {
    let Some(comparison) = report.comparison.as_ref().filter(|_| report.results[0].runs > 1) else {
        return String::new();
    };
    let title = report.title(&comparison.metric);
    let others = comparison.differences.iter().filter(|it| it.label != comparison.best);
    let rows = others.map(|it| vec![it.label.clone(), it.estimate.to_string()]);
    let header = vec!["policy".to_owned(), format!("{title} above the best, run by run")];
    format!("\n{}", io::table(header, rows))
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
    let (summary, comparison) = (report.summary.join("\n"), comparison(report));
    let Report { kind, seed, .. } = report;
    format!("{summary}\n\n{kind}, seed {seed}, {runs}\n\n{table}{comparison}{curves}")
}

/// Writes the values of each run as CSV: a row for each run of each policy, with the columns
/// `version`, `policy`, `label` and `run`, and then one for each metric.
fn write_values_csv(report: &Report, out: impl Write) -> std::io::Result<()> {
    let mut out = csv::Writer::from_writer(out);
    let metrics = || report.titles.iter().map(|(name, _)| name.as_str());
    let header = ["version", "policy", "label", "run"].into_iter().chain(metrics());
    out.serialize(header.map(inert).collect::<Vec<_>>())?;
    for result in report.results.iter().filter(|result| !result.values.is_empty()) {
        let columns: Vec<_> = metrics().map(|name| result.values_of(name)).collect();
        let (policy, label) = (inert(&result.policy), inert(&result.label));
        for run in 0..result.runs {
            let cells: Vec<_> = columns.iter().map(|column| column.get(run)).collect();
            out.serialize((report.version, &policy, &label, run, cells))?;
        }
    }
    out.flush()
}
