//! gridsched for JavaScript. `types.d.ts` describes the plain objects that cross the boundary.

mod js;
mod scenario;
mod trace;
#[cfg(feature = "whole")]
pub mod whole;

pub use js::{Progress, ReadFile};
pub use scenario::Scenario;
pub use trace::Trace;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = concat!(include_str!("types.d.ts"), include_str!("controllers.d.ts"));

#[wasm_bindgen(start, private)]
fn start() {
    js::throw_panics();
}
