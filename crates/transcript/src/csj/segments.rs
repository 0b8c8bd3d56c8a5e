//! The segments of TRN and SDB files.

use std::ops::Range;

use super::CsjError;
use crate::Interval;

const SDB_SEGMENT_COLUMN: usize = 3;
const SDB_TAGGED_COLUMN: usize = 5;

/// One speaker's speech between two pauses.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    /// Its serial number.
    pub number: u32,
    /// `L` or `R`.
    pub channel: char,
    /// When it was said.
    pub time: Interval,
    /// Where the parts of its tagged orthography stand in the file.
    pub parts: Vec<Range<usize>>,
}

/// The segments of a TRN file of either form.
///
/// # Errors
/// When a segment's heading is malformed, or text comes before the first.
pub fn trn_segments(source: &str) -> Result<Vec<Segment>, CsjError> {
    let mut segments: Vec<Segment> = Vec::new();
    for line in lines(source).map(str::trim).filter(|line| !line.starts_with('%')) {
        let mut text = line;
        // Digits in the spoken text are full width.
        if line.starts_with(|c: char| c.is_ascii_digit()) {
            let (segment, rest) = heading(source, line)?;
            segments.push(segment);
            text = rest;
        }
        let segment = segments.last_mut().ok_or_else(|| {
            CsjError::at(source, range_in(source, line).start, "text before the first segment")
        })?;
        let orthography = text.split('&').next().unwrap_or(text).trim();
        segment.parts.push(range_in(source, orthography));
    }
    Ok(segments)
}

/// The segments of an SDB file, which has a row for each word.
///
/// # Errors
/// When a row is too short, or its segment's heading is malformed.
pub fn sdb_segments(source: &str) -> Result<Vec<Segment>, CsjError> {
    let mut segments: Vec<Segment> = Vec::new();
    for line in lines(source) {
        let column = |index| {
            line.split('\t').nth(index).map(str::trim).ok_or_else(|| {
                let cause = "an SDB row needs at least six columns, with tabs between";
                CsjError::at(source, range_in(source, line).start, cause)
            })
        };
        let (mut segment, _) = heading(source, column(SDB_SEGMENT_COLUMN)?)?;
        let word = range_in(source, column(SDB_TAGGED_COLUMN)?.trim_end_matches('・'));
        // The two sides of a dialogue may alternate.
        match segments.iter_mut().rev().take(2).find(|last| last.channel == segment.channel) {
            Some(last) if last.number == segment.number => last.parts.push(word),
            _ => {
                segment.parts.push(word);
                segments.push(segment);
            }
        }
    }
    Ok(segments)
}

/// Reads `0001 00000.412-00002.950 L:`, and returns what follows it too.
fn heading<'a>(source: &str, text: &'a str) -> Result<(Segment, &'a str), CsjError> {
    let read = || {
        let (head, rest) = text.split_once(':')?;
        let mut fields = head.split_whitespace();
        let number = fields.next()?.parse().ok()?;
        let (start, end) = fields.next()?.split_once('-')?;
        let seconds = |field: &str| field.parse().ok().filter(|time| (0.0..1e6).contains(time));
        let time = Interval { start: seconds(start)?, end: seconds(end)? };
        let channel = fields.next()?.parse::<char>().ok()?.to_ascii_uppercase();
        let is_valid = matches!(channel, 'L' | 'R') && time.start <= time.end;
        is_valid.then_some((Segment { number, channel, time, parts: Vec::new() }, rest))
    };
    read().ok_or_else(|| {
        let cause = "expected a segment's number, start, end and channel, as in 0001 0.4-2.9 L:";
        CsjError::at(source, range_in(source, text).start, cause)
    })
}

fn lines(source: &str) -> impl Iterator<Item = &str> {
    source.split(['\r', '\n']).filter(|line| !line.trim().is_empty())
}

fn range_in(source: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - source.as_ptr().addr();
    start..start + part.len()
}
