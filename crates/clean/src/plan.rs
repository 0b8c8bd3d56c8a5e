//! What becomes of each byte of a text.

use yodomi_transcript::Utterance;

use crate::passage::Passage;
use crate::select::select;
use crate::{CleanOptions, seam};

/// What cleaning does to a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It stays.
    Keep,
    /// It goes.
    Drop,
    /// It now begins a sentence.
    Upper,
    /// It no longer begins a sentence.
    Lower,
    /// A space takes its place, so that two words do not run together.
    Space,
    /// Punctuation that stays, and now belongs to the word before it.
    JoinLeft,
    /// Punctuation that stays, and now belongs to the word after it.
    JoinRight,
    /// The article "a", which gains an "n".
    BeforeVowel,
    /// It stays, as a capital if the flag is set, and gains a mark after it.
    Punctuated(bool, Punctuation),
}

/// The marks that punctuating adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Punctuation {
    /// `,`
    Comma,
    /// `.`
    Stop,
    /// `?`
    Question,
    /// `。`
    JapaneseStop,
}

impl Fate {
    /// Appends what `character` becomes.
    pub fn apply(self, character: char, text: &mut String) {
        match self {
            Fate::Drop => {}
            Fate::Upper => text.extend(character.to_uppercase()),
            Fate::Lower => text.extend(character.to_lowercase()),
            Fate::Space => text.push(' '),
            Fate::BeforeVowel => text.extend([character, 'n']),
            Fate::Keep | Fate::JoinLeft | Fate::JoinRight => text.push(character),
            Fate::Punctuated(is_capital, mark) => {
                if is_capital { Fate::Upper } else { Fate::Keep }.apply(character, text);
                text.push(match mark {
                    Punctuation::Comma => ',',
                    Punctuation::Stop => '.',
                    Punctuation::Question => '?',
                    Punctuation::JapaneseStop => '。',
                });
            }
        }
    }
}

/// The fate of each character of one text, by the offset of its first byte.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan(Vec<Fate>);

impl From<Vec<Fate>> for Plan {
    fn from(fates: Vec<Fate>) -> Self {
        Self(if fates.iter().all(|&fate| fate == Fate::Keep) { Vec::new() } else { fates })
    }
}

impl Plan {
    /// Whether the text stays as it is.
    pub fn is_unchanged(&self) -> bool {
        self.0.is_empty()
    }

    /// The fate of the character at byte `at`.
    pub fn fate(&self, at: usize) -> Fate {
        self.0.get(at).copied().unwrap_or(Fate::Keep)
    }

    /// Changes the fate of the character at byte `at` of `text`.
    pub fn set(&mut self, text: &str, at: usize, fate: Fate) {
        self.0.resize(text.len(), Fate::Keep);
        self.0[at] = fate;
    }

    /// The cleaned text.
    pub fn apply(&self, text: &str) -> String {
        let mut cleaned = String::with_capacity(text.len());
        text.char_indices().for_each(|(at, c)| self.fate(at).apply(c, &mut cleaned));
        cleaned
    }

    /// The cleaned utterance, with the tokens and disfluencies that are left in their new places.
    pub fn apply_to_utterance(&self, utterance: &Utterance) -> Utterance {
        let mut cleaned = Utterance { text: String::new(), ..utterance.clone() };
        let mut moved = vec![0; utterance.text.len() + 1];
        for (at, character) in utterance.text.char_indices() {
            self.fate(at).apply(character, &mut cleaned.text);
            moved[at + character.len_utf8()] = cleaned.text.len();
        }
        let survives = |bytes: &mut std::ops::Range<usize>| {
            let was_empty = bytes.start == bytes.end;
            let has_text =
                bytes.clone().any(|at| !matches!(self.fate(at), Fate::Drop | Fate::Space));
            let last = utterance.text.floor_char_boundary(bytes.end.saturating_sub(1));
            *bytes = moved[bytes.start]..moved[bytes.end];
            // A new mark is no part of the word before it.
            if !was_empty && matches!(self.fate(last), Fate::Punctuated(..)) {
                bytes.end = cleaned.text.floor_char_boundary(bytes.end - 1);
            }
            was_empty || has_text
        };
        cleaned.tokens.retain_mut(|token| survives(&mut token.bytes));
        cleaned.disfluencies.retain_mut(|found| {
            found.repair.take_if(|repair| !survives(repair));
            survives(&mut found.bytes)
        });
        cleaned.alternatives.clear();
        cleaned.sentence_ends.iter_mut().flatten().for_each(|end| *end = moved[*end]);
        if cleaned.sentence_ends.is_some() {
            let last_tokens = cleaned.last_tokens_of_sentences().into_iter();
            cleaned.sentence_ends =
                Some(last_tokens.map(|last| cleaned.tokens[last].bytes.end).collect());
        }
        cleaned
    }
}

/// The text of an utterance without its disfluencies.
pub fn clean(utterance: &Utterance, options: &CleanOptions) -> String {
    plan_one(utterance, options).apply(&utterance.text)
}

/// A plan for each utterance. In running speech, an utterance that
/// [continues](Utterance::continues) the one before it is mended together with it.
pub fn plan(utterances: &[&Utterance], is_running: bool, options: &CleanOptions) -> Vec<Plan> {
    let mut plans = Vec::with_capacity(utterances.len());
    for passage in utterances.chunk_by(|earlier, later| is_running && later.continues(earlier)) {
        if let [only] = passage {
            plans.push(plan_one(only, options));
            continue;
        }
        let Passage { joined, starts, .. } = Passage::of(passage);
        let whole = plan_one(&joined, options);
        plans.extend(passage.iter().zip(starts).map(|(utterance, start)| {
            Plan::from(
                whole.0.get(start..start + utterance.text.len()).unwrap_or_default().to_vec(),
            )
        }));
    }
    plans
}

fn plan_one(utterance: &Utterance, options: &CleanOptions) -> Plan {
    if utterance.disfluencies.is_empty() && options.fillers.is_empty() {
        return Plan::default();
    }
    seam::mend(utterance, &select(utterance, options)).into()
}
