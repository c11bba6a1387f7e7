//! What the page asks about a user's files. It is no stable interface.

use gridsched::open::{self, Project};
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::js::{CallerFiles, ReadFile, refusal, to_js};

/// Opens `files` while the project `present` is on show.
/// @internal
#[wasm_bindgen(js_name = openFiles, unchecked_return_type = "Opened")]
pub fn open_files(
    #[wasm_bindgen(unchecked_param_type = "[string, string][]")] files: JsValue,
    #[wasm_bindgen(unchecked_param_type = "Project")] present: JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Use")] wanted: JsValue,
) -> Result<JsValue, JsValue> {
    let opened = open::open(from_value(files)?, &from_value(present)?, from_value(wanted)?);
    to_js(&opened.map_err(refusal)?)
}

/// Each path that a scenario or its platform names, with the one of `names` that it means.
/// @internal
#[wasm_bindgen(js_name = filesInUse, unchecked_return_type = "[string, string][]")]
pub fn files_in_use(text: &str, names: Vec<String>, read: ReadFile) -> Result<JsValue, JsValue> {
    to_js(&open::files_in_use(text, &names, &CallerFiles(Some(read))))
}

/// The names of the files that a project's scenario, platform or replay reads.
/// @internal
#[wasm_bindgen(js_name = namesInUse)]
pub fn names_in_use(
    #[wasm_bindgen(unchecked_param_type = "Project")] project: JsValue,
) -> Result<Vec<String>, JsValue> {
    Ok(Vec::from_iter(from_value::<Project>(project)?.names_in_use()))
}

/// The project as a folder from which the command runs it.
/// @internal
#[wasm_bindgen(unchecked_return_type = "Project")]
pub fn portable(
    #[wasm_bindgen(unchecked_param_type = "Project")] project: JsValue,
) -> Result<JsValue, JsValue> {
    to_js(&from_value::<Project>(project)?.portable().map_err(refusal)?)
}
