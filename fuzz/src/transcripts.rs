//! Transcripts, which are then labelled, cleaned, scored and written in every format.

use std::io::{Cursor, sink};
use std::sync::{Arc, LazyLock};

use yodomi_clean::CleanOptions;
use yodomi_engine::{Engine, Model};
use yodomi_formats::{Document, Format, Output, ReadOptions, Tally, Writer};
use yodomi_score::{Pairing, align_up, bio, events, match_up, score};
use yodomi_stream::{Session, Sliding, System};
use yodomi_transcript::{Kind, Lang, Utterance, bracket};

use crate::Outcome;
use crate::scratch::sections;
use crate::toy::Toy;

const LANGS: [Lang; 2] = [Lang::En, Lang::Ja];
const OUTPUTS: [Output; 12] = {
    use Output::*;
    [Jsonl, Colour, Bracket, Csj, Text, Conll, Html, TextGrid, Elan, Chat, Rttm, Audacity]
};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    Engine::new(LANGS.map(|lang| Model::of("toy".into(), Box::new(Toy(lang)))).into())
});

/// Plain text, Kaldi's, and the guessing of format, encoding and compression.
pub fn detected(input: &[u8]) -> Outcome {
    read(
        input,
        &ReadOptions {
            format: input.starts_with(b"k").then_some(Format::Kaldi),
            ..ReadOptions::default()
        },
    )
}

pub fn encoded_seeds() -> Vec<Vec<u8>> {
    let utf16 = "\u{feff}Ana: um, so\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let shift_jis =
        b"\x82\xa6\x81\x5b\x81\x41\x82\xb1\x82\xea\x82\xcd\x89\xef\x8b\x63\x82\xc5\x82\xb7\n";
    let gzip = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\0\0\xff\xff\0\0\0\0\0\0\0\0";
    vec![utf16, shift_jis.into(), gzip.into(), b"Um, caf\xe9 au lait\r".into()]
}

pub fn nist(input: &[u8]) -> Outcome {
    let _ = read_as(Format::Ctm, input);
    let _ = read_as(Format::Stm, input);
    read_as(Format::Rttm, input)
}

pub fn read_as(format: Format, input: &[u8]) -> Outcome {
    read(input, &ReadOptions { format: Some(format), ..ReadOptions::default() })
}

fn read(input: &[u8], options: &ReadOptions) -> Outcome {
    let mut options = options.clone();
    let mut document = Document::from_bytes(input, "input", &options)?;
    document.utterances().iter().for_each(check);
    if input.len().is_multiple_of(4) {
        options.speakers.extend(document.utterances().last().and_then(|u| u.speaker.clone()));
        document = Document::from_bytes(input, "input", &options)?;
    }
    let documents = std::slice::from_mut(&mut document);
    ENGINE.label_all(documents, &Default::default())?;

    let cleaning = document.clean(&everything());
    let _ = cleaning.to_retimed_bytes(|seconds| seconds - (seconds - 1.0).clamp(0.0, 1.0));
    let left = cleaning.to_document();
    let _ = left.to_subtitles(input.len().is_multiple_of(2));
    let cleaned = cleaning.to_bytes();
    let same = ReadOptions { format: document.format(), ..ReadOptions::default() };
    use_utterances(document.utterances(), input.len());
    let own = match document.format() {
        Some(Format::TextGrid) => Output::TextGrid,
        Some(Format::Elan) => Output::Elan,
        Some(Format::Chat) => Output::Chat,
        Some(Format::Rttm) => Output::Rttm,
        _ => Output::Jsonl,
    };
    write(document, own);
    // The guess at a legacy encoding can change with the text, and a bare header may be refused.
    if str::from_utf8(input).is_ok() && left.utterances().iter().any(|u| !u.tokens.is_empty()) {
        let again = Document::from_bytes(&cleaned?, "cleaned", &same);
        // So can the guess at a table's column of speech.
        if !again.as_ref().is_err_and(|error| error.to_string().contains("give --column")) {
            again.expect("a cleaned file reads again");
        }
    }
    Ok(())
}

fn everything() -> CleanOptions {
    CleanOptions { remove: Kind::ALL.into(), ..CleanOptions::default() }
}

fn write(document: Document, output: Output) {
    let mut writer = Writer::new(sink(), output);
    let _ = writer.write(document).and_then(|()| writer.finish());
}

/// What every reader promises of an utterance.
fn check(utterance: &Utterance) {
    let Utterance { text, tokens, disfluencies, .. } = utterance;
    let bytes = tokens.iter().map(|token| &token.bytes);
    assert!(bytes.clone().flat_map(|bytes| [bytes.start, bytes.end]).is_sorted(), "{utterance:?}");
    let spans = disfluencies.iter().flat_map(|found| found.repair.iter().chain([&found.bytes]));
    assert!(bytes.chain(spans).all(|bytes| text.get(bytes.clone()).is_some()), "{utterance:?}");
    let times = tokens.iter().map(|t| t.time).chain(disfluencies.iter().map(|found| found.time));
    let mut times = times.chain([utterance.time]).flatten();
    assert!(times.all(|time| time.start.is_finite() && time.end.is_finite()), "{utterance:?}");
}

/// What users do next. `choice` picks a third of the outputs, which triples the fuzzer's speed.
pub fn use_utterances(utterances: &[Utterance], choice: usize) {
    utterances.iter().for_each(check);
    let document = || Document::from_utterances("input", utterances.to_vec());
    OUTPUTS.iter().skip(choice % 3).step_by(3).for_each(|&output| write(document(), output));
    document().clean(&everything()).to_document().utterances().iter().for_each(check);
    Tally::default().add(utterances);
    score(utterances, utterances, &Default::default());
}

pub fn bracket(input: &[u8]) -> Outcome {
    let text = str::from_utf8(input)?;
    use_utterances(&[bracket::parse("1", text, Lang::detect(text))?], input.len());
    Ok(())
}

/// What `score` reads: a reference and a hypothesis, as BIO columns or a stream's events.
pub fn labels(input: &[u8]) -> Outcome {
    let text = String::from_utf8_lossy;
    let read =
        |text: &str| if events::is_events(text) { events::read(text) } else { bio::read(text) };
    let sides: Result<Vec<_>, _> = sections(input).take(2).map(|side| read(&text(side))).collect();
    let [reference, hypothesis] = &sides?[..] else { unreachable!() };
    let paired = [Pairing::Id, Pairing::Order].map(|by| match_up(reference, hypothesis, by).ok());
    let aligned = align_up(reference, hypothesis, |all| 0..all).map(|aligned| aligned.utterances);
    for hypothesis in paired.into_iter().chain([aligned.ok()]).flatten() {
        hypothesis.iter().for_each(check);
        score(reference, &hypothesis, &Default::default());
    }
    Ok(())
}

pub fn stream(input: &[u8]) -> Outcome {
    let systems = LANGS.map(|lang| Arc::new(Sliding(Arc::new(Toy(lang)))) as Arc<dyn System>);
    let options = yodomi_stream::Options { lookahead: input.len() % 4, ..Default::default() };
    Ok(Session::new(systems.into(), options)?.pipe(Cursor::new(input.to_vec()), &mut sink())?)
}
