//! The workflow coordinator, and policies in Python that decide as tasks become ready.
//! `gridsched/_coordinator.py` documents each call.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use gridsched::bindings::coordinator;
use gridsched::kernel::control::coordinator::{Assignment, ReadyPolicy, Strategy, View};
use pyo3::prelude::*;

use crate::background::call_back;
use crate::{from_json, refused, to_json};

#[pyclass(module = "gridsched._native")]
pub(crate) struct Coordinator(coordinator::Coordinator);

#[pymethods]
impl Coordinator {
    #[new]
    fn new(workflow: &str, settings: &str, policy: Option<Py<PyAny>>) -> PyResult<Self> {
        let own = policy.map(|policy| Strategy::own(OwnPolicy::new(policy)));
        coordinator::Coordinator::new(from_json(workflow)?, from_json(settings)?, own)
            .map(Self)
            .map_err(refused)
    }

    fn add_task(&mut self, task: &str) -> PyResult<u32> {
        self.0.add_task(from_json(task)?).map_err(refused)
    }

    fn add_edge(&mut self, edge: &str) -> PyResult<u32> {
        self.0.add_edge(&from_json(edge)?).map_err(refused)
    }

    fn add_host(&mut self, host: &str) -> PyResult<u32> {
        self.0.add_host(&from_json(host)?).map_err(refused)
    }

    fn retire_host(&mut self, host: u32) -> PyResult<()> {
        self.0.retire_host(host).map_err(refused)
    }

    fn needs_host(&self, host: u32) -> bool {
        self.0.needs_host(host)
    }

    fn restore(&mut self, now: f64, task: u32, history: &str) -> PyResult<String> {
        to_json(&self.0.restore(now, task, &from_json(history)?).map_err(refused)?)
    }

    fn task(&self, task: u32) -> PyResult<String> {
        to_json(&self.0.task(task).map_err(refused)?)
    }

    fn handle(&mut self, now: f64, event: &str) -> PyResult<()> {
        self.0.handle(now, from_json(event)?).map_err(refused)
    }

    fn poll(&mut self, py: Python, now: f64) -> PyResult<String> {
        // What a policy in Python raises comes this way.
        match py.detach(|| panic::catch_unwind(AssertUnwindSafe(|| self.0.poll(now)))) {
            Ok(actions) => to_json(&actions.map_err(refused)?),
            Err(payload) => {
                Err(*payload.downcast().unwrap_or_else(|bug| panic::resume_unwind(bug)))
            }
        }
    }

    fn stop(&mut self) {
        self.0.stop();
    }

    fn wake_at(&self) -> Option<f64> {
        self.0.wake_at()
    }

    fn is_over(&self) -> bool {
        self.0.is_over()
    }

    fn failure(&self) -> Option<String> {
        self.0.failure()
    }
}

/// A task that waits only for a host.
#[pyclass(frozen, get_all, module = "gridsched")]
pub(crate) struct ReadyTask {
    id: u32,
    cores: u32,
    path: f64,
    children: Vec<u32>,
    offers: BTreeMap<u32, (f64, f64)>,
}

/// A host that takes tasks.
#[pyclass(frozen, get_all, module = "gridsched")]
pub(crate) struct Host {
    id: u32,
    free_cores: u32,
    running: Vec<(u32, f64)>,
}

#[derive(Clone)]
pub(crate) struct OwnPolicy(Arc<Py<PyAny>>);

impl OwnPolicy {
    pub(crate) fn new(policy: Py<PyAny>) -> Self {
        Self(Arc::new(policy))
    }
}

impl ReadyPolicy for OwnPolicy {
    fn decide(&mut self, view: &View) -> Vec<Assignment> {
        let host = |id| Host {
            id,
            free_cores: view.free(id).next().unwrap_or(0.0).round() as u32,
            running: view.running(id).collect(),
        };
        let hosts: Vec<_> = view.hosts().filter(|&id| view.is_usable(id)).map(host).collect();
        let open: Vec<_> = hosts.iter().filter(|it| it.free_cores > 0).map(|it| it.id).collect();
        let task = |&id: &u32| {
            let fitting = open.iter().filter(|&&host| view.fits(id, host));
            ReadyTask {
                id,
                cores: view.needs(id)[0] as u32,
                path: view.path_s(id),
                children: view.children(id).collect(),
                offers: fitting
                    .map(|&it| (it, (view.fetch_s(id, it), view.run_s(id, it))))
                    .collect(),
            }
        };
        let arguments = (view.now(), view.ready().iter().map(task).collect::<Vec<_>>(), hosts);
        call_back(|py| {
            let pairs = self.0.bind(py).call_method1("assign", arguments)?.try_iter()?;
            pairs
                .map(|pair| pair?.extract().map(|(task, host)| Assignment { task, host }))
                .collect()
        })
    }
}
