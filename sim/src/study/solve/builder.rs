//! Setters by which a program builds a question. Each checks its value as its option does.

use std::fmt::Display;
use std::str::FromStr;

use super::values::{Delay, Portion};
use super::{HedgeQuestion, Question};
use crate::Diagnostic;

fn checked<T: FromStr<Err = String>>(name: &str, value: impl Display) -> Result<T, Diagnostic> {
    let named = |cause| Diagnostic::new(format!("{name}: {cause}")).split_help();
    value.to_string().parse().map_err(named)
}

macro_rules! setters {
    (values: $($setter:ident($field:ident: $type:ty)),*) => {$(
        #[doc = concat!("Sets `", stringify!($field), "`.\n\n# Errors\nIf it is out of range.")]
        pub fn $setter(self, $field: $type) -> Result<Self, Diagnostic> {
            Ok(Self { $field: Some(checked(stringify!($field), $field)?), ..self })
        }
    )*};
    (lists: $($setter:ident($field:ident)),*) => {$(
        #[doc = concat!("Sets `", stringify!($field), "`: one value for all nodes, or one for each.")]
        #[doc = "\n# Errors\nIf any is out of range."]
        pub fn $setter(self, $field: &[f64]) -> Result<Self, Diagnostic> {
            let values = $field.iter().map(|value| checked(stringify!($field), value));
            Ok(Self { $field: values.collect::<Result<_, _>>()?, ..self })
        }
    )*};
    (names: $($setter:ident($field:ident)),*) => {$(
        #[doc = concat!("Sets `", stringify!($field), "`.")]
        #[must_use]
        pub fn $setter(self, $field: impl Into<String>) -> Self {
            Self { $field: Some($field.into()), ..self }
        }
    )*};
    (switches: $($setter:ident($field:ident)),*) => {$(
        #[doc = concat!("Turns `", stringify!($field), "` on.")]
        #[must_use]
        pub fn $setter(self) -> Self {
            Self { $field: true, ..self }
        }
    )*};
}

impl Question {
    setters!(values:
        with_n(n: u64), with_m(m: u64), with_replicas(replicas: u64),
        with_confidence(confidence: f64), with_deadline(deadline: f64),
        with_failure_rate(failure_rate: f64), with_repair_rate(repair_rate: f64),
        with_mtbf(mtbf: f64), with_mttr(mttr: f64)
    );
    setters!(lists:
        with_p(p), with_rate(rate), with_mean_time(mean_time), with_fixed_time(fixed_time)
    );
    setters!(names: with_samples(samples), with_column(column), with_unit(unit));
    setters!(switches:
        with_restart(restart), with_stationary(stationary), with_simple(simple), with_pool(pool)
    );
}

impl HedgeQuestion {
    /// A question about the runs in the file called `samples`, with every default.
    pub fn new(samples: impl Into<String>) -> Self {
        Self {
            samples: samples.into(),
            column: None,
            unit: None,
            quantile: None,
            budget: None,
            extra_requests: None,
            max_copies: None,
            delay: None,
            late_copies: None,
        }
    }

    setters!(values: with_quantile(quantile: f64));
    setters!(names: with_column(column), with_unit(unit));

    /// Limits the extra node time, as a share of a lone copy's.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_budget(self, budget: f64) -> Result<Self, Diagnostic> {
        Ok(Self { budget: Some(share("budget", budget)?), ..self })
    }

    /// Limits the mean number of late copies for each task.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_extra_requests(self, extra_requests: f64) -> Result<Self, Diagnostic> {
        Ok(Self { extra_requests: Some(share("extra_requests", extra_requests)?), ..self })
    }

    /// Limits how many copies are added to one task.
    #[must_use]
    pub fn with_max_copies(self, max_copies: u32) -> Self {
        Self { max_copies: Some(max_copies), ..self }
    }

    /// Asks what `late_copies` after `delay` achieve, in place of a search.
    ///
    /// # Errors
    /// If the delay is out of range.
    pub fn with_delay(self, delay: f64, late_copies: u32) -> Result<Self, Diagnostic> {
        let delay = Some(Delay::Time(checked("delay", delay)?));
        Ok(Self { delay, late_copies: Some(late_copies), ..self })
    }
}

/// A share above 1 must be written as a percentage.
fn share(name: &str, value: f64) -> Result<Portion, Diagnostic> {
    if value > 1.0 { checked(name, format!("{}%", 100.0 * value)) } else { checked(name, value) }
}
