//! The keys of a workflow scenario.

use std::collections::BTreeMap;

use gridsched_kernel::control::coordinator::ErrorClass;
use gridsched_kernel::dag;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::overheads::{EngineSpec, StorageSpec};
use crate::base::formats::units::{Bytes, Fraction, Seconds, Speed, Work};
use crate::platform::{PlatformSpec, Resources};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Spec {
    pub(super) platform: PlatformSpec,
    pub(super) workflow: WorkflowSpec,
    #[serde(default)]
    pub(super) engine: EngineSpec,
    pub(super) storage: Option<StorageSpec>,
    #[serde(default)]
    pub(super) faults: FaultsSpec,
    #[serde(default)]
    pub(super) monitor: Monitor,
    #[serde(default)]
    pub(super) recovery: RecoverySpec,
}

/// The tasks: from files, generated, or listed here.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WorkflowSpec {
    /// A WfFormat, Pegasus DAX, DOT or STG file; or a trace of jobs, in SWF or from sacct.
    pub(super) file: Option<String>,
    /// Several such files, which share the platform.
    pub(super) files: Option<Vec<FileSpec>>,
    /// A random graph, drawn anew for each run.
    pub(super) generate: Option<Generator>,
    /// The tasks, one by one.
    pub(super) tasks: Option<Vec<TaskSpec>>,
    /// What tasks hold while they run, in place of what a file says. Later entries win.
    #[serde(default)]
    pub(super) needs: Vec<NeedsSpec>,
    /// A CSV file of run times, by task or by type: one column, or a column for each core.
    pub(super) costs: Option<String>,
    /// The speed at which a unit of work takes a second: 1, or for seconds on a SimGrid platform
    /// that of the median core.
    pub(super) reference_speed: Option<Speed>,
    /// The standard deviation of actual run times, as a fraction of the estimates.
    #[serde(default)]
    pub(super) noise: Fraction,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"file": "workflow.dot"}]))]
pub(super) struct FileSpec {
    /// A workflow, or a trace of jobs.
    pub(super) file: String,
    /// When it arrives; by default 0. This is added to the release times of its tasks.
    #[serde(default)]
    pub(super) release: Seconds,
    /// The user who owns its tasks, for `engine.max_jobs_per_user`.
    pub(super) user: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"id": "task", "work": 10}]))]
pub(super) struct TaskSpec {
    /// Its name.
    pub(super) id: String,
    /// Its run time at the reference speed.
    pub(super) work: Option<Work>,
    /// Its run time on each core, in place of `work`.
    pub(super) seconds: Option<Vec<Seconds>>,
    /// Its parents, and how much data each one sends.
    #[serde(default)]
    pub(super) inputs: BTreeMap<String, Bytes>,
    /// The earliest time at which it may start; by default 0.
    #[serde(default)]
    pub(super) release: Seconds,
    /// The run time that policies are told to expect; by default its `work`.
    pub(super) requested: Option<Seconds>,
    /// The user who owns it, for `engine.max_jobs_per_user`.
    pub(super) user: Option<String>,
    /// The cores that it holds; by default 1. Its run time is that with all of them.
    #[schemars(range(min = 1))]
    pub(super) cores: Option<u32>,
    /// The memory that it holds.
    pub(super) memory: Option<Bytes>,
    /// What else it holds, such as { gpu = 1 }.
    pub(super) resources: Option<Resources>,
    /// What it reads from the storage that no task has made.
    #[serde(default)]
    pub(super) outside_input: Bytes,
    /// What it writes to the storage that no task reads.
    #[serde(default)]
    pub(super) final_output: Bytes,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"cores": 1}]))]
pub(super) struct NeedsSpec {
    /// The id of the task; by default any.
    pub(super) task: Option<String>,
    /// The type of the tasks, such as their rule or program; by default any.
    pub(super) r#type: Option<String>,
    /// The cores that each holds.
    #[schemars(range(min = 1))]
    pub(super) cores: Option<u32>,
    /// The memory that each holds.
    pub(super) memory: Option<Bytes>,
    /// What else each holds, such as { gpu = 1 }.
    pub(super) resources: Option<Resources>,
}

#[derive(Debug, Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Generator {
    /// The form of the graph.
    pub(super) shape: Shape,
    /// How many tasks. They are called t0, t1 and so on.
    pub(super) tasks: u32,
    /// Tasks in a layer or fork; by default the square root of their number.
    pub(super) width: Option<u32>,
    /// In a layered graph, the most parents of a task.
    pub(super) max_parents: u32,
    /// The mean work of a task.
    pub(super) mean_work: Work,
    /// The mean data on an edge.
    pub(super) mean_bytes: Bytes,
    /// Work and data are uniform within this fraction of their means.
    pub(super) spread: Fraction,
}

impl Default for Generator {
    fn default() -> Self {
        let (mean_work, mean_bytes, spread) = (Work(10.0), Bytes(1e6), Fraction(0.5));
        Self {
            shape: Shape::Layered,
            tasks: 100,
            width: None,
            max_parents: 3,
            mean_work,
            mean_bytes,
            spread,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Shape {
    /// Layers whose tasks have parents in the layer before.
    Layered,
    /// One task forks into many, which join in one, again and again.
    ForkJoin,
    /// Like a sky mosaic: project, compare overlaps, fit, correct, add up.
    Montage,
}

/// Faults that strike tasks. Hosts and links fail as `platform` says.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FaultsSpec {
    /// The chance that an attempt at a task meets a fault.
    pub(super) probability: Fraction,
    /// The classes that random faults are drawn from, evenly.
    pub(super) classes: Vec<Class>,
    /// No random fault strikes while this share of the tasks is in error.
    pub(super) max_at_once: Fraction,
    /// How long a physical fault keeps its host down.
    pub(super) downtime: Seconds,
    /// Whether a host stays down after a physical fault.
    pub(super) permanent: bool,
    /// How long an expired service takes to be renewed.
    pub(super) renewal: Seconds,
    /// How late a delayed finish notice is.
    pub(super) notice_delay: Seconds,
    /// Faults that are certain.
    pub(super) forced: Vec<ForcedSpec>,
}

impl Default for FaultsSpec {
    fn default() -> Self {
        Self {
            probability: Fraction(0.0),
            classes: vec![Class::Crash],
            max_at_once: Fraction(1.0),
            downtime: Seconds(60.0),
            permanent: false,
            renewal: Seconds(60.0),
            notice_delay: Seconds(10.0),
            forced: vec![],
        }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"task": "t0"}]))]
pub(super) struct ForcedSpec {
    /// The id of the task.
    pub(super) task: String,
    /// What goes wrong.
    #[serde(default)]
    pub(super) class: Class,
    /// How many attempts in a row it strikes, from the first.
    #[serde(default = "once")]
    pub(super) attempts: u32,
    /// How far through the task a crash, physical or life-cycle fault strikes.
    #[serde(default = "halfway")]
    pub(super) at: Fraction,
    /// Whether a timing or omission fault lasts until the timeout. If not, the start is refused,
    /// or the finish notice is only late.
    #[serde(default = "yes")]
    pub(super) times_out: bool,
}

fn once() -> u32 {
    1
}

fn halfway() -> Fraction {
    Fraction(0.5)
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Class {
    /// The task errs part of the way through, and nothing else happens.
    #[default]
    Crash,
    /// An input is damaged on its way.
    Network,
    /// The start is refused, or the task crawls until its timeout.
    Timing,
    /// The task runs in full and gives no output.
    Response,
    /// The finish notice is late or lost.
    Omission,
    /// The host goes down and loses its data.
    Physical,
    /// The processor's service expires until it is renewed.
    LifeCycle,
    /// The task can never run on this processor.
    Interaction,
    /// The task seems to finish, with a wrong result.
    Byzantine,
}

impl From<Class> for ErrorClass {
    fn from(class: Class) -> Self {
        match class {
            Class::Crash => Self::Crash,
            Class::Network => Self::Network,
            Class::Timing => Self::Timing,
            Class::Response => Self::Response,
            Class::Omission => Self::Omission,
            Class::Physical => Self::Physical,
            Class::LifeCycle => Self::LifeCycle,
            Class::Interaction => Self::Interaction,
            Class::Byzantine => Self::Byzantine,
        }
    }
}

/// What watches the states of the tasks.
#[derive(Debug, Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Monitor {
    /// The time between polls. At 0 an error is seen at once.
    pub(super) period: Seconds,
    /// An unresponsive task is given up after this many times its estimated run time.
    pub(super) timeout_factor: f64,
}

impl Default for Monitor {
    fn default() -> Self {
        Self { period: Seconds(0.0), timeout_factor: 3.0 }
    }
}

/// What is done about errors. A policy may override any of it.
#[derive(Debug, Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RecoverySpec {
    /// What happens to a failed task; by default `reschedule`.
    pub(super) action: Option<Action>,
    /// Which tasks `reschedule` may move; by default `descendants`.
    pub(super) scope: Option<Scope>,
    /// A task fails for good once it has failed this often; by default 10.
    pub(super) max_attempts: Option<u32>,
    /// After such a failure, gives up only that task and its descendants, and finishes the rest; by
    /// default false.
    pub(super) keep_going: Option<bool>,
    /// How long `retry` waits; by default 0.
    pub(super) retry_delay: Option<Seconds>,
    /// Saves the state of running tasks.
    pub(super) checkpoint: Option<Checkpoint>,
    /// Runs each task on this many processors, of different hosts if it can; by default 1.
    pub(super) copies: Option<u32>,
    /// Waits until most copies agree, not for the first; by default false.
    pub(super) vote: Option<bool>,
    /// How many copies must agree, in place of `vote`.
    pub(super) quorum: Option<u32>,
    /// Runs the whole workflow this many times over, on separate processors; by default 1.
    pub(super) redundancy: Option<u32>,
    /// Runs finished tasks again if their lost output is still needed; by default true.
    pub(super) rewind: Option<bool>,
    /// Plans a large workflow again only so often; in between, a failed task moves alone. By default false.
    pub(super) limit_replanning: Option<bool>,
    /// Exceptions to `action`. The first that fits applies.
    pub(super) rules: Option<Vec<RuleSpec>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Action {
    /// Plan again with the policy's heuristic.
    Reschedule,
    /// Try again on the same processor.
    Retry,
    /// Move to the processor where it ends first, of those that it has not failed on.
    Alternate,
    /// Resubmit once all that can run has run.
    Rescue,
    /// Run a stand-in with the rule's `work`, which meets no faults of its own.
    Substitute,
    /// Go on without its output.
    Skip,
    /// End the run as failed.
    Abort,
    /// Give up on it and its descendants, and finish all else.
    GiveUp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Scope {
    /// Only the failed task.
    Task,
    /// The failed task and its descendants.
    Descendants,
    /// Every task that has not started.
    Unfinished,
}

impl From<Scope> for dag::Scope {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Task => Self::Task,
            Scope::Descendants => Self::Descendants,
            Scope::Unfinished => Self::Unfinished,
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Checkpoint {
    /// Computing time between saves.
    pub(super) interval: Seconds,
    /// How long a save takes.
    #[serde(default)]
    pub(super) pause: Seconds,
    /// What a task fetches from the platform's first host to resume.
    #[serde(default)]
    pub(super) bytes: Bytes,
}

#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"class": "crash", "action": "retry"}]))]
pub(super) struct RuleSpec {
    /// The id of the task; by default any.
    pub(super) task: Option<String>,
    /// The class of the error; by default any.
    pub(super) class: Option<Class>,
    /// What happens.
    pub(super) action: Action,
    /// The work of the stand-in, for `substitute`.
    pub(super) work: Option<Work>,
}
