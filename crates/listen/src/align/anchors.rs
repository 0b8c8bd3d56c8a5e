//! Finding roughly where each word is, by the runs of characters that a recogniser also wrote.

use std::ops::Range;

use rustc_hash::FxHashMap;
use yodomi_transcript::Lang;

/// Of a run that was heard more often, only those nearest its expected place are tried.
const MOST_OCCURRENCES: usize = 32;
/// How far away, in runs' lengths, another match may be and still confirm one.
const NEIGHBOURHOOD: usize = 12;
/// Anchors on a smaller share of the words are chance.
const LEAST_SHARE: f32 = 0.04;

/// What a recogniser wrote, without spaces.
pub(crate) struct Hypothesis {
    pub characters: Vec<char>,
    /// For each, frames within which it was said. Neither end ever goes back.
    pub frames: Vec<Range<usize>>,
    /// How many characters in a row are unlikely to match a transcript by chance.
    pub run: usize,
}

impl Hypothesis {
    pub fn new(lang: Lang) -> Self {
        let run = if lang == Lang::Ja { 3 } else { 8 };
        Self { characters: Vec::new(), frames: Vec::new(), run }
    }
}

/// A word whose beginning matches the hypothesis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Anchor {
    pub word: usize,
    /// The match's place among the words' characters, and among the hypothesis's.
    written: usize,
    pub heard: usize,
}

/// The longest chain of matches that goes forward in both `forms` and the hypothesis `within`
/// some frames, without those that no neighbour confirms.
pub(super) fn find(forms: &[&str], hypothesis: &Hypothesis, within: &Range<usize>) -> Vec<Anchor> {
    let Hypothesis { characters, frames, run } = hypothesis;
    let first = frames.partition_point(|frames| frames.end <= within.start);
    let heard =
        &characters[first..frames.partition_point(|frames| frames.start < within.end).max(first)];
    let mut places: FxHashMap<&[char], Vec<usize>> = FxHashMap::default();
    for (at, characters) in heard.windows(*run).enumerate() {
        places.entry(characters).or_default().push(first + at);
    }
    let text: Vec<char> = forms.iter().flat_map(|form| form.chars()).collect();

    // Hunt and Szymanski: ends[n] is the match that ends a chain of n + 1 earliest in the hypothesis.
    let mut links: Vec<(Anchor, Option<usize>)> = Vec::new();
    let (mut ends, mut written): (Vec<usize>, _) = (Vec::new(), 0);
    for (word, form) in forms.iter().enumerate() {
        if let Some(places) = text.get(written..written + run).and_then(|run| places.get(run)) {
            let expected =
                first + (heard.len() as f64 * written as f64 / text.len() as f64) as usize;
            let nearest =
                places.partition_point(|&at| at < expected).saturating_sub(MOST_OCCURRENCES / 2);
            let nearest = nearest.min(places.len().saturating_sub(MOST_OCCURRENCES));
            for &heard in places[nearest..].iter().take(MOST_OCCURRENCES).rev() {
                let length = ends.partition_point(|&end| links[end].0.heard < heard);
                links.push((
                    Anchor { word, written, heard },
                    length.checked_sub(1).map(|last| ends[last]),
                ));
                match ends.get_mut(length) {
                    Some(end) => *end = links.len() - 1,
                    None => ends.push(links.len() - 1),
                }
            }
        }
        written += form.chars().count();
    }
    let chain = std::iter::successors(ends.last().copied(), |&link| links[link].1);
    let mut chain: Vec<Anchor> = chain.map(|link| links[link].0).collect();
    chain.reverse();

    let is_confirmed = |index: usize| {
        let anchor = chain[index];
        let near = &chain[index.saturating_sub(*run)..chain.len().min(index + run + 1)];
        near.iter().any(|other| {
            let (written, heard) =
                (other.written.abs_diff(anchor.written), other.heard.abs_diff(anchor.heard));
            (*run..=NEIGHBOURHOOD * run).contains(&written)
                && written.abs_diff(heard) <= 2 + written / 4
        })
    };
    let anchors: Vec<Anchor> =
        (0..chain.len()).filter(|&index| is_confirmed(index)).map(|index| chain[index]).collect();
    if (anchors.len() as f32) < LEAST_SHARE * forms.len() as f32 { Vec::new() } else { anchors }
}
