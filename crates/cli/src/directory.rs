//! Reading a data directory a part at a time.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use yodomi_corpus::{DataDir, Reader};
use yodomi_engine::Context;
use yodomi_formats::{Document, Shard, closed_runs};
use yodomi_transcript::Utterance;

/// A part ends once it has this much text, which is some hours of speech.
const PART_BYTES: usize = 1 << 18;

/// Some of a directory's utterances, with the others that their labels depend on.
pub struct Part {
    pub data: DataDir,
    /// Which of those utterances are its own.
    own: Range<usize>,
    extent: Range<f64>,
}

impl Part {
    pub fn into_document(mut self, name: &Path) -> Document {
        let own = self.data.utterances.drain(self.own).collect();
        Document::from_part(name.display().to_string(), own, self.extent)
    }
}

/// The parts of a shard of a directory. There is always at least one.
pub fn parts(
    reader: Reader,
    shard: Shard,
    context: Context,
) -> impl Iterator<Item = anyhow::Result<Part>> {
    let all = &reader.listing().utterances;
    let share = shard.of_utterances(all);
    let ranges = divide(all, share.clone(), context);
    let places = with_context(all, &ranges, context);
    ranges.into_iter().zip(places).map(move |(own, places)| {
        let first = places.partition_point(|&place| place < own.start);
        let fraction = |place: usize| (place - share.start) as f64 / share.len().max(1) as f64;
        let extent = fraction(own.start)..fraction(own.end);
        Ok(Part { data: reader.read(&places)?, own: first..first + own.len(), extent })
    })
}

fn divide(all: &[Utterance], share: Range<usize>, context: Context) -> Vec<Range<usize>> {
    let own = &all[share.clone()];
    let units = match context {
        Context::Utterance => own.chunks(1).collect(),
        Context::Speaker => closed_runs(own, Utterance::speaker_or_id),
        Context::SpeakerAndRecording => vec![own],
    };
    let (mut ranges, mut open, mut bytes) = (Vec::new(), share.start..share.start, 0);
    for unit in units {
        if bytes >= PART_BYTES {
            bytes = 0;
            open.start = ranges.push_mut(open.clone()).end;
        }
        bytes += unit.iter().map(|utterance| utterance.text.len() + 1).sum::<usize>();
        open.end += unit.len();
    }
    ranges.push(open);
    ranges
}

/// For each range, its places and those of its context, in order.
fn with_context(all: &[Utterance], ranges: &[Range<usize>], context: Context) -> Vec<Vec<usize>> {
    let keys: &[fn(&Utterance) -> &str] = match context {
        Context::Utterance => &[],
        Context::Speaker => &[Utterance::speaker_or_id],
        Context::SpeakerAndRecording => &[Utterance::speaker_or_id, Utterance::recording_or_id],
    };
    let mut places: Vec<Vec<usize>> = ranges.iter().map(|range| range.clone().collect()).collect();
    for key in keys {
        // No two ranges share a key.
        let owners = ranges.iter().enumerate();
        let owners: HashMap<_, _> = owners
            .flat_map(|(part, range)| all[range.clone()].iter().map(move |u| (key(u), part)))
            .collect();
        for (place, utterance) in all.iter().enumerate() {
            owners.get(key(utterance)).into_iter().for_each(|&part| places[part].push(place));
        }
    }
    for places in &mut places {
        places.sort_unstable();
        places.dedup();
    }
    places
}
