//! The Earnings-22 calls, from Rev's `.nlp` files: a table with a word in each row.

use std::collections::BTreeMap;
use std::path::Path;

use yodomi_transcript::Interval;

use super::draft::{Draft, Word, seconds};
use super::{Files, Prepared};
use crate::files::{numbered_lines, read_text};
use crate::{Error, Result};

/// Prepares `unlabelled`, with one utterance per sentence.
///
/// # Errors
/// When the folder cannot be listed, or has no transcripts.
pub fn prepare(source: &Path) -> Result<Prepared> {
    let files = Files::under([source])?;
    Ok(Prepared::collect(&files.ending_in(".nlp", source)?, |&(name, path), prepared| {
        let call = name.split('.').next().unwrap_or(name);
        let speakers = read(&read_text(path)?).map_err(|cause| Error::content(path, cause))?;
        for (speaker, draft) in speakers {
            draft.add_sentences(prepared.unlabelled(), &format!("e{call}-{speaker:0>2}"), call);
        }
        Ok(())
    }))
}

fn read(table: &str) -> std::result::Result<BTreeMap<String, Draft>, String> {
    let mut rows = numbered_lines(table).map(|(number, line)| (number, line.split('|')));
    let header: Vec<&str> = rows.next().into_iter().flat_map(|(_, names)| names).collect();
    let column = |name: &str| {
        let place = header.iter().position(|other| other.eq_ignore_ascii_case(name));
        place.ok_or_else(|| format!("its first line names no column \"{name}\""))
    };
    let columns = [
        column("token")?,
        column("speaker")?,
        column("ts")?,
        column("endTs")?,
        column("punctuation")?,
    ];
    let mut speakers: BTreeMap<String, Draft> = BTreeMap::new();
    for (number, row) in rows {
        let row: Vec<&str> = row.collect();
        if columns.iter().any(|&column| column >= row.len()) {
            return Err(format!("line {number}: it has too few columns"));
        }
        let [token, speaker, start, end, mark] = columns.map(|column| row[column]);
        let draft = speakers.entry(speaker.into()).or_default();
        if token.starts_with('<') {
            draft.punctuate(mark);
            continue;
        }
        let time = seconds(start).zip(seconds(end)).map(|(start, end)| Interval { start, end });
        draft.words.push(Word { time, ..Word::new(format!("{token}{mark}")) });
    }
    Ok(speakers)
}
