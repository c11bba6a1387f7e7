//! Traces as a table with a row for each span.

use std::borrow::Cow;
use std::io;

use super::Trace;

const FORMAT_VERSION: &str = "1";

/// Writes the columns `version`, `policy`, `group`, `lane`, `activity`, `start_s`, `end_s` and
/// `label`, then one for each kind of fact.
///
/// # Errors
/// Those of `out`.
pub fn write_csv(traces: &[Trace], out: impl io::Write) -> io::Result<()> {
    let mut fact_names = Vec::new();
    for (name, _) in traces.iter().flat_map(|trace| &trace.facts) {
        if !fact_names.contains(name) {
            fact_names.push(*name);
        }
    }
    let mut out = csv::Writer::from_writer(out);
    let fixed = ["version", "policy", "group", "lane", "activity", "start_s", "end_s", "label"];
    out.write_record(fixed.iter().chain(&fact_names))?;
    for trace in traces {
        for span in trace.spans() {
            let lane = &trace.lanes[span.lane as usize];
            let names = [FORMAT_VERSION, &trace.label, &lane.group, &lane.name];
            let fact = |name: &&str| span.facts.iter().find(|(other, _)| other == name);
            let facts: Vec<_> = fact_names.iter().map(|name| fact(name).map(|f| f.1)).collect();
            let (activity, label) = (span.activity.name(), inert(span.label));
            out.serialize((names.map(inert), activity, span.start_s, span.end_s, label, facts))?;
        }
    }
    out.flush()
}

/// Keeps a spreadsheet from taking a user's text for a formula.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
