//! `gridsched fit` and `gridsched advise`, for the page. It is no stable interface.

use gridsched::advise::Advice;
use gridsched::fit::{Fit, fit};
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::Trace;
use crate::js::{CallerFiles, ReadFile, options, refusal, to_js};

/// Logs, and the scenario that is fitted to them.
/// @internal
#[wasm_bindgen]
pub struct Replay(Fit);

#[wasm_bindgen]
impl Replay {
    /// `question` has the options of `gridsched fit`.
    #[wasm_bindgen(constructor)]
    pub fn new(question: JsValue, read_file: ReadFile) -> Result<Replay, JsValue> {
        let files = CallerFiles(Some(read_file));
        fit(&options(&question)?, &files, &|_, _| {}).map(Self).map_err(refusal)
    }

    /// What `gridsched fit --json` prints.
    #[wasm_bindgen(unchecked_return_type = "Fit")]
    pub fn fit(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0)
    }

    /// The sizes among which to look for the least that meets a deadline.
    #[wasm_bindgen(unchecked_return_type = "Sizes")]
    pub fn sizes(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0.sizes)
    }

    /// The first run as its log has it, if that has start times.
    pub fn recorded(&self) -> Option<Trace> {
        self.0.runs[0].recorded_trace().map(Trace::new)
    }

    /// The first run as it is simulated.
    pub fn simulated(&self) -> Option<Trace> {
        self.0.runs[0].simulated_trace().map(Trace::new)
    }
}

/// What `gridsched advise` prints with `--json`, and what it writes with `--out`.
/// @internal
#[derive(Serialize, Tsify)]
struct Advised {
    advice: Advice,
    order_csv: String,
}

/// `question` has the options of `gridsched advise`.
/// @internal
#[wasm_bindgen(unchecked_return_type = "Advised")]
pub fn advise(question: JsValue, read_file: ReadFile) -> Result<JsValue, JsValue> {
    let (question, files) = (options(&question)?, CallerFiles(Some(read_file)));
    let advice = gridsched::advise::advise(&question, &files, &|_, _| {}).map_err(refusal)?;
    let mut order = Vec::new();
    advice.write_order(&mut order).map_err(JsError::from)?;
    to_js(&Advised { advice, order_csv: String::from_utf8_lossy(&order).into_owned() })
}
