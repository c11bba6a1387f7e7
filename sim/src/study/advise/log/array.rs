//! Remedies for a job array: packing short jobs, and raising its throttle.

use super::gain::{Baseline, Case, Days, gain, unpromised};
use super::{Proposal, Remedy};
use crate::Diagnostic;
use crate::base::formats::log::{Change, Lever, Request};
use crate::study::account::Part;
use crate::study::account::needs::time_limit_s;
use crate::study::advise::trial::chunk_sizes;
use crate::study::advise::{Alternative, WORTHWHILE};
use crate::study::replay::Model;
use crate::study::statistics::{count, most, percent, time};

/// Packed jobs run for no longer than this, which most partitions allow.
const LONGEST_JOB_S: f64 = 4.0 * 3600.0;
/// Without a trusted replay, packing is advised only if it looks like saving this share.
const CLEAR_GAIN: f64 = 0.25;
const ROUNDS: usize = 2;

pub(super) fn add(
    case: &Case,
    model: &Model,
    times_s: &[f64],
    before: &Days,
    proposal: &mut Proposal,
) -> Result<(), Diagnostic> {
    let log = &case.record.run.log;
    let is_array =
        log.has(Lever::Batches) && log.paste(&Change { cap: Some(1), ..Change::default() }).is_ok();
    if !is_array || !case.record.run.is_dated {
        return Ok(());
    }
    if let Some(cap) = model.cap.filter(|_| log.is_capped && case.account.lead == Part::Limit) {
        let cap = 2 * u64::from(cap);
        let bound = proposal
            .what_if
            .first()
            .and_then(|it| it.gain)
            .map(|it| format!(" That saves {} at the most.", percent(it)));
        proposal.notes.push(format!(
            "Raise the cap only if whatever it protects can take {cap} jobs at once.{}",
            bound.unwrap_or_default()
        ));
        let remedy =
            extend(proposal, unpromised("first-fit", &format!("a cap of %{cap}"), f64::NAN));
        remedy.change.cap = Some(cap);
        return Ok(());
    }
    // A remedy that already gains is not mixed with one whose gain is less sure.
    let has_gain = proposal.best.as_ref().is_some_and(|it| it.alternative.gain > Some(WORTHWHILE));
    if has_gain
        || log.pending > 0
        || !case.account.is_notable(|part| matches!(part, Part::Queue | Part::Dispatch))
    {
        return Ok(());
    }
    let Some((size, alternative)) = pack(case, model, times_s, before, &mut proposal.notes)? else {
        return Ok(());
    };
    let limit_s = time_limit_s(size as f64 * most(times_s.iter().copied()));
    let remedy = extend(proposal, alternative);
    remedy.alternative.params.insert("chunk".to_owned(), size.into());
    if remedy.change.requests.is_empty() {
        remedy
            .change
            .requests
            .push(Request { kind: log.type_name(0).to_owned(), ..Request::default() });
    }
    remedy.change.requests.iter_mut().for_each(|request| request.time_s = Some(limit_s));
    remedy.alternative.requests.clone_from(&remedy.change.requests);
    (remedy.change.chunk, remedy.change.cap) =
        (Some(size), model.cap.filter(|_| log.is_capped).map(u64::from));
    Ok(())
}

/// Makes `alternative` the proposal's remedy, and keeps any changes of requests from the earlier
/// remedy.
fn extend(proposal: &mut Proposal, mut alternative: Alternative) -> &mut Remedy {
    let earlier = proposal.best.take();
    if let Some(earlier) = earlier.as_ref().map(|it| &it.alternative) {
        alternative.setting = format!("{}, and {}", alternative.setting, earlier.setting);
        (alternative.requests, alternative.core_hours_saved) =
            (earlier.requests.clone(), earlier.core_hours_saved);
    }
    let change = earlier.map(|it| it.change).unwrap_or_default();
    proposal.best.insert(Remedy { alternative, change, order: Vec::new(), model: None })
}

/// How many tasks to put in each job, if that helps.
fn pack(
    case: &Case,
    model: &Model,
    times_s: &[f64],
    before: &Days,
    notes: &mut Vec<String>,
) -> Result<Option<(usize, Alternative)>, Diagnostic> {
    let run = &case.record.run;
    let jobs_s = |size: usize, times_s: &[f64]| {
        Vec::from_iter(times_s.chunks(size).map(|chunk| chunk.iter().sum::<f64>()))
    };
    let is_short = |&size: &usize| most(jobs_s(size, times_s)) <= LONGEST_JOB_S;
    let sizes: Vec<_> =
        chunk_sizes(times_s.len(), 1).into_iter().skip(1).filter(is_short).collect();
    let best = |makespan_s: &dyn Fn(usize) -> f64| {
        let screened: Vec<_> = sizes.iter().map(|&size| (size, makespan_s(size))).collect();
        let least_s = screened.iter().map(|it| it.1).fold(f64::INFINITY, f64::min);
        screened.into_iter().find(|it| it.1 <= least_s * (1.0 + WORTHWHILE))
    };
    if case.replay.trusted {
        let makespan_s = |size: usize, times_s: &[f64]| {
            let jobs_s = jobs_s(size, times_s);
            Model {
                tasks: model.tasks[..jobs_s.len()].to_vec(),
                graph: Default::default(),
                ..model.clone()
            }
            .schedule(&jobs_s)
            .makespan_s
        };
        let Some((size, _)) = best(&|size| makespan_s(size, times_s)) else { return Ok(None) };
        let after = case.days(times_s, |times_s| makespan_s(size, times_s))?;
        let alternative = case.promised(
            "css",
            &run.log.chunk_words(size),
            Baseline::Replayed(before),
            &after,
            &[],
        );
        return Ok(Some((size, alternative)).filter(|it| it.1.gain > Some(WORTHWHILE)));
    }
    let size = if case.account.lead == Part::Dispatch {
        // A few jobs for each slot balance the load, and still need few dispatches.
        let most_size = times_s.len() / (ROUNDS * case.record.peak().unwrap_or(1) as usize);
        sizes.iter().copied().rfind(|&size| size <= most_size)
    } else {
        let mut waits_s: Vec<_> = run.jobs.iter().map(|job| job.start_s - job.begin_s()).collect();
        waits_s.sort_unstable_by(f64::total_cmp);
        // The longest of n waits drawn from the recorded ones is expected near their n / (n + 1)
        // quantile.
        let guess_s = |size: usize| {
            let jobs_s = jobs_s(size, times_s);
            waits_s[waits_s.len() * jobs_s.len() / (jobs_s.len() + 1)] + most(jobs_s)
        };
        best(&guess_s)
            .filter(|it| gain(run.wall_s.unwrap_or(0.0), it.1) >= CLEAR_GAIN)
            .map(|it| it.0)
    };
    let Some(size) = size else { return Ok(None) };
    let jobs_s = jobs_s(size, times_s);
    notes.push(format!(
        "That makes {} of up to {}, and so {} in the queue in place of {}. A longer job may wait longer.",
        count(jobs_s.len(), "job"),
        time(most(jobs_s.iter().copied())),
        count(jobs_s.len(), "wait"),
        times_s.len()
    ));
    Ok(Some((size, unpromised("css", &run.log.chunk_words(size), f64::NAN))))
}
