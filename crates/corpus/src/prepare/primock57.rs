//! The PriMock57 consultations, from a TextGrid for each speaker.

use std::path::Path;

use yodomi_formats::Document;

use super::draft::{Draft, Word};
use super::{Files, Prepared};
use crate::{Error, Result};

/// Prepares `unlabelled`, with one utterance per sentence.
///
/// # Errors
/// When the folder cannot be listed, or has no transcripts.
pub fn prepare(source: &Path) -> Result<Prepared> {
    let files = Files::under([source])?;
    Ok(Prepared::collect(&files.ending_in(".textgrid", source)?, |&(name, path), prepared| {
        let document = Document::read(path, &Default::default());
        let mut draft = Draft::default();
        for turn in document.map_err(|cause| Error::content(path, cause))?.utterances() {
            for word in without_tags(&turn.text).split_whitespace() {
                match word.contains(char::is_alphanumeric) {
                    true => draft.words.push(Word::new(word)),
                    false => draft.punctuate(word),
                }
            }
            draft.end_utterance();
        }
        draft.add_sentences(prepared.unlabelled(), name, name);
        Ok(())
    }))
}

/// Leaves out `<UNIN/>` and the like, and keeps the words between `<UNSURE>` and `</UNSURE>`.
fn without_tags(text: &str) -> String {
    text.split('<').map(|part| part.split_once('>').map_or(part, |(_, after)| after)).collect()
}
