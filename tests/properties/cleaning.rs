//! Cleaning only deletes.

use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::json;
use yodomi_clean::CleanOptions;
use yodomi_formats::{Document, Format, Output};
use yodomi_ops::Random;
use yodomi_transcript::{Disfluency, Interval, Kind, Lang, Utterance};

use crate::speech::{talk, unmarked};
use crate::{for_seeds, read, written};

/// Each token with the punctuation after it.
fn timed_words(utterance: &Utterance) -> impl Iterator<Item = (&str, Interval)> {
    let start = |index: usize| match utterance.tokens.get(index) {
        Some(token) => utterance.text[..token.bytes.start].trim_end_matches(['"', '(', '「']).len(),
        None => utterance.text.len(),
    };
    let text = move |index| utterance.text[start(index)..start(index + 1)].trim();
    utterance.tokens.iter().enumerate().map(move |(at, token)| (text(at), token.time.unwrap()))
}

/// The same talk in each format.
fn files(talk: &[Utterance]) -> Vec<(Format, String)> {
    let lines = |line: &dyn Fn(&Utterance, &str, Interval) -> String| -> String {
        talk.iter().map(|u| line(u, u.speaker.as_ref().unwrap(), u.time.unwrap()) + "\n").collect()
    };
    let ctm = lines(&|u, speaker, _| {
        let row = |(word, time): (&str, Interval)| {
            format!("talk {speaker} {} 0.25 {}\n", time.start, word.replace(" &", ""))
        };
        timed_words(u).map(row).collect()
    });
    let segment = |u: &Utterance| {
        let word = |(word, time): (_, Interval)| json!({"word": word, "start": time.start, "end": time.end});
        json!({"text": u.text, "words": timed_words(u).map(word).collect::<Vec<_>>()})
    };
    let whisper = json!({"segments": talk.iter().map(segment).collect::<Vec<_>>()});
    let lhotse = lines(&|u, _, Interval { start, end }| {
        let duration = end - start;
        json!({"id": u.id, "recording_id": "talk", "start": start, "duration": duration, "text": u.text})
            .to_string()
    });
    let subtitles =
        |is_vtt| Document::from_utterances("", talk.into()).to_subtitles(is_vtt).unwrap();
    let table = |delimiter: char| {
        let row = |u: &Utterance, who: &str, at: Interval| {
            format!("{who}|{}|{}|\"{}\"", at.start, at.end, u.text.replace('"', "\"\""))
        };
        format!("speaker|start|end|text\n{}", lines(&row)).replace('|', &delimiter.to_string())
    };
    let mut files = vec![
        (Format::Kaldi, lines(&|u, _, _| format!("{} {}", u.id, u.text))),
        (
            Format::Stm,
            lines(&|u, who, at| format!("talk 1 {who} {} {} {}", at.start, at.end, u.text)),
        ),
        (Format::Ctm, ctm),
        (Format::Csv, table(',')),
        (Format::Tsv, table('\t')),
        (
            Format::Ass,
            lines(&|u, who, _| {
                format!("Dialogue: 0,0:00:00.00,0:00:01.00,,{who},0,0,0,,{}", u.text)
            }),
        ),
        (Format::Json, whisper.to_string()),
        (Format::Lhotse, lhotse),
        (Format::Srt, subtitles(false)),
        (Format::Vtt, subtitles(true)),
        (Format::Text, written(talk, Output::Text)),
        (Format::Jsonl, written(talk, Output::Jsonl)),
        (Format::TextGrid, written(talk, Output::TextGrid)),
        (Format::Elan, written(talk, Output::Elan)),
        (Format::Chat, written(talk, Output::Chat)),
        (Format::Rttm, written(talk, Output::Rttm)),
    ];
    if talk[0].lang == Some(Lang::Ja) {
        files.push((
            Format::Trn,
            lines(&|u, _, at| format!("1 {}-{} L:{}", at.start, at.end, u.text)),
        ));
    }
    files
}

/// Marks random runs of tokens, though never the file's last.
fn mark(document: &mut Document, random: &mut Random) {
    let last = document.utterances().len() - 1;
    for (number, utterance) in document.utterances_mut().iter_mut().enumerate() {
        let (count, mut at) = (utterance.tokens.len(), 0);
        while at < count {
            let end = count.min(at + random.random_range(1..4));
            if random.random_bool(0.4) && (number, end) != (last, count) {
                let kind = *CleanOptions::DEFAULT_KINDS.choose(random).unwrap();
                utterance.disfluencies.push(Disfluency::new(kind, utterance.bytes_of(&(at..end))));
            }
            at = end;
        }
    }
}

/// Where a file has a row for each word, only each speaker's own words have an order.
fn in_order(document: &Document) -> Vec<&Utterance> {
    let mut utterances: Vec<_> = document.utterances().iter().collect();
    if matches!(document.format(), Some(Format::Ctm | Format::Rttm)) {
        utterances.sort_by_key(|utterance| &utterance.speaker);
    }
    utterances
}

fn unmarked_words(document: &Document) -> Vec<String> {
    let mut words = Vec::new();
    for utterance in in_order(document) {
        let marked: Vec<_> = utterance
            .disfluencies
            .iter()
            .flat_map(|found| utterance.tokens_in(&found.bytes))
            .collect();
        let others = (0..utterance.tokens.len()).filter(|index| !marked.contains(index));
        // A fragment that comes to end a subtitle's line is read as half of a word.
        let halves = others.flat_map(|index| utterance.word(index).split_inclusive('-'));
        words.extend(halves.map(str::to_lowercase));
    }
    words
}

fn visible(document: &Document) -> Vec<char> {
    let all = in_order(document).into_iter().flat_map(|utterance| utterance.text.chars());
    all.filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}

#[test]
fn exactly_the_marked_words_go_and_nothing_comes() {
    for_seeds(60, |random, lang| {
        for (format, file) in files(&unmarked(talk(random, lang))) {
            let file = if random.random_bool(0.3) { file.replace('\n', "\r\n") } else { file };
            let mut document = read(&file, format, lang);
            let clean = |document: &Document, remove: &[Kind]| {
                let options = CleanOptions { remove: remove.into(), ..CleanOptions::default() };
                String::from_utf8(document.clean(&options).to_bytes().unwrap()).unwrap()
            };
            mark(&mut document, random);
            assert_eq!(clean(&document, &[Kind::Marker]), file, "{format:?}");

            let cleaned = clean(&document, &CleanOptions::DEFAULT_KINDS);
            let after = read(&cleaned, format, lang);
            assert_eq!(
                unmarked_words(&after),
                unmarked_words(&document),
                "{format:?}\n{file}\n{cleaned}"
            );
            let mut before = visible(&document).into_iter();
            let is_subsequence = visible(&after).into_iter().all(|c| before.any(|old| old == c));
            assert!(is_subsequence, "{format:?}\n{file}\n{cleaned}");
        }
    });
}
