//! How values, errors and callbacks cross the boundary.

use std::io;

use gridsched::{Diagnostic, Files, Source};
use js_sys::{Function, Reflect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

// Functions and errors have no Rust type to derive theirs from.
#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
/** What bad input throws. */
export interface Refusal extends Error { diagnostic: Diagnostic }
/** Gives the text of a file that a scenario or a question names, or undefined if there is none. */
export type ReadFile = (path: string) => string | undefined;
export type Progress = (done: number, total: number) => void;
"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = String)]
    fn to_text(value: &JsValue) -> String;

    /// Gives the text of a file that a scenario names.
    #[wasm_bindgen(extends = Function, typescript_type = "ReadFile")]
    pub type ReadFile;

    /// Hears how many runs are done, and how many there are.
    #[wasm_bindgen(extends = Function, typescript_type = "Progress")]
    pub type Progress;
}

impl Progress {
    /// What the function throws is ignored.
    pub(crate) fn tell(&self, done: usize, total: usize) {
        _ = self.call2(&JsValue::NULL, &done.into(), &total.into());
    }
}

/// Maps become plain objects, and `None` becomes null.
pub(crate) fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&Serializer::json_compatible())?)
}

/// Reads an object of options, where `undefined` stands for an empty one.
pub(crate) fn options<T: DeserializeOwned>(value: &JsValue) -> Result<T, JsValue> {
    // Read straight into a struct, a misspelt key would pass unnoticed.
    let mut value: Value = serde_wasm_bindgen::from_value(value.clone())?;
    tidy(&mut value);
    let value = if value.is_null() { json!({}) } else { value };
    Ok(serde_json::from_value(value).map_err(JsError::from)?)
}

/// A key that is `undefined` or null counts as left out, and a whole number above 2^53 stays whole.
fn tidy(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(tidy);
        }
        Value::Number(number) => {
            if let Some(whole) = number.as_f64().filter(|&it| it as u64 as f64 == it) {
                *number = (whole as u64).into();
            }
        }
        _ => {}
    }
}

/// JavaScript would wrap or truncate a number on its way into an integer argument.
pub(crate) fn whole(name: &str, value: f64, max: u64) -> Result<u64, JsError> {
    if value as u64 as f64 == value && value as u64 <= max {
        Ok(value as u64)
    } else {
        Err(JsError::new(&format!("{name} must be a whole number from 0 to {max}, not {value}")))
    }
}

/// An `Error` that carries the diagnostic's fields.
pub(crate) fn refusal(diagnostic: Diagnostic) -> JsValue {
    let error = JsError::new(&diagnostic.to_string()).into();
    _ = Reflect::set(&error, &"diagnostic".into(), &to_js(&diagnostic).unwrap_or_default());
    error
}

/// Makes a panic throw its message, where it would only trap.
pub(crate) fn throw_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let error = JsError::new(&format!("gridsched has a bug: it {panic}")).into();
        _ = Reflect::set(&error, &"name".into(), &"InternalError".into());
        // The caller may show only the message, and a bug report needs the stack.
        web_sys::console::error_1(&error);
        wasm_bindgen::throw_val(error);
    }));
}

/// The files that the caller supplies, if any.
pub(crate) struct CallerFiles(pub(crate) Option<ReadFile>);

impl Files for CallerFiles {
    fn read(&self, path: &str) -> io::Result<Source> {
        let read = self.0.as_ref().map(|read| read.call1(&JsValue::NULL, &path.into())).transpose();
        let text = read.map_err(|thrown| io::Error::other(to_text(&thrown)))?;
        let text = text.and_then(|text| text.as_string());
        Ok(Source::new(path, text.ok_or_else(|| io::Error::other("it is not attached"))?))
    }
}
