//! What `solve replicas` and `solve m` are asked.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{Count, Quantile, Rate, list};
use crate::base::formats::units::{Fraction, Seconds};

/// A goal, and what is known of one copy: its chance `p`, a model of its node, or measured runs.
///
/// A list of chances, rates or times describes particular nodes, one each. In the setters, times are
/// in seconds, rates per second, and chances are fractions.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "CountQuestion"))]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    /// How many results the job needs
    #[cfg_attr(feature = "cli", arg(long))]
    pub(super) n: Option<Count>,
    /// The chance of finishing in time to reach, as 0.99 or 99% (the default)
    #[cfg_attr(feature = "cli", arg(long, value_name = "CHANCE"))]
    pub(super) confidence: Option<Quantile>,
    /// The time by which to finish
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME"))]
    pub(super) deadline: Option<Seconds>,
    /// Ask instead what this many copies achieve, and by when
    #[cfg_attr(feature = "cli", arg(long, value_name = "COUNT"))]
    pub(super) replicas: Option<Count>,
    /// Ask instead what this many subtasks achieve, and by when
    #[cfg_attr(feature = "cli", arg(long))]
    pub(super) m: Option<Count>,

    /// The chance that one copy finishes in time; a list gives one for each node
    #[cfg_attr(feature = "cli", arg(long, value_delimiter = ',', value_name = "CHANCE"))]
    #[serde(deserialize_with = "list")]
    #[cfg_attr(feature = "typescript", tsify(type = "Quantity | Quantity[]"))]
    pub(super) p: Vec<Fraction>,
    /// A log or a table of measured runs
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub(super) samples: Option<String>,
    /// The column of that file that holds the run times, if its headings leave doubt
    #[cfg_attr(feature = "cli", arg(long, value_name = "HEADING"))]
    pub(super) column: Option<String>,
    /// The unit of bare numbers in that column, such as ms
    #[cfg_attr(feature = "cli", arg(long))]
    pub(super) unit: Option<String>,
    /// Run times are exponential: the rate at which a node that is up finishes, as 0.01 or 2/h
    #[cfg_attr(feature = "cli", arg(long, value_delimiter = ','))]
    #[serde(deserialize_with = "list")]
    #[cfg_attr(feature = "typescript", tsify(type = "Quantity | Quantity[]"))]
    pub(super) rate: Vec<Rate>,
    /// Run times are exponential: their mean on a node that never fails
    #[cfg_attr(feature = "cli", arg(long, value_delimiter = ',', value_name = "TIME"))]
    #[serde(deserialize_with = "list")]
    #[cfg_attr(feature = "typescript", tsify(type = "Quantity | Quantity[]"))]
    pub(super) mean_time: Vec<Seconds>,
    /// Run times are fixed: their length on a node that never fails
    #[cfg_attr(feature = "cli", arg(long, value_delimiter = ',', value_name = "TIME"))]
    #[serde(deserialize_with = "list")]
    #[cfg_attr(feature = "typescript", tsify(type = "Quantity | Quantity[]"))]
    pub(super) fixed_time: Vec<Seconds>,

    /// The rate at which a node fails
    #[cfg_attr(feature = "cli", arg(long, value_name = "RATE"))]
    pub(super) failure_rate: Option<Rate>,
    /// The rate at which a failed node returns
    #[cfg_attr(feature = "cli", arg(long, value_name = "RATE"))]
    pub(super) repair_rate: Option<Rate>,
    /// The mean time for which a node stays up, in place of the failure rate
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME"))]
    pub(super) mtbf: Option<Seconds>,
    /// The mean time for which a node stays down, in place of the repair rate
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME"))]
    pub(super) mttr: Option<Seconds>,
    /// A failure loses the copy's work, as on spot machines; without --mttr it starts again at once
    #[cfg_attr(feature = "cli", arg(long))]
    pub(super) restart: bool,
    /// A copy may be sent to a node that is down
    #[cfg_attr(feature = "cli", arg(long))]
    pub(super) stationary: bool,
    /// Treat failures as a mere slowdown, in place of the exact law
    #[cfg_attr(feature = "cli", arg(long))]
    pub(super) simple: bool,
    /// A list describes a large pool from which nodes are drawn at random
    #[cfg_attr(feature = "cli", arg(long))]
    pub(super) pool: bool,
}
