//! Charges the time that the critical chain waited behind other jobs to those jobs, in proportion
//! to the resources that each held.
//!
//! Running totals keep this to one pass. Each total is what one core or byte would have been
//! charged had it been held from time 0, so a job's charge is the total at its end less that at its
//! start.

use super::chain::{Behind, Obstacle, handover};
use super::needs::Need;
use super::{Ledger, Part};
use crate::study::run::reading::Record;
use crate::study::run::waits::Waits;
use crate::study::run::{Fate, MOST_LATENCY_S, Run};

/// Cores, then bytes of memory.
type Amounts = [f64; 2];

#[derive(Debug, Clone, Copy, Default)]
struct Totals {
    /// Charged to one held core, whether or not the chain was waiting.
    wall_s: f64,
    /// Charged to one held core while the chain waited: here for resources, in `capped_s` under a
    /// cap.
    free_s: f64,
    capped_s: f64,
    /// Charged to one core or byte that was held and not needed.
    unused_s: Amounts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Handover,
    Start,
    End,
}

/// The resources held by the jobs that are running or being started.
#[derive(Default)]
struct Holders {
    count: usize,
    held: Amounts,
    unused: Amounts,
}

fn held(run: &Run, job: usize) -> Amounts {
    [run.jobs[job].cores.into(), run.jobs[job].memory_bytes]
}

fn unused(run: &Run, needs: &[Need], number: usize) -> Amounts {
    let job = &run.jobs[number];
    let need = &needs[job.kind as usize];
    let needed = [need.cores.map(f64::from), need.memory_bytes]
        .map(|it| it.filter(|_| run.fates[job.first()] == Fate::Done));
    [0, 1].map(|it| needed[it].map_or(0.0, |needed| (held(run, number)[it] - needed).max(0.0)))
}

/// Charges the chain's waits, `behind`, in the ledger. Returns each type's part of the wall time.
pub(super) fn charge(
    record: &Record,
    waits: &Waits,
    needs: &[Need],
    behind: &[Behind],
    ledger: &mut Ledger,
) -> Vec<f64> {
    let run = &record.run;
    let mut events = Vec::with_capacity(3 * run.jobs.len());
    for (number, job) in (0_u32..).zip(&run.jobs) {
        let (handed_s, part) = handover(record, waits, number as usize);
        let handed_s = if part == Part::Queue { job.start_s } else { handed_s };
        let times =
            [(handed_s, Event::Handover), (job.start_s, Event::Start), (job.end_s, Event::End)];
        events.extend(times.map(|(time_s, event)| (time_s.to_bits(), event, number)));
    }
    events.sort_unstable();

    let hosts = || waits.capacity.hosts.iter().filter(|host| host.cores > 0.0);
    let capacity: Amounts =
        [hosts().map(|it| it.cores).sum(), hosts().map(|it| it.memory_bytes).sum()];
    let host_count = hosts().count() as f64;
    // Of the resources too full to admit `job`, the one with the largest unused share, and that
    // share.
    let waste = |holders: &Holders, job: u32| {
        let is_full = |&it: &usize| {
            holders.held[it] + host_count * held(run, job as usize)[it] > capacity[it]
        };
        let shares =
            (0..2).filter(is_full).map(|it| (it, holders.unused[it] / holders.held[it].max(1.0)));
        shares.reduce(|a, b| if b.1 > a.1 { b } else { a })
    };

    let (mut totals, mut holders, mut now_s) = (Totals::default(), Holders::default(), 0.0);
    let (mut since, mut shares_s) =
        (vec![Totals::default(); run.jobs.len()], vec![0.0; run.kinds()]);
    let mut behind = behind;
    for (time, event, number) in events {
        let (time_s, number) = (f64::from_bits(time), number as usize);
        let per_core = if holders.count > 0 { 1.0 / holders.held[0] } else { 0.0 };
        totals.wall_s += (time_s - now_s) * per_core;
        while let Some(Behind { span_s, obstacle }) =
            behind.first().filter(|it| it.span_s.start < time_s)
        {
            let seconds = span_s.end.min(time_s) - span_s.start.max(now_s);
            match *obstacle {
                _ if holders.count == 0 && time_s - now_s <= MOST_LATENCY_S => {
                    ledger.add(Part::Dispatch, seconds)
                }
                Obstacle::Unknown if holders.count == 0 => ledger.add(Part::Idle, seconds),
                _ if holders.count == 0 => ledger.add(Part::Queue, seconds),
                Obstacle::Unknown => totals.free_s += seconds * per_core,
                Obstacle::Cap => totals.capped_s += seconds * per_core,
                Obstacle::Full { job } => {
                    let waste = waste(&holders, job);
                    if let Some((resource, _)) = waste {
                        totals.unused_s[resource] += seconds / holders.held[resource].max(1.0);
                    }
                    totals.free_s +=
                        seconds * (1.0 - waste.map_or(0.0, |(_, share)| share)) * per_core;
                }
            }
            if span_s.end > time_s {
                break;
            }
            behind = &behind[1..];
        }
        now_s = time_s;

        let (job, before) = (&run.jobs[number], std::mem::replace(&mut since[number], totals));
        let (held, unused) = (held(run, number), unused(run, needs, number));
        if event != Event::Handover {
            let [free_s, capped_s] =
                [totals.free_s - before.free_s, totals.capped_s - before.capped_s]
                    .map(|it| it * held[0]);
            let unused_s =
                (0..2).map(|it| unused[it] * (totals.unused_s[it] - before.unused_s[it]));
            ledger.add(Part::Requests(job.kind), unused_s.sum());
            shares_s[job.kind as usize] += (totals.wall_s - before.wall_s) * held[0];
            if event == Event::Start {
                ledger.add(handover(record, waits, number).1, free_s + capped_s);
            } else {
                ledger.add_run(run, number, free_s, Part::Work(job.kind));
                ledger.add_run(run, number, capped_s, Part::Limit);
            }
        }
        let sign = match event {
            Event::Handover => 1.0,
            Event::Start => continue,
            Event::End => -1.0,
        };
        holders = Holders {
            count: holders.count.saturating_add_signed(sign as isize),
            held: [0, 1].map(|it| holders.held[it] + sign * held[it]),
            unused: [0, 1].map(|it| holders.unused[it] + sign * unused[it]),
        };
    }
    shares_s
}
