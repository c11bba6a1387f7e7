//! Advice on the log of a workflow: which ready task to start first, and which cost to cut.

use std::sync::Arc;

use super::trial::{Subject, Trial};
use super::{Advice, Alternative, NOISE, Question, Spread, Study, WORTHWHILE, breakdown};
use crate::Diagnostic;
use crate::base::sort::SharedSort;
use crate::study::fit::replay::Progress;
use crate::study::fit::statistics::{percent, time};
use crate::study::fit::workflow::{Costs, WorkflowRun, bandwidth};

pub(super) fn study(
    question: &Question,
    run: &WorkflowRun,
    costs: &Costs,
    progress: &Progress,
) -> Result<Study, Diagnostic> {
    let subject = Arc::new(Subject::Workflow(run.replay(costs)));
    let trial = |policy: &str, setting: &str, changes: &[String]| {
        let own = [format!("policies=[\"{policy}\"]"), format!("workflow.noise={NOISE}")];
        let (policy, setting) = (policy.to_owned(), setting.to_owned());
        Trial {
            alternative: Alternative { policy, setting, ..Alternative::default() },
            subject: Arc::clone(&subject),
            overrides: [&own, &question.set[..], changes].concat(),
            policy: 0,
        }
    };
    let priorities = match run.engine.as_deref().map(str::to_lowercase).as_deref() {
        Some("snakemake") => "longest path first, by each rule's priority",
        Some("pegasus") => "longest path first, by the DAGMan profile priority",
        Some("slurm") => "longest first, by the order of submission or --nice",
        _ => "longest path first",
    };
    let mut trials = vec![
        trial("fcfs", "first come, first served", &[]),
        trial("critical-path", priorities, &[]),
    ];
    let runs = (30_000 / run.recorded.tasks.max(1)).clamp(3, 20);
    let first = trials[0].values("makespan_s", 0..runs, progress)?;
    let measure = |trial: &Trial| {
        let values = trial.values("makespan_s", 0..runs, progress)?;
        Ok::<_, Diagnostic>(trial.alternative.clone().measured(&values, &first, Spread::OfOneRun))
    };
    let baseline = trials[0].alternative.clone().measured(&first, &first, Spread::OfOneRun);
    let mut advice = Advice::new("makespan_s", vec![baseline, measure(&trials[1])?], WORTHWHILE);
    trials.order_by_key(|trial| trial.alternative.setting != advice.best.setting);

    let &Costs { task_delay_s, submit_time_s, byte_time_s } = costs;
    let more_nodes = run.pools.iter().enumerate();
    let more_nodes =
        more_nodes.map(|(at, pool)| format!("platform.clusters.{at}.nodes={}", 2 * pool.nodes));
    let levers = [
        (
            task_delay_s > 0.0,
            "half the delay of a task",
            vec![format!("engine.task_delay={}", task_delay_s / 2.0)],
        ),
        (
            submit_time_s > 0.0,
            "half the time to submit",
            vec![format!("engine.submit_time={}", submit_time_s / 2.0)],
        ),
        (
            byte_time_s > 0.0,
            "storage twice as fast",
            vec![format!("storage.bandwidth=\"{}\"", bandwidth(byte_time_s / 2.0))],
        ),
        (run.are_machines_known, "twice the machines", more_nodes.collect()),
    ];
    for (_, setting, changes) in levers.iter().filter(|lever| lever.0) {
        advice.what_if.extend(measure(&trial("fcfs", setting, changes)).ok());
    }
    advice.what_if.order_by(|a, b| b.gain.partial_cmp(&a.gain).expect("gains are finite"));

    // Costs overlap, so each gets the share of the overhead that it would cause alone.
    let none = Costs::default();
    let alone = [
        none,
        Costs { task_delay_s, ..none },
        Costs { submit_time_s, ..none },
        Costs { byte_time_s, ..none },
        *costs,
    ];
    let makespans =
        progress.each(&alone, |costs| Ok(run.replay(costs).makespan_s()?.0.unwrap_or(0.0)))?;
    let (free_s, overhead_s) = (makespans[0], makespans[4] - makespans[0]);
    let caused_s = [1, 2, 3].map(|cost| (makespans[cost] - free_s).max(0.0));
    let scale = overhead_s / caused_s.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    advice.time_spent = breakdown::shares(&[
        ("running tasks", free_s),
        ("the engine's delays", caused_s[0] * scale),
        ("submitting tasks", caused_s[1] * scale),
        ("moving files", caused_s[2] * scale),
    ]);
    advice.sentences.push(breakdown::sentence("that time", &advice.time_spent));
    if let Some(lever) = advice.what_if.first().filter(|it| it.gain > Some(WORTHWHILE)) {
        let (setting, gain) = (&lever.setting, percent(lever.gain.unwrap_or(0.0)));
        advice.sentences.push(format!("Beyond scheduling, {setting} would save most: {gain}."));
    }
    if overhead_s > free_s {
        advice.sentences.push(format!(
            "Without overhead the run would take {}, so fewer and larger tasks should help. One log \
             cannot tell how the overhead splits: fit several, and ask about that scenario.",
            time(free_s)
        ));
    }
    Ok(Study { advice, trials })
}
