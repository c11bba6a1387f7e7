//! gridsched for JavaScript. The types of plain objects are derived with `tsify`.

mod catalogue;
mod coordinator;
mod dispatcher;
mod edit;
mod js;
mod log;
mod open;
mod scenario;
mod scheduler;
mod solve;
mod study;
mod trace;

pub use catalogue::{kinds, presets};
pub use coordinator::Coordinator;
pub use dispatcher::Dispatcher;
pub use edit::{edit_scenario, path_at};
pub use js::{Progress, ReadFile};
pub use log::Study;
pub use open::{files_in_use, names_in_use, open_files, portable};
pub use scenario::Scenario;
pub use scheduler::ChunkScheduler;
pub use solve::{chance_against, solve_hedge, solve_m, solve_replicas};
pub use study::{claims, papers, sweep_numbers, sweep_values};
pub use trace::Trace;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start, private)]
fn start() {
    js::throw_panics();
}
