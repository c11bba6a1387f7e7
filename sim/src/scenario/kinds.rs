//! The list of kinds. Each is a folder of `model` and a row here.

use schemars::Schema;

use crate::model::{datagrid, deadline, load_sharing, replication, workflow};
use crate::{Kind, Preset};

pub(super) static KINDS: &[Kind] =
    &[load_sharing::KIND, workflow::KIND, replication::KIND, deadline::KIND, datagrid::KIND];

/// Load sharing, without what only a list of kinds needs.
pub(super) static FIRST_KIND: &[Kind] =
    &[Kind { schema: Schema::default, policies: Vec::new, presets: &[], ..load_sharing::KIND }];

/// All kinds of scenario.
pub fn kinds() -> &'static [Kind] {
    KINDS
}

/// All built-in scenarios.
pub fn presets() -> impl Iterator<Item = &'static Preset> {
    KINDS.iter().flat_map(|kind| kind.presets)
}
