//! What scenarios can be.

use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::js::to_js;

/// The built-in scenarios.
#[wasm_bindgen(unchecked_return_type = "Preset[]")]
pub fn presets() -> Result<JsValue, JsValue> {
    let describe = |preset: &gridsched::Preset| {
        let gridsched::Preset { name, question, text, .. } = preset;
        json!({ "name": name, "question": question, "summary": preset.summary(), "text": text })
    };
    to_js(&gridsched::presets().map(describe).collect::<Value>())
}

/// The kinds of scenario, each with its JSON Schema and its policies.
#[wasm_bindgen(unchecked_return_type = "Kind[]")]
pub fn kinds() -> Result<JsValue, JsValue> {
    let describe = |kind: &gridsched::Kind| {
        let (schema, policies) = (kind.schema(), kind.policies());
        json!({ "name": kind.name(), "schema": schema, "policies": policies })
    };
    to_js(&gridsched::kinds().iter().map(describe).collect::<Value>())
}
