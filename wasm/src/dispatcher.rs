//! The kernel's dispatcher.

use gridsched::bindings::dispatcher::{self, Report, Settings, Worker, lease_id, unless_stale};
use gridsched_kernel::chunk::{LeaseId, MAX_TASKS, WorkerId};
use gridsched_kernel::{Error, control};
use wasm_bindgen::prelude::*;

use crate::js::{options, refusal, to_js, whole};

#[wasm_bindgen(typescript_custom_section)]
const OPTIONS: &str = r#"
export interface SchedulerOptions {
    /** The policy's parameters, such as `{ chunk: 8 }` for `css`. */
    params?: Record<string, number>;
    minChunk?: number | null;
    maxChunk?: number | null;
    /** Seconds until a lease expires, unless it is renewed. */
    leaseTimeout?: number | null;
    /** Never start a task twice, unless its worker has left or its lease has failed. */
    atMostOnce?: boolean;
    /** Count the restarts here, so that a report from before one is stale. */
    epoch?: number;
    /** All workers are known to be equally fast. */
    equalWorkers?: boolean;
}
export interface DispatcherOptions extends SchedulerOptions {
    /** By default `finish-time`. */
    policy?: string | null;
    /** Whether a worker that takes messages may get its next chunk while it is busy. */
    prefetch?: boolean;
    /** Give up a task that has failed this often in a chunk of its own. */
    maxAttempts?: number;
}
"#;

/// Gets independent tasks done by workers that may be slow, stall, die or join late. Tell it what
/// happens, send the messages that `poll` gives, and poll again at `wakeAt`. Times are seconds.
#[wasm_bindgen]
pub struct Dispatcher(control::Dispatcher);

#[wasm_bindgen]
impl Dispatcher {
    /// A dispatcher with no tasks and no workers yet.
    #[wasm_bindgen(constructor)]
    pub fn new(
        #[wasm_bindgen(unchecked_optional_param_type = "DispatcherOptions")] settings: JsValue,
    ) -> Result<Dispatcher, JsValue> {
        options::<Settings>(&settings)?.build().map(Self).map_err(refusal)
    }

    /// Adds tasks, at any time, and returns the number of the first.
    #[wasm_bindgen(js_name = addTasks)]
    pub fn add_tasks(&mut self, count: f64) -> Result<f64, JsError> {
        Ok(self.0.add_tasks(whole("count", count, MAX_TASKS)?)?.start as f64)
    }

    /// Adds a task for each cost. Leases name positions, longest first; this returns their tasks.
    #[wasm_bindgen(js_name = addEstimated)]
    pub fn add_estimated(&mut self, costs: &[f64]) -> Result<Vec<f64>, JsError> {
        Ok(self.0.add_estimated(costs)?.map(|position| self.0.task(position) as f64).collect())
    }

    /// Admits a worker under a small number of the caller's choice.
    pub fn join(
        &mut self,
        now: f64,
        worker: f64,
        #[wasm_bindgen(unchecked_optional_param_type = "WorkerOptions")] description: JsValue,
    ) -> Result<(), JsValue> {
        let worker = options::<Worker>(&description)?.with_id(worker_id(worker)?.0);
        Ok(self.0.join(now, worker).map_err(JsError::from)?)
    }

    /// Removes a worker that has left or died. Its tasks go out again.
    pub fn leave(&mut self, now: f64, worker: f64) -> Result<(), JsError> {
        Ok(self.0.leave(now, worker_id(worker)?)?)
    }

    /// Like `leave`, when no task is to blame: the worker was stopped, or its host is down.
    pub fn retire(&mut self, now: f64, worker: f64) -> Result<(), JsError> {
        Ok(self.0.retire(now, worker_id(worker)?)?)
    }

    /// Notes that a worker has nothing left to run.
    pub fn request(&mut self, now: f64, worker: f64) -> Result<(), JsError> {
        Ok(self.0.request(now, worker_id(worker)?)?)
    }

    /// Returns the first task that now counts as done, and the one after the last: keep those results
    /// and no others. A late or repeated report gives null.
    #[wasm_bindgen(unchecked_return_type = "[number, number] | null")]
    pub fn report(
        &mut self,
        now: f64,
        lease: &str,
        #[wasm_bindgen(unchecked_param_type = "LeaseReport")] report: JsValue,
    ) -> Result<JsValue, JsValue> {
        to_js(&options::<Report>(&report)?.send(&mut self.0, now, lease).map_err(refusal)?)
    }

    /// Ends a lease that went wrong. False if it had ended already.
    pub fn fail(&mut self, now: f64, lease: &str) -> Result<bool, JsValue> {
        if_running(lease, |id| self.0.fail(now, id))
    }

    /// Moves a lease's expiry. False if it had ended already.
    pub fn renew(&mut self, lease: &str, until: f64) -> Result<bool, JsValue> {
        if_running(lease, |id| self.0.renew(id, until))
    }

    /// The messages to send. Call it after any other calls, and at `wakeAt`.
    #[wasm_bindgen(unchecked_return_type = "Message[]")]
    pub fn poll(&mut self, now: f64) -> Result<JsValue, JsValue> {
        to_js(&dispatcher::poll(&mut self.0, now).map_err(refusal)?)
    }

    /// When to poll if nothing happens before.
    #[wasm_bindgen(getter, js_name = wakeAt)]
    pub fn wake_at(&self) -> Option<f64> {
        self.0.wake_at()
    }

    /// How many tasks are waiting or running.
    #[wasm_bindgen(getter)]
    pub fn unfinished(&self) -> f64 {
        self.0.job().unfinished as f64
    }
}

/// Makes a call on a lease. False if the lease had ended already.
pub(crate) fn if_running<T>(
    lease: &str,
    call: impl FnOnce(LeaseId) -> Result<T, Error>,
) -> Result<bool, JsValue> {
    Ok(lease_id(lease).and_then(|id| unless_stale(call(id))).map_err(refusal)?.is_some())
}

pub(crate) fn worker_id(worker: f64) -> Result<WorkerId, JsError> {
    Ok(WorkerId(whole("worker", worker, u32::MAX.into())? as u32))
}
