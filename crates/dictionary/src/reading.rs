//! What the dictionary makes of a sentence.

use std::ops::Range;

use crate::lattice::{Lattice, Node};
use crate::{Dictionary, Kana};

/// The most kana in a row whose omission is tried. Nine in ten fragments are no longer.
pub const LONGEST_OMISSION: usize = 3;

/// A token of Japanese: one character, or a Latin word or a number.
#[derive(Clone, Copy)]
pub struct Character<'a> {
    /// Its [normal form](yodomi_transcript::normal_form).
    pub form: &'a str,
    /// Whether punctuation parts it from the next.
    pub is_before_punctuation: bool,
}

impl Character<'_> {
    /// Its sound, if it is kana.
    #[inline]
    pub fn kana(&self) -> Option<Kana> {
        self.form.chars().next().and_then(Kana::of)
    }
}

/// A word of the likeliest division. Costs are in the [`Dictionary`]'s units.
#[derive(Clone, Debug)]
pub struct Word {
    /// Its place.
    pub characters: Range<usize>,
    /// The dictionary's own number for its part of speech,
    pub part_of_speech: u8,
    /// and for its inflected form.
    pub inflection: u8,
    /// Its cost; `None` if the dictionary lacks it.
    pub cost: Option<i8>,
    /// The cost of its following the word before it, and of the next following it.
    pub links: [i8; 2],
}

/// The words and sounds of a sentence.
pub struct Reading {
    /// In order; every character is in one.
    pub words: Vec<Word>,
    /// `[characters][lengths]`: how much less the sentence costs without the run of 1 to
    /// [`LONGEST_OMISSION`] kana that begins there.
    pub savings: Vec<[Option<i32>; LONGEST_OMISSION]>,
    sounds: Vec<Kana>,
    /// `[characters + 1]`: where the sounds of each begin.
    starts: Vec<usize>,
    /// `[characters]`: a bit for the first sound of each entry that could begin there.
    onsets: Vec<u128>,
}

impl Dictionary {
    /// Reads a sentence.
    pub fn read(&self, text: &[Character<'_>]) -> Reading {
        let lattice = Lattice::new(self, text);
        let onsets = |place: usize| {
            let entries = lattice.starting_at(place).iter().filter_map(|node| node.entry);
            let sounds = entries.filter_map(|entry| self.stem(entry).next());
            sounds.fold(0, |bits, sound| bits | 1 << sound.number())
        };
        let mut reading = Reading {
            words: Vec::new(),
            savings: lattice.savings(|at| text[at].kana().is_some()),
            sounds: Vec::with_capacity(2 * text.len()),
            starts: vec![0],
            onsets: (0..text.len()).map(onsets).collect(),
        };
        let path: Vec<&Node> = lattice.best_path().collect();
        let mut link_before = self.links_after(0)[usize::from(path[0].class)];
        for (node, next) in path.iter().zip(&path[1..]) {
            let class = self.settings.classes[usize::from(node.class)];
            let link_after = self.links_after(node.class)[usize::from(next.class)];
            reading.words.push(Word {
                characters: node.characters.clone(),
                part_of_speech: class.part_of_speech,
                inflection: class.inflection,
                cost: node.entry.map(|_| node.cost),
                links: [link_before, link_after],
            });
            link_before = link_after;
            let stem = node.entry.into_iter().flat_map(|entry| self.stem(entry));
            reading.add_sounds(&text[node.characters.clone()], stem);
        }
        reading
    }
}

impl Reading {
    /// Which kanji of a word has which sound is not known, so its first character has them all.
    fn add_sounds(&mut self, word: &[Character<'_>], stem: impl Iterator<Item = Kana>) {
        let ending = word.iter().rposition(|c| c.kana().is_none()).map_or(0, |last| last + 1);
        let before = self.sounds.len();
        self.sounds.extend(stem);
        if ending > 0 && self.sounds.len() == before {
            self.sounds.push(Kana::UNKNOWN);
        }
        for (index, character) in word.iter().enumerate() {
            self.sounds.extend(character.kana().filter(|_| index >= ending));
            self.starts.push(self.sounds.len());
        }
    }

    /// The sounds of a run of characters.
    #[inline]
    pub fn sounds(&self, characters: Range<usize>) -> &[Kana] {
        &self.sounds[self.starts[characters.start]..self.starts[characters.end]]
    }

    /// Whether any word with kanji that could begin at a character begins with `sound`.
    #[inline]
    pub fn could_begin(&self, character: usize, sound: Kana) -> bool {
        self.onsets.get(character).is_some_and(|bits| bits >> sound.number() & 1 == 1)
    }
}
