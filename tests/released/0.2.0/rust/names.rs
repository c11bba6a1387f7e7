//! The names that the manual and the crates' front pages show, and the calls that they describe.

use std::collections::BTreeMap;

#[allow(unused_imports)]
use gridsched::{
    Chart, Diagnostic, Estimate, Files, Registry, Report, Scenario, Source, Workflow, advise,
    deadline, fit, kinds, presets, solve, trace,
};
#[allow(unused_imports)]
use gridsched_kernel::{
    control::backfill::start_now,
    control::coordinator::{Action, Event},
    control::{Backlog, Coordinator, Dispatch, Dispatcher, Planner},
    dag::ListHeuristic,
    datagrid, forecast, replica,
};

#[allow(dead_code)]
fn is_an_event_of_the_manual(event: Event) -> bool {
    use Event::*;
    matches!(event, Started { .. } | Finished { .. } | Failed { .. } | Saved { .. } | Wake)
        || matches!(event, Unresponsive { .. } | Exited { .. } | Arrived { .. } | Damaged { .. })
        || matches!(event, HostDown { .. } | HostUp { .. } | Suspended { .. })
}

#[allow(dead_code)]
fn is_an_action_of_the_manual(action: Action) -> bool {
    use Action::*;
    matches!(action, Start { .. } | Cancel { .. } | Accept { .. } | Discard { .. })
        || matches!(action, Send { .. } | CancelTransfer { .. })
}

#[test]
fn a_log_is_fitted_and_advised_on() -> Result<(), Diagnostic> {
    let log = include_str!("../inputs/job.log");
    let mut files = BTreeMap::from([("job.log".to_owned(), log.to_owned())]);

    let mut question = fit::Question::default();
    question.logs = vec!["job.log".to_owned()];
    let fitted = fit::fit(&question, &files, &|_, _| {})?;
    assert_eq!((fitted.runs[0].tasks, fitted.runs[0].workers), (120, 4));

    let mut question = advise::Question::default();
    question.input = "job.log".to_owned();
    let advice = advise::advise(&question, &files, &|_, _| {})?;
    assert!(!advice.sentences.is_empty() && !advice.best.setting.is_empty());

    files.extend(fitted.files);
    let scenario = Scenario::load(&Source::new("job.toml", &fitted.scenario), &[], &files)?;
    let stored = scenario.run(&|_, _| {}).to_json();
    let report = Report::from_json(&Source::new("job.json", &stored))?;
    assert!(report.results[0].mean("makespan_s").is_some());
    let _ = report.compare("makespan_s");
    Ok(())
}
