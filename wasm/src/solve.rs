//! `gridsched solve`. Each function throws a `Refusal` if its question has no answer.

use gridsched::solve;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::js::{CallerFiles, ReadFile, options, refusal, to_js};

/// How many copies of one task to start.
#[wasm_bindgen(js_name = solveReplicas, unchecked_return_type = "CountAnswer")]
pub fn solve_replicas(
    #[wasm_bindgen(unchecked_param_type = "CountQuestion")] question: JsValue,
    #[wasm_bindgen(js_name = readFile)] read_file: Option<ReadFile>,
) -> Result<JsValue, JsValue> {
    as_printed(&solve::replicas(&options(&question)?, &CallerFiles(read_file)).map_err(refusal)?)
}

/// How many subtasks to start, when any `n` of them will do.
#[wasm_bindgen(js_name = solveM, unchecked_return_type = "CountAnswer")]
pub fn solve_m(
    #[wasm_bindgen(unchecked_param_type = "CountQuestion")] question: JsValue,
    #[wasm_bindgen(js_name = readFile)] read_file: Option<ReadFile>,
) -> Result<JsValue, JsValue> {
    as_printed(&solve::m(&options(&question)?, &CallerFiles(read_file)).map_err(refusal)?)
}

/// After what delay to start how many more copies.
#[wasm_bindgen(js_name = solveHedge, unchecked_return_type = "HedgeAnswer")]
pub fn solve_hedge(
    #[wasm_bindgen(unchecked_param_type = "HedgeQuestion")] question: JsValue,
    #[wasm_bindgen(js_name = readFile)] read_file: ReadFile,
) -> Result<JsValue, JsValue> {
    as_printed(&solve::hedge(&options(&question)?, &CallerFiles(Some(read_file))).map_err(refusal)?)
}

/// As in the command's JSON, a time that never comes is null.
fn as_printed(answer: &impl Serialize) -> Result<JsValue, JsValue> {
    to_js(&serde_json::to_value(answer).map_err(JsError::from)?)
}

/// A chance as `gridsched solve` prints it: one that falls short of `confidence` never looks enough.
/// @internal
#[wasm_bindgen(js_name = chanceAgainst)]
pub fn chance_against(probability: f64, miss_probability: f64, confidence: f64) -> String {
    solve::chance_against(probability, miss_probability, confidence)
}
