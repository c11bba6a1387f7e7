//! The TCP example, with one worker killed and one stopped.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

const TASKS: u64 = 4000;

/// A process that ends with the test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn start(arguments: [&str; 2]) -> (Process, Lines<BufReader<ChildStdout>>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_processes-under-test"));
    let mut child = command.args(arguments).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    (Process(child), lines)
}

fn serial() -> u64 {
    let mut steps = 0;
    for mut n in 1..=TASKS {
        while n != 1 {
            n = if n % 2 == 1 { 3 * n + 1 } else { n / 2 };
            steps += 1;
        }
    }
    steps
}

#[test]
fn the_result_survives_a_killed_and_a_stopped_worker() {
    let (_master, mut log) = start(["coordinate", &TASKS.to_string()]);
    let address = log.next().unwrap().unwrap();
    let mut workers = [(); 4].map(|()| start(["work", &address]));
    for ((process, chunks), signal) in workers.iter_mut().zip(["-KILL", "-STOP"]) {
        chunks.nth(2).expect("a third chunk").unwrap();
        let script = format!("kill {signal} {}", process.0.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(log.map(Result::unwrap).collect::<Vec<_>>()));
    let log = receiver.recv_timeout(Duration::from_secs(60)).expect("the master finishes");
    assert_eq!(log.last(), Some(&format!("result {}", serial())), "{log:?}");
    assert_eq!(log.iter().filter(|line| line.ends_with("left")).count(), 1, "{log:?}");
    assert!(log.iter().any(|line| line.starts_with("took")), "{log:?}");
}
