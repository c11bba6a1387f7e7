//! The remedy `snakemake --scheduler gridsched`, tried with the kernel's rule that it runs.

use gridsched_kernel::control::backfill::{Job, start_now};

use super::gain::{Baseline, Case, Days, gain};
use super::{Proposal, Remedy};
use crate::Diagnostic;
use crate::base::formats::log::{Change, Format, Lever};
use crate::study::advise::WORTHWHILE;
use crate::study::replay::Model;

/// The rule looks at every ready job at each event, so it is tried on no more jobs than this.
const MOST_JOBS: usize = 2000;

/// For each task, the sum of `lengths` along the longest path from it to the end.
fn paths(model: &Model, lengths: &[f64]) -> Vec<f64> {
    let mut unmet = model.graph.parent_counts(lengths.len());
    let mut order: Vec<_> =
        (0..lengths.len() as u32).filter(|&task| unmet[task as usize] == 0).collect();
    let mut next = 0;
    while let Some(&task) = order.get(next) {
        next += 1;
        for &child in model.graph.children(task) {
            unmet[child as usize] -= 1;
            order.extend((unmet[child as usize] == 0).then_some(child));
        }
    }
    let mut paths = lengths.to_vec();
    for &task in order.iter().rev() {
        paths[task as usize] +=
            model.graph.children(task).iter().map(|&it| paths[it as usize]).fold(0.0, f64::max);
    }
    paths
}

/// Adds the scheduler to the proposal's remedy, if that gains more.
pub(super) fn add(
    case: &Case,
    recorded: (&Model, &[f64]),
    before: &Days,
    proposal: &mut Proposal,
) -> Result<(), Diagnostic> {
    let log = &case.record.run.log;
    let changed = proposal.best.as_ref().and_then(|best| best.model.as_ref());
    let (model, times_s) = changed.map_or(recorded, |(model, times_s)| (model, times_s));
    let is_open =
        proposal.best.as_ref().is_none_or(|best| best.alternative.estimate.mean.is_some());
    // The rule is tried on one pool of cores and memory.
    let is_one_pool = model.hosts.iter().filter(|host| host.cores > 0.0).count() == 1
        && model.cap.is_none()
        && model.type_caps.iter().all(Option::is_none);
    if !log.has(Lever::CriticalPath)
        || !is_one_pool
        || log.dependencies.is_none()
        || model.tasks.len() > MOST_JOBS
        || !is_open
    {
        return Ok(());
    }
    // The scheduler takes times from benchmarks. With none, a path is as long as its number of jobs.
    let has_times =
        log.format == Format::Snakemake || log.entries.iter().any(|it| it.used_cores.is_some());
    let paths = paths(model, &if has_times { times_s.to_vec() } else { vec![1.0; times_s.len()] });
    let job = |task: u32, elapsed_s: f64| {
        let (needs, task) = (&model.tasks[task as usize], task as usize);
        Job::new(
            vec![needs.cores.into(), needs.memory_bytes],
            has_times.then(|| times_s[task] - elapsed_s),
            paths[task],
        )
    };
    let choose = |now_s: f64, free: [f64; 2], running: &[(u32, f64)], ready: &[u32]| {
        let running: Vec<_> =
            running.iter().map(|&(task, since_s)| job(task, now_s - since_s)).collect();
        let chosen = start_now(
            &free.map(|it| it.max(0.0)),
            &running,
            &Vec::from_iter(ready.iter().map(|&it| job(it, 0.0))),
        );
        chosen.unwrap_or_default().into_iter().map(|place| ready[place]).collect()
    };
    let plain = case.days(times_s, |times_s| model.schedule(times_s).makespan_s)?;
    let after = case.days(times_s, |times_s| model.schedule_by(times_s, &choose).makespan_s)?;
    // The rule breaks ties by name, which may differ from the log's order, so try the reverse order
    // too.
    let reversed = |now_s, free, running: &[(u32, f64)], ready: &[u32]| {
        choose(now_s, free, running, &Vec::from_iter(ready.iter().rev().copied()))
    };
    let other_s = model.schedule_by(times_s, &reversed).makespan_s;
    let further = gain(plain.0.iter().sum(), after.0.iter().sum())
        .min(gain(plain.recorded_s(), after.recorded_s().max(other_s)));
    if further <= WORTHWHILE || case.record.run.is_dated && !case.replay.trusted {
        return Ok(());
    }
    let earlier = proposal.best.take();
    let setting =
        earlier.as_ref().map_or(String::new(), |it| format!("{}, and ", it.alternative.setting))
            + "--scheduler gridsched";
    let doubts = earlier
        .iter()
        .flat_map(|it| it.alternative.gain_range)
        .flatten()
        .chain([gain(before.recorded_s(), other_s)]);
    let mut alternative = case.promised(
        "critical-path",
        &setting,
        Baseline::Replayed(before),
        &after,
        &Vec::from_iter(doubts),
    );
    let (mut change, mut model) = (Change::default(), None);
    if let Some(earlier) = earlier {
        (alternative.requests, alternative.core_hours_saved) =
            (earlier.alternative.requests.clone(), earlier.alternative.core_hours_saved);
        (change, model) = (earlier.change, earlier.model);
        proposal.others.push(earlier.alternative);
    }
    change.follows_critical_path = true;
    proposal.notes.push("That scheduler comes with gridsched's Python package.".to_owned());
    proposal.best = Some(Remedy { alternative, change, order: Vec::new(), model });
    Ok(())
}
