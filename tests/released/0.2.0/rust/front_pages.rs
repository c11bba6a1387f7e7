//! The examples on the front pages of both crates.

#[test]
fn kernel() -> Result<(), gridsched_kernel::Error> {
    use gridsched_kernel::chunk::{
        LeaseSlot, Reply, Scheduler, Worker, WorkerId, WorkerSlot, registry,
    };

    let guided = registry::find("gss").expect("built in").build(&[])?;
    let (workers, leases) = ([WorkerSlot::default(); 2], [LeaseSlot::default(); 4]);
    let mut scheduler = Scheduler::new(guided, 16, workers, leases)?;
    scheduler.join(Worker::new(WorkerId(0)))?;
    scheduler.join(Worker::new(WorkerId(1)))?;

    let (mut now, mut sizes) = (0.0, Vec::new());
    while let Reply::Run(lease) = scheduler.request(now, WorkerId(0))? {
        now += lease.size as f64; // Run `lease.tasks()` here.
        scheduler.complete(now, lease.id)?;
        sizes.push(lease.size);
    }
    assert_eq!(sizes, [8, 4, 2, 1, 1]);
    Ok(())
}

#[test]
fn simulator() -> Result<(), Box<dyn std::error::Error>> {
    use gridsched::{NoFiles, Scenario, Source};

    let text = r#"
    version = 1
    kind = "load-sharing"
    policies = ["static", "ss"]
    platform.clusters = [{ name = "lab", speed = [1, 3] }]
    workload.tasks = 120
"#;
    let scenario = Scenario::load(&Source::new("lab.toml", text), &[], &NoFiles)?;
    let report = scenario.run(&|_done, _total| {});
    let makespans = report.results.iter().map(|it| it.mean("makespan_s").map(f64::round));
    assert_eq!(makespans.collect::<Vec<_>>(), [Some(60.0), Some(30.0)]);

    let mut gantt = Vec::new();
    gridsched::trace::write_svg(&[scenario.trace(1).expect("there are two")], &mut gantt)?;
    Ok(())
}
