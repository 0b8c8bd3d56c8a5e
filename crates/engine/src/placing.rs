//! Finding roughly when each token is spoken, so that windows can be cut around it.

use rayon::prelude::*;
use yodomi_model::Hearing;
use yodomi_transcript::{Interval, Utterance};

use crate::sound::{time_of, within};
use crate::{Error, Sound, window};

/// The encoder hears a long stretch in pieces of this length.
const PIECE_SECONDS: f64 = 20.0;
/// Transcripts often round their last time up.
const OVERRUN_SECONDS: f64 = 0.5;

/// Where an utterance is in its audio.
#[derive(Clone)]
pub(crate) enum Place {
    /// It has no audio.
    Unheard,
    /// It is short enough to be heard at once, so its tokens need no times.
    Whole(Interval),
    /// About when each token is spoken.
    Tokens(Vec<Interval>),
}

fn error(utterance: &Utterance, cause: String) -> Error {
    Error::Utterance { id: utterance.id.clone(), cause }
}

/// Places every utterance that has tokens. Those without times follow each other through the
/// audio between their timed neighbours. `running` utterances are never placed [`Place::Whole`].
pub(crate) fn place(
    utterances: &[Utterance],
    sound: &dyn Sound,
    ear: &dyn Hearing,
    running: bool,
) -> Result<Vec<Place>, Error> {
    let spoken: Vec<usize> =
        (0..utterances.len()).filter(|&index| !utterances[index].tokens.is_empty()).collect();
    if let Some(&first) = spoken.first().filter(|_| sound.is_pretrained() != ear.is_pretrained()) {
        return Err(error(&utterances[first], "its model hears another kind of features".into()));
    }
    let floats = |index: usize| !sound.is_segmented() && utterances[index].stated_time().is_none();
    let groups: Vec<&[usize]> = spoken.chunk_by(|&a, &b| floats(a) && floats(b)).collect();
    let time_of_group = |group: Option<usize>| utterances[groups.get(group?)?[0]].stated_time();

    let place_group = |(number, group): (usize, &&[usize])| {
        let members: Vec<&Utterance> = group.iter().map(|&index| &utterances[index]).collect();
        let first = members[0];
        let Some(extent) = sound.extent(first)? else {
            return Ok(vec![Place::Unheard; members.len()]);
        };
        let stretch = match first.stated_time() {
            _ if sound.is_segmented() => extent,
            Some(time) if time.end > extent.end + OVERRUN_SECONDS => {
                return Err(error(
                    first,
                    format!(
                        "it ends at {:.2} s, but the recording ends at {:.2} s",
                        time.end, extent.end
                    ),
                ));
            }
            Some(time) if time.start < -OVERRUN_SECONDS => {
                return Err(error(
                    first,
                    format!("it begins at {:.2} s, before the recording", time.start),
                ));
            }
            Some(time) => within(time, extent),
            None => {
                let start =
                    time_of_group(number.checked_sub(1)).map_or(extent.start, |before| before.end);
                let end = time_of_group(Some(number + 1)).map_or(extent.end, |after| after.start);
                within(Interval { start, end }, extent)
            }
        };
        let stated: Option<Vec<Interval>> = first.tokens.iter().map(|token| token.time).collect();
        let is_whole =
            members.len() == 1 && !running && window::is_short(first.tokens.len(), stretch);
        match stated {
            Some(times) if !(is_whole && sound.is_segmented()) => Ok(vec![Place::Tokens(times)]),
            _ if is_whole && !floats(group[0]) => Ok(vec![Place::Whole(stretch)]),
            _ => align(&members, stretch, floats(group[0]), sound, ear),
        }
    };
    // Collected before they are checked, so that the error is the first one on any number of threads.
    let placed: Vec<Result<Vec<Place>, Error>> =
        groups.par_iter().enumerate().map(place_group).collect();
    let mut places = vec![Place::Unheard; utterances.len()];
    for (group, placed) in groups.iter().zip(placed) {
        group.iter().zip(placed?).for_each(|(&index, place)| places[index] = place);
    }
    Ok(places)
}

/// Aligns utterances with the stretch in which they are spoken. If it is too short for them, that
/// is an error when they `float`; a cue with times of its own is just timed loosely.
fn align(
    members: &[&Utterance],
    stretch: Interval,
    float: bool,
    sound: &dyn Sound,
    ear: &dyn Hearing,
) -> Result<Vec<Place>, Error> {
    let seconds = stretch.end - stretch.start;
    let mut failure = None;
    let mut pieces = (0..(seconds / PIECE_SECONDS).ceil() as usize).map_while(|piece| {
        let start = stretch.start + piece as f64 * PIECE_SECONDS;
        let frames = sound
            .frames(members[0], Interval { start, end: stretch.end.min(start + PIECE_SECONDS) });
        frames.map_err(|error| failure = Some(error)).ok()
    });
    let aligned = ear.align(members, &mut pieces);
    if let Some(failure) = failure {
        return Err(failure);
    }
    let count: usize = members.iter().map(|member| member.tokens.len()).sum();
    let times: Vec<Interval> = match aligned {
        Some(frames) => frames.iter().map(|frames| time_of(frames, stretch.start)).collect(),
        None if float => {
            let cause = format!(
                "the {count} tokens from here on cannot be spoken in {seconds:.1} s of audio; is it the right recording?"
            );
            return Err(error(members[0], cause));
        }
        None => {
            let at = |token: usize| stretch.start + seconds * token as f64 / count as f64;
            (0..count).map(|token| Interval { start: at(token), end: at(token + 1) }).collect()
        }
    };
    let mut times = times.into_iter();
    Ok(members
        .iter()
        .map(|member| Place::Tokens(times.by_ref().take(member.tokens.len()).collect()))
        .collect())
}
