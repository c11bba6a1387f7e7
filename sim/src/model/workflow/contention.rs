//! Compares plans under contention between transfers, which the planner does not model.

use std::borrow::Cow;

use gridsched_kernel::control::coordinator::{Settings, Strategy};
use gridsched_kernel::control::{Method, Plan, Planner};
use gridsched_kernel::dag::Heuristic;

use super::gaps;
use super::run::{self, Conditions};
use crate::platform::Platform;

/// Under `best` on a platform with contention, simulates the planner's finalists, and gives
/// `settings` the one that ends first as their first plan. `gridsched plan` chooses in the same
/// way, so a coordinator can be given that very plan.
///
/// These runs meet no noise, faults or changes, of which a real scheduler would know nothing yet.
pub(super) fn choose_best(
    conditions: Conditions,
    estimates: &mut Planner,
    settings: &mut Settings,
) {
    let Strategy::Plan(Method::BuiltIn(Heuristic::Best(search))) = settings.strategy else {
        return;
    };
    // Redundant executions each plan for their own share of the hosts.
    if conditions.platform.contention && settings.recovery.redundancy == 1 {
        let finalists = estimates.finalists(search).unwrap_or_default();
        begin_with_fastest(conditions, estimates, settings, finalists);
    }
}

fn begin_with_fastest(
    conditions: Conditions,
    estimates: &Planner,
    settings: &mut Settings,
    plans: Vec<Plan>,
) {
    let platform = &steady(conditions.platform);
    let conditions = Conditions { platform, noise: 0.0, faults: None, ..conditions };
    let timed = plans.into_iter().map(|it| (simulate(conditions, estimates, settings, &it), it));
    settings.first_plan = timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, plan)| plan.schedule);
}

/// Replaces [`choose_best`] where some hosts have no route: gives `settings` a first plan that uses
/// only existing routes. A caller's own heuristic or plan is left as it is.
pub(super) fn choose_routed(
    conditions: Conditions,
    estimates: &mut Planner,
    settings: &mut Settings,
) {
    let Strategy::Plan(Method::BuiltIn(heuristic)) = settings.strategy else { return };
    let plans = match heuristic {
        Heuristic::Best(search) if conditions.platform.contention => estimates.finalists(search),
        _ => estimates.plan(&heuristic.into()).map(|plan| vec![plan]),
    };
    let plans = gaps::keep_to_routes(estimates, heuristic, plans.unwrap_or_default());
    begin_with_fastest(conditions, estimates, settings, plans);
}

/// When `plan` ends, or infinity if its run fails.
pub(super) fn simulate(
    conditions: Conditions,
    estimates: &Planner,
    settings: &Settings,
    plan: &Plan,
) -> f64 {
    let mut settings = settings.clone();
    settings.strategy = Strategy::Plan(Method::given(&plan.schedule));
    let run = run::run(conditions, estimates.clone(), settings, None);
    if run.failure.is_none() { run.makespan_s } else { f64::INFINITY }
}

/// The platform without its failures and profiles.
pub(super) fn steady(platform: &Platform) -> Cow<'_, Platform> {
    let mut platform = Cow::Borrowed(platform);
    if !(platform.failures.is_empty() && platform.variations.is_empty()) {
        let platform = platform.to_mut();
        (platform.failures, platform.variations) = (Vec::new(), Vec::new());
    }
    platform
}
