//! Disfluencies as labels in time, for the outputs that editors show beside a recording.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use yodomi_transcript::{Disfluency, Interval, Utterance};

use super::lines::one_line;
use crate::error::Fault;

pub(super) struct Label {
    pub time: Interval,
    pub text: String,
}

/// Labels that do not overlap, in order.
pub(super) struct Tier {
    pub name: String,
    pub speaker: Option<String>,
    pub labels: Vec<Label>,
}

/// When a range of the text was said. Without word times, it has its share of the utterance's time.
pub(super) fn time_of(utterance: &Utterance, bytes: &Range<usize>) -> Result<Interval, Fault> {
    let estimated = utterance.time.map(|Interval { start, end }| {
        let at =
            |byte: usize| start + (end - start) * byte as f64 / utterance.text.len().max(1) as f64;
        Interval { start: at(bytes.start), end: at(bytes.end) }
    });
    utterance.time_of(&utterance.tokens_in(bytes)).or(estimated).ok_or_else(|| {
        let id = &utterance.id;
        Fault::new(format!("this output needs times, and utterance {id} has none; give --audio"))
    })
}

pub(super) fn time_of_finding(
    utterance: &Utterance,
    found: &Disfluency,
) -> Result<Interval, Fault> {
    found.time.map_or_else(|| time_of(utterance, &found.bytes), Ok)
}

pub(super) fn label(utterance: &Utterance, found: &Disfluency) -> Result<Label, Fault> {
    let text = format!("{}: {}", found.kind, one_line(&utterance.text[found.bytes.clone()]));
    Ok(Label { time: time_of_finding(utterance, found)?, text })
}

/// The tiers to add to a file that has tiers of the names in `taken`:
/// the disfluencies, and if asked the transcript before them.
pub(super) fn tiers(
    utterances: &[Utterance],
    with_text: bool,
    mut taken: HashSet<String>,
) -> Result<Vec<Tier>, Fault> {
    if let Some(pair) = utterances.windows(2).find(|pair| pair[0].recording != pair[1].recording) {
        let [first, second] =
            [0, 1].map(|index| pair[index].recording.as_deref().unwrap_or("none"));
        return Err(Fault::new(format!(
            "this output is for one recording, not {first} and {second}"
        )));
    }
    let mut speakers: BTreeMap<Option<&str>, [Vec<Label>; 3]> = BTreeMap::new();
    for utterance in utterances {
        let [texts, words, findings] = speakers.entry(utterance.speaker.as_deref()).or_default();
        if with_text && !utterance.text.trim().is_empty() {
            let time = utterance
                .time
                .map_or_else(|| time_of(utterance, &(0..utterance.text.len())), Ok)?;
            texts.push(Label { time, text: one_line(utterance.text.trim()) });
            words.extend(utterance.tokens.iter().enumerate().filter_map(|(index, token)| {
                Some(Label { time: token.time?, text: utterance.word(index).to_owned() })
            }));
        }
        for found in &utterance.disfluencies {
            findings.push(label(utterance, found)?);
        }
    }
    let mut tiers = Vec::new();
    for (speaker, layers) in speakers {
        for (layer, labels) in ["utterances", "words", "disfluencies"].into_iter().zip(layers) {
            let mut lanes = lanes(labels, layer == "disfluencies");
            if layer == "disfluencies" && lanes.is_empty() {
                lanes.push(Vec::new());
            }
            let base = speaker
                .map_or(layer.to_owned(), |speaker| format!("{} - {layer}", one_line(speaker)));
            for labels in lanes {
                let numbered = (2..).map(|number| format!("{base} {number}"));
                let mut names = std::iter::once(base.clone()).chain(numbered);
                let name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
                tiers.push(Tier { name, speaker: speaker.map(str::to_owned), labels });
            }
        }
    }
    Ok(tiers)
}

/// Editors allow no empty or overlapping labels in a tier. A label that lies inside another goes
/// to a further lane if labels `can_nest`; any other overlap delays the later one.
fn lanes(mut labels: Vec<Label>, can_nest: bool) -> Vec<Vec<Label>> {
    const SHORTEST_S: f64 = 0.001;
    const MOST_LANES: usize = 8;
    labels.sort_by(|a, b| a.time.start.total_cmp(&b.time.start));
    let mut lanes: Vec<Vec<Label>> = Vec::new();
    for mut label in labels {
        let [start, end] =
            [label.time.start, label.time.end].map(|s| (s.max(0.0) * 1e6).round() / 1e6);
        let free_from = |lane: &Vec<Label>| lane.last().map_or(0.0, |last| last.time.end);
        let fits = |lane: &Vec<Label>| !can_nest || free_from(lane) <= start.midpoint(end);
        let index = lanes.iter().position(fits).unwrap_or(lanes.len().min(MOST_LANES - 1));
        lanes.resize_with(lanes.len().max(index + 1), Vec::new);
        let start = start.max(free_from(&lanes[index]));
        label.time = Interval { start, end: end.max(start + SHORTEST_S) };
        lanes[index].push(label);
    }
    lanes
}

/// Audacity's label track: a start, an end and a label on each line.
pub(super) fn audacity(utterances: &[Utterance]) -> Result<String, Fault> {
    let labels =
        utterances.iter().flat_map(|u| u.disfluencies.iter().map(move |found| label(u, found)));
    let line = |Label { time, text }| format!("{:.6}\t{:.6}\t{text}\n", time.start, time.end);
    labels.map(|label| label.map(line)).collect()
}
