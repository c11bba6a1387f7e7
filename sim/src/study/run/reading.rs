//! From the files that the user names to runs, with all that their logs show.

use std::collections::HashMap;

use super::waits::Waits;
use super::workers::Workers;
use super::{Fate, Run, Style, dag};
use crate::base::formats::log::{self, Format, Log, Outcome, ReadOptions};
use crate::platform::MAX_CORES;
use crate::{Diagnostic, Files, Source};

/// The memory that studying a run takes for each line of its log.
const LINE_BYTES: usize = 800;

/// The user's options for reading logs.
#[derive(Default)]
pub(crate) struct Reading<'q> {
    pub(crate) options: ReadOptions,
    pub(crate) dag: Option<&'q str>,
    pub(crate) workers: Option<u32>,
}

/// A run, and what can be worked out from its log alone.
#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) run: Run,
    /// None without start times.
    pub(crate) waits: Option<Waits>,
    /// None if the tasks form a workflow.
    pub(crate) workers: Option<Workers>,
    /// The workers or cores that the user says there were.
    pub(crate) stated: Option<u32>,
    /// The text of a WfFormat file, which a fitted scenario names.
    pub(crate) source: Option<Source>,
}

pub(crate) fn read(files: &dyn Files, path: &str) -> Result<Source, Diagnostic> {
    files.read(path).map_err(|cause| Diagnostic::new(format!("cannot read `{path}`: {cause}")))
}

impl Reading<'_> {
    /// For each of `sources`, its runs. A folder of benchmarks that comes with Snakemake's log
    /// completes that log, and has no runs of its own.
    pub(crate) fn records(
        &self,
        sources: impl Iterator<Item = Result<Source, Diagnostic>>,
        files: &dyn Files,
    ) -> Result<Vec<Vec<Record>>, Diagnostic> {
        if self.workers.is_some_and(|workers| !(1..=MAX_CORES).contains(&workers.into())) {
            let help = format!("give a value from 1 to {MAX_CORES}");
            return Err(Diagnostic::new("--workers is out of range").help(help));
        }
        let dag = self.dag.map(|path| read(files, path)).transpose()?;
        let mut logs = sources.map(|source| self.log(source?)).collect::<Result<Vec<_>, _>>()?;
        if logs.iter().any(|(log, _)| log.format == Format::SnakemakeLog) {
            for (benchmarks, _) in
                Vec::from_iter(logs.extract_if(.., |it| it.0.format == Format::Snakemake))
            {
                logs.iter_mut().for_each(|(log, _)| log::add_usage(log, &benchmarks));
            }
        }
        let is_graph = |(log, _): &&(Log, _)| log.format == Format::WfCommons;
        if let Some((other, _)) = logs.iter().find(|it| is_graph(it) != is_graph(&&logs[0])) {
            let message = format!("{} and {} are not runs of one kind", logs[0].0.name, other.name);
            return Err(Diagnostic::new(message).help("give WfFormat files apart from other logs"));
        }
        let records = |(mut log, mut source): (Log, Option<Source>)| {
            match &dag {
                Some(_) if log.dependencies.is_some() => {
                    let message = format!("{} has dependencies of its own", log.name);
                    return Err(Diagnostic::new(message).help("remove --dag"));
                }
                Some(dag) => dag::join(&mut log, dag)?,
                None => {}
            }
            Ok(Run::all_in(log)
                .into_iter()
                .map(|run| Record::new(run, self.workers, source.take()))
                .collect())
        };
        logs.into_iter().map(records).collect()
    }

    fn log(&self, source: Source) -> Result<(Log, Option<Source>), Diagnostic> {
        if !source.text().trim_start().starts_with('{') {
            log::check_room(&source, LINE_BYTES)?;
        }
        let mut log = Log::read(&source, &self.options)?;
        log.require_entries()?;
        log.doubt.take().map_or(Ok(()), Err)?;
        let source = Some(source).filter(|_| log.format == Format::WfCommons);
        Ok((log, source))
    }
}

impl Record {
    fn new(mut run: Run, stated: Option<u32>, source: Option<Source>) -> Self {
        let is_workflow = is_workflow(&run);
        if run.is_dated && !is_workflow && stated.is_some() {
            run.log
                .remark("its start times show how many workers it had, so --workers is not used");
        }
        if run.log.format == Format::Snakemake && !is_workflow && run.jobs.len() > 1 {
            run.log.remark("the jobs count as independent; give their order with --dag");
        }
        let waits = run.is_dated.then(|| Waits::of(&run, stated.filter(|_| is_workflow)));
        let capacity = waits.as_ref().map(|waits| &waits.capacity);
        // For a test suite, `--workers` is the number of shards to plan, not the workers of the
        // recorded run.
        let had = stated.filter(|_| run.style != Style::Suite || run.log.makespan_s.is_none());
        let workers = (!is_workflow).then(|| Workers::of(&run, capacity, had));
        Self { run, waits, workers, stated, source }
    }

    /// The most tasks at once, as far as the log shows.
    pub(crate) fn peak(&self) -> Option<u64> {
        match (&self.workers, &self.waits) {
            (Some(workers), _) => workers.are_known.then(|| workers.count()),
            (None, waits) => waits.as_ref().map(|waits| waits.capacity.peak.into()),
        }
    }

    /// The run times of its tasks relative to the same tasks in `other`. None unless the runs share
    /// most tasks.
    pub(crate) fn slowdown_from(&self, other: &Self) -> Option<f64> {
        fn times(run: &Run) -> HashMap<&str, f64> {
            let entries = run.log.entries.iter().zip(&run.fates);
            let done = entries
                .filter(|(it, fate)| **fate == Fate::Done && it.outcome == Outcome::Succeeded);
            done.filter(|(it, _)| !it.task.is_empty())
                .map(|(it, _)| (&*it.task, it.seconds))
                .collect()
        }
        let others = times(&other.run);
        let own = times(&self.run);
        let mut pairs: Vec<_> = own
            .iter()
            .filter_map(|(name, &own_s)| Some((name, own_s, *others.get(name)?)))
            .collect();
        pairs.sort_unstable_by_key(|pair| pair.0);
        let [own_s, other_s] =
            pairs.iter().fold([0.0; 2], |sum, it| [sum[0] + it.1, sum[1] + it.2]);
        (10 * pairs.len() >= 9 * own.len().max(others.len()) && own_s > 0.0 && other_s > 0.0)
            .then(|| own_s / other_s)
    }
}

/// Whether a run's tasks depend on each other, differ in their cores or arrive over time, so that
/// they cannot be handed out in chunks.
fn is_workflow(run: &Run) -> bool {
    let log = &run.log;
    run.style == Style::Scheduled
        && (log.dependencies.is_some()
            || run.jobs.iter().any(|job| job.cores != run.jobs[0].cores)
            || log.format == Format::Nextflow && log.types.list.len() > 1
            || run.has_arrivals())
}
