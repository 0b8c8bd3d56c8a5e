//! Who says each word, where the word itself does not tell.

use super::layer::{Channel, Item, Layer};
use super::survey::Turn;

/// If `layer` names no speakers or no channels, gives each item those of the latest of `turns`,
/// which are in order.
pub(super) fn attribute<'a>(layer: &mut Layer<'a>, turns: &[Turn<'a>]) {
    let items = &mut layer.items;
    if items.iter().all(|item| item.word.speaker.or(item.outer_speaker).is_none()) {
        let speakers: Vec<_> =
            turns.iter().filter_map(|it| Some((it.start, it.speaker?))).collect();
        items.iter_mut().for_each(|item| item.word.speaker = latest(&speakers, item.start));
    }
    if items.iter().all(|item| item.channel.is_none()) {
        let channels: Vec<_> =
            turns.iter().filter_map(|it| Some((it.start, it.channel?))).collect();
        items.iter_mut().for_each(|item| item.channel = latest(&channels, item.start));
    }
}

/// Punctuation, and a word that could not be aligned, belong to the speaker before them in their `list`.
pub(super) fn carry_on(list: &mut [Item]) {
    let (mut speaker, mut channel) = (list[0].outer_speaker, None);
    for item in list {
        (speaker, channel) = (item.word.speaker.or(speaker), item.channel.or(channel));
        (item.word.speaker, item.channel) = (speaker, channel);
    }
}

fn latest<T: Copy>(turns: &[(f64, T)], at: Option<f64>) -> Option<T> {
    let at = at?;
    Some(turns[..turns.partition_point(|&(start, _)| start <= at)].last()?.1)
}

/// What an utterance's speaker is called. A channel's number is part of it only if there `are_several`.
pub(super) fn name(
    speaker: Option<String>,
    channel: Option<Channel>,
    are_several: bool,
) -> Option<String> {
    match (channel, speaker) {
        (Some(Channel::Number(number)), Some(speaker)) if are_several => {
            Some(format!("channel {number} speaker {speaker}"))
        }
        (Some(Channel::Number(number)), None) if are_several => Some(format!("channel {number}")),
        (Some(Channel::Name(name)), None) => Some(name.to_owned()),
        (_, speaker) => speaker,
    }
}
