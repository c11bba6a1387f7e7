//! Advice for a terminal.

use crate::advise::{Advice, Alternative, TaskType, Tried};
use crate::base::text::printable;
use crate::cli::fit::figure;
use crate::cli::io;
use crate::study::statistics::{count, memory, percent, short, time};

/// The most rows of values or of types that are shown.
const MOST_ROWS: usize = 8;
/// Longer text to paste is left to `--paste`, as a part of it would do harm.
const MOST_PASTE_BYTES: usize = 4000;
/// The most tasks of a shard or an order that are shown.
const MOST_NAMED: usize = 5;

pub(super) fn of(advice: &Advice) -> String {
    let told = advice.studied.as_ref().map_or(0, |it| it.account_sentences);
    let (account, rest) = advice.sentences.split_at(told);
    let lines =
        |sentences: &[String]| String::from_iter(sentences.iter().map(|it| printable(it) + "\n"));
    let has_gains =
        advice.alternatives[1..].iter().chain(&advice.what_if).any(|it| it.gain.is_some());
    let table = match advice.tried.is_empty() {
        true if advice.studied.is_some() && !has_gains => String::new(),
        true => alternatives(advice),
        false => values(&advice.tried),
    };
    let mut blocks = vec![lines(account), types(advice), lines(rest), remedy(advice), table];
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn remedy(advice: &Advice) -> String {
    if let Some((text, note)) = advice.best.paste.as_ref().zip(advice.best.paste_note) {
        if text.len() > MOST_PASTE_BYTES {
            return format!(
                "The text to paste is long: --paste prints it. {}.\n",
                note.trim_end_matches(':')
            );
        }
        return format!(
            "{note}\n\n{}",
            String::from_iter(text.lines().map(|line| printable(line) + "\n"))
        );
    }
    let mut text = String::new();
    for (shard, tasks) in (1..).zip(&advice.order).take(MOST_ROWS) {
        let title =
            if advice.order.len() == 1 { "order".to_owned() } else { format!("shard {shard}") };
        let more = if tasks.len() > MOST_NAMED { ", …" } else { "" };
        text += &format!(
            "{title}: {}{more}\n",
            printable(&tasks[..tasks.len().min(MOST_NAMED)].join(", "))
        );
    }
    if text.is_empty() { text } else { text + "--out FILE.csv lists them all.\n" }
}

type Cell<'c> = &'c dyn Fn(&TaskType) -> Option<String>;

/// What each type asked for beside what it used. Columns that the log lacks are left out.
fn types(advice: &Advice) -> String {
    let Some(log) = advice
        .studied
        .as_ref()
        .map(|it| &it.record.run.log)
        .filter(|log| !log.types.list.is_empty())
    else {
        return String::new();
    };
    let shown = &advice.types[..advice.types.len().min(MOST_ROWS)];
    // Nextflow's names begin with the path of their workflows, which says little here.
    let last = |name: &'_ str| name.rsplit_once(':').map_or(name, |(_, last)| last).to_owned();
    let is_unique = |it: &TaskType| {
        shown.iter().filter(|other| last(&other.name) == last(&it.name)).count() == 1
    };
    let name = |it: &TaskType| {
        Some(printable(&if is_unique(it) { last(&it.name) } else { it.name.clone() }))
    };
    let size = |bytes: Option<f64>| bytes.map(|bytes| memory(bytes, log.kilo()));
    let columns: [(&str, Cell); 11] = [
        ("type", &name),
        ("tasks", &|it| Some(it.tasks.to_string())),
        ("failed", &|it| (it.failed > 0).then(|| it.failed.to_string())),
        ("share", &|it| Some(percent(it.share))),
        ("at once", &|it| it.peak.map(|peak| peak.to_string())),
        ("cores", &|it| it.cores.map(|cores| cores.to_string())),
        ("cores used", &|it| it.used_cores.map(|cores| format!("{cores:.1}"))),
        ("memory", &|it| size(it.memory_bytes)),
        ("peak", &|it| size(it.used_memory_bytes)),
        ("time limit", &|it| it.time_limit_s.map(time)),
        ("longest", &|it| Some(time(it.longest_s))),
    ];
    let columns: Vec<_> =
        columns.iter().filter(|(_, cell)| shown.iter().any(|it| cell(it).is_some())).collect();
    let row = |it: &TaskType| {
        columns.iter().map(|(_, cell)| cell(it).unwrap_or("-".to_owned())).collect()
    };
    let table =
        io::table(columns.iter().map(|it| it.0.to_owned()).collect(), shown.iter().map(row));
    match advice.types.len() - shown.len() {
        _ if shown.is_empty() => String::new(),
        0 => table,
        more => format!("{table}--json has {}.\n", count(more, "more type")),
    }
}

fn alternatives(advice: &Advice) -> String {
    let title = match advice.metric.strip_suffix("_s") {
        Some(name) => format!("{} (s)", name.replace('_', " ")),
        None => advice.metric.replace('_', " "),
    };
    let row = |mark: &str, it: &Alternative| {
        let is_first = it.setting == advice.alternatives[0].setting;
        let range = it.gain_range.map(|range| range.map(percent)).filter(|[low, high]| low != high);
        vec![
            format!("{mark}{}", printable(&it.setting)),
            figure(it.estimate.mean),
            it.gain.filter(|_| !is_first).map(percent).unwrap_or_default(),
            range.map(|[low, high]| format!("{low} to {high}")).unwrap_or_default(),
        ]
    };
    let mark = |it: &Alternative| if it.setting == advice.best.setting { "> " } else { "  " };
    let rows = advice.alternatives.iter().map(|it| row(mark(it), it));
    let rows = rows.chain(advice.what_if.iter().map(|it| row("  what if: ", it)));
    io::table(vec!["  setting".to_owned(), title, "gain".to_owned(), "range".to_owned()], rows)
}

fn values(tried: &[Tried]) -> String {
    let has_cost = tried.iter().any(|it| it.cost.is_some());
    let columns = if has_cost { 7 } else { 6 };
    let header = ["value", "setting", "mean (s)", "on time", "runs", "node-hours", "cost"];
    let row = |it: &Tried| {
        let cells = [
            it.value.as_str().map_or_else(|| it.value.to_string(), str::to_owned),
            it.setting.clone(),
            figure(it.mean_s),
            format!("{}%", short(it.on_time * 100.0)),
            it.runs.to_string(),
            figure(it.node_hours),
            figure(it.cost),
        ];
        cells[..columns].to_vec()
    };
    let shown = &tried[tried.len().saturating_sub(MOST_ROWS)..];
    io::table(header.map(String::from)[..columns].to_vec(), shown.iter().map(row))
}
