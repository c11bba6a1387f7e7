//! The list of kinds. Each is a folder of `model` and a row here.

use crate::model::{datagrid, deadline, load_sharing, replication, workflow};
use crate::{Kind, Preset};

pub(super) static KINDS: &[Kind] =
    &[load_sharing::KIND, workflow::KIND, replication::KIND, deadline::KIND, datagrid::KIND];

/// All kinds of scenario.
pub fn kinds() -> &'static [Kind] {
    KINDS
}

/// All built-in scenarios.
pub fn presets() -> impl Iterator<Item = &'static Preset> {
    KINDS.iter().flat_map(|kind| kind.presets)
}
