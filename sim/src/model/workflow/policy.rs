//! The policies that a workflow scenario can name.

use std::sync::Arc;

use gridsched_kernel::control::coordinator::{ReadyPolicy, Strategy};
use gridsched_kernel::control::{Method, Planner};
use gridsched_kernel::dag::{ListHeuristic, registry};
use gridsched_kernel::{Args, Error, Param};
use serde::Deserialize;

use super::spec::RecoverySpec;
use crate::base::document::Document;
use crate::base::formats::workflow::given;
use crate::model::choice::{PolicyChoice, describe};
use crate::model::registry::Maker;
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

/// It is the scenario's way to give a coordinator a plan, and no strategy of the kernel.
const GIVEN: PolicyInfo = PolicyInfo {
    name: "given",
    aliases: &[],
    summary: "The plan in `file`, as `gridsched plan --csv` writes it",
    params: &[],
};

/// An entry of `policies`, checked.
pub(super) struct Chosen {
    pub(super) strategy: Strategy,
    /// Makes the strategy anew, if it is the caller's and may keep state.
    pub(super) fresh: Option<Maker<Strategy>>,
    pub(super) options: Options,
}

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

    /// Adds a policy that decides as tasks become ready, for `kind = "workflow"`. It is made anew
    /// for each run.
    #[must_use]
    pub fn ready_policy<P: ReadyPolicy + Clone + 'static>(
        self,
        name: &str,
        params: &[Param],
        make: impl Fn(&Args) -> P + Send + Sync + 'static,
    ) -> Self {
        self.add(name, params, move |args| Strategy::own(make(args)))
    }
}

pub(super) fn all() -> Vec<PolicyInfo> {
    [describe(registry::ENTRIES), describe(Strategy::UNPLANNED), vec![GIVEN]].concat()
}

pub(super) fn choose(
    inputs: &Inputs,
    choice: &PolicyChoice,
    own: &Registry,
) -> Result<Chosen, Diagnostic> {
    let (document, mut fresh) = (inputs.document, None);
    let (strategy, options) = if let Some((make, options)) = own.choose(document, choice)? {
        (fresh.insert(make as Maker<Strategy>)(&()), options)
    } else if let Some((make, options)) = own.choose(document, choice)? {
        (Strategy::Plan(make(&())), options)
    } else if let Some(entry) = registry::find(&choice.name) {
        let (heuristic, options) = choice.build(document, entry.params, |it| entry.build(it))?;
        (Strategy::Plan(heuristic.into()), options)
    } else if let Some(entry) = Strategy::UNPLANNED.iter().find(|it| it.name == choice.name) {
        choice.build(document, entry.params, |it| entry.build(it))?
    } else if choice.name == GIVEN.name {
        let options = document.read_except(&choice.path, &["name", "label", "file"])?;
        (read_given(inputs, choice)?, options)
    } else {
        let own = own.names::<Method>().chain(own.names::<Strategy>());
        let known = all().into_iter().map(|policy| policy.name).chain(own);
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
    Ok(Chosen { strategy, fresh, options })
}
