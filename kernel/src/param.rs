//! Descriptions of the numbers that tune a policy chosen at run time.

use crate::error::{Error, require};

/// One tuning parameter of a policy.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Param {
    /// The name, in lower case with underscores.
    pub name: &'static str,
    /// What it sets, in a few words.
    pub summary: &'static str,
    /// The value used when none is given, unless the policy derives one.
    pub default: Option<f64>,
    /// The least value allowed.
    pub min: f64,
    /// The greatest value allowed.
    pub max: f64,
    /// Whether only whole numbers are allowed.
    pub whole: bool,
}

impl Param {
    /// A parameter of your own policy, which may be from `min` to `max`.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        default: f64,
        min: f64,
        max: f64,
    ) -> Self {
        Self { name, summary, default: Some(default), min, max, whole: false }
    }

    /// Allows whole numbers only.
    #[must_use]
    pub const fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    /// Returns `value` if this parameter allows it.
    ///
    /// # Errors
    /// `OutOfRange` otherwise.
    pub(crate) fn check(&self, value: f64) -> Result<f64, Error> {
        let in_range = (self.min..=self.max).contains(&value);
        require(in_range && (!self.whole || value as u64 as f64 == value), self.name, value)
    }
}

/// Named values that have been checked against a policy's parameters.
#[derive(Debug, Clone, Copy)]
pub struct Args<'a>(&'a [(&'a str, f64)]);

impl<'a> Args<'a> {
    /// Checks the `given` values against `params`.
    ///
    /// # Errors
    /// `UnknownParam` or `OutOfRange`.
    pub fn new(params: &[Param], given: &'a [(&'a str, f64)]) -> Result<Self, Error> {
        for (position, &(name, value)) in given.iter().enumerate() {
            let param = params.iter().find(|param| param.name == name);
            param.ok_or(Error::UnknownParam { position })?.check(value)?;
        }
        Ok(Self(given))
    }

    /// The value that was given for `param`, if any.
    pub fn given(&self, param: &Param) -> Option<f64> {
        self.0.iter().rev().find(|(name, _)| *name == param.name).map(|&(_, value)| value)
    }

    /// The value that was given for `param`, or else its default.
    pub fn value(&self, param: &Param) -> f64 {
        self.given(param).or(param.default).unwrap_or(param.min)
    }
}
