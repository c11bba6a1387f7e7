//! The kernel's workflow coordinator.

use gridsched::bindings::coordinator;
use wasm_bindgen::prelude::*;

use crate::js::{options, refusal, to_js};

/// Runs a workflow: starts its tasks, moves their data, and recovers from errors. Carry out the
/// actions that `poll` gives, `handle` each event, and poll again. Times are seconds from the start.
#[wasm_bindgen]
pub struct Coordinator(coordinator::Coordinator);

#[wasm_bindgen]
impl Coordinator {
    /// A coordinator at time 0, with every host up.
    #[wasm_bindgen(constructor)]
    pub fn new(
        #[wasm_bindgen(unchecked_param_type = "LiveWorkflow")] workflow: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "CoordinatorOptions")] settings: JsValue,
    ) -> Result<Coordinator, JsValue> {
        coordinator::Coordinator::new(options(&workflow)?, options(&settings)?)
            .map(Self)
            .map_err(refusal)
    }

    /// Takes in an event. One about an attempt or transfer that is over is ignored.
    pub fn handle(
        &mut self,
        now: f64,
        #[wasm_bindgen(unchecked_param_type = "WorkflowEvent")] event: JsValue,
    ) -> Result<(), JsValue> {
        self.0.handle(now, options(&event)?).map_err(refusal)
    }

    /// The actions that are due. Call it after any events, and at `wakeAt`.
    #[wasm_bindgen(unchecked_return_type = "WorkflowAction[]")]
    pub fn poll(&mut self, now: f64) -> Result<JsValue, JsValue> {
        to_js(&self.0.poll(now).map_err(refusal)?)
    }

    /// Ends the workflow. The next poll cancels whatever is still under way.
    pub fn stop(&mut self) {
        self.0.stop();
    }

    /// When to poll if nothing happens before.
    #[wasm_bindgen(getter, js_name = wakeAt)]
    pub fn wake_at(&self) -> Option<f64> {
        self.0.wake_at()
    }

    /// Whether the workflow is complete, or has been given up.
    #[wasm_bindgen(getter, js_name = isOver)]
    pub fn is_over(&self) -> bool {
        self.0.is_over()
    }

    /// Why it is not complete, supposing that no more events come.
    #[wasm_bindgen(getter)]
    pub fn failure(&self) -> Option<String> {
        self.0.failure()
    }
}
