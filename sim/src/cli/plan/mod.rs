//! `gridsched plan`.

mod output;

use std::path::PathBuf;

use gridsched_kernel::Error;
use gridsched_kernel::control::{Method, Planner, ProblemData};
use gridsched_kernel::dag::{Heuristic, Route, registry};

use self::output::Plan;
use super::{Failure, io, platform};
use crate::base::diagnostic::suggest;
use crate::base::formats::units::{Bandwidth, Seconds, Speed};
use crate::base::formats::workflow::costs::CostTable;
use crate::base::formats::workflow::given;
use crate::base::formats::workflow::needs;
use crate::base::trace::write_svg;
use crate::model::workflow::machines::Machines;
use crate::{Diagnostic, Workflow};

/// Plan a workflow: give each task a processor and a start time
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("processors").required(true).multiple(true),
    after_help = "Examples:
  gridsched plan montage.json --speeds 1,1,2,4 --bandwidth 125MB/s --svg plan.svg
  gridsched plan graph.dot --costs times.csv --bandwidth 1 --heuristic heft --json
  gridsched plan cybershake.xml --platform cluster.xml --csv plan.csv"
)]
pub(super) struct Arguments {
    /// A WfFormat, Pegasus DAX, DOT or STG file
    workflow: PathBuf,
    /// Each processor's speed, in the workflow's unit of work per second
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(group = "processors", conflicts_with_all = ["costs", "platform"])]
    speeds: Vec<Speed>,
    /// A CSV table of run times, with a row for each task and a column for each processor
    #[arg(long, value_name = "FILE", group = "processors")]
    costs: Option<PathBuf>,
    /// A SimGrid .xml file, a scenario or a preset; each of its cores is a processor
    #[arg(long, value_name = "FILE", group = "processors", conflicts_with_all = ["bandwidth", "latency"])]
    platform: Option<PathBuf>,
    /// The platform speed at which a unit of work takes a second [default: 1, or for seconds on a
    /// SimGrid platform that of the median core]
    #[arg(long, value_name = "SPEED", conflicts_with_all = ["speeds", "costs"])]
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
    /// Draw the plan as a Gantt chart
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
}

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    let heuristic = arguments.heuristic()?;
    if arguments.json && arguments.csv == Some(None) {
        return Err(Diagnostic::new("--json and --csv cannot both be printed")
            .help("give --csv a file")
            .into());
    }
    let mut workflow = Workflow::read(&io::read(&arguments.workflow)?)?;
    let platform = arguments.platform.as_deref().map(platform::read).transpose()?;
    let processors = platform.as_ref().map(|platform| platform.cores() as usize);
    let processors = processors.or(Some(arguments.speeds.len()).filter(|&count| count > 0));
    let costs = match &arguments.costs {
        Some(path) => CostTable::join(&io::read(path)?, &mut workflow, processors)?,
        None => None,
    };
    io::warn(workflow.warnings());

    let mut data = ProblemData::from_speeds(workflow.edges.clone(), workflow.work.clone(), vec![]);
    let lanes: Vec<_>;
    if let Some(platform) = platform {
        io::warn(&platform.warnings);
        let machines = Machines::new(&platform)?;
        let reference = arguments
            .reference_speed
            .map_or_else(|| workflow.reference_speed(platform.reference_speed()), |speed| speed.0);
        data.speeds = machines.per_processor(|host| platform.host(host).speed / reference);
        machines.connect(&mut data);
        needs::fill(&mut data, &workflow.ids, &workflow.needs, &platform.limits())?;
        lanes =
            machines.names(&platform).map(|(cluster, name)| (cluster.to_owned(), name)).collect();
    } else {
        data.speeds = match &costs {
            Some(costs) => vec![1.0; costs.processors],
            None => arguments.speeds.iter().map(|speed| speed.0).collect(),
        };
        let bandwidth = arguments.bandwidth.map_or(f64::INFINITY, |bandwidth| bandwidth.0);
        data.route = Route { latency: arguments.latency.unwrap_or_default().0, bandwidth };
        lanes = (0..data.speeds.len()).map(|p| (String::new(), format!("p{p}"))).collect();
    }

    data.table = costs.map_or_else(Vec::new, |costs| costs.seconds);
    let method = match &arguments.given {
        Some(path) => Method::given(&given::read(&io::read(path)?, &workflow.ids, lanes.len())?),
        None => heuristic.into(),
    };
    let heuristic = method.heuristic();
    let refusal = |error| match error {
        Error::TooMuchMemory { bytes } => Diagnostic::new(format!(
            "`{}` needs {:.1} GB for {} tasks on {} processors, and the limit is {} GB",
            heuristic.name(),
            bytes as f64 / 1e9,
            workflow.ids.len(),
            lanes.len(),
            Planner::MAX_SCRATCH_BYTES as f64 / 1e9,
        ))
        .help("use `heft`, which keeps no table of tasks by processors"),
        other => Diagnostic::new(other),
    };
    let made = Planner::new(data).and_then(|mut planner| planner.plan(&method)).map_err(refusal)?;

    let (outcome, schedule) = (made.outcome, &made.schedule);
    let plan = Plan { workflow: &workflow, lanes: &lanes, heuristic, outcome, schedule };
    match &arguments.csv {
        Some(None) => io::print(plan.csv()),
        _ if arguments.json => io::print_json(&plan.json()),
        _ => io::print(plan.text()),
    }?;
    if let Some(Some(path)) = &arguments.csv {
        io::write(path, |out| out.write_all(plan.csv().as_bytes()))?;
    }
    arguments.svg.iter().try_for_each(|path| io::write(path, |out| write_svg(&[plan.trace()], out)))
}
