//! From the letters of words to the times of tokens and fillers.

mod doubts;
mod written;

use std::ops::Range;

use yodomi_transcript::{Disfluency, Interval, Kind, Lang, Utterance};

use crate::align::Alignment;
use crate::edges::Gap;
use crate::fillers::{self, Candidate};
use crate::heard::Heard;
use crate::spelling::Word;
use crate::voice::{TICKS_PER_SECOND, percentile};
use crate::{Error, Session};

/// Stated times are a person's or an aligner's if half of the words begin this near their first
/// letters, in ticks. They are then better than a guess for words that wav2vec2 did not hear.
const TIGHT: f32 = 8.0;

/// The words of all speakers in the order in which they are heard.
pub(crate) struct Timeline<'a> {
    utterances: &'a [Utterance],
    words: &'a [Word],
    /// The ticks of each word that has been placed.
    ticks: Vec<Option<Range<usize>>>,
    /// The words that were placed by their letters or by tight times,
    order: Vec<usize>,
    /// and the gap before each of them and after the last.
    pub gaps: Vec<Gap>,
    /// Whether the stated times of words are [`TIGHT`].
    is_tight: bool,
}

impl Session<'_> {
    /// Writes the times of an alignment into the utterances, and adds the fillers that they lack.
    pub fn finish(
        &mut self,
        utterances: &mut [Utterance],
        words: &[Word],
        alignment: &Alignment,
        lang: Lang,
    ) -> Result<(), Error> {
        let mut timeline = Timeline::new(utterances, words, alignment, &self.heard);
        let passages: Vec<bool> =
            timeline.gaps.iter().map(|gap| doubts::is_passage(&self.heard, gap)).collect();
        let guesses = timeline.guesses(&self.heard);
        timeline.report(self.recording.name(), &passages, &guesses);
        let mut candidates = Vec::new();
        for (gap, Gap { sounds, .. }) in timeline.gaps.iter().enumerate() {
            if !passages[gap] && !doubts::is_beside(gap, &guesses) {
                candidates.extend(fillers::candidates(&self.heard, gap, sounds, lang));
            }
        }
        timeline.place_written_fillers(alignment, &mut candidates);
        let fillers = self.judge(&timeline, &passages, candidates, lang)?;
        fillers.iter().for_each(|(filler, _)| timeline.make_room(filler));
        let fillers: Vec<_> =
            fillers.iter().filter_map(|(filler, p)| timeline.as_disfluency(filler, *p)).collect();
        timeline.withdraw(&guesses);
        let times = timeline.times(alignment);

        utterances.iter_mut().for_each(|utterance| utterance.disfluencies.clear());
        for (word, time) in words.iter().zip(times) {
            // The characters of a Japanese word share its time evenly.
            let at = |token: usize| {
                milliseconds(
                    time.start + (time.end - time.start) * token as f64 / word.tokens.len() as f64,
                )
            };
            for (index, token) in
                utterances[word.utterance].tokens[word.tokens.clone()].iter_mut().enumerate()
            {
                token.time = Some(Interval { start: at(index), end: at(index + 1) });
            }
        }
        for (utterance, filler) in fillers {
            utterances[utterance].disfluencies.push(filler);
        }
        for utterance in utterances.iter_mut().filter(|utterance| !utterance.tokens.is_empty()) {
            let fillers = utterance.disfluencies.iter().filter_map(|filler| filler.time);
            utterance.time = utterance
                .tokens
                .iter()
                .filter_map(|token| token.time)
                .chain(fillers)
                .reduce(Interval::union);
        }
        Ok(())
    }
}

impl<'a> Timeline<'a> {
    fn new(
        utterances: &'a [Utterance],
        words: &'a [Word],
        alignment: &Alignment,
        heard: &Heard,
    ) -> Self {
        let stated = |word: usize| {
            let time = utterances[words[word].utterance]
                .time_of(&words[word].tokens)
                .filter(|_| alignment.is_timed)?;
            Some(ticks_of(time)).filter(|ticks| !ticks.is_empty() && ticks.end <= heard.voice.len())
        };
        let letters = |word: usize| {
            alignment.found[word].as_ref().map(|found| 2 * found.frames.start..2 * found.frames.end)
        };
        let is_clear = |word: usize| {
            alignment.found[word]
                .as_ref()
                .is_some_and(|found| 2 * found.heard > words[word].sounds.len())
        };
        let clear = (0..words.len()).filter(|&word| is_clear(word));
        let errors: Vec<f32> = clear
            .filter_map(|word| Some(stated(word)?.start.abs_diff(letters(word)?.start) as f32))
            .collect();
        let is_tight = !errors.is_empty() && percentile(errors.into_iter(), 50) <= TIGHT;
        let fixed = |word: usize| {
            stated(word).filter(|_| is_tight && !is_clear(word) && !words[word].is_filled_pause())
        };

        let mut ticks: Vec<_> =
            (0..words.len()).map(|word| fixed(word).or_else(|| letters(word))).collect();
        let mut order: Vec<(usize, Range<usize>)> =
            (0..words.len()).filter_map(|word| Some((word, ticks[word].clone()?))).collect();
        order.sort_by_key(|(_, ticks)| ticks.start);
        // Where speakers overlap, the word before a gap is the one that ends last.
        let (mut gaps, mut before): (_, Option<&(usize, Range<usize>)>) = (Vec::new(), None);
        for after in order.iter().map(Some).chain([None]) {
            let gap =
                Gap::between(heard, before.map(|(_, ticks)| ticks), after.map(|(_, ticks)| ticks));
            if let Some(ticks) = before
                .filter(|(word, _)| fixed(*word).is_none())
                .and_then(|(word, _)| ticks[*word].as_mut())
            {
                ticks.end = gap.end;
            }
            if let Some(ticks) = after
                .filter(|(word, _)| fixed(*word).is_none())
                .and_then(|(word, _)| ticks[*word].as_mut())
            {
                ticks.start = gap.start;
            }
            gaps.push(gap);
            before = before.into_iter().chain(after).max_by_key(|(_, ticks)| ticks.end);
        }
        Self {
            utterances,
            words,
            ticks,
            order: order.iter().map(|&(word, _)| word).collect(),
            gaps,
            is_tight,
        }
    }

    /// The time that the transcript gives a word, or else its utterance, if the alignment trusts it.
    fn stated(&self, word: usize, alignment: &Alignment) -> Option<Interval> {
        let (word, utterance) = (&self.words[word], &self.utterances[self.words[word].utterance]);
        utterance.time_of(&word.tokens).or(utterance.time).filter(|_| alignment.is_timed)
    }

    /// Leaves the words that are `guesses` only a start, so that nothing is cut by their times.
    /// The transcript's own times are no guess.
    fn withdraw(&mut self, guesses: &[bool]) {
        let guessed = self.order.iter().zip(guesses).filter(|&(_, &is_guess)| is_guess);
        for (&word, _) in guessed.filter(|_| !self.is_tight) {
            self.ticks[word].iter_mut().for_each(|ticks| ticks.end = ticks.start);
        }
    }

    /// Takes a filler's ticks from the words that it joins.
    fn make_room(&mut self, filler: &Candidate) {
        let [before, after] = self.beside(filler);
        if let Some(ticks) = before.and_then(|word| self.ticks[word].as_mut()) {
            ticks.end = ticks.end.min(filler.ticks.start).max(ticks.start);
        }
        if let Some(ticks) = after.and_then(|word| self.ticks[word].as_mut()) {
            ticks.start = ticks.start.max(filler.ticks.end).min(ticks.end);
        }
    }

    fn beside(&self, filler: &Candidate) -> [Option<usize>; 2] {
        [filler.gap.checked_sub(1), Some(filler.gap)].map(|place| self.order.get(place?).copied())
    }

    /// A heard filler, and the utterance that it belongs to. Between two, it more often opens the second.
    fn as_disfluency(&self, filler: &Candidate, p: f32) -> Option<(usize, Disfluency)> {
        let (gap, [before, after]) =
            (&self.gaps[filler.gap], self.beside(filler).map(|word| Some(&self.words[word?])));
        let is_trailing = 2 * filler.ticks.start.saturating_sub(gap.end) + TICKS_PER_SECOND / 2
            < gap.start.saturating_sub(filler.ticks.end);
        let bytes = |word: &Word| self.utterances[word.utterance].bytes_of(&word.tokens);
        let (word, at) = match (before, after) {
            (Some(before), Some(after)) if is_trailing && before.utterance != after.utterance => {
                (before, bytes(before).end)
            }
            (_, Some(after)) => (after, bytes(after).start),
            (before, None) => (before?, bytes(before?).end),
        };
        let time = Some(time_of(&filler.ticks));
        Some((
            word.utterance,
            Disfluency { time, p: Some(p), ..Disfluency::new(Kind::Filler, at..at) },
        ))
    }

    /// The words at some places of the order as Whisper would write them, with the punctuation and
    /// written fillers between them, and with the fillers that follow.
    pub fn text(&self, places: Range<usize>) -> String {
        let mut text = String::new();
        for &index in &self.order[places] {
            let fillers = self.words[index + 1..].iter().take_while(|word| word.is_filled_pause());
            let fillers =
                fillers.take_while(|filler| filler.utterance == self.words[index].utterance);
            for word in std::iter::once(&self.words[index]).chain(fillers) {
                let utterance = &self.utterances[word.utterance];
                let bytes = utterance.bytes_of(&word.tokens);
                text.push_str(if utterance.lang == Some(Lang::Ja) { "" } else { " " });
                text.push_str(&utterance.text[bytes.clone()]);
                text.extend(
                    utterance.text[bytes.end..]
                        .chars()
                        .next()
                        .filter(|&mark| ",.?!、。？".contains(mark)),
                );
            }
        }
        // Which mark comes before a filler is for Whisper to say.
        text.trim_end_matches(|mark| ",.?!、。？".contains(mark)).to_owned()
    }

    /// The time of each word. One that was not placed takes none, between its neighbours.
    fn times(&self, alignment: &Alignment) -> Vec<Interval> {
        let mut times = vec![Interval { start: 0.0, end: 0.0 }; self.words.len()];
        for voice in &alignment.voices {
            let placed = |word: usize| self.ticks[word].as_ref().map(time_of);
            let mut reached = 0.0;
            let mut next = 0;
            for (place, &word) in voice.iter().enumerate() {
                next = (next.max(place)..voice.len())
                    .find(|&next| self.ticks[voice[next]].is_some())
                    .unwrap_or(voice.len());
                let limit = voice
                    .get(next)
                    .and_then(|&next| placed(next))
                    .map_or(f64::INFINITY, |time| time.start);
                let stated = self.stated(word, alignment);
                let opens = self.words[word].tokens.start == 0 && limit.is_finite();
                let at = stated.map_or(if opens { limit } else { reached }, |time| time.start);
                let at = at
                    .min(limit)
                    .min(self.gaps[self.order.len()].start as f64 / TICKS_PER_SECOND as f64);
                let time = placed(word).unwrap_or(Interval { start: at, end: at });
                times[word] =
                    Interval { start: time.start.max(reached), end: time.end.max(reached) };
                reached = times[word].end;
            }
        }
        times
    }
}

fn time_of(ticks: &Range<usize>) -> Interval {
    let seconds = |tick: usize| tick as f64 / TICKS_PER_SECOND as f64;
    Interval { start: seconds(ticks.start), end: seconds(ticks.end) }
}

fn ticks_of(time: Interval) -> Range<usize> {
    let tick = |seconds: f64| (seconds * TICKS_PER_SECOND as f64).round() as usize;
    tick(time.start)..tick(time.end)
}

fn milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}
