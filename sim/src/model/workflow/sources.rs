//! The workflow files of a scenario: one, or several that share the platform.

use rustc_hash::FxHashMap;

use super::spec::WorkflowSpec;
use crate::base::document::Document;
use crate::base::formats::as_workflow::{is_trace, read_trace};
use crate::{Diagnostic, Workflow};

/// Reads the workflow or the trace of jobs that the key at `path` names.
pub(super) fn read(document: &Document, path: &str, name: &str) -> Result<Workflow, Diagnostic> {
    if let Some(workflow) = document.files().parsed_workflow(name) {
        return Ok(workflow);
    }
    let source = document.file(path, name)?;
    if is_trace(source.text()) { read_trace(&source) } else { Workflow::read(&source) }
}

/// All of `workflow.files` as one workflow. If some files give seconds and others operations, a
/// second counts as `platform_speed` operations.
pub(super) fn join(
    document: &Document,
    spec: &WorkflowSpec,
    platform_speed: f64,
) -> Result<Option<Workflow>, Diagnostic> {
    let Some(files) = &spec.files else { return Ok(None) };
    if files.is_empty() {
        let help = r#"list some, such as { file = "a.dot", release = "1h" }"#;
        return Err(document.error("workflow.files", "there are no files").help(help));
    }
    let (mut all, mut uses) = (Vec::new(), FxHashMap::<&str, u32>::default());
    for (place, entry) in files.iter().enumerate() {
        let mut workflow = read(document, &format!("workflow.files.{place}.file"), &entry.file)?;
        let base = entry.file.rsplit(['/', '\\']).next().unwrap_or_default();
        let stem = base.split_once('.').map_or(base, |(stem, _)| stem);
        let prefix = match uses.entry(stem).and_modify(|count| *count += 1).or_insert(1) {
            1 => stem.to_owned(),
            count => format!("{stem}#{count}"),
        };
        workflow.ids.iter_mut().for_each(|id| *id = format!("{prefix}/{id}"));
        workflow.release_s.iter_mut().for_each(|time| *time += entry.release.0);
        if let Some(user) = &entry.user {
            workflow.users.fill(Some(0));
            workflow.user_names = vec![user.clone()];
        }
        all.push(workflow);
    }
    if all.iter().any(|workflow| workflow.is_in_flops) {
        all.iter_mut().for_each(|workflow| workflow.count_in_flops(platform_speed));
    }
    Ok(all.into_iter().reduce(Workflow::followed_by))
}
