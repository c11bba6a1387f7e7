//! The remedy for a test suite: shards that keep the tests of a costly fixture together.
//!
//! pytest counts a fixture in the first test that uses it. So whatever the first test of a file or a
//! class takes beyond the usual is taken to be set-up, which every shard with one of its tests pays.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use gridsched_kernel::control::{Planner, ProblemData};
use gridsched_kernel::dag::registry;

use super::gain::{Baseline, Case, Days, gain};
use super::pool::suggested_workers;
use super::{Proposal, Remedy};
use crate::Diagnostic;
use crate::base::formats::log::{Change, Runner};
use crate::study::advise::WORTHWHILE;
use crate::study::run::{Fate, Run};
use crate::study::statistics::{count, median, most, quoted, time};

const MAX_SHARDS: u32 = 4096;
/// The planner places this many of the largest pieces. The rest only fill the gaps.
const MOST_PLANNED: usize = 200;
/// A first test that takes this many times as long as the usual one holds a fixture.
const FIXTURE_RATIO: f64 = 2.0;

/// A file, a suite or a class.
struct Group<'r> {
    name: &'r str,
    tests: Vec<usize>,
}

struct Suite<'r> {
    run: &'r Run,
    /// By test: its last entry, and the groups that it is in, outermost first.
    tests: Vec<(usize, Vec<usize>)>,
    groups: Vec<Group<'r>>,
    /// The time of each test less its fixtures, and then of each group's fixture.
    times_s: Vec<f64>,
}

/// The file of a node id and its classes, each as a node id.
fn enclosing(id: &str) -> impl Iterator<Item = &str> {
    let path = id.split('[').next().unwrap_or(id);
    path.match_indices("::").map(|(end, _)| &id[..end])
}

impl<'r> Suite<'r> {
    fn new(run: &'r Run) -> Self {
        let entries = &run.log.entries;
        let mut times_s: Vec<_> = entries.iter().map(|entry| entry.seconds).collect();
        let mut suite = Self { run, tests: Vec::new(), groups: Vec::new(), times_s: Vec::new() };
        let (mut numbers, mut setup_s) = (HashMap::new(), Vec::new());
        for (number, entry) in entries.iter().enumerate() {
            if let Fate::Repeated(next) = run.fates[number] {
                times_s[next as usize] += times_s[number];
                continue;
            }
            let own_type = entry
                .kind
                .map(|kind| (run.log.type_name(kind as usize), run.log.setup_s.get(kind as usize)));
            let names: Vec<_> = match run.log.runner() {
                Runner::Pytest => enclosing(&entry.task).map(|name| (name, None)).collect(),
                _ => own_type.into_iter().collect(),
            };
            let mut groups = Vec::new();
            for (name, own_setup_s) in names {
                let group = *numbers.entry(name).or_insert(suite.groups.len());
                if group == suite.groups.len() {
                    suite.groups.push(Group { name, tests: Vec::new() });
                    setup_s.push(own_setup_s.copied().unwrap_or(0.0));
                }
                suite.groups[group].tests.push(suite.tests.len());
                groups.push(group);
            }
            suite.tests.push((number, groups));
            suite.times_s.push(times_s[number]);
        }
        // A file comes before its classes, so a fixture that could be either's counts as the file's.
        for (group, setup_s) in suite.groups.iter().zip(&mut setup_s) {
            let Some(usual_s) = median(group.tests[1..].iter().map(|&test| suite.times_s[test]))
            else {
                continue;
            };
            // `.test_durations` is sorted by name, so there the longest test stands for the first.
            let longest = group
                .tests
                .iter()
                .copied()
                .reduce(|a, b| if suite.times_s[b] > suite.times_s[a] { b } else { a });
            let first = longest.filter(|_| !run.log.is_in_order_of_run()).unwrap_or(group.tests[0]);
            if suite.times_s[first] > FIXTURE_RATIO * usual_s {
                *setup_s += std::mem::replace(&mut suite.times_s[first], usual_s) - usual_s;
            }
        }
        suite.times_s.extend(setup_s);
        suite
    }

    /// How many groups enclose `group`.
    fn depth(&self, group: usize) -> Option<usize> {
        self.tests[self.groups[group].tests[0]].1.iter().position(|&other| other == group)
    }

    /// The time of `tests` on one worker, with each of their fixtures once.
    fn shard_s(&self, tests: &[usize], times_s: &[f64]) -> f64 {
        let mut groups: Vec<_> = tests
            .iter()
            .flat_map(|&test| &self.tests[test].1)
            .map(|group| self.tests.len() + group)
            .collect();
        groups.sort_unstable();
        groups.dedup();
        tests.iter().chain(&groups).map(|&place| times_s[place]).sum()
    }

    fn makespan_s(&self, shards: &[Vec<usize>], times_s: &[f64]) -> f64 {
        most(shards.iter().map(|tests| self.shard_s(tests, times_s)))
    }

    /// Cuts `tests`, which share `depth` groups, into pieces of about `limit_s`, between groups if it can.
    fn cut(&self, tests: &[usize], depth: usize, limit_s: f64, pieces: &mut Vec<Vec<usize>>) {
        let mut parts: Vec<Vec<usize>> = Vec::new();
        let mut places = HashMap::new();
        for &test in tests {
            let group = self.tests[test].1.get(depth);
            let place =
                group.map_or(parts.len(), |group| *places.entry(group).or_insert(parts.len()));
            parts.resize_with(parts.len().max(place + 1), Vec::new);
            parts[place].push(test);
        }
        let shared_s: f64 = self.tests[tests[0]].1[..depth]
            .iter()
            .map(|group| self.times_s[self.tests.len() + group])
            .sum();
        let (mut piece, mut piece_s) = (Vec::new(), 0.0);
        for part in parts {
            let part_s = self.shard_s(&part, &self.times_s) - shared_s;
            if part.len() > 1 && part_s + shared_s > limit_s {
                self.cut(&part, depth + 1, limit_s, pieces);
                continue;
            }
            // Outermost groups share nothing, so each is a piece of its own.
            if !piece.is_empty()
                && (depth == 0 || piece_s + part_s > (limit_s - shared_s).max(limit_s / 2.0))
            {
                pieces.push(std::mem::take(&mut piece));
                piece_s = 0.0;
            }
            piece_s += part_s;
            piece.extend(part);
        }
        pieces.extend(Some(piece).filter(|piece| !piece.is_empty()));
    }

    /// The tests of each shard. Of splits that are about as good, it is the one with the fewest cuts.
    fn split(&self, shards: usize) -> Result<Vec<Vec<usize>>, Diagnostic> {
        let all = Vec::from_iter(0..self.tests.len());
        let even_s = self.shard_s(&all, &self.times_s) / shards as f64;
        let may_cut = self.run.log.runner().selects_tests();
        let mut best: Option<(f64, Vec<Vec<usize>>)> = None;
        for limit_s in [f64::INFINITY, even_s, even_s / 2.0, even_s / 4.0, even_s / 16.0] {
            let mut pieces = Vec::new();
            self.cut(&all, 0, limit_s, &mut pieces);
            let split = self.place(pieces, shards)?;
            let makespan_s = self.makespan_s(&split, &self.times_s);
            if best.as_ref().is_none_or(|best| gain(best.0, makespan_s) > WORTHWHILE) {
                best = Some((makespan_s, split));
            }
            if !may_cut || gain(makespan_s, even_s) <= WORTHWHILE {
                break;
            }
        }
        Ok(best.map(|best| best.1).unwrap_or_default())
    }

    fn place(&self, pieces: Vec<Vec<usize>>, count: usize) -> Result<Vec<Vec<usize>>, Diagnostic> {
        let mut pieces: Vec<_> =
            pieces.into_iter().map(|tests| (self.shard_s(&tests, &self.times_s), tests)).collect();
        pieces.sort_by(|a, b| b.0.total_cmp(&a.0));
        let count = count.min(pieces.len());
        let planned = if count < MOST_PLANNED { pieces.len().min(MOST_PLANNED) } else { 0 };
        let mut shards = vec![(0.0_f64, Vec::new()); count];
        if planned > 0 {
            let data = ProblemData::from_speeds(
                Vec::new(),
                pieces[..planned].iter().map(|it| it.0).collect(),
                vec![1.0; count],
            );
            let method = registry::find("best")
                .and_then(|entry| entry.build(&[]).ok())
                .expect("`best` is built in")
                .into();
            let plan =
                Planner::new(data).and_then(|mut it| it.plan(&method)).map_err(Diagnostic::new)?;
            for ((piece_s, tests), placement) in pieces.drain(..planned).zip(&plan.schedule) {
                let shard = &mut shards[placement.processor as usize];
                shard.0 += piece_s;
                shard.1.extend(tests);
            }
        }
        // Times are not negative, so their bit patterns sort in numeric order.
        let mut lightest: BinaryHeap<_> =
            shards.iter().zip(0..).map(|(it, place)| Reverse((it.0.to_bits(), place))).collect();
        for (piece_s, tests) in pieces {
            let Some(Reverse((load, place))): Option<Reverse<(u64, usize)>> = lightest.pop() else {
                break;
            };
            shards[place].1.extend(tests);
            lightest.push(Reverse(((f64::from_bits(load) + piece_s).to_bits(), place)));
        }
        shards.iter_mut().for_each(|shard| shard.1.sort_unstable());
        Ok(shards.into_iter().map(|shard| shard.1).filter(|tests| !tests.is_empty()).collect())
    }

    /// The names that select a shard's tests. A group that is wholly in the shard is named once.
    fn names(&self, tests: &[usize]) -> Vec<String> {
        let mut counts = HashMap::<usize, usize>::new();
        tests
            .iter()
            .flat_map(|&test| &self.tests[test].1)
            .for_each(|&group| *counts.entry(group).or_default() += 1);
        let name = |&test: &usize| {
            let (entry, groups) = &self.tests[test];
            let whole =
                groups.iter().find(|group| counts[group] == self.groups[**group].tests.len());
            whole.map_or(&*self.run.log.entries[*entry].task, |&group| self.groups[group].name)
        };
        let mut seen = HashSet::new();
        tests.iter().map(name).filter(|name| seen.insert(*name)).map(str::to_owned).collect()
    }
}

pub(super) fn propose(case: &Case, shards: Option<u32>) -> Result<Proposal, Diagnostic> {
    if shards.is_some_and(|shards| shards > MAX_SHARDS) {
        return Err(Diagnostic::new("--workers is out of range")
            .help(format!("ask for at most {MAX_SHARDS} shards")));
    }
    let (suite, had) = (Suite::new(&case.record.run), case.record.peak().unwrap_or(1));
    let (wall_s, all_s) =
        (case.record.run.wall_s.unwrap_or(0.0), suite.times_s.iter().sum::<f64>());
    // Every shard starts the runner. On one worker, that is what the run took beyond its tests.
    let start_up_s = if had == 1 { (wall_s - all_s).max(0.0) } else { 0.0 };
    let before = case.days(&suite.times_s, |times_s| {
        start_up_s + (wall_s - start_up_s) * times_s.iter().sum::<f64>() / all_s.max(1e-9)
    })?;
    let recorded =
        case.recorded("ss", &format!("as recorded, on {}", count(had, "worker")), wall_s);
    let mut proposal = Proposal { recorded, ..Proposal::default() };
    let entries_s: Vec<_> = case.record.run.jobs.iter().map(|job| job.seconds()).collect();
    let wanted =
        shards.unwrap_or(if had > 1 { had as u32 } else { suggested_workers(&entries_s) }) as usize;

    let split = suite.split(wanted)?;
    let after: Days =
        case.days(&suite.times_s, |times_s| start_up_s + suite.makespan_s(&split, times_s))?;
    let fixtures_s = &suite.times_s[suite.tests.len()..];
    let costliest =
        (0..fixtures_s.len()).rev().max_by(|&a, &b| fixtures_s[a].total_cmp(&fixtures_s[b]));
    // The costliest fixture's excess over the median may be a session fixture, which every shard
    // would pay.
    let worst_s = costliest.map_or(after.recorded_s(), |own| {
        let is_peer = |&group: &usize| group != own && suite.depth(group) == suite.depth(own);
        let session_s = fixtures_s[own]
            - median((0..fixtures_s.len()).filter(is_peer).map(|it| fixtures_s[it])).unwrap_or(0.0);
        let lacks_it =
            |tests: &[usize]| !tests.iter().any(|&test| suite.tests[test].1.contains(&own));
        start_up_s
            + most(split.iter().map(|tests| {
                suite.shard_s(tests, &suite.times_s) + if lacks_it(tests) { session_s } else { 0.0 }
            }))
    });
    let unexplained_s =
        if had > 1 { (wall_s - case.replay.makespan_s.unwrap_or(wall_s)).max(0.0) } else { 0.0 };
    let least = gain(wall_s, worst_s + unexplained_s);
    let alternative = case.promised(
        "best",
        &count(split.len(), "shard"),
        Baseline::Recorded(&before),
        &after,
        &[least],
    );
    if gain(wall_s, after.recorded_s()) <= WORTHWHILE && shards.is_none() {
        proposal.others.extend(Some(alternative).filter(|_| split.len() > 1));
        return Ok(proposal);
    }
    if shards.is_none() {
        proposal.notes.push(format!(
            "This is for {}; give --workers for another number.",
            count(split.len(), "worker")
        ));
    }
    if split.len() as u64 > had {
        proposal.notes.push("That is more workers than the run had, so it is an upper bound: tests that share a machine or a database may slow each other down.".to_owned());
    }
    if let Some((group, setup_s)) = costliest
        .map(|it| (&suite.groups[it], fixtures_s[it]))
        .filter(|it| it.1 > 0.05 * after.recorded_s())
    {
        proposal.notes.push(format!(
            "The shards allow for set-up, of which {} seems to have most: {}.",
            quoted(group.name),
            time(setup_s)
        ));
    }
    let order: Vec<_> = split.iter().map(|tests| suite.names(tests)).collect();
    proposal.best = Some(Remedy {
        alternative,
        change: Change { shards: order.clone(), ..Change::default() },
        order,
        model: None,
    });
    Ok(proposal)
}
