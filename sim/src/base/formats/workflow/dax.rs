//! Pegasus DAX, versions 2 and 3. Edges come from `<child>` and from files, and sizes from the
//! producer.

use roxmltree::Node;

use super::{Builder, Workflow};
use crate::base::formats::units::Bytes;
use crate::base::formats::xml;
use crate::{Diagnostic, Source};

pub(super) fn read(source: &Source) -> Result<Workflow, Diagnostic> {
    let document = xml::parse(source)?;
    let root = document.root_element();
    if root.tag_name().name() != "adag" {
        let message = format!("the root is <{}>, where a DAX has <adag>", root.tag_name().name());
        return Err(xml::error(source, root, message).help("give a Pegasus DAX file"));
    }
    let required = |node, names: &[&str]| {
        attribute(node, names).ok_or_else(|| {
            let message = format!("<{}> has no `{}`", node.tag_name().name(), names[0]);
            xml::error(source, node, message).help("add the attribute")
        })
    };

    let mut builder = Builder::new(source);
    builder.infers_edges = true;
    for job in elements(root, &["job", "dax", "dag"]) {
        let id = required(job, &["id"])?;
        let task = builder.add_task(id)?;
        let mut notes = elements(job, &["profile", "metadata"]);
        let noted = || notes.find(|note| note.attribute("key") == Some("runtime"))?.text();
        if let Some(text) = job.attribute("runtime").or_else(noted) {
            let seconds = number(&mut builder, text, "negative run times count as 0", id)?;
            builder.set_work(task, id, seconds)?;
        }
        if let Some(name) = job.attribute("name") {
            builder.set_type(task, name);
            if !id.contains(name) {
                builder.set_name(task, format!("{name}_{id}"));
            }
        }
        read_needs(&mut builder, job, task)?;
        for uses in elements(job, &["uses"]) {
            let file = required(uses, &["file", "name"])?;
            // An executable, for one, has no link.
            let link = uses.attribute("link").unwrap_or("none");
            let (reads, writes) = match link.to_lowercase().as_str() {
                "input" => (true, false),
                "output" => (false, true),
                "inout" => (true, true),
                "none" | "checkpoint" => (false, false),
                _ => {
                    return Err(builder
                        .error(link, format!("`{link}` is not a kind of link"))
                        .help("use `input`, `output` or `inout`"));
                }
            };
            if reads {
                // Only an outside input's size is used, so a reader's may be anything.
                let size = uses.attribute("size").and_then(|text| text.parse::<Bytes>().ok());
                builder.files.add_read(task, file.into(), size.map(|size| size.0));
            }
            if writes {
                let size = uses.attribute("size").map(|text| {
                    let bytes = number(&mut builder, text, "negative sizes count as 0", file)?;
                    builder.checked_size(text, bytes)
                });
                builder.files.add_write(task, file.into(), size.transpose()?);
            }
        }
    }
    for child in elements(root, &["child"]) {
        let task = builder.known(required(child, &["ref"])?, "child")?;
        for parent in elements(child, &["parent"]) {
            builder.add_edge(builder.known(required(parent, &["ref"])?, "parent")?, task, 0.0)?;
        }
    }
    builder.finish()
}

/// Reads the job's Pegasus and HTCondor profiles. Both give memory in megabytes of 2^20 bytes.
fn read_needs(builder: &mut Builder, job: Node, task: u32) -> Result<(), Diagnostic> {
    for profile in elements(job, &["profile"]) {
        let key = profile.attribute("key").unwrap_or("").to_lowercase();
        let kind = key.strip_prefix("request_").unwrap_or(&key);
        if !["cores", "cpus", "memory", "gpus"].contains(&kind) {
            continue;
        }
        let text = profile.text().unwrap_or("").trim();
        let in_megabytes = kind == "memory" && text.parse::<f64>().is_ok();
        let Ok(Bytes(amount)) = text.parse() else {
            builder.warn("needs that are not plain quantities are ignored", text);
            continue;
        };
        match kind {
            "memory" if in_megabytes => builder.needs(task).memory = amount * f64::from(1 << 20),
            "memory" => builder.needs(task).memory = amount,
            "gpus" => builder.needs(task).resources = vec![("gpu".to_owned(), amount)],
            _ => builder.set_cores(task, text, amount)?,
        }
    }
    Ok(())
}

fn elements<'d, 's>(
    parent: Node<'d, 's>,
    names: &'static [&str],
) -> impl Iterator<Item = Node<'d, 's>> {
    parent.children().filter(|node| names.contains(&node.tag_name().name()))
}

fn attribute<'d>(node: Node<'d, '_>, names: &[&str]) -> Option<&'d str> {
    names.iter().find_map(|&name| node.attribute(name))
}

/// Published files have negative numbers, so those only get a `warning` about their `owner`.
fn number(
    builder: &mut Builder,
    text: &str,
    warning: &'static str,
    owner: &str,
) -> Result<f64, Diagnostic> {
    let value = builder.number(text)?;
    if value < 0.0 {
        builder.warn(warning, owner);
    }
    Ok(value.max(0.0))
}
