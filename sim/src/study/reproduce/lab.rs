//! Runs presets, each at most once, for figures and claims to share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Figure;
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
        let run = || Rc::new(Self::scenario(preset, set).run(&|_, _| after_run()));
        Rc::clone(self.reports.borrow_mut().entry(key).or_insert_with(run))
    }

    /// What a figure plots for the policy labelled `label`, point by point.
    pub(super) fn curve(&self, figure: &Figure, label: &str) -> Vec<f64> {
        let metric = figure.metric.expect("the figure plots a metric");
        self.points(figure).iter().map(|report| report.value(label, metric)).collect()
    }

    /// The report of each point of a figure.
    pub(super) fn points(&self, figure: &Figure) -> Vec<Rc<Report>> {
        figure.points.iter().map(|point| self.run(figure.preset, &point.set)).collect()
    }
}

impl Report {
    /// The mean of a metric under the policy labelled `label`; NaN, which passes no comparison, if
    /// a run did not finish.
    pub(super) fn value(&self, label: &str, metric: &str) -> f64 {
        let result = self.results.iter().find(|result| result.label == label);
        let estimate = result.expect("the label exists").metric(metric);
        estimate.expect("the metric exists").mean.unwrap_or(f64::NAN)
    }
}
