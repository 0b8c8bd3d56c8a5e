//! The tables, as they are searched and as they are stored.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use yodomi_model::hash::checksum;
use yodomi_model::{Error, ModelFile};

use crate::Kana;

/// A class of words that connect alike. Class 0 is the edge of a sentence.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Class {
    pub part_of_speech: u8,
    pub inflection: u8,
}

/// The kinds of word that need no entry, by their names in MeCab's `unk.def`.
pub(crate) const SCRIPTS: [&str; 5] = ["HIRAGANA", "KATAKANA", "KANJI", "NUMERIC", "ALPHA"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub classes: Vec<Class>,
    /// The class and cost of an unknown word in each of [`SCRIPTS`].
    pub unknown: [(u16, i8); SCRIPTS.len()],
    /// Of the sounds, which tells two dictionaries apart.
    pub checksum: u32,
}

/// Words with their classes, costs and readings. Costs are negative log-probabilities, in units
/// of 128 of MeCab's.
///
/// The spellings are a trie in breadth-first order. Its offsets are stored as counts, which are
/// smaller and cannot point astray.
#[derive(Clone, Debug)]
pub struct Dictionary {
    pub(crate) settings: Settings,
    /// `[classes, classes]`: the cost of the column's class after the row's.
    pub(crate) links: Vec<i8>,
    /// `[nodes]`: the character that leads to each.
    pub(crate) labels: Vec<u16>,
    /// `[nodes + 1]`: where each node's children begin among the nodes after the root,
    pub(crate) children: Vec<u32>,
    /// and where its entries begin.
    pub(crate) entries: Vec<u32>,
    /// `[entries]`
    pub(crate) classes: Vec<u16>,
    /// `[entries]`
    pub(crate) costs: Vec<i8>,
    /// `[entries + 1]`: where each one's sounds begin. The kana that end a spelling are left out.
    pub(crate) stems: Vec<u32>,
    pub(crate) sounds: Vec<u8>,
}

/// The running totals of `counts`, from zero.
pub(crate) fn offsets<T: Into<u32>>(counts: impl IntoIterator<Item = T>) -> Vec<u32> {
    let mut total = 0u32;
    let add = |count: T| {
        total = total.saturating_add(count.into());
        total
    };
    [0].into_iter().chain(counts.into_iter().map(add)).collect()
}

fn span(offsets: &[u32], index: usize) -> Range<usize> {
    offsets[index] as usize..offsets[index + 1] as usize
}

fn counts<T>(offsets: &[u32], narrow: fn(u32) -> T) -> Vec<T> {
    offsets.windows(2).map(|pair| narrow(pair[1] - pair[0])).collect()
}

impl Dictionary {
    /// The name of its part in a model file. All the systems in a file share it.
    pub const NAME: &str = "dictionary";

    /// Reads the dictionary of a model file.
    ///
    /// # Errors
    /// When there is none, or it is damaged.
    pub fn load(file: &ModelFile<'_>) -> Result<Self, Error> {
        let dictionary = Self {
            settings: file.settings(Self::NAME)?,
            links: file.array(Self::NAME, "links")?,
            labels: file.array(Self::NAME, "labels")?,
            children: offsets(file.array::<u16>(Self::NAME, "children")?),
            entries: offsets(file.array::<u8>(Self::NAME, "entries")?),
            classes: file.array(Self::NAME, "classes")?,
            costs: file.array(Self::NAME, "costs")?,
            stems: offsets(file.array::<u8>(Self::NAME, "stems")?),
            sounds: file.array(Self::NAME, "sounds")?,
        };
        match dictionary.is_consistent() {
            true => Ok(dictionary),
            false => Err(Error::Damaged("the dictionary's tables do not agree".into())),
        }
    }

    fn is_consistent(&self) -> bool {
        let (nodes, entries, classes) =
            (self.labels.len(), self.classes.len(), self.settings.classes.len());
        let divides = |offsets: &[u32], owners: usize, total: usize| {
            offsets.len() == owners + 1 && offsets[owners] as usize == total
        };
        let unknown = self.settings.unknown.iter().map(|(class, _)| class);
        nodes > 0
            && divides(&self.children, nodes, nodes - 1)
            && divides(&self.entries, nodes, entries)
            && divides(&self.stems, entries, self.sounds.len())
            && self.costs.len() == entries
            && self.links.len() == classes * classes
            && self.classes.iter().chain(unknown).max().is_some_and(|&c| usize::from(c) < classes)
            && self.sounds.iter().max().is_none_or(|&sound| usize::from(sound) < Kana::COUNT)
            && checksum(&self.sounds) == self.settings.checksum
    }

    /// Stores it in a model file.
    ///
    /// # Errors
    /// When its settings have no JSON form.
    pub fn store(&self, file: &mut ModelFile<'_>) -> Result<(), Error> {
        file.put_array(Self::NAME, "links", &self.links);
        file.put_array(Self::NAME, "labels", &self.labels);
        file.put_array(Self::NAME, "children", &counts(&self.children, |count| count as u16));
        file.put_array(Self::NAME, "entries", &counts(&self.entries, |count| count as u8));
        file.put_array(Self::NAME, "classes", &self.classes);
        file.put_array(Self::NAME, "costs", &self.costs);
        file.put_array(Self::NAME, "stems", &counts(&self.stems, |count| count as u8));
        file.put_array(Self::NAME, "sounds", &self.sounds);
        file.put_settings(Self::NAME, &self.settings)
    }

    /// The same for two dictionaries only if they hold the same words.
    pub fn checksum(&self) -> u32 {
        self.settings.checksum
    }

    /// The node that `c` leads to from `node`; the root is 0.
    pub(crate) fn child(&self, node: usize, c: char) -> Option<usize> {
        let children = span(&self.children, node);
        let at = self.labels[1..][children.clone()].binary_search(&u16::try_from(c).ok()?).ok()?;
        Some(1 + children.start + at)
    }

    pub(crate) fn entries_of(&self, node: usize) -> Range<usize> {
        span(&self.entries, node)
    }

    pub(crate) fn stem(&self, entry: usize) -> impl Iterator<Item = Kana> {
        self.sounds[span(&self.stems, entry)].iter().map(|&sound| Kana(sound))
    }

    /// `[classes]`: the cost of each after `class`.
    pub(crate) fn links_after(&self, class: u16) -> &[i8] {
        let classes = self.settings.classes.len();
        &self.links[usize::from(class) * classes..][..classes]
    }
}
