//! Strategies and classes of error, for choosing one at run time.

use super::{ErrorClass, Strategy};
use crate::dag::registry;
use crate::error::Error;

const UNPLANNED: [(&str, Strategy); 3] = [
    ("fcfs", Strategy::FirstComeFirstServed),
    ("critical-path", Strategy::CriticalPath),
    ("critical-path-without-estimates", Strategy::CriticalPathWithoutEstimates),
];

impl Strategy {
    /// The strategy or the planner's heuristic called `name`, if there is one, with these parameters.
    pub fn named(name: &str, params: &[(&str, f64)]) -> Option<Result<Self, Error>> {
        if let Some(entry) = registry::find(name) {
            return Some(entry.build(params).map(|heuristic| Self::Plan(heuristic.into())));
        }
        let (_, strategy) = UNPLANNED.into_iter().find(|row| row.0 == name)?;
        Some(if params.is_empty() {
            Ok(strategy)
        } else {
            Err(Error::UnknownParam { position: 0 })
        })
    }

    /// All that [`named`](Self::named) knows.
    pub fn names<'n>() -> impl Iterator<Item = &'n str> {
        registry::ENTRIES.iter().map(|entry| entry.name).chain(UNPLANNED.map(|row| row.0))
    }
}

impl ErrorClass {
    /// Every class.
    pub const ALL: &[Self] = &[
        Self::Crash,
        Self::Network,
        Self::Timing,
        Self::Response,
        Self::Omission,
        Self::Physical,
        Self::LifeCycle,
        Self::Interaction,
        Self::Byzantine,
    ];
}
