//! Japanese characters as sounds, so that きょ is a copy of 今日.

use yodomi_dictionary::{Character, Dictionary, Kana};
use yodomi_transcript::{Utterance, normal_form};

use super::Sentence;

/// Gives the k-th character of each word the k-th sound of its reading, which is what the k-th
/// kana of a fragment of it would be. A class becomes the word's part of speech, and whether the
/// character begins it.
pub(super) fn apply(dictionary: &Dictionary, utterance: &Utterance, sentence: &mut Sentence) {
    let tokens = &utterance.tokens;
    let forms: Vec<_> = (0..tokens.len()).map(|token| normal_form(utterance.word(token))).collect();
    let is_before_punctuation = |token: usize| {
        let gap = tokens.get(token + 1).map(|next| tokens[token].bytes.end..next.bytes.start);
        gap.and_then(|gap| utterance.text.get(gap)).is_some_and(|gap| !gap.trim().is_empty())
    };
    let text: Vec<Character<'_>> = (forms.iter().enumerate())
        .map(|(token, form)| Character {
            form,
            is_before_punctuation: is_before_punctuation(token),
        })
        .collect();
    let reading = dictionary.read(&text);
    for word in &reading.words {
        let sounds = reading.sounds(word.characters.clone());
        for at in sentence.symbols_in(&word.characters) {
            let (symbol, k) =
                (&mut sentence.symbols[at], sentence.tokens[at] - word.characters.start);
            symbol.class = word.part_of_speech.min(127) * 2 + u8::from(k == 0);
            if let Some(sound) = sounds.get(k).filter(|_| sounds[0] != Kana::UNKNOWN) {
                symbol.form = sound.number() as u32;
            }
        }
    }
}
