//! An engine that lives on a coordinator: its graph grows, its hosts come and go, its tasks fail,
//! and it restarts. It keeps books of its own, and checks every action against them.

use std::collections::{BTreeMap, BTreeSet};

use gridsched_kernel::Error;
use gridsched_kernel::control::coordinator::{
    Action, Assignment, Attempt, ErrorClass, Event, History, NewHost, NewTask, ReadyPolicy, Remedy,
    Settings, Standing, Strategy, TaskState, Transfer, View,
};
use gridsched_kernel::control::{Coordinator, Planner, ProblemData};
use gridsched_kernel::dag::{Edge, Heuristic, Route};
use proptest::collection::vec;
use proptest::prelude::*;

const MAX_ATTEMPTS: u32 = 40;
/// Cores and memory. Every task fits on the first.
const SHAPES: [(u32, f64); 3] = [(4, 8.0), (1, 2.0), (2, 8.0)];

#[derive(Clone)]
struct NewestFirst;

impl ReadyPolicy for NewestFirst {
    fn decide(&mut self, view: &View) -> Vec<Assignment> {
        let everywhere = |&task: &u32| view.hosts().map(move |host| Assignment { task, host });
        view.ready().iter().rev().flat_map(everywhere).collect()
    }
}

#[derive(Debug, Clone)]
struct Task {
    new: NewTask,
    always_fails: bool,
    attempts: u32,
    /// Where its accepted result is.
    result: Option<u32>,
    is_given_up: bool,
}

#[derive(Debug, Clone, Copy)]
struct Host {
    shape: (u32, f64),
    is_up: bool,
    is_retired: bool,
}

struct Engine {
    settings: Settings,
    coordinator: Coordinator,
    now: f64,
    tasks: Vec<Task>,
    edges: Vec<Edge>,
    hosts: Vec<Host>,
    running: BTreeMap<Attempt, u32>,
    /// Attempts that have been reported as finished, and their hosts.
    reported: BTreeMap<Attempt, u32>,
    transfers: BTreeSet<Transfer>,
    /// Each edge with each host that its data has ever been on.
    delivered: BTreeSet<(u32, u32)>,
    ever_ended: BTreeSet<u32>,
}

fn first_host(settings: &Settings) -> Coordinator {
    let mut data = ProblemData::from_speeds(vec![], vec![], vec![1.0; 4]);
    (data.host_of, data.routes) = (vec![0; 4], [Route { latency: 0.0, bandwidth: 1.0 }].into());
    (data.kinds, data.capacities) = (1, vec![8.0]);
    Coordinator::new(Planner::new(data).unwrap(), settings.clone()).unwrap()
}

fn new_host((cores, memory): (u32, f64)) -> NewHost {
    let mut host = NewHost::new(cores, f64::from(cores));
    (host.capacities, host.route.bandwidth) = (vec![memory], 1.0);
    host
}

impl Engine {
    fn new(settings: Settings) -> Self {
        let (tasks, edges, running, reported, transfers, delivered, ever_ended) =
            Default::default();
        let hosts = vec![Host { shape: SHAPES[0], is_up: true, is_retired: false }];
        let (coordinator, now) = (first_host(&settings), 0.0);
        Self {
            settings,
            coordinator,
            now,
            tasks,
            edges,
            hosts,
            running,
            reported,
            transfers,
            delivered,
            ever_ended,
        }
    }

    fn tell(&mut self, event: Event) {
        self.coordinator.handle(self.now, event).unwrap();
        self.take_actions();
    }

    fn take_actions(&mut self) {
        while let Some(action) = self.coordinator.next_action() {
            match action {
                Action::Start { attempt, host, .. } => self.start(attempt, host),
                Action::Accept(attempt) => {
                    let host = self.reported.remove(&attempt).expect("it was reported");
                    let earlier = self.tasks[attempt.task as usize].result.replace(host);
                    assert_eq!(earlier, None, "{attempt:?} is accepted twice");
                }
                Action::Cancel { attempt, .. } => _ = self.running.remove(&attempt),
                Action::Discard { task, .. } => self.tasks[task as usize].result = None,
                Action::Send { transfer, from, .. } => {
                    assert!(self.hosts[from as usize].is_up && self.transfers.insert(transfer));
                }
                Action::CancelTransfer(transfer) => assert!(self.transfers.remove(&transfer)),
                Action::GaveUp { task, .. } => {
                    assert!(!std::mem::replace(&mut self.tasks[task as usize].is_given_up, true));
                }
                other => panic!("{other:?}: {:?}", self.coordinator.failure()),
            }
        }
    }

    fn start(&mut self, attempt: Attempt, host: u32) {
        let (task, place) = (&mut self.tasks[attempt.task as usize], self.hosts[host as usize]);
        assert!(attempt.number >= task.attempts && task.result.is_none() && !task.is_given_up);
        assert!(place.is_up && !place.is_retired && task.new.release_s <= self.now);
        task.attempts = attempt.number + 1;
        for (number, edge) in (0..).zip(&self.edges).filter(|it| it.1.to == attempt.task) {
            // A parent may be running again for another child, while this one has its data.
            let was_here = self.delivered.contains(&(number, host));
            let result = self.tasks[edge.from as usize].result;
            let had_ended =
                !self.settings.has_shared_storage && self.ever_ended.contains(&edge.from);
            assert!(result.is_some() || had_ended, "{attempt:?} starts before {edge:?}");
            let is_local = self.settings.has_shared_storage || edge.bytes == 0.0;
            assert!(is_local || was_here || result == Some(host) || result.is_none());
        }
        self.running.insert(attempt, host);
        let there = || self.running.iter().filter(|it| *it.1 == host);
        let needs = || there().map(|(it, _)| &self.tasks[it.task as usize].new);
        assert!(needs().map(|it| it.cores).sum::<u32>() <= place.shape.0);
        assert!(needs().map(|it| it.amounts[0]).sum::<f64>() <= place.shape.1);
        assert!(self.running.len() as u32 <= self.settings.max_jobs.unwrap_or(u32::MAX));
        let user = |it: &Attempt| self.tasks[it.task as usize].new.user;
        let of_user = self.running.keys().filter(|it| user(it) == user(&attempt)).count() as u32;
        assert!(of_user <= self.settings.max_jobs_per_user.unwrap_or(u32::MAX));
        self.coordinator.handle(self.now, Event::Started(attempt)).unwrap();
    }

    fn end(&mut self, pick: usize, fails: bool) {
        let Some((&attempt, &host)) = self.running.iter().nth(pick % self.running.len().max(1))
        else {
            return;
        };
        self.running.remove(&attempt);
        if fails || self.tasks[attempt.task as usize].always_fails {
            return self.tell(Event::Failed { attempt, class: ErrorClass::Crash });
        }
        self.reported.insert(attempt, host);
        self.ever_ended.insert(attempt.task);
        let outputs = (0..).zip(&self.edges).filter(|it| it.1.from == attempt.task);
        self.delivered.extend(outputs.map(|it| (it.0, host)));
        self.tell(Event::Finished { attempt, digest: 0 });
        // A report may come twice.
        self.tell(Event::Finished { attempt, digest: 0 });
    }

    fn arrive(&mut self, pick: usize) {
        if let Some(&transfer) = self.transfers.iter().nth(pick % self.transfers.len().max(1)) {
            self.transfers.remove(&transfer);
            self.delivered.insert((transfer.edge, transfer.to));
            self.tell(Event::Arrived(transfer));
        }
    }

    fn add_task(&mut self, [a, b, c]: [usize; 3], has_needs: bool) {
        let (task, mut new) = (self.tasks.len(), NewTask::new((1 + a % 9) as f64));
        let parents = [a, b].into_iter().take(c % 3).filter(|_| task > 0);
        new.inputs = parents.map(|it| (self.recent(it), (it % 2) as f64)).collect();
        (new.cores, new.amounts) = if has_needs && task > 3 {
            (1 + b as u32 % 4, vec![(c % 9) as f64])
        } else {
            (1, vec![0.0])
        };
        (new.release_s, new.user) = (self.now * (c % 5 / 2) as f64, Some(a as u32 % 2));
        assert_eq!(self.coordinator.add_task(&new), Ok(task as u32));
        let inputs = std::mem::take(&mut new.inputs).into_iter();
        self.edges.extend(inputs.map(|(from, bytes)| Edge { from, to: task as u32, bytes }));
        let always_fails = b % 16 == 0;
        self.tasks.push(Task { new, always_fails, attempts: 0, result: None, is_given_up: false });
    }

    fn recent(&self, pick: usize) -> u32 {
        (self.tasks.len() - 1 - pick % self.tasks.len().min(20)) as u32
    }

    fn reaches(&self, from: u32, to: u32) -> bool {
        let mut seen = BTreeSet::from([from]);
        while let Some(edge) =
            self.edges.iter().find(|it| seen.contains(&it.from) && !seen.contains(&it.to))
        {
            seen.insert(edge.to);
        }
        seen.contains(&to)
    }

    fn add_edge(&mut self, [from, to, bytes]: [usize; 3]) {
        let [from, to] = [from, to].map(|it| self.recent(it));
        // A task that ran before it had this parent would blur the checks.
        if self.ever_ended.contains(&to) && self.tasks[to as usize].result.is_none() {
            return;
        }
        let edge = Edge { from, to, bytes: (bytes % 2) as f64 };
        let has_begun =
            self.tasks[to as usize].result.is_some() || self.running.keys().any(|it| it.task == to);
        let want = match (has_begun, self.reaches(to, from)) {
            (true, _) => Err(Error::AlreadyStarted { task: to }),
            (_, true) => Err(Error::Cycle { task: to }),
            _ => Ok(self.edges.len() as u32),
        };
        assert_eq!(self.coordinator.add_edge(edge), want);
        self.edges.extend(want.is_ok().then_some(edge));
    }

    fn add_host(&mut self, shape: (u32, f64)) {
        assert_eq!(self.coordinator.add_host(&new_host(shape)), Ok(self.hosts.len() as u32));
        self.hosts.push(Host { shape, is_up: true, is_retired: false });
    }

    /// A new coordinator learns all from the engine's books. Transfers under way are lost.
    fn restart(&mut self) {
        let mut next = first_host(&self.settings);
        self.hosts[1..].iter().for_each(|host| _ = next.add_host(&new_host(host.shape)).unwrap());
        self.tasks.iter().for_each(|task| _ = next.add_task(&task.new).unwrap());
        self.edges.iter().for_each(|&edge| _ = next.add_edge(edge).unwrap());
        for (number, host) in (0..).zip(&self.hosts) {
            if !host.is_up {
                next.handle(self.now, Event::HostDown(number)).unwrap();
            }
            if host.is_retired {
                next.retire_host(number).unwrap();
            }
        }
        for (number, task) in (0..).zip(&mut self.tasks) {
            let info = self.coordinator.task(0, number).unwrap();
            let running = self.running.iter().find(|it| it.0.task == number);
            let standing = match (task.result, running) {
                (Some(host), _) => Standing::Finished { host: Some(host) },
                (_, Some((_, &host))) => Standing::Running { host, since: self.now },
                _ => Standing::Waiting,
            };
            let mut history = History::new(standing, info.attempts);
            history.failures = info.failures.min(info.attempts.saturating_sub(1));
            assert_eq!(next.restore(self.now, number, history), Ok(running.map(|it| *it.0)));
            task.is_given_up = false;
        }
        (self.coordinator, self.transfers) = (next, BTreeSet::new());
    }

    fn apply(&mut self, kind: u8, picks @ [a, b, _]: [usize; 3], has_needs: bool) {
        let host = a % self.hosts.len();
        self.now += 1.0;
        self.tell(Event::Wake);
        match kind {
            0..6 => self.add_task(picks, has_needs),
            6..8 if !self.tasks.is_empty() => self.add_edge(picks),
            8..12 => self.end(a, b % 5 == 0),
            12..15 => self.arrive(a),
            15 => self.add_host(SHAPES[a % 3]),
            16 if b % 2 == 0 => {
                self.hosts[host].is_retired = true;
                self.coordinator.retire_host(host as u32).unwrap();
            }
            17 | 18 => {
                self.hosts[host].is_up ^= true;
                let event = if self.hosts[host].is_up { Event::HostUp } else { Event::HostDown };
                self.tell(event(host as u32));
            }
            19 => self.restart(),
            _ => {}
        }
        self.take_actions();
        for &host in self.running.values() {
            assert!(self.coordinator.needs_host(host));
        }
    }

    /// Runs so many tasks, one by one, that later ones must mostly do without a plan.
    fn exhaust_planning(&mut self) {
        for _ in 0..110 {
            self.add_task([0, 1, 0], false);
            self.take_actions();
            self.end(0, false);
        }
    }

    /// Brings every host back, adds one, and lets all that can succeed do so.
    fn finish(&mut self) {
        for host in 0..self.hosts.len() {
            self.hosts[host].is_up = true;
            self.tell(Event::HostUp(host as u32));
        }
        self.add_host(SHAPES[0]);
        self.take_actions();
        while !self.coordinator.is_over() {
            if self.running.is_empty() && self.transfers.is_empty() {
                let wake_at = self.coordinator.wake_at();
                let wake_at = wake_at.unwrap_or_else(|| panic!("{:?}", self.coordinator.failure()));
                self.now = self.now.max(wake_at);
                self.tell(Event::Wake);
            }
            self.arrive(0);
            self.end(0, false);
        }
        assert!(self.running.is_empty());
        for (number, task) in (0..).zip(&self.tasks) {
            let mut failing = (0..).zip(&self.tasks).filter(|it| it.1.always_fails);
            let is_doomed = failing.any(|(other, _)| self.reaches(other, number));
            let want = if is_doomed { TaskState::GivenUp } else { TaskState::Finished };
            assert_eq!(self.coordinator.task(0, number).unwrap().state, want, "task {number}");
            assert_eq!((task.is_given_up, task.result.is_none()), (is_doomed, is_doomed));
        }
    }
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(1000))]

    #[test]
    fn all_that_can_finish_does_in_order_within_limits_and_once(
        steps in vec((0..20_u8, [0..999_usize, 0..999_usize, 0..999_usize]), 0..150),
        (strategy, remedy, cap) in (0..10_usize, 0..4_usize, 0..4_u32),
        (has_needs, is_shared, is_limited, is_slow) in any::<(bool, bool, bool, bool)>(),
    ) {
        let planned = [Heuristic::Heft, Heuristic::Heft, Heuristic::Ccf, Heuristic::HybridRemapper];
        let strategies = planned.into_iter().map(|it| Strategy::Plan(it.into())).chain([
            Strategy::FirstComeFirstServed,
            Strategy::FirstFit,
            Strategy::Easy,
            Strategy::CriticalPath,
            Strategy::CriticalPathWithoutEstimates,
            Strategy::own(NewestFirst),
        ]);
        let mut settings = Settings::new(strategies.into_iter().nth(strategy).unwrap());
        let it = &mut settings.recovery;
        it.remedy = [Remedy::Reschedule, Remedy::Reschedule, Remedy::Retry, Remedy::Rescue][remedy];
        (it.keeps_going, it.max_attempts, it.limits_replanning) = (true, MAX_ATTEMPTS, is_limited);
        (it.retry_delay_s, settings.poll_period_s) = if is_slow { (2.5, 3.0) } else { (0.0, 0.0) };
        (settings.max_jobs, settings.max_jobs_per_user) = ((cap == 1).then_some(3), (cap == 2).then_some(2));
        settings.has_shared_storage = is_shared;
        let mut engine = Engine::new(settings);
        if strategy == 1 {
            engine.exhaust_planning();
        }
        steps.into_iter().for_each(|(kind, picks)| engine.apply(kind, picks, has_needs));
        engine.finish();
    }
}
