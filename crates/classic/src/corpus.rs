//! Annotated utterances, joined again into each speaker's running speech.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use yodomi_model::Input;
use yodomi_transcript::{Kind, Lang};

use crate::speech::{Word, stretches};

/// One stretch in so many is learnt without its times, for the transcripts that have none.
const UNTIMED_ONE_IN: usize = 8;

/// What the annotation says about a word.
#[derive(Clone, Copy, Default)]
pub(crate) struct Truth {
    pub is_edit: bool,
    /// Whether a reparandum ends with it.
    pub is_interrupted: bool,
    pub ends_sentence: bool,
    /// Its kind, if that is neither reparandum nor fragment.
    pub aside: Option<Kind>,
    pub is_conjunction: bool,
    pub has_comma: bool,
    pub has_question_mark: bool,
    /// Its place in [`Corpus::tags`].
    pub pos: Option<u32>,
}

/// What the systems are trained and measured on.
pub struct Corpus {
    pub(crate) lang: Lang,
    pub(crate) words: Vec<Word>,
    pub(crate) truths: Vec<Truth>,
    /// The parts of speech, numbered as they came.
    pub(crate) tags: FxHashMap<String, u32>,
    /// How often each spelling with a capital stands inside a sentence.
    pub(crate) capitals: FxHashMap<String, usize>,
    /// The words of each speaker's turn at being added.
    talks: Vec<Range<usize>>,
    latest: [Option<String>; 2],
}

/// Words between long silences, with their annotation.
pub(crate) struct Stretch<'a> {
    pub words: Cow<'a, [Word]>,
    pub truths: &'a [Truth],
}

impl Corpus {
    /// An empty one.
    pub fn new(lang: Lang) -> Self {
        let (words, truths, tags, capitals, talks, latest) = Default::default();
        Self { lang, words, truths, tags, capitals, talks, latest }
    }

    /// Adds a sentence, with a part of speech for each token or for none, and the indices of its
    /// opening conjunctions. It continues the last if the speaker and recording are the same.
    pub fn add(&mut self, input: Input<'_>, pos: &[&str], conjunctions: &[usize]) {
        let utterance = input.utterance;
        let mut truths = vec![Truth::default(); utterance.tokens.len()];
        let Some(last) = truths.last_mut() else { return };
        last.ends_sentence = true;
        for span in utterance.disfluencies.iter().filter(|span| !span.bytes.is_empty()) {
            let own = &mut truths[utterance.tokens_in(&span.bytes)];
            match span.kind {
                Kind::Reparandum => {
                    own.iter_mut().for_each(|truth| truth.is_edit = true);
                    own.last_mut().into_iter().for_each(|truth| truth.is_interrupted = true);
                }
                Kind::Fragment => {}
                kind => own.iter_mut().for_each(|truth| truth.aside = Some(kind)),
            }
        }
        for (index, (truth, token)) in truths.iter_mut().zip(&utterance.tokens).enumerate() {
            let next = utterance
                .tokens
                .get(index + 1)
                .map_or(utterance.text.len(), |next| next.bytes.start);
            let gap = &utterance.text[token.bytes.end..next];
            (truth.has_comma, truth.has_question_mark) =
                (gap.contains([',', '、']), gap.contains(['?', '？']));
            truth.is_conjunction = conjunctions.contains(&index);
            truth.pos = pos.get(index).map(|&tag| {
                let next = self.tags.len() as u32;
                self.tags
                    .get(tag)
                    .copied()
                    .unwrap_or_else(|| *self.tags.entry(tag.into()).or_insert(next))
            });
            if index > 0 && utterance.word(index).contains(char::is_uppercase) {
                *self.capitals.entry(utterance.word(index).into()).or_default() += 1;
            }
        }
        let source = [utterance.speaker.clone(), utterance.recording.clone()];
        let goes_on = std::mem::replace(&mut self.latest, source) == self.latest;
        let start = self.talks.pop_if(|_| goes_on).map_or(self.words.len(), |talk| talk.start);
        self.words.extend(Word::all(input));
        self.truths.extend(truths);
        self.talks.push(start..self.words.len());
    }

    pub(crate) fn stretches(&self) -> Vec<Stretch<'_>> {
        let of_talk = |talk: &Range<usize>| {
            let (words, truths) = (&self.words[talk.clone()], &self.truths[talk.clone()]);
            stretches(words)
                .into_iter()
                .map(|own| Stretch { words: words[own.clone()].into(), truths: &truths[own] })
        };
        self.talks.iter().flat_map(of_talk).collect()
    }

    /// The stretches, some without their times.
    pub(crate) fn lessons(&self) -> Vec<Stretch<'_>> {
        let mut lessons = self.stretches();
        for lesson in lessons.iter_mut().skip(1).step_by(UNTIMED_ONE_IN) {
            lesson
                .words
                .to_mut()
                .iter_mut()
                .for_each(|word| (word.time, word.sound) = (None, None));
        }
        lessons
    }
}

/// Counts what the reference and the hypothesis each mark, from a pair of flags for every word.
pub(crate) fn count(flags: impl IntoIterator<Item = (bool, bool)>) -> yodomi_score::Counts {
    let mut counts = yodomi_score::Counts::default();
    for (reference, hypothesis) in flags {
        counts.reference += usize::from(reference);
        counts.hypothesis += usize::from(hypothesis);
        counts.correct += usize::from(reference && hypothesis);
    }
    counts
}
