//! The attributes of DOT nodes and edges that mean something to a workflow.

use std::borrow::Cow;

use super::Builder;
use crate::Diagnostic;
use crate::base::formats::units::{Bytes, Seconds};

/// Graphviz's own attributes that take a number and only change the drawing of an edge.
const DRAWING: [&str; 12] = [
    "arrowsize",
    "color",
    "constraint",
    "fontsize",
    "id",
    "labelangle",
    "labeldistance",
    "labelfontsize",
    "len",
    "minlen",
    "penwidth",
    "showboxes",
];

/// An empty value hides a default, and means that the attribute is not set.
type Value<'s> = Option<Cow<'s, str>>;

#[derive(Clone, Default)]
pub(super) struct Attributes<'s> {
    size: Value<'s>,
    is_size_inherited: bool,
    weight: Value<'s>,
    label: Value<'s>,
    cores: Value<'s>,
    memory: Value<'s>,
    release: Value<'s>,
    /// Tells edges between the same two nodes apart.
    pub(super) key: Value<'s>,
    /// The name of an attribute that holds a number, and may have been meant as an edge's size.
    pub(super) unused_number: Value<'s>,
}

fn given<'v>(value: &'v Value) -> Option<&'v str> {
    value.as_deref().filter(|text| !text.is_empty())
}

impl<'s> Attributes<'s> {
    pub(super) fn set(&mut self, key: Cow<'s, str>, value: Cow<'s, str>, is_html: bool) {
        if key.eq_ignore_ascii_case("size") {
            self.size = Some(value);
            return;
        }
        let name = key.to_ascii_lowercase();
        if name != "weight"
            && !DRAWING.contains(&&*name)
            && name != "key"
            && value.parse::<Bytes>().is_ok()
        {
            self.unused_number.get_or_insert(key);
        }
        match &*name {
            "weight" => self.weight = Some(value),
            "label" if is_html => self.label = Some(without_tags(&value).into()),
            "label" => self.label = Some(value),
            "cores" => self.cores = Some(value),
            "memory" => self.memory = Some(value),
            "release" => self.release = Some(value),
            "key" => self.key = Some(value),
            _ => {}
        }
    }

    /// Takes over whatever `later` sets.
    pub(super) fn update(&mut self, later: &Self) {
        for (value, later) in [
            (&mut self.size, &later.size),
            (&mut self.weight, &later.weight),
            (&mut self.label, &later.label),
            (&mut self.cores, &later.cores),
            (&mut self.memory, &later.memory),
            (&mut self.release, &later.release),
            (&mut self.unused_number, &later.unused_number),
        ] {
            if later.is_some() {
                value.clone_from(later);
            }
        }
    }

    /// These defaults, as a new node gets them.
    pub(super) fn inherited(&self) -> Self {
        Self { is_size_inherited: true, ..self.clone() }
    }

    /// A node's own `weight` beats a default `size`. An edge's does not, since Graphviz has a use
    /// of its own for that weight.
    pub(super) fn update_node(&mut self, own: &Self) {
        if self.is_size_inherited && (own.size.is_some() || given(&own.weight).is_some()) {
            (self.size, self.is_size_inherited) = (None, false);
        }
        self.update(own);
    }

    /// A node's work or an edge's bytes.
    pub(super) fn amount(&self) -> Option<&str> {
        given(&self.size).or(given(&self.weight))
    }

    pub(super) fn describe_task(&self, task: u32, builder: &mut Builder) -> Result<(), Diagnostic> {
        let id = builder.id(task);
        if let Some(work) = self.amount() {
            builder.set_work(task, &id, builder.number(work)?)?;
        }
        if let Some(cores) = given(&self.cores) {
            builder.set_cores(task, cores, builder.number(cores)?)?;
        }
        if let Some(text) = given(&self.memory) {
            let fault = |cause| builder.error(text, format!("`memory`: {cause}")).split_help();
            builder.needs(task).memory = text.parse::<Bytes>().map_err(fault)?.0;
        }
        if let Some(text) = given(&self.release) {
            let fault = |cause| builder.error(text, format!("`release`: {cause}")).split_help();
            let Seconds(seconds) = text.parse().map_err(fault)?;
            builder.set_release(task, seconds);
        }
        // Snakemake puts the rule on the first line, and its wildcards below.
        let lines = given(&self.label).map_or_else(Vec::new, |label| label_lines(label, &id));
        if lines.first().is_some_and(|first| lines.len() > 1 || *first != id) {
            builder.set_type(task, &lines[0]);
            builder.set_name(task, lines.join(" "));
        }
        Ok(())
    }
}

/// The lines of a label that are not blank. `\N` stands for the node's id.
fn label_lines(label: &str, id: &str) -> Vec<String> {
    let (mut text, mut letters) = (String::new(), label.chars());
    while let Some(letter) = letters.next() {
        match (letter, (letter == '\\').then(|| letters.next()).flatten()) {
            (_, Some('n' | 'l' | 'r')) => text.push('\n'),
            (_, Some('N')) => text.push_str(id),
            (_, Some(letter)) | (letter, None) => text.push(letter),
        }
    }
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// The text of an HTML label, with a line for each row or break.
fn without_tags(html: &str) -> String {
    let mut parts = html.split('<');
    let mut text = parts.next().unwrap_or("").to_owned();
    for (tag, after) in parts.filter_map(|part| part.split_once('>')) {
        let tag = tag.to_ascii_lowercase();
        text += if tag.starts_with("br") || tag.starts_with("/td") { "\n" } else { "" };
        text += after;
    }
    text
}
