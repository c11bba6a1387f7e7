//! The workflow coordinator.

use core::ffi::c_char;

use gridsched_kernel::Error;
use gridsched_kernel::control::Coordinator;
use gridsched_kernel::control::coordinator::{Remedy, Rule, Settings, Strategy};
use gridsched_kernel::dag::Scope;

use crate::dag::GsWorkflow;
use crate::events::{GsAction, GsErrorClass, GsEvent, error_class};
use crate::handle;
use crate::memory::{array, item, output, outputs};
use crate::needs::{GsNeeds, planner};
use crate::status::{GS_OUT_OF_RANGE, GsStatus, Refusal, Result};

/// Runs a workflow: starts its tasks, moves their data, and recovers from errors. Take actions
/// until there are none, wait for an event or for `wake_at`, report it, and repeat. Times count
/// from 0.
pub struct GsCoordinator(pub(crate) Coordinator);

/// What happens to a task in error.
pub type GsRemedy = u32;
/// Place it again by the heuristic.
pub const GS_RESCHEDULE: GsRemedy = 0;
/// Try again on the same processor.
pub const GS_RETRY: GsRemedy = 1;
/// Move it to a processor that it has not failed on.
pub const GS_ALTERNATE: GsRemedy = 2;
/// Resubmit it once all else that can run has run.
pub const GS_RESCUE: GsRemedy = 3;
/// Run a stand-in with the rule's `work`.
pub const GS_SUBSTITUTE: GsRemedy = 4;
/// Go on without its output.
pub const GS_SKIP: GsRemedy = 5;
/// Give the execution up.
pub const GS_ABORT: GsRemedy = 6;
/// Give up on the task and its descendants, and go on with all else.
pub const GS_GIVE_UP: GsRemedy = 7;

/// Which planned tasks `GS_RESCHEDULE` may move.
pub type GsScope = u32;
/// The failed task and its descendants.
pub const GS_SCOPE_DESCENDANTS: GsScope = 0;
/// The failed task.
pub const GS_SCOPE_TASK: GsScope = 1;
/// Every task that has not started.
pub const GS_SCOPE_UNFINISHED: GsScope = 2;

/// In a rule, any task.
pub const GS_ANY_TASK: u32 = 0xFFFF_FFFF;

/// An exception to the usual remedy.
#[repr(C)]
pub struct GsRule {
    /// The task that it applies to, or `GS_ANY_TASK`.
    pub task: u32,
    /// The class of error that it applies to; `GS_NO_ERROR` for any.
    pub error: GsErrorClass,
    /// What happens.
    pub remedy: GsRemedy,
    /// The work of a stand-in.
    pub work: f64,
}

/// What is done about errors. A field that is left at 0 has its default. Any option of the manual,
/// such as "keep_going", "vote" or "max_jobs_per_user", can also be set by name among the parameters
/// of the workflow's heuristic.
#[repr(C)]
pub struct GsCoordinatorConfig {
    /// The usual remedy.
    pub remedy: GsRemedy,
    /// Which tasks may move.
    pub scope: GsScope,
    /// Exceptions, of which the first that fits applies.
    pub rules: *const GsRule,
    /// How many there are.
    pub rule_count: usize,
    /// A task fails for good once it has failed this often; by default 10.
    pub max_attempts: u32,
    /// How many copies of each task run; by default 1.
    pub copies: u32,
    /// How many copies must give the same digest; by default 1.
    pub quorum: u32,
    /// How many executions of the whole workflow race; by default 1.
    pub redundancy: u32,
    /// The most attempts at once; by default there is no limit.
    pub max_jobs: u32,
    /// Seconds before a retry.
    pub retry_delay: f64,
    /// Errors are handled at multiples of this many seconds; by default at once.
    pub poll_period: f64,
    /// An unresponsive attempt fails after this many times its estimate; by default 3.
    pub timeout_factor: f64,
    /// If a finished task's output is lost, give up instead of running the task again.
    pub never_rewind: bool,
    /// Whether to ration the replanning of a large workflow, which keeps recovery linear in its
    /// size.
    pub limit_replanning: bool,
    /// Whether all hosts share a file system, so that no data is sent or lost with a host.
    pub shared_storage: bool,
}

/// How far a workflow has come.
#[repr(C)]
pub struct GsWorkflowProgress {
    /// Whether nothing is left to run, unless tasks are added.
    pub is_over: bool,
    /// Whether every task has a result, or was skipped.
    pub is_complete: bool,
    /// When to report `GS_WAKE` if nothing happens before, or infinity.
    pub wake_at: f64,
}

fn remedy(code: GsRemedy, work: f64) -> Result<Remedy> {
    Ok(match code {
        GS_RESCHEDULE => Remedy::Reschedule,
        GS_RETRY => Remedy::Retry,
        GS_ALTERNATE => Remedy::Alternate,
        GS_RESCUE => Remedy::Rescue,
        GS_SUBSTITUTE => Remedy::Substitute(work),
        GS_SKIP => Remedy::Skip,
        GS_ABORT => Remedy::Abort,
        GS_GIVE_UP => Remedy::GiveUp,
        _ => return Err(Refusal(GS_OUT_OF_RANGE)),
    })
}

impl GsCoordinatorConfig {
    /// The settings for the strategy called `name`. Of the `params`, some may be options.
    fn named(
        &self,
        name: &str,
        params: &[(&str, f64)],
    ) -> Option<core::result::Result<Settings, Error>> {
        let fields = [
            ("max_attempts", self.max_attempts.into()),
            ("copies", self.copies.into()),
            ("quorum", self.quorum.into()),
            ("redundancy", self.redundancy.into()),
            ("max_jobs", self.max_jobs.into()),
            ("retry_delay", self.retry_delay),
            ("poll_period", self.poll_period),
            ("timeout_factor", self.timeout_factor),
            ("limit_replanning", self.limit_replanning.into()),
            ("shared_storage", self.shared_storage.into()),
        ];
        let fields = fields.into_iter().filter(|field| field.1 != 0.0);
        let is_option = |param: &(&str, f64)| Settings::options().any(|it| it.name == param.0);
        let (named, params): (Vec<_>, Vec<_>) = params.iter().copied().partition(is_option);
        let options: Vec<_> =
            fields.chain(self.never_rewind.then_some(("rewind", 0.0))).chain(named).collect();
        Some(Strategy::named(name, &params)?.and_then(|strategy| {
            let mut settings = Settings::new(strategy);
            settings.configure(&options).map(|()| settings)
        }))
    }

    unsafe fn add_remedies(&self, settings: &mut Settings) -> Result<()> {
        let (it, rule) = (&mut settings.recovery, |rule: &GsRule| {
            let task = Some(rule.task).filter(|&task| task != GS_ANY_TASK);
            Ok(Rule::new(task, error_class(rule.error)?, remedy(rule.remedy, rule.work)?))
        });
        it.remedy = remedy(self.remedy, 0.0)?;
        it.scope = match self.scope {
            GS_SCOPE_DESCENDANTS => Scope::Descendants,
            GS_SCOPE_TASK => Scope::Task,
            GS_SCOPE_UNFINISHED => Scope::Unfinished,
            _ => return Err(Refusal(GS_OUT_OF_RANGE)),
        };
        // SAFETY: by the contract.
        let rules = unsafe { array(self.rules, self.rule_count) }?;
        it.rules = rules.iter().map(rule).collect::<Result<_>>()?;
        Ok(())
    }
}

/// Makes a coordinator on the heap, copying all its arguments. The workflow's heuristic may also be
/// "fcfs", "first-fit", "easy" or "critical-path". The workflow may start with no tasks. If `needs`
/// is NULL, each processor is a host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_new(
    workflow: *const GsWorkflow,
    needs: *const GsNeeds,
    config: *const GsCoordinatorConfig,
    coordinator: *mut *mut GsCoordinator,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::create(coordinator, || {
            let workflow = item(workflow)?;
            let config = item(config)?;
            let mut settings =
                workflow.heuristic.build(|name, params| config.named(name, params))?;
            config.add_remedies(&mut settings)?;
            Ok(GsCoordinator(Coordinator::new(planner(workflow, needs)?, settings)?))
        })
    }
}

/// Frees a coordinator. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_free(coordinator: *mut GsCoordinator) {
    // SAFETY: by the contract.
    unsafe { handle::free(coordinator) }
}

/// Takes in an event. One about an attempt or transfer that is over is ignored, and one about an
/// attempt or transfer that never began gives `GS_NEVER_BEGAN`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_handle(
    coordinator: *mut GsCoordinator,
    now: f64,
    event: *const GsEvent,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { handle::with(coordinator, |it| Ok(it.0.handle(now, item(event)?.to_event()?)?)) }
}

/// Gives the next thing to do, or `GS_NO_ACTION`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_next_action(
    coordinator: *mut GsCoordinator,
    action: *mut GsAction,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::with(coordinator, |it| {
            output(action)?.write(
                core::iter::from_fn(|| it.0.next_action())
                    .find_map(GsAction::new)
                    .unwrap_or_else(GsAction::none),
            );
            Ok(())
        })
    }
}

/// Ends the workflow. The actions that follow cancel whatever is still under way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_stop(coordinator: *mut GsCoordinator) -> GsStatus {
    let stop = |it: &mut GsCoordinator| {
        it.0.stop();
        Ok(())
    };
    // SAFETY: by the contract.
    unsafe { handle::with(coordinator, stop) }
}

/// Says how far the workflow has come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_progress(
    coordinator: *mut GsCoordinator,
    progress: *mut GsWorkflowProgress,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::with(coordinator, |GsCoordinator(it)| {
            let (is_over, wake_at) = (it.is_over(), it.wake_at().unwrap_or(f64::INFINITY));
            output(progress)?.write(GsWorkflowProgress {
                is_over,
                is_complete: is_over && it.failure().is_none(),
                wake_at,
            });
            Ok(())
        })
    }
}

/// Writes why the workflow is not complete, supposing that no more events come, or "" if it is. The
/// text is cut to fit `capacity` bytes, with its NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_failure(
    coordinator: *mut GsCoordinator,
    text: *mut c_char,
    capacity: usize,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::with(coordinator, |it| {
            let why = it.0.failure().map(|failure| failure.to_string()).unwrap_or_default();
            let bytes = why.bytes().take(capacity.saturating_sub(1)).chain([0]);
            outputs(text, capacity)?
                .iter_mut()
                .zip(bytes)
                .for_each(|(place, byte)| _ = place.write(byte as c_char));
            Ok(())
        })
    }
}
