//! Finding places in a file's text. Readers pass slices of it around, and keep their offsets.

use std::ops::Range;

use yodomi_transcript::Interval;

use crate::error::Fault;

/// Where `part`, which must be a slice of `source`, stands in it.
pub(crate) fn range_in(source: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - source.as_ptr().addr();
    start..start + part.len()
}

/// A fault at `part`, a slice of `source`.
pub(crate) fn fault_at(source: &str, part: &str, cause: impl Into<String>) -> Fault {
    Fault::at(range_in(source, part).start, cause)
}

/// The lines of `text`, without their LF, CRLF or CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes());
        let (line, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = &after[line_end(after).len()..];
        Some(line)
    })
}

/// The line end that `text` starts with, or nothing.
pub(crate) fn line_end(text: &str) -> &'static str {
    ["\r\n", "\n", "\r"].into_iter().find(|end| text.starts_with(end)).unwrap_or("")
}

/// The line end that `source` uses.
pub(crate) fn newline_of(source: &str) -> &'static str {
    source.find(['\r', '\n']).map_or("\n", |at| line_end(&source[at..]))
}

/// Where `line` stands in `source`, together with its line end.
pub(crate) fn whole_line(source: &str, line: &str) -> Range<usize> {
    let range = range_in(source, line);
    range.start..range.end + line_end(&source[range.end..]).len()
}

/// The line, from 1, that holds byte `offset`.
pub(crate) fn line_number(text: &str, offset: usize) -> usize {
    lines(text).take_while(|line| range_in(text, line).start <= offset).count().max(1)
}

/// A finite number, with a decimal point or comma.
pub(crate) fn number(text: &str) -> Option<f64> {
    let parsed = text.parse().or_else(|_| text.replacen(',', ".", 1).parse());
    parsed.ok().filter(|value: &f64| value.abs() < 1e15)
}

/// The seconds in `field`, a slice of `source`.
pub(crate) fn seconds(source: &str, field: &str) -> Result<f64, Fault> {
    number(field).ok_or_else(|| fault_at(source, field, format!("\"{field}\" is not a time")))
}

/// An interval that does not run backwards, as recognisers' sometimes do.
pub(crate) fn interval(start: f64, end: f64) -> Interval {
    Interval { start, end: end.max(start) }
}

/// The seconds in `01:02:03,456` or `02:03.456`.
pub(crate) fn clock(text: &str) -> Option<f64> {
    let is_clock = (1..=2).contains(&text.matches(':').count()) && !text.contains('-');
    text.split(':')
        .try_fold(0.0, |total, part| Some(total * 60.0 + number(part)?))
        .filter(|_| is_clock)
}
