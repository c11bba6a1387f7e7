//! The floor for a simulator of a star: three events for each task on a binary heap, and nothing else.
//! It has no scheduler, no sharing of links and no metrics. The work is that of `master_worker.toml`.
//!
//! Usage: bare_loop WORKERS TASKS

use std::cmp::Reverse;
use std::collections::BinaryHeap;

const LATENCY_S: f64 = 2e-3;
const BYTES_PER_S: f64 = 100e6 / 8.0;
const REQUEST_S: f64 = LATENCY_S + 100.0 / BYTES_PER_S;
const REPLY_S: f64 = LATENCY_S + 1000.0 / BYTES_PER_S;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Requested,
    Delivered,
    Computed,
}

fn main() {
    let numbers: Vec<u32> = std::env::args().skip(1).filter_map(|it| it.parse().ok()).collect();
    let &[workers, mut tasks_left] = numbers.as_slice() else {
        eprintln!("usage: bare_loop WORKERS TASKS");
        std::process::exit(2);
    };
    let speed = |worker| 0.5 + (f64::from(worker) * 0.618_033_988_749_894_9).fract();
    let task_s: Vec<f64> = (0..workers).map(|worker| 1.0 / speed(worker)).collect();

    // Times are positive, so their bits sort as they do.
    let entry = |time: f64, worker: u32, event| Reverse((time.to_bits(), worker, event));
    let mut heap: BinaryHeap<_> =
        (0..workers).map(|worker| entry(REQUEST_S, worker, Event::Requested)).collect();
    let mut now = 0.0;
    while let Some(Reverse((bits, worker, event))) = heap.pop() {
        now = f64::from_bits(bits);
        let (delay_s, next) = match event {
            Event::Requested if tasks_left == 0 => continue,
            Event::Requested => {
                tasks_left -= 1;
                (REPLY_S, Event::Delivered)
            }
            Event::Delivered => (task_s[worker as usize], Event::Computed),
            Event::Computed => (REQUEST_S, Event::Requested),
        };
        heap.push(entry(now + delay_s, worker, next));
    }
    println!("makespan_s={now:.6}");
}
