//! What a paper says, beside what the runs show.

use std::fmt;

use serde::{Serialize, Serializer};

use super::Chosen;

/// A statement of a paper, and how it fared.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Claim {
    /// What the paper says.
    pub claim: String,
    /// The section, figure or slide that says it.
    pub source: &'static str,
    /// The paper's numbers, or its words where it gives none.
    pub paper_value: String,
    /// The numbers of our runs with the first value of each choice, under each reading of the text.
    pub our_value: String,
    /// What each check asks.
    pub criterion: String,
    /// How many checks were made, in all trials.
    pub checks: usize,
    /// How many of them passed.
    pub passed: usize,
    /// The verdict of all trials if they agree, and otherwise [`Verdict::DependsOn`].
    #[cfg_attr(feature = "typescript", tsify(type = "string"))]
    pub verdict: Verdict,
    /// The values that the paper does not give.
    pub chosen: Vec<Chosen>,
    /// The names of the choices that change the verdict.
    pub depends_on: Vec<&'static str>,
    /// Where the verdict changes: a sentence for each reading, or none if the trials agree.
    pub turns: Vec<String>,
    /// What limits the test, such as a part of our model that may be at fault. It may be empty.
    pub note: &'static str,
    /// The result under each setting of the chosen values.
    pub trials: Vec<Trial>,
}

/// A claim's test under one setting of the chosen values.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Trial {
    /// The reading of the text, and each value that is not the first of its choice.
    pub setting: String,
    /// The numbers of our runs.
    pub our_value: String,
    /// How many checks were made.
    pub checks: usize,
    /// How many of them passed.
    pub passed: usize,
    /// What follows from those two.
    #[cfg_attr(feature = "typescript", tsify(type = "string"))]
    pub verdict: Verdict,
}

/// What the checks say of a claim.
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
    /// The result changes with something that the paper does not give.
    DependsOn,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Holds => "holds",
            Self::HoldsInPart => "holds in part",
            Self::DoesNotHold => "does not hold",
            Self::Calibrated => "calibrated",
            Self::DependsOn => "depends on",
        })
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
