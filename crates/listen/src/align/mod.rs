//! Finding the letters of a transcript's words among those that wav2vec2 heard.

mod anchors;
mod search;
mod unwritten;

use std::collections::BTreeMap;
use std::ops::Range;

use yodomi_transcript::{Interval, Utterance};

use crate::heard::{FRAMES_PER_SECOND, Frame};
use crate::spelling::Word;
pub(crate) use anchors::Hypothesis;
pub(crate) use search::Found;
use search::{Sought, search};

/// How far a word may be from its utterance's stated time or from its anchors,
const SLACK: usize = FRAMES_PER_SECOND;
/// and from its own stated time, which may be an even share of a long cue.
const WORD_SLACK: usize = 15 * FRAMES_PER_SECOND;
/// Words times frames. A search this small needs no anchors,
const SMALL_SEARCH: usize = 100_000;
/// and one this large takes a tenth of a second and 25 MB.
const LARGEST_SEARCH: usize = 2_000_000;
/// Of a stretch that is larger and has no anchor, only this many words at each end are sought,
const EDGE_WORDS: usize = 50;
/// in this many frames. The rest cannot have been spoken.
const EDGE_FRAMES: usize = 60 * FRAMES_PER_SECOND;

/// A transcript's own times are taken for wrong if it fits this much better without them,
const CLEARLY_BETTER: f32 = 0.08;
/// and by this over the root of its words: a few can all be found elsewhere by chance.
const CHANCE: f32 = 1.0;
/// Fewer letters than this in a row match by chance.
const SHORTEST_PHRASE: usize = 7;
/// The characters of a short transcript.
const MOST_COMPARED: usize = 120;

/// A transcript's words, and what was heard.
#[derive(Clone, Copy)]
pub(crate) struct Aligner<'a> {
    pub utterances: &'a [Utterance],
    pub words: &'a [Word],
    pub frames: &'a [Frame],
    pub hypothesis: &'a Hypothesis,
}

/// Where the words are.
pub(crate) struct Alignment {
    /// For each word. A filled pause is never found here.
    pub found: Vec<Option<Found>>,
    /// Sequences of words that follow each other, and may overlap the other sequences.
    pub voices: Vec<Vec<usize>>,
    /// Whether the transcript's own times were heeded.
    pub is_timed: bool,
}

impl Aligner<'_> {
    /// The alignment near the transcript's times, unless it has none or they are wrong, and its fit.
    pub fn best(self) -> (Alignment, f32) {
        let with_fit = |alignment: Alignment| {
            let fit = self.fit(&alignment);
            (alignment, fit)
        };
        let plain = with_fit(self.in_order());
        if self.utterances.iter().all(|utterance| utterance.stated_time().is_none()) {
            return plain;
        }
        let timed = with_fit(self.near_stated_times());
        let chance = CHANCE / (self.words.len().max(2) as f32).sqrt();
        if plain.1 < timed.1 + chance.max(CLEARLY_BETTER) {
            return timed;
        }
        log::warn!("the transcript's times do not match the recording, so they are ignored");
        plain
    }

    /// Aligns the words in the transcript's order, ignoring its times.
    fn in_order(self) -> Alignment {
        self.align(vec![(0..self.words.len()).collect()], false)
    }

    /// Aligns each speaker's words near their stated times.
    pub fn near_stated_times(self) -> Alignment {
        let mut speakers: BTreeMap<_, Vec<(f64, usize)>> = BTreeMap::new();
        let mut start = 0.0;
        for (index, word) in self.words.iter().enumerate() {
            let utterance = &self.utterances[word.utterance];
            start = utterance.stated_time().map_or(start, |time| time.start);
            speakers.entry(&utterance.speaker).or_default().push((start, index));
        }
        let in_time = |mut words: Vec<(f64, usize)>| {
            words.sort_by(|a, b| a.0.total_cmp(&b.0));
            words.into_iter().map(|(_, index)| index).collect()
        };
        self.align(speakers.into_values().map(in_time).collect(), true)
    }

    fn align(self, voices: Vec<Vec<usize>>, is_timed: bool) -> Alignment {
        let mut found = vec![None; self.words.len()];
        for voice in &voices {
            let spelled: Vec<usize> =
                voice.iter().copied().filter(|&word| !self.words[word].is_filled_pause()).collect();
            let mut sought: Vec<Sought<'_>> =
                spelled.iter().map(|&word| self.sought(&self.words[word], is_timed)).collect();
            let forms: Vec<&str> =
                spelled.iter().map(|&word| self.words[word].form.as_str()).collect();
            put_in_order(&mut sought);
            for_each_stretch(&mut sought, SMALL_SEARCH, |first, words| {
                self.anchor(&forms[first..][..words.len()], words)
            });
            for_each_stretch(&mut sought, LARGEST_SEARCH, |_, words| keep_edges(words));
            for (&word, place) in spelled.iter().zip(search(&sought, self.frames)) {
                found[word] = place;
            }
        }
        Alignment { found, voices, is_timed }
    }

    fn sought<'w>(self, word: &'w Word, is_timed: bool) -> Sought<'w> {
        let utterance = &self.utterances[word.utterance];
        let around = |time: Interval, slack: usize| {
            let frame = |seconds: f64| (seconds * FRAMES_PER_SECOND as f64) as usize;
            let end = frame(time.end).saturating_add(slack).min(self.frames.len());
            frame(time.start).saturating_sub(slack).min(end)..end
        };
        let own = utterance.time_of(&word.tokens).filter(|_| is_timed);
        let whole = utterance.stated_time().filter(|_| is_timed);
        let whole = whole.map(|whole| own.map_or(whole, |own| whole.union(own)));
        let mut bounds = whole.map_or(0..self.frames.len(), |time| around(time, SLACK));
        if let Some(near) = own.map(|time| around(time, WORD_SLACK)) {
            bounds = bounds.start.max(near.start)..bounds.end.min(near.end);
        }
        Sought { sounds: &word.sounds, bounds, stated: own.or(whole).map(|time| around(time, 0)) }
    }

    /// Narrows the bounds that the words share. Each lies between the second anchors before and
    /// after it, so that one wrong anchor does no harm.
    fn anchor(self, forms: &[&str], words: &mut [Sought<'_>]) {
        let shared = words[0].bounds.clone();
        let anchors = anchors::find(forms, self.hypothesis, &shared);
        let frames =
            |index: usize| anchors.get(index).map(|anchor| &self.hypothesis.frames[anchor.heard]);
        for (index, word) in words.iter_mut().enumerate() {
            let next = anchors.partition_point(|anchor| anchor.word <= index);
            let start = next
                .checked_sub(2)
                .and_then(frames)
                .map_or(0, |frames| frames.start.saturating_sub(SLACK));
            let end = frames(next + 1).map_or(usize::MAX, |frames| frames.end + SLACK);
            word.bounds =
                start.clamp(shared.start, shared.end)..end.clamp(shared.start, shared.end);
        }
    }

    /// The share of the letters that were heard in phrases: runs of words that were each mostly
    /// heard. A transcript of another recording finds its words only here and there.
    fn fit(self, alignment: &Alignment) -> f32 {
        let (mut heard, mut all) = (0, 0);
        for voice in &alignment.voices {
            let spelled: Vec<usize> =
                voice.iter().copied().filter(|&word| !self.words[word].is_filled_pause()).collect();
            let letters = |word: usize| self.words[word].sounds.len();
            let clear = |word: usize| {
                alignment.found[word].as_ref().filter(|found| 3 * found.heard >= 2 * letters(word))
            };
            let are_joined =
                |&a: &usize, &b: &usize| clear(a).and(clear(b)).is_some_and(|b| !b.follows_passage);
            let own: usize = spelled.iter().map(|&word| letters(word)).sum();
            let phrases = spelled
                .chunk_by(are_joined)
                .map(|phrase| phrase.iter().filter_map(|&word| Some(clear(word)?.heard)).sum());
            heard += phrases
                .filter(|&length: &usize| length >= SHORTEST_PHRASE.min(own / 4))
                .sum::<usize>();
            all += own;
        }
        if all == 0 { 1.0 } else { heard as f32 / all as f32 }
    }

    /// The share of the words that begin a run of characters which the hypothesis has too, in
    /// order. Where the transcript is the longer, only as much of it is expected as was heard.
    pub fn anchored_share(self) -> f32 {
        let forms: Vec<&str> = self.words.iter().map(|word| word.form.as_str()).collect();
        let written: usize = forms.iter().map(|form| form.chars().count()).sum();
        let heard = (self.hypothesis.characters.len() as f32 / written as f32).clamp(0.25, 1.0);
        let anchors = anchors::find(&forms, self.hypothesis, &(0..self.frames.len()));
        anchors.len() as f32 / (heard * forms.len() as f32).max(1.0)
    }

    /// How alike the characters of a short transcript and of the hypothesis are, from 0 to 1.
    /// A long one gets 0.
    pub fn likeness(self) -> f32 {
        let spelled = self.words.iter().filter(|word| !word.is_filled_pause());
        let written: Vec<char> = spelled.flat_map(|word| word.form.chars()).collect();
        let heard = &self.hypothesis.characters;
        let longer = written.len().max(heard.len());
        if !(1..=MOST_COMPARED).contains(&longer) {
            return 0.0;
        }
        1.0 - strsim::generic_levenshtein(&written, heard) as f32 / longer as f32
    }
}

/// Makes neither end of the bounds go back. Words without times stay between their timed neighbours.
fn put_in_order(words: &mut [Sought<'_>]) {
    let mut end = usize::MAX;
    for word in words.iter_mut().rev() {
        match word.stated {
            Some(_) => end = word.bounds.end,
            None => word.bounds.end = word.bounds.end.min(end),
        }
    }
    let mut reached = 0..0;
    for word in words {
        let start = word.bounds.start.max(reached.start);
        reached = start..word.bounds.end.max(reached.end).max(start);
        word.bounds = reached.clone();
    }
}

/// Gives `narrow` each run of words that share their bounds and would cost more than `size` to
/// search, with the index of its first.
fn for_each_stretch<'a>(
    words: &mut [Sought<'a>],
    size: usize,
    narrow: impl Fn(usize, &mut [Sought<'a>]),
) {
    let mut first = 0;
    for stretch in words.chunk_by_mut(|a, b| a.bounds == b.bounds) {
        if stretch.len() * stretch[0].bounds.len() > size {
            narrow(first, stretch);
        }
        first += stretch.len();
    }
    // A narrower stretch can now end before, or begin after, its neighbours.
    let mut end = usize::MAX;
    for word in words.iter_mut().rev() {
        end = end.min(word.bounds.end);
        word.bounds.end = end;
    }
    let mut start = 0;
    for word in words {
        start = start.max(word.bounds.start);
        word.bounds = start..word.bounds.end.max(start);
    }
}

fn keep_edges(words: &mut [Sought<'_>]) {
    let Range { start, end } = words[0].bounds;
    let reach = EDGE_FRAMES.min((end - start) / 2);
    let (count, edge) = (words.len(), EDGE_WORDS.min(words.len().div_ceil(2)));
    for (index, word) in words.iter_mut().enumerate() {
        word.bounds = match index {
            _ if index < edge => start..start + reach,
            _ if index + edge >= count => end - reach..end,
            _ => start + reach..start + reach,
        };
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use yodomi_transcript::Lang;

    use super::*;
    use crate::heard::Heard;
    use crate::spelling::spell;
    use crate::voice::Texture;

    fn babble(seed: u64, words: usize) -> String {
        let mut random = yodomi_ops::Random::seed_from_u64(seed);
        let letter = |at: usize| if at % 6 == 5 { ' ' } else { random.random_range('a'..='z') };
        (0..6 * words).map(letter).collect()
    }

    fn starts_and_fit(text: &str, spoken: &str) -> (Vec<Option<usize>>, f32) {
        starts_and_fit_in(
            text,
            &Heard { frames: search::tests::frames(spoken), ..Heard::default() },
        )
    }

    fn starts_and_fit_in(text: &str, heard: &Heard) -> (Vec<Option<usize>>, f32) {
        let utterances = &[Utterance::new("1", text, Some(Lang::En))];
        let (words, hypothesis) = (&spell(0, &utterances[0], None), &heard.hypothesis());
        let aligner = Aligner { utterances, words, frames: &heard.frames, hypothesis };
        let alignment = aligner.in_order();
        (
            alignment.found.iter().map(|found| Some(found.as_ref()?.frames.start)).collect(),
            aligner.fit(&alignment),
        )
    }

    #[test]
    fn a_long_transcript_survives_silence_repeats_and_passages_on_either_side() {
        let (refrain, verse) = (babble(1, 100), babble(2, 300));
        let spoken =
            [&*refrain, &refrain, &" ".repeat(6000), &babble(3, 500), &verse, &refrain].concat();
        let text = [&*refrain, &refrain, &verse, &babble(4, 400), &refrain].concat();
        let (starts, fit) = starts_and_fit(&text, &spoken);
        let from = |first: usize, words: usize| {
            (0..words).map(|word| Some(first + 6 * word)).collect::<Vec<_>>()
        };
        assert_eq!(starts[..200], from(0, 200));
        assert_eq!(starts[200..500], from(10_200, 300));
        assert_eq!(starts[900..], from(12_000, 100));
        assert!(fit > 0.55, "{fit}");
    }

    #[test]
    fn a_misheard_word_stays_out_of_the_music() {
        let music = [" ".repeat(500), "an".into(), " ".repeat(500)].concat();
        let spoken = format!("we left early{music}xqzxq took the ferry");
        let mut heard = Heard { frames: search::tests::frames(&spoken), ..Heard::default() };
        heard.frames[313..713].iter_mut().for_each(|frame| frame.texture = Texture::Changing);
        heard.mark_wordless();
        let (starts, _) = starts_and_fit_in("we left early and took the ferry", &heard);
        assert!(starts[3] >= spoken.find('x'), "{starts:?}");
    }

    #[test]
    fn a_few_words_leave_their_times_only_if_they_are_not_there() {
        let is_timed = |opening: &str| {
            let spoken = [opening, &" ".repeat(500), "we took that ferry"].concat();
            let heard = Heard { frames: search::tests::frames(&spoken), ..Heard::default() };
            let mut utterances = [Utterance::new("1", "we took that ferry", Some(Lang::En))];
            utterances[0].time = Some(Interval { start: 0.0, end: 0.4 });
            let (words, hypothesis) = (&spell(0, &utterances[0], None), &heard.hypothesis());
            let aligner =
                Aligner { utterances: &utterances, words, frames: &heard.frames, hypothesis };
            aligner.best().0.is_timed
        };
        assert!(is_timed("we took that xxxxx"));
        assert!(!is_timed("xx xxxx xxxx xxxxx"));
    }

    #[test]
    fn another_recording_does_not_fit() {
        assert!(starts_and_fit(&babble(1, 1000), &babble(2, 1000)).1 < 0.02);
    }
}
