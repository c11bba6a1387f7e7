//! What a paper says, beside what the runs show.

use std::fmt;

use serde::{Serialize, Serializer};

/// A statement of a paper, and how it fared.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Claim {
    /// What the paper says.
    pub claim: String,
    /// The paper's numbers, or its words where it gives none.
    pub paper_value: String,
    /// The numbers of our runs.
    pub our_value: String,
    /// What each check asks.
    pub criterion: String,
    /// How many checks were made.
    pub checks: usize,
    /// How many of them passed.
    pub passed: usize,
    /// What follows from those two.
    #[cfg_attr(feature = "typescript", tsify(type = "string"))]
    pub verdict: Verdict,
}

/// What follows from the share of a claim's checks that passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// All passed.
    Holds,
    /// At least half passed.
    HoldsInPart,
    /// Fewer than half passed.
    DoesNotHold,
    /// At least half passed, but the model was fitted to these numbers, so they are no evidence.
    Calibrated,
}

impl Claim {
    /// Judges `claim` by `checks`, one for each case in which `criterion` was tried.
    pub(super) fn new(
        claim: impl Into<String>,
        [paper_value, our_value]: [&str; 2],
        criterion: impl Into<String>,
        checks: impl IntoIterator<Item = bool>,
    ) -> Self {
        let checks: Vec<_> = checks.into_iter().collect();
        let passed = checks.iter().filter(|&&passed| passed).count();
        let verdict = match passed {
            _ if passed == 0 || 2 * passed < checks.len() => Verdict::DoesNotHold,
            _ if passed < checks.len() => Verdict::HoldsInPart,
            _ => Verdict::Holds,
        };
        Self {
            claim: claim.into(),
            paper_value: paper_value.to_owned(),
            our_value: our_value.to_owned(),
            criterion: criterion.into(),
            checks: checks.len(),
            passed,
            verdict,
        }
    }

    /// Marks a claim that the model was fitted to: it can fail, but never hold.
    pub(super) fn calibrated(self) -> Self {
        match self.verdict {
            Verdict::DoesNotHold => self,
            _ => Self { verdict: Verdict::Calibrated, ..self },
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Holds => "holds",
            Self::HoldsInPart => "holds in part",
            Self::DoesNotHold => "does not hold",
            Self::Calibrated => "calibrated",
        })
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_follows_from_the_checks() {
        let verdict = |checks: &[bool]| Claim::new("", [""; 2], "", checks.to_vec()).verdict;
        assert_eq!(verdict(&[true, true]), Verdict::Holds);
        assert_eq!(verdict(&[false, true]), Verdict::HoldsInPart);
        assert_eq!(verdict(&[false, true, false]), Verdict::DoesNotHold);
        assert_eq!(verdict(&[false]), Verdict::DoesNotHold);
        assert_eq!(verdict(&[]), Verdict::DoesNotHold);
    }

    #[test]
    fn a_calibration_can_fail_but_not_hold() {
        let verdict = |check| Claim::new("", [""; 2], "", [check]).calibrated().verdict;
        assert_eq!([true, false].map(verdict), [Verdict::Calibrated, Verdict::DoesNotHold]);
    }
}
