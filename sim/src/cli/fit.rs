//! `gridsched fit`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Failure, io};
use crate::base::formats::log;
use crate::base::text::printable;
use crate::base::trace::write_svg;
use crate::fit::{Fit, Question, Run, fit};
use crate::study::fit::written::quoted;
use crate::study::statistics::{count, percent};
use crate::{Diagnostic, Estimate};

/// Fit a scenario to the logs of real runs, and check it against them
#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default)]
#[command(after_help = "Examples:
  gridsched fit job.log --out job.toml --svg job.svg
  gridsched fit small.json large.json --check medium.json
  gridsched fit benchmarks/ --dag dag.dot --workers 16
  sacct -P -j 5100 -o JobID,Start,Elapsed,State,NodeList | gridsched fit -")]
pub struct Arguments {
    /// Logs of GNU parallel, Nextflow, sacct or Snakemake; JUnit XML, SWF, WfFormat or any table.
    /// `-` is standard input
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// Predict these runs without fitting to them
    #[arg(long, value_name = "LOG", num_args = 1..)]
    check: Vec<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
    /// Write the scenario of the first log, and beside it the file of its tasks
    #[arg(long, value_name = "FILE.toml")]
    out: Option<PathBuf>,
    /// Draw the first run as recorded and as simulated
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Print one JSON document instead of a table
    #[arg(long)]
    json: bool,
}

/// What a log may not say itself.
#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default)]
pub(super) struct Reading {
    /// How many workers or cores there are, if the log does not show it
    #[arg(long, value_name = "N")]
    pub(super) workers: Option<u32>,
    /// What `snakemake --dag` prints, for a folder of its benchmarks
    #[arg(long, value_name = "FILE")]
    pub(super) dag: Option<String>,
    /// The heading or number of the column of run times
    #[arg(long, value_name = "NAME")]
    pub(super) column: Option<String>,
    /// The unit of run times that are bare numbers, such as ms
    #[arg(long)]
    pub(super) unit: Option<String>,
}

/// A folder stands for the logs in it, unless they are one run's reports or benchmarks.
pub(super) fn expand(paths: &[PathBuf]) -> Vec<String> {
    let is_part = |path: &PathBuf| io::read(path).is_ok_and(|it| log::belongs_to_folder(it.text()));
    let logs = paths.iter().flat_map(|path| match path.is_dir().then(|| io::files_in(path)) {
        Some(Ok(files)) if !files.is_empty() && !files.iter().any(is_part) => files,
        _ => vec![path.clone()],
    });
    logs.map(|path| path.display().to_string()).collect()
}

pub(super) fn execute(arguments: Arguments) -> Result<(), Failure> {
    let (json, out, svg) = (arguments.json, arguments.out.clone(), arguments.svg.clone());
    let fit = answer(arguments)?;
    io::warn(&fit.warnings);
    let beside = out.iter().flat_map(|out| fit.files.keys().map(|name| out.with_file_name(name)));
    for path in out.iter().cloned().chain(beside).chain(svg) {
        io::note(format_args!("wrote {}", path.display()));
    }
    if json { io::print_json(&fit) } else { io::print(text(&fit)) }
}

/// The fit, once the files that are asked for have been written.
pub fn answer(arguments: Arguments) -> Result<Fit, Failure> {
    let Reading { workers, dag, column, unit } = arguments.reading;
    let stem = arguments.out.as_deref().and_then(Path::file_stem);
    let question = Question {
        logs: expand(&arguments.logs),
        check: expand(&arguments.check),
        name: stem.map(|stem| stem.to_string_lossy().into_owned()),
        workers,
        dag,
        column,
        unit,
    };
    io::check_outputs(arguments.out.iter().chain(&arguments.svg))?;
    let fit = with_progress(|progress| fit(&question, &io::Folder(PathBuf::new()), progress))?;
    if let Some(path) = &arguments.out {
        let beside = fit.files.iter().map(|(name, text)| (path.with_file_name(name), text));
        let outputs: Vec<_> = beside.chain([(path.clone(), &fit.scenario)]).collect();
        io::check_outputs(outputs.iter().map(|(path, _)| path).chain(&arguments.svg))?;
        outputs[..fit.files.len()]
            .iter()
            .try_for_each(|(tasks, text)| spare_stranger(tasks, text, path))?;
        for (path, text) in outputs {
            io::write(&path, |out| out.write_all(text.as_bytes()))?;
        }
    }
    if let Some(path) = &arguments.svg {
        let traces = [fit.runs[0].recorded_trace(), fit.runs[0].simulated_trace()];
        io::write(path, |out| write_svg(&Vec::from_iter(traces.into_iter().flatten()), out))?;
    }
    Ok(fit)
}

/// The user named the scenario, and not the file of its tasks. So one that is there already is
/// replaced only if it holds the same, or if an earlier fit wrote it for that scenario.
fn spare_stranger(tasks: &Path, text: &str, scenario: &Path) -> Result<(), Failure> {
    let name = tasks.file_name().unwrap_or_default().to_string_lossy();
    let is_own = |old: String| {
        old.starts_with("# Fitted to ") && old.contains(&format!("file = {}", quoted(&name)))
    };
    if !tasks.exists()
        || fs::read_to_string(tasks).is_ok_and(|old| old == text)
        || fs::read_to_string(scenario).is_ok_and(is_own)
    {
        return Ok(());
    }
    let message = format!(
        "the tasks of `{}` would overwrite `{}`, which no fit wrote for it",
        scenario.display(),
        tasks.display()
    );
    Err(Diagnostic::new(message).help("give --out another name, or move that file").into())
}

/// Shows how many simulations `work` has done.
pub(super) fn with_progress<T>(work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
    let bar = io::progress_bar("{spinner} {pos} simulations, {elapsed}", 0);
    work(&|_, _| bar.inc(1))
}

/// A figure to four digits, or a dash.
pub(super) fn figure(mean: Option<f64>) -> String {
    Estimate { mean, ci95: None }.to_string()
}

fn text(fit: &Fit) -> String {
    let header = ["run", "tasks", "workers", "recorded (s)", "simulated (s)", "error", ""];
    let row = |run: &Run| {
        vec![
            printable(&run.file),
            run.tasks.to_string(),
            run.workers.to_string(),
            figure(run.recorded_s),
            figure(run.simulated_s),
            run.error.map_or("-".to_owned(), |error| format!("{:+.1}%", error * 100.0)),
            (if run.fitted { "fitted" } else { "checked" }).to_owned(),
        ]
    };
    let table = io::table(header.map(String::from).to_vec(), fit.runs.iter().map(row));
    let checked =
        count(fit.runs.iter().filter(|it| !it.fitted && it.error.is_some()).count(), "run");
    let error = match (fit.check_error, fit.leave_one_out_error) {
        (Some(error), _) => format!(
            "On {checked} that it was not fitted to, the median error is {}.",
            percent(error)
        ),
        (_, Some(error)) => format!(
            "Fitted to all runs but one, it misses that one by a median of {}.",
            percent(error)
        ),
        _ => "Its error on other runs is unknown: give the log of one with --check.".to_owned(),
    };
    let undetermined: String = fit.undetermined.iter().map(|it| format!("- {it}\n")).collect();
    let findings = fit.findings.join("\n");
    format!("{findings}\n\n{table}\n{error}\n\nThe logs cannot determine:\n{undetermined}")
}
