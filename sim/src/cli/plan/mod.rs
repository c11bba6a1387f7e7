//! `gridsched plan`.

mod text;

use std::path::PathBuf;
use std::sync::OnceLock;

use gridsched_kernel::dag::{Heuristic, Route, registry};

use super::{Failure, io, platform};
use crate::base::diagnostic::suggest;
use crate::base::formats::units::{Bandwidth, Seconds, Speed};
use crate::study::plan::{self, Choice, Explanation, Planned, Target};
use crate::{Diagnostic, Workflow};

/// Plan a workflow: give each task a processor and a start time, and say what limits it
#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default)]
#[command(after_help = "Examples:
  gridsched plan montage.json --speeds 1,1,2,4 --bandwidth 125MB/s --svg plan.svg
  gridsched plan graph.dot --costs times.csv --bandwidth 1 --heuristic heft --json
  gridsched plan snakemake.dot --costs times-by-rule.csv --speeds 1,1,1,1
  gridsched plan cybershake.xml --platform cluster.xml --csv plan.csv")]
pub struct Arguments {
    /// A WfFormat, Pegasus DAX, DOT or STG file
    workflow: PathBuf,
    /// Each processor's speed, in the workflow's unit of work per second
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(conflicts_with = "platform")]
    speeds: Vec<Speed>,
    /// A CSV table of run times, with a row for each task or type, and a column for each processor
    /// or one of times at speed 1
    #[arg(long, value_name = "FILE")]
    costs: Option<PathBuf>,
    /// Hosts with cores and memory: a SimGrid .xml file, a recorded run, a scenario or a preset
    #[arg(long, value_name = "FILE", conflicts_with_all = ["bandwidth", "latency"])]
    platform: Option<PathBuf>,
    /// The platform speed at which a unit of work takes a second [default: 1, or for seconds on a
    /// SimGrid platform that of the median core]
    #[arg(long, value_name = "SPEED", conflicts_with = "speeds")]
    reference_speed: Option<Speed>,
    /// Between any two processors, such as 125MB/s or 1Gb/s [default: unlimited]
    #[arg(long, allow_hyphen_values = true)]
    bandwidth: Option<Bandwidth>,
    /// What each transfer pays once, such as 5ms [default: 0]
    #[arg(long, allow_hyphen_values = true)]
    latency: Option<Seconds>,
    #[arg(long, value_name = "NAME", help = heuristic_help())]
    heuristic: Option<String>,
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
    format!("One of {} [default: best]", names.join(", "))
}

impl Arguments {
    fn heuristic(&self) -> Result<Heuristic, Diagnostic> {
        let name = self.heuristic.as_deref().unwrap_or("best").to_lowercase();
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
        if self.platform.is_none() && self.speeds.is_empty() && self.costs.is_none() {
            let help = "give --speeds, --costs or --platform";
            return Err(Diagnostic::new("a plan needs processors").help(help));
        }
        if self.platform.is_none() && self.reference_speed.is_some() {
            let help = "give one with --platform";
            return Err(Diagnostic::new("--reference-speed is for a platform").help(help));
        }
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
    let plan = answer(arguments)?;
    io::warn(plan.warnings());
    match &arguments.csv {
        Some(None) => io::print(plan.planned.csv()),
        _ if arguments.json => io::print_json(&plan),
        _ => io::print(text::text(&plan.planned, plan.explanation())),
    }
}

/// The plan, once the files that are asked for have been written.
pub fn answer(arguments: &Arguments) -> Result<Plan, Failure> {
    // Only planning tells which files a platform reads, so the outputs are checked again after it.
    let outputs = || arguments.csv.iter().flatten().chain(&arguments.svg);
    io::check_outputs(outputs())?;
    let plan = Plan { planned: arguments.plan()?, explanation: OnceLock::new() };
    io::check_outputs(outputs())?;
    if let Some(Some(path)) = &arguments.csv {
        io::write(path, |out| out.write_all(plan.planned.csv().as_bytes()))?;
    }
    if let Some(path) = &arguments.svg {
        io::write(path, |out| plan.planned.write_svg(plan.explanation(), out))?;
    }
    Ok(plan)
}

/// A plan. As JSON, it is what `gridsched plan --json` prints.
pub struct Plan {
    planned: Planned,
    explanation: OnceLock<Explanation>,
}

impl Plan {
    fn explanation(&self) -> &Explanation {
        self.explanation.get_or_init(|| self.planned.explain())
    }

    /// What was left out or assumed.
    pub fn warnings(&self) -> &[String] {
        &self.planned.warnings
    }

    /// Its Gantt chart.
    pub fn svg(&self) -> String {
        let mut svg = Vec::new();
        self.planned.write_svg(self.explanation(), &mut svg).expect("memory takes all writes");
        String::from_utf8_lossy(&svg).into_owned()
    }
}

impl serde::Serialize for Plan {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.planned.json(self.explanation()).serialize(serializer)
    }
}
