//! A command's arguments from plain data, as Python's keywords give them.

use clap::{Arg, Command};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::Diagnostic;
use crate::base::diagnostic::suggest;

/// Reads arguments by their names. As with flags, a number and its text are the same, a list may be
/// text with commas, and some arguments exclude others.
pub fn from_keywords<T>(mut keywords: Map<String, Value>) -> Result<T, Diagnostic>
where
    T: clap::Args + DeserializeOwned,
{
    let command = T::augment_args(Command::new(""));
    let names: Vec<_> = keywords.keys().cloned().collect();
    // Each is tried alone, so that a fault has a name. It is no fault that required ones then lack.
    let fault = |some: Value| serde_json::from_value::<T>(some).err().map(|it| it.to_string());
    let lack = fault(json!({}));
    for (name, value) in &mut keywords {
        let Some(argument) = command.get_arguments().find(|it| it.get_id() == name) else {
            let known = command.get_arguments().map(|it| it.get_id().as_str());
            return Err(
                Diagnostic::new(format!("unknown option `{name}`")).help(suggest(name, known))
            );
        };
        let excluded = command.get_arg_conflicts_with(argument);
        if let Some(other) = names.iter().find(|&it| excluded.iter().any(|arg| arg.get_id() == it))
        {
            let message = format!("`{name}` cannot be used with `{other}`");
            return Err(Diagnostic::new(message).help("leave one out"));
        }
        let fault_of =
            |value: &Value| fault(json!({name: value})).filter(|it| Some(it) != lack.as_ref());
        if let Some(cause) = fault_of(value) {
            let respelt = respell(argument, value).filter(|other| fault_of(other).is_none());
            *value = respelt.ok_or_else(|| Diagnostic::new(format!("`{name}`: {cause}")))?;
        }
    }
    serde_json::from_value(keywords.into()).map_err(Diagnostic::new)
}

fn respell(argument: &Arg, value: &Value) -> Option<Value> {
    match (value, argument.get_value_delimiter()) {
        (Value::String(text), Some(delimiter)) => Some(text.split(delimiter).collect()),
        (Value::Number(_), Some(_)) => Some(json!([value])),
        (Value::String(text), None) => serde_json::from_str(text).ok(),
        (Value::Number(number), None) => Some(number.to_string().into()),
        _ => None,
    }
}
