//! Renders uneven rows on four unequal threads: `cargo run --release --example threads`.

mod render;
mod share;

use std::time::Instant;

use gridsched_kernel::Error;
use gridsched_kernel::chunk::policies::FinishTime;
use render::{ROWS, SPEEDS};

fn main() -> Result<(), Error> {
    let start = Instant::now();
    let (iterations, chunks) = share::sum(FinishTime::default(), ROWS, render::workers())?;
    let ideal_s = iterations as f64 / SPEEDS.iter().sum::<f64>();
    println!("{iterations} iterations in {chunks} chunks");
    println!("{:.2} s, where perfect balance takes {ideal_s:.2} s", start.elapsed().as_secs_f64());
    Ok(())
}

#[test]
fn threads_give_the_serial_result() {
    let (iterations, _) = share::sum(FinishTime::default(), ROWS, render::workers()).unwrap();
    assert_eq!(iterations, (0..ROWS).map(render::row).sum());
}

#[test]
fn a_thread_that_stalls_for_good_holds_nothing_up() {
    let worker = |stalls: bool| {
        move |task| {
            std::thread::sleep(std::time::Duration::from_secs_f64(if stalls { 1e6 } else { 1e-4 }));
            task
        }
    };
    let (sum, _) =
        share::sum(FinishTime::default(), 1000, [true, false, false].map(worker)).unwrap();
    assert_eq!(sum, 499_500);
}
