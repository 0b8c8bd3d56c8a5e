//! `yodomi score`.

mod aligned;
mod json;
mod page;
mod table;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use yodomi_clean::CleanOptions;
use yodomi_corpus::DataDir;
use yodomi_corpus::prepare::swbd::Preset;
use yodomi_formats::{Document, Format, ReadOptions};
use yodomi_score::{
    Comparison, Counts, Difference, Error, FEWEST_RECORDINGS, Measure, Options, Oracle, Pairing,
    Score, TimeErrors, bio, events,
};
use yodomi_transcript::encoding::decode;
use yodomi_transcript::{Kind, Utterance};

use self::aligned::Alignment;
use crate::output::{protect_inputs, write_to};

/// Tokens shown on each side of an error.
const CONTEXT_TOKENS: usize = 8;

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
    #[arg(value_parser = clap::value_parser!(u32).range(100..=1_000_000))]
    samples: u32,
    /// Form of the results [default: from the name of -o, else table]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Form>,
    /// Write the results here instead of standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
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

/// Everything found out about one hypothesis.
struct Report {
    name: String,
    /// The measures that either side uses.
    scores: Vec<(Measure, Score)>,
    times: Option<TimeErrors>,
    oracle: Option<Oracle>,
    /// Only with `--align`.
    alignment: Option<Alignment>,
    /// Against the first hypothesis.
    comparisons: Vec<Comparison>,
    errors: Vec<InContext>,
    /// Only for a page.
    curves: Vec<(Kind, Vec<[f64; 2]>)>,
}

/// One line of results.
struct Row {
    measure: String,
    unit: &'static str,
    counts: Counts,
    /// Against the first hypothesis.
    gain: Option<Difference>,
}

impl Report {
    fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (measure, score) in &self.scores {
            let comparison = self.comparisons.iter().find(|row| row.measure == *measure);
            let row = |unit, counts, gain| Row { measure: measure.to_string(), unit, counts, gain };
            rows.push(row("token", score.tokens, comparison.map(|gains| gains.tokens)));
            rows.push(row("span", score.spans, comparison.map(|gains| gains.spans)));
        }
        rows.extend(self.oracle.map(|Oracle { kind, tokens: counts, .. }| Row {
            measure: format!("{kind}/oracle"),
            unit: "token",
            counts,
            gain: None,
        }));
        rows.extend(self.alignment.iter().flat_map(Alignment::rows));
        rows
    }
}

/// A mistake, with the text before it, its own, and the text after it.
struct InContext {
    id: String,
    error: &'static str,
    text: [String; 3],
}

pub fn run(arguments: Arguments) -> Result<()> {
    let merged = arguments.merge.iter().map(|kinds| kinds.0.clone()).collect();
    let options = Options { skip_uh_um: arguments.preset.is_some(), merged };
    let output = arguments.output.as_deref();
    protect_inputs(arguments.hypotheses.iter().chain([&arguments.reference]), &arguments.output)?;
    let by_name = output.and_then(|path| Form::from_str(path.extension()?.to_str()?, true).ok());
    let form = arguments.to.or(by_name).unwrap_or(Form::Table);
    let is_page = matches!(form, Form::Html);
    let listed =
        arguments.errors.clone().or(is_page.then(|| Kinds(CleanOptions::DEFAULT_KINDS.to_vec())));
    let mut reference = read(&arguments.reference)?;
    let by_order = arguments.by_order || lacks_ids(&reference);
    for (number, utterance) in (1..).zip(&mut reference).filter(|(_, u)| u.id.is_empty()) {
        utterance.id = format!("{number}");
    }
    let mut baseline: Option<Vec<Utterance>> = None;
    let mut reports: Vec<Report> = Vec::new();
    for path in &arguments.hypotheses {
        let name = path.display().to_string();
        let given = read(path)?;
        let pairing = if by_order || lacks_ids(&given) { Pairing::Order } else { Pairing::Id };
        let (hypothesis, alignment) = if arguments.align {
            let aligned = yodomi_score::align_up(&reference, &given).context(name.clone())?;
            if let extra @ 1.. = aligned.unscored {
                log::warn!("{name}: speakers not scored, as the reference lacks them: {extra}");
            }
            let first = reports.first().and_then(|first| first.alignment.as_ref());
            let alignment = Alignment::new(&aligned, first, arguments.samples as usize);
            (aligned.utterances, Some(alignment))
        } else {
            (matched(&reference, &given, pairing, &name)?, None)
        };
        let mut scores = yodomi_score::score(&reference, &hypothesis, &options).0;
        scores.retain(|(_, score)| *score != Score::default());
        let mut comparisons = Vec::new();
        if let Some(baseline) = &baseline {
            let samples = arguments.samples as usize;
            match yodomi_score::compare(&reference, [baseline, &hypothesis], &options, samples) {
                Some(all) => comparisons = all,
                None => log::warn!("significance needs at least {FEWEST_RECORDINGS} recordings"),
            }
            comparisons.retain(|row| scores.iter().any(|(measure, _)| *measure == row.measure));
        }
        let errors = listed.iter().flat_map(|kinds| {
            in_context(&reference, &hypothesis, &Measure::Kinds(kinds.0.clone()), &options)
        });
        let times = yodomi_score::time_errors(&reference, &hypothesis);
        let curves =
            if is_page { page::curves(&reference, &hypothesis, &options) } else { Vec::new() };
        let (oracle, errors) =
            (yodomi_score::oracle(&reference, &hypothesis, &options), errors.collect());
        reports.push(Report {
            name,
            scores,
            times,
            oracle,
            alignment,
            comparisons,
            errors,
            curves,
        });
        baseline.get_or_insert(hypothesis);
    }
    write_to(output, |out| match form {
        Form::Html => Ok(page::write(out, &reports)?),
        Form::Table => Ok(table::write(out, &reports)?),
        Form::Json => Ok(writeln!(out, "{:#}", json::results(&reports))?),
    })
}

fn matched(
    reference: &[Utterance],
    given: &[Utterance],
    pairing: Pairing,
    name: &str,
) -> Result<Vec<Utterance>> {
    let hypothesis =
        yodomi_score::match_up(reference, given, pairing).map_err(|cause| match cause {
            Error::Repeated(_) => anyhow!("{name}: {cause}"),
            _ => anyhow!("{name}: {cause}; to score other words or other utterances, add --align"),
        })?;
    if let extra @ 1.. = given.len().saturating_sub(reference.len()) {
        log::warn!("{name}: utterances not scored, as the reference lacks them: {extra}");
    }
    Ok(hypothesis)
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
            Document::from_bytes(&bytes, &name, &options)?.into_utterances()
        } else {
            bio::read(&text).with_context(|| format!("{name}, read as BIO columns"))?
        }
    };
    ensure!(!utterances.is_empty(), "{name} has no utterances");
    Ok(utterances)
}

fn in_context(
    reference: &[Utterance],
    hypothesis: &[Utterance],
    measure: &Measure,
    options: &Options,
) -> Vec<InContext> {
    let mut errors = Vec::new();
    for (truth, guess) in reference.iter().zip(hypothesis) {
        for mistake in yodomi_score::mistakes(truth, guess, measure, options) {
            let first = mistake.tokens.start.saturating_sub(CONTEXT_TOKENS);
            let end = truth.tokens.len().min(mistake.tokens.end + CONTEXT_TOKENS);
            let (shown, wrong) = (truth.bytes_of(&(first..end)), truth.bytes_of(&mistake.tokens));
            let parts = [shown.start..wrong.start, wrong.clone(), wrong.end..shown.end];
            errors.push(InContext {
                id: truth.id.clone(),
                error: if mistake.missed { "miss" } else { "false alarm" },
                text: parts.map(|bytes| truth.text[bytes].to_owned()),
            });
        }
    }
    errors
}
