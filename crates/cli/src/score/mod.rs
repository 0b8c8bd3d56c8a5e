//! `yodomi score`.

mod json;
mod page;
mod pairs;
mod report;
mod table;
mod tally;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};
use yodomi_clean::CleanOptions;
use yodomi_corpus::DataDir;
use yodomi_corpus::prepare::swbd::Preset;
use yodomi_formats::{Document, Format, Parts, ReadOptions};
use yodomi_score::{Options, Pairing, bio, events};
use yodomi_transcript::encoding::decode;
use yodomi_transcript::{Kind, Utterance};

use self::pairs::Pairs;
use self::report::Report;
use self::tally::{Request, Tally};
use crate::merge::{ShardFile, is_shard_file};
use crate::output::{protect_inputs, write_to};
use crate::work::ShardArgument;

const MOST_SAMPLES: u32 = 1_000_000;

#[derive(Args)]
pub struct Arguments {
    /// The truth: a data directory, JSON lines or BIO columns
    reference: PathBuf,
    /// What to score, in the same forms or as the events of `stream`. Each after the first is compared with the first
    #[arg(required = true)]
    hypotheses: Vec<PathBuf>,
    /// johnson, zayats or whole-words: leave uh and um unscored, as the papers do
    #[arg(long)]
    preset: Option<Preset>,
    /// Also score these kinds as one, such as filler+backchannel; can be repeated
    #[arg(long, value_name = "KIND+KIND", value_parser = kinds)]
    merge: Vec<Kinds>,
    /// List the misses and false alarms of these kinds in context
    #[arg(long, value_name = "KIND[+KIND]", value_parser = kinds)]
    errors: Option<Kinds>,
    /// Match utterances by their order instead of their IDs
    #[arg(long)]
    by_order: bool,
    /// Align each speaker's words to the reference's, as for recogniser output, and also score
    /// word errors, interruption points and sentence boundaries
    #[arg(long, conflicts_with = "by_order")]
    align: bool,
    /// Resamplings of the paired bootstrap
    #[arg(long, value_name = "N", default_value_t = 2000)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=i64::from(MOST_SAMPLES)))]
    samples: u32,
    /// Form of the results [default: from the name of -o, else table]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Form>,
    /// Write the results here instead of standard output; NAME.shard is for `yodomi merge`
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    shard: ShardArgument,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
enum Form {
    Table,
    Json,
    Html,
}

#[derive(Clone)]
struct Kinds(Vec<Kind>);

fn kinds(list: &str) -> Result<Kinds, String> {
    list.split(['+', ',']).map(str::parse).collect::<Result<_, _>>().map(Kinds)
}

/// How tallies are shown.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Presentation {
    form: Form,
    samples: u32,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let output = arguments.output.as_deref();
    protect_inputs(arguments.hypotheses.iter().chain([&arguments.reference]), &arguments.output)?;
    let form = arguments.to.or(form_of(output)).unwrap_or(Form::Table);
    let (is_page, shard) = (form == Form::Html, arguments.shard.or_whole());
    let listed = arguments.errors.clone().map(|kinds| kinds.0);
    let request = Request {
        options: Options {
            skip_uh_um: arguments.preset.is_some(),
            merged: arguments.merge.iter().map(|kinds| kinds.0.clone()).collect(),
        },
        listed: listed.or(is_page.then(|| CleanOptions::DEFAULT_KINDS.to_vec())),
        curves: is_page,
    };
    let mut reference = read(&arguments.reference)?;
    let by_order = arguments.by_order || lacks_ids(&reference);
    for (number, utterance) in (1..).zip(&mut reference).filter(|(_, u)| u.id.is_empty()) {
        utterance.id = format!("{number}");
    }
    let tally = |path: &PathBuf| {
        let (name, given) = (path.display().to_string(), read(path)?);
        let pairing = if by_order || lacks_ids(&given) { Pairing::Order } else { Pairing::Id };
        let pairs = match arguments.align {
            true => Pairs::aligned(&reference, &given, shard, &name)?,
            false => Pairs::matched(&reference, &given, pairing, shard, &name)?,
        };
        Ok(Tally::new(name, pairs, yodomi_score::listed_kind(&given), &request))
    };
    let tallies = arguments.hypotheses.iter().map(tally).collect::<Result<Vec<_>>>()?;
    let presentation = Presentation { form, samples: arguments.samples };
    match output.filter(|path| is_shard_file(path)) {
        Some(path) => {
            let job =
                (&arguments.reference, tallies.len(), arguments.align, format!("{request:?}"));
            ShardFile::write(path, ("score", job), shard, &(presentation, tallies))
        }
        None => write(&tallies, presentation, output),
    }
}

/// Adds up the shards' tallies.
pub fn merge(files: &[ShardFile], output: Option<&Path>) -> Result<()> {
    let (presentation, mut tallies) =
        files[0].read_if(|(Presentation { samples, .. }, own): &(_, Vec<Tally>)| {
            *samples <= MOST_SAMPLES && own.iter().all(|tally| tally.is_sound(&own[0]))
        })?;
    for file in &files[1..] {
        let (_, more) = file.read_if(|(_, more): &(Presentation, Vec<Tally>)| {
            more.iter().zip(&tallies).all(|(more, first)| more.is_sound(first))
        })?;
        tallies.iter_mut().zip(more).for_each(|(tally, more)| tally.add(more));
    }
    let form = form_of(output).unwrap_or(presentation.form);
    ensure!(
        form != Form::Html || presentation.form == Form::Html,
        "a page needs shards that were made with --to html"
    );
    write(&tallies, Presentation { form, ..presentation }, output)
}

fn form_of(output: Option<&Path>) -> Option<Form> {
    Form::from_str(output?.extension()?.to_str()?, true).ok()
}

fn write(tallies: &[Tally], presentation: Presentation, output: Option<&Path>) -> Result<()> {
    let report = |(index, tally)| {
        let baseline = tallies.first().filter(|_| index > 0);
        Report::new(tally, baseline, presentation.samples as usize)
    };
    let reports: Vec<_> = tallies.iter().enumerate().map(report).collect();
    write_to(output, |out| match presentation.form {
        Form::Html => Ok(page::write(out, &reports)?),
        Form::Table => Ok(table::write(out, &reports)?),
        Form::Json => Ok(writeln!(out, "{:#}", json::results(&reports))?),
    })
}

fn lacks_ids(utterances: &[Utterance]) -> bool {
    utterances.iter().all(|utterance| utterance.id.is_empty())
}

fn read(path: &Path) -> Result<Vec<Utterance>> {
    let name = path.display().to_string();
    let utterances = if path.is_dir() {
        let data = DataDir::read(path)?;
        ensure!(data.annotated, "{name} has no file \"annotations\", so there is nothing to score");
        data.utterances
    } else {
        let mut bytes = Vec::new();
        if path == "-" {
            std::io::stdin().read_to_end(&mut bytes)
        } else {
            std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
        }
        .with_context(|| format!("cannot read {name}"))?;
        let text = decode(&bytes, None).context(name.clone())?;
        if events::is_events(&text) {
            events::read(&text).context(name.clone())?
        } else if text.trim_start().starts_with('{') {
            let options = ReadOptions { format: Some(Format::Jsonl), ..ReadOptions::default() };
            drop(text);
            let parts = Parts::new(&bytes[..], &name, &options)
                .map(|part| part.map(Document::into_utterances));
            parts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect()
        } else {
            bio::read(&text).with_context(|| format!("{name}, read as BIO columns"))?
        }
    };
    ensure!(!utterances.is_empty(), "{name} has no utterances");
    Ok(utterances)
}
