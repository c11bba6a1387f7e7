//! From a scenario's text to a checked model, and from that to reports and traces.

mod comparison;
mod detect;
mod kinds;
mod report;
mod runs;
mod summary;

use std::fmt;

pub(crate) use comparison::Candidate;
pub use comparison::{Comparison, Difference};
pub(crate) use detect::is_scenario;
use kinds::KINDS;
pub use kinds::{kinds, presets};
pub use report::{PolicyResult, Report};

use crate::base::diagnostic::suggest;
use crate::base::document::Document;
use crate::base::random::Streams;
use crate::base::trace::Trace;
use crate::model::choice::PolicyChoice;
use crate::model::{Kind, Model};
use crate::{Diagnostic, Files, Registry, Source};

const FORMAT_VERSION: u64 = 1;
/// The most runs, over all policies.
const MAX_RUNS: usize = 5_000_000;
const MAX_TEXT_BYTES: usize = 16 << 20;

/// A scenario that has been checked, and can be run any number of times.
///
/// ```
/// use gridsched::{NoFiles, Scenario, Source};
///
/// let text = r#"
///     version = 1
///     kind = "load-sharing"
///     policies = ["gss"]
///     platform.clusters = [{ name = "a", nodes = 1 }]
///     workload.tasks = 10
/// "#;
/// let scenario = Scenario::load(&Source::new("ten.toml", text), &[], &NoFiles)?;
/// let report = scenario.run(&|_done, _total| {});
/// assert_eq!(report.results[0].mean("makespan_s"), Some(10.0));
/// # Ok::<(), gridsched::Diagnostic>(())
/// ```
pub struct Scenario {
    pub(crate) kind: &'static Kind,
    pub(crate) seed: u64,
    pub(crate) runs: usize,
    pub(crate) policies: Vec<PolicyChoice>,
    pub(crate) model: Box<dyn Model>,
}

impl Scenario {
    /// Reads and checks a scenario, after applying `overrides` of the form `dotted.key=value`.
    ///
    /// # Errors
    /// The first fault in it, or in a file that it names.
    pub fn load(
        source: &Source,
        overrides: &[String],
        files: &dyn Files,
    ) -> Result<Self, Diagnostic> {
        Self::load_with(&Registry::new(), source, overrides, files)
    }

    fn load_with(
        own: &Registry,
        source: &Source,
        overrides: &[String],
        files: &dyn Files,
    ) -> Result<Self, Diagnostic> {
        if source.text().len() > MAX_TEXT_BYTES {
            let help = "keep long lists in the files that it names";
            return Err(source.error(0..0, "a scenario can be at most 16 MiB").help(help));
        }
        let document = Document::new(source, overrides, files)?;
        document.check_common_keys()?;
        check_version(&document)?;
        let kind = read_kind(&document)?;
        let seed = document.get("seed")?.unwrap_or(1);
        let policies = PolicyChoice::read_all(&document)?;
        let runs: u64 = document.get("runs")?.unwrap_or(1);
        let runs = document.within("runs", runs, 1..=(MAX_RUNS / policies.len()) as u64)? as usize;
        document.check_shapes(kinds::spec_schema(kind))?;
        let model = (kind.load)(&document, &policies, own)?;
        model.footprint().check(&document)?;
        Ok(Self { kind, seed, runs, policies, model })
    }

    /// The name of its kind.
    pub fn kind(&self) -> &'static str {
        self.kind.name
    }

    /// The labels of its policies, in order.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.policies.iter().map(|policy| policy.label.as_str())
    }

    /// Records the first run of the policy at `position` in the list, if there is one.
    pub fn trace(&self, position: usize) -> Option<Trace> {
        let mut trace = Trace::default();
        trace.label.clone_from(&self.policies.get(position)?.label);
        self.model.run(position, self.streams(0), Some(&mut trace));
        Some(trace)
    }

    /// What it says of one copy, as the options of `gridsched solve`, if it is about replication.
    #[doc(hidden)]
    pub fn solver_inputs(&self) -> Option<serde_json::Value> {
        self.model.solver_inputs()
    }

    fn streams(&self, run: usize) -> Streams {
        Streams { seed: self.seed, run: run as u32 }
    }
}

impl Registry {
    /// Like [`Scenario::load`], with these policies known too.
    ///
    /// # Errors
    /// The first fault in the scenario, or in a file that it names.
    pub fn load(
        &self,
        source: &Source,
        overrides: &[String],
        files: &dyn Files,
    ) -> Result<Scenario, Diagnostic> {
        Scenario::load_with(self, source, overrides, files)
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenario").field("kind", &self.kind.name).finish_non_exhaustive()
    }
}

fn check_version(document: &Document) -> Result<(), Diagnostic> {
    match document.get::<u64>("version")? {
        Some(FORMAT_VERSION) => Ok(()),
        Some(other) => Err(document
            .error("version", format!("this gridsched cannot read scenarios of version {other}"))
            .help("write `version = 1`, or upgrade gridsched")),
        None => {
            Err(document.error("", "the key `version` is missing").help("begin with `version = 1`"))
        }
    }
}

fn read_kind(document: &Document) -> Result<&'static Kind, Diagnostic> {
    let name: String = document.get("kind")?.unwrap_or_default();
    KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(&name)).ok_or_else(|| {
        let given = document.has("kind").then(|| format!("unknown kind `{name}`"));
        let help = suggest(&name, KINDS.iter().map(|kind| kind.name));
        document.error("kind", given.unwrap_or("the key `kind` is missing".into())).help(help)
    })
}
