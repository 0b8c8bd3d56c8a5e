//! In every format, all that is not spoken text survives cleaning.

use rand::Rng;
use rand::seq::IndexedRandom;
use yodomi_clean::CleanOptions;
use yodomi_formats::{Document, Format, ReadOptions};
use yodomi_ops::Random;
use yodomi_transcript::{Disfluency, Kind};

use crate::for_seeds;

/// Stands in a template for text that is not speech, but would be cleaned if it were taken for it.
const DECOY: (&str, &str) = ("~", "um um uh");
/// Stands for a number that rises from row to row.
const NUMBER: &str = "#";
/// Stands for the speech.
const SLOT: &str = "$";
const ROWS: usize = 4;

/// A format, and the head, each row and the tail of a file in it.
const TEMPLATES: &[(Format, &str, &str, &str)] = &[
    (Format::Text, "```\n~\n```\n", "- [00:0#:00] **Um, Jiwon:** $\n", ""),
    (Format::Kaldi, "", "um-uh-# $\n", ""),
    (Format::Jsonl, "", "{\"id\": \"~ #\", \"text\": \"$\", \"note\": \"~\"}\n", ""),
    (Format::Csv, "~,,,\nspeaker,note,text,code\n", "Um,\"~, ~\",\"$\",#\n", ",,,\n"),
    (Format::Csv, "Start;End;Text;Code\n", "#;#,5;$;~\n", ""),
    (Format::Tsv, "start\tend\tnote\ttext\n", "#000\t#900\t~\t$\n", ""),
    (
        Format::Json,
        "{\"prompt\": \"~\", \"segments\": [\n",
        "{\"start\": #, \"end\": #.5, \"speaker\": \"~\", \"text\": \"$\", \"mood\": 1e0},\n",
        "{}]}\n",
    ),
    (
        Format::Lhotse,
        "",
        "{\"id\": \"#\", \"recording_id\": \"~\", \"text\": \"$\", \"x\": \"~\"}\n",
        "",
    ),
    (Format::Srt, "", "#\n00:00:0#,000 --> 00:00:0#,900\n{\\an8}<i>$</i>\n\n", ""),
    (
        Format::Vtt,
        "WEBVTT ~\n\nNOTE ~\n\n",
        "~ #\n00:0#.000 --> 00:0#.900 line:0\n<v ~>$</v>\n\n",
        "NOTE ~\n",
    ),
    (
        Format::Ass,
        "[Script Info]\nTitle: ~\n[Events]\n",
        "Dialogue: 0,0:00:0#.00,0:00:0#.90,~,~,0,0,0,~,{\\i1 ~}$\nComment: 0,0:00:00.00,0:00:01.00,,,0,0,0,,~\n",
        "",
    ),
    (Format::Ctm, ";; ~\n", "$;; ~ #\n", ""),
    (Format::Stm, ";; ~\n", "um 1 uh #.0 #.9 <um,uh> $\n", ""),
    (Format::Rttm, "SPKR-INFO um 1 <NA> <NA> <NA> unknown uh <NA>\n", "$;; ~ #\n", ""),
    (
        Format::TextGrid,
        "\"ooTextFile\"\n\"TextGrid\"\n0\n9\n<exists>\n2\n\"IntervalTier\"\n\"Um\"\n0\n9\n4\n",
        "#\n#.9\n\"$\"\n",
        "\"IntervalTier\"\n\"notes\"\n0\n9\n1\n0\n9\n\"~\"\n",
    ),
    (
        Format::Elan,
        "<ANNOTATION_DOCUMENT AUTHOR=\"~\"><!-- ~ --><TIER TIER_ID=\"Um\">\n",
        "<ALIGNABLE_ANNOTATION ANNOTATION_ID=\"a#\"><ANNOTATION_VALUE>$</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>\n",
        "</TIER></ANNOTATION_DOCUMENT>\n",
    ),
    (
        Format::Chat,
        "@Begin\n@Comment:\t~\n",
        "*UM:\t$ . \u{15}#000_#900\u{15}\n%com:\t~\n",
        "@End\n",
    ),
    (Format::Trn, "%講演ID:~\n", "000# 0000#.000-0000#.900 L:\n$ & ウム\n%~\n", ""),
];

/// Some speech for a row, in the way that `format` writes it.
fn speech(random: &mut Random, format: Format, row: usize) -> String {
    let count = random.random_range(1..8);
    let words = (0..count).map(|_| *["we", "took", "the", "ferry", "Ely"].choose(random).unwrap());
    let words: Vec<_> = words.chain(["kept"]).collect();
    let numbered = words.iter().enumerate();
    match format {
        Format::Ctm => numbered.map(|(at, word)| format!("um A {row}.{at} 0.1 {word}\n")).collect(),
        Format::Rttm => numbered
            .map(|(at, word)| format!("LEXEME um 1 {row}.{at} 0.1 {word} lex uh <NA>\n"))
            .collect(),
        Format::Trn => "えと今日は東京".chars().take(count).chain(['駅']).collect(),
        _ => words.join(" "),
    }
}

/// Marks most tokens, whatever they are, but for the last of each row.
fn mark(document: &mut Document, random: &mut Random) {
    for utterance in document.utterances_mut() {
        let may_go = |&index: &usize| !["kept", "駅"].contains(&utterance.word(index));
        let chosen = (0..utterance.tokens.len()).filter(may_go).filter(|_| random.random_bool(0.7));
        let marks = chosen
            .map(|index| Disfluency::new(Kind::Filler, utterance.tokens[index].bytes.clone()));
        utterance.disfluencies = marks.collect();
    }
}

#[test]
fn all_that_is_not_spoken_text_survives() {
    for_seeds(30, |random, _| {
        for &(format, head, row, tail) in TEMPLATES {
            let rows: String = (1..=ROWS).map(|n| row.replace(NUMBER, &n.to_string())).collect();
            let newline = *["\n", "\r\n"].choose(random).unwrap();
            let template =
                [head, &rows, tail].concat().replace(DECOY.0, DECOY.1).replace('\n', newline);
            let frame: Vec<_> = template.split(SLOT).collect();
            let said: Vec<_> =
                (1..=ROWS).map(|row| speech(random, format, row).replace('\n', newline)).collect();
            let rest = said.iter().zip(&frame[1..]).flat_map(|(speech, after)| [speech, *after]);
            let file: String = [frame[0]].into_iter().chain(rest).collect();

            let mut document =
                Document::from_bytes(file.as_bytes(), "talk", &ReadOptions::default()).unwrap();
            assert_eq!(document.format(), Some(format), "{file}");
            mark(&mut document, random);
            let cleaned = document.clean(&CleanOptions::default()).to_bytes().unwrap();
            let cleaned = String::from_utf8(cleaned).unwrap();

            let mut rest = cleaned.strip_prefix(frame[0]).expect(&cleaned);
            for (speech, after) in said.iter().zip(&frame[1..]) {
                let left;
                (left, rest) = rest.split_once(after).expect(&cleaned);
                let mut before = speech.chars();
                assert!(
                    left.chars().all(|c| before.any(|old| old.eq_ignore_ascii_case(&c))),
                    "{cleaned}"
                );
            }
            assert_eq!(rest, "");
        }
    });
}
