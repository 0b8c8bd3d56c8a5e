//! CSV and TSV. Only the column of speech is text.

mod detect;
mod header;
mod rows;
mod sample;
mod shape;

pub(crate) use detect::format_of;
pub(crate) use shape::Shape;

use super::words::{Word, push_grouped};
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Excerpt, Reading};
use crate::limits;
use crate::source::{fault_at, interval, line_number, range_in};

pub(super) fn read(source: &str, chosen: &[String]) -> Result<Reading, Fault> {
    let mut shape = Shape::of(source, chosen)?;
    let dialect = shape.dialect;
    if dialect.may_lack_quoting() && shape.body(source).flatten().any(|it| dialect.is_misquoted(it))
    {
        shape.dialect.has_quoting = false;
    }
    let (mut reading, mut words) = (Reading::default(), Vec::new());
    let mut unread_time = None;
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
        let is_unread = |&column: &Option<usize>| shape.seconds(&row, column).is_none();
        let times = [shape.start, shape.end, shape.duration].into_iter();
        unread_time =
            unread_time.or_else(|| times.filter(is_unread).find_map(|it| shape.cell(&row, it)));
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
    if let Some(cell) = unread_time {
        let line = line_number(source, range_in(source, cell).start);
        log::warn!(
            "line {line} of the table: \"{cell:.60}\" is not a time, so rows like it have none"
        );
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
