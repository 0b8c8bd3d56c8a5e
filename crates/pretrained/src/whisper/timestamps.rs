//! Whisper's timestamp tokens: `<|0.00|> some text <|2.40|><|3.00|> more text <|5.20|>`.
//!
//! They make it account for all of the audio, and show how far it got when it stops early.

use std::ops::Range;

use yodomi_ops::vector;

use super::Controls;

/// The first segment begins within this many frames, so that no opening is passed over.
const LATEST_START: usize = 50;

/// A phrase of a transcript.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    /// When it is said, in frames of 20 ms. This can be off by a second.
    pub frames: Range<usize>,
    /// Its text.
    pub tokens: Vec<u32>,
    /// The mean log probability of those.
    pub log_p: f32,
}

/// Takes all probability from the tokens that cannot follow `tokens`.
pub(super) fn constrain(controls: &Controls, tokens: &[u32], p: &mut [f32]) {
    let (end, zero) = (controls.eos_token_id as usize, controls.no_timestamps_token_id + 1);
    controls.suppress_tokens.iter().for_each(|&token| p[token as usize] = 0.0);
    let (words, times) = p.split_at_mut(zero as usize);
    words[end + 1..].fill(0.0);

    let frame = |token: &u32| token.checked_sub(zero).map(|frame| frame as usize);
    let earliest = tokens.iter().rev().find_map(frame).unwrap_or(0);
    let mut allow = |frames: Range<usize>| {
        let outside = times.iter_mut().enumerate().filter(|(frame, _)| !frames.contains(frame));
        outside.for_each(|(_, p)| *p = 0.0);
    };
    let mut are_times = tokens.iter().rev().map(|token| frame(token).is_some());
    match (are_times.next(), are_times.next()) {
        (None, _) => {
            words.fill(0.0);
            allow(0..LATEST_START + 1);
        }
        // A segment has just begun,
        (Some(true), None | Some(true)) => allow(0..0),
        // has just ended,
        (Some(true), Some(false)) => {
            words[..end].fill(0.0);
            allow(earliest..usize::MAX);
        }
        // or is under way.
        (Some(false), _) => allow(earliest + 1..usize::MAX),
    }
    // The times share their probability out, so they compete with each word as one.
    if vector::sum(times) > vector::max(words) {
        words.fill(0.0);
    }
}

/// The segments of a transcript of `length` frames. One that is left open runs to their end.
pub(super) fn segments(
    controls: &Controls,
    tokens: &[u32],
    log_ps: &[f32],
    length: usize,
) -> Vec<Segment> {
    let frame = |at: usize| {
        let frame = tokens.get(at)?.checked_sub(controls.no_timestamps_token_id + 1)?;
        Some(length.min(frame as usize))
    };
    let is_text = |token: &u32| *token < controls.eos_token_id;
    let (mut segments, mut end) = (Vec::new(), 0);
    for run in tokens.chunk_by(|a, b| is_text(a) == is_text(b)) {
        let start = end;
        end += run.len();
        if is_text(&run[0]) {
            segments.push(Segment {
                frames: start.checked_sub(1).and_then(frame).unwrap_or(0)
                    ..frame(end).unwrap_or(length),
                tokens: run.to_vec(),
                log_p: log_ps[start..end].iter().sum::<f32>() / run.len() as f32,
            });
        }
    }
    segments
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::whisper::Tasks;

    /// Tokens 0 to 2 are text, 3 is the end, and frame 0 is token 6.
    fn controls() -> Controls {
        Controls {
            eos_token_id: 3,
            decoder_start_token_id: 4,
            prev_sot_token_id: 4,
            no_timestamps_token_id: 5,
            task_to_id: Tasks { transcribe: 4 },
            lang_to_id: Default::default(),
            suppress_tokens: vec![2],
        }
    }

    #[test]
    fn times_come_in_pairs_and_never_go_back() {
        let allowed = |tokens: &[u32], time: f32| {
            let mut p = [[1.0; 6].as_slice(), &[time; 4]].concat();
            constrain(&controls(), tokens, &mut p);
            (0..p.len()).filter(|&token| p[token] > 0.0).collect::<Vec<_>>()
        };
        assert_eq!(allowed(&[], 0.1), [6, 7, 8, 9]);
        assert_eq!(allowed(&[7], 0.1), [0, 1, 3]);
        assert_eq!(allowed(&[7, 0], 0.1), [0, 1, 3, 8, 9]);
        assert_eq!(allowed(&[7, 0], 0.6), [8, 9]);
        assert_eq!(allowed(&[7, 0, 8], 0.1), [3, 8, 9]);
        assert_eq!(allowed(&[7, 0, 8, 8], 0.1), [0, 1, 3]);
    }

    #[test]
    fn a_segment_lies_between_its_times() {
        let found = segments(&controls(), &[6, 0, 1, 8, 9, 1, 3], &[-1.0; 7], 20);
        let segment =
            |frames, tokens: &[u32]| Segment { frames, tokens: tokens.into(), log_p: -1.0 };
        assert_eq!(found, [segment(0..2, &[0, 1]), segment(3..20, &[1])]);
    }
}
