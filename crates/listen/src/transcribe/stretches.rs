//! Dividing a recording into the stretches that Whisper hears at once.

use std::ops::Range;

use crate::heard::{FRAMES_PER_SECOND, Heard};

/// Whisper can hear 30 seconds.
const LONGEST: usize = 28 * FRAMES_PER_SECOND;
/// It tends to stop at a long silence, so a stretch ends there,
const LONGEST_SILENCE: usize = 3 * FRAMES_PER_SECOND;
/// and has this much of it at each end.
const MARGIN: usize = FRAMES_PER_SECOND / 2;
/// A sound with fewer letters, and fewer frames of voice, is no word.
const FEWEST_LETTERS: usize = 2;
const LEAST_VOICE: usize = FRAMES_PER_SECOND / 2;
/// A pause is sought over this many frames on each side, which is longer than a stop's closure.
const PAUSE_REACH: usize = 10;
/// A letter there counts as this many decibels in one tick.
const LETTER_LEVEL: f32 = 200.0;

/// All that may be speech, cut in its pauses. In noise or music wav2vec2 may hear no letter of
/// speech that Whisper understands, so any voice counts.
pub(super) fn stretches(heard: &Heard) -> Vec<Range<usize>> {
    let has_sound = |&frame: &usize| {
        heard.frames[frame].letter().is_some() || heard.voice[2 * frame].is_spoken()
    };
    let sounds: Vec<usize> = (0..heard.frames.len()).filter(has_sound).collect();
    let mut stretches = Vec::new();
    for run in sounds.chunk_by(|a, b| b - a < LONGEST_SILENCE) {
        let mut start = run[0].saturating_sub(MARGIN);
        let end = heard.frames.len().min(run[run.len() - 1] + MARGIN);
        if heard.letters(start..end).count() < FEWEST_LETTERS && run.len() < LEAST_VOICE {
            continue;
        }
        while end - start > LONGEST {
            // The last stretch is not left as a scrap without context.
            let latest = (start + LONGEST).min(end - LONGEST / 4);
            let pause = pause_in(heard, start + LONGEST / 2..latest);
            stretches.push(start..pause);
            start = pause;
        }
        stretches.push(start..end);
    }
    stretches
}

/// The frame with the least sound around it.
pub(super) fn pause_in(heard: &Heard, frames: Range<usize>) -> usize {
    let sound = |&frame: &usize| {
        let near = frame.saturating_sub(PAUSE_REACH)..heard.frames.len().min(frame + PAUSE_REACH);
        let level: f32 = heard.voice[2 * near.start..2 * near.end].iter().map(|v| v.level).sum();
        level + LETTER_LEVEL * heard.letters(near).count() as f32
    };
    frames.clone().min_by(|a, b| sound(a).total_cmp(&sound(b))).unwrap_or(frames.end)
}

#[test]
fn a_voice_without_letters_is_heard_whole_and_cut_in_a_pause() {
    use crate::heard::Frame;
    use crate::voice::Voice;

    let spoken = Voice { level: 20.0, is_vowel: true, ..Voice::SILENT };
    let mut heard = Heard {
        frames: vec![Frame::SILENT; 3000],
        voice: vec![Voice::SILENT; 6000],
        ..Heard::default()
    };
    heard.voice[1000..3000].fill(spoken);
    heard.voice[3040..5000].fill(spoken);
    assert_eq!(stretches(&heard), [475..1510, 1510..2524]);
}
