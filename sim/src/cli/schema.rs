//! `gridsched schema`.

use serde_json::{Value, json};

use super::{Failure, io};
use crate::base::diagnostic::suggest;
use crate::{Diagnostic, Kind, kinds};

/// Print the JSON Schema of scenarios, for an editor to check and complete them
#[derive(clap::Args)]
#[command(after_help = "Example:
  gridsched schema > gridsched.schema.json
  and begin a scenario with the line  #:schema ./gridsched.schema.json")]
pub(super) struct Arguments {
    /// Only for this kind of scenario
    kind: Option<String>,
    /// The output is JSON anyway
    #[arg(long, hide = true)]
    json: bool,
}

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    let Some(name) = &arguments.kind else { return io::print_json(&all_kinds()) };
    let kind =
        kinds().iter().find(|kind| kind.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let help = suggest(name, kinds().iter().map(Kind::name));
            Diagnostic::new(format!("there is no kind called `{name}`")).help(help)
        })?;
    io::print_json(&kind.schema())
}

/// `kind` selects the schema that applies, so an editor reports only the faults of that kind.
fn all_kinds() -> Value {
    let mut whole = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "gridsched scenario",
        "type": "object",
        "required": ["version", "kind"],
        "properties": {"kind": {"enum": kinds().iter().map(Kind::name).collect::<Vec<_>>()}},
    });
    let choices = kinds().iter().map(|kind| {
        let (mut schema, home) = (kind.schema(), format!("#/$defs/{}", kind.name));
        schema.as_object_mut().map(|keys| keys.remove("$schema"));
        move_references(&mut schema, &home);
        whole["$defs"][kind.name] = schema;
        let is_this_kind =
            json!({"required": ["kind"], "properties": {"kind": {"const": kind.name}}});
        json!({"if": is_this_kind, "then": {"$ref": home}})
    });
    whole["allOf"] = choices.collect();
    whole
}

/// Makes the references of a schema right for its place within another.
fn move_references(schema: &mut Value, home: &str) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| move_references(item, home)),
        Value::Object(keys) => {
            if let Some(Value::String(target)) = keys.get_mut("$ref") {
                *target = target.replacen('#', home, 1);
            }
            keys.values_mut().for_each(|value| move_references(value, home));
        }
        _ => {}
    }
}
