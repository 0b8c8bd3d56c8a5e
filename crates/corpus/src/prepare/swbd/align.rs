//! Carrying tags and times over from other copies of the same words.

use std::path::Path;

use similar::{Algorithm, DiffOp, capture_diff_slices};
use yodomi_transcript::Interval;

use super::preset::split_clitic;
use crate::files::{numbered_lines, read_text};
use crate::prepare::Files;
use crate::prepare::draft::{Word, bare, seconds};
use crate::{Error, Result};

/// For each of our words, the run of theirs that stands in its place; empty if there is none.
/// Also returns how many words are the same on both sides.
fn counterparts(ours: &[&str], theirs: &[&str]) -> (Vec<std::ops::Range<usize>>, usize) {
    let (mut runs, mut same) = (vec![0..0; ours.len()], 0);
    for operation in capture_diff_slices(Algorithm::Myers, ours, theirs) {
        let (old, new) = (operation.old_range(), operation.new_range());
        if matches!(operation, DiffOp::Equal { .. }) {
            same += old.len();
        }
        if old.len() == new.len() {
            old.zip(new).for_each(|(our, their)| runs[our] = their..their + 1);
        } else if old.len() == 1 && theirs[new.clone()].concat() == ours[old.start] {
            runs[old.start] = new;
        }
    }
    (runs, same)
}

pub(super) fn add_tags(words: &mut [Word], tagged: &[(String, String)]) {
    let bare: Vec<_> = words.iter().map(Word::bare).collect();
    let pieces: Vec<_> = bare.iter().flat_map(|word| split_clitic(word)).collect();
    let theirs: Vec<_> = tagged.iter().map(|(word, _)| word.as_str()).collect();
    let mut tags = counterparts(&pieces, &theirs)
        .0
        .into_iter()
        .map(|run| tagged[run].iter().map(|(_, tag)| tag.as_str()).collect::<Vec<_>>().join("+"));
    for (word, bare) in words.iter_mut().zip(&bare) {
        word.pos = tags.by_ref().take(split_clitic(bare).count()).collect();
        if word.pos.iter().any(String::is_empty) {
            word.pos.clear();
        }
    }
}

/// Times a caller's words, and returns the channel that holds them. In some conversations that is
/// the other letter's, because the Treebank has the speakers the other way round.
pub(super) fn add_times(
    words: &mut [Word],
    files: &Files,
    conversation: u32,
    caller: char,
) -> Result<Option<usize>> {
    let bare: Vec<_> = words.iter().map(Word::bare).collect();
    let ours: Vec<_> = bare.iter().map(String::as_str).collect();
    for side in if caller == 'A' { ['A', 'B'] } else { ['B', 'A'] } {
        let Some(path) = files.get(&format!("sw{conversation}{side}-ms98-a-penn.text")) else {
            continue;
        };
        let timed = read_alignment(path)?;
        let theirs: Vec<_> = timed.iter().map(|word| word.text.as_str()).collect();
        let (runs, same) = counterparts(&ours, &theirs);
        if same * 2 <= ours.len() {
            continue;
        }
        for (word, run) in words.iter_mut().zip(runs).filter(|(_, run)| !run.is_empty()) {
            let (first, last) = (&timed[run.start], &timed[run.end - 1]);
            word.time = first.time.zip(last.time).map(|(a, b)| Interval { end: b.end, ..a });
            word.intended = last.intended.clone().filter(|_| word.is_fragment());
        }
        return Ok(Some(usize::from(side == 'B')));
    }
    Ok(None)
}

/// Reads the Treebank's words from lines of utterance, turn, start, end, an optional difference
/// such as `<SUB>`, the Treebank's word, and the corrected word.
fn read_alignment(path: &Path) -> Result<Vec<Word>> {
    let mut words = Vec::new();
    for (line, text) in numbered_lines(&read_text(path)?) {
        let fields: Vec<_> = text.split_whitespace().collect();
        let [_, _, start, end, .., treebank, corrected] = fields[..] else {
            return Err(Error::line(path, line, "expected an ID, a turn, two times and two words"));
        };
        if treebank.starts_with('[') || !treebank.contains(char::is_alphanumeric) {
            continue;
        }
        let time = seconds(start).zip(seconds(end)).map(|(start, end)| Interval { start, end });
        let intended = (corrected.strip_suffix("]-").filter(|word| !word.starts_with(['[', '-'])))
            .map(|word| word.replace('[', "").to_lowercase());
        words.push(Word { time, intended, ..Word::new(bare(treebank)) });
    }
    Ok(words)
}
