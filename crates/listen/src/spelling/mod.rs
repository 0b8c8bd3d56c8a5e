//! Words as the letters that wav2vec2 would write on hearing them.

mod japanese;
mod numbers;

use std::ops::Range;

use yodomi_dictionary::Dictionary;
use yodomi_transcript::{Lang, Utterance, Words, normal_form};

pub(crate) use japanese::sounds_of_kana;

/// No word is spelled longer, so that a link or a hash cannot take minutes of audio.
const MOST_SOUNDS: usize = 64;

/// wav2vec2 learnt from audiobooks, and has no reliable spelling for these.
static FILLED_PAUSES: Words = Words::new("uh uhh uhhh um umm ummm uhm er err erm ehm eh");

/// Any one of a set of the letters a to z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sound(u32);

impl Sound {
    pub const ANY: Sound = Sound((1 << 26) - 1);
    /// What wav2vec2 writes for uh and um: a, ah, am, I'm, on, er and the like.
    pub const OF_FILLERS: Sound = Sound::any_of("aehimnoru");

    pub const fn any_of(letters: &str) -> Sound {
        let (mut bits, mut index) = (0, 0);
        while index < letters.len() {
            bits |= 1 << (letters.as_bytes()[index] - b'a');
            index += 1;
        }
        Sound(bits)
    }

    pub fn has(self, letter: char) -> bool {
        self.letters().any(|own| own + usize::from(b'a') == letter as usize)
    }

    /// Its letters, with a as 0.
    pub fn letters(self) -> impl Iterator<Item = usize> {
        let rests = std::iter::successors(Some(self.0), |&bits| Some(bits & bits.wrapping_sub(1)));
        rests.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
    }
}

/// What is aligned as one: an English token, or the characters of a Japanese word.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub utterance: usize,
    pub tokens: Range<usize>,
    /// Its normal form, without punctuation and with numbers written out.
    pub form: String,
    /// Empty for a filled pause, which is found by its voice alone.
    pub sounds: Vec<Sound>,
}

impl Word {
    pub fn is_filled_pause(&self) -> bool {
        self.sounds.is_empty()
    }
}

pub(crate) fn is_filled_pause(token: &str) -> bool {
    FILLED_PAUSES.contains(token)
}

/// The words of the utterance that has this `index`.
pub(crate) fn spell(
    index: usize,
    utterance: &Utterance,
    dictionary: Option<&Dictionary>,
) -> Vec<Word> {
    if utterance.lang == Some(Lang::Ja) {
        return japanese::spell(index, utterance, dictionary);
    }
    let word = |token: usize| {
        let text = normal_form(utterance.word(token));
        let form: String = numbers::written_out(&text)
            .chars()
            .filter(|c| c.is_alphanumeric())
            .take(MOST_SOUNDS)
            .collect();
        let sounds = if is_filled_pause(&text) { Vec::new() } else { letter_by_letter(&form) };
        Word { utterance: index, tokens: token..token + 1, form, sounds }
    };
    (0..utterance.tokens.len()).map(word).collect()
}

/// At least one sound.
fn letter_by_letter(form: &str) -> Vec<Sound> {
    let sound =
        |c: char| if c.is_ascii_lowercase() { Sound(1 << (c as u8 - b'a')) } else { Sound::ANY };
    if form.is_empty() { vec![Sound::ANY] } else { form.chars().map(sound).collect() }
}
