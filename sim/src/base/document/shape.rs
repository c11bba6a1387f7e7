//! Holds a document to the shapes in its JSON Schema, where serde alone would drop values or give a
//! misleading error. Serde reads a list as a table's values in order, and ignores what is left over.

use serde_json::Value;
use toml::de::DeValue;

use super::{Document, Node};
use crate::Diagnostic;

impl Document<'_> {
    /// Refuses a list in place of a table, unless it has a value for each key, and a choice that names
    /// nothing.
    pub(crate) fn check_shapes(&self, schema: &Value) -> Result<(), Diagnostic> {
        self.check_shape(&self.root, schema, schema)
    }

    fn check_shape(&self, node: &Node, schema: &Value, root: &Value) -> Result<(), Diagnostic> {
        let forms = forms(schema, root);
        let keys = |form: &Value| form["properties"].as_object().map(|keys| keys.len());
        let is_choice = forms.iter().all(|form| names(form).next().is_some());
        let fault = |cause| self.error_at(node.span(), cause);
        match node.get_ref() {
            DeValue::String(_) => Ok(()),
            DeValue::Table(table) if !is_choice || table.len() == 1 => {
                table.iter().try_for_each(|(key, node)| {
                    let known =
                        forms.iter().find_map(|form| form["properties"].get(&**key.get_ref()));
                    known.map_or(Ok(()), |schema| self.check_shape(node, schema, root))
                })
            }
            _ if is_choice => {
                let names: Vec<_> = forms.iter().flat_map(|form| names(form)).collect();
                let help = format!("give one of \"{}\"", names.join("\", \""));
                Err(fault("this value does not fit here").help(help))
            }
            DeValue::Array(list)
                if forms.iter().all(|it| keys(it).is_some_and(|n| n != list.len())) =>
            {
                let help = "give a table: `{ key = value }`, or a heading in single [brackets]";
                Err(fault("a list does not fit here").help(help))
            }
            DeValue::Array(list) => {
                let Some(item) = forms.iter().find_map(|form| form.get("items")) else {
                    return Ok(());
                };
                list.iter().try_for_each(|node| self.check_shape(node, item, root))
            }
            _ => Ok(()),
        }
    }
}

/// The alternatives that `schema` allows, other than null.
fn forms<'s>(schema: &'s Value, root: &'s Value) -> Vec<&'s Value> {
    if let Some(target) = schema["$ref"].as_str().and_then(|it| root.pointer(&it[1..])) {
        return forms(target, root);
    }
    match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(all) => {
            all.iter().filter(|it| it["type"] != "null").flat_map(|it| forms(it, root)).collect()
        }
        None => vec![schema],
    }
}

/// The names that a form chooses from.
fn names(form: &Value) -> impl Iterator<Item = &str> {
    let listed = form["enum"].as_array().into_iter().flatten();
    listed.chain([&form["const"]]).filter_map(Value::as_str)
}
