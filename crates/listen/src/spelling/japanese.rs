//! Japanese as an English recogniser hears it.

use std::ops::Range;

use yodomi_dictionary::{Character, Dictionary, Kana};
use yodomi_transcript::{Utterance, normal_form};

use super::{MOST_SOUNDS, Sound, Word, letter_by_letter};

/// Characters that the dictionary reads at a time.
const PIECE: usize = 400;
/// About how many letters it takes to say a kanji or a digit whose reading is not known.
const LETTERS_PER_UNKNOWN: usize = 3;

/// The kana in Unicode's order, from ぁ. A dash adds no sound.
const ROMAJI: &str = "a a i i u u e e o o ka ga ki gi ku gu ke ge ko go sa za shi ji su zu se ze so zo \
    ta da chi ji - tsu zu te de to do na ni nu ne no ha ba pa hi bi pi fu bu pu he be pe ho bo po \
    ma mi mu me mo a ya u yu o yo ra ri ru re ro wa wa i e o n bu ka ke -";

/// The letters that English has for a Japanese sound.
fn heard_as(letter: char) -> Sound {
    Sound::any_of(match letter {
        'a' => "aou",
        'i' => "iey",
        'u' => "uowei",
        'e' => "eai",
        'o' => "oa",
        'k' => "kcq",
        's' => "sc",
        'z' => "zs",
        'j' => "jg",
        'd' => "dt",
        'n' => "nm",
        'f' => "fh",
        'b' => "bv",
        'r' => "rldt",
        'y' => "yie",
        _ => return Sound(1 << (letter as u8 - b'a')),
    })
}

fn sounds_of(kana: Kana) -> impl Iterator<Item = Sound> {
    let letters = kana.number().checked_sub(1).and_then(|index| ROMAJI.split(' ').nth(index));
    letters.unwrap_or_default().chars().filter(char::is_ascii_lowercase).map(heard_as)
}

pub(crate) fn sounds_of_kana(text: &str) -> Vec<Sound> {
    let kana = |form| Character { form, is_before_punctuation: false }.kana();
    text.matches(|_| true).filter_map(kana).flat_map(sounds_of).collect()
}

pub(super) fn spell(
    index: usize,
    utterance: &Utterance,
    dictionary: Option<&Dictionary>,
) -> Vec<Word> {
    let tokens = &utterance.tokens;
    let forms: Vec<_> = (0..tokens.len()).map(|token| normal_form(utterance.word(token))).collect();
    let character = |token: usize| Character {
        form: &forms[token],
        is_before_punctuation: tokens
            .get(token + 1)
            .is_some_and(|next| next.bytes.start > tokens[token].bytes.end),
    };
    let text: Vec<Character<'_>> = (0..tokens.len()).map(character).collect();
    let unread = |c: &Character<'_>| match c.kana() {
        Some(kana) => sounds_of(kana).collect(),
        None if c.form.starts_with(|c: char| c.is_ascii_lowercase()) => letter_by_letter(c.form),
        None => vec![Sound::ANY; LETTERS_PER_UNKNOWN * c.form.chars().count()],
    };

    let mut words: Vec<Word> = Vec::new();
    let mut push = |tokens: Range<usize>, mut sounds: Vec<Sound>| {
        let form = forms[tokens.clone()].concat();
        sounds.dedup_by(|next, sound| next == sound && *sound != Sound::ANY);
        sounds.truncate(MOST_SOUNDS);
        match words.last_mut() {
            // A length mark belongs to the sound before it.
            Some(last) if sounds.is_empty() => {
                last.tokens.end = tokens.end;
                last.form.push_str(&form);
            }
            _ => {
                sounds.resize(sounds.len().max(1), Sound::ANY);
                words.push(Word { utterance: index, tokens, form, sounds });
            }
        }
    };
    for (first, piece) in (0..).step_by(PIECE).zip(text.chunks(PIECE)) {
        let reading = dictionary.map(|dictionary| dictionary.read(piece));
        let mut at = 0;
        while at < piece.len() {
            // The first character of a word has the sounds of all its kanji.
            let sounds = |at: usize| reading.as_ref().map(|reading| reading.sounds(at..at + 1));
            let end = (at + 1..piece.len())
                .find(|&next| sounds(next) != Some(&[]))
                .unwrap_or(piece.len());
            let spelled = match sounds(at).filter(|kana| !kana.contains(&Kana::UNKNOWN)) {
                Some(kana) => kana.iter().copied().flat_map(sounds_of).collect(),
                None => piece[at..end].iter().flat_map(unread).collect(),
            };
            push(first + at..first + end, spelled);
            at = end;
        }
    }
    words
}

#[test]
fn kana_are_spelled_and_length_marks_join_their_vowels() {
    let spelled = |letters: &str| letters.chars().map(heard_as).collect::<Vec<_>>();
    let words =
        spell(0, &Utterance::new("1", "えーと、ヲん今", Some(yodomi_transcript::Lang::Ja)), None);
    let found: Vec<_> = words.into_iter().map(|word| (word.tokens, word.sounds)).collect();
    let expected =
        [(0..2, spelled("e")), (2..3, spelled("to")), (3..4, spelled("o")), (4..5, spelled("n"))];
    assert_eq!(found[..4], expected);
    assert_eq!(found[4], (5..6, vec![Sound::ANY; 3]));
}
