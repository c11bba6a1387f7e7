//! Writes overrides into a scenario's text, and leaves its comments and layout as they are.
//!
//! The overrides are applied to the parsed values, as for any run. The text then follows those
//! values, so no rule about what an override means is repeated here.

mod layout;
#[cfg(test)]
mod tests;

use std::ops::Range;

use toml::de::{DeTable, DeValue};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, TomlError, Value};

use super::{Document, Node};
use crate::{Diagnostic, NoFiles, Source};

/// The text that means what `source` means with `overrides`.
pub fn edit(source: &Source, overrides: &[String]) -> Result<String, Diagnostic> {
    let before = Document::new(source, &[], &NoFiles)?;
    let after = Document::new(source, overrides, &NoFiles)?;
    let follow = || {
        let mut text: DocumentMut = source.text().parse()?;
        follow(text.as_item_mut(), &before.root, &after.root, Nesting::Top)?;
        Ok(text.to_string())
    };
    let text = follow().map_err(|error: TomlError| Diagnostic::new(error.message()))?;
    let has_crlf = source.text().contains("\r\n");
    Ok(if has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text })
}

/// The path of the key or value that has these bytes of `source`, as a fault in it does.
pub fn path_at(source: &Source, span: Range<usize>) -> Option<Vec<String>> {
    fn search(node: &Node, span: &Range<usize>) -> Option<Vec<String>> {
        let below = |name: String, rest: Vec<String>| [vec![name], rest].concat();
        let deeper = match node.get_ref() {
            DeValue::Table(table) => table.iter().find_map(|(key, value)| {
                let rest = search(value, span).or((key.span() == *span).then(Vec::new))?;
                Some(below(key.get_ref().to_string(), rest))
            }),
            DeValue::Array(list) => (list.iter().enumerate()).find_map(|(position, item)| {
                Some(below(position.to_string(), search(item, span)?))
            }),
            _ => None,
        };
        deeper.or((node.span() == *span).then(Vec::new))
    }
    search(&Document::new(source, &[], &NoFiles).ok()?.root, &span)
}

/// Where a table is, which decides how a new key in it is written.
#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    Top,
    UnderHeader,
    Inline,
}

/// Changes `item`, which holds `old`, to hold `new`. Only an override changes a node's span.
fn follow(item: &mut Item, old: &Node, new: &Node, nesting: Nesting) -> Result<(), TomlError> {
    let is_replaced = old.span() != new.span();
    match (&mut *item, old.get_ref(), new.get_ref()) {
        (Item::Value(value), ..) if is_replaced => {
            let decor = value.decor().clone();
            *value = inline(new)?;
            *value.decor_mut() = decor;
        }
        (Item::Value(Value::InlineTable(table)), DeValue::Table(old), DeValue::Table(new)) => {
            let has_other_keys = !old.keys().eq(new.keys());
            follow_table(table, old, new, Nesting::Inline)?;
            if has_other_keys {
                layout::tidy_inline(table);
            }
        }
        (Item::Table(table), DeValue::Table(old), DeValue::Table(new)) => {
            follow_table(table, old, new, nesting)?;
            // Without a header of its own, an empty table would be gone.
            if new.is_empty() {
                table.set_dotted(false);
                table.set_implicit(false);
            }
        }
        (Item::Value(Value::Array(list)), DeValue::Array(old), DeValue::Array(new)) => {
            follow_list(list, old, new)?;
        }
        (Item::ArrayOfTables(list), DeValue::Array(old), DeValue::Array(entries))
            if are_tables(entries) =>
        {
            follow_list(list, old, entries)?;
        }
        (Item::Value(_), ..) => {}
        _ => *item = Item::Value(inline(new)?),
    }
    Ok(())
}

fn follow_table(
    table: &mut dyn TableLike,
    old: &DeTable,
    new: &DeTable,
    nesting: Nesting,
) -> Result<(), TomlError> {
    for name in old.keys().filter(|name| !new.contains_key(*name)) {
        if nesting == Nesting::Inline || !layout::comment_out(table, name.get_ref()) {
            table.remove(name.get_ref());
        }
    }
    for (key, node) in new {
        let name = key.get_ref();
        let (Some((mut key, item)), Some(old)) = (table.get_key_value_mut(name), old.get(key))
        else {
            table.insert(name, written(node, nesting)?);
            continue;
        };
        let was_value = item.is_value();
        follow(item, old, node, Nesting::UnderHeader)?;
        if item.is_value() != was_value {
            key.fmt();
        }
    }
    Ok(())
}

/// A list in [square brackets], or one of [[tables]].
trait List {
    fn follow(&mut self, position: usize, old: &Node, new: &Node) -> Result<(), TomlError>;
    fn remove(&mut self, position: usize);
    fn push(&mut self, new: &Node) -> Result<(), TomlError>;
}

/// Overrides replace entries, remove them, and add to the end.
fn follow_list(list: &mut dyn List, old: &[Node], new: &[Node]) -> Result<(), TomlError> {
    let mut position = 0;
    for old in old {
        match new.get(position) {
            // What an override wrote has an empty span.
            Some(new) if new.span() == old.span() || new.span().is_empty() => {
                list.follow(position, old, new)?;
                position += 1;
            }
            _ => list.remove(position),
        }
    }
    new[position..].iter().try_for_each(|new| list.push(new))
}

impl List for Array {
    fn follow(&mut self, position: usize, old: &Node, new: &Node) -> Result<(), TomlError> {
        let Some(value) = self.get_mut(position) else { return Ok(()) };
        let mut item = Item::Value(std::mem::replace(value, false.into()));
        follow(&mut item, old, new, Nesting::Inline)?;
        item.into_value().into_iter().for_each(|changed| *value = changed);
        Ok(())
    }

    fn remove(&mut self, position: usize) {
        layout::remove_entry(self, position);
    }

    fn push(&mut self, new: &Node) -> Result<(), TomlError> {
        inline(new).map(|value| layout::push_entry(self, value))
    }
}

impl List for ArrayOfTables {
    fn follow(&mut self, position: usize, old: &Node, new: &Node) -> Result<(), TomlError> {
        let Some(table) = self.get_mut(position) else { return Ok(()) };
        let mut item = Item::Table(std::mem::take(table));
        follow(&mut item, old, new, Nesting::UnderHeader)?;
        item.into_table().into_iter().for_each(|changed| *table = changed);
        Ok(())
    }

    fn remove(&mut self, position: usize) {
        Self::remove(self, position);
    }

    fn push(&mut self, new: &Node) -> Result<(), TomlError> {
        section(new).map(|table| Self::push(self, table))
    }
}

fn are_tables(list: &[Node]) -> bool {
    !list.is_empty() && list.iter().all(|entry| entry.get_ref().is_table())
}

/// The value of a new key, in the style of the presets.
fn written(node: &Node, nesting: Nesting) -> Result<Item, TomlError> {
    Ok(match (node.get_ref(), nesting) {
        (DeValue::Table(_), Nesting::Top) => Item::Table(section(node)?),
        (DeValue::Array(list), Nesting::UnderHeader) if are_tables(list) => {
            Item::ArrayOfTables(list.iter().map(section).collect::<Result<_, _>>()?)
        }
        _ => Item::Value(inline(node)?),
    })
}

fn section(node: &Node) -> Result<Table, TomlError> {
    let mut table = Table::new();
    for (key, value) in node.get_ref().as_table().into_iter().flatten() {
        table.insert(key.get_ref(), written(value, Nesting::UnderHeader)?);
    }
    table.set_implicit(!table.is_empty());
    Ok(table)
}

fn inline(node: &Node) -> Result<Value, TomlError> {
    Ok(match node.get_ref() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        // Parsed from its digits, a number keeps its form: 1e6 stays 1e6.
        DeValue::Integer(number) => number.to_string().parse()?,
        DeValue::Float(number) => number.to_string().parse()?,
        DeValue::Datetime(time) => time.to_string().parse()?,
        DeValue::Array(list) => Value::Array(list.iter().map(inline).collect::<Result<_, _>>()?),
        DeValue::Table(table) => {
            let mut pairs = toml_edit::InlineTable::new();
            for (key, value) in table {
                pairs.insert(key.get_ref().as_ref(), inline(value)?);
            }
            pairs.into()
        }
    })
}
