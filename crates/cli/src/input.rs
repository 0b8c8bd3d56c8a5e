//! The options of every command that reads transcripts.

use std::path::Path;

use yodomi_corpus::{DataDir, Reader};
use yodomi_engine::Context;
use yodomi_formats::{Document, Encoding, Format, Parts, ReadOptions, Shard};
use yodomi_transcript::Lang;

use crate::directory;

/// How transcripts are read.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadArguments {
    /// Format of the input: text, kaldi, jsonl, json, lhotse, csv, tsv, srt, vtt, ass, ctm, stm,
    /// rttm, textgrid, elan, chat or csj [default: from the file]
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,

    /// Language of the input, en or ja [default: from each utterance's text]
    #[arg(long, value_name = "LANG")]
    lang: Option<Lang>,

    /// Character encoding, such as shift_jis or utf-16le [default: from the bytes]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,

    /// Read this TextGrid or ELAN tier; can be repeated [default: those that hold speech]
    #[arg(long, value_name = "NAME")]
    tier: Vec<String>,

    /// Read this column of a table, by name or number; can be repeated [default: that of the speech]
    #[arg(long, value_name = "NAME")]
    column: Vec<String>,

    /// Read this speaker only; can be repeated
    #[arg(long, value_name = "NAME")]
    speaker: Vec<String>,
}

impl ReadArguments {
    /// The same choices, for the library.
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            format: self.from,
            encoding: self.encoding,
            lang: self.lang,
            tiers: self.tier.clone(),
            columns: self.column.clone(),
            speakers: self.speaker.clone(),
        }
    }
}

/// The parts of an input.
pub(crate) type Documents = Box<dyn Iterator<Item = anyhow::Result<Document>>>;

/// The parts of a transcript, or those of a `shard` of a data directory with their annotations.
/// With a recording, the transcript must be placed in it as a `whole`.
pub(crate) fn documents(
    input: &Path,
    options: &ReadOptions,
    whole: bool,
    shard: Shard,
) -> anyhow::Result<Documents> {
    let only = |document| -> Documents { Box::new([Ok(document)].into_iter()) };
    let name = input.to_owned();
    Ok(match (input.is_dir(), whole) {
        (true, true) => only(Document::from_utterances(
            name.display().to_string(),
            DataDir::read(input)?.utterances,
        )),
        (true, false) => {
            let parts = directory::parts(Reader::open(input)?, shard, Context::Utterance);
            Box::new(parts.map(move |part| Ok(part?.into_document(&name))))
        }
        (false, true) => only(Document::read(input, options)?),
        (false, false) => Box::new(Parts::open(input, options)?.map(|part| Ok(part?))),
    })
}

/// Reads the value of `--encoding`.
pub(crate) fn encoding(name: &str) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or_else(|| format!("unknown encoding \"{name}\"; try utf-8, utf-16le or shift_jis"))
}
