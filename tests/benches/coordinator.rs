//! What growth costs: 100,000 tasks given to a coordinator at once, and added one at a time with
//! all actions taken after each. Both runs go on to the end, on 64 processors.

use std::collections::VecDeque;
use std::time::Instant;

use gridsched_kernel::control::coordinator::{Action, Attempt, Event, NewTask, Settings, Strategy};
use gridsched_kernel::control::{Coordinator, Planner, ProblemData};
use gridsched_kernel::dag::Edge;

const TASKS: u32 = 100_000;
const PROCESSORS: usize = 64;

/// The parents of a task.
type Shape = fn(u32) -> Vec<u32>;

const SHAPES: [(&str, Shape); 4] = [
    ("Independent", |_| vec![]),
    ("Chain", |task| task.checked_sub(1).into_iter().collect()),
    ("Tree", |task| task.checked_sub(1).map(|it| it / 2).into_iter().collect()),
    ("Layers", |task| {
        [300, 301 + task % 97, 400 + task % 199]
            .iter()
            .filter_map(|&it| task.checked_sub(it))
            .collect()
    }),
];

#[derive(Clone, Copy, PartialEq)]
enum Way {
    AtOnce,
    /// Nothing ends until all are there.
    OneByOne,
    /// A task ends after every second one that is added.
    WhileRunning,
}

fn work(task: u32) -> f64 {
    f64::from(1 + task * 7919 % 100)
}

struct Driver {
    coordinator: Coordinator,
    running: VecDeque<Attempt>,
    now: f64,
}

impl Driver {
    fn take_actions(&mut self) {
        while let Some(action) = self.coordinator.next_action() {
            if let Action::Start { attempt, .. } = action {
                self.running.push_back(attempt);
            }
        }
    }

    fn end_one(&mut self) {
        if let Some(attempt) = self.running.pop_front() {
            self.now += 1.0;
            self.coordinator.handle(self.now, Event::Finished { attempt, digest: 0 }).unwrap();
            self.take_actions();
        }
    }
}

/// The seconds until all tasks are in, and until all have ended.
fn seconds(policy: &str, shape: Shape, way: Way) -> [f64; 2] {
    let clock = Instant::now();
    let known = 0..if way == Way::AtOnce { TASKS } else { 0 };
    let inputs = |to| shape(to).into_iter().map(move |from| Edge { from, to, bytes: 0.0 });
    let (edges, works) =
        (known.clone().flat_map(inputs).collect(), known.clone().map(work).collect());
    let planner = Planner::new(ProblemData::from_speeds(edges, works, vec![1.0; PROCESSORS]));
    let mut settings = Settings::new(Strategy::named(policy, &[]).unwrap().unwrap());
    settings.has_shared_storage = true;
    let coordinator = Coordinator::new(planner.unwrap(), settings).unwrap();
    let mut driver = Driver { coordinator, running: VecDeque::new(), now: 0.0 };
    driver.take_actions();
    for task in known.end..TASKS {
        driver.coordinator.add_task(&NewTask::new(work(task)).after(shape(task))).unwrap();
        driver.take_actions();
        if way == Way::WhileRunning && task % 2 == 0 {
            driver.end_one();
        }
    }
    let added_s = clock.elapsed().as_secs_f64();
    while !driver.running.is_empty() {
        driver.end_one();
    }
    assert!(driver.coordinator.is_over() && driver.coordinator.failure().is_none());
    [added_s, clock.elapsed().as_secs_f64()]
}

fn main() {
    println!(
        "| Policy | Graph | At once (ms): in, ended | One by one: in | Ended | While running: ended |"
    );
    println!("|---|---|---|---|---|---|");
    for policy in ["heft", "critical-path", "fcfs"] {
        for (name, shape) in SHAPES {
            let least = |way| {
                let runs = [(); 3].map(|()| seconds(policy, shape, way));
                [0, 1].map(|part| runs.iter().map(|run| run[part]).fold(f64::INFINITY, f64::min))
            };
            let [base, one, running] = [Way::AtOnce, Way::OneByOne, Way::WhileRunning].map(least);
            let [added, ended, mixed] = [one[0] / base[0], one[1] / base[1], running[1] / base[1]];
            let [in_ms, ended_ms] = base.map(|seconds| seconds * 1e3);
            println!(
                "| `{policy}` | {name} | {in_ms:.0}, {ended_ms:.0} | {added:.1} | {ended:.1} | {mixed:.1} |"
            );
        }
    }
}
