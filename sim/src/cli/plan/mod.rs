//! `gridsched plan`.

mod text;

use std::cell::LazyCell;
use std::path::PathBuf;

use gridsched_kernel::dag::{Heuristic, Route, registry};

use super::{Failure, io, platform};
use crate::base::diagnostic::suggest;
use crate::base::formats::units::{Bandwidth, Seconds, Speed};
use crate::study::plan::{self, Choice, Planned, Target};
use crate::{Diagnostic, Workflow};

/// Plan a workflow: give each task a processor and a start time, and say what limits it
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("processors").required(true).multiple(true),
    after_help = "Examples:
  gridsched plan montage.json --speeds 1,1,2,4 --bandwidth 125MB/s --svg plan.svg
  gridsched plan graph.dot --costs times.csv --bandwidth 1 --heuristic heft --json
  gridsched plan snakemake.dot --costs times-by-rule.csv --speeds 1,1,1,1
  gridsched plan cybershake.xml --platform cluster.xml --csv plan.csv"
)]
pub(super) struct Arguments {
    /// A WfFormat, Pegasus DAX, DOT or STG file
    workflow: PathBuf,
    /// Each processor's speed, in the workflow's unit of work per second
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(group = "processors", conflicts_with = "platform")]
    speeds: Vec<Speed>,
    /// A CSV table of run times, with a row for each task or type, and a column for each processor
    /// or one of times at speed 1
    #[arg(long, value_name = "FILE", group = "processors")]
    costs: Option<PathBuf>,
    /// Hosts with cores and memory: a SimGrid .xml file, a recorded run, a scenario or a preset
    #[arg(long, value_name = "FILE", group = "processors", conflicts_with_all = ["bandwidth", "latency"])]
    platform: Option<PathBuf>,
    /// The platform speed at which a unit of work takes a second [default: 1, or for seconds on a
    /// SimGrid platform that of the median core]
    #[arg(long, value_name = "SPEED", conflicts_with = "speeds", requires = "platform")]
    reference_speed: Option<Speed>,
    /// Between any two processors, such as 125MB/s or 1Gb/s [default: unlimited]
    #[arg(long, allow_hyphen_values = true)]
    bandwidth: Option<Bandwidth>,
    /// What each transfer pays once, such as 5ms [default: 0]
    #[arg(long, allow_hyphen_values = true)]
    latency: Option<Seconds>,
    #[arg(long, value_name = "NAME", default_value = "best", help = heuristic_help())]
    heuristic: String,
    /// How many moves the local search of `best` tries [default: fewer on larger graphs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000_000))]
    iterations: Option<u32>,
    /// Seeds the local search of `best`
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Follow a plan that --csv wrote: keep its processors and its order, and work out the times
    #[arg(long, value_name = "FILE", conflicts_with_all = ["heuristic", "iterations"])]
    given: Option<PathBuf>,
    /// Print one JSON document instead of a table
    #[arg(long)]
    json: bool,
    /// Write a row for each task as CSV, to FILE or else in place of the table
    #[arg(long, value_name = "FILE")]
    csv: Option<Option<PathBuf>>,
    /// Draw the plan as a Gantt chart, with its critical path and what limits it
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

fn heuristic_help() -> String {
    let names: Vec<_> = registry::ENTRIES.iter().map(|entry| entry.name).collect();
    format!("One of {}", names.join(", "))
}

impl Arguments {
    fn heuristic(&self) -> Result<Heuristic, Diagnostic> {
        let name = self.heuristic.to_lowercase();
        match registry::find(&name).and_then(|entry| entry.build(&[]).ok()) {
            Some(Heuristic::Best(mut search)) => {
                (search.iterations, search.seed) = (self.iterations, self.seed);
                Ok(Heuristic::Best(search))
            }
            Some(_) if self.iterations.is_some() => {
                Err(Diagnostic::new(format!("`{name}` takes no --iterations"))
                    .help("remove it, or use `best`"))
            }
            Some(heuristic) => Ok(heuristic),
            None => Err(Diagnostic::new(format!("unknown heuristic `{name}`"))
                .help(suggest(&name, registry::ENTRIES.iter().map(|entry| entry.name)))),
        }
    }

    fn plan(&self) -> Result<Planned, Diagnostic> {
        let choice = match &self.given {
            Some(path) => Choice::Given(io::read(path)?),
            None => Choice::Heuristic(self.heuristic()?),
        };
        let workflow = Workflow::read(&io::read(&self.workflow)?)?;
        let costs = self.costs.as_deref().map(io::read).transpose()?;
        let plan_on = |target: Target| plan::plan(workflow, costs.as_ref(), target, &choice);
        if let Some(path) = &self.platform {
            let reference_speed = self.reference_speed.map(|speed| speed.0);
            return platform::read(path, |platform, scenario| {
                plan_on(Target::Platform { platform: &platform, reference_speed, scenario })
            });
        }
        let bandwidth = self.bandwidth.map_or(f64::INFINITY, |bandwidth| bandwidth.0);
        let route = Route { latency: self.latency.unwrap_or_default().0, bandwidth };
        plan_on(Target::Speeds { speeds: self.speeds.iter().map(|speed| speed.0).collect(), route })
    }
}

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    if arguments.json && arguments.csv == Some(None) {
        return Err(Diagnostic::new("--json and --csv cannot both be printed")
            .help("give --csv a file")
            .into());
    }
    // Only planning tells which files a platform reads, so the outputs are checked again after it.
    let outputs = || arguments.csv.iter().flatten().chain(&arguments.svg);
    io::check_outputs(outputs())?;
    let planned = arguments.plan()?;
    io::check_outputs(outputs())?;
    io::warn(&planned.warnings);
    let explanation = LazyCell::new(|| planned.explain());
    match &arguments.csv {
        Some(None) => io::print(planned.csv()),
        _ if arguments.json => io::print_json(&planned.json(&explanation)),
        _ => io::print(text::text(&planned, &explanation)),
    }?;
    if let Some(Some(path)) = &arguments.csv {
        io::write(path, |out| out.write_all(planned.csv().as_bytes()))?;
    }
    arguments
        .svg
        .iter()
        .try_for_each(|path| io::write(path, |out| planned.write_svg(&explanation, out)))
}
