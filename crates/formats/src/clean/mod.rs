//! Writing a document's file back without its disfluencies.

mod cells;
mod derived;
mod diff;
mod editor;
mod mirror;
mod tags;

use std::ops::Range;

use yodomi_clean::{CleanOptions, Fate, Plan, plan};
use yodomi_transcript::Utterance;

use crate::document::File;
use crate::error::Fault;
use crate::layout::Mirror;
use crate::retime::retime;
use crate::splice::Splices;
use crate::{Document, Error, Format, read};
use editor::Editor;

/// A document together with what cleaning does to it.
pub struct Cleaning<'a> {
    document: &'a Document,
    /// The utterances of all speakers, chosen or not, in the file's order.
    utterances: Vec<&'a Utterance>,
    plans: Vec<Plan>,
    refused: Vec<&'a str>,
}

impl Document {
    /// Decides what to delete, by the disfluencies that the utterances now have.
    pub fn clean(&self, options: &CleanOptions) -> Cleaning<'_> {
        let chosen: Vec<_> = self.utterances.iter().collect();
        self.follow(plan(&chosen, self.is_running(), options), options)
    }

    /// Like [`Document::clean`], with a plan for each utterance that was made elsewhere.
    pub fn follow(&self, plans: Vec<Plan>, options: &CleanOptions) -> Cleaning<'_> {
        let mut chosen = self.utterances.iter().zip(plans);
        let mut all = Vec::with_capacity(self.utterances.len());
        for (place, utterance) in self.file.iter().flat_map(|file| &file.unchosen) {
            all.extend(chosen.by_ref().take(place - all.len()));
            all.push((utterance, Plan::default()));
        }
        let (utterances, plans) = all.into_iter().chain(chosen).unzip();
        let mut cleaning = Cleaning { document: self, utterances, plans, refused: Vec::new() };
        cleaning.respect_dependent_tiers(options);
        cleaning
    }
}

impl Cleaning<'_> {
    /// The IDs of the utterances that keep a disfluency because the file's layout depends on its
    /// words, as when CHAT's `%mor` counts them.
    pub fn refused(&self) -> &[&str] {
        &self.refused
    }

    /// The cleaned file, in the format and encoding that it came in.
    ///
    /// # Errors
    /// When the document came from no file, or its encoding lacks a capital that is now needed.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.rewrite(File::spliced)
    }

    /// Like [`Cleaning::to_bytes`], with every time in the file moved by `new_time`,
    /// which takes seconds and must never decrease.
    ///
    /// # Errors
    /// As for [`Cleaning::to_bytes`], and for a Lhotse manifest.
    pub fn to_retimed_bytes(&self, new_time: impl Fn(f64) -> f64) -> Result<Vec<u8>, Error> {
        self.rewrite(|file, splices| {
            file.storage.encode(&retime(file, &splices.apply(&file.text), &new_time)?)
        })
    }

    fn rewrite(
        &self,
        finish: impl FnOnce(&File, Splices) -> Result<Vec<u8>, Fault>,
    ) -> Result<Vec<u8>, Error> {
        let document = self.document;
        let no_file =
            || document.error(Fault::new("not a transcript file; choose a format with --to"));
        let file = document.file.as_ref().ok_or_else(no_file)?;
        let bytes = self.splices(file).and_then(|splices| finish(file, splices));
        bytes.map_err(|fault| document.error(fault))
    }

    /// The cleaned utterances, to be written in another format.
    pub fn to_document(&self) -> Document {
        let places: Vec<_> = match &self.document.file {
            Some(file) => file.chosen_places().collect(),
            None => (0..self.plans.len()).collect(),
        };
        let cleaned = places
            .into_iter()
            .map(|place| self.plans[place].apply_to_utterance(self.utterances[place]));
        let Document { ref name, is_later_part, .. } = *self.document;
        Document { is_later_part, ..Document::from_utterances(name, cleaned.collect()) }
    }

    fn splices(&self, file: &File) -> Result<Splices, Fault> {
        if self.plans.iter().all(Plan::is_unchanged) {
            return Ok(Splices::default());
        }
        // The offsets in JSON lines are into the text as it was planned.
        let mut editor = Editor::new(&file.text, file.format != Format::Jsonl);
        for (index, (pieces, plan)) in file.layout.pieces.iter().zip(&self.plans).enumerate() {
            let continues =
                index > 0 && self.utterances[index].continues(self.utterances[index - 1]);
            editor.edit(pieces, plan, continues && self.document.is_running());
        }
        let originals = |mirror: &Mirror| -> Vec<_> {
            mirror.utterances.iter().map(|&i| (&*self.utterances[i].text, &self.plans[i])).collect()
        };
        for mirror in &file.layout.mirrors {
            editor.edit(&mirror.excerpt.pieces, &mirror::plan(mirror, &originals(mirror)), false);
        }
        for (key, stranger) in &file.layout.strangers {
            if mirror::keeps_deleted_word(stranger, &originals(stranger)) {
                let cause = format!(
                    "\"{key:.60}\" holds a copy of the words that Yodomi cannot clean; \
                     remove it, or choose another format with --to"
                );
                return Err(Fault::at(stranger.excerpt.pieces[0].source.start, cause));
            }
        }
        let mut splices = editor.finish(&file.layout);
        if let Some(shape) = &file.layout.table {
            splices = splices
                .amend(&file.text, &file.layout.cells, |old, new| cells::mend(shape, old, new));
        }
        if file.format == Format::Jsonl {
            let lines = self.utterances.iter().zip(&self.plans);
            let cleaned =
                lines.map(|(u, plan)| (!plan.is_unchanged()).then(|| plan.apply_to_utterance(u)));
            read::jsonl::update_spans(&file.text, cleaned, &mut splices)?;
        }
        Ok(splices)
    }

    /// Where a counted word would go, deletes only what a person marked, or else nothing.
    fn respect_dependent_tiers(&mut self, options: &CleanOptions) {
        let Some(file) = &self.document.file else { return };
        for (index, counted) in &file.layout.counted {
            let (utterance, current) = (self.utterances[*index], &mut self.plans[*index]);
            let misaligns =
                |plan: &Plan| counted.iter().any(|bytes| empties(plan, &utterance.text, bytes));
            if misaligns(current) {
                let mut marked = utterance.clone();
                marked.disfluencies.retain(|found| found.p.is_none());
                let fallback = plan(&[&marked], false, options).pop();
                *current = fallback.filter(|plan| !misaligns(plan)).unwrap_or_default();
                self.refused.push(&utterance.id);
            }
        }
    }
}

/// Whether `plan` deletes or moves anything in `bytes`, and leaves no letter or digit there.
fn empties(plan: &Plan, text: &str, bytes: &Range<usize>) -> bool {
    let goes = |at: usize| matches!(plan.fate(at), Fate::Drop | Fate::Space);
    let mut characters = text.get(bytes.clone()).unwrap_or_default().char_indices();
    bytes.clone().any(|at| plan.fate(at) != Fate::Keep)
        && characters.all(|(at, c)| !c.is_alphanumeric() || goes(bytes.start + at))
}
