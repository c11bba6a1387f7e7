//! How a coordinator places tasks, and what it does about errors.

use alloc::vec::Vec;

use super::{ErrorClass, OwnPolicy, Reason};
use crate::control::Method;
use crate::dag::{Placement, Scope};
use crate::error::{Error, non_negative, require};

/// How tasks get their processors.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Strategy {
    /// Plan the whole workflow ahead. Each processor, or each host if tasks have needs, starts its
    /// tasks in the planned order.
    Plan(Method),
    /// Start tasks strictly in the order in which they became ready, on the first host with room.
    FirstComeFirstServed,
    /// Start the ready task with the longest path to the end, on the host with room where it ends
    /// first, and [`backfill`](crate::control::backfill) around one that must wait.
    CriticalPath,
    /// The same, where run times are not known: a path's length is its number of tasks, and
    /// backfilling takes only resources that the waiting task will not need.
    CriticalPathWithoutEstimates,
    /// Start tasks in the order in which they became ready, passing over those that do not fit, on
    /// the first host with room. Small tasks can starve a large one.
    FirstFit,
    /// A batch queue: start tasks in the order in which they became ready, on the host with room
    /// where they end first, and [`backfill`](crate::control::backfill) around the first that must
    /// wait. A task's work is the time that was requested for it.
    Easy,
    /// The caller's own, from [`Strategy::own`]. It runs one copy of each task.
    Own(OwnPolicy),
}

/// What happens to a task in error.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Remedy {
    /// Place it again by the strategy.
    Reschedule,
    /// Try again on the same processor. The plan stays as it is.
    Retry,
    /// Move it to the processor where it ends first, of those that it has not failed on.
    Alternate,
    /// Resubmit it once all else that can run has run.
    Rescue,
    /// Run a stand-in with this much work; with a table of run times, this many seconds.
    Substitute(f64),
    /// Go on without its output.
    Skip,
    /// Give the execution up.
    Abort,
    /// Give up on it and its descendants, and go on with all else.
    GiveUp,
}

impl Remedy {
    /// The reason that is logged when this remedy places a task again.
    pub(super) fn reason(self) -> Reason {
        match self {
            Self::Retry => Reason::Retry,
            Self::Alternate => Reason::Alternate,
            Self::Rescue => Reason::Rescue,
            _ => Reason::Reschedule,
        }
    }
}

/// An exception to the usual remedy.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    /// The task that it applies to, or any. It must be one of those that the coordinator begins with.
    pub task: Option<u32>,
    /// The class of error that it applies to, or any.
    pub class: Option<ErrorClass>,
    /// What happens.
    pub remedy: Remedy,
}

impl Rule {
    /// A rule with these fields.
    pub fn new(task: Option<u32>, class: Option<ErrorClass>, remedy: Remedy) -> Self {
        Self { task, class, remedy }
    }
}

/// What is done about errors, before and after they happen.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recovery {
    /// What happens to a task in error; by default `Reschedule`.
    pub remedy: Remedy,
    /// Exceptions to `remedy`. The first that fits applies.
    pub rules: Vec<Rule>,
    /// Which planned tasks `Reschedule` may move; by default the task's descendants.
    pub scope: Scope,
    /// A task fails for good once it has failed this often; by default 10.
    pub max_attempts: u32,
    /// Whether a task that fails for good is given up with its descendants while all else goes on,
    /// as under `make -k`. By default false: the execution is given up.
    pub keeps_going: bool,
    /// The seconds before a `Retry`; by default 0.
    pub retry_delay_s: f64,
    /// How many copies of each task run, on different hosts as far as possible; by default 1.
    pub copies: u32,
    /// How many copies must give the same result; by default 1.
    pub quorum: u32,
    /// How many executions of the whole workflow race, on separate processors; by default 1.
    pub redundancy: u32,
    /// Whether finished tasks run again if their lost output is still needed; by default true.
    pub rewinds: bool,
    /// Whether to ration the replanning of a large workflow, which keeps the cost of recovery
    /// linear in its size. Between replans, only the failed task moves. By default false.
    pub limits_replanning: bool,
}

impl Default for Recovery {
    fn default() -> Self {
        Self {
            remedy: Remedy::Reschedule,
            rules: Vec::new(),
            scope: Scope::Descendants,
            max_attempts: 10,
            keeps_going: false,
            retry_delay_s: 0.0,
            copies: 1,
            quorum: 1,
            redundancy: 1,
            rewinds: true,
            limits_replanning: false,
        }
    }
}

impl Recovery {
    pub(super) fn remedy_for(&self, task: u32, class: ErrorClass) -> Remedy {
        let fits = |rule: &&Rule| {
            rule.task.is_none_or(|t| t == task) && rule.class.is_none_or(|c| c == class)
        };
        self.rules.iter().find(fits).map_or(self.remedy, |rule| rule.remedy)
    }
}

/// All that a [`Coordinator`](super::Coordinator) is told beside the problem.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// How tasks get their processors.
    pub strategy: Strategy,
    /// Under [`Strategy::Plan`], a schedule to begin with in place of the method's own.
    pub first_plan: Option<Vec<Placement>>,
    /// What is done about errors.
    pub recovery: Recovery,
    /// Errors are handled at multiples of this many seconds, or at once at 0, the default.
    pub poll_period_s: f64,
    /// An unresponsive attempt fails after this many times its estimate; by default 3.
    pub timeout_factor: f64,
    /// The most attempts at once in an execution; by default there is no limit.
    pub max_jobs: Option<u32>,
    /// The most attempts at once for each user. Without a plan, a task that this limit holds back
    /// is skipped, and gets no reservation.
    pub max_jobs_per_user: Option<u32>,
    /// Whether tasks read and write a storage that all hosts share. Then there are no transfers,
    /// and no output is lost with a host; give the planner a network that costs nothing. By default
    /// false.
    pub has_shared_storage: bool,
    /// Whether to give [`Action::Log`](super::Action::Log); by default false.
    pub records: bool,
}

impl Settings {
    /// The defaults, with this strategy.
    pub fn new(strategy: Strategy) -> Self {
        Self {
            strategy,
            first_plan: None,
            recovery: Recovery::default(),
            poll_period_s: 0.0,
            timeout_factor: 3.0,
            max_jobs: None,
            max_jobs_per_user: None,
            has_shared_storage: false,
            records: false,
        }
    }

    pub(super) fn method(&self) -> Option<&Method> {
        match &self.strategy {
            Strategy::Plan(method) => Some(method),
            _ => None,
        }
    }

    /// `workers` is how many processors there are, or hosts if tasks share them.
    pub(super) fn check(&self, tasks: usize, workers: usize) -> Result<(), Error> {
        let Recovery { max_attempts, copies, quorum, redundancy, .. } = self.recovery;
        non_negative("poll_period_s", self.poll_period_s)?;
        non_negative("timeout_factor", self.timeout_factor)?;
        non_negative("retry_delay_s", self.recovery.retry_delay_s)?;
        require(self.max_jobs != Some(0), "max_jobs", 0.0)?;
        require(self.max_jobs_per_user != Some(0), "max_jobs_per_user", 0.0)?;
        require(max_attempts > 0, "max_attempts", 0.0)?;
        require((1..=workers).contains(&(redundancy as usize)), "redundancy", redundancy.into())?;
        let is_own = matches!(self.strategy, Strategy::Own(_));
        let most = if is_own { 1 } else { workers / redundancy as usize };
        require((1..=most).contains(&(copies as usize)), "copies", copies.into())?;
        require((1..=copies).contains(&quorum), "quorum", quorum.into())?;
        let usual = Rule::new(None, None, self.recovery.remedy);
        for rule in self.recovery.rules.iter().chain([&usual]) {
            if let Some(task) = rule.task {
                require((task as usize) < tasks, "a rule's task", task.into())?;
            }
            if let Remedy::Substitute(work) = rule.remedy {
                non_negative("a substitute's work", work)?;
            }
        }
        Ok(())
    }
}
