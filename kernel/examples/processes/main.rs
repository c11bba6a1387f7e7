//! A master and worker processes over TCP, which survive a worker that dies or hangs.
//!
//! ```text
//! cargo run --example processes coordinate 20000     prints its address, and in the end the result
//! cargo run --example processes work ADDRESS         as often as you like; kill or stop some
//! ```
//!
//! Task `n` counts the Collatz steps from `n + 1` down to 1, and the result is the total.

mod master;
mod wire;
mod worker;

use std::net::TcpListener;
use std::process::ExitCode;
use std::time::Duration;

/// Leaves time to watch, and to interfere.
const PAUSE: Duration = Duration::from_millis(1);

fn collatz_steps(task: u64) -> u64 {
    std::thread::sleep(PAUSE);
    let next = |&n: &u128| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    std::iter::successors(Some(u128::from(task) + 1), next).count() as u64 - 1
}

fn run(arguments: &[String]) -> wire::Result<()> {
    match arguments {
        [role, tasks] if role == "coordinate" => {
            let (tasks, listener) = (tasks.parse()?, TcpListener::bind("127.0.0.1:0")?);
            println!("{}", listener.local_addr()?);
            println!("result {}", master::run(listener, tasks)?);
            Ok(())
        }
        [role, address] if role == "work" => worker::run(address, collatz_steps),
        _ => Err("usage: processes coordinate TASKS | processes work ADDRESS".into()),
    }
}

fn main() -> ExitCode {
    let outcome = run(&std::env::args().skip(1).collect::<Vec<_>>());
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
