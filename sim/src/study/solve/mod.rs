//! The replication calculator: how many copies or subtasks meet a deadline, and at what cost.
//!
//! Questions deserialise from the options of `gridsched solve`, with `_` for `-`, and answers
//! serialise to what its `--json` prints.
//!
//! ```
//! let question = serde_json::from_str(r#"{"n": 10, "p": 0.5, "confidence": "99%"}"#)?;
//! assert_eq!(gridsched::solve::m(&question, &gridsched::NoFiles)?.m, Some(33));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod count;
mod hedge;
mod question;
mod supply;
mod values;

pub use count::{Answer, Choice, m, replicas};
pub use hedge::{HedgeAnswer, HedgeChoice, HedgeQuestion, hedge};
pub use question::Question;

/// The version of the answers' serialised form.
const VERSION: u32 = 1;
