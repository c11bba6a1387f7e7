//! Rust programs of each release still compile, and pass their own tests.

#[path = "0.1.0/rust/job.rs"]
mod job;

#[path = "0.2.0/rust/front_pages.rs"]
mod front_pages;
#[path = "0.2.0/rust/names.rs"]
mod names;
// The examples' `main` functions are not called.
#[allow(dead_code)]
#[path = "0.2.0/rust/processes/main.rs"]
mod processes;
#[allow(dead_code)]
#[path = "0.2.0/rust/own_scheduler.rs"]
mod scheduler_in_a_registry;
#[path = "0.2.0/rust/ten_lines.rs"]
mod ten_lines;
#[allow(dead_code)]
#[path = "0.2.0/rust/workflow/main.rs"]
mod workflow;

use gridsched_kernel::chunk::registry;

#[test]
fn the_firmware_job_runs_every_task_under_every_policy() {
    for entry in registry::ENTRIES {
        let mut was_granted = [false; 2000];
        let note = |lease: &gridsched_kernel::chunk::Lease| {
            lease.tasks().for_each(|task| was_granted[task as usize] = true);
        };
        job::run(entry.build(&[]).unwrap(), note).unwrap();
        assert!(!was_granted.contains(&false), "{}", entry.name);
    }
}
