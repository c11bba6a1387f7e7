//! The kernel's workflow coordinator.

use gridsched::bindings::coordinator;
use wasm_bindgen::prelude::*;

use crate::js::{options, refusal, to_js, whole};

// The options are rows of the kernel's tables, and have no Rust type to derive theirs from.
#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
export type Remedy = "reschedule" | "retry" | "alternate" | "rescue" | { substitute: number } | "skip" | "abort" | "give-up";
export type ScopeName = "descendants" | "task" | "unfinished";
export interface Rule { task?: number | null; error?: ErrorClass | null; action: Remedy }
/** How tasks are placed, and what is done about errors. */
export interface CoordinatorOptions {
    /** A heuristic, `fcfs`, `first-fit`, `easy` or `critical-path`; by default `heft`. */
    policy?: string | null;
    params?: Record<string, number | boolean>;
    /** A first plan, by task, as `gridsched plan` gives it. */
    plan?: { processor: number; start_s: number; end_s: number }[] | null;
    action?: Remedy | null;
    rules?: Rule[];
    scope?: ScopeName | null;
    maxAttempts?: number | null;
    keepGoing?: boolean | null;
    retryDelay?: number | string | null;
    copies?: number | null;
    vote?: boolean | null;
    quorum?: number | null;
    redundancy?: number | null;
    rewind?: boolean | null;
    limitReplanning?: boolean | null;
    pollPeriod?: number | string | null;
    timeoutFactor?: number | null;
    maxJobs?: number | null;
    maxJobsPerUser?: number | null;
    /** Whether all hosts share a file system, so that no data is sent. */
    sharedStorage?: boolean | null;
}
"#;

fn number(name: &str, value: f64) -> Result<u32, JsError> {
    whole(name, value, u32::MAX.into()).map(|it| it as u32)
}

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
        coordinator::Coordinator::new(options(&workflow)?, options(&settings)?, None)
            .map(Self)
            .map_err(refusal)
    }

    /// Adds a task, and gives its number.
    #[wasm_bindgen(js_name = addTask)]
    pub fn add_task(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Task")] task: JsValue,
    ) -> Result<u32, JsValue> {
        self.0.add_task(options(&task)?).map_err(refusal)
    }

    /// Makes a task that has not started wait for another, and gives the edge's number.
    #[wasm_bindgen(js_name = addEdge)]
    pub fn add_edge(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Dependency")] edge: JsValue,
    ) -> Result<u32, JsValue> {
        self.0.add_edge(&options(&edge)?).map_err(refusal)
    }

    /// Adds a host that is up, and gives its number.
    #[wasm_bindgen(js_name = addHost)]
    pub fn add_host(
        &mut self,
        #[wasm_bindgen(unchecked_optional_param_type = "Host")] host: JsValue,
    ) -> Result<u32, JsValue> {
        self.0.add_host(&options(&host)?).map_err(refusal)
    }

    /// Starts nothing more on a host. Once it is not needed, shut it down and report `host-down`.
    #[wasm_bindgen(js_name = retireHost)]
    pub fn retire_host(&mut self, host: f64) -> Result<(), JsValue> {
        self.0.retire_host(number("host", host)?).map_err(refusal)
    }

    /// Whether a host runs an attempt, or has data that a task may yet need.
    #[wasm_bindgen(js_name = needsHost)]
    pub fn needs_host(&self, host: f64) -> Result<bool, JsValue> {
        Ok(self.0.needs_host(number("host", host)?))
    }

    /// Tells what became of a task before a restart. Call it before the next poll. For a task that
    /// is running, it gives the attempt to report on.
    #[wasm_bindgen(unchecked_return_type = "Attempt | null")]
    pub fn restore(
        &mut self,
        now: f64,
        task: f64,
        #[wasm_bindgen(unchecked_param_type = "TaskHistory")] history: JsValue,
    ) -> Result<JsValue, JsValue> {
        to_js(&self.0.restore(now, number("task", task)?, &options(&history)?).map_err(refusal)?)
    }

    /// Where a task stands.
    #[wasm_bindgen(unchecked_return_type = "TaskInfo")]
    pub fn task(&self, task: f64) -> Result<JsValue, JsValue> {
        to_js(&self.0.task(number("task", task)?).map_err(refusal)?)
    }

    /// Takes in an event. One about an attempt or transfer that is over is ignored, and one about
    /// an attempt or transfer that never began is an error.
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

    /// Whether nothing is left to run, unless tasks are added.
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
