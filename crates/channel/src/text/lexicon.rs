//! What is known of each word.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use yodomi_dictionary::Dictionary;
use yodomi_ngram::{UNKNOWN, Vocabulary};
use yodomi_transcript::{Disfluency, Kind, Utterance, normal_form};

use crate::noisy::{Symbol, Tag};

/// A word counts as a filler when at least this share of its uses are.
const FILLER_SHARE: f32 = 0.9;

/// Ids below this, the commonest words, stand for themselves in a pattern.
const PATTERN_WORDS: u32 = 150;

/// The vocabulary, each word's class, and the words that are fillers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lexicon {
    kind: Kind,
    vocabulary: Vocabulary,
    /// `[ids]`: a number for the word's commonest part of speech. It stands in for a tagger.
    classes: Vec<u8>,
    fillers: Vec<u32>,
    /// It is stored as a part of its own.
    #[serde(skip)]
    dictionary: Option<Dictionary>,
}

impl Lexicon {
    /// The number of values of [`Lexicon::pattern`].
    pub(crate) const PATTERNS: usize = PATTERN_WORDS as usize + 256;

    /// Learns from annotated utterances and their `tags`, of which there may be none.
    /// `kind` is the kind of span that the channel is to find.
    pub fn learn(utterances: &[(&Utterance, Vec<Tag>)], kind: Kind, max_words: usize) -> Self {
        let words: Vec<Cow<'_, str>> = (utterances.iter())
            .flat_map(|(u, _)| (0..u.tokens.len()).map(|token| normal_form(u.word(token))))
            .collect();
        let vocabulary = Vocabulary::most_frequent(words.iter().map(|word| &**word), max_words, 2);

        let mut tag_counts = vec![BTreeMap::<Tag, u32>::new(); vocabulary.size()];
        let mut filler_counts = vec![0u32; vocabulary.size()];
        let mut all_ids = words.iter().map(|word| vocabulary.id(word) as usize);
        for (utterance, tags) in utterances {
            let ids: Vec<usize> = all_ids.by_ref().take(utterance.tokens.len()).collect();
            for (token, &id) in ids.iter().enumerate() {
                *tag_counts[id].entry(tags.get(token).copied().unwrap_or_default()).or_default() +=
                    1;
            }
            for filler in utterance.disfluencies.iter().filter(|span| span.kind == Kind::Filler) {
                if let [id] = ids[utterance.tokens_in(&filler.bytes)] {
                    filler_counts[id] += 1;
                }
            }
        }

        let mut numbers = BTreeMap::new();
        let mut class = |counts: &BTreeMap<Tag, u32>| {
            let tagged = counts.iter().filter(|(tag, _)| **tag != Tag::default());
            let commonest = tagged.max_by_key(|(_, count)| **count).map(|(&tag, _)| tag);
            let next = u8::try_from(numbers.len()).unwrap_or(u8::MAX);
            *numbers.entry(commonest).or_insert(next)
        };
        let is_filler = |&id: &u32| {
            let uses = tag_counts[id as usize].values().sum::<u32>().max(1);
            id != UNKNOWN && filler_counts[id as usize] as f32 >= FILLER_SHARE * uses as f32
        };
        let fillers = (0..vocabulary.size() as u32).filter(is_filler).collect();
        Self {
            kind,
            vocabulary,
            classes: tag_counts.iter().map(&mut class).collect(),
            fillers,
            dictionary: None,
        }
    }

    /// With a dictionary, characters are compared by their sounds and classed by their words.
    pub(crate) fn with(self, dictionary: Option<Dictionary>) -> Self {
        Self { dictionary, ..self }
    }

    /// That dictionary.
    pub fn dictionary(&self) -> Option<&Dictionary> {
        self.dictionary.as_ref()
    }

    /// The kind of span that the channel finds.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The ids of symbols.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    pub(super) fn class(&self, id: u32) -> u8 {
        self.classes.get(id as usize).copied().unwrap_or(0)
    }

    /// A common word itself, or a rarer word's class.
    pub(crate) fn pattern(symbol: &Symbol) -> u32 {
        match symbol.id {
            id @ 1..PATTERN_WORDS => id,
            _ => PATTERN_WORDS + u32::from(symbol.class),
        }
    }

    /// The fillers and fragments that need no context to be known, for use without a tagger.
    pub fn hesitations(&self, utterance: &Utterance) -> Vec<Disfluency> {
        let hesitation = |token: usize| {
            let word = normal_form(utterance.word(token));
            let kind = if self.fillers.contains(&self.vocabulary.id(&word)) {
                Kind::Filler
            } else if word.ends_with('-') && self.kind != Kind::Fragment {
                Kind::Fragment
            } else {
                return None;
            };
            let bytes = utterance.tokens[token].bytes.clone();
            Some(Disfluency { p: Some(1.0), ..Disfluency::new(kind, bytes) })
        };
        (0..utterance.tokens.len()).filter_map(hesitation).collect()
    }
}
