//! Kaldi's `segments`: `UTTERANCE RECORDING START END [CHANNEL]`.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use yodomi_transcript::Interval;

use super::table::{Row, Table};
use super::{Audio, AudioSource};
use crate::Result;

/// Where an utterance lies.
pub(super) struct Segment {
    pub recording: String,
    /// `None` for the whole recording.
    pub time: Option<Interval>,
}

/// The segments of a directory, by utterance. Their channels are noted in `audio`: a recording whose
/// segments are on several channels becomes one for each, named `RECORDING-CHANNEL`.
pub(super) fn read<'a>(
    directory: &Path,
    table: &'a Table,
    audio: &mut BTreeMap<String, Audio>,
) -> Result<FxHashMap<&'a str, Segment>> {
    table.index()?;
    // By recording: its first segment's channel, and whether another has a different one.
    let mut channels = FxHashMap::default();
    for row in table.rows() {
        let channel = channel(&row)?;
        let (first, is_mixed) = channels.entry(fields(&row)?[0]).or_insert((channel, false));
        *is_mixed |= *first != channel;
    }
    let stated = Table::read(directory, "reco2dur")?;
    let mut durations = Durations { stated: stated.index()?, measured: FxHashMap::default() };
    let (mut segments, mut divided) = (FxHashMap::default(), BTreeMap::new());
    for row in table.rows() {
        let [name, start, end] = fields(&row)?;
        let time = match (row.seconds(start)?, end.parse() == Ok(-1.0)) {
            (0.0, true) => None,
            (start, true) => {
                Some(Interval { start, end: durations.of(name, audio.get(name), &row)? })
            }
            (start, false) => Some(Interval { start, end: row.seconds(end)? }),
        };
        if let Some(Interval { start, end }) = time.filter(|time| time.end < time.start) {
            return Err(row.error(format!("it ends at {end}, before its start at {start}")));
        }
        let mut recording = name.to_owned();
        if let Some(number) = channel(&row)? {
            if channels[name].1 {
                recording = format!("{name}-{number}");
                if audio.contains_key(&recording) || channels.contains_key(&*recording) {
                    return Err(row.error(format!(
                        "its channel would be named {recording}, as another recording is"
                    )));
                }
            }
            let own = audio.get(name).map(|whole| Audio { channel: Some(number), ..whole.clone() });
            divided.extend(own.map(|own| (recording.clone(), own)));
        }
        segments.insert(row.key, Segment { recording, time });
    }
    audio.append(&mut divided);
    Ok(segments)
}

fn fields<'a>(row: &Row<'a>) -> Result<[&'a str; 3]> {
    row.fields("a recording, a start and an end")
}

/// Unlike `reco2file_and_channel`, this counts from 0.
fn channel(row: &Row) -> Result<Option<usize>> {
    let Some(field) = row.value.split_ascii_whitespace().nth(3) else { return Ok(None) };
    let number: Option<u16> = field.parse().ok();
    number
        .map(|it| Some(it.into()))
        .ok_or_else(|| row.error(format!("channel \"{field}\" is not a number from 0")))
}

/// How long recordings are, for the segments that run to their end.
struct Durations<'a> {
    stated: FxHashMap<&'a str, Row<'a>>,
    measured: FxHashMap<String, f64>,
}

impl Durations<'_> {
    fn of(&mut self, name: &str, audio: Option<&Audio>, segment: &Row) -> Result<f64> {
        if let Some(row) = self.stated.get(name) {
            return row.seconds(row.fields::<1>("a duration")?[0]);
        }
        if let Some(&seconds) = self.measured.get(name) {
            return Ok(seconds);
        }
        let source =
            audio.map(|audio| &audio.source).filter(|it| !matches!(it, AudioSource::Command(_)));
        let unknown = || {
            segment.error(format!("an end of -1 needs the length of {name}; give it in reco2dur"))
        };
        let seconds = source.ok_or_else(unknown)?.open().and_then(|mut it| it.duration());
        let seconds = seconds
            .map_err(|error| segment.error(format!("an end of -1 needs its audio: {error}")))?;
        self.measured.insert(name.to_owned(), seconds);
        Ok(seconds)
    }
}
