//! Finding the paragraphs of plain text that are wrapped: lines of like width that break inside
//! sentences. In doubt, a line is an utterance of its own.

use std::ops::RangeInclusive;

use unicode_width::UnicodeWidthStr;
use yodomi_transcript::{Lang, is_common_english};

use super::prefix::Line;
use crate::hyphen::is_broken_word;

/// The widths, in columns, that text is wrapped to.
const WIDTHS: RangeInclusive<usize> = 20..=160;
/// From this width on, a line is too long to be a greeting or a heading.
const WIDE: usize = 30;
/// Without capitals or stops to go by, it takes this many lines of this width to tell.
const FEWEST_BARE_LINES: usize = 5;
const NARROWEST_BARE_LINE: usize = 60;

/// What the words on both sides say of a line break.
#[derive(Clone, Copy, PartialEq)]
enum Break {
    /// A sentence ends there.
    AfterSentence,
    /// A sentence begins although none has ended, as after a greeting.
    BeforeSentence,
    /// A name, a number or Japanese follows, which may or may not begin a sentence.
    Unclear,
    InSentence,
    InWord,
}

/// All the lines, in runs that are read together.
pub(super) fn paragraphs<'a, 'b>(lines: &'a [Line<'b>]) -> impl Iterator<Item = &'a [Line<'b>]> {
    let is_blank = |line: &Line| line.text.trim().is_empty();
    let is_heading = |line: &Line| line.whole.starts_with('#');
    let blocks =
        lines.chunk_by(move |a, b| !(is_blank(a) || is_heading(a) || is_blank(b) || b.opens));
    blocks.flat_map(divide)
}

/// Divides lines that have no blank line, label or list mark between them.
fn divide<'a, 'b>(block: &'a [Line<'b>]) -> Vec<&'a [Line<'b>]> {
    if block.len() == 1 {
        return vec![block];
    }
    // A long link cannot be wrapped, so it says nothing about the width.
    let is_link = |line: &&Line| line.text.contains("://");
    let width = block.iter().filter(|line| !is_link(line)).map(columns).max().unwrap_or(0);
    let is_full = |line: &Line, next: &Line| 4 * needed_columns(line, next) >= 3 * width;
    let inside = || block.array_windows().filter(|[a, b]| kind(a, b) == Break::InSentence);
    let is_even = WIDTHS.contains(&width)
        && 10 * inside().filter(|[a, b]| !is_full(a, b)).count() <= inside().count();
    let runs = block.chunk_by(|line, next| match kind(line, next) {
        Break::BeforeSentence => false,
        Break::InWord => true,
        _ => is_even && is_full(line, next),
    });
    runs.flat_map(|run| run.chunks(if is_wrapped(run, width) { run.len() } else { 1 })).collect()
}

/// Whether some break in a run of full lines shows that they are one paragraph.
fn is_wrapped(run: &[Line], width: usize) -> bool {
    let has = |wanted| run.array_windows().any(|[line, next]| kind(line, next) == wanted);
    let is_finished = ends_sentence(run[run.len() - 1].text);
    let has_stop = is_finished || run.iter().any(|line| line.text.contains(". "));
    let has_capital = first_word(run[0].text).starts_with(char::is_uppercase);
    let is_packed = || run.array_windows().all(|[line, next]| needed_columns(line, next) > width);
    if has(Break::InSentence) || has(Break::InWord) {
        is_finished
            || has_stop && has_capital
            || run.len() >= FEWEST_BARE_LINES && width >= NARROWEST_BARE_LINE && is_packed()
    } else {
        has(Break::Unclear) && is_finished && width >= WIDE
    }
}

fn kind(line: &Line, next: &Line) -> Break {
    let (text, word) = (line.text.trim_end(), first_word(next.text));
    let is_lower = word.starts_with(char::is_lowercase);
    if ends_sentence(text) {
        Break::AfterSentence
    } else if is_lower && !is_common_english(word) && is_broken_word(text, next.text.trim_start()) {
        Break::InWord
    } else if is_lower {
        Break::InSentence
    } else if word != "I" && is_common_english(word) && next.text.trim_start().starts_with(word) {
        Break::BeforeSentence
    } else {
        Break::Unclear
    }
}

fn ends_sentence(text: &str) -> bool {
    let closings = ['"', '\'', '”', '’', ')', '*', '」', '）'];
    text.trim_end().trim_end_matches(closings).ends_with(['.', '?', '!', '…', '。', '？', '！'])
}

/// The first run of letters and digits.
fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default()
}

fn columns(line: &Line) -> usize {
    let text = line.whole.trim_end();
    if text.is_ascii() { text.len() } else { text.width() }
}

/// The width that `line` would have with the first word of `next`.
fn needed_columns(line: &Line, next: &Line) -> usize {
    let word = next.text.split_whitespace().next().unwrap_or_default();
    // Japanese breaks between any two characters.
    let is_japanese = word.contains(|c| Lang::Ja.has_character(c));
    columns(line) + if is_japanese { 2 } else { 1 + word.width() }
}
