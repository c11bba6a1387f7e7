//! Drives a dispatcher and a front-end with workers whose messages are delayed and repeated, beside
//! a list of how often each task has started and counted. Some tasks always fail.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use gridsched_kernel::Error;
use gridsched_kernel::chunk::registry::ENTRIES;
use gridsched_kernel::chunk::{Ability, LeaseId, Options, Progress, Worker, WorkerId};
use gridsched_kernel::control::{Backlog, Dispatch, Dispatcher};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The first half ask the root, and the others the front-end.
const WORKERS: usize = 6;
const FRONT_END: WorkerId = WorkerId(WORKERS as u32);
const ABILITIES: [Ability; 3] = [Ability::Messages, Ability::Clock, Ability::Finish];
const FAULTS: [Fault; 2] = [Fault::FailsItsChunk, Fault::KillsItsWorker];

#[derive(Debug, Clone, Copy)]
enum Step {
    Read(usize),
    Work(usize),
    Serve(usize),
    Repeat(usize),
    Die(usize),
    Join(usize, Ability),
    Down,
    Up,
    Add(u64),
    Restart,
}

fn steps() -> impl Strategy<Value = Vec<(Step, f64)>> {
    let worker = || 0..WORKERS;
    let ability = prop_oneof![4 => Just(Ability::Messages), 3 => prop::sample::select(&ABILITIES)];
    let step = prop_oneof![
        60 => worker().prop_map(Step::Read),
        120 => worker().prop_map(Step::Work),
        60 => worker().prop_map(Step::Serve),
        10 => (0..6usize).prop_map(Step::Repeat),
        4 => worker().prop_map(Step::Die),
        16 => (worker(), ability).prop_map(|(id, ability)| Step::Join(id, ability)),
        20 => Just(Step::Down),
        20 => Just(Step::Up),
        2 => (0..30u64).prop_map(Step::Add),
        1 => Just(Step::Restart),
    ];
    let pause = prop_oneof![20 => Just(0.0), 40 => 0.0..1.0, 1 => 0.0..300.0];
    prop::collection::vec((step, pause), 0..600)
}

/// A report, and the tasks whose results it carries.
type Report = (LeaseId, Progress, Vec<usize>);

enum Said {
    Request,
    Report(Report),
    Failure(LeaseId),
}

/// What goes wrong when a bad task runs.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    FailsItsChunk,
    KillsItsWorker,
}

#[derive(Default)]
struct Peer {
    ability: Ability,
    backlog: Backlog,
    running: Option<(LeaseId, usize)>,
    results: Vec<usize>,
    sent: Vec<usize>,
    inbox: VecDeque<Dispatch>,
    outbox: VecDeque<Said>,
}

impl Peer {
    fn report(&mut self, (lease, progress): (LeaseId, Progress)) {
        self.outbox.push_back(Said::Report((lease, progress, std::mem::take(&mut self.results))));
    }

    fn ask_if_idle(&mut self) {
        self.outbox.extend(self.backlog.is_empty().then_some(Said::Request));
    }
}

struct Model {
    policy: usize,
    options: Options,
    now: f64,
    /// The root and the front-end.
    hubs: [Dispatcher; 2],
    down: VecDeque<Dispatch>,
    up: VecDeque<Dispatch>,
    peers: [Option<Peer>; WORKERS],
    /// The task that each of the present root's numbers stands for.
    numbered: Vec<usize>,
    /// By task: the results that the front-end holds, how often it started, and whether it counts.
    held: Vec<bool>,
    starts: Vec<u32>,
    counted: Vec<bool>,
    served: Vec<(usize, Report)>,
    epoch: u32,
    has_lost_a_worker: bool,
    faults: BTreeMap<usize, Fault>,
    given_up: BTreeSet<usize>,
    /// Tasks that were sent to a worker that died. No dispatcher can tell that they are not the cause.
    orphaned: BTreeSet<usize>,
}

fn hub_of(worker: usize) -> usize {
    worker * 2 / WORKERS
}

fn hubs(policy: usize, options: Options, epoch: u32) -> [Dispatcher; 2] {
    let (policy, options) = (ENTRIES[policy].build(&[]).unwrap(), options.epoch(epoch));
    let root = Dispatcher::new(policy, options).unwrap();
    let front_end = Dispatcher::front_end(policy, options, root.needs()).unwrap();
    [root, front_end]
}

impl Model {
    fn new(policy: usize, options: Options, faults: BTreeMap<usize, Fault>) -> Self {
        let (down, up, peers, numbered, held, starts, counted, served) = Default::default();
        let (hubs, now, epoch, has_lost_a_worker) = (hubs(policy, options, 0), 0.0, 0, false);
        Self {
            policy,
            options,
            now,
            hubs,
            down,
            up,
            peers,
            numbered,
            held,
            starts,
            counted,
            served,
            epoch,
            has_lost_a_worker,
            faults,
            given_up: BTreeSet::new(),
            orphaned: BTreeSet::new(),
        }
    }

    fn count(
        &mut self,
        hub: usize,
        numbers: Range<u64>,
        has_result: impl Fn(&Self, usize) -> bool,
    ) {
        for task in numbers.map(|number| self.numbered[number as usize]).collect::<Vec<_>>() {
            assert!(has_result(self, task), "task {task} counts without a result");
            let is_again =
                std::mem::replace(&mut [&mut self.counted, &mut self.held][hub][task], true);
            assert!(hub == 1 || !is_again, "task {task} counts twice");
            assert!(hub == 1 || !self.given_up.contains(&task), "task {task} was given up");
        }
    }

    fn serve(&mut self, hub: usize, (lease, progress, results): &Report) -> u64 {
        match self.hubs[hub].report(self.now, *lease, *progress) {
            Ok(done) => {
                self.count(hub, done.clone(), |_, task| results.contains(&task));
                done.end - done.start
            }
            Err(Error::StaleLease(_)) => 0,
            Err(error) => panic!("{error}"),
        }
    }

    fn apply(&mut self, step: Step) -> Option<()> {
        let now = self.now;
        match step {
            Step::Read(id) => {
                let peer = self.peers[id].as_mut()?;
                let message = peer.inbox.pop_front()?;
                let listens = peer.ability >= Ability::Messages;
                assert!(listens || !matches!(message, Dispatch::Recall(_)));
                if listens || matches!(message, Dispatch::Run(_)) {
                    peer.backlog.receive(now, &message).into_iter().for_each(|it| peer.report(it));
                    peer.ask_if_idle();
                }
            }
            Step::Work(id) => {
                let peer = self.peers[id].as_mut()?;
                match peer.running.take().map(|it| (it, self.faults.get(&it.1))) {
                    None => {}
                    Some(((_, task), None)) => {
                        peer.results.push(task);
                        if let Some(report) = peer.backlog.finish(now, 1) {
                            peer.report(report);
                            peer.ask_if_idle();
                        }
                    }
                    Some(((lease, _), Some(Fault::FailsItsChunk))) => {
                        peer.backlog.abandon();
                        peer.results.clear();
                        peer.outbox.push_back(Said::Failure(lease));
                        peer.ask_if_idle();
                    }
                    // What it has sent arrives before the news of its death.
                    Some((_, Some(Fault::KillsItsWorker))) => {
                        while self.apply(Step::Serve(id)).is_some() {}
                        return self.apply(Step::Die(id));
                    }
                }
                let (lease, numbers) = peer.backlog.start(now)?;
                let task = self.numbered[numbers.start as usize];
                peer.running = Some((lease, task));
                self.starts[task] += 1;
            }
            Step::Serve(id) => match self.peers[id].as_mut()?.outbox.pop_front()? {
                Said::Failure(lease) => _ = self.hubs[hub_of(id)].fail(now, lease),
                Said::Request => self.hubs[hub_of(id)].request(now, WorkerId(id as u32)).unwrap(),
                Said::Report(report) => {
                    self.serve(hub_of(id), &report);
                    self.served.push((hub_of(id), report));
                }
            },
            Step::Repeat(back) => {
                let (hub, report) = self.served.iter().rev().nth(back)?.clone();
                assert_eq!(self.serve(hub, &report), 0);
            }
            Step::Die(id) => {
                self.orphaned.extend(self.peers[id].take()?.sent);
                self.hubs[hub_of(id)].leave(now, WorkerId(id as u32)).unwrap();
                self.has_lost_a_worker = true;
            }
            Step::Join(id, ability) if self.peers[id].is_none() => {
                let worker = Worker::new(WorkerId(id as u32)).with_ability(ability);
                self.hubs[hub_of(id)].join(now, worker).unwrap();
                self.peers[id] =
                    Some(Peer { ability, outbox: [Said::Request].into(), ..Peer::default() });
            }
            Step::Join(..) => {}
            Step::Down => self.hubs[1].receive(now, &self.down.pop_front()?).unwrap(),
            Step::Up => {
                let Dispatch::Up(summary) = self.up.pop_front()? else { panic!("not a summary") };
                if self.hubs[0].worker(FRONT_END).is_none() {
                    let worker =
                        Worker::new(FRONT_END).with_slots(3).with_ability(Ability::Messages);
                    let asks_early = self.hubs[0].needs().prefetch;
                    self.hubs[0]
                        .join(now, if asks_early { worker.asking_early() } else { worker })
                        .unwrap();
                }
                for done in self.hubs[0].summary(now, FRONT_END, &summary).unwrap() {
                    self.count(0, done, |model, task| model.held[task]);
                }
                assert_eq!(self.hubs[0].summary(now, FRONT_END, &summary), Ok(vec![]));
            }
            Step::Add(count) => {
                self.hubs[0].add_tasks(count).unwrap();
                let tasks = self.counted.len()..self.counted.len() + count as usize;
                self.numbered.extend(tasks.clone());
                self.counted.resize(tasks.end, false);
                self.held.resize(tasks.end, false);
                self.starts.resize(tasks.end, 0);
            }
            // The reports that were under way reach the new dispatchers once those have leases out.
            Step::Restart => {
                let old = std::mem::take(&mut self.peers);
                self.epoch += 1;
                (self.hubs, self.has_lost_a_worker) =
                    (hubs(self.policy, self.options, self.epoch), true);
                (self.down, self.up) = Default::default();
                self.numbered = self.unfinished().collect();
                self.hubs[0].add_tasks(self.numbered.len() as u64).unwrap();
                for (id, peer) in
                    old.into_iter().enumerate().filter_map(|(id, peer)| Some((id, peer?)))
                {
                    for said in peer.outbox {
                        let Said::Report(report) = said else { continue };
                        self.served.push((hub_of(id), report));
                    }
                    [Step::Join(id, peer.ability), Step::Serve(id)]
                        .into_iter()
                        .for_each(|it| self.step(it, 0.0));
                }
                (0..self.served.len()).for_each(|back| _ = self.apply(Step::Repeat(back)));
            }
        }
        Some(())
    }

    fn unfinished(&self) -> impl Iterator<Item = usize> {
        (0..self.counted.len()).filter(|task| !self.counted[*task] && !self.given_up.contains(task))
    }

    fn step(&mut self, step: Step, pause: f64) {
        self.now += pause;
        self.apply(step);
        for hub in [1, 0] {
            while let Some(message) = self.hubs[hub].poll(self.now).unwrap() {
                match (message.worker(), &message) {
                    (Some(FRONT_END), _) => self.down.push_back(message),
                    (Some(id), _) => {
                        let peer = self.peers[id.0 as usize].as_mut().unwrap();
                        if let Dispatch::Run(lease) = &message {
                            peer.sent.extend(lease.tasks().map(|it| self.numbered[it as usize]));
                        }
                        peer.inbox.push_back(message);
                    }
                    (None, Dispatch::GaveUp(numbers)) => {
                        let task = self.numbered[numbers.start as usize];
                        assert!(hub == 0 && numbers.end == numbers.start + 1);
                        assert!(!self.counted[task] && self.given_up.insert(task), "task {task}");
                    }
                    (None, Dispatch::Resign) => {
                        // Without the last summary, nobody would learn which task kills workers.
                        while !self.faults.is_empty() && self.apply(Step::Up).is_some() {}
                        (self.down, self.up) = Default::default();
                        self.hubs[0].leave(self.now, FRONT_END).ok();
                    }
                    (None, _) => self.up.push_back(message),
                }
            }
            assert!(self.hubs[hub].wake_at().is_none_or(|at| at > self.now));
        }
        assert_eq!(self.hubs[0].job().unfinished, self.unfinished().count() as u64);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 800,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_task_is_lost_or_counts_twice_and_one_worker_can_end_the_job(
        policy in prop_oneof![3 => Just(0), 1 => 0..ENTRIES.len()],
        tasks in 0..150u64,
        at_most_once: bool,
        max_attempts in prop::option::of(1..4u32),
        faults in prop_oneof![
            Just(BTreeMap::new()),
            prop::collection::btree_map(0..150usize, prop::sample::select(&FAULTS), 1..8),
        ],
        survivor in 0..WORKERS,
        steps in steps(),
    ) {
        let options = if at_most_once { Options::default().at_most_once() } else { Options::default() };
        let options = max_attempts.map_or(options, |attempts| options.max_attempts(attempts));
        let mut model = Model::new(policy, options, faults.clone());
        model.step(Step::Add(tasks), 0.0);
        (0..WORKERS).for_each(|id| model.step(Step::Join(id, ABILITIES[id % 3 * (survivor % 2)]), 0.0));
        for (step, pause) in steps {
            model.step(step, pause);
            let may_repeat = !at_most_once || model.has_lost_a_worker || !faults.is_empty();
            prop_assert!(may_repeat || model.starts.iter().all(|&starts| starts <= 1));
        }

        model.step(Step::Join(survivor, Ability::Messages), 0.0);
        (0..WORKERS).filter(|&id| id != survivor).for_each(|id| model.step(Step::Die(id), 0.0));
        let is_owed = |task| max_attempts.is_some() || !faults.contains_key(&task);
        let back = Step::Join(survivor, Ability::Messages);
        let round = [back, Step::Read(survivor), Step::Work(survivor), Step::Serve(survivor), Step::Up, Step::Down];
        for step in round.into_iter().cycle().take(100_000) {
            if !model.unfinished().any(is_owed) {
                break;
            }
            model.step(step, 0.1);
        }
        prop_assert!(!model.unfinished().any(is_owed));
        prop_assert!(max_attempts.is_some() || model.given_up.is_empty());
        prop_assert!(model.given_up.difference(&model.orphaned).all(|task| faults.contains_key(task)));
    }
}
