//! Telling a table from prose, when its file's name does not.

use super::header::count_known;
use super::sample::Sample;
use crate::Format;
use crate::source::number;

/// The format of `text`, if it is plainly a table or `is_known` to be one.
pub(crate) fn format_of(text: &str, is_known: bool) -> Option<Format> {
    let sample = Sample::of(text, &[]);
    let format = if sample.dialect.delimiter == b'\t' { Format::Tsv } else { Format::Csv };
    (is_known || is_plainly_table(&sample)).then_some(format)
}

fn is_plainly_table(sample: &Sample) -> bool {
    let has_rows = sample.body().next().is_some() && sample.body().all(|row| row.len() > 1);
    let fits =
        || if sample.named_row.is_some() { has_true_header(sample) } else { is_regular(sample) };
    has_rows && sample.is_divided() && fits()
}

/// Whether the row with known names is a header, and no sentence such as "Text, call, or write".
fn has_true_header(sample: &Sample) -> bool {
    let names = sample.names();
    let known = count_known(names, &[]);
    let is_spaced = names.iter().any(|name| name.starts_with(' '));
    known == names.len() || !is_spaced && (known > 1 || sample.is_even())
}

/// Whether rows without known names are more alike than lines of prose ever are.
fn is_regular(sample: &Sample) -> bool {
    let is_number =
        |row: &Vec<&str>, at: usize| row.get(at).and_then(|cell| number(cell)).is_some();
    let has_numbers = (0..sample.width()).any(|at| sample.body().all(|row| is_number(row, at)));
    let has_words = sample.body().flatten().any(|cell| cell.contains(char::is_alphabetic));
    let (has_several_rows, is_wide) = (sample.body().count() > 1, sample.width() > 2);
    let is_evident = match sample.dialect.delimiter {
        b'\t' => has_several_rows && (is_wide || has_numbers) || is_wide && has_numbers,
        b'|' => has_several_rows,
        _ => has_several_rows && has_numbers,
    };
    let is_prose = |row: &Vec<&str>| match sample.dialect.delimiter {
        // A tab also indents a line, or follows a label or a list mark.
        b'\t' => row[0].trim().is_empty() || row[0].ends_with([':', '.', ')', ']', '-', '*', '•']),
        _ => row.iter().any(|cell| cell.starts_with(' ') || ends_thousands(cell)),
    };
    is_evident && has_words && sample.is_even() && !sample.body().any(is_prose)
}

/// Whether a cell is like the "000 people" of "1,000 people".
fn ends_thousands(cell: &str) -> bool {
    cell.split_once(' ').is_some_and(|(digits, _)| digits.len() == 3 && number(digits).is_some())
}
