//! The caller's own policies, of every kind.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use gridsched_kernel::{Args, Param};
use serde::de::DeserializeOwned;

use super::choice::PolicyChoice;
use crate::Diagnostic;
use crate::base::document::Document;

/// Makes a policy afresh, with the parameters that the scenario gave, and what its kind tells it of
/// the run.
pub(crate) type Maker<T, Setup = ()> = Arc<dyn Fn(&Setup) -> T + Send + Sync>;

type Chosen<T, Setup, Options> = (Maker<T, Setup>, Options);
type Recipe<T, Setup> = Arc<dyn Fn(&Args, &Setup) -> T + Send + Sync>;

/// Your own policies, which a scenario can then name and tune like the built-in ones.
///
/// Each is added with a name, its parameters and a function that makes it. Letter case is ignored in
/// names, and a later policy hides an earlier or built-in one of the same kind and name.
///
/// ```
/// use gridsched::kernel::Param;
/// use gridsched::kernel::replica::Strategy;
/// use gridsched::{NoFiles, Registry, Source};
///
/// const PAIRS: Param = Param::new("pairs", "pairs of copies", 1.0, 1.0, 100.0).whole();
/// let registry = Registry::new().strategy("in-pairs", &[PAIRS], |args| {
///     Strategy::default().with_copies(2 * args.value(&PAIRS) as u32)
/// });
/// let text = r#"
///     version = 1
///     kind = "replication"
///     policies = ["in-pairs", { name = "in-pairs", pairs = 3 }]
///     platform.clusters = [{ name = "a", nodes = 8 }]
///     workload.mean_work = 60
/// "#;
/// let report = registry.load(&Source::new("s.toml", text), &[], &NoFiles)?.run(&|_, _| {});
/// assert_eq!(report.results[0].mean("copies"), Some(2.0));
/// assert_eq!(report.results[1].mean("copies"), Some(6.0));
/// # Ok::<(), gridsched::Diagnostic>(())
/// ```
#[derive(Clone, Default)]
pub struct Registry(Vec<Row>);

#[derive(Clone)]
struct Row {
    name: String,
    params: Vec<Param>,
    /// The type that it makes, which tells what the row is for.
    makes: TypeId,
    /// A [`Recipe`].
    recipe: Arc<dyn Any + Send + Sync>,
}

impl Registry {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Each kind wraps this in a public method of its own, which fixes `T`.
    pub(crate) fn add<T: 'static>(
        self,
        name: &str,
        params: &[Param],
        make: impl Fn(&Args) -> T + Send + Sync + 'static,
    ) -> Self {
        self.add_with(name, params, move |args, &()| make(args))
    }

    /// Like [`add`](Self::add), for a policy that is told of the run.
    pub(crate) fn add_with<T: 'static, Setup: 'static>(
        mut self,
        name: &str,
        params: &[Param],
        make: impl Fn(&Args, &Setup) -> T + Send + Sync + 'static,
    ) -> Self {
        let recipe: Recipe<T, Setup> = Arc::new(make);
        let (name, params) = (name.to_lowercase(), params.to_vec());
        self.0.push(Row { name, params, makes: TypeId::of::<T>(), recipe: Arc::new(recipe) });
        self
    }

    /// The names of the rows that make a `T`.
    pub(crate) fn names<T: 'static>(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|row| row.makes == TypeId::of::<T>()).map(|row| row.name.as_str())
    }

    /// Checks the choice's parameters if it names a row that makes a `T`. Its other keys are read as
    /// `Options`, which should deny unknown fields.
    pub(crate) fn choose<T: 'static, Setup: 'static, Options: DeserializeOwned>(
        &self,
        document: &Document,
        choice: &PolicyChoice,
    ) -> Result<Option<Chosen<T, Setup, Options>>, Diagnostic> {
        let Some((params, recipe)) = self.find(&choice.name) else { return Ok(None) };
        let (values, options) = choice.build(document, params, |given| {
            let args = Args::new(params, given)?;
            let values = params.iter().filter_map(|param| Some((param.name, args.given(param)?)));
            Ok(values.collect::<Vec<_>>())
        })?;
        Ok(Some((bind(params, recipe, values), options)))
    }

    /// The row called `name` that makes a `T`, with no parameter given.
    pub(crate) fn with_defaults<T: 'static, Setup: 'static>(
        &self,
        name: &str,
    ) -> Option<Maker<T, Setup>> {
        self.find(name).map(|(params, recipe)| bind(params, recipe, Vec::new()))
    }

    fn find<T: 'static, Setup: 'static>(
        &self,
        name: &str,
    ) -> Option<(&[Param], &Recipe<T, Setup>)> {
        let mut named = self.0.iter().rev().filter(|row| row.name == name);
        named.find_map(|row| Some((&row.params[..], row.recipe.downcast_ref()?)))
    }
}

fn bind<T: 'static, Setup: 'static>(
    params: &[Param],
    recipe: &Recipe<T, Setup>,
    values: Vec<(&'static str, f64)>,
) -> Maker<T, Setup> {
    let (params, recipe) = (params.to_vec(), Arc::clone(recipe));
    Arc::new(move |setup| recipe(&Args::new(&params, &values).expect("checked on loading"), setup))
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|row| &row.name)).finish()
    }
}
