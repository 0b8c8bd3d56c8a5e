//! The transcript of a recording that has been cut.

use std::path::Path;

use yodomi_clean::{CleanOptions, Fate};
use yodomi_cut::Cuts;
use yodomi_formats::{Document, Format, Output, Writer};
use yodomi_transcript::{Disfluency, Interval, Kind, Utterance};

use super::{refusal, words};
use crate::Error;

/// A disfluency that loses this many seconds counts as cut: its time may include a pause that stays.
const LEAST_LOSS: f64 = 0.015;

fn named_format(path: &Path) -> Option<Format> {
    path.extension()?.to_str()?.parse().ok()
}

pub(super) fn is_named_as_one(path: &Path) -> bool {
    named_format(path).is_some() || Output::for_path(path).is_some()
}

/// The file at `path`: `document` without what `cuts` remove, and with its times moved unless they
/// `mute`. In the document's own format, nothing else changes.
pub(super) fn after(
    document: &mut Document,
    cuts: &Cuts,
    mute: bool,
    path: &Path,
) -> Result<Vec<u8>, Error> {
    let new_time = |seconds: f64| if mute { seconds } else { cuts.new_time(seconds) };
    if path.extension().is_none_or(|extension| extension != "gz") {
        document.decompress()?;
    }
    let marked: Vec<_> =
        document.utterances().iter().map(|utterance| with_cuts_marked(utterance, cuts)).collect();
    let all = CleanOptions { remove: Kind::ALL.to_vec(), ..CleanOptions::default() };
    let mut plans = yodomi_clean::plan(&Vec::from_iter(&marked), document.is_running(), &all);
    for (utterance, plan) in document.utterances_mut().iter_mut().zip(&mut plans) {
        let is_heard_and_cut =
            |found: &mut Disfluency| found.bytes.is_empty() && is_cut(cuts, found.time, true);
        // The line is written again even if its text stays.
        if utterance.disfluencies.extract_if(.., is_heard_and_cut).count() > 0
            && plan.is_unchanged()
            && !utterance.text.is_empty()
        {
            plan.set(&utterance.text, 0, Fate::Keep);
        }
    }
    let cleaning = document.follow(plans, &all);

    let named = named_format(path);
    let is_own =
        named == document.format() || path.extension() == Path::new(document.name()).extension();
    if document.format().is_some() && (is_own || !is_named_as_one(path)) {
        return Ok(cleaning.to_retimed_bytes(new_time)?);
    }
    let mut cleaned = cleaning.to_document();
    cleaned.utterances_mut().iter_mut().for_each(|utterance| retime(utterance, new_time));
    let output = match named {
        Some(Format::Srt | Format::Vtt) => {
            return Ok(cleaned.to_subtitles(named == Some(Format::Vtt))?.into());
        }
        Some(Format::Text) => Some(Output::Text),
        _ => Output::for_path(path),
    };
    let unknown =
        || refusal(path, "name it as the transcript is, or .srt, .vtt, .txt, .jsonl or .TextGrid");
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, output.ok_or_else(unknown)?);
    writer.write(cleaned)?;
    writer.finish()?;
    Ok(bytes)
}

/// A fluent word goes when half of it does, which only a person's list can cause.
fn is_cut(cuts: &Cuts, time: Option<Interval>, is_disfluent: bool) -> bool {
    time.is_some_and(|Interval { start, end }| {
        // Recognisers give some words no length.
        let time = Interval { start, end: end.max(start + 0.001) };
        let lost = cuts.removed_from(time);
        2.0 * lost > time.end - start || is_disfluent && lost > LEAST_LOSS
    })
}

/// The utterance with the tokens that are cut as its only disfluencies.
fn with_cuts_marked(utterance: &Utterance, cuts: &Cuts) -> Utterance {
    let tokens = utterance.tokens.iter().zip(words::kinds(utterance));
    let marks = tokens.filter(|(token, kind)| is_cut(cuts, token.time, kind.is_some()));
    let marks = marks
        .map(|(token, kind)| Disfluency::new(kind.unwrap_or(Kind::Filler), token.bytes.clone()));
    Utterance { disfluencies: marks.collect(), ..utterance.clone() }
}

fn retime(utterance: &mut Utterance, new_time: impl Fn(f64) -> f64) {
    let tokens = utterance.tokens.iter_mut().map(|token| &mut token.time);
    let findings = utterance.disfluencies.iter_mut().map(|found| &mut found.time);
    for time in tokens.chain(findings).chain([&mut utterance.time]).flatten() {
        *time = Interval { start: new_time(time.start), end: new_time(time.end) };
    }
}
