//! The program of docs/embedding.md.

use gridsched_kernel::chunk::{policies::FinishTime, *};

fn main() -> Result<(), gridsched_kernel::Error> {
    let (workers, leases) = ([WorkerSlot::default(); 8], [LeaseSlot::default(); 16]);
    let mut scheduler = Scheduler::new(FinishTime::default(), 1000, workers, leases)?;
    let start = std::time::Instant::now();
    scheduler.join(Worker::new(WorkerId(0)))?;
    while let Reply::Run(lease) = scheduler.request(start.elapsed().as_secs_f64(), WorkerId(0))? {
        lease.tasks().for_each(|task| println!("task {task}"));
        scheduler.complete(start.elapsed().as_secs_f64(), lease.id)?;
    }
    Ok(())
}

#[test]
fn it_ends() {
    main().unwrap();
}
