//! Switchboard: the Treebank's disfluency brackets and tags as the Dialog Act corpus (SwDA) has
//! them, Mississippi State's word times, and the LDC's audio.

mod align;
mod markup;
mod preset;

use std::collections::BTreeMap;
use std::path::Path;

pub use preset::Preset;

use self::markup::Side;
use super::{Files, Prepared};
use crate::files::read_text;
use crate::{Audio, AudioSource, Error, Result};

/// Prepares `train`, `dev` and `test` from the `*.utt.csv` files under `source`. Word times
/// (`*-ms98-a-penn.text`) and audio (`*.sph`) are used if they are there or under `extras`.
///
/// # Errors
/// When a folder cannot be listed or holds no conversations.
pub fn prepare(source: &Path, extras: &[&Path], preset: Option<Preset>) -> Result<Prepared> {
    let files = Files::under([source].into_iter().chain(extras.iter().copied()))?;
    let conversations = files.ending_in(".utt.csv", source)?;
    Ok(Prepared::collect(&conversations, |&(name, path), prepared| {
        let number = name.rsplit('_').next().and_then(|digits| digits.parse().ok());
        let number =
            number.ok_or_else(|| Error::content(path, "expected a name like sw_0001_4325"))?;
        // SwDA's last folder is no part of the counts in the literature that we compare with.
        let is_extra = path.parent().is_some_and(|folder| folder.ends_with("sw13utt"));
        let Some(set) = set_of(number).filter(|_| !is_extra) else {
            prepared.note("conversations left out of the standard split", 1);
            return Ok(());
        };
        for (caller, side) in read_sides(path)? {
            let recording = format!("sw{number}-{caller}");
            let (mut draft, tagged) = side.finish(prepared);
            align::add_tags(&mut draft.words, &tagged);
            let channel = align::add_times(&mut draft.words, &files, number, caller)?;
            prepared.note("sides without word times", usize::from(channel.is_none()));
            let data = prepared.set(set);
            let names = [format!("sw0{number}.sph"), format!("sw{number}.sph")];
            let sphere = channel.and(names.iter().find_map(|name| files.get(name)));
            if let Some(path) = sphere {
                let audio = Audio { source: AudioSource::File(path.into()), channel };
                data.audio.insert(recording.clone(), audio);
            }
            for (count, mut unit) in (1..).zip(draft.into_utterances()) {
                preset.inspect(|preset| preset.rewrite(&mut unit));
                let Some(utterance) = unit.add_to(data, format!("{recording}-{count:04}")) else {
                    continue;
                };
                utterance.speaker = Some(recording.clone());
                // With audio and no time, it would stand for the whole recording.
                utterance.recording =
                    (sphere.is_none() || utterance.time.is_some()).then(|| recording.clone());
                if preset == Some(Preset::Zayats) {
                    preset::flatten_repetitions(utterance);
                }
            }
        }
        Ok(())
    }))
}

/// Charniak and Johnson's split.
pub(super) fn set_of(conversation: u32) -> Option<&'static str> {
    match conversation {
        2000..4000 => Some("train"),
        4000..4200 => Some("test"),
        4500..5000 => Some("dev"),
        _ => None,
    }
}

fn read_sides(path: &Path) -> Result<BTreeMap<char, Side>> {
    let text = read_text(path)?;
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(text.as_bytes());
    let header = reader.headers().map_err(|cause| Error::content(path, cause))?;
    let column = |name: &str| {
        let found = header.iter().position(|field| field.trim().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::line(path, 1, format!("the header has no column \"{name}\"")))
    };
    let columns = [column("caller")?, column("act_tag")?, column("text")?, column("pos")?];
    let mut sides: BTreeMap<char, Side> = BTreeMap::new();
    for row in reader.records() {
        let row = row.map_err(|cause| Error::content(path, cause))?;
        let [caller, act, text, pos] = columns.map(|at| row.get(at).unwrap_or_default().trim());
        let caller = match caller {
            "A" | "a" => 'A',
            "B" | "b" => 'B',
            "" if text.is_empty() => continue,
            _ => {
                let line = row.position().map_or(0, |position| position.line() as usize);
                return Err(Error::line(path, line, format!("caller \"{caller}\" is not A or B")));
            }
        };
        sides.entry(caller).or_default().add_row(text, pos, act.starts_with('+'));
    }
    Ok(sides)
}
