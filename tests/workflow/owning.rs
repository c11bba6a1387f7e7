//! The planner that owns its problem, heuristics from outside the kernel, and blocked tasks.

use std::sync::Arc;

use gridsched_kernel::Error;
use gridsched_kernel::control::{Method, Planner, ProblemData};
use gridsched_kernel::dag::{
    Edge, Heuristic, ListHeuristic, Offers, Placement, Problem, Progress, Scope, Status,
};

use crate::case::{all_heuristics, arabnejad, topcuoglu};

#[test]
fn it_plans_as_the_borrowing_planner_does_and_follows_its_own_plans() {
    for case in [topcuoglu(), arabnejad()] {
        let mut planner = case.planner();
        for heuristic in all_heuristics() {
            let plan = planner.plan(&heuristic.into()).unwrap();
            assert_eq!((plan.outcome, plan.schedule.clone()), case.plan(heuristic));
            let again = planner.plan(&Method::given(&plan.schedule)).unwrap();
            let waits_for_ports = heuristic == Heuristic::OnePort;
            assert!(again.schedule == plan.schedule || waits_for_ports, "{heuristic:?}");
        }
    }
}

struct Defaults;
impl ListHeuristic for Defaults {}

struct AllOn(u32);
impl ListHeuristic for AllOn {
    fn choose(&self, _: &Offers) -> Option<u32> {
        Some(self.0)
    }
}

struct Unranked;
impl ListHeuristic for Unranked {
    fn rank(&self, _: &Problem, ranks: &mut [f64]) -> Result<(), Error> {
        ranks.fill(f64::NAN);
        Ok(())
    }
}

#[test]
fn a_custom_heuristic_decides_and_cannot_break_the_plan() {
    let mut planner = topcuoglu().planner();
    let mut makespan = |method| planner.plan(&method).map(|plan| plan.outcome.makespan);
    // The paper gives 80 for HEFT, and the first column of its table sums to 127.
    assert_eq!(makespan(Method::Custom(Arc::new(Defaults))), Ok(80.0));
    assert_eq!(makespan(Method::Custom(Arc::new(AllOn(0)))), Ok(127.0));
    assert_eq!(makespan(Method::Custom(Arc::new(AllOn(3)))), Ok(80.0));
    assert!(makespan(Method::Custom(Arc::new(Unranked))).is_err());
    assert!(makespan(Heuristic::Custom.into()).is_err());
    assert!(makespan(Method::given(&[Placement::default()])).is_err());
}

#[test]
fn no_time_is_kept_for_a_blocked_task_or_its_descendants() {
    let edges = vec![Edge { from: 0, to: 1, bytes: 0.0 }];
    let data = ProblemData::from_speeds(edges, vec![5.0, 5.0, 2.0], vec![1.0]);
    let mut planner = Planner::new(data).unwrap();
    let before = planner.plan(&Heuristic::Heft.into()).unwrap().schedule;
    assert_eq!(before[2].start, 10.0);
    for heuristic in all_heuristics() {
        let mut progress = Progress::new(1.0, &[Status::Blocked, Status::Waiting, Status::Waiting]);
        progress.scope = Scope::Unfinished;
        let mut after = before.clone();
        let outcome = planner.replan(&heuristic.into(), &progress, &mut after).unwrap();
        assert_eq!((after[2].start, outcome.makespan), (1.0, 3.0), "{heuristic:?}");
        assert_eq!(after[..2], before[..2]);
    }
}

#[test]
fn bad_changes_and_oversized_tables_are_refused() {
    let mut planner = topcuoglu().planner();
    assert!(planner.set_work(0, 1.0).is_err() && planner.set_times(10, &[1.0; 3]).is_err());
    assert!(planner.set_times(0, &[1.0, f64::NAN, 1.0]).is_err());
    planner.set_times(0, &[1.0, 2.0, 3.0]).unwrap();
    assert_eq!(planner.problem().costs().seconds(0, 2), Some(3.0));

    let wide = ProblemData::from_speeds(vec![], vec![1.0; 20_000], vec![1.0; 20_000]);
    let planner = Planner::new(wide).unwrap();
    assert_eq!(planner.check(&Heuristic::Heft.into()), Ok(()));
    assert!(matches!(planner.check(&Heuristic::Etf.into()), Err(Error::TooMuchMemory { .. })));
}
