//! CSV and TSV. Only the column of speech is text.

mod header;
mod rows;
mod sample;
mod shape;

pub(crate) use shape::Shape;

use super::words::{Word, push_grouped};
use crate::Format;
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Excerpt, Reading};
use crate::limits;
use crate::source::{fault_at, interval, range_in};
use sample::Sample;

/// The format of `text`, if it is plainly a table or is known to be one.
pub(crate) fn format_of(text: &str, is_known: bool) -> Option<Format> {
    let sample = Sample::of(text, &[]);
    let format = if sample.dialect.delimiter == b'\t' { Format::Tsv } else { Format::Csv };
    (is_known || sample.is_plainly_table()).then_some(format)
}

pub(super) fn read(source: &str, chosen: &[String]) -> Result<Reading, Fault> {
    let mut shape = Shape::of(source, chosen)?;
    let dialect = shape.dialect;
    if dialect.may_lack_quoting() && shape.body(source).flatten().any(|it| dialect.is_misquoted(it))
    {
        shape.dialect.has_quoting = false;
    }
    let (mut reading, mut words) = (Reading::default(), Vec::new());
    for row in shape.body(source) {
        check(source, &shape, &row)?;
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let start = shape.seconds(&row, shape.start);
        let end = shape
            .seconds(&row, shape.end)
            .or_else(|| Some(start? + shape.seconds(&row, shape.duration)?));
        let time = start.zip(end).map(|(start, end)| interval(start, end));
        let [speaker, recording] =
            [shape.speaker, shape.recording].map(|it| shape.cell(&row, it).map(limits::name));
        for &cell in shape.texts.iter().filter_map(|&column| row.get(column)) {
            reading.layout.cells.push(range_in(source, cell));
            let (raw, escape) = shape.dialect.content(cell);
            if shape.has_words {
                words.push(Word { raw, time, speaker, recording, is_attached: false });
                continue;
            }
            let number = reading.utterances.len();
            let utterance = reading.push(Excerpt::of(source, raw, escape));
            utterance.speaker = speaker.map(|name| Escape::Quoted.decode(name));
            utterance.recording = recording.map(|name| Escape::Quoted.decode(name));
            utterance.time = time;
            // Without times, nothing says that one row goes on from another.
            utterance.paragraph = (time.is_none() || shape.texts.len() > 1).then_some(number);
            reading.layout.is_running |= time.is_some();
        }
    }
    words.retain(|word| !word.raw.is_empty());
    push_grouped(&mut reading, source, &words, Escape::Quoted);
    reading.layout.is_running |= shape.has_words;
    reading.layout.table = Some(shape);
    Ok(reading)
}

/// Fails where it is unclear which part of `row` is which column.
fn check(source: &str, shape: &Shape, row: &[&str]) -> Result<(), Fault> {
    if let Some(cell) = row.iter().find(|cell| shape.dialect.is_misquoted(cell)) {
        let cause =
            "a cell begins with a quote, and does not end with one or has a single one inside";
        return Err(fault_at(source, cell, cause));
    }
    match row.iter().skip(shape.width).find(|cell| !cell.trim().is_empty()) {
        Some(extra) => {
            let (count, width, delimiter) =
                (row.len(), shape.width, char::from(shape.dialect.delimiter));
            let cause = format!(
                "this row has {count} cells, and the table {width} columns; \
                 a cell that holds {delimiter:?} needs quotes around it"
            );
            Err(fault_at(source, extra, cause))
        }
        None => Ok(()),
    }
}
