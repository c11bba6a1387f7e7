//! The advice on a log as one HTML file, with no script and nothing to fetch.

use std::io::{self, Write};

use super::Advice;
use crate::base::drawing::printable;
use crate::base::{chart, trace};
use crate::study::account::TaskType;
use crate::study::statistics::{memory, percent, short, time};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { max-width: 1210px; margin: 24px auto; padding: 0 16px; background: white; color: #18212b;
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 20px; } h2 { font-size: 16px; margin-top: 28px; }
code, pre { background: #f3f5f8; border-radius: 4px; } pre { padding: 10px; white-space: pre-wrap; }
div { overflow-x: auto; } svg { max-width: 100%; min-width: 800px; height: auto; }
table { border-spacing: 0; font-size: 14px; overflow-wrap: normal; }
th, td { padding: 4px 10px; border-bottom: 1px solid #e0e5eb; text-align: right; }
td + td { white-space: nowrap; } tr > :first-child { padding-left: 0; text-align: left; }
</style>"#;

/// A column's heading, and a function from a type and the tool's bytes per kilobyte to its cell, if
/// the log has that value.
type Column = (&'static str, fn(&TaskType, f64) -> Option<String>);

const COLUMNS: [Column; 12] = [
    ("Type", |it, _| Some(it.name.clone())),
    ("Tasks", |it, _| Some(it.tasks.to_string())),
    ("Failed attempts", |it, _| (it.failed > 0).then(|| it.failed.to_string())),
    ("Share of the time", |it, _| {
        Some(if it.share < 0.005 { "<1%".into() } else { percent(it.share) })
    }),
    ("Most at once", |it, _| it.peak.map(|peak| peak.to_string())),
    ("Cores asked", |it, _| it.cores.map(|cores| short(cores).to_string())),
    ("Cores used", |it, _| it.used_cores.map(|cores| format!("{cores:.2}"))),
    ("Memory asked", |it, kilo| it.memory_bytes.map(|bytes| memory(bytes, kilo))),
    ("Memory used", |it, kilo| it.used_memory_bytes.map(|bytes| memory(bytes, kilo))),
    ("Time asked", |it, _| it.time_limit_s.map(time)),
    ("Longest", |it, _| Some(time(it.longest_s))),
    ("Median", |it, _| Some(time(it.median_s))),
];

impl Advice {
    /// Writes a page that shows the answer, the text to paste, the types of task and the run.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let name = self.runs.first().map_or("gridsched", |run| &run.file);
        writeln!(out, "{HEAD}\n<title>{0}</title>\n<p>gridsched on {0}</p>", escaped(name))?;
        writeln!(out, "<h1>{}</h1>", with_code(&self.verdict))?;
        // What follows the verdict qualifies it, and what comes before is the account.
        let mut parts = self.sentences.split(|sentence| *sentence == self.verdict);
        let (account, caveats) = (parts.next().unwrap_or(&[]), parts.next().unwrap_or(&[]));
        writeln!(out, "<p>{}</p>", with_code(&caveats.join(" ")))?;
        list(out, account.iter())?;
        if let Some(paste) = &self.best.paste {
            let lines: Vec<_> = paste.lines().map(escaped).collect();
            let note = with_code(self.best.paste_note.unwrap_or_default());
            writeln!(out, "<h2>To paste</h2>\n<p>{note}</p>\n<pre>{}</pre>", lines.join("\n"))?;
        }
        let (heads, rows) = self.types_table();
        table(out, "Types of task", &heads, rows)?;
        self.write_charts(out)?;
        let longest = self.longest.iter().map(|it| vec![it.task.clone(), time(it.seconds)]);
        table(out, "The longest tasks", &["Task", "Ran for"], longest.collect())?;
        table(
            out,
            "Changes that were tried",
            &["Change", "Would take", "Gain", "Range"],
            self.changes(),
        )?;
        if !self.warnings.is_empty() {
            writeln!(out, "<h2>Notes</h2>")?;
            list(out, self.warnings.iter())?;
        }
        out.flush()
    }

    /// The headings, and a row for each type. A column that the log lacks is left out.
    #[doc(hidden)]
    pub fn types_table(&self) -> (Vec<&'static str>, Vec<Vec<String>>) {
        let kilo = self.studied.as_ref().map_or(1000.0, |it| it.record.run.log.kilo());
        let is_known = |(_, cell): &&Column| self.types.iter().any(|it| cell(it, kilo).is_some());
        let columns: Vec<_> = COLUMNS.iter().filter(is_known).collect();
        let row = |of_type| {
            columns.iter().map(|(_, cell)| cell(of_type, kilo).unwrap_or("–".into())).collect()
        };
        (columns.iter().map(|column| column.0).collect(), self.types.iter().map(row).collect())
    }

    fn changes(&self) -> Vec<Vec<String>> {
        let tried = self.alternatives.iter().skip(1).map(|it| ("", it));
        let all = tried.chain(self.what_if.iter().map(|it| ("What if: ", it)));
        all.map(|(prefix, it)| {
            let range = it.gain_range.map(|ends| ends.map(percent).join(" to "));
            let figures = [it.estimate.mean.map(time), it.gain.map(percent), range];
            let figures = figures.map(|figure| figure.unwrap_or("–".into()));
            [format!("{prefix}{}", it.setting)].into_iter().chain(figures).collect()
        })
        .collect()
    }

    fn write_charts(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut replayed = self.replayed_trace();
        if let Some(trace) = &mut replayed
            && self.replay.as_ref().is_none_or(|replay| !replay.trusted)
        {
            trace.label += " (not trusted)";
        }
        let traces = Vec::from_iter(self.recorded_trace().into_iter().chain(replayed));
        let Some(first) = traces.first() else { return Ok(()) };
        writeln!(out, "<h2>The run</h2>\n<div>")?;
        trace::write_svg(&traces, &mut *out)?;
        if !first.charts.is_empty() {
            chart::write_svg(&first.charts, &mut *out)?;
        }
        writeln!(out, "</div>")
    }
}

fn escaped(text: &str) -> String {
    let pieces: Vec<_> = text.split('\t').map(printable).collect();
    pieces.join("\t").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Sets what stands between backticks as code.
fn with_code(sentence: &str) -> String {
    let parts = sentence.split('`').map(escaped).enumerate();
    parts
        .map(|(at, part)| if at % 2 == 1 { format!("<code>{part}</code>") } else { part })
        .collect()
}

fn list<'s>(out: &mut dyn Write, items: impl Iterator<Item = &'s String>) -> io::Result<()> {
    let items: String = items.map(|item| format!("<li>{}</li>\n", with_code(item))).collect();
    writeln!(out, "<ul>\n{items}</ul>")
}

fn table(
    out: &mut dyn Write,
    title: &str,
    heads: &[&str],
    rows: Vec<Vec<String>>,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "<h2>{title}</h2>\n<div><table>\n<tr><th>{}</th></tr>", heads.join("</th><th>"))?;
    for row in rows {
        let cells: Vec<_> = row.iter().map(|cell| escaped(cell)).collect();
        writeln!(out, "<tr><td>{}</td></tr>", cells.join("</td><td>"))?;
    }
    writeln!(out, "</table></div>")
}
