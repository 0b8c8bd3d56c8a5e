//! Telling a filler from a breath, a laugh, a drawn-out word or a word that the transcript missed.

use std::ops::Range;

use yodomi_transcript::Lang;

use crate::edges::{Burst, CLOSURE, Gap};
use crate::heard::Heard;
use crate::spelling::Sound;
use crate::timeline::Timeline;
use crate::verbatim::Reader;
use crate::voice::{TICKS_PER_SECOND, Voice, distance, mean_shape, percentile};
use crate::{Error, Session};

/// The fault of running on from a word or into one.
const JOINED: f32 = 0.25;
/// A sound with less evidence than this is not taken even for a written filler.
pub(crate) const HOPELESS: f32 = -2.5;
/// An unwritten one is at least this long, and at most this far from a word, in ticks.
const SHORTEST: usize = 10;
const FURTHEST: usize = 3 * TICKS_PER_SECOND;
/// It hears this many ticks at once, beginning a little before a sound and going on a little after.
const WINDOW: usize = 29 * TICKS_PER_SECOND;
const RUN_UP: usize = 5 * TICKS_PER_SECOND;
const RUN_ON: usize = 2 * TICKS_PER_SECOND;

/// A sound between words that may be a filler.
pub(crate) struct Candidate {
    /// The gap that it is in, which comes before the word of this place in the timeline's order.
    pub gap: usize,
    pub ticks: Range<usize>,
    /// What its sound alone adds to the log odds.
    pub evidence: f32,
}

/// How far `value` is along the way from `fine` to `bad`: 0 before it, 1 at its end, and more beyond.
fn excess(value: f32, fine: f32, bad: f32) -> f32 {
    ((value - fine) / (bad - fine)).max(0.0)
}

/// The sounds of a gap. Two that touch are one if together they are no less like a filler, as the
/// vowel and the hum of an "um" are.
pub(crate) fn candidates(
    heard: &Heard,
    gap: usize,
    sounds: &[Burst],
    lang: Lang,
) -> Vec<Candidate> {
    let mut joined: Vec<(Burst, f32)> = Vec::new();
    for sound in sounds {
        let own = evidence(heard, sound, lang);
        if let Some((last, before)) = joined.last_mut()
            && sound.ticks.start <= last.ticks.end + if lang == Lang::Ja { CLOSURE } else { 2 }
            && !(is_drawn_out(heard, last) || is_drawn_out(heard, sound))
        {
            let ticks = last.ticks.start..sound.ticks.end;
            let both = Burst {
                ticks,
                is_joined: last.is_joined || sound.is_joined,
                loudness: last.loudness.max(sound.loudness),
            };
            let together = evidence(heard, &both, lang);
            if together >= own.max(*before) - 2.0 * JOINED - 0.1 {
                (*last, *before) = (both, together);
                continue;
            }
        }
        joined.push((sound.clone(), own));
    }
    joined
        .into_iter()
        .map(|(sound, evidence)| Candidate { gap, ticks: sound.ticks, evidence })
        .collect()
}

fn letters(heard: &Heard, sound: &Burst) -> String {
    heard.letters(sound.ticks.start / 2..sound.ticks.end / 2).map(|(_, letter)| letter).collect()
}

/// A word that is only drawn out gives wav2vec2 no new letter.
fn is_drawn_out(heard: &Heard, sound: &Burst) -> bool {
    sound.is_joined && letters(heard, sound).is_empty()
}

/// A filled pause is a long, voiced, steady vowel on a level pitch, perhaps closing to a hum.
/// Each way in which a sound is clearly not that costs it two nats.
fn evidence(heard: &Heard, sound: &Burst, lang: Lang) -> f32 {
    const TYPICAL: f32 = 1.0;
    let ticks = &heard.voice[sound.ticks.clone()];
    let length = ticks.len() as f32;
    let voiced: Vec<_> = ticks.iter().copied().filter(Voice::has_pitch).collect();
    let pitch = |percent| percentile(voiced.iter().map(|tick| tick.pitch), percent);
    let unsteadiness = ticks.chunks(ticks.len().div_ceil(2)).map(|half| {
        let mean = mean_shape(half);
        percentile(half.iter().map(|tick| distance(&tick.shape, &mean)), 50)
    });
    let unsteadiness = unsteadiness.fold(f32::MAX, f32::min);
    let letters = letters(heard, sound);
    // えーと and あのー have consonants.
    let allowed = if lang == Lang::Ja { 1 } else { 0 };
    let strange =
        letters.matches(|letter| !Sound::OF_FILLERS.has(letter)).count().saturating_sub(allowed);
    let faults = [
        excess(length, 18.0, 10.0),
        excess(length, 150.0, 300.0),
        excess(ticks.iter().filter(|tick| tick.is_voiced()).count() as f32 / length, 0.6, 0.25),
        excess(voiced.len() as f32 / length, 0.5, 0.0) / 2.0,
        excess(pitch(75) - pitch(25), 2.0, 6.0).min(0.75),
        if lang == Lang::Ja { 0.0 } else { excess(unsteadiness, 3.0, 5.0) },
        excess(sound.loudness, -12.0, -22.0),
        strange as f32 / 2.0 + letters.len().saturating_sub(4) as f32 / 2.0,
        if sound.is_joined { JOINED } else { 0.0 },
        if is_drawn_out(heard, sound) { 1.25 } else { 0.0 },
    ];
    log::trace!("{:?} {letters:?} joined {}: {faults:.1?}", sound.ticks, sound.is_joined);
    TYPICAL - 2.0 * faults.iter().sum::<f32>()
}

impl Session<'_> {
    /// Each candidate that is likelier a filler than not, with its probability. Whisper would lose
    /// its place in a gap that `is_passage`, so it never reads across one.
    pub fn judge(
        &mut self,
        timeline: &Timeline<'_>,
        is_passage: &[bool],
        mut candidates: Vec<Candidate>,
        lang: Lang,
    ) -> Result<Vec<(Candidate, f32)>, Error> {
        candidates.retain(|Candidate { gap, ticks, evidence }| {
            let Gap { end, start, .. } = timeline.gaps[*gap];
            let is_near = *gap > 0 && ticks.start < end + FURTHEST
                || gap + 1 < is_passage.len() && start < ticks.end + FURTHEST;
            *evidence > HOPELESS && ticks.len() >= SHORTEST && is_near
        });

        // Each window's first word, frames and candidates.
        let (mut firsts, mut windows, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        let mut rest = &candidates[..];
        while let Some(Candidate { gap, ticks, .. }) = rest.first() {
            let is_near = |&word: &usize| {
                timeline.gaps[word].start + RUN_UP >= ticks.start && !is_passage[word + 1]
            };
            let first = (0..*gap).rev().take_while(is_near).last().unwrap_or(*gap);
            let opening = &timeline.gaps[first];
            let start = opening.start.min(ticks.start);
            let start = start.saturating_sub(TICKS_PER_SECOND / 4).max(opening.end.min(start));
            let end = self.heard.voice.len().min(start + WINDOW);
            let fits = |pair: &&[Candidate]| {
                pair[1].ticks.end + RUN_ON <= start + WINDOW
                    && !is_passage[pair[0].gap..pair[1].gap].contains(&true)
            };
            let (group, later) = rest.split_at(1 + rest.windows(2).take_while(fits).count());
            firsts.push(first);
            windows.push(start / 2..end / 2);
            groups.push(group);
            rest = later;
        }

        let whisper = self.whisper;
        let verdicts = self.decode("finding fillers", &windows, |_, window, decoding| {
            let (mut reader, mut word) = (Reader::new(whisper, decoding, lang), firsts[window]);
            let mut verdicts = Vec::new();
            for rivals in groups[window].chunk_by(|a, b| a.gap == b.gap) {
                let gap = rivals[0].gap;
                reader.read(&timeline.text(std::mem::replace(&mut word, gap)..gap));
                // Whisper says that the gap has a filler, but not which sound it is: the likest gets it.
                let (mut ranks, mut p): (Vec<usize>, _) =
                    ((0..rivals.len()).collect(), vec![0.0; rivals.len()]);
                ranks.sort_by(|&a, &b| rivals[b].evidence.total_cmp(&rivals[a].evidence));
                for rival in ranks {
                    let Candidate { ticks, evidence, .. } = &rivals[rival];
                    let (odds, tokens) = reader
                        .expect_filler(&timeline.text(gap..(gap + 1).min(is_passage.len() - 1)));
                    log::trace!(
                        "{ticks:?}: Whisper's odds {odds:.3}, the sound's evidence {evidence:.1}"
                    );
                    let odds = odds * evidence.exp();
                    if odds <= 1.0 {
                        break;
                    }
                    p[rival] = odds / (1.0 + odds);
                    reader.accept(tokens);
                }
                verdicts.extend(p);
            }
            verdicts
        })?;
        Ok(candidates.into_iter().zip(verdicts.concat()).filter(|&(_, p)| p > 0.5).collect())
    }
}
