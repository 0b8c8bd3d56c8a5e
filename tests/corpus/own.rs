//! The steps of `docs/own-data.md`: from annotation files to a fine-tuned model.

use serde_json::Value;

use crate::{Scratch, wav};

/// A tier's name, and its labels with their times in seconds.
type Tier<'a> = (&'a str, Vec<(f64, f64, String)>);

fn tier<'a>(name: &'a str, labels: &[(f64, f64, &str)]) -> Tier<'a> {
    (name, labels.iter().map(|&(start, end, text)| (start, end, text.to_owned())).collect())
}

fn textgrid(tiers: &[Tier<'_>]) -> String {
    let mut text = format!("\"ooTextFile\"\n\"TextGrid\"\n0\n999\n<exists>\n{}\n", tiers.len());
    for (name, labels) in tiers {
        text += &format!("\"IntervalTier\"\n\"{name}\"\n0\n999\n{}\n", labels.len());
        text.extend(
            labels.iter().map(|(start, end, label)| format!("{start}\n{end}\n\"{label}\"\n")),
        );
    }
    text
}

fn elan(header: &str, tiers: &[Tier<'_>]) -> String {
    let (mut slots, mut body, mut count) = (String::new(), String::new(), 0);
    for (name, labels) in tiers {
        body += &format!("<TIER TIER_ID=\"{name}\">\n");
        for (start, end, label) in labels {
            count += 1;
            for (side, seconds) in [("s", start), ("e", end)] {
                let value = (seconds * 1e3).round();
                slots += &format!(
                    "<TIME_SLOT TIME_SLOT_ID=\"{side}{count}\" TIME_VALUE=\"{value}\"/>\n"
                );
            }
            body += &format!(
                "<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID=\"a{count}\" TIME_SLOT_REF1=\"s{count}\" \
                 TIME_SLOT_REF2=\"e{count}\"><ANNOTATION_VALUE>{label}</ANNOTATION_VALUE>\
                 </ALIGNABLE_ANNOTATION></ANNOTATION>\n"
            );
        }
        body += "</TIER>\n";
    }
    format!(
        "<ANNOTATION_DOCUMENT><HEADER>{header}</HEADER><TIME_ORDER>\n{slots}</TIME_ORDER>\n{body}</ANNOTATION_DOCUMENT>\n"
    )
}

/// Sentences in two halves, between which these speakers hesitate with a word that no model knows.
fn halves(file: usize) -> impl Iterator<Item = (f64, &'static str, &'static str)> {
    let firsts = ["we walked to", "she is at", "they drove past", "he lives near", "meet me by"];
    let seconds =
        ["the lake", "a farm", "my school", "the old mill", "our house", "that shop", "a bridge"];
    (0..14).map(move |n| (2.0 * n as f64, firsts[(n + file) % 5], seconds[(n + 2 * file) % 7]))
}

/// Prepares, fine-tunes and scores, and returns the F1 for fillers before and after.
fn follow_the_guide(scratch: &Scratch, model: &str) -> [f64; 2] {
    scratch.succeed("prepare own recordings data");
    // These few sentences make a batch or two, where an hour makes thirty.
    scratch.succeed(&format!(
        "train --init {model} --train data/train --dev data/dev -o mine --set training.batch-tokens=30 --set training.epochs=3"
    ));
    let licence = |model: &str| {
        let card = scratch.succeed(&format!("models {model}"));
        let system = card.split([':', ',']).nth(1).unwrap().to_owned();
        (system, card.lines().find(|line| line.contains("licence ")).unwrap().to_owned())
    };
    assert_eq!(licence("mine"), licence(model));
    [model, "mine"].map(|model| {
        scratch.succeed(&format!("tag data/test --model {model} -o found.jsonl"));
        let table = scratch.succeed("score data/test found.jsonl");
        let row = table.lines().find(|row| row.starts_with("filler ")).unwrap();
        row.split_whitespace().nth(7).unwrap().parse().unwrap()
    })
}

fn assert_learnt([before, after]: [f64; 2]) {
    assert!(before < 70.0 && after > 90.0, "{before} before, {after} after");
}

#[test]
fn tagging_correcting_and_training_on_elan_files() {
    let scratch = Scratch::with(&[]);
    for file in 0..4 {
        let said = halves(file).map(|(at, a, b)| (at, at + 1.9, format!("{a}, uh, este {b}.")));
        scratch.write("new.eaf", elan("", &[("Ana", said.collect())]));
        // The correction: the word after each "uh" belongs to the filler.
        let tagged = scratch.succeed("tag new.eaf --model en-open --to elan");
        let is_other = |line: &&str| {
            line.contains("VALUE>") && line.contains(": ") && !line.contains("filler: uh<")
        };
        let corrected =
            tagged.lines().filter(|line| !is_other(line)).collect::<Vec<_>>().join("\n");
        scratch.write(
            &format!("recordings/talk {file}.eaf"),
            corrected.replace("filler: uh", "filler: uh este"),
        );
    }
    assert_learnt(follow_the_guide(&scratch, "en-open"));

    // Nobody marked a repair, and the model still finds them.
    scratch.write("new.txt", "I put it on the, the shelf uh este by a window.\n");
    assert_eq!(
        scratch.succeed("clean new.txt --model mine"),
        "I put it on the shelf by a window.\n"
    );
    scratch.fail("train --init mine --train data/train --dev data/dev -o mine", "is an input");
    scratch
        .fail("train --init ja --train data/train --dev data/dev -o other", "not in the language");
    scratch
        .fail("train --init eng --train data/train --dev data/dev -o other", "(en, en-open, ja)");
    scratch.fail("train --init en-stream --train data/train --dev data/dev -o other", "no tagger");
    scratch.fail(
        "train --init en-open --train data/train --dev data/dev -o other --set tagger.units=8",
        "keeps the network's",
    );
}

#[test]
fn textgrids_with_word_times_and_recordings() {
    let scratch = Scratch::with(&[]);
    for file in 0..4 {
        let (mut words, mut labels) = (Vec::new(), Vec::new());
        for (at, first, second) in halves(file) {
            for (index, word) in format!("{first} este {second}").split(' ').enumerate() {
                let start = at + 0.15 * index as f64;
                words.push((start, start + 0.15, word.to_owned()));
                labels.extend(
                    (word == "este").then(|| (start - 0.02, start + 0.13, "Filled pause".into())),
                );
            }
        }
        scratch.write(
            &format!("recordings/{file}.TextGrid"),
            textgrid(&[("words", words), ("events", labels)]),
        );
        scratch.write(&format!("recordings/{file}.WAV"), wav(28, 2));
    }
    assert_learnt(follow_the_guide(&scratch, "en"));
    assert!(
        scratch
            .succeed("data validate data/train --read-audio")
            .contains("28 utterances (28 with audio")
    );
    assert!(scratch.read("data/train/feats.toml").contains("8000"));

    // Features of utterances that have moved must not be used again.
    scratch.succeed("prepare own recordings data");
    assert!(scratch.0.path().join("data/train/feats.scp").exists());
    scratch.succeed("prepare own recordings data --no-audio");
    assert!(!scratch.0.path().join("data/train/feats.scp").exists());
}

#[test]
fn japanese_chat_files() {
    let scratch = Scratch::with(&[]);
    let (firsts, seconds) = (
        ["今日は", "駅から", "友達と", "朝に", "家で"],
        ["歩きました", "本を読みます", "話しました"],
    );
    for file in 0..4 {
        let lines = (0..14).map(|n| {
            let (first, second) = (firsts[(n + file) % 5], seconds[n % 3]);
            format!(
                "*PAR:\t{first} &-なんか {second} . \u{15}{}_{}\u{15}\n",
                n * 1000,
                n * 1000 + 900
            )
        });
        let lines: String = lines.collect();
        scratch.write(
            &format!("recordings/{file}.cha"),
            format!("@UTF8\n@Begin\n@Media:\ttake.{file}, audio\n{lines}@End\n"),
        );
        scratch.write(&format!("recordings/media/take.{file}.wav"), wav(14, 1));
    }
    assert_learnt(follow_the_guide(&scratch, "ja"));
    assert!(scratch.read("data/dev/wav.scp").contains("take."));
    scratch.write("new.txt", "明日はなんか公園に行きます。\n");
    assert_eq!(scratch.succeed("clean new.txt --model mine"), "明日は公園に行きます。\n");

    // A new output layer finds nothing until it has learnt.
    let kinds = "tagger.kinds=['filler','fragment','backchannel','reparandum']";
    scratch.succeed(&format!("train --init ja --train data/dev --dev data/dev -o more --set {kinds} --set training.epochs=1"));
    assert!(!scratch.succeed("tag new.txt --model more --no-guards").contains("reparandum"));
}

/// What `prepare own` makes of `files`, as the training set.
fn prepared(files: &[(&str, &str)], options: &str, status: i32) -> (Scratch, String) {
    let filled = textgrid(&[tier("text", &[(0.0, 1.0, "{F um} yes")])]);
    let scratch = Scratch::with(&[("in/dev/d.TextGrid", &filled), ("in/Test/t.TextGrid", &filled)]);
    files.iter().for_each(|(name, text)| scratch.write(&format!("in/train/{name}"), text));
    let log = scratch.run(format!("prepare own in out {options}").trim(), status).stderr;
    (scratch, String::from_utf8(log).unwrap())
}

fn annotations(name: &str, text: &str, options: &str) -> Vec<String> {
    prepared(&[(name, text)], options, 0).0.values("out/train/annotations")
}

#[test]
fn every_way_of_marking_gives_the_same_annotation() {
    let expected = ["I said [ I + {F uh} I ] want {W t-} tea"];
    let words = "I said I uh I want t- tea".split(' ').zip(0..);
    let words: Vec<_> = words.map(|(word, at)| (f64::from(at), f64::from(at + 1), word)).collect();
    let sentence = tier("Ana", &[(0.0, 8.0, "I said I uh I want t- tea")]);
    for (tiers, options) in [
        (vec![tier("Ana", &[(0.0, 8.0, expected[0])])], ""),
        (
            vec![
                sentence,
                tier(
                    "Ana disfluencies",
                    &[
                        (2.0, 3.0, "repetition: I"),
                        (3.0, 4.0, "FILLER:uh"),
                        (6.0, 7.0, "fragment: t"),
                    ],
                ),
            ],
            "",
        ),
        (
            vec![
                tier("words", &words),
                tier(
                    "codes",
                    &[
                        (2.0, 3.0, "R"),
                        (3.1, 3.9, "fp"),
                        (5.0, 6.0, "long"),
                        (6.0, 7.0, "fragment"),
                    ],
                ),
            ],
            "--label R=reparandum --label FP=filler --label long=none",
        ),
    ] {
        assert_eq!(annotations("a.TextGrid", &textgrid(&tiers), options), expected);
        assert_eq!(annotations("a.eaf", &elan("", &tiers), options), expected);
    }
    let chat = "@Begin\n*PAR:\tI said I [/] &-uh I want t- tea\n%xdis:\tfragment: t-\n@End\n";
    assert_eq!(annotations("a.cha", chat, ""), expected);

    let tags = tier("話者", &[(0.0, 2.0, "(F えー)(D きょ)今日は"), (2.0, 3.0, "（Ｆ はい）")]);
    assert_eq!(
        annotations("a.eaf", &elan("", &[tags]), ""),
        ["{F えー}{W きょ}今日は", "{B はい}"]
    );
    let noisy = tier("text", &[(0.0, 2.0, "[laughs] [ a + an ] owl {cough}")]);
    assert_eq!(
        annotations("a.eaf", &elan("", &[noisy]), ""),
        [r"\[laughs\] [ a + an ] owl \{cough\}"]
    );
}

#[test]
fn a_repair_after_a_pause_joins_its_reparandum() {
    let said = [
        (0.0, 1.0, "go to"),
        (2.0, 3.0, "the north"),
        (4.0, 5.0, "to the south"),
        (6.0, 7.0, "and then"),
        (8.0, 9.0, "we ate"),
    ];
    let labels = [(0.5, 3.0, "correction: to the north"), (6.0, 7.0, "false start")];
    let tiers = [
        tier("Ana", &said),
        tier("Ben", &[(1.0, 2.0, "{B mhm} go on")]),
        tier("disfluencies@Ana", &labels),
    ];
    assert_eq!(
        annotations("a.eaf", &elan("", &tiers), ""),
        ["go [ to the north + to the south ]", "[ and then + ]", "we ate", "{B mhm} go on"]
    );
}

#[test]
fn speech_that_nobody_annotated_is_not_taken_for_fluent() {
    let mut begun = tier("Ana", &[(0.0, 1.0, "{F um} hello")]);
    begun.1.extend((1..200).map(|at| (f64::from(at), f64::from(at + 1), "uh it it was".into())));
    let half = textgrid(&[begun, tier("Ben", &[(0.0, 1.0, "um hi there")])]);
    let untouched =
        textgrid(&[tier("Cy", &[(0.0, 1.0, "uh so so")]), tier("Cy - disfluencies", &[])]);
    let files = [("half.TextGrid", &*half), ("untouched.TextGrid", &untouched)];
    let (scratch, log) = prepared(&files, "", 0);
    assert_eq!(scratch.values("out/train/annotations"), ["{F um} hello"]);
    assert_eq!(scratch.values("out/unlabelled/text").len(), 201);
    for warning in
        ["796 tokens of Ana from", "3 tokens of Ben,", "untouched.TextGrid: nothing is marked"]
    {
        assert!(log.contains(warning), "{log}");
    }
    scratch
        .fail("train --init en-open --train out/unlabelled --dev out/dev -o m", "no annotations");
    scratch.fail("prepare own in/train/untouched.TextGrid none", "nothing in it is annotated");

    scratch.succeed("prepare own in out --unmarked-is-fluent");
    assert_eq!(scratch.values("out/train/annotations").len(), 202);
    scratch.fail("data validate out/unlabelled", "not a data directory");
}

#[test]
fn a_label_that_cannot_be_placed_is_named_with_its_line() {
    let sentence = || tier("Ana", &[(0.0, 3.0, "um go left")]);
    let words = |name| tier(name, &[(0.0, 1.0, "um"), (1.0, 2.0, "go"), (2.0, 3.0, "left")]);
    for (speech, label, cause) in [
        (vec![sentence()], "prolongation: um", "--label 'prolongation=filler'"),
        (vec![sentence()], "filler: er", "does not say \"er\""),
        (vec![sentence()], "filler", "must name them"),
        (vec![words("words")], "filler: um", "also covers \"go\""),
        (vec![words("Ana - words"), words("Ben - words")], "filler", "several people"),
    ] {
        let text = textgrid(&[speech, vec![tier("disfluencies", &[(0.0, 2.0, label)])]].concat());
        let (_, log) = prepared(&[("a.TextGrid", &text)], "", 1);
        let place = format!("a.TextGrid: line {}: ", text.lines().count());
        assert!(log.contains(&place) && log.contains(cause), "{log}");
    }
    let unclosed = textgrid(&[tier("Ana", &[(1.5, 3.0, "{F um} [ go go ] left")])]);
    assert!(prepared(&[("a.TextGrid", &unclosed)], "", 1).1.contains("at 1.50 s: [ ] needs a +"));
}

#[test]
fn recordings_are_found_by_their_links_and_checked() {
    let said = [tier("text", &[(1.0, 2.0, "{F um} yes")])];
    let link = |url: &str| {
        elan(&format!("<MEDIA_DESCRIPTOR MEDIA_URL=\"{url}\" TIME_ORIGIN=\"500\"/>"), &said)
    };
    let (moved, lost, plain) =
        (link("file:///C:/Users/ana/day%20one.wav"), link("file:///gone.wav"), elan("", &said));
    let files = [
        ("moved.eaf", &*moved),
        ("lost.eaf", &lost),
        ("short.eaf", &plain),
        ("x/1.eaf", &plain),
        ("y/1.eaf", &plain),
    ];
    let (scratch, _) = prepared(&files, "", 0);
    for (name, seconds) in
        [("sound/day one.wav", 3), ("in/train/short.wav", 1), ("in/train/x/1.wav", 3)]
    {
        scratch.write(name, wav(seconds, 1));
    }
    let log = String::from_utf8(scratch.run("prepare own in out --audio sound", 0).stderr).unwrap();
    assert!(
        log.contains("gone.wav is not there") && log.contains("it ends at 2.0 s, but"),
        "{log}"
    );
    let table = scratch.read("out/train/wav.scp");
    let heard: Vec<_> = table.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(heard, ["moved", "train_x_1.eaf"]);
    assert!(scratch.read("out/train/segments").contains("moved 1.500 2.500"));
}

#[test]
fn no_recording_or_speaker_is_in_two_sets() {
    let scratch = Scratch::with(&[]);
    for file in 0..12 {
        let said: Vec<_> =
            (0..10).map(|at| (f64::from(at), f64::from(at + 1), "{F um} yes")).collect();
        let name = ["Ana", "Ben", "Cy", "Di"][file % 4];
        scratch.write(&format!("in/{file}.eaf"), elan("", &[tier(name, &said)]));
    }
    for (unit, part, sizes) in [("recording", 0, [8, 2, 2]), ("speaker", 1, [2, 1, 1])] {
        scratch.succeed(&format!("prepare own in out --split {unit}"));
        let names = ["train", "dev", "test"].map(|set| {
            let speakers = scratch.values(&format!("out/{set}/utt2spk"));
            let name = |speaker: &String| speaker.split('-').nth(part).unwrap().to_owned();
            speakers.iter().map(name).collect::<std::collections::BTreeSet<_>>()
        });
        assert_eq!(names.each_ref().map(|set| set.len()), sizes);
        assert!(
            names[0].is_disjoint(&names[1])
                && names[0].is_disjoint(&names[2])
                && names[1].is_disjoint(&names[2])
        );
    }
    scratch.succeed("prepare own in/0.eaf one");
    let last: Value = serde_json::from_str(&scratch.succeed("data export one/test")).unwrap();
    assert_eq!((last["start"].as_f64(), scratch.values("one/train/text").len()), (Some(9.0), 8));
}
