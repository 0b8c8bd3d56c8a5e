//! The session's promises, with a system that calls "um" and "er" fillers and any doubled word a repair.

use std::io::Cursor;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rand::{Rng, SeedableRng};
use serde_json::Value;
use yodomi_ops::Random;
use yodomi_stream::{
    Ahead, Error, Event, Finding, LONGEST_LINE, LONGEST_SENTENCE, Label, MOST_SPEAKERS, Note,
    Options, Session, System, Window, Word,
};
use yodomi_transcript::{Interval, Kind, Lang};

#[derive(Default)]
struct Toy {
    /// For each call, its number of tokens and what lay ahead.
    calls: Mutex<Vec<(usize, Ahead)>>,
}

impl System for Toy {
    fn lang(&self) -> Lang {
        Lang::En
    }

    fn label(&self, window: Window<'_>, _: &mut Vec<Note>) -> Vec<Label> {
        let (text, end) = (window.utterance, window.waiting().end);
        self.calls.lock().unwrap().push((end, window.ahead));
        let found = |kind| Finding { kind, p: 0.9, is_last: true };
        let label = |token| Label {
            reparandum: (token + 1 < end && text.word(token) == text.word(token + 1))
                .then(|| found(Kind::Reparandum)),
            other: ["um", "er"].contains(&text.word(token)).then(|| found(Kind::Filler)),
            ends_sentence: text.word(token) == "over",
            ..Label::default()
        };
        window.waiting().map(label).collect()
    }
}

fn session(lookahead: usize) -> (Session, Arc<Toy>) {
    let toy = Arc::new(Toy::default());
    let options = Options { lookahead, max_delay_s: 3.0, ..Options::default() };
    (Session::new(vec![toy.clone()], options).unwrap(), toy)
}

fn said(text: &str, speaker: &str, start: f64) -> Word {
    let word = Word { speaker: Some(speaker.into()), ..Word::new(text) };
    word.at(Some(Interval { start, end: start + 0.25 }))
}

fn numbered(text: &str, index: u64) -> Word {
    Word { index: Some(index), ..Word::new(text) }
}

/// The text of each event that `words` bring about.
fn push(session: &mut Session, words: impl IntoIterator<Item = Word>) -> Vec<String> {
    words.into_iter().for_each(|word| session.push(word).unwrap());
    let text = |event| match event {
        Event::Word(word) => word.text,
        Event::Sentence(sentence) => sentence.text,
        Event::Error { message, .. } => message,
    };
    session.events().map(text).collect()
}

/// The sentences of some input, and the lines that were refused.
fn pipe(input: impl Into<Vec<u8>>) -> (Vec<String>, Vec<u64>) {
    let mut output = Vec::new();
    session(8).0.pipe(Cursor::new(input.into()), &mut output).unwrap();
    let events: Vec<Value> =
        serde_json::Deserializer::from_slice(&output).into_iter().map(Result::unwrap).collect();
    let sentences = events.iter().filter(|event| event["event"] == "sentence");
    let sentences = sentences.map(|event| event["text"].as_str().unwrap().into());
    (sentences.collect(), events.iter().filter_map(|event| event["line"].as_u64()).collect())
}

#[test]
fn a_word_waits_for_exactly_its_lookahead() {
    let (mut session, _) = session(2);
    assert!(push(&mut session, ["we", "go"].map(Word::new)).is_empty());
    assert_eq!(push(&mut session, [Word::new("over")]), ["we"]);
    assert_eq!(push(&mut session, ["and", "out"].map(Word::new)), ["go", "over", "We go over."]);
}

#[test]
fn only_waiting_words_can_be_revised() {
    let (mut session, _) = session(2);
    assert_eq!(push(&mut session, ["we", "wreck", "a"].map(Word::new)), ["we"]);
    assert!(matches!(session.push(numbered("he", 0)), Err(Error::TooLate { index: 0, .. })));
    let revised = [numbered("we", 0), numbered("rest", 1), Word::new("now"), numbered("", 2)];
    assert!(push(&mut session, revised).is_empty());
    session.flush();
    assert_eq!(push(&mut session, []), ["rest", "We rest."]);
}

#[test]
fn numbering_can_begin_again_later_in_time() {
    let (mut session, _) = session(0);
    let first = |text, start| Word { index: Some(0), ..said(text, "A", start) };
    assert_eq!(push(&mut session, [first("yes", 0.0), first("no", 1.0)]), ["yes", "Yes.", "no"]);
    assert!(session.push(first("know", 1.0)).is_err());
}

#[test]
fn a_deadline_passes_without_the_word_that_shows_it() {
    let (mut session, toy) = session(8);
    let words = [said("we", "A", 0.0), said("go", "A", 1.0), said("on", "A", 3.5)];
    assert_eq!(push(&mut session, words), ["we"]);
    assert_eq!(*toy.calls.lock().unwrap(), [(2, Ahead::Silence(2.0))]);
}

#[test]
fn silence_and_times_that_run_backwards_end_the_sentence() {
    for (speaker, start) in [("A", 60.0), ("A", 1.0), ("B", 60.0)] {
        let (mut session, _) = session(8);
        let words = [said("we", "A", 10.0), said("go", "A", 10.3), said("so", speaker, start)];
        assert_eq!(push(&mut session, words), ["we", "go", "We go."]);
    }
}

#[test]
fn a_speaker_on_another_clock_is_not_hurried() {
    let (mut session, _) = session(8);
    let words = [said("so", "A", 900.0), said("we", "B", 1.0), said("now", "A", 900.3)];
    assert!(push(&mut session, words).is_empty());
}

#[test]
fn quiet_input_releases_words_and_then_ends_the_sentence() {
    let options = Options { max_delay_s: 0.5, ..Options::default() };
    let mut session = Session::new(vec![Arc::new(Toy::default())], options).unwrap();
    push(&mut session, [Word::new("we")]);
    session.wait(Duration::from_millis(400));
    assert!(push(&mut session, [Word::new("go")]).is_empty());
    for expected in ["we", "go", "We go."] {
        session.wait(session.timeout().unwrap());
        assert_eq!(push(&mut session, []), [expected]);
    }
    assert_eq!(session.timeout(), None);
}

#[test]
fn the_invariants_hold_in_sentences() {
    for (input, sentence) in [
        ("um i i had a good day", "I had a good day."),
        ("the the code is 7 7 2", "The code is 7 7 2."),
        ("use a 5 um filter", "Use a 5 um filter."),
        ("um we took him to the er last night", "We took him to the er last night."),
        ("Dear Ana,", "Dear Ana,"),
        ("um, it is up 5%, um,", "It is up 5%."),
        ("eu comprei um livro muito bom", "Eu comprei um livro muito bom."),
        ("www.example.org is down", "www.example.org is down."),
    ] {
        assert_eq!(pipe(input).0, [sentence]);
    }
}

#[test]
fn a_bad_line_is_reported_and_the_stream_goes_on() {
    let long = format!("{{\"text\": \"{}\"}}", "a".repeat(LONGEST_LINE));
    let lines: [&[u8]; 10] = [
        br#"{"text": "we"}"#,
        br#"{"text": "#,
        b"not json",
        br#"{"text": 7}"#,
        b"",
        br#"{"start": 1}"#,
        b"{\"text\": \"\xff\"}",
        long.as_bytes(),
        br#"{"text": "x", "index": 18446744073709551615}"#,
        br#"{"word": " go", "start": 2, "end": 1, "confidence": 0.5}"#,
    ];
    for line_end in ["\n", "\r\n", "\r"] {
        let (sentences, refused) = pipe(lines.join(line_end.as_bytes()));
        assert_eq!((sentences, refused), (vec!["We go.".into()], vec![2, 3, 4, 6, 7, 8, 9]));
    }
}

#[test]
fn plain_words_can_be_flushed_and_have_lines_of_any_length() {
    assert_eq!(
        pipe("we\n\ngo\n{\"flush\": true}\nso on\n\nand out").0,
        ["We go.", "So on.", "And out."]
    );
    let (sentences, refused) = pipe("a longish word or two ".repeat(4000));
    assert_eq!((sentences.len(), refused.len()), (20_000 / LONGEST_SENTENCE, 0));
}

#[test]
fn every_word_comes_once_in_order_and_memory_is_bounded() {
    let (mut session, toy) = session(5);
    let random = &mut Random::seed_from_u64(1);
    let (mut sent, mut time) = (vec![Vec::new(); 3], 0.0);
    for _ in 0..3000 {
        let text =
            ["we", "um", "over", "[noise]", "b-b-but", ",", "寿司"][random.random_range(0..7)];
        let speaker = random.random_range(0..sent.len());
        time += if random.random_bool(0.003) { random.random_range(-20.0..20.0) } else { 0.2 };
        session.push(said(text, &speaker.to_string(), time)).unwrap();
        sent[speaker].push(text);
    }
    session.flush();
    let mut emitted = vec![Vec::new(); sent.len()];
    for event in session.events() {
        let Event::Word(word) = event else { continue };
        let own = &mut emitted[word.speaker.unwrap().parse::<usize>().unwrap()];
        assert_eq!(word.index, own.len() as u64);
        own.push(word.text);
    }
    assert_eq!(emitted, sent);
    assert!(toy.calls.lock().unwrap().iter().all(|&(tokens, _)| tokens < LONGEST_SENTENCE));
}

#[test]
fn one_speaker_too_many_flushes_the_first() {
    let (mut session, _) = session(8);
    let words = (0..=MOST_SPEAKERS).map(|speaker| said("yes", &speaker.to_string(), 0.0));
    assert_eq!(push(&mut session, words), ["yes", "Yes."]);
}
