//! The rules that find where a reparandum begins, given its interruption point.

use yodomi_transcript::Kind;

use super::Evidence;
use super::cues::Cue;
use crate::sheet::Column;
use crate::speech::Span;

/// How many words back a matching word is looked for,
const WORD_REACH: usize = 6;
/// and a matching part of speech.
const POS_REACH: usize = 3;

/// A reparandum for each word that has the probability of an interruption after it. None reaches
/// back over one of the sentence `ends`, which can be empty.
pub(super) fn reparanda(
    evidence: &Evidence<'_>,
    interruptions: &[Option<f32>],
    ends: &[bool],
) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for (last, p) in interruptions.iter().enumerate().filter_map(|(last, p)| Some((last, (*p)?))) {
        let reach = (last + 1).saturating_sub(WORD_REACH);
        let earliest = (reach..last)
            .rev()
            .find(|&at| ends.get(at) == Some(&true))
            .map_or(reach, |end| end + 1);
        let mut start = onset(evidence, earliest, last);
        // Spans nest and never cross.
        for earlier in spans.iter().rev().take(WORD_REACH).map(|span| &span.words) {
            start = if earlier.contains(&start) { earlier.start } else { start };
        }
        spans.push(Span::new(Kind::Reparandum, start..last + 1, p));
    }
    spans
}

fn onset(
    Evidence { words, sheet, cues, .. }: &Evidence<'_>,
    earliest: usize,
    last: usize,
) -> usize {
    if let length @ 1.. = cues.repeats[last] {
        return last + 1 - length;
    }
    // Speakers go back to the start of a constituent, and usually begin it in the same way.
    let matching = |column, earliest: usize, ahead: usize| {
        let values = sheet.column(column);
        let wanted = values.get(cues.resumes[last] + ahead)?;
        let found = (earliest + ahead..=last)
            .rev()
            .find(|&at| values[at] == *wanted && cues.kinds[at] == Cue::None);
        found.map(|at| at - ahead)
    };
    let near = earliest.max((last + 1).saturating_sub(POS_REACH));
    (matching(Column::Word, earliest, 0))
        .or_else(|| matching(Column::Word, near, 1))
        .or_else(|| words[last].is_fragment().then_some(last))
        .or_else(|| matching(Column::Pos, near, 0))
        .unwrap_or(last)
}

#[cfg(test)]
mod tests {
    use yodomi_model::hash::checksum;

    use super::*;
    use crate::liu::cues::Cues;
    use crate::sheet::Sheet;
    use crate::speech::words_of;

    #[test]
    fn each_rule_finds_its_onset() {
        for (text, last, start) in [
            ("we saw a red uh a blue car", 3, 2),
            ("it was in the in the shed", 3, 2),
            ("then he went she went home", 2, 1),
            ("a big tr- lorry", 2, 2),
        ] {
            let (words, mut sheet) = (&words_of(text), Sheet::default());
            sheet.set(Column::Word, words.iter().map(|word| checksum(word.form.as_bytes())));
            let evidence = Evidence { words, sheet, cues: Cues::of(words), prosody: Vec::new() };
            let interruptions: Vec<_> =
                (0..words.len()).map(|at| (at == last).then_some(0.9)).collect();
            assert_eq!(
                reparanda(&evidence, &interruptions, &[]),
                [Span::new(Kind::Reparandum, start..last + 1, 0.9)],
                "{text}"
            );
        }
    }
}
