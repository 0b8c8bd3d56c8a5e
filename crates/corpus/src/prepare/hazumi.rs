//! The Hazumi dialogues, from their ELAN files.

use std::path::Path;

use yodomi_formats::{Document, ReadOptions};
use yodomi_transcript::{Utterance, csj};

use super::{Files, Prepared};
use crate::Result;

const SETS: [(&str, &str); 5] =
    [("2010", "train"), ("2012", "train"), ("2105", "train"), ("1712", "dev"), ("1911", "test")];

/// Prepares `train`, `dev` and `test` from the users' utterances in the `*.eaf` files under `source`.
///
/// # Errors
/// When a folder cannot be listed or holds no ELAN files.
pub fn prepare(source: &Path) -> Result<Prepared> {
    let files = Files::under([source])?;
    let options = ReadOptions { tiers: vec!["user_utterance".into()], ..ReadOptions::default() };
    Ok(Prepared::collect(&files.ending_in(".eaf", source)?, |&(name, path), prepared| {
        let Some((_, set)) = SETS.iter().find(|(version, _)| name.starts_with(version)) else {
            prepared.note("dialogues left out, in versions of no set", 1);
            return Ok(());
        };
        let dialogue = name.to_uppercase();
        for (count, turn) in (1..).zip(Document::read(path, &options)?.utterances()) {
            // A bar is a pause, which a recogniser would write as a comma.
            let tagged = turn.text.trim_matches('|').replace(['|', '｜'], "、");
            match csj::parse(&format!("{dialogue}-{count:04}"), &tagged) {
                Ok(utterance) if utterance.tokens.is_empty() => {}
                Ok(utterance) => prepared.set(set).utterances.push(Utterance {
                    speaker: Some(dialogue.clone()),
                    recording: Some(dialogue.clone()),
                    time: turn.time,
                    ..utterance
                }),
                Err(_) => prepared.note("utterances dropped for unbalanced tags", 1),
            }
        }
        Ok(())
    }))
}
