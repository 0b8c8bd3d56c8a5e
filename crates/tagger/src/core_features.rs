//! Features 2 to 20 of Zayats et al. (2016, Table 2); the first is the word itself.
//!
//! The paper only cites its three language-model features. Ours ask, at the boundary after each
//! word, how much better a model of speech as spoken explains it than a model of fluent speech.

use serde::{Deserialize, Serialize};
use yodomi_model::{Error, ModelFile, tables};
use yodomi_ngram::{BEGIN, END, NgramConfig, NgramModel, Vocabulary};
use yodomi_ops::{Bags, Precision};
use yodomi_transcript::Kind;

use crate::inputs::MATCH_REACH;
use crate::{Sentence, Tagger, TokenInput};

const FEATURES: usize = 19;
/// Each feature has this many rows of the table; rarer parts of speech share the last.
const VALUES: usize = 48;
pub(crate) const CORE_ROWS: usize = FEATURES * VALUES;

const FILLED_PAUSES: [&str; 4] = ["uh", "um", "er", "ah"];
const MARKERS: [&str; 7] = ["well", "like", "so", "actually", "anyway", "oh", "now"];
const EDIT_WORDS: [&str; 4] = ["sorry", "rather", "excuse", "oops"];
const CONJUNCTIONS: [&str; 5] = ["and", "but", "or", "so", "because"];
/// The language models know only common words and n-grams, so that they score the training
/// sentences, which they were counted from, much as they score new ones.
const NGRAM_WORDS: usize = 5000;
const NGRAM_PRUNING: [u32; 3] = [0, 3, 5];

#[derive(Serialize, Deserialize)]
struct Ngrams {
    vocabulary: Vocabulary,
    fluent: NgramModel,
    spoken: NgramModel,
}

/// The part-of-speech tagger and the language models behind the input `core`.
pub struct CoreFeatures {
    pos: Box<Tagger>,
    ngrams: Ngrams,
}

impl CoreFeatures {
    /// Counts the language models from annotated `sentences`.
    ///
    /// # Errors
    /// When `pos` is not a plain tagger of parts of speech.
    pub fn estimate(pos: Tagger, sentences: &[Sentence<'_>]) -> Result<Self, String> {
        if pos.network.pos.is_none() || pos.config().uses(TokenInput::Core) {
            return Err(
                "the part-of-speech tagger needs a pos-weight, and no core features of its own"
                    .into(),
            );
        }
        let words = sentences.iter().flat_map(|sentence| &sentence.words);
        let vocabulary = Vocabulary::most_frequent(words.map(|word| &*word.form), NGRAM_WORDS, 2);
        let count = |without: &[Kind]| {
            let ids = sentences.iter().cloned().map(|mut sentence| {
                without.iter().for_each(|&kind| sentence.remove(kind));
                sentence.words.iter().map(|word| vocabulary.id(&word.form)).collect::<Vec<_>>()
            });
            let config = NgramConfig { order: NGRAM_PRUNING.len(), prune: NGRAM_PRUNING.to_vec() };
            NgramModel::estimate(ids, vocabulary.size(), &config).map_err(|error| error.to_string())
        };
        let fluent = count(&[Kind::Reparandum, Kind::Filler, Kind::Fragment, Kind::EditingTerm])?;
        let spoken = count(&[])?;
        Ok(Self { pos: Box::new(pos), ngrams: Ngrams { vocabulary, fluent, spoken } })
    }

    pub(crate) fn load(
        file: &ModelFile<'_>,
        part: &str,
        precision: Precision,
    ) -> Result<Self, Error> {
        let pos = Box::new(Tagger::load(file, &format!("{part}-pos"), precision)?);
        if pos.network.pos.is_none() {
            return Err(Error::Damaged("its part-of-speech tagger has no tags".into()));
        }
        Ok(Self { pos, ngrams: tables::load(file, &format!("{part}-ngrams"))? })
    }

    pub(crate) fn store(&self, file: &mut ModelFile<'_>, part: &str) -> Result<(), Error> {
        self.pos.store(file, &format!("{part}-pos"))?;
        tables::store(&self.ngrams, file, &format!("{part}-ngrams"))
    }

    /// For each word, one row of the table for each feature.
    pub(crate) fn bags(&self, sentences: &[&Sentence<'_>]) -> Bags {
        let mut bags = Bags::default();
        for (sentence, tags) in
            sentences.iter().zip(self.pos.pos_numbers(sentences).unwrap_or_default())
        {
            let words: Vec<&str> = sentence.words.iter().map(|word| &*word.form).collect();
            for (at, scores) in self.ngrams.boundary_classes(&words).into_iter().enumerate() {
                for (feature, value) in
                    pattern_features(&words, &tags, at).into_iter().chain(scores).enumerate()
                {
                    bags.push((feature * VALUES + value.min(VALUES - 1)) as u32);
                }
                bags.close();
            }
        }
        bags
    }
}

impl Ngrams {
    /// After each word: how surprising the next is in fluent speech, how much less so as spoken,
    /// and how much less so if this word is left out. Each is a class of log-probability.
    fn boundary_classes(&self, words: &[&str]) -> Vec<[usize; 3]> {
        let ids: Vec<u32> =
            words.iter().map(|word| self.vocabulary.id(word)).chain([END]).collect();
        let (mut fluent, mut spoken) = (self.fluent.after(BEGIN), self.spoken.after(BEGIN));
        let classes = ids.windows(2).map(|pair| {
            let skipping = self.fluent.advance(&mut fluent.clone(), pair[1]);
            self.fluent.advance(&mut fluent, pair[0]);
            self.spoken.advance(&mut spoken, pair[0]);
            let as_fluent = self.fluent.advance(&mut fluent.clone(), pair[1]);
            let as_spoken = self.spoken.advance(&mut spoken.clone(), pair[1]);
            let signed = |difference: f32| (difference.clamp(-7.0, 7.0) + 7.5) as usize;
            [-as_fluent as usize, signed(as_spoken - as_fluent), signed(skipping - as_fluent)]
        });
        classes.collect()
    }
}

/// Features 2 to 17 of word `at`. A distance of zero means that there is no match within reach.
fn pattern_features(words: &[&str], tags: &[usize], at: usize) -> [usize; 16] {
    let same_word = |a: usize, b: usize| a.max(b) < words.len() && words[a] == words[b];
    let same_tag = |a: usize, b: usize| a.max(b) < tags.len() && tags[a] == tags[b];
    let ahead = |is_match: &dyn Fn(usize) -> bool| {
        (1..=MATCH_REACH).find(|distance| is_match(at + distance)).unwrap_or(0)
    };
    let behind = |is_match: &dyn Fn(usize) -> bool| {
        (1..=MATCH_REACH.min(at)).find(|distance| is_match(at - distance)).unwrap_or(0)
    };
    let word = |other: usize| same_word(at, other);
    let word_pair = |other: usize| word(other) && same_word(at + 1, other + 1);
    let tag_pair = |other: usize| same_tag(at, other) && same_tag(at + 1, other + 1);
    let in_phrase =
        |phrase: [&str; 2]| words[at..].starts_with(&phrase) || words[..=at].ends_with(&phrase);
    [
        tags[at],
        FILLED_PAUSES.contains(&words[at]).into(),
        (MARKERS.contains(&words[at]) || in_phrase(["you", "know"])).into(),
        (EDIT_WORDS.contains(&words[at]) || in_phrase(["i", "mean"])).into(),
        words[at].ends_with('-').into(),
        ahead(&word),
        ahead(&word_pair),
        behind(&word),
        behind(&word_pair),
        ahead(&tag_pair).min(1),
        behind(&tag_pair).min(1),
        ahead(&|other| word(other) && same_tag(at + 1, other + 1)).min(1),
        ahead(&|other| same_tag(at, other) && same_word(at + 1, other + 1)).min(1),
        ahead(&|other| word(other) && (1..=3).any(|gap| same_word(at + 1, other + gap))).min(1),
        ahead(&|other| tag_pair(other) && same_tag(at + 2, other + 2)).min(1),
        ahead(&|other| words.get(other).is_some_and(|word| CONJUNCTIONS.contains(word))),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rough_copy_shows_in_the_patterns() {
        let words = ["to", "york", "i", "mean", "to", "leeds", "and", "back"];
        let tags = [1, 2, 3, 4, 1, 2, 5, 6];
        assert_eq!(
            pattern_features(&words, &tags, 0),
            [1, 0, 0, 0, 0, 4, 0, 0, 0, 1, 0, 1, 0, 0, 0, 6]
        );
        assert_eq!(
            pattern_features(&words, &tags, 3),
            [4, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3]
        );
        assert_eq!(
            pattern_features(&words, &tags, 4),
            [1, 0, 0, 0, 0, 0, 0, 4, 0, 0, 1, 0, 0, 0, 0, 2]
        );
    }
}
