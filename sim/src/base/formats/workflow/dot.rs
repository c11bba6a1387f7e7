//! Graphviz DOT. A node's `size` is its work and an edge's `size` its bytes; `weight` does too.

use super::dot_tokens::{self, Kind, Token};
use super::{Builder, Workflow};
use crate::{Diagnostic, Source};

/// How deep subgraphs may nest.
const MAX_DEPTH: usize = 64;

/// The sizes that `node [...]` and `edge [...]` have set.
#[derive(Clone, Copy, Default)]
struct Defaults<'s> {
    node: Option<&'s str>,
    edge: Option<&'s str>,
}

struct Parser<'s> {
    source: &'s Source,
    rest: &'s str,
    token: Token<'s>,
    builder: Builder<'s>,
    /// By task: its id and its default size, until it gets a size of its own.
    fallbacks: Vec<Option<(&'s str, &'s str)>>,
    /// Every mention of a task in the subgraphs that are open.
    mentions: Vec<u32>,
}

pub(super) fn read<'s>(source: &'s Source, mut text: &'s str) -> Result<Workflow, Diagnostic> {
    let token = dot_tokens::next(source, &mut text)?;
    let builder = Builder::new(source);
    let mut parser =
        Parser { source, rest: text, token, builder, fallbacks: vec![], mentions: vec![] };
    parser.accept("strict")?;
    parser.expect("digraph")?;
    parser.block(Defaults::default(), 0)?;
    if parser.token.kind != Kind::End {
        return Err(parser.unexpected("the end of the file"));
    }
    let Parser { mut builder, fallbacks, .. } = parser;
    for (task, fallback) in (0..).zip(fallbacks) {
        if let Some((id, size)) = fallback {
            builder.set_work(task, id, builder.number(size)?)?;
        }
    }
    Ok(Workflow { is_in_flops: true, ..builder.finish()? })
}

impl<'s> Parser<'s> {
    fn advance(&mut self) -> Result<&'s str, Diagnostic> {
        let next = dot_tokens::next(self.source, &mut self.rest)?;
        Ok(std::mem::replace(&mut self.token, next).text)
    }

    fn accept(&mut self, text: &str) -> Result<bool, Diagnostic> {
        if self.token.is(text) { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.accept(text)? { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn name(&mut self) -> Result<&'s str, Diagnostic> {
        match self.token.kind {
            Kind::Word | Kind::Quoted => self.advance(),
            Kind::Mark | Kind::End => Err(self.unexpected("a name")),
        }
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

    /// An optional name, then statements in braces.
    fn block(&mut self, mut defaults: Defaults<'s>, depth: usize) -> Result<(), Diagnostic> {
        if depth > MAX_DEPTH {
            let message = format!("subgraphs nest more than {MAX_DEPTH} deep");
            return Err(self.source.error_in(self.token.text, message).help("flatten them"));
        }
        if !self.token.is("{") {
            self.name()?;
        }
        self.expect("{")?;
        while !self.accept("}")? {
            if self.accept("node")? {
                defaults.node = self.size()?.or(defaults.node);
            } else if self.accept("edge")? {
                defaults.edge = self.size()?.or(defaults.edge);
            } else if self.accept("graph")? {
                self.size()?;
            } else if !self.accept(";")? {
                self.statement(defaults, depth)?;
            }
        }
        Ok(())
    }

    /// A setting, some nodes, or a chain of edges.
    fn statement(&mut self, defaults: Defaults<'s>, depth: usize) -> Result<(), Diagnostic> {
        if dot_tokens::next(self.source, &mut { self.rest })?.is("=") {
            self.name()?;
            self.advance()?;
            return self.name().map(drop);
        }
        let mut named = Vec::new();
        let mut ends = vec![self.operand(defaults, depth, &mut named)?];
        while self.accept("->")? {
            ends.push(self.operand(defaults, depth, &mut named)?);
        }
        if self.token.is("--") {
            return Err(self.unexpected("`->`"));
        }
        let size = self.size()?;
        if let ([_], Some(size)) = (&ends[..], size) {
            for (task, id) in named {
                self.fallbacks[task as usize] = None;
                self.builder.set_work(task, id, self.builder.number(size)?)?;
            }
        }
        for pair in ends.windows(2) {
            let bytes = match size.or(defaults.edge) {
                Some(size) => self.builder.checked_size(size, self.builder.number(size)?)?,
                None => 0.0,
            };
            for &from in &pair[0] {
                pair[1].iter().try_for_each(|&to| self.builder.add_edge(from, to, bytes))?;
            }
        }
        Ok(())
    }

    /// The tasks of a subgraph, or of a list of nodes, which also go to `named`.
    fn operand(
        &mut self,
        defaults: Defaults<'s>,
        depth: usize,
        named: &mut Vec<(u32, &'s str)>,
    ) -> Result<Vec<u32>, Diagnostic> {
        let first = self.mentions.len();
        if self.accept("subgraph")? || self.token.is("{") {
            self.block(defaults, depth + 1)?;
        } else {
            loop {
                let id = self.name()?;
                let task = match self.builder.find(id) {
                    Some(task) => task,
                    None => {
                        self.fallbacks.push(defaults.node.map(|size| (id, size)));
                        self.builder.add_task(id)?
                    }
                };
                self.mentions.push(task);
                named.push((task, id));
                // Ports only say where a drawn edge ends.
                while self.accept(":")? {
                    self.name()?;
                }
                if !self.accept(",")? {
                    break;
                }
            }
        }
        let mut tasks = self.mentions[first..].to_vec();
        tasks.sort_unstable();
        tasks.dedup();
        Ok(tasks)
    }

    /// Reads any lists of attributes, and gives the size among them.
    fn size(&mut self) -> Result<Option<&'s str>, Diagnostic> {
        let (mut size, mut weight) = (None, None);
        while self.accept("[")? {
            while !self.accept("]")? {
                let key = self.name()?;
                let value = if self.accept("=")? { Some(self.name()?) } else { None };
                while self.accept("+")? {
                    self.name()?;
                }
                if key.eq_ignore_ascii_case("size") {
                    size = value;
                } else if key.eq_ignore_ascii_case("weight") {
                    weight = value;
                }
                let _ = self.accept(",")? || self.accept(";")?;
            }
        }
        Ok(size.or(weight))
    }
}
