//! Graphviz DOT, by the grammar and the rules for attributes in "The DOT Language".
//!
//! A node's `size` is its work and an edge's `size` its bytes; `weight` serves where there is no
//! `size`.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use smallvec::SmallVec;

use super::dot_attributes::Attributes;
use super::dot_tokens::{self, Kind, Token};
use super::{Builder, Workflow};
use crate::{Diagnostic, Source};

/// How deep subgraphs may nest.
const MAX_DEPTH: usize = 64;

/// The tasks at one end of an edge. Most ends are a single task.
type End = SmallVec<[u32; 4]>;

/// What `node [...]` and `edge [...]` have set.
#[derive(Clone, Default)]
struct Defaults<'s> {
    node: Attributes<'s>,
    edge: Attributes<'s>,
}

/// A graph or subgraph. A named one may be opened again, and then goes on where it left off.
#[derive(Default)]
struct Scope<'s> {
    /// Its own, which hide those of the graphs around it.
    defaults: Defaults<'s>,
    /// Its tasks, with repeats.
    members: Vec<u32>,
    subgraphs: HashMap<Cow<'s, str>, Scope<'s>>,
}

struct Parser<'s> {
    source: &'s Source,
    rest: &'s str,
    token: Token<'s>,
    builder: Builder<'s>,
    is_strict: bool,
    /// By task.
    nodes: Vec<Attributes<'s>>,
    /// The edges that a later statement may change, by their ends and their `key`. In a strict
    /// graph that is all of them.
    named_edges: BTreeMap<(u32, u32, Cow<'s, str>), Attributes<'s>>,
    has_edge_sizes: bool,
    /// The first attribute of an edge that holds a number and is not used.
    unused_number: Option<Cow<'s, str>>,
}

pub(super) fn read<'s>(source: &'s Source, mut text: &'s str) -> Result<Workflow, Diagnostic> {
    let mut parser = Parser {
        source,
        token: dot_tokens::next(source, &mut text)?,
        rest: text,
        builder: Builder::new(source),
        is_strict: false,
        nodes: Vec::new(),
        named_edges: BTreeMap::new(),
        has_edge_sizes: false,
        unused_number: None,
    };
    parser.is_strict = parser.accept("strict")?;
    parser.expect("digraph")?;
    if !parser.token.is("{") {
        parser.name()?;
    }
    parser.block(&mut Scope::default(), &Defaults::default(), 0)?;
    if parser.token.kind != Kind::End {
        return Err(parser.unexpected("the end of the file"));
    }
    for ((from, to, _), attributes) in std::mem::take(&mut parser.named_edges) {
        let bytes = parser.bytes(&attributes)?;
        parser.builder.add_edge(from, to, bytes)?;
    }
    let Parser { mut builder, nodes, has_edge_sizes, unused_number, .. } = parser;
    for (task, attributes) in (0..).zip(nodes) {
        attributes.describe_task(task, &mut builder)?;
    }
    if let Some(key) = unused_number.filter(|_| !has_edge_sizes) {
        builder
            .warn("no edge has a `size`, so none carries data; this attribute is not read", &key);
    }
    Ok(Workflow { is_in_flops: true, ..builder.finish()? })
}

impl<'s> Parser<'s> {
    fn advance(&mut self) -> Result<Token<'s>, Diagnostic> {
        let next = dot_tokens::next(self.source, &mut self.rest)?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn accept(&mut self, text: &str) -> Result<bool, Diagnostic> {
        if self.token.is(text) { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.accept(text)? { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// The grammar's ID: a word, or quoted strings joined by `+`.
    fn name(&mut self) -> Result<Cow<'s, str>, Diagnostic> {
        if matches!(self.token.kind, Kind::Mark | Kind::End) {
            return Err(self.unexpected("a name"));
        }
        let first = self.advance()?;
        let mut name = first.value();
        while first.kind != Kind::Word && self.accept("+")? {
            if !matches!(self.token.kind, Kind::Quoted | Kind::Html) {
                return Err(self.unexpected("a quoted string"));
            }
            name.to_mut().push_str(&self.advance()?.value());
        }
        Ok(name)
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let found = match self.token.kind {
            Kind::End => "the end of the file".to_owned(),
            _ => format!("`{:.40}`", self.token.text),
        };
        self.source
            .error_in(self.token.text, format!("expected {wanted}, found {found}"))
            .help(r#"write it like: digraph { a [size="2"]; b [size="3"]; a -> b [size="100"] }"#)
    }

    /// Statements in braces.
    fn block(
        &mut self,
        scope: &mut Scope<'s>,
        outer: &Defaults<'s>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        if depth > MAX_DEPTH {
            let message = format!("subgraphs nest more than {MAX_DEPTH} deep");
            return Err(self.source.error_in(self.token.text, message).help("flatten them"));
        }
        self.expect("{")?;
        let mut defaults = outer.clone();
        defaults.node.update(&scope.defaults.node);
        defaults.edge.update(&scope.defaults.edge);
        while !self.accept("}")? {
            if self.accept("node")? {
                scope.defaults.node.update(&self.attributes()?);
                defaults.node.update(&scope.defaults.node);
            } else if self.accept("edge")? {
                scope.defaults.edge.update(&self.attributes()?);
                defaults.edge.update(&scope.defaults.edge);
            } else if self.accept("graph")? {
                self.attributes()?;
            } else if !self.accept(";")? {
                self.statement(scope, &defaults, depth)?;
            }
        }
        Ok(())
    }

    /// A setting of the graph, some nodes, a subgraph, or a chain of edges.
    fn statement(
        &mut self,
        scope: &mut Scope<'s>,
        defaults: &Defaults<'s>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let mut ends = SmallVec::<[End; 2]>::new();
        let starts_with_subgraph = self.token.is("subgraph") || self.token.is("{");
        loop {
            if self.token.is("subgraph") || self.token.is("{") {
                ends.push(self.subgraph(scope, defaults, depth, !ends.is_empty())?);
            } else {
                let name = self.name()?;
                if ends.is_empty() && self.accept("=")? {
                    return self.name().map(drop);
                }
                let tasks = self.nodes(name, &defaults.node)?;
                scope.members.extend(tasks.iter().filter(|_| depth > 0));
                ends.push(tasks);
            }
            if !self.accept("->")? {
                break;
            }
        }
        if self.token.is("--") {
            return Err(self.unexpected("`->`"));
        }
        let own = self.attributes()?;
        match &ends[..] {
            [_] if starts_with_subgraph => {}
            [tasks] => tasks.iter().for_each(|&task| self.nodes[task as usize].update_node(&own)),
            _ => self.link(&ends, &defaults.edge, &own)?,
        }
        Ok(())
    }

    /// Reads a subgraph. Gives its tasks if it is an end of an edge.
    fn subgraph(
        &mut self,
        parent: &mut Scope<'s>,
        defaults: &Defaults<'s>,
        depth: usize,
        follows_arrow: bool,
    ) -> Result<End, Diagnostic> {
        let mut anonymous = Scope::default();
        let scope = if self.accept("subgraph")? && !self.token.is("{") {
            parent.subgraphs.entry(self.name()?).or_default()
        } else {
            &mut anonymous
        };
        let known = scope.members.len();
        self.block(scope, defaults, depth + 1)?;
        if depth > 0 {
            parent.members.extend(&scope.members[known..]);
        }
        if !follows_arrow && !self.token.is("->") {
            return Ok(End::new());
        }
        scope.members.sort_unstable();
        scope.members.dedup();
        Ok(End::from_slice(&scope.members))
    }

    /// A list of nodes, of which the first name has been read.
    fn nodes(
        &mut self,
        mut id: Cow<'s, str>,
        defaults: &Attributes<'s>,
    ) -> Result<End, Diagnostic> {
        let mut tasks = End::new();
        loop {
            tasks.push(match self.builder.find(&id) {
                Some(task) => task,
                None => {
                    self.nodes.push(defaults.inherited());
                    self.builder.add_task(id)?
                }
            });
            // Ports only say where a drawn edge ends.
            while self.accept(":")? {
                self.name()?;
            }
            if !self.accept(",")? {
                return Ok(tasks);
            }
            id = self.name()?;
        }
    }

    /// Joins each task of each of `ends` to each task of the next.
    fn link(
        &mut self,
        ends: &[End],
        defaults: &Attributes<'s>,
        own: &Attributes<'s>,
    ) -> Result<(), Diagnostic> {
        let mut all = defaults.clone();
        all.update(own);
        self.unused_number = self.unused_number.take().or_else(|| all.unused_number.clone());
        let key = if self.is_strict { Some("".into()) } else { own.key.clone() };
        let bytes = if key.is_some() { 0.0 } else { self.bytes(&all)? };
        for pair in ends.windows(2) {
            for (&from, &to) in pair[0].iter().flat_map(|a| pair[1].iter().map(move |b| (a, b))) {
                self.builder.add_edge(from, to, bytes)?;
                if let Some(key) = key.clone() {
                    let edge = self.named_edges.entry((from, to, key));
                    edge.or_insert_with(|| defaults.clone()).update(own);
                }
            }
        }
        Ok(())
    }

    /// SimGrid marks an edge that carries no data with a negative size.
    fn bytes(&mut self, edge: &Attributes<'s>) -> Result<f64, Diagnostic> {
        let Some(size) = edge.amount() else { return Ok(0.0) };
        self.has_edge_sizes = true;
        self.builder.checked_size(size, self.builder.number(size)?.max(0.0))
    }

    /// Any number of lists in brackets.
    fn attributes(&mut self) -> Result<Attributes<'s>, Diagnostic> {
        let mut attributes = Attributes::default();
        while self.accept("[")? {
            while !self.accept("]")? {
                let key = self.name()?;
                if self.accept("=")? {
                    let is_html = self.token.kind == Kind::Html;
                    attributes.set(key, self.name()?, is_html);
                }
                let _ = self.accept(",")? || self.accept(";")?;
            }
        }
        Ok(attributes)
    }
}
