//! Removing repairs until none is left. The paper asks a parser; this asks any [`Detector`].

use std::ops::Range;

use yodomi_model::{Detector, Input};
use yodomi_transcript::{Kind, Lang, Token, Utterance};

use super::draft::Draft;
use crate::speech::Span;

pub(super) fn remove(draft: &mut Draft<'_>, detector: &dyn Detector, passes: usize) {
    let mut marked = vec![false; draft.words.len()];
    draft.spans.iter().for_each(|span| marked[span.words.clone()].fill(true));
    let mut changed = draft.pieces();
    for _ in 0..passes {
        let left = |piece: &Range<usize>| -> Vec<usize> {
            piece.clone().filter(|&at| !draft.removed[at]).collect()
        };
        let texts = changed
            .iter()
            .map(|piece| (piece.clone(), left(piece)))
            .filter(|(_, rows)| !rows.is_empty());
        let texts: Vec<_> = texts
            .map(|(piece, rows)| (written(draft, &rows, detector.lang()), piece, rows))
            .collect();
        let inputs: Vec<_> =
            texts.iter().map(|(utterance, ..)| Input { utterance, frames: None }).collect();
        if inputs.is_empty() {
            return;
        }
        changed.clear();
        for (labelling, (utterance, piece, rows)) in
            detector.detect(&inputs).into_iter().zip(&texts)
        {
            let words_of = |bytes: &Range<usize>| {
                let own = &rows[utterance.tokens_in(bytes)];
                Some(*own.first()?..own.last()? + 1)
            };
            let mut has_repair = false;
            for found in labelling.disfluencies {
                let Some(words) = words_of(&found.bytes) else { continue };
                let is_repair = matches!(found.kind, Kind::Reparandum | Kind::Fragment);
                has_repair |= is_repair;
                if is_repair || matches!(found.kind, Kind::Filler | Kind::EditingTerm) {
                    draft.removed[words.clone()].fill(true);
                }
                // A word is of one kind only, besides being in a reparandum.
                if found.kind != Kind::Reparandum {
                    if marked[words.clone()].contains(&true) {
                        continue;
                    }
                    marked[words.clone()].fill(true);
                }
                draft.spans.push(Span {
                    words,
                    repair: found.repair.as_ref().and_then(words_of),
                    found,
                });
            }
            changed.extend(has_repair.then(|| piece.clone()));
        }
    }
}

/// Some of the words as a punctuated text.
fn written(draft: &Draft<'_>, rows: &[usize], lang: Lang) -> Utterance {
    let mut utterance = Utterance { lang: Some(lang), ..Utterance::default() };
    for &row in rows {
        let (word, text) = (&draft.words[row], &mut utterance.text);
        if !text.is_empty() && lang != Lang::Ja {
            text.push(' ');
        }
        utterance
            .tokens
            .push(Token { bytes: text.len()..text.len() + word.form.len(), time: word.time });
        text.extend([&word.form, draft.marks[row].text()]);
    }
    utterance
}

#[cfg(test)]
mod tests {
    use yodomi_model::Labelling;
    use yodomi_transcript::{Disfluency, bracket};

    use super::*;
    use crate::hassan::{Hassan, Pipeline, Step};
    use crate::{Corpus, Lexicon};

    /// Finds only the first exact repeat of one or two words.
    struct FirstRepeat;

    impl Detector for FirstRepeat {
        fn lang(&self) -> Lang {
            Lang::En
        }

        fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling> {
            let label = |Input { utterance, .. }: &Input<'_>| {
                let words: Vec<&str> = utterance.text.split(' ').collect();
                let runs = (1..=2).flat_map(|n| (n..=words.len()).map(move |end| end - n..end));
                let repeats = runs.filter(|run| words[run.end..].starts_with(&words[run.clone()]));
                let spans = repeats
                    .take(1)
                    .map(|run| Disfluency::new(Kind::Reparandum, utterance.bytes_of(&run)));
                Labelling { disfluencies: spans.collect(), ..Labelling::default() }
            };
            inputs.iter().map(label).collect()
        }
    }

    #[test]
    fn a_repair_that_hid_another_is_found_in_the_next_pass() {
        for (passes, expected) in
            [(1, "we [ had + ] had we had tea"), (8, "[ we [ had + ] had + ] we had tea")]
        {
            let lexicon = Lexicon::train(&Default::default(), &Corpus::new(Lang::En), "").unwrap();
            let pipeline =
                Pipeline { lexicon, phrases: None, steps: vec![(Step::Complex { passes }, None)] };
            let hassan = Hassan { pipeline, repairs: Some(Box::new(FirstRepeat)) };
            let mut utterance = Utterance::new("", "we had had we had tea", Some(Lang::En));
            utterance.disfluencies = hassan
                .detect(&[Input { utterance: &utterance, frames: None }])
                .remove(0)
                .disfluencies;
            utterance.sort_disfluencies();
            assert_eq!(bracket::format(&utterance), expected);
        }
    }
}
