//! The policies that a workflow scenario can name.

use std::sync::Arc;

use gridsched_kernel::control::coordinator::Strategy;
use gridsched_kernel::control::{Method, Planner};
use gridsched_kernel::dag::{ListHeuristic, registry};
use gridsched_kernel::{Args, Error, Param};
use serde::Deserialize;

use super::spec::RecoverySpec;
use crate::base::document::Document;
use crate::base::formats::workflow::given;
use crate::model::choice::{PolicyChoice, describe};
use crate::{Diagnostic, PolicyInfo, Registry};

/// What any policy's entry may hold beside its parameters.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    pub(super) faults: Option<bool>,
    #[serde(default)]
    pub(super) recovery: RecoverySpec,
}

/// What a policy may need to know of its scenario.
pub(super) struct Inputs<'a> {
    pub(super) document: &'a Document<'a>,
    pub(super) ids: &'a [String],
    pub(super) planner: &'a Planner,
}

/// A policy that is not one of the planner's heuristics.
struct Row {
    name: &'static str,
    summary: &'static str,
    /// Its own keys.
    keys: &'static [&'static str],
    make: fn(&Inputs, &PolicyChoice) -> Result<Strategy, Diagnostic>,
}

const ROWS: [Row; 3] = [
    Row {
        name: "fcfs",
        summary: "No plan: tasks in the order in which they become ready, on the first host with room",
        keys: &[],
        make: |_, _| Ok(Strategy::FirstComeFirstServed),
    },
    Row {
        name: "critical-path",
        summary: "No plan: the ready task with the longest path to the end, with backfilling",
        keys: &["estimates"],
        make: |inputs, choice| match inputs.document.get(&format!("{}.estimates", choice.path))? {
            Some(false) => Ok(Strategy::CriticalPathWithoutEstimates),
            Some(true) | None => Ok(Strategy::CriticalPath),
        },
    },
    Row {
        name: "given",
        summary: "The plan in `file`, as `gridsched plan --csv` writes it",
        keys: &["file"],
        make: read_given,
    },
];

fn read_given(inputs: &Inputs, choice: &PolicyChoice) -> Result<Strategy, Diagnostic> {
    let (Inputs { document, ids, planner }, path) = (inputs, format!("{}.file", choice.path));
    let name: String = document.get(&path)?.ok_or_else(|| {
        let help = r#"write { name = "given", file = "plan.csv" }"#;
        document.error(&choice.path, "the policy `given` needs a `file`").help(help)
    })?;
    let schedule = given::read(&document.file(&path, &name)?, ids, planner.problem().processors())?;
    Ok(Strategy::Plan(Method::given(&schedule)))
}

impl Registry {
    /// Adds a list heuristic, for `kind = "workflow"`. It is made once, when a scenario is loaded.
    #[must_use]
    pub fn heuristic<H: ListHeuristic + Send + Sync + 'static>(
        self,
        name: &str,
        params: &[Param],
        make: impl Fn(&Args) -> H + Send + Sync + 'static,
    ) -> Self {
        self.add(name, params, move |args| Method::Custom(Arc::new(make(args))))
    }
}

pub(super) fn all() -> Vec<PolicyInfo> {
    let info =
        |row: &Row| PolicyInfo { name: row.name, aliases: &[], summary: row.summary, params: &[] };
    describe(registry::ENTRIES).into_iter().chain(ROWS.iter().map(info)).collect()
}

pub(super) fn choose(
    inputs: &Inputs,
    choice: &PolicyChoice,
    own: &Registry,
) -> Result<(Strategy, Options), Diagnostic> {
    let document = inputs.document;
    let (strategy, options) = if let Some((make, options)) = own.choose(document, choice)? {
        (Strategy::Plan(make(&())), options)
    } else if let Some(entry) = registry::find(&choice.name) {
        let (heuristic, options) = choice.build(document, entry.params, |it| entry.build(it))?;
        (Strategy::Plan(heuristic.into()), options)
    } else if let Some(row) = ROWS.iter().find(|row| row.name == choice.name) {
        let options =
            document.read_except(&choice.path, &[&["name", "label"], row.keys].concat())?;
        ((row.make)(inputs, choice)?, options)
    } else {
        let known = all().into_iter().map(|policy| policy.name).chain(own.names::<Method>());
        return Err(choice.unknown_among(document, "policy", known));
    };
    if let Strategy::Plan(method) = &strategy {
        inputs.planner.check(method).map_err(|error| {
            let help = match error {
                Error::TooMuchMemory { .. } => {
                    "use `heft`, which keeps no table of tasks by processors"
                }
                _ => "use `heft`, `best` or `critical-path`",
            };
            document
                .error(&choice.path, format!("`{}` cannot be used: {error}", choice.name))
                .help(help)
        })?;
    }
    Ok((strategy, options))
}
