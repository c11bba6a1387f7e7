//! A job on eight unequal workers with a made-up clock. The host's tests run this same file.

use core::mem::size_of_val;

use gridsched_kernel::Error;
use gridsched_kernel::chunk::{
    Lease, LeaseSlot, Policy, Reply, Scheduler, Worker, WorkerId, WorkerSlot,
};

const TASKS: u64 = 2000;
const SPEEDS: [f64; 8] = [4.0, 3.0, 2.0, 1.5, 1.0, 1.0, 0.7, 0.3];
/// From this time on, worker 1 is twenty times slower.
const SLOWDOWN_AT: f64 = 60.0;

fn ends_at(lease: &Lease) -> f64 {
    let work: u32 = lease.tasks().map(|task| 1 + task as u32 * 7919 % 13).sum();
    let slowed = lease.worker.0 == 1 && lease.granted_at > SLOWDOWN_AT;
    let speed = SPEEDS[lease.worker.0 as usize] / if slowed { 20.0 } else { 1.0 };
    lease.granted_at + f64::from(work) / 7.0 / speed
}

/// Runs the job, and shows each chunk to `granted`. Returns the bytes that the scheduler takes up.
pub(crate) fn run<P: Policy>(policy: P, mut granted: impl FnMut(&Lease)) -> Result<usize, Error> {
    let (mut workers, mut leases) = ([WorkerSlot::default(); 8], [LeaseSlot::default(); 16]);
    let slots = size_of_val(&workers) + size_of_val(&leases);
    let mut scheduler = Scheduler::new(policy, TASKS, &mut workers[..], &mut leases[..])?;
    for id in 0..8 {
        scheduler.join(Worker::new(WorkerId(id)))?;
    }
    let (mut held, mut now) = ([None::<Lease>; 8], 0.0);
    while !scheduler.is_done() {
        for (id, held) in (0..).map(WorkerId).zip(&mut held).filter(|(_, held)| held.is_none()) {
            *held = match scheduler.request(now, id)? {
                Reply::Run(lease) => Some(lease),
                Reply::Wait | Reply::Done => scheduler.request_copy(now, id)?,
            };
            held.iter().for_each(&mut granted);
        }
        let next = held.iter().flatten().map(ends_at).chain(scheduler.wake_at());
        now = next.fold(f64::INFINITY, f64::min);
        for lease in held.iter_mut().filter_map(|held| held.take_if(|l| ends_at(l) <= now)) {
            match scheduler.complete(now, lease.id) {
                Ok(_) | Err(Error::StaleLease(_)) => {}
                Err(error) => return Err(error),
            }
        }
        while scheduler.expire(now)?.is_some() {}
    }
    Ok(slots + size_of_val(&scheduler))
}
