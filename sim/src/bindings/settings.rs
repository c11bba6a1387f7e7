//! A coordinator's settings. Their names, ranges and defaults are the kernel's.

use std::collections::BTreeMap;

use gridsched_kernel::control::coordinator::{self as kernel, Strategy};
use gridsched_kernel::dag::{Placement, Scope};
use serde::Deserialize;
use serde_json::Value;

use super::coordinator::ErrorClass;
use super::{by_name, refusal};
use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::base::formats::units::Seconds;

/// How tasks are placed, and what is done about errors.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// By default `heft`.
    policy: Option<String>,
    params: BTreeMap<String, Value>,
    /// A first plan, by task, as `gridsched plan` gives it.
    plan: Option<Vec<Planned>>,
    action: Option<Remedy>,
    rules: Vec<Rule>,
    scope: Option<String>,
    /// JavaScript writes their names in camel case.
    #[serde(flatten)]
    options: BTreeMap<String, Value>,
}

#[derive(Debug, Deserialize)]
struct Planned {
    processor: u32,
    start_s: f64,
    end_s: f64,
}

/// A name, or `{"substitute": work}`.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
struct Remedy(kernel::Remedy);

impl TryFrom<Value> for Remedy {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if let Some(work) = value.get("substitute").and_then(Value::as_f64) {
            return Ok(Self(kernel::Remedy::Substitute(work)));
        }
        match named("action", kernel::Remedy::NAMED, value.as_str().unwrap_or_default())? {
            kernel::Remedy::Substitute(_) => Err("write {substitute: work} for a stand-in".into()),
            remedy => Ok(Self(remedy)),
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    #[serde(default)]
    task: Option<u32>,
    #[serde(default, alias = "class")]
    error: Option<ErrorClass>,
    action: Remedy,
}

fn named<T: Copy>(noun: &str, table: &[(&str, T)], name: &str) -> Result<T, String> {
    table.iter().find(|row| row.0 == name).map(|row| row.1).ok_or_else(|| {
        let names: Vec<_> = table.iter().map(|row| row.0).collect();
        format!("unknown {noun} `{name}`, expected one of {}", names.join(", "))
    })
}

/// A number, a flag, or a time with its unit.
fn number(key: &str, value: &Value) -> Result<f64, Diagnostic> {
    let time = || value.as_str()?.parse().ok().map(|Seconds(seconds)| seconds);
    let number = value.as_f64().or(value.as_bool().map(f64::from)).or_else(time);
    number.ok_or_else(|| Diagnostic::new(format!("`{key}` cannot be {value}")))
}

fn snake_case(key: &str) -> String {
    let spelt = |it: char| [it.is_uppercase().then_some('_'), Some(it.to_ascii_lowercase())];
    key.chars().flat_map(spelt).flatten().collect()
}

impl Settings {
    /// With the caller's `own` strategy, if any, in place of one by name.
    pub(super) fn build(self, own: Option<Strategy>) -> Result<kernel::Settings, Diagnostic> {
        let name = self.policy.as_deref().unwrap_or("heft");
        let params = self.params.iter().map(|(key, value)| Ok((key.clone(), number(key, value)?)));
        let params = params.collect::<Result<_, Diagnostic>>()?;
        let by_name = || by_name(name, &params, Strategy::names(), |it| Strategy::named(name, it));
        let mut settings = kernel::Settings::new(own.map_or_else(by_name, Ok)?);

        let names = || kernel::Settings::options().map(|option| option.name);
        let mut options = Vec::new();
        for (key, value) in self.options.iter().filter(|(_, value)| !value.is_null()) {
            let name = names().find(|&name| name == snake_case(key)).ok_or_else(|| {
                let known = names().chain(["policy", "params", "plan", "action", "rules", "scope"]);
                Diagnostic::new(format!("unknown field `{key}`")).help(suggest(key, known))
            })?;
            options.push((name, number(key, value)?));
        }
        settings.configure(&options).map_err(refusal)?;

        if self.plan.is_some() && !matches!(settings.strategy, Strategy::Plan(_)) {
            let help = "leave `policy` out, or name the heuristic that is to mend the plan";
            return Err(Diagnostic::new("this policy follows no `plan`").help(help));
        }
        let placement =
            |it: Planned| Placement { processor: it.processor, start: it.start_s, end: it.end_s };
        settings.first_plan = self.plan.map(|plan| plan.into_iter().map(placement).collect());
        let (it, rule) = (&mut settings.recovery, |rule: &Rule| {
            kernel::Rule::new(rule.task, rule.error.map(|it| it.0), rule.action.0)
        });
        it.remedy = self.action.map_or(it.remedy, |action| action.0);
        it.rules = self.rules.iter().map(rule).collect();
        if let Some(scope) = self.scope {
            it.scope = named("scope", Scope::NAMED, &scope).map_err(Diagnostic::new)?;
        }
        Ok(settings)
    }
}
