//! Workflows whose tasks share hosts, and need several cores or other resources.

use gridsched_kernel::control::{Planner, ProblemData};
use gridsched_kernel::dag::{Edge, Placement, Route, registry};

use crate::dag::{GsEdge, GsPlacement, GsPlanOutcome, GsWorkflow};
use crate::memory::{array, item, output, outputs};
use crate::status::{GS_OUT_OF_RANGE, GsStatus, Refusal, Result, status};

/// The most hosts in `GsNeeds`. The table of routes grows with the square of this.
pub const GS_MAX_HOSTS: u32 = 4096;

/// What tasks hold on one host from their start to their end, and what hosts have.
#[repr(C)]
pub struct GsNeeds {
    /// The host of each processor, in rising order from 0. A host's processors are its cores.
    pub host_of: *const u32,
    /// The cores that each task needs; NULL for one each.
    pub cores: *const u32,
    /// How many other kinds of resource there are, such as memory and GPUs.
    pub kinds: u32,
    /// Task `t` needs `amounts[t * kinds + k]` of kind `k`.
    pub amounts: *const f64,
    /// Host `h` has `capacities[h * kinds + k]` of kind `k`, which may be infinite.
    pub capacities: *const f64,
}

/// A planner with copies of the workflow and of its needs, which may be NULL.
pub(crate) unsafe fn planner(workflow: &GsWorkflow, needs: *const GsNeeds) -> Result<Planner> {
    let (tasks, processors) = (workflow.tasks as usize, workflow.processors as usize);
    let edge = |&GsEdge { from, to, bytes }| Edge { from, to, bytes };
    // SAFETY: by the contract.
    unsafe {
        let edges = array(workflow.edges, workflow.edge_count)?.iter().map(edge).collect();
        let mut data = if workflow.speeds.is_null() {
            let table = array(workflow.work, tasks.saturating_mul(processors))?;
            ProblemData::from_table(edges, table.to_vec(), processors)
        } else {
            let (work, speeds) =
                (array(workflow.work, tasks)?, array(workflow.speeds, processors)?);
            ProblemData::from_speeds(edges, work.to_vec(), speeds.to_vec())
        };
        data.route = Route { latency: workflow.latency, bandwidth: workflow.bandwidth };
        if !needs.is_null() {
            let needs = item(needs)?;
            data.host_of = array(needs.host_of, processors)?.to_vec();
            let last = data.host_of.last().filter(|&&last| last < GS_MAX_HOSTS);
            let hosts = *last.ok_or(Refusal(GS_OUT_OF_RANGE))? as usize + 1;
            data.routes = vec![data.route; hosts * hosts].into();
            data.cores =
                array(needs.cores, if needs.cores.is_null() { 0 } else { tasks })?.to_vec();
            data.kinds = needs.kinds as usize;
            data.amounts = array(needs.amounts, tasks.saturating_mul(data.kinds))?.to_vec();
            data.capacities = array(needs.capacities, hosts.saturating_mul(data.kinds))?.to_vec();
        }
        Ok(Planner::new(data)?)
    }
}

/// Like `gs_plan` for tasks with needs, working on the heap. A task's processor is one of the cores
/// that it holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_plan_with_needs(
    workflow: *const GsWorkflow,
    needs: *const GsNeeds,
    schedule: *mut GsPlacement,
    outcome: *mut GsPlanOutcome,
) -> GsStatus {
    // SAFETY: by the contract.
    status(|| unsafe {
        let (workflow, outcome) = (item(workflow)?, output(outcome)?);
        let schedule = outputs(schedule, workflow.tasks as usize)?;
        let heuristic =
            workflow.heuristic.build(|name, params| Some(registry::find(name)?.build(params)))?;
        let plan = planner(workflow, needs)?.plan(&heuristic.into())?;
        for (place, Placement { processor, start, end }) in schedule.iter_mut().zip(plan.schedule) {
            place.write(GsPlacement { processor, start, end });
        }
        outcome.write(GsPlanOutcome {
            makespan: plan.outcome.makespan,
            lower_bound: plan.outcome.lower_bound,
        });
        Ok(())
    })
}
