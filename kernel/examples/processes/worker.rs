//! One thread runs tasks, and another reads the master's lines until it hangs up.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Instant;

use gridsched_kernel::chunk::{LeaseId, Progress};
use gridsched_kernel::control::Backlog;

use crate::wire::{Result, numbers};

struct State {
    stream: TcpStream,
    backlog: Backlog,
    /// The sum over the tasks that are done and not yet reported.
    sum: u64,
}

impl State {
    /// If this fails the connection is broken, and the reading thread ends the process.
    fn say(&mut self, line: &str) {
        self.stream.write_all(format!("{line}\n").as_bytes()).ok();
    }

    fn report(
        &mut self,
        (lease, Progress { done, keep, busy_s, held_s, .. }): (LeaseId, Progress),
    ) {
        let [busy_ns, held_ns] = [busy_s, held_s].map(|s| (s.unwrap_or(0.0) * 1e9) as u64);
        let (lease, sum) = (lease.to_bits(), std::mem::take(&mut self.sum));
        self.say(&format!("report {lease} {done} {keep} {busy_ns} {held_ns} {sum}"));
    }
}

fn compute(
    (lock, has_work): &(Mutex<State>, Condvar),
    start: Instant,
    mut task: impl FnMut(u64) -> u64,
) {
    let mut state = lock.lock().unwrap();
    loop {
        let Some((_, tasks)) = state.backlog.start(start.elapsed().as_secs_f64()) else {
            state.say("request");
            state = has_work.wait(state).unwrap();
            continue;
        };
        drop(state);
        let result = task(tasks.start);
        state = lock.lock().unwrap();
        state.sum += result;
        if let Some(report) = state.backlog.finish(start.elapsed().as_secs_f64(), 1) {
            state.report(report);
        }
    }
}

pub(crate) fn run(address: &str, task: impl FnMut(u64) -> u64 + Send + 'static) -> Result<()> {
    let (stream, start) = (TcpStream::connect(address)?, Instant::now());
    stream.set_nodelay(true)?;
    let state = State { stream: stream.try_clone()?, backlog: Backlog::default(), sum: 0 };
    let shared = Arc::new((Mutex::new(state), Condvar::new()));
    let for_computing = Arc::clone(&shared);
    std::thread::spawn(move || compute(&for_computing, start, task));

    for line in BufReader::new(stream).lines().map_while(|line| line.ok()) {
        let (mut state, now) = (shared.0.lock().unwrap(), start.elapsed().as_secs_f64());
        if let Some([lease, first, size]) = numbers(&line, "run") {
            println!("{size} tasks from {first}");
            let tasks = first..first.saturating_add(size);
            state.backlog.push(now, LeaseId::from_bits(lease), tasks, f64::INFINITY);
        } else if let Some([within_ns]) = numbers(&line, "recall") {
            let reports = state.backlog.recall(now, within_ns as f64 / 1e9);
            reports.into_iter().for_each(|report| state.report(report));
        } else {
            let [lease] = numbers(&line, "cancel").ok_or("expected run, recall or cancel")?;
            state.backlog.cancel(LeaseId::from_bits(lease));
        }
        shared.1.notify_one();
    }
    Ok(())
}
