//! `gridsched reproduce`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::{Failure, io};
use crate::base::chart;
use crate::base::diagnostic::suggest;
use crate::study::reproduce::Verdict::{Calibrated, DependsOn, DoesNotHold, Holds, HoldsInPart};
use crate::study::reproduce::{Claim, Figure, Lab, PAPERS, Paper};
use crate::{Chart, Diagnostic};

/// Rerun the papers' experiments, draw their figures and judge their claims
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gridsched reproduce
  gridsched reproduce bricks --out figures/bricks
  gridsched reproduce --json")]
pub(super) struct Arguments {
    /// One of load-sharing, rescheduling, replication, bricks and datagrid [default: all]
    paper: Option<String>,
    /// Print one JSON document instead; it holds the figures' data
    #[arg(long)]
    json: bool,
    /// The folder for the figures, as SVG [default: figures; with --json, none are written]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct Findings {
    version: u32,
    claims: Vec<Judged>,
    figures: Vec<Drawn>,
}

#[derive(Serialize)]
struct Judged {
    paper: &'static str,
    #[serde(flatten)]
    claim: Claim,
}

#[derive(Serialize)]
struct Drawn {
    paper: &'static str,
    #[serde(flatten)]
    figure: Figure,
    chart: Chart,
}

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    let papers = arguments.paper.as_deref().map_or(Ok(PAPERS), find)?;
    let folder = arguments.out.as_deref().or((!arguments.json).then_some(Path::new("figures")));
    if let Some(folder) = folder {
        io::make_folder(folder)?;
        let first = &papers[0];
        io::check_outputs([&figure_path(folder, first.name, &first.figures()[0])])?;
    }
    let findings = rerun(papers);
    if arguments.json {
        io::print_json(&findings)?;
    } else {
        io::print(list(papers, &findings.claims))?;
    }
    let Some(folder) = folder else { return Ok(()) };
    for Drawn { paper, figure, chart } in &findings.figures {
        let path = figure_path(folder, paper, figure);
        io::write(&path, |out| chart::write_svg(std::slice::from_ref(chart), out))?;
    }
    io::note(format!("{} figures are in {}", findings.figures.len(), folder.display()));
    Ok(())
}

fn figure_path(folder: &Path, paper: &str, figure: &Figure) -> PathBuf {
    folder.join(format!("{paper}-{}.svg", figure.name))
}

fn find(name: &str) -> Result<&'static [Paper], Diagnostic> {
    let is_named = |paper: &&Paper| [paper.name, paper.kind].contains(&&*name.to_lowercase());
    PAPERS.iter().find(is_named).map(std::slice::from_ref).ok_or_else(|| {
        let help = suggest(name, PAPERS.iter().map(|paper| paper.name));
        Diagnostic::new(format!("there is no paper called `{name}`")).help(help)
    })
}

/// Many experiments are a single run, so the papers are rerun side by side to use all cores.
fn rerun(papers: &[Paper]) -> Findings {
    let bar = io::progress_bar("{spinner} {pos} runs, {elapsed}", 0);
    let after_run = || bar.inc(1);
    let rerun_one = |each: &Paper| -> (Vec<_>, Vec<_>) {
        let (lab, paper) = (Lab::new(&after_run), each.name);
        let claims = each.claims(&lab).into_iter().map(|claim| Judged { paper, claim });
        let draw = |figure: Figure| Drawn { paper, chart: figure.chart(&lab), figure };
        (claims.collect(), each.figures().into_iter().map(draw).collect())
    };
    let (claims, figures): (Vec<_>, Vec<_>) = papers.par_iter().map(rerun_one).unzip();
    Findings {
        version: 1,
        claims: claims.into_iter().flatten().collect(),
        figures: figures.into_iter().flatten().collect(),
    }
}

fn list(papers: &[Paper], claims: &[Judged]) -> String {
    let mut text = String::new();
    for paper in papers {
        _ = writeln!(text, "{}: {}\n", paper.name, paper.title);
        for Judged { claim, .. } in claims.iter().filter(|judged| judged.paper == paper.name) {
            _ = writeln!(text, "  {}", claim.claim);
            for (label, value) in rows(claim) {
                _ = writeln!(text, "{label:>11}  {value}");
            }
            text.push('\n');
        }
    }
    let count = |verdict| claims.iter().filter(|judged| judged.claim.verdict == verdict).count();
    let [all, some, open, fitted, none] =
        [Holds, HoldsInPart, DependsOn, Calibrated, DoesNotHold].map(count);
    let total = claims.len();
    text + &format!(
        "{total} claims. Hold: {all}. In part: {some}. Depend on what the paper leaves open: {open}. \
         Calibrated: {fitted}. Do not hold: {none}.\n\
         To beat another, or be lower, a result must be 1% lower and beyond the noise of its runs.\n\
         `ours` is for the first value of each choice. --json has the numbers of every trial.\n"
    )
}

/// The labelled lines below a claim.
fn rows(claim: &Claim) -> Vec<(&'static str, String)> {
    let Claim { verdict, criterion, passed, checks, .. } = claim;
    let verdict = format!("{verdict} {}", claim.depends_on.join(", "));
    let mut rows = vec![("verdict", verdict.trim_end().to_owned())];
    rows.extend(claim.turns.iter().map(|turn| ("", turn.clone())));
    let trials = match claim.trials.len() {
        1 => String::new(),
        count => format!(", in {count} trials"),
    };
    rows.extend([
        ("source", claim.source.to_owned()),
        ("paper", claim.paper_value.clone()),
        ("ours", claim.our_value.clone()),
        ("check", format!("{criterion}: {passed} of {checks}{trials}")),
    ]);
    let chosen = claim.chosen.iter().map(|it| format!("{} = {}", it.name, it.values.join(", ")));
    rows.extend([
        ("chosen", chosen.collect::<Vec<_>>().join("; ")),
        ("note", claim.note.to_owned()),
    ]);
    rows.retain(|(_, value)| !value.is_empty());
    rows
}
