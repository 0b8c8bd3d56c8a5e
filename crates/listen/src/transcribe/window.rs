//! Whisper's transcript of one window, checked against what else was heard there.

use std::ops::Range;

use yodomi_pretrained::{Decoding, Segment, Whisper};
use yodomi_transcript::Lang;

use super::Piece;
use super::letters::Distance;
use super::stretches::pause_in;
use crate::heard::{FRAMES_PER_SECOND, Heard};
use crate::verbatim;

/// Whisper invents words for noise and music. Where wav2vec2 heard fewer letters than this,
const FEWEST_LETTERS_PER_SECOND: usize = 2;
/// a phrase needs this mean log probability, and this much more for Whisper's doubt of any speech,
const LEAST_LOG_P: f32 = -1.0;
const LOG_P_PER_DOUBT: f32 = 2.0;
/// which must stay under this probability.
const MOST_DOUBT: f32 = 0.4;
/// The frames by which a phrase's time is taken to be off.
const SLACK: usize = FRAMES_PER_SECOND / 4;
/// Beyond that, this many letters or frames of voice between two phrases are speech that was missed.
const MISSED_LETTERS: usize = 6;
const MISSED_VOICE: usize = FRAMES_PER_SECOND;
/// A loop has this many tokens and turns beyond its first, which is more than a stutter has.
const LOOP_TOKENS: usize = 16;
const LOOP_TURNS: usize = 2;

/// Up to 30 seconds of a recording.
pub(super) struct Window<'a> {
    pub whisper: &'a Whisper,
    pub heard: &'a Heard,
    pub frames: Range<usize>,
}

/// What Whisper made of a window.
#[derive(Default)]
pub(super) struct Pass {
    pub phrases: Vec<Piece>,
    /// The parts that still need transcribing.
    pub passed_over: Vec<Range<usize>>,
}

impl Window<'_> {
    /// Whether either recogniser takes it for speech, given Whisper's `doubt` of that.
    pub fn has_speech(&self, doubt: f32) -> bool {
        self.has_letters(&self.frames) || doubt < MOST_DOUBT
    }

    /// The prompt keeps hesitations, but can make Whisper loop or leave words out. It then tries
    /// again without.
    pub fn write(&self, decoding: &mut Decoding<'_>, lang: Lang) -> Pass {
        let doubt = self.whisper.no_speech(decoding);
        if !self.has_speech(doubt) {
            return Pass::default();
        }
        let least_log_p = LEAST_LOG_P + LOG_P_PER_DOUBT * doubt;
        // wav2vec2 spells only English, and only where it hears well.
        let is_spelled = lang == Lang::En && self.has_letters(&self.frames);
        let letters = self.heard.letters(self.frames.clone()).filter(|_| is_spelled);
        let letters: Vec<char> = letters.map(|(_, letter)| letter).collect();
        let mut best: Vec<Piece> = Vec::new();
        let length = |phrases: &[Piece]| phrases.iter().map(|own| own.text.len()).sum::<usize>();
        for prompt in [verbatim::style(lang).prompt, ""] {
            let mut segments = self.whisper.transcribe(
                decoding,
                self.frames.len(),
                lang.code(),
                prompt,
                Distance::new(&letters),
            );
            let has_looped = cut_loop(&mut segments);
            let phrases: Vec<Piece> =
                segments.iter().filter_map(|own| self.phrase(own, least_log_p)).collect();
            let is_sound = !has_looped
                && !phrases.is_empty()
                && !phrases.iter().any(|own| self.is_sparse(own));
            if is_sound || length(&phrases) > length(&best) {
                best = phrases;
            }
            if is_sound {
                break;
            }
        }
        Pass { passed_over: self.passed_over(&best), phrases: best }
    }

    /// A segment with its place in the recording, unless it seems invented.
    fn phrase(&self, segment: &Segment, least_log_p: f32) -> Option<Piece> {
        let [start, end] =
            [segment.frames.start, segment.frames.end].map(|at| self.frames.start + at);
        let frames = start.min(self.frames.end - 1)..end;
        let text = self.whisper.text(&segment.tokens);
        let is_likely = segment.log_p > least_log_p && self.heard.voiced(frames.clone()) >= SLACK;
        (is_likely || self.has_letters(&frames)).then_some(Piece { frames, text })
    }

    /// Whether a phrase has far too few words for its time. A Japanese character is three bytes
    /// and about two letters.
    fn is_sparse(&self, Piece { frames, text }: &Piece) -> bool {
        // In noise the voice stands in for the letters: speech has one in three frames, or more.
        let letters = self.letters(frames).max(self.heard.voiced(frames.clone()) / 6);
        letters > text.len() + 2 * MISSED_LETTERS
    }

    /// The parts with speech before, between and after some phrases.
    fn passed_over(&self, phrases: &[Piece]) -> Vec<Range<usize>> {
        let ends = phrases.iter().map(|phrase| phrase.frames.end);
        let starts = phrases.iter().map(|phrase| phrase.frames.start);
        let gaps = [self.frames.start].into_iter().chain(ends).zip(starts.chain([self.frames.end]));
        let has_speech = |gap: &Range<usize>| {
            let inner = gap.start + SLACK..gap.end.saturating_sub(SLACK);
            self.letters(&inner) >= MISSED_LETTERS || self.heard.voiced(inner) >= MISSED_VOICE
        };
        // The whole window would only give the same again.
        let gaps = gaps.map(|(start, end)| start..end).filter(|gap| *gap != self.frames);
        let gaps =
            gaps.filter(has_speech).map(|gap| self.pause_near(gap.start)..self.pause_near(gap.end));
        gaps.filter(has_speech).collect()
    }

    /// A phrase's time can fall inside a word, half of which would then be written again.
    fn pause_near(&self, frame: usize) -> usize {
        let Range { start, end } = self.frames;
        if frame <= start || frame >= end {
            return frame;
        }
        pause_in(self.heard, frame.saturating_sub(2 * SLACK).max(start)..end.min(frame + 2 * SLACK))
    }

    fn letters(&self, frames: &Range<usize>) -> usize {
        self.heard.letters(frames.clone()).count()
    }

    fn has_letters(&self, frames: &Range<usize>) -> bool {
        let letters = self.letters(frames);
        letters > 0 && letters * FRAMES_PER_SECOND >= FEWEST_LETTERS_PER_SECOND * frames.len()
    }
}

/// Ends the segments with the first turn of a loop, if they have one, and tells whether they did.
fn cut_loop(segments: &mut Vec<Segment>) -> bool {
    let tokens: Vec<u32> = segments.iter().flat_map(|own| own.tokens.iter().copied()).collect();
    let Some(mut left) = second_turn(&tokens) else { return false };
    segments.retain_mut(|segment| {
        segment.tokens.truncate(left);
        left -= segment.tokens.len();
        !segment.tokens.is_empty()
    });
    true
}

/// Where the earliest loop begins to repeat itself.
fn second_turn(tokens: &[u32]) -> Option<usize> {
    let with_period = |period: usize| {
        let length = LOOP_TOKENS.max(LOOP_TURNS * period);
        let mut starts = period..=tokens.len().checked_sub(length)?;
        starts.find(|&at| tokens[at..][..length] == tokens[at - period..][..length])
    };
    (1..tokens.len()).filter_map(with_period).min()
}

#[test]
fn a_loop_is_said_once_and_a_stutter_in_full() {
    let looping = [&[7][..], &[1, 2].repeat(9), &[8]].concat();
    assert_eq!(second_turn(&looping), Some(3));
    assert_eq!(second_turn(&[7, 1, 2, 1, 2, 1, 2, 1, 8]), None);
}
