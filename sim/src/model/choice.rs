//! The `policies` list: bare names, or tables with a name, a label and parameters.

use gridsched_kernel::{Entry, Error, Param};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::base::document::Document;
use crate::base::formats::units::Seconds;
use crate::base::numbers::concise;

const MAX_POLICIES: usize = 1000;

/// A policy that scenarios of some kind can name.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct PolicyInfo {
    /// Its name.
    pub name: &'static str,
    /// Other names that select it.
    pub aliases: &'static [&'static str],
    /// What it does, in a line.
    pub summary: &'static str,
    /// Its parameters.
    #[serde(serialize_with = "serialize_params")]
    pub params: &'static [Param],
}

/// The policies of one of the kernel's registries.
pub(crate) fn describe<T>(entries: &[Entry<T>]) -> Vec<PolicyInfo> {
    let info = |&Entry { name, aliases, summary, params, .. }| PolicyInfo {
        name,
        aliases,
        summary,
        params,
    };
    entries.iter().map(info).collect()
}

fn serialize_params<S: serde::Serializer>(params: &[Param], out: S) -> Result<S::Ok, S::Error> {
    let finite = |value: f64| Some(value).filter(|value| value.is_finite());
    out.collect_seq(params.iter().map(
        |&Param { name, summary, default, min, max, whole, .. }| PlainParam {
            default,
            max: finite(max),
            min: finite(min),
            name,
            summary,
            whole,
        },
    ))
}

/// A parameter of a policy.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "Param"))]
struct PlainParam {
    default: Option<f64>,
    max: Option<f64>,
    min: Option<f64>,
    name: &'static str,
    summary: &'static str,
    whole: bool,
}

/// One entry of the list.
#[derive(Debug, Clone)]
pub(crate) struct PolicyChoice {
    /// In lower case.
    pub(crate) name: String,
    pub(crate) label: String,
    /// All of its keys but `name` and `label`, as written.
    pub(crate) params: Map<String, Value>,
    /// Where it is in the document, such as `policies.2`.
    pub(crate) path: String,
}

/// For a kind whose policies take nothing but the kernel's parameters.
#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoOptions {}

impl PolicyChoice {
    pub(crate) fn read_all(document: &Document) -> Result<Vec<Self>, Diagnostic> {
        let list = document.node("policies").and_then(|node| node.get_ref().as_array());
        let count = list.map_or(0, |list| list.len());
        if !(1..=MAX_POLICIES).contains(&count) {
            let message = format!("`policies` must be a list of 1 to {MAX_POLICIES} policies");
            let help = r#"write `policies = ["a", "b"]` above the first [table]"#;
            return Err(document.error("policies", message).help(help));
        }
        let mut choices: Vec<Self> = Vec::new();
        for position in 0..count {
            let mut choice = Self::read(document, format!("policies.{position}"))?;
            let (label, label_path) = (choice.label.clone(), format!("{}.label", choice.path));
            let mut copy = 1;
            while choices.iter().any(|earlier| earlier.label == choice.label) {
                if document.has(&label_path) {
                    let message = format!("two policies are labelled `{label}`");
                    return Err(document.error(&label_path, message).help("change one"));
                }
                copy += 1;
                choice.label = format!("{label} #{copy}");
            }
            choices.push(choice);
        }
        Ok(choices)
    }

    /// Reads the entry at `path`.
    pub(crate) fn read(document: &Document, path: String) -> Result<Self, Diagnostic> {
        let mut params = match document.get(&path)? {
            Some(Value::Object(params)) => params,
            name => Map::from_iter([("name".to_owned(), name.unwrap_or_default())]),
        };
        let Some(Value::String(name)) = params.remove("name") else {
            let help = r#"write "name", or { name = "name", parameter = 1 }"#;
            return Err(document.error(&path, "this policy has no name").help(help));
        };
        params.remove("label");
        let (name, label_path) = (name.to_lowercase(), format!("{path}.label"));
        let setting = |(key, value): (&String, &Value)| match value.as_f64() {
            Some(large @ 1e6..) if value.is_f64() => format!(" {key}={}", concise(large)),
            _ => format!(" {key}={value}"),
        };
        let settings: Vec<_> = params.iter().map(setting).collect();
        let label = match document.get::<String>(&label_path)? {
            Some(label) => document.check_name(&label_path, &label).map(|()| label)?,
            None => name.clone() + &settings.concat().replace('"', ""),
        };
        Ok(Self { name, label, params, path })
    }

    /// The fault of naming a `noun` that is not among `known`.
    pub(crate) fn unknown_among<'n>(
        &self,
        document: &Document,
        noun: &str,
        known: impl Iterator<Item = &'n str>,
    ) -> Diagnostic {
        let help = suggest(&self.name, known.filter(|&name| name != self.name));
        document
            .error(&format!("{}.name", self.path), format!("unknown {noun} `{}`", self.name))
            .help(help)
    }

    /// Checks the values given for the kernel's `params` and hands them to `make`. The entry's other
    /// keys are read as `Options`, which should deny unknown fields.
    pub(crate) fn build<Policy, Options: DeserializeOwned>(
        &self,
        document: &Document,
        params: &[Param],
        make: impl FnOnce(&[(&str, f64)]) -> Result<Policy, Error>,
    ) -> Result<(Policy, Options), Diagnostic> {
        self.build_timed(document, params, &[], make)
    }

    /// Like [`build`](Self::build), where the parameters named in `times` may carry a unit of time.
    pub(crate) fn build_timed<Policy, Options: DeserializeOwned>(
        &self,
        document: &Document,
        params: &[Param],
        times: &[&str],
        make: impl FnOnce(&[(&str, f64)]) -> Result<Policy, Error>,
    ) -> Result<(Policy, Options), Diagnostic> {
        let names = params.iter().map(|param| param.name).chain(["name", "label"]);
        let options = document.read_except(&self.path, &names.collect::<Vec<_>>())?;
        let policy = make(&self.numbers(document, params, times)?);
        Ok((policy.map_err(|error| self.refused(document, params, error))?, options))
    }

    fn numbers(
        &self,
        document: &Document,
        params: &[Param],
        times: &[&str],
    ) -> Result<Vec<(&'static str, f64)>, Diagnostic> {
        let given = params.iter().filter(|param| self.params.contains_key(param.name));
        let number = |param: &Param| {
            let path = format!("{}.{}", self.path, param.name);
            let is_flag = param.whole && (param.min, param.max) == (0.0, 1.0);
            let value = if let Some(is_on) = self.params[param.name].as_bool().filter(|_| is_flag) {
                is_on.into()
            } else if times.contains(&param.name) {
                document.read_except::<Seconds>(&path, &[])?.0
            } else {
                document.read_except(&path, &[])?
            };
            Ok((param.name, value))
        };
        given.map(number).collect()
    }

    fn refused(&self, document: &Document, params: &[Param], error: Error) -> Diagnostic {
        let Error::OutOfRange { name, got } = error else {
            return document.error(&self.path, error);
        };
        let fault = document.error(
            &format!("{}.{name}", self.path),
            format!("`{name}` cannot be {}", concise(got)),
        );
        match params.iter().find(|param| param.name == name) {
            Some(Param { summary, min, max, whole, .. }) => {
                let whole = if *whole { "whole " } else { "" };
                let [min, max] = [*min, *max].map(concise);
                fault.help(format!("it sets {summary}: give a {whole}number from {min} to {max}"))
            }
            None => fault.help("see the policy's parameters in the manual"),
        }
    }
}
