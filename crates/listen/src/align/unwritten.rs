//! Keeping Japanese words off the fillers that the transcript lacks.
//!
//! wav2vec2 spells Japanese so loosely that the letters of えーと suit a particle beside it as well
//! as the particle's own do. Whisper does write such fillers, so each of those gets a stand-in among
//! the words during the search. That only leaves a gap: its sound is judged like any other.

use std::ops::Range;

use super::{Aligner, Alignment, Hypothesis, anchors};
use crate::spelling::{self, Word};

/// Those that are no other word and no answer.
const FILLERS: [&str; 8] =
    ["えーっと", "えーと", "ええと", "えっと", "えー", "あのー", "そのー", "うーん"];
/// How many characters on each side of a filler are compared with the transcript,
const CONTEXT: usize = 3;
/// how many of them have to match,
const LEAST_MATCH: usize = 3;
/// and how many words there may be between the anchors around it.
const MOST_WORDS: usize = 40;

impl Aligner<'_> {
    /// Like [`Aligner::best`], with room for the fillers that only the hypothesis has.
    pub fn around_unwritten_fillers(self) -> Alignment {
        let mut unwritten = unwritten(self.words, self.hypothesis).into_iter().peekable();
        // For each word of the search, its index among the real ones.
        let (mut words, mut real) = (Vec::new(), Vec::new());
        for (index, word) in self.words.iter().enumerate() {
            while let Some((_, filler)) = unwritten.next_if(|&(next, _)| next <= index) {
                let sounds = spelling::sounds_of_kana(filler);
                words.push(Word { form: filler.to_owned(), sounds, ..word.clone() });
                real.push(None);
            }
            words.push(word.clone());
            real.push(Some(index));
        }
        let (Alignment { found, voices, is_timed }, _) = Aligner { words: &words, ..self }.best();
        let own = |voice: Vec<usize>| voice.into_iter().filter_map(|word| real[word]).collect();
        Alignment {
            found: (found.into_iter().zip(&real))
                .filter_map(|(found, real)| real.map(|_| found))
                .collect(),
            voices: voices.into_iter().map(own).collect(),
            is_timed,
        }
    }
}

/// The fillers of the hypothesis that `words` lack, each with the index of the word that follows.
fn unwritten(words: &[Word], hypothesis: &Hypothesis) -> Vec<(usize, &'static str)> {
    let forms: Vec<&str> = words.iter().map(|word| word.form.as_str()).collect();
    let anchors = anchors::find(&forms, hypothesis, &(0..usize::MAX));
    let heard = &hypothesis.characters;
    let before = |word: usize| forms[..word].iter().rev().flat_map(|form| form.chars().rev());
    let after = |word: usize| forms[word..].iter().flat_map(|form| form.chars());
    let place = |span: Range<usize>| {
        let next = anchors.partition_point(|anchor| anchor.heard < span.start);
        let first = next.checked_sub(1).map_or(0, |last| anchors[last].word + 1);
        let end = anchors.get(next).map_or(words.len(), |anchor| anchor.word + 1);
        let matches = |word: usize| {
            shared(before(word), heard[..span.start].iter().rev())
                + shared(after(word), heard[span.end..].iter())
        };
        let word = (first..end).take(MOST_WORDS).max_by_key(|&word| matches(word))?;
        // The transcript may have it in another spelling.
        let is_written = after(word).next() == Some(heard[span.start])
            || before(word).next().is_some_and(|last| last == 'ー' || last == heard[span.end - 1])
            || filler_at(after(word)).is_some();
        (matches(word) >= LEAST_MATCH && !is_written).then_some(word)
    };
    let mut found: Vec<_> = (0..heard.len())
        .filter_map(|at| {
            let filler = filler_at(heard[at..].iter().copied())?;
            Some((place(at..at + filler.chars().count())?, filler))
        })
        .collect();
    found.sort_by_key(|&(word, _)| word);
    found
}

fn filler_at(text: impl Iterator<Item = char> + Clone) -> Option<&'static str> {
    FILLERS.into_iter().find(|filler| text.clone().take(filler.chars().count()).eq(filler.chars()))
}

fn shared<'a>(written: impl Iterator<Item = char>, heard: impl Iterator<Item = &'a char>) -> usize {
    written.zip(heard).take(CONTEXT).take_while(|&(written, &heard)| written == heard).count()
}

#[test]
fn only_fillers_that_the_transcript_lacks_get_a_place() {
    use yodomi_transcript::{Lang, Utterance};

    let places = |written: &str| {
        let characters: Vec<char> = "らいしゅうのかいぎはえーとすいようびです".chars().collect();
        let frames = vec![0..100; characters.len()];
        let words = spelling::spell(0, &Utterance::new("1", written, Some(Lang::Ja)), None);
        unwritten(&words, &Hypothesis { characters, frames, ..Hypothesis::new(Lang::Ja) })
    };
    assert_eq!(places("らいしゅうのかいぎは、すいようびです"), [(10, "えーと")]);
    assert_eq!(places("らいしゅうのかいぎは、えーと、すいようびです"), []);
    assert_eq!(places("らいしゅうのかいぎは、えっと、すいようびです"), []);
    assert_eq!(places("まったくべつのはなし"), []);
}
