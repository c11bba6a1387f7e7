//! A small `make`: runs a graph of shell commands on this machine, and runs again any that fails or
//! is killed.
//!
//! ```text
//! cargo run -p gridsched-kernel --features alloc --example workflow kernel/examples/workflow/sort.txt 2
//! ```
//!
//! The arguments are a file of tasks, the number of commands to run at once, and optionally a
//! journal, from which a run that was killed goes on. With `-k` first, it finishes all that does not
//! depend on a task that keeps failing. A command finds the number of its earlier attempts in
//! `$ATTEMPT`, and may write more tasks to the file `$MORE`.

mod journal;
mod tasks;

use std::path::PathBuf;
use std::process::{Child, Command, ExitCode};
use std::time::{Duration, Instant};

use gridsched_kernel::control::coordinator::{
    Action, Attempt, ErrorClass, Event, Settings, Strategy,
};
use gridsched_kernel::control::{Coordinator, Planner, ProblemData};
use gridsched_kernel::dag::Heuristic;

use self::journal::Journal;
use self::tasks::Tasks;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The standard library cannot wait for the first of several processes.
const POLL: Duration = Duration::from_millis(1);

struct Engine {
    coordinator: Coordinator,
    tasks: Tasks,
    journal: Journal,
    children: Vec<(Attempt, Child)>,
    clock: Instant,
}

/// Where an attempt writes the tasks that it finds.
fn more(Attempt { task, number, .. }: Attempt) -> PathBuf {
    PathBuf::from(format!(".more-{task}-{number}"))
}

impl Engine {
    fn now(&self) -> f64 {
        self.clock.elapsed().as_secs_f64()
    }

    fn run(&mut self) -> Result<()> {
        loop {
            while let Some(action) = self.coordinator.next_action() {
                self.act(action)?;
            }
            if self.coordinator.is_over() {
                break;
            }
            match self.first_to_end()? {
                Some((attempt, has_succeeded)) => self.conclude(attempt, has_succeeded)?,
                None if self.coordinator.wake_at().is_some_and(|time| time <= self.now()) => {
                    self.coordinator.handle(self.now(), Event::Wake)?;
                }
                None => std::thread::sleep(POLL),
            }
        }
        if let Some(failure) = self.coordinator.failure() {
            return Err(failure.describe(&self.tasks.names[failure.task() as usize]).into());
        }
        println!("finished in {:.3} s", self.now());
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Start { attempt, .. } => {
                let name = &self.tasks.names[attempt.task as usize];
                self.journal.note("started", name, "")?;
                _ = std::fs::remove_file(more(attempt));
                let child = Command::new("sh")
                    .args(["-c", &self.tasks.commands[attempt.task as usize]])
                    .env("ATTEMPT", attempt.number.to_string())
                    .env("MORE", std::path::absolute(more(attempt))?)
                    .stdin(self.journal.lease()?)
                    .spawn()?;
                println!("started {name} as process {}", child.id());
                self.children.push((attempt, child));
                self.coordinator.handle(self.now(), Event::Started(attempt))?;
            }
            Action::Cancel { attempt, .. } => {
                for (_, mut child) in self.children.extract_if(.., |child| child.0 == attempt) {
                    child.kill().and_then(|()| child.wait())?;
                }
            }
            Action::GaveUp { task, .. } => println!("gave up {}", self.tasks.names[task as usize]),
            _ => {}
        }
        Ok(())
    }

    /// Takes out a process that has ended, and says whether it succeeded.
    fn first_to_end(&mut self) -> Result<Option<(Attempt, bool)>> {
        for place in 0..self.children.len() {
            if let Some(status) = self.children[place].1.try_wait()? {
                return Ok(Some((self.children.remove(place).0, status.success())));
            }
        }
        Ok(None)
    }

    fn conclude(&mut self, attempt: Attempt, has_succeeded: bool) -> Result<()> {
        let name = self.tasks.names[attempt.task as usize].clone();
        let found = std::fs::read_to_string(more(attempt)).unwrap_or_default();
        _ = std::fs::remove_file(more(attempt));
        let event = if has_succeeded {
            // Before its end is reported, so that a task which waits for it can gain parents.
            let added = self.tasks.add(&found, &mut self.coordinator);
            added.map_err(|error| format!("in the tasks that `{name}` found, {error}"))?;
            self.journal.note("finished", &name, &found)?;
            Event::Finished { attempt, digest: 0 }
        } else {
            println!("failed {name}");
            self.journal.note("failed", &name, "")?;
            Event::Failed { attempt, class: ErrorClass::Crash }
        };
        Ok(self.coordinator.handle(self.now(), event)?)
    }

    /// Ends the commands that still run.
    fn stop(&mut self) -> Result<()> {
        self.coordinator.stop();
        while let Some(action) = self.coordinator.next_action() {
            self.act(action)?;
        }
        Ok(())
    }
}

fn start(arguments: &[String]) -> Result<()> {
    let keeps_going = arguments.first().is_some_and(|first| first == "-k");
    let (path, slots, journal) = match &arguments[usize::from(keeps_going)..] {
        [path, slots] => (path, slots, None),
        [path, slots, journal] => (path, slots, Some(journal)),
        _ => return Err("usage: workflow [-k] FILE SLOTS [JOURNAL]".into()),
    };
    let speeds = vec![1.0; slots.parse::<u16>()?.into()];
    let mut settings = Settings::new(Strategy::Plan(Heuristic::Heft.into()));
    (settings.has_shared_storage, settings.recovery.keeps_going) = (true, keeps_going);
    let no_tasks = Planner::new(ProblemData::from_speeds(vec![], vec![], speeds))?;
    let (mut coordinator, mut tasks) = (Coordinator::new(no_tasks, settings)?, Tasks::default());
    tasks.add(&std::fs::read_to_string(path)?, &mut coordinator)?;
    let journal = journal.map(|path| Journal::resume(path, &mut tasks, &mut coordinator));
    let journal = journal.transpose()?.unwrap_or_default();

    let mut engine =
        Engine { coordinator, tasks, journal, children: vec![], clock: Instant::now() };
    engine.run().and(engine.stop())
}

fn main() -> ExitCode {
    start(&std::env::args().skip(1).collect::<Vec<_>>())
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
