//! What the page needs for sweeps and for the papers' figures. It is no stable interface.

use gridsched::reproduce::{PAPERS, Paper};
use gridsched::sweep::{self, Axis};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::js::{refusal, to_js};

/// The papers, each with the scenarios of its figures.
/// @internal
#[wasm_bindgen(unchecked_return_type = "Paper[]")]
pub fn papers() -> Result<JsValue, JsValue> {
    let describe = |paper: &Paper| json!({ "name": paper.name, "title": paper.title, "figures": paper.figures() });
    to_js(&PAPERS.iter().map(describe).collect::<Value>())
}

/// The values that `dotted.key=a,b,c` gives its key, as for `--vary`.
/// @internal
#[wasm_bindgen(js_name = sweepValues)]
pub fn sweep_values(vary: &str) -> Result<Vec<String>, JsValue> {
    Ok(vary.parse::<Axis>().map_err(refusal)?.values)
}

/// The values as numbers, and their unit, if all are numbers in the same one.
/// @internal
#[wasm_bindgen(js_name = sweepNumbers, unchecked_return_type = "[number[], string] | null")]
pub fn sweep_numbers(values: Vec<String>) -> Result<JsValue, JsValue> {
    to_js(&sweep::numbers(&values.iter().map(String::as_str).collect::<Vec<_>>()))
}
