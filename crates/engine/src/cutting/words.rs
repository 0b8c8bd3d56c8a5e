//! What a transcript says at which time, and which of it is unwanted.

use yodomi_clean::{CleanOptions, Fate, Plan};
use yodomi_cut::Word;
use yodomi_formats::Document;
use yodomi_transcript::{Interval, Kind, Utterance};

/// The words of all speakers, and the fillers that were only heard.
pub(super) fn of<'a>(document: &'a Document, options: &CleanOptions) -> Vec<Word<'a>> {
    let chosen: Vec<_> = document.utterances().iter().collect();
    let plans = yodomi_clean::plan(&chosen, document.is_running(), options);
    let (mut words, mut untimed) = (Vec::new(), 0);
    for (utterance, plan) in chosen.into_iter().zip(plans) {
        untimed += add_tokens(&mut words, utterance, &plan);
        for heard in utterance.disfluencies.iter().filter(|found| found.bytes.is_empty()) {
            let goes = options.remove.contains(&heard.kind)
                && heard.p.is_none_or(|p| p >= options.threshold);
            let (speaker, unwanted) =
                (utterance.speaker.as_deref(), goes.then(|| heard.kind.to_string()));
            words.extend(heard.time.map(|time| Word { time, speaker, unwanted }));
        }
    }
    for utterance in document.unchosen_utterances() {
        add_tokens(&mut words, utterance, &Plan::default());
    }
    if untimed > 0 {
        log::warn!("{}: {untimed} unwanted words have no time, and stay", document.name());
    }
    words
}

/// Where the transcript's own times have two speakers talk at once. Listening to their mixture
/// can move their words apart, so this is noted first.
#[cfg(feature = "listen")]
pub(super) fn crosstalk(document: &Document) -> Vec<Interval> {
    /// A word's edges are only so exact, in seconds.
    const SLACK: f64 = 0.02;
    let mut said = Vec::new();
    for utterance in document.utterances().iter().chain(document.unchosen_utterances()) {
        let (speaker, before) = (utterance.speaker.as_deref(), said.len());
        said.extend(utterance.tokens.iter().filter_map(|token| Some((token.time?, speaker, true))));
        if said.len() == before {
            said.extend(utterance.time.map(|time| (time, speaker, false)));
        }
    }
    said.sort_by(|(a, ..), (b, ..)| a.start.total_cmp(&b.start));
    // Of all that has begun, what ends last.
    let (mut stretches, mut latest) = (Vec::new(), None);
    for (time, speaker, is_word) in said {
        let &mut (earlier, other, was_word) = latest.get_or_insert((time, speaker, is_word));
        if other != speaker && earlier.end > time.start + SLACK {
            let shared = Interval { start: time.start, end: time.end.min(earlier.end) };
            stretches.push(if is_word && was_word { earlier.union(time) } else { shared });
        }
        if time.end > earlier.end {
            latest = Some((time, speaker, is_word));
        }
    }
    stretches
}

/// The kind of the innermost disfluency that holds each token.
pub(super) fn kinds(utterance: &Utterance) -> Vec<Option<Kind>> {
    let mut kinds = vec![None; utterance.tokens.len()];
    for found in utterance.disfluencies.iter().filter(|found| !found.bytes.is_empty()) {
        kinds[utterance.tokens_in(&found.bytes)].fill(Some(found.kind));
    }
    kinds
}

/// Returns how many tokens should go and have no time.
fn add_tokens<'a>(words: &mut Vec<Word<'a>>, utterance: &'a Utterance, plan: &Plan) -> usize {
    let (speaker, tokens, kinds) =
        (utterance.speaker.as_deref(), &utterance.tokens, kinds(utterance));
    let goes =
        |index: usize| matches!(plan.fate(tokens[index].bytes.start), Fate::Drop | Fate::Space);
    // The characters of a Japanese word go as one.
    let indices: Vec<usize> = (0..tokens.len()).collect();
    let is_same_word =
        |&a: &usize, &b: &usize| match [a, b].map(|index| tokens[index].time.is_some()) {
            [true, true] => {
                goes(a)
                    && goes(b)
                    && kinds[a] == kinds[b]
                    && tokens[a].bytes.end == tokens[b].bytes.start
            }
            [a, b] => a == b,
        };
    let mut untimed = 0;
    for run in indices.chunk_by(is_same_word).map(|run| run[0]..run[0] + run.len()) {
        if let Some(time) = utterance.time_of(&run) {
            let (kind, text) = (
                kinds[run.start].unwrap_or(Kind::Filler),
                &utterance.text[utterance.bytes_of(&run)],
            );
            words.push(Word {
                time,
                speaker,
                unwanted: goes(run.start).then(|| format!("{kind}: {text}")),
            });
            continue;
        }
        // Words without a time may be anywhere between their neighbours.
        untimed += run.clone().filter(|&index| goes(index)).count();
        let [before, after] =
            [run.start.checked_sub(1), Some(run.end)].map(|index| tokens.get(index?)?.time);
        let start = before.map(|time| time.end).or(utterance.time.map(|time| time.start));
        let end = after.map(|time| time.start).or(utterance.time.map(|time| time.end));
        let time = start.zip(end).map(|(start, end)| Interval { start, end: end.max(start) });
        words.extend(time.map(|time| Word { time, speaker, unwanted: None }));
    }
    untimed
}
