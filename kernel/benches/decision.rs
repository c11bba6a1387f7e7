//! The cost of one decision, with the report that goes before it, for few and for many workers.
//!
//! Workers of unequal speed run tasks of uneven cost. The order of their calls is found once, by
//! simulation, and then replayed against the clock. Each short block of calls counts with its best
//! time over the replays, which leaves out what other programs take of the processor.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;
use std::time::Instant;

use gridsched_kernel::Entry;
use gridsched_kernel::chunk::registry::{AnyMemory, AnyPolicy, ENTRIES};
use gridsched_kernel::chunk::{LeaseId, LeaseSlot, Reply, Scheduler, Worker, WorkerId, WorkerSlot};

const CALLS: usize = 300_000;
const BLOCK: usize = 1000;
const REPLAYS: usize = 7;
/// Jobs follow one another, so the mean covers every phase of a policy.
const TASKS_PER_WORKER: u64 = 512;

struct Master {
    scheduler: Scheduler<AnyPolicy, Vec<WorkerSlot<AnyMemory>>, Vec<LeaseSlot>>,
    held: Vec<Option<LeaseId>>,
}

fn speed(worker: u32) -> f64 {
    1.0 + f64::from(worker % 7)
}

impl Master {
    fn new(entry: &Entry<AnyPolicy>, workers: usize) -> Self {
        let slots = vec![WorkerSlot::default(); workers];
        let leases = vec![LeaseSlot::default(); 2 * workers];
        let mut scheduler = Scheduler::new(entry.build(&[]).unwrap(), 0, slots, leases).unwrap();
        for id in 0..workers as u32 {
            scheduler.join(Worker::new(WorkerId(id)).with_believed_speed(speed(id))).unwrap();
        }
        Self { scheduler, held: vec![None; workers] }
    }

    /// Takes the worker's report and request, and returns the size of its next chunk.
    fn serve(&mut self, now: f64, worker: u32) -> u64 {
        if let Some(id) = self.held[worker as usize].take() {
            self.scheduler.complete(now, id).unwrap();
        }
        if self.scheduler.job().remaining == 0 {
            self.scheduler.add_tasks(TASKS_PER_WORKER * self.held.len() as u64).unwrap();
        }
        let Ok(Reply::Run(lease)) = self.scheduler.request(now, WorkerId(worker)) else { return 0 };
        self.held[worker as usize] = Some(lease.id);
        lease.size
    }
}

fn simulate(mut master: Master) -> Vec<(f64, u32)> {
    let workers = 0..master.held.len() as u32;
    let mut queue: BinaryHeap<_> = workers.map(|worker| Reverse((0_u64, worker))).collect();
    let call = |turn: usize| {
        let Reverse((micros, worker)) = queue.pop().unwrap();
        let now = micros as f64 / 1e6;
        let size = master.serve(now, worker).max(1) as f64;
        let noise = (turn * 7919 % 1000) as f64 / 1000.0 - 0.5;
        let seconds = (size + noise * size.sqrt()) / speed(worker);
        queue.push(Reverse((micros + (seconds * 1e6) as u64, worker)));
        (now, worker)
    };
    (0..CALLS).map(call).collect()
}

fn nanoseconds(entry: &Entry<AnyPolicy>, workers: usize) -> f64 {
    let calls = simulate(Master::new(entry, workers));
    let mut best = [f64::INFINITY; CALLS / BLOCK];
    for _ in 0..REPLAYS {
        let mut master = Master::new(entry, workers);
        for (block, best) in calls.chunks(BLOCK).zip(&mut best) {
            let start = Instant::now();
            for &(now, worker) in block {
                black_box(master.serve(now, worker));
            }
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best.iter().sum::<f64>() * 1e9 / CALLS as f64
}

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let peer = ENTRIES.iter().find(|entry| entry.name == "ss").unwrap();
    let base = [16, 10_000].map(|workers| nanoseconds(peer, workers));
    println!("| Policy | ns, 16 workers | Times `ss` | ns, 10,000 workers | Times `ss` |");
    println!("|---|---|---|---|---|");
    for entry in ENTRIES.iter().filter(|e| wanted.is_empty() || wanted.iter().any(|w| w == e.name))
    {
        let [few, many] = [16, 10_000].map(|workers| nanoseconds(entry, workers));
        let (name, few_ratio, many_ratio) = (entry.name, few / base[0], many / base[1]);
        println!("| `{name}` | {few:.0} | {few_ratio:.1} | {many:.0} | {many_ratio:.1} |");
    }
}
