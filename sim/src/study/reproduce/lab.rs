//! Runs presets, each at most once, for figures and claims to share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Figure;
use super::measurement::Measurement;
use crate::{NoFiles, Report, Scenario, Source, presets};

/// Makes the runs that figures and claims ask for.
pub struct Lab<'p> {
    reports: RefCell<BTreeMap<Vec<String>, Rc<Report>>>,
    after_run: &'p (dyn Fn() + Sync),
}

impl<'p> Lab<'p> {
    /// A lab that calls `after_run` after each run.
    pub fn new(after_run: &'p (dyn Fn() + Sync)) -> Self {
        Self { reports: RefCell::default(), after_run }
    }

    /// A preset with overrides. Both are built in, so a fault in them is a bug.
    pub(super) fn scenario(preset: &str, set: &[impl AsRef<str>]) -> Scenario {
        let text = presets().find(|other| other.name == preset).expect("the preset exists").text;
        let set: Vec<_> = set.iter().map(|change| change.as_ref().to_owned()).collect();
        Scenario::load(&Source::new(preset, text), &set, &NoFiles).expect("the overrides fit")
    }

    /// The report of a preset with overrides.
    pub(super) fn run(&self, preset: &str, set: &[impl AsRef<str>]) -> Rc<Report> {
        let key = set.iter().map(AsRef::as_ref).chain([preset]).map(str::to_owned).collect();
        let after_run = self.after_run;
        let run = || Rc::new(Self::scenario(preset, set).run_with_values(&|_, _| after_run()));
        Rc::clone(self.reports.borrow_mut().entry(key).or_insert_with(run))
    }

    /// One metric of one policy, on a preset with overrides. `policy` is its entry in `policies`.
    pub(super) fn measure(
        &self,
        preset: &str,
        set: &[String],
        policy: &str,
        metric: &str,
    ) -> Measurement {
        let set = [set, &[format!("policies=[{policy}]")]].concat();
        Measurement::new(&self.run(preset, &set).results[0], metric)
    }

    /// The report of each point of a figure.
    pub(super) fn points(&self, figure: &Figure) -> Vec<Rc<Report>> {
        figure.points.iter().map(|point| self.run(figure.preset, &point.set)).collect()
    }
}
