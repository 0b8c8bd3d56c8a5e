//! Reading a data directory, whole or some utterances at a time.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use yodomi_transcript::{Lang, Utterance, bracket};

use super::listing::{Listing, no_text};
use super::lookup::Lookup;
use super::table::Row;
use super::word_times::{same_word, time_tokens};
use super::{DataDir, soft};
use crate::Result;

impl DataDir {
    /// Reads a data directory. Audio is opened only to find the end of a segment that has none.
    ///
    /// # Errors
    /// When `text` is missing, a line is malformed, or the files contradict each other.
    pub fn read(directory: &Path) -> Result<Self> {
        let reader = Reader::open(directory)?;
        let data = reader.read(&Vec::from_iter(0..reader.listing.utterances.len()))?;
        Ok(Self { audio: reader.listing.audio, ..data })
    }
}

/// A data directory whose lines are parsed only as their utterances are asked for.
pub struct Reader {
    listing: Listing,
    annotations: Lookup,
    languages: Lookup,
    word_times: Lookup,
    pos: Lookup,
    intended: Lookup,
    conjunctions: Lookup,
    soft: Lookup,
    annotated: bool,
}

impl Reader {
    /// Reads the directory's tables, and finds each utterance's lines in them.
    ///
    /// # Errors
    /// As for [`DataDir::read`].
    pub fn open(directory: &Path) -> Result<Self> {
        if !directory.join("text").is_file() {
            return Err(no_text(directory));
        }
        let listing = Listing::read(directory)?;
        let places: FxHashMap<_, _> = listing.utterances.iter().map(|u| &*u.id).zip(0..).collect();
        let table = |name| Lookup::read(directory, name, &places);
        let single = |name| table(name)?.with_one_line_each();
        Ok(Self {
            // A mistyped ID would leave its utterance looking fluent.
            annotations: single("annotations")?.without_strays()?,
            soft: single("soft")?.without_strays()?,
            languages: single("utt2lang")?,
            word_times: table("words.ctm")?.keyed_by_utterance()?,
            pos: single("pos")?,
            intended: single("intended")?,
            conjunctions: single("conjunctions")?,
            annotated: directory.join("annotations").exists(),
            listing,
        })
    }

    /// All its utterances, in outline.
    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    /// The utterances at these places in the listing, with whatever belongs to them.
    ///
    /// # Errors
    /// When one of their lines is malformed, or contradicts another.
    pub fn read(&self, places: &[usize]) -> Result<DataDir> {
        let utterances: Vec<_> = places.par_iter().map(|&place| self.utterance(place)).collect();
        let mut data = DataDir { annotated: self.annotated, ..DataDir::default() };
        for (&place, utterance) in places.iter().zip(utterances) {
            let utterance = utterance?;
            self.add_token_notes(place, &utterance, &mut data)?;
            if let Some((name, audio)) =
                self.listing.audio.get_key_value(utterance.recording_or_id())
                && !data.audio.contains_key(name)
            {
                data.audio.insert(name.clone(), audio.clone());
            }
            data.utterances.push(utterance);
        }
        Ok(data)
    }

    fn utterance(&self, place: usize) -> Result<Utterance> {
        let Utterance { id, text, speaker, recording, time, .. } = &self.listing.utterances[place];
        let named = self.languages.rows(place).next();
        let lang = named.as_ref().map_or_else(|| Ok(Lang::detect(text)), language)?;
        let words = match self.annotations.rows(place).next() {
            Some(annotation) => annotate(text, &annotation, lang)?,
            None => Utterance::new(id, text, lang),
        };
        let (speaker, recording) = (speaker.clone(), recording.clone());
        let mut utterance = Utterance { speaker, recording, time: *time, ..words };
        time_tokens(&mut utterance, self.word_times.rows(place))?;
        Ok(utterance)
    }

    fn add_token_notes(
        &self,
        place: usize,
        utterance: &Utterance,
        data: &mut DataDir,
    ) -> Result<()> {
        let tokens = utterance.tokens.len();
        for row in self.pos.rows(place) {
            let tags = row.value.split_whitespace().count();
            if tags != tokens {
                return Err(row.error(format!("{tags} tags for {tokens} tokens")));
            }
            data.pos.insert(utterance.id.clone(), row.value.into());
        }
        for row in self.conjunctions.rows(place) {
            let fields = row.value.split_whitespace();
            let indices = fields.map(|field| field.parse().ok().filter(|&index| index < tokens));
            let indices = indices
                .collect::<Option<_>>()
                .ok_or_else(|| row.error(format!("expected indices below {tokens}")))?;
            data.conjunctions.insert(utterance.id.clone(), indices);
        }
        for row in self.intended.rows(place) {
            let words = row.value.split_whitespace().map(|field| {
                let (index, word) = field.split_once('=')?;
                Some((index.parse().ok().filter(|&index| index < tokens)?, word.into()))
            });
            let words = words.collect::<Option<_>>().ok_or_else(|| {
                row.error(format!("expected INDEX=WORD, with an index below {tokens}"))
            })?;
            data.intended.insert(utterance.id.clone(), words);
        }
        for row in self.soft.rows(place) {
            data.soft.insert(utterance.id.clone(), soft::read(&row, tokens)?);
        }
        Ok(())
    }
}

fn language(row: &Row) -> Result<Option<Lang>> {
    let [code] = row.fields("a language")?;
    Ok(match code.split(['-', '_']).next().unwrap_or(code).to_ascii_lowercase().as_str() {
        "en" | "eng" | "english" => Some(Lang::En),
        "ja" | "jpn" | "japanese" => Some(Lang::Ja),
        _ => None,
    })
}

/// The utterance that `text` spells, with the spans of an annotation that has the same words.
fn annotate(text: &str, annotation: &Row, lang: Option<Lang>) -> Result<Utterance> {
    let marked = bracket::parse(annotation.key, annotation.value, lang)
        .map_err(|cause| annotation.error(cause))?;
    if marked.text == text {
        return Ok(marked);
    }
    let mut plain = Utterance::new(annotation.key, text, lang);
    for index in 0..plain.tokens.len().max(marked.tokens.len()) {
        let [ours, theirs] =
            [&marked, &plain].map(|u| if index < u.tokens.len() { u.word(index) } else { "" });
        if !same_word(ours, theirs) {
            let cause = format!("word {} is \"{ours}\", but \"{theirs}\" in \"text\"", index + 1);
            return Err(annotation.error(cause));
        }
    }
    let relocate = |bytes: &Range<usize>| plain.bytes_of(&marked.tokens_in(bytes));
    let mut spans = marked.disfluencies.clone();
    for span in &mut spans {
        span.bytes = relocate(&span.bytes);
        span.repair = span.repair.as_ref().map(relocate);
    }
    plain.disfluencies = spans;
    Ok(plain)
}
