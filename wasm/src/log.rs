//! `gridsched advise`, for the page. It is no stable interface.

use gridsched::advise::{Advice, advise};
use wasm_bindgen::prelude::*;

use crate::Trace;
use crate::js::{CallerFiles, ReadFile, options, refusal, to_js};

/// The advice on logs, and the runs that it rests on.
/// @internal
#[wasm_bindgen]
pub struct Study(Advice);

#[wasm_bindgen]
impl Study {
    /// `question` has the options of `gridsched advise`.
    #[wasm_bindgen(constructor)]
    pub fn new(question: JsValue, read_file: ReadFile) -> Result<Study, JsValue> {
        let files = CallerFiles(Some(read_file));
        advise(&options(&question)?, &files, &|_, _| {}).map(Self).map_err(refusal)
    }

    /// What `--json` prints.
    #[wasm_bindgen(unchecked_return_type = "Advice")]
    pub fn advice(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0)
    }

    /// The headings of the table of types, and its rows.
    #[wasm_bindgen(js_name = typesTable, unchecked_return_type = "[string[], string[][]]")]
    pub fn types_table(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0.types_table())
    }

    /// What `--out` writes.
    #[wasm_bindgen(js_name = orderCsv)]
    pub fn order_csv(&self) -> Result<String, JsError> {
        written(|out| self.0.write_order(out))
    }

    /// What `--html` writes.
    pub fn html(&self) -> Result<String, JsError> {
        written(|out| self.0.write_html(out))
    }

    /// The sizes among which to look for the least that meets a deadline.
    #[wasm_bindgen(unchecked_return_type = "Sizes | null")]
    pub fn sizes(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0.fit.as_ref().map(|fit| &fit.sizes))
    }

    /// The first run as its log has it, if that has start times.
    pub fn recorded(&self) -> Option<Trace> {
        self.0.recorded_trace().map(Trace::new)
    }

    /// The first run as it is replayed.
    pub fn replayed(&self) -> Option<Trace> {
        self.0.replayed_trace().map(Trace::new)
    }
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<String, JsError> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
