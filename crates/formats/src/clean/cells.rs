//! Keeping each cleaned cell of a table one cell, and text.

use crate::read::table::Shape;

/// What a spreadsheet takes for the start of a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// How to write the cell that was `old` and has become `new`.
pub(super) fn mend(shape: &Shape, old: &str, new: String) -> String {
    let dialect = shape.dialect;
    let was_quoted = dialect.quoted(old).is_some();
    let (before, inside) = new.split_at(usize::from(was_quoted));
    let is_new_formula = inside.trim_start().starts_with(FORMULA_STARTS)
        && !dialect.content(old).0.starts_with(FORMULA_STARTS);
    let new = if is_new_formula { format!("{before}'{inside}") } else { new };
    // An empty line would be no row.
    let needs_quotes = new.contains(char::from(dialect.delimiter))
        || new.starts_with('"')
        || new.is_empty() && shape.width == 1;
    match needs_quotes && dialect.has_quoting && !was_quoted {
        true => format!("\"{}\"", new.replace('"', "\"\"")),
        false => new,
    }
}
