//! What scenarios can be.

use gridsched::PolicyInfo;
use serde::Serialize;
use serde_json::Value;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::js::to_js;

/// A built-in scenario.
#[derive(Serialize, Tsify)]
struct Preset {
    name: &'static str,
    question: &'static str,
    summary: String,
    text: &'static str,
}

/// A kind of scenario.
#[derive(Serialize, Tsify)]
struct Kind {
    name: &'static str,
    #[tsify(type = "Record<string, any>")]
    schema: Value,
    policies: Vec<PolicyInfo>,
}

/// The built-in scenarios.
#[wasm_bindgen(unchecked_return_type = "Preset[]")]
pub fn presets() -> Result<JsValue, JsValue> {
    let describe = |preset: &gridsched::Preset| {
        let &gridsched::Preset { name, question, text, .. } = preset;
        Preset { name, question, summary: preset.summary(), text }
    };
    to_js(&gridsched::presets().map(describe).collect::<Vec<_>>())
}

/// The kinds of scenario, each with its JSON Schema and its policies.
#[wasm_bindgen(unchecked_return_type = "Kind[]")]
pub fn kinds() -> Result<JsValue, JsValue> {
    let describe = |kind: &gridsched::Kind| Kind {
        name: kind.name(),
        schema: kind.schema(),
        policies: kind.policies(),
    };
    to_js(&gridsched::kinds().iter().map(describe).collect::<Vec<_>>())
}
