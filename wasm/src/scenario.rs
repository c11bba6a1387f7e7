//! Scenarios: loading, running and tracing.

use gridsched::Source;
use serde::Deserialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::Trace;
use crate::js::{CallerFiles, Progress, ReadFile, options, refusal, to_js, whole};

#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
struct ScenarioOptions {
    /// What messages call the text; by default "scenario.toml".
    name: Option<String>,
    /// Changes of the form "dotted.key=value", as for `--set`.
    set: Vec<String>,
}

#[derive(Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
enum TraceFormat {
    Csv,
    Chrome,
    Svg,
}

/// A scenario that has been checked, and can be run any number of times.
#[wasm_bindgen]
pub struct Scenario(gridsched::Scenario);

#[wasm_bindgen]
impl Scenario {
    /// Reads TOML. Throws a `Refusal` for a fault in it, or in a file that it names.
    #[wasm_bindgen(constructor)]
    pub fn new(
        text: String,
        #[wasm_bindgen(unchecked_optional_param_type = "ScenarioOptions")] settings: JsValue,
        #[wasm_bindgen(js_name = readFile, unchecked_optional_param_type = "ReadFile")]
        read_file: Option<ReadFile>,
    ) -> Result<Scenario, JsValue> {
        let ScenarioOptions { name, set } = options(&settings)?;
        let source = Source::new(name.as_deref().unwrap_or("scenario.toml"), text);
        gridsched::Scenario::load(&source, &set, &CallerFiles(read_file)).map(Self).map_err(refusal)
    }

    /// The name of its kind.
    #[wasm_bindgen(getter)]
    pub fn kind(&self) -> String {
        self.0.kind().to_owned()
    }

    /// The labels of its policies, in order.
    #[wasm_bindgen(getter)]
    pub fn labels(&self) -> Vec<String> {
        self.0.labels().map(str::to_owned).collect()
    }

    /// Makes all runs of all policies. What `progress` throws is ignored.
    #[wasm_bindgen(unchecked_return_type = "Report")]
    pub fn run(&self, progress: Option<Progress>) -> Result<JsValue, JsValue> {
        // Like the command's JSON, this rounds a seed above 2^53 where `to_js` would refuse it.
        js_sys::JSON::parse(&self.run_json(progress))
    }

    /// Like `run`, but gives the very text that `gridsched run --json` prints.
    #[wasm_bindgen(js_name = runJson)]
    pub fn run_json(&self, progress: Option<Progress>) -> String {
        let tell = |done, total| _ = progress.as_ref().map(|to| to.tell(done, total));
        self.0.run(&tell).to_json()
    }

    /// What it says of one copy, as the options of `solveM`; null unless it is about replication.
    /// @internal
    #[wasm_bindgen(
        js_name = solverInputs,
        unchecked_return_type = "{ options: Record<string, unknown>, notes: string[] } | null"
    )]
    pub fn solver_inputs(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0.solver_inputs())
    }

    /// Records the first run of the policy at a position in `labels`.
    pub fn trace(&self, policy: f64) -> Result<Trace, JsError> {
        let policy = whole("policy", policy, self.0.labels().len() as u64 - 1)?;
        let trace = self.0.trace(policy as usize);
        trace.map(Trace::new).ok_or_else(|| JsError::new("there is no such policy"))
    }

    /// The file that `gridsched run` writes for `--trace` or `--svg`.
    #[wasm_bindgen(js_name = writeTraces)]
    pub fn write_traces(
        &self,
        #[wasm_bindgen(unchecked_param_type = "TraceFormat")] format: &str,
    ) -> Result<Vec<u8>, JsError> {
        use gridsched::trace::{write_chrome, write_csv, write_svg};
        let traces = || (0..).map_while(|policy| self.0.trace(policy)).collect::<Vec<_>>();
        let mut bytes = Vec::new();
        let unknown = |_| JsError::new("the format must be csv, chrome or svg");
        match serde_json::from_value(format.into()).map_err(unknown)? {
            TraceFormat::Csv => write_csv(&traces(), &mut bytes)?,
            TraceFormat::Chrome => write_chrome(&traces(), &mut bytes)?,
            TraceFormat::Svg => write_svg(&traces(), &mut bytes)?,
        }
        Ok(bytes)
    }
}
