//! First-fit list scheduling, as in most engines and batch systems: start the waiting tasks in
//! order, each on the first host with room, and skip those that fit nowhere.
//!
//! Tasks with equal needs wait in one FIFO, a `Line`, and only its head is tried. A head that did
//! not fit is tried again only on the hosts that have freed resources since.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

use super::{Model, Task};
use crate::engine::Queue;

/// How many lines are tried at an event, like Slurm's `bf_max_job_test`. It bounds an event's cost.
const DEPTH: usize = 500;
/// Sums of memory may be off by a fraction of a byte.
const ROUNDING: f64 = 0.5;

/// When and where each task ran.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Schedule {
    pub(crate) starts_s: Vec<f64>,
    pub(crate) hosts: Vec<u32>,
    /// Infinite if a task fits on no host.
    pub(crate) makespan_s: f64,
}

#[derive(Clone, Copy)]
enum Event {
    Released(u32),
    Ended(u32),
    HostJoined(u32),
}

#[derive(Default)]
struct Line {
    tasks: BinaryHeap<Reverse<u32>>,
    /// The length of `State::gains` when the head of this line last failed to fit.
    tried_at: Option<usize>,
}

/// A scheduling rule to use in place of first fit. It gets the time, the one host's free cores and
/// memory, the running tasks and the ready tasks, and returns the tasks to start.
pub(crate) type Chooser<'c> = &'c dyn Fn(f64, [f64; 2], &[(u32, f64)], &[u32]) -> Vec<u32>;

struct State<'m> {
    model: &'m Model,
    times_s: &'m [f64],
    events: Queue<Event>,
    /// By task: how many of its parents have not ended.
    unmet: Vec<u32>,
    line_of: Vec<u32>,
    lines: Vec<Line>,
    /// The head of each line that is not empty.
    firsts: BTreeSet<u32>,
    /// By host: cores and memory.
    free: Vec<[f64; 2]>,
    /// The host of each release of resources so far, in order.
    gains: Vec<u32>,
    /// The running tasks of each type, followed by their total.
    running: Vec<u32>,
    dispatcher_s: f64,
    ended: usize,
    schedule: Schedule,
}

impl Model {
    /// Runs the tasks for `times_s` at speed 1.
    pub(crate) fn schedule(&self, times_s: &[f64]) -> Schedule {
        State::new(self, times_s).run(None)
    }

    /// Like `schedule`, but on one host, where `choose` picks the tasks to start.
    pub(crate) fn schedule_by(&self, times_s: &[f64], choose: Chooser) -> Schedule {
        State::new(self, times_s).run(Some(choose))
    }

    fn type_cap(&self, task: &Task) -> Option<u32> {
        self.type_caps.get(task.kind as usize).copied().flatten()
    }
}

impl<'m> State<'m> {
    fn new(model: &'m Model, times_s: &'m [f64]) -> Self {
        let (mut numbers, mut last) = (HashMap::new(), None);
        let line_of = |task: &Task| {
            let needs =
                (task.cores, task.memory_bytes.to_bits(), model.type_cap(task).map(|_| task.kind));
            let count = numbers.len() as u32;
            // Try the previous task's line first, since most tasks have the same needs as that one.
            let line = last
                .filter(|(other, _)| *other == needs)
                .map_or_else(|| *numbers.entry(needs).or_insert(count), |(_, line)| line);
            last = Some((needs, line));
            line
        };
        let line_of: Vec<_> = model.tasks.iter().map(line_of).collect();
        let count = model.tasks.len();
        Self {
            model,
            times_s,
            events: Queue::default(),
            unmet: model.graph.parent_counts(count),
            line_of,
            lines: Vec::from_iter((0..numbers.len()).map(|_| Line::default())),
            firsts: BTreeSet::new(),
            free: vec![[0.0; 2]; model.hosts.len()],
            gains: Vec::new(),
            running: vec![0; model.type_caps.len() + 1],
            dispatcher_s: 0.0,
            ended: 0,
            schedule: Schedule {
                starts_s: vec![0.0; count],
                hosts: vec![0; count],
                makespan_s: 0.0,
            },
        }
    }

    fn run(mut self, chooser: Option<Chooser>) -> Schedule {
        let (model, mut running) = (self.model, Vec::new());
        (0..).zip(&model.hosts).for_each(|(number, host)| {
            _ = self.events.push(host.from_s, Event::HostJoined(number))
        });
        let roots: Vec<_> =
            (0..model.tasks.len() as u32).filter(|&it| self.unmet[it as usize] == 0).collect();
        roots.into_iter().for_each(|task| self.enlist(0.0, task));
        while let Some((now_s, event)) = self.events.pop() {
            match event {
                Event::Released(task) => self.enlist(now_s, task),
                Event::Ended(task) => {
                    running.retain(|&(other, _)| other != task);
                    self.end(now_s, task);
                }
                Event::HostJoined(number) => {
                    let host = &model.hosts[number as usize];
                    self.free[number as usize] = [host.cores, host.memory_bytes];
                    self.gains.push(number);
                }
            }
            match chooser {
                _ if self.events.next_time() <= now_s => {}
                Some(choose) => self.start_chosen(now_s, choose, &mut running),
                None => self.start_in_order(now_s),
            }
        }
        if self.ended < model.tasks.len() {
            self.schedule.makespan_s = f64::INFINITY;
        }
        self.schedule
    }

    /// Queues a task whose parents have all ended.
    fn enlist(&mut self, now_s: f64, number: u32) {
        let task = &self.model.tasks[number as usize];
        if task.release_s > now_s {
            self.events.push(task.release_s, Event::Released(number));
        } else if task.cores == 0 {
            self.schedule.starts_s[number as usize] = now_s;
            self.events.push(now_s, Event::Ended(number));
        } else {
            let line = &mut self.lines[self.line_of[number as usize] as usize].tasks;
            if line.peek().is_none_or(|first| number < first.0) {
                line.peek().into_iter().for_each(|first| _ = self.firsts.remove(&first.0));
                self.firsts.insert(number);
            }
            line.push(Reverse(number));
        }
    }

    /// Reserves a task's resources if `sign` is 1, and releases them if it is -1.
    fn hold(&mut self, number: u32, sign: i32) {
        let (task, host) =
            (&self.model.tasks[number as usize], self.schedule.hosts[number as usize]);
        let free = &mut self.free[host as usize];
        *free = [
            free[0] - f64::from(sign) * f64::from(task.cores),
            free[1] - f64::from(sign) * task.memory_bytes,
        ];
        let counts = self
            .model
            .type_cap(task)
            .map(|_| task.kind as usize)
            .into_iter()
            .chain([self.running.len() - 1]);
        counts.for_each(|place| {
            self.running[place] = self.running[place].saturating_add_signed(sign)
        });
    }

    fn end(&mut self, now_s: f64, number: u32) {
        if self.model.tasks[number as usize].cores > 0 {
            self.hold(number, -1);
            self.gains.push(self.schedule.hosts[number as usize]);
        }
        (self.ended, self.schedule.makespan_s) = (self.ended + 1, now_s);
        for &child in self.model.graph.children(number) {
            self.unmet[child as usize] -= 1;
            if self.unmet[child as usize] == 0 {
                self.enlist(now_s, child);
            }
        }
    }

    fn start(&mut self, now_s: f64, number: u32, host: u32) {
        self.dispatcher_s = self.dispatcher_s.max(now_s) + self.model.serial_s;
        let start_s = self.dispatcher_s + self.model.latency_s;
        (self.schedule.starts_s[number as usize], self.schedule.hosts[number as usize]) =
            (start_s, host);
        self.hold(number, 1);
        let seconds = self.times_s[number as usize] / self.model.speed(host);
        self.events.push(start_s + seconds, Event::Ended(number));
    }

    fn start_in_order(&mut self, now_s: f64) {
        let (mut from, mut tried) = (0, 0);
        while let Some(&number) = self.firsts.range(from..).next() {
            if tried == DEPTH
                || self.model.cap.is_some_and(|cap| self.running[self.running.len() - 1] >= cap)
            {
                return;
            }
            from = number + 1;
            let Some(host) = self.find_host(number) else {
                tried += 1;
                continue;
            };
            let line = &mut self.lines[self.line_of[number as usize] as usize].tasks;
            line.pop();
            self.firsts.remove(&number);
            self.firsts.extend(line.peek().map(|next| next.0));
            self.start(now_s, number, host);
        }
    }

    fn find_host(&mut self, number: u32) -> Option<u32> {
        let task = &self.model.tasks[number as usize];
        if self.model.type_cap(task).is_some_and(|cap| self.running[task.kind as usize] >= cap) {
            return None;
        }
        let has_room = |&host: &u32| {
            let [cores, memory_bytes] = self.free[host as usize];
            f64::from(task.cores) <= cores && task.memory_bytes <= memory_bytes + ROUNDING
        };
        let line = &mut self.lines[self.line_of[number as usize] as usize];
        let host =
            match line.tried_at.map(|at| &self.gains[at..]).filter(|it| it.len() < self.free.len())
            {
                Some(gained) => gained.iter().copied().filter(has_room).min(),
                None => (0..self.free.len() as u32).find(has_room),
            };
        line.tried_at = if host.is_some() { line.tried_at } else { Some(self.gains.len()) };
        host
    }

    fn start_chosen(&mut self, now_s: f64, choose: Chooser, running: &mut Vec<(u32, f64)>) {
        let mut ready: Vec<_> =
            self.lines.iter().flat_map(|line| &line.tasks).map(|task| task.0).collect();
        ready.sort_unstable();
        for number in choose(now_s, self.free[0], running, &ready) {
            self.lines[self.line_of[number as usize] as usize]
                .tasks
                .retain(|other| other.0 != number);
            self.start(now_s, number, 0);
            running.push((number, now_s));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::Graph;
    use super::*;
    use crate::study::run::capacity::Host;

    /// Steps through whole seconds, and looks at every task and host in each.
    fn naive(model: &Model, links: &[(u32, u32)], times_s: &[f64]) -> Vec<Option<(f64, u32)>> {
        let mut placed: Vec<Option<(f64, u32)>> = vec![None; model.tasks.len()];
        for now_s in (0..400).map(f64::from) {
            for (number, task) in model.tasks.iter().enumerate() {
                let has_ended = |it: usize| {
                    placed[it].is_some_and(|(start_s, _)| start_s + times_s[it] <= now_s)
                };
                let running =
                    || (0..placed.len()).filter(|&it| placed[it].is_some() && !has_ended(it));
                let is_ready = placed[number].is_none()
                    && task.release_s <= now_s
                    && links
                        .iter()
                        .all(|&(from, to)| to as usize != number || has_ended(from as usize))
                    && model.cap.is_none_or(|cap| running().count() < cap as usize)
                    && model.type_cap(task).is_none_or(|cap| {
                        running().filter(|&it| model.tasks[it].kind == task.kind).count()
                            < cap as usize
                    });
                let has_room = |&host: &u32| {
                    let there = || {
                        running()
                            .filter(|&it| placed[it].unwrap().1 == host)
                            .chain([number])
                            .map(|it| &model.tasks[it])
                    };
                    let host = &model.hosts[host as usize];
                    host.from_s <= now_s
                        && there().map(|it| f64::from(it.cores)).sum::<f64>() <= host.cores
                        && there().map(|it| it.memory_bytes).sum::<f64>() <= host.memory_bytes
                };
                if let Some(host) =
                    (0..model.hosts.len() as u32).find(has_room).filter(|_| is_ready)
                {
                    placed[number] = Some((now_s + model.latency_s, host));
                }
            }
        }
        placed
    }

    proptest! {
        #![proptest_config(crate::seeded(150))]

        #[test]
        fn it_places_tasks_as_a_scan_of_every_task_and_host_does(
            tasks in prop::collection::vec((1..5_u32, 0..4_u32, 0..3_u32, 0..20_u32, 1..9_u32), 1..25),
            hosts in prop::collection::vec((4..9_u32, 3..8_u32, 0..10_u32), 1..4),
            pairs in prop::collection::vec((0..25_u32, 0..25_u32), 0..20),
            (cap, type_cap, latency_s) in (prop::option::of(1..6_u32), prop::option::of(1..3_u32), 0..2_u32),
        ) {
            let links: Vec<_> = pairs.into_iter().filter(|&(from, to)| from < to && (to as usize) < tasks.len()).collect();
            let times_s: Vec<f64> = tasks.iter().map(|task| task.4.into()).collect();
            let task = |&(cores, memory, kind, release_s, _): &(u32, u32, u32, u32, u32)| {
                Task { cores, memory_bytes: memory.into(), kind, release_s: release_s.into() }
            };
            let host = |&(cores, memory, from_s): &(u32, u32, u32)| {
                Host { cores: cores.into(), memory_bytes: memory.into(), from_s: from_s.into() }
            };
            let model = Model {
                tasks: tasks.iter().map(task).collect(),
                graph: Graph::new(tasks.len(), links.iter().copied()).into(),
                hosts: hosts.iter().map(host).collect(),
                cap,
                type_caps: vec![None, type_cap, None],
                latency_s: latency_s.into(),
                ..Model::default()
            };
            let Schedule { starts_s, hosts, .. } = model.schedule(&times_s);
            let placed: Vec<_> = starts_s.into_iter().zip(hosts).map(Some).collect();
            prop_assert_eq!(placed, naive(&model, &links, &times_s));
        }
    }
}
