//! `gridsched sweep` and `gridsched merge`.

mod folder;
mod plan;
mod results;
mod shard;
mod slurm;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use folder::SweepFolder;
use plan::Plan;
use rayon::prelude::*;
use shard::Shard;

use super::{Failure, io};
use crate::Diagnostic;

/// Run a scenario for every combination of values; run it again to resume
#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default)]
#[command(after_help = "Examples:
  gridsched sweep load-sharing --vary workload.tasks=1024..65536:x2 --out by-tasks
  gridsched sweep mine.toml --vary workload.pattern=uniform,random --vary seed=1..5 --out study
  gridsched sweep mine.toml --vary seed=1..1000 --out big --slurm 50 && sbatch big/job.sbatch")]
pub struct Arguments {
    /// A TOML file, or the name of a preset
    #[arg(value_name = "FILE|PRESET")]
    scenario: PathBuf,
    /// A key and its values: a,b,c or 1..8 or 0..1:0.25 or 1..64:x2. The first is the plots' axis
    #[arg(long, value_name = "DOTTED.KEY=VALUES", required = true)]
    vary: Vec<String>,
    /// Change a key at every point
    #[arg(long, value_name = "DOTTED.KEY=VALUE")]
    set: Vec<String>,
    /// The folder for results.csv, the plots and each point's report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Run only part I of N, counting from 0; the last part to finish merges them all
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run nothing, and write DIR/job.sbatch: a Slurm job array of N shards, at most 1001
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    slurm: Option<NonZeroU32>,
    #[command(flatten)]
    #[serde(flatten)]
    summary: SummaryArguments,
}

/// Write the table and plots of a sweep, or name the shards that it lacks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gridsched merge big")]
pub(super) struct MergeArguments {
    /// The folder that the sweep was given as --out
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    summary: SummaryArguments,
}

#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default)]
struct SummaryArguments {
    /// Name the best point by this metric, such as makespan_s [default: the kind's headline]
    #[arg(long, value_name = "METRIC")]
    minimize: Option<String>,
    /// Print one JSON document that says how far the sweep is, and its best point
    #[arg(long)]
    json: bool,
}

/// What a sweep says as it runs.
#[non_exhaustive]
pub enum Notice {
    /// Something was left out or changed.
    Warning(String),
    /// Some points were done by an earlier run.
    Resumed(String),
}

type Hear<'a> = &'a dyn Fn(Notice);

/// How far a sweep is. As JSON, it is what `--json` prints.
#[derive(serde::Serialize)]
pub struct Summary {
    version: u32,
    points: usize,
    done: usize,
    best: Option<results::Best>,
    #[serde(skip)]
    message: String,
}

impl Summary {
    fn new(folder: &SweepFolder, best: Option<results::Best>, message: String) -> Self {
        let points = folder.manifest.points();
        let done = points - folder.missing(Shard::WHOLE).count();
        Self { version: 1, points, done, best, message }
    }

    fn print(&self, arguments: &SummaryArguments) -> Result<(), Failure> {
        let verdict = self.best.as_ref().map_or("", |best| &best.verdict);
        if arguments.json {
            io::print_json(self)
        } else {
            io::print(format_args!("{}\n{verdict}", self.message))
        }
    }
}

fn print_notice(notice: Notice) {
    match notice {
        Notice::Warning(warning) => io::warn([warning]),
        Notice::Resumed(note) => io::note(note),
    }
}

pub(super) fn execute(arguments: &Arguments, program: Option<&[OsString]>) -> Result<(), Failure> {
    answer(arguments, program, &print_notice)?.print(&arguments.summary)
}

pub(super) fn merge(arguments: &MergeArguments) -> Result<(), Failure> {
    let folder = SweepFolder::open(&arguments.folder)?;
    finish(&folder, &arguments.summary, &print_notice)?.print(&arguments.summary)
}

/// Runs a sweep or a shard of it, or writes the script in which Slurm runs `program`.
pub fn answer(
    arguments: &Arguments,
    program: Option<&[OsString]>,
    hear: Hear,
) -> Result<Summary, Failure> {
    let plan = Plan::new(&arguments.scenario, &arguments.set, &arguments.vary)?;
    let folder = SweepFolder::claim(&arguments.out, plan.manifest.clone())?;
    let points = plan.manifest.points();
    let array = arguments.slurm.map(|asked| slurm::array_size(asked.get(), points, hear));
    if let Some(shards) = array.or(arguments.shard.map(|shard| shard.count)) {
        folder.expect_shards(shards)?;
    }
    if let Some(shards) = array {
        let script = slurm::write_script(arguments, shards, program, hear)?;
        return Ok(Summary::new(&folder, None, format!("submit it with: sbatch {script}")));
    }
    let shard = arguments.shard.unwrap_or(Shard::WHOLE);
    run(&plan, &folder, shard, hear)?;
    if arguments.shard.is_some() && folder.missing(Shard::WHOLE).next().is_some() {
        return Ok(Summary::new(&folder, None, format!("shard {shard} is done; others are not")));
    }
    finish(&folder, &arguments.summary, hear)
}

fn run(plan: &Plan, folder: &SweepFolder, shard: Shard, hear: Hear) -> Result<(), Failure> {
    let missing: Vec<_> = folder.missing(shard).collect();
    let all = shard.points(plan.manifest.points()).len();
    if missing.len() < all {
        hear(Notice::Resumed(format!("{} of {all} points were done before", all - missing.len())));
    }
    let bar = io::progress_bar("{spinner} {bar:40} {pos}/{len} points, {eta} left", missing.len());
    missing.into_iter().par_bridge().try_for_each(|point| {
        folder.store(point, &plan.scenario(point)?.run_with_headline_values(&|_, _| {}))?;
        bar.inc(1);
        Ok(())
    })
}

fn finish(
    folder: &SweepFolder,
    summary: &SummaryArguments,
    hear: Hear,
) -> Result<Summary, Failure> {
    let points: Vec<_> = (0..folder.manifest.points()).map(|point| folder.point(point)).collect();
    let missing: Vec<_> = (0..points.len()).filter(|&point| points[point].is_none()).collect();
    if !missing.is_empty() {
        return Err(Failure::Other(incomplete(folder, &missing)));
    }
    let points: Vec<_> = points.into_iter().flatten().collect();
    results::warn(&folder.manifest, &points, hear);
    let (table, plots) = (folder.path.join(folder::TABLE), folder.path.join(folder::PLOTS));
    io::make_folder(&plots)?;
    results::write_plots(&folder.manifest, &points, &plots, hear)?;
    io::write(&table, |out| results::write_csv(&folder.manifest, &points, out))?;
    folder.tidy();
    let [table, plots] = [&table, &plots].map(|path| Path::display(path));
    let best = results::best(&folder.manifest, &points, summary.minimize.as_deref())?;
    let message = format!("{} points: see {table} and {plots}", points.len());
    Ok(Summary::new(folder, best, message))
}

fn incomplete(folder: &SweepFolder, missing: &[usize]) -> Diagnostic {
    let (lacking, all) = (missing.len(), folder.manifest.points());
    let message = format!("`{}` lacks {lacking} of its {all} points", folder.path.display());
    let Some(count) = folder.expected_shards() else {
        return Diagnostic::new(message).help("run the same sweep again to resume it");
    };
    let shards = Shard::holding(missing, count);
    let names: Vec<_> = shards.iter().map(Shard::to_string).collect();
    let numbers: Vec<_> = shards.iter().map(|shard| shard.index.to_string()).collect();
    let script = slurm::word("", &folder.path.join(slurm::SCRIPT));
    Diagnostic::new(format!("{message}; missing shards: {}", names.join(", "))).help(format!(
        "run the same sweep with each as --shard, or under Slurm: sbatch --array={} {}",
        numbers.join(","),
        script.unwrap_or_else(|_| slurm::SCRIPT.to_owned()),
    ))
}
