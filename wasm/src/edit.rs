//! Changes to a scenario's text, for the page's form. It is no stable interface.

use gridsched::{Source, bindings};
use wasm_bindgen::prelude::*;

use crate::js::refusal;

/// Writes changes of the form "dotted.key=value" into the text, with the meaning that `--set` gives them.
/// @internal
#[wasm_bindgen(js_name = editScenario)]
pub fn edit_scenario(text: String, set: Vec<String>) -> Result<String, JsValue> {
    bindings::edit(&Source::new("scenario.toml", text), &set).map_err(refusal)
}

/// The path of the key that a fault's span lies on.
/// @internal
#[wasm_bindgen(js_name = pathAt)]
pub fn path_at(text: String, start: usize, end: usize) -> Option<Vec<String>> {
    bindings::path_at(&Source::new("scenario.toml", text), start..end)
}
