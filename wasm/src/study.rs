//! What the page needs for sweeps and for the papers' figures. It is no stable interface.

use gridsched::reproduce::{self, Figure, Lab, PAPERS};
use gridsched::sweep::{self, Axis};
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::js::{refusal, to_js};

/// @internal
#[derive(Serialize, Tsify)]
struct Paper {
    name: &'static str,
    title: &'static str,
    figures: Vec<Figure>,
}

/// The papers, each with the scenarios of its figures.
/// @internal
#[wasm_bindgen(unchecked_return_type = "Paper[]")]
pub fn papers() -> Result<JsValue, JsValue> {
    let describe =
        |it: &reproduce::Paper| Paper { name: it.name, title: it.title, figures: it.figures() };
    to_js(&PAPERS.iter().map(describe).collect::<Vec<_>>())
}

/// Judges one section of the claims of the paper called `name`. Past the last section, it is null.
/// @internal
#[wasm_bindgen(unchecked_return_type = "Claim[] | null")]
pub fn claims(name: &str, section: usize) -> Result<JsValue, JsValue> {
    let paper = PAPERS.iter().find(|paper| paper.name == name);
    let paper = paper.ok_or_else(|| JsError::new("there is no such paper"))?;
    to_js(&paper.claims_of_section(section, &Lab::new(&|| {})))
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
