//! Keeps comments and spacing with what they belong to, as keys and entries come and go.

use toml_edit::{Array, InlineTable, RawString, TableLike, Value};

fn text(raw: Option<&RawString>) -> String {
    raw.and_then(RawString::as_str).unwrap_or_default().to_owned()
}

/// Turns the line of a key into a comment, if removing it would lose one. Returns whether it did.
pub(super) fn comment_out(table: &mut dyn TableLike, name: &str) -> bool {
    let Some((mut key, item)) = table.get_key_value_mut(name) else { return false };
    let Some(value) = item.as_value_mut() else { return false };
    let (above, beside) = (text(key.leaf_decor().prefix()), text(value.decor().suffix()));
    if !above.contains('#') && !beside.contains('#') {
        return false;
    }
    if value.to_string().contains('\n') {
        *value = Value::Array(Array::new()).decorated(" ", beside);
    }
    key.leaf_decor_mut().set_prefix(above + "# ");
    true
}

/// Evens out the spaces of a table that is on one line.
pub(super) fn tidy_inline(table: &mut InlineTable) {
    if !table.to_string().trim().contains('\n') {
        table.set_trailing("");
        table.fmt();
    }
    table.set_dotted(table.is_dotted() && !table.is_empty());
}

/// A comment beside an entry comes after its comma, so it is stored with what follows.
pub(super) fn remove_entry(list: &mut Array, position: usize) {
    let before = text(list.remove(position).decor().prefix());
    let join = |after: String| match (before.find('\n'), after.find('\n')) {
        (Some(end), Some(start)) => format!("{}{}", &before[..end], &after[start..]),
        (None, Some(_)) => after,
        (_, None) => before.clone(),
    };
    if let Some(next) = list.get_mut(position) {
        let prefix = join(text(next.decor().prefix()));
        next.decor_mut().set_prefix(prefix);
    } else if before.contains('\n') {
        list.set_trailing(join(text(Some(list.trailing()))));
    }
}

/// Gives the entry a line of its own if the last one has.
pub(super) fn push_entry(list: &mut Array, value: Value) {
    let trailing = text(Some(list.trailing()));
    let Some(last) = list.iter_mut().last() else { return list.push(value) };
    let (before, after) = (text(last.decor().prefix()), text(last.decor().suffix()) + &trailing);
    last.decor_mut().set_suffix("");
    let (prefix, trailing) = match (before.rfind('\n'), after.find('\n')) {
        (Some(indent), Some(end)) => {
            (format!("{}{}", &after[..end], &before[indent..]), &after[end..])
        }
        _ => (" ".to_owned(), after.as_str()),
    };
    list.push_formatted(value.decorated(prefix, ""));
    list.set_trailing(trailing);
}
