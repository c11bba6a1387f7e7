//! The replication calculator: how many copies or subtasks meet a deadline, and at what cost.
//!
//! A question has a setter for each option of `gridsched solve`. It also deserialises from those
//! options, with `_` for `-`, and answers serialise to what `--json` prints.
//!
//! ```
//! use gridsched::{NoFiles, solve};
//!
//! let question = solve::Question::default().with_n(10)?.with_p(&[0.5])?.with_confidence(0.99)?;
//! assert_eq!(solve::m(&question, &NoFiles)?.m, Some(33));
//! # Ok::<(), gridsched::Diagnostic>(())
//! ```

mod assumptions;
mod builder;
mod count;
mod hedge;
mod question;
mod supply;
mod values;

pub use count::{Answer, Choice, m, replicas};
pub use hedge::{HedgeAnswer, HedgeChoice, HedgeQuestion, hedge};
pub use question::Question;

#[doc(hidden)]
pub use crate::base::text::chance_against;

/// The version of the answers' serialised form.
const VERSION: u32 = 1;
