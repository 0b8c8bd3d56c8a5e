//! Whole transcripts in one call.

use rayon::prelude::*;
use yodomi_clean::CleanOptions;
use yodomi_formats::{Document, Encoding, Format, ReadOptions};
use yodomi_transcript::Utterance;

use crate::{Engine, Error, Options};

/// How to read a string as plain text, with an utterance on each line.
pub fn plain_text() -> ReadOptions {
    ReadOptions {
        format: Some(Format::Text),
        encoding: Encoding::for_label(b"utf-8"),
        ..ReadOptions::default()
    }
}

impl Engine {
    /// Each line of `text`, with its disfluencies.
    ///
    /// # Errors
    /// When a model cannot be loaded.
    pub fn tag(&self, text: &str) -> Result<Vec<Utterance>, Error> {
        Ok(self.labelled(text)?.into_utterances())
    }

    /// `text` without its disfluencies.
    ///
    /// # Errors
    /// When a model cannot be loaded.
    pub fn clean(&self, text: &str, options: &CleanOptions) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.labelled(text)?.clean(options).to_bytes()?).into_owned())
    }

    fn labelled(&self, text: &str) -> Result<Document, Error> {
        let mut document = Document::from_bytes(text.as_bytes(), "text", &plain_text())?;
        self.label_all(std::slice::from_mut(&mut document), &Options::default())?;
        Ok(document)
    }

    /// Labels many documents without audio. Short ones share batches, so a thousand sentences
    /// take no longer than a file of a thousand lines.
    ///
    /// # Errors
    /// When a model cannot be loaded.
    pub fn label_all(&self, documents: &mut [Document], options: &Options) -> Result<(), Error> {
        let (mut running, lines): (Vec<_>, Vec<_>) =
            documents.iter_mut().partition(|document| document.is_running());
        let as_running = Options { running: true, ..*options };
        running
            .par_iter_mut()
            .try_for_each(|document| self.label(document.utterances_mut(), None, &as_running))?;

        let mut places: Vec<&mut Utterance> =
            lines.into_iter().flat_map(Document::utterances_mut).collect();
        let mut together: Vec<Utterance> =
            places.iter_mut().map(|place| std::mem::take(*place)).collect();
        let result = self.label(&mut together, None, &Options { running: false, ..*options });
        places.into_iter().zip(together).for_each(|(place, utterance)| *place = utterance);
        result
    }
}
