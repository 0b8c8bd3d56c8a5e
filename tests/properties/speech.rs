//! Random speech and sound.

use rand::Rng;
use rand::seq::IndexedRandom;
use yodomi_ops::Random;
use yodomi_transcript::{Interval, Lang, Utterance, bracket};

struct Language {
    words: &'static str,
    fillers: &'static str,
    fragments: &'static str,
    /// What can stand before and after a word.
    marks: &'static [(&'static str, &'static str)],
    space: &'static str,
}

/// It has no "a", which cleaning can turn into "an".
const ENGLISH: Language = Language {
    words: "we They took the my ferry to Ely I don't café well-known 42 it and very",
    fillers: "uh Um er",
    fragments: "th- fe-",
    marks: &[("", ","), ("", ","), ("", "."), ("", "?"), ("\"", "\""), ("(", ")"), ("", " &")],
    space: " ",
};
const JAPANESE: Language = Language {
    words: "今日 は 東京 に 行きます が その 電車 を バス です ね",
    fillers: "えと あの まあ",
    fragments: "きょ で",
    marks: &[("", "、"), ("", "、"), ("", "。"), ("「", "」")],
    space: "",
};

impl Language {
    fn word(&self, random: &mut Random, list: &str) -> String {
        let word = *list.split(' ').collect::<Vec<_>>().choose(random).unwrap();
        let marks = self.marks.choose(random).filter(|_| random.random_bool(0.25));
        let (before, after) = marks.unwrap_or(&("", ""));
        [before, word, after].concat()
    }

    /// Some words in bracket notation, with repairs nested up to `depth`.
    fn phrase(&self, random: &mut Random, depth: usize) -> String {
        let mut items = vec![self.word(random, self.words)];
        for _ in 0..random.random_range(0..2 + 2 * depth) {
            items.push(match random.random_range(0..8) {
                0 => format!("{{F {}}}", self.word(random, self.fillers)),
                1 => format!("{{W {}}}", self.word(random, self.fragments)),
                2 if depth > 0 => {
                    let [first, second] = [(); 2].map(|()| self.phrase(random, depth - 1));
                    ["[", &first, "+", &second, "]"].join(self.space)
                }
                _ => self.word(random, self.words),
            });
        }
        items.join(self.space)
    }
}

/// Annotated utterances of two speakers, with times that milliseconds hold exactly.
pub fn talk(random: &mut Random, lang: Lang) -> Vec<Utterance> {
    let (language, mut clock) = (if lang == Lang::En { ENGLISH } else { JAPANESE }, 0.0);
    let utterance = |number| {
        let notation = language.phrase(random, 2);
        let mut utterance = bracket::parse(&format!("u{number}"), &notation, Some(lang)).unwrap();
        for token in &mut utterance.tokens {
            token.time = Some(Interval { start: clock, end: clock + 0.25 });
            clock += 0.25;
        }
        clock += [0.0, 1.0, 4.0].choose(random).unwrap();
        utterance.time = utterance.time_of(&(0..utterance.tokens.len()));
        utterance.speaker = ["Ana", "Ana", "Bo"].choose(random).map(|&name| name.into());
        utterance.recording = Some("talk".into());
        utterance
    };
    (0..6).map(utterance).collect()
}

pub fn unmarked(mut utterances: Vec<Utterance>) -> Vec<Utterance> {
    utterances.iter_mut().for_each(|utterance| utterance.disfluencies.clear());
    utterances
}

/// A gliding tone in noise.
pub fn sound(random: &mut Random, len: usize) -> Vec<f32> {
    let step = random.random_range(0.08..0.2);
    let tone = |n: f32| 0.4 * (step * n * (1.0 + n * 1e-5)).sin();
    (0..len).map(|n| tone(n as f32) + random.random_range(-0.05..0.05)).collect()
}

/// Divides `items` into pieces of very different lengths, some empty.
pub fn pieces<'a, T>(random: &mut Random, mut items: &'a [T]) -> Vec<&'a [T]> {
    let mut pieces = Vec::new();
    while !items.is_empty() {
        let longest = *[2, 20, items.len() / 2 + 2].choose(random).unwrap();
        pieces.extend(items.split_off(..random.random_range(0..longest).min(items.len())));
    }
    pieces
}
