//! Remedies for tasks that a scheduler starts: first what each type asks for, and then whatever else
//! the tool has.

use std::sync::Arc;

use super::gain::{Baseline, Case, gain};
use super::{Proposal, Remedy, array, priority};
use crate::Diagnostic;
use crate::base::formats::log::{Change, Lever, Mark, Request};
use crate::study::account::Part;
use crate::study::account::needs::{lacked_memory, success};
use crate::study::advise::WORTHWHILE;
use crate::study::replay::{Graph, Model, Task};
use crate::study::run::capacity::{Bound, Host};
use crate::study::run::links::Certainty;
use crate::study::run::{Fate, Run};
use crate::study::statistics::{count, most, quoted};

/// A type's request is left alone if cutting it frees less than this share of all that was held.
const LEAST_FREED: f64 = 0.01;

pub(super) fn propose(case: &Case, model: &Model, times_s: &[f64]) -> Result<Proposal, Diagnostic> {
    let before = case.days(times_s, |times_s| model.schedule(times_s).makespan_s)?;
    let mut proposal = Proposal {
        recorded: case.recorded("first-fit", "as recorded", before.recorded_s()),
        ..Proposal::default()
    };
    let (run, requests) = (&case.record.run, requests(case));
    if requests.iter().any(Option::is_some) {
        let resized = Resized::new(case, &requests, model);
        let after =
            case.days(times_s, |times_s| resized.makespan_s(&resized.model, times_s, false))?;
        let (doubts, notes) = if case.replay.trusted {
            resized.doubts(model, times_s, before.recorded_s())?
        } else {
            Default::default()
        };
        let requests: Vec<_> = requests.iter().flatten().cloned().collect();
        let setting = match &requests[..] {
            [only] if run.log.types.list.len() > 1 => {
                format!("new requests for {}", quoted(&only.kind).replace('`', ""))
            }
            [_] => "new requests".to_owned(),
            _ => format!("new requests for {}", count(requests.len(), "type")),
        };
        let mut alternative =
            case.promised("first-fit", &setting, Baseline::Replayed(&before), &after, &doubts);
        let times_s = resized.times_s(times_s, false);
        let core_s = |model: &Model, times_s: &[f64]| {
            model
                .tasks
                .iter()
                .zip(times_s)
                .map(|(task, time_s)| f64::from(task.cores) * time_s)
                .sum::<f64>()
        };
        let held_s: f64 = run.jobs.iter().map(|job| f64::from(job.cores) * job.seconds()).sum();
        alternative.core_hours_saved =
            Some((held_s - core_s(&resized.model, &times_s)) / 3600.0).filter(|&it| it > 1e-9);
        alternative.requests.clone_from(&requests);
        if resized.lets_tasks_finish {
            (alternative.gain, alternative.gain_range, alternative.estimate.mean) =
                (None, None, None);
            proposal.notes.push("The log cannot tell how much the tasks that were killed need, so this is twice what they had.".to_owned());
        }
        // Smaller requests can also pack worse.
        if alternative.gain.is_none_or(|gain| gain > -WORTHWHILE) {
            proposal.notes.extend(notes.into_iter().filter(|_| alternative.gain.is_some()));
            let change = Change { requests, ..Change::default() };
            proposal.best = Some(Remedy {
                alternative,
                change,
                order: Vec::new(),
                model: Some((resized.model, times_s)),
            });
        }
    }
    if case.has_mostly_failed() {
        return Ok(proposal);
    }
    let room = if model.cap.is_some() { "twice the cap" } else { "twice the cores and memory" };
    proposal.what_if.extend(case.doubled(room, model, times_s, before.recorded_s()));
    priority::add(case, (model, times_s), &before, &mut proposal)?;
    array::add(case, model, times_s, &before, &mut proposal)?;
    Ok(proposal)
}

/// By type, the request that is worth changing.
fn requests(case: &Case) -> Vec<Option<Request>> {
    let (run, needs) = (&case.record.run, &case.account.needs);
    let mut freed = vec![[0.0; 2]; run.kinds()];
    let mut held = [0.0; 2];
    for job in &run.jobs {
        let (need, own) = (&needs[job.kind as usize], [job.cores.into(), job.memory_bytes]);
        for (resource, needed) in
            [need.cores.map(f64::from), need.memory_bytes].into_iter().enumerate()
        {
            held[resource] += own[resource] * job.seconds();
            freed[job.kind as usize][resource] +=
                needed.map_or(0.0, |needed| (own[resource] - needed) * job.seconds());
        }
    }
    let has = |lever| run.log.has(lever);
    let is_queued = case.account.is_notable(|part| part == Part::Queue);
    let request = |kind: usize| {
        let need = &needs[kind];
        let is_worthwhile = need.lacks_memory
            || need.lacks_time
            || (0..2).any(|it| freed[kind][it] > LEAST_FREED * held[it]);
        let time_s = need.time_s.filter(|_| need.lacks_time || has(Lever::TimeLimit));
        // Slurm's requests go in the job script. Other tools select them by type, so they need its
        // name.
        let is_named = kind < run.log.types.list.len() || has(Lever::TimeLimit);
        (has(Lever::Requests) && is_named && (is_worthwhile || is_queued && time_s.is_some())).then(
            || Request {
                kind: run.log.type_name(kind).to_owned(),
                cores: need.cores,
                memory_bytes: need.memory_bytes,
                time_s,
            },
        )
    };
    (0..run.kinds()).map(request).collect()
}

/// A run with new requests.
struct Resized<'c> {
    case: &'c Case<'c>,
    model: Model,
    /// By job: how many times as long it takes, as expected and at worst.
    factors: Vec<[f64; 2]>,
    /// Whether tasks that were killed would now run to their end, which takes an unknown time.
    lets_tasks_finish: bool,
}

/// The slowdown of a task on `cores`, if it used `used` of `had` cores: expected, and at worst. The
/// first assumes even use. The second assumes all `had` cores for part of the time, and one for the
/// rest.
fn slowing(had: f64, used: f64, cores: f64) -> [f64; 2] {
    let even = (used.min(had) / cores).max(1.0);
    let parallel = if had > cores { ((used - 1.0) / (had - 1.0)).clamp(0.0, 1.0) } else { 0.0 };
    [even, even.max(1.0 - parallel + parallel * had / cores)]
}

impl<'c> Resized<'c> {
    fn new(case: &'c Case, requests: &[Option<Request>], model: &Model) -> Self {
        let run: &Run = &case.record.run;
        let mut new = Self {
            case,
            model: model.clone(),
            factors: vec![[1.0; 2]; run.jobs.len()],
            lets_tasks_finish: false,
        };
        for (number, (task, entry)) in new.model.tasks.iter_mut().zip(&run.log.entries).enumerate()
        {
            let Some(request) = &requests[task.kind as usize] else { continue };
            if lacked_memory(run, number) || entry.mark == Some(Mark::TimedOut) {
                new.lets_tasks_finish |= success(run, number).is_none();
                if run.fates[number] != Fate::Failed {
                    (*task, new.factors[number]) =
                        (Task { cores: 0, memory_bytes: 0.0, ..*task }, [0.0; 2]);
                    continue;
                }
            }
            let cores = request.cores.unwrap_or(task.cores);
            new.factors[number] =
                slowing(task.cores.into(), entry.used_cores.unwrap_or(0.0), cores.into());
            (task.cores, task.memory_bytes) =
                (cores, request.memory_bytes.unwrap_or(task.memory_bytes));
        }
        new
    }

    fn times_s(&self, times_s: &[f64], is_worst: bool) -> Vec<f64> {
        let factor = |task: usize| {
            self.factors.get(task).map_or(1.0, |factors| factors[usize::from(is_worst)])
        };
        times_s.iter().enumerate().map(|(task, time_s)| factor(task) * time_s).collect()
    }

    fn makespan_s(&self, model: &Model, times_s: &[f64], is_worst: bool) -> f64 {
        model.schedule(&self.times_s(times_s, is_worst)).makespan_s
    }

    /// The gain under the worst reading of the log and under the best, and sentences on what moves it.
    fn doubts(
        &self,
        recorded: &Model,
        times_s: &[f64],
        before_s: f64,
    ) -> Result<(Vec<f64>, Vec<String>), Diagnostic> {
        let (run, waits) = (
            &self.case.record.run,
            self.case.record.waits.as_ref().expect("a trusted replay has start times"),
        );
        let graph = |least| Arc::new(Graph::of(&waits.links, run.jobs.len(), least));
        let expected = gain(before_s, self.makespan_s(&self.model, times_s, false));
        let slowed = gain(before_s, self.makespan_s(&self.model, times_s, true));
        let worst = Model { graph: graph(Certainty::Possible), ..self.model.clone() };
        let least = gain(before_s, self.makespan_s(&worst, times_s, true));

        // The hosts may be larger than their observed peak, by any amount too small to have changed
        // the recorded run.
        let is_open = waits.capacity.bound == Bound::Hosts && !waits.capacity.is_stated;
        let cores = most(run.jobs.iter().map(|job| f64::from(job.cores))) - 1.0;
        let memory_bytes = 0.99 * most(run.jobs.iter().map(|job| job.memory_bytes));
        let additions = [
            [cores, f64::INFINITY],
            [0.0, f64::INFINITY],
            [f64::INFINITY, memory_bytes],
            [f64::INFINITY, 0.0],
        ];
        // One user's later jobs may have been submitted only because earlier ones had ended.
        let is_driven = run.has_arrivals() && run.log.users.list.len() <= 1;
        let mut hopeful = Model { graph: graph(Certainty::Sure), ..self.model.clone() };
        hopeful.tasks.iter_mut().filter(|_| is_driven).for_each(|task| task.release_s = 0.0);
        let best = self.case.progress.each(&[&additions[..2], &additions[2..]], |additions| {
            let enlarged = |[cores, memory_bytes]: [f64; 2]| {
                let enlarge = |it: &Host| Host {
                    cores: it.cores + cores,
                    memory_bytes: it.memory_bytes + memory_bytes,
                    ..*it
                };
                Vec::from_iter(
                    recorded
                        .hosts
                        .iter()
                        .map(|host| if host.cores > 0.0 { enlarge(host) } else { *host }),
                )
            };
            let agrees = |hosts: &Vec<Host>| {
                let makespan_s =
                    Model { hosts: hosts.clone(), ..recorded.clone() }.schedule(times_s).makespan_s;
                gain(before_s, makespan_s).abs() <= WORTHWHILE
            };
            let hosts = additions.iter().filter(|_| is_open).map(|&it| enlarged(it)).find(agrees);
            let model = Model { hosts: hosts.unwrap_or(recorded.hosts.clone()), ..hopeful.clone() };
            Ok(gain(before_s, self.makespan_s(&model, times_s, false)))
        })?;

        let mut notes = Vec::new();
        if least < expected - 0.05 {
            notes.push(format!("The low end is for {}.", match (slowed < expected - 0.01, least < slowed - 0.01) {
                (true, true) => "tools that are slower on fewer cores, and for waits that were dependencies",
                (true, false) => "tools that are slower on fewer cores",
                (false, _) => "waits that were dependencies",
            }));
        }
        if most(best.iter().copied()) > expected + 0.05 {
            notes.push(format!("The high end is for {}.", match (is_open, waits.links.links.is_empty() && !is_driven) {
                (true, true) => "hosts that have more cores or memory than were seen in use",
                (true, false) => "hosts that are larger than was seen, and for waits that were no dependencies",
                (false, _) => "waits that were no dependencies",
            }));
        }
        if is_open && self.case.account.is_notable(|part| matches!(part, Part::Requests(_))) {
            notes.push("This holds if what tasks waited for was these hosts, and not a cap on their number.".to_owned());
        }
        Ok(([least, slowed].into_iter().chain(best).collect(), notes))
    }
}
