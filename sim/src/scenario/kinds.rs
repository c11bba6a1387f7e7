//! The list of kinds. Each is a folder of `model` and a row here.

use std::sync::OnceLock;

use serde_json::Value;

use crate::model::{datagrid, deadline, load_sharing, replication, workflow};
use crate::{Kind, Preset};

pub(super) static KINDS: &[Kind] =
    &[load_sharing::KIND, workflow::KIND, replication::KIND, deadline::KIND, datagrid::KIND];

/// All kinds of scenario.
pub fn kinds() -> &'static [Kind] {
    KINDS
}

/// The schema of a kind's own keys. It is made once, since a search loads many scenarios.
pub(super) fn spec_schema(kind: &Kind) -> &'static Value {
    static SCHEMAS: [OnceLock<Value>; KINDS.len()] = [const { OnceLock::new() }; KINDS.len()];
    let position = KINDS.iter().position(|it| it.name == kind.name).expect("it is listed");
    SCHEMAS[position].get_or_init(|| (kind.schema)().to_value())
}

/// All built-in scenarios.
pub fn presets() -> impl Iterator<Item = &'static Preset> {
    KINDS.iter().flat_map(|kind| kind.presets)
}
