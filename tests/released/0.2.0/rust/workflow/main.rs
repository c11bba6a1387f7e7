//! Runs a graph of shell commands on this machine, and runs again any that fails or is killed.
//!
//! ```text
//! cargo run -p gridsched-kernel --features alloc --example workflow kernel/examples/workflow/sort.txt 2
//! ```
//!
//! The arguments are a file of tasks and the number of commands to run at once. A command finds
//! the number of its earlier attempts in `$ATTEMPT`.

mod tasks;

use std::process::{Child, Command, ExitCode};
use std::time::{Duration, Instant};

use gridsched_kernel::control::coordinator::{
    Action, Attempt, ErrorClass, Event, Settings, Strategy,
};
use gridsched_kernel::control::{Coordinator, Planner, ProblemData};
use gridsched_kernel::dag::Heuristic;

use self::tasks::Tasks;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The standard library cannot wait for the first of several processes.
const POLL: Duration = Duration::from_millis(1);

fn run(Tasks { names, commands, seconds, edges }: Tasks, slots: usize) -> Result<()> {
    let planner = Planner::new(ProblemData::from_speeds(edges, seconds, vec![1.0; slots]))?;
    let mut settings = Settings::new(Strategy::Plan(Heuristic::Heft.into()));
    settings.has_shared_storage = true;
    let mut coordinator = Coordinator::new(planner, settings)?;

    let clock = Instant::now();
    let now = || clock.elapsed().as_secs_f64();
    let mut children: Vec<(Attempt, Child)> = Vec::new();
    loop {
        if coordinator.is_over() {
            coordinator.stop();
        }
        while let Some(action) = coordinator.next_action() {
            match action {
                Action::Start { attempt, .. } => {
                    let child = Command::new("sh")
                        .args(["-c", &commands[attempt.task as usize]])
                        .env("ATTEMPT", attempt.number.to_string())
                        .spawn()?;
                    println!("started {} as process {}", names[attempt.task as usize], child.id());
                    children.push((attempt, child));
                    coordinator.handle(now(), Event::Started(attempt))?;
                }
                Action::Cancel { attempt, .. } => {
                    for (_, mut child) in children.extract_if(.., |child| child.0 == attempt) {
                        child.kill().and_then(|()| child.wait())?;
                    }
                }
                _ => {}
            }
        }
        if coordinator.is_over() && children.is_empty() {
            break;
        }

        let event = match first_to_end(&mut children)? {
            Some((attempt, true)) => Event::Finished { attempt, digest: 0 },
            Some((attempt, false)) => {
                println!("failed {}", names[attempt.task as usize]);
                Event::Failed { attempt, class: ErrorClass::Crash }
            }
            None if coordinator.wake_at().is_some_and(|time| time <= now()) => Event::Wake,
            None => {
                std::thread::sleep(POLL);
                continue;
            }
        };
        coordinator.handle(now(), event)?;
    }
    if let Some(failure) = coordinator.failure() {
        return Err(failure.describe(&names[failure.task() as usize]).into());
    }
    println!("finished in {:.3} s", now());
    Ok(())
}

/// Takes out a process that has ended, and says whether it succeeded.
fn first_to_end(children: &mut Vec<(Attempt, Child)>) -> Result<Option<(Attempt, bool)>> {
    for place in 0..children.len() {
        if let Some(status) = children[place].1.try_wait()? {
            return Ok(Some((children.remove(place).0, status.success())));
        }
    }
    Ok(None)
}

fn start(arguments: &[String]) -> Result<()> {
    let [path, slots] = arguments else { return Err("usage: workflow FILE SLOTS".into()) };
    run(Tasks::parse(&std::fs::read_to_string(path)?)?, slots.parse::<u16>()?.into())
}

fn main() -> ExitCode {
    start(&std::env::args().skip(1).collect::<Vec<_>>())
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn a_killed_command_runs_again() {
    let tasks = "a 0.1 : [ $ATTEMPT = 1 ] || kill -KILL $$\nb 0.1 a : true";
    run(Tasks::parse(tasks).unwrap(), 2).unwrap();
}
