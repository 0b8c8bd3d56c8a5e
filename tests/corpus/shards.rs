//! `--shard` and `merge`: however many shards there are, together they equal the single run.

use std::fmt::Write;

use crate::Scratch;

/// Fewer shards than speakers, and more than there are of anything.
const COUNTS: [usize; 2] = [2, 13];
const SENTENCES: [&str; 4] = [
    "{F Um}, [ I + I ] want to book a train.",
    "We leave [ on Tuesday, + {F uh}, on Thursday ].",
    "Is there a quiet coach?",
    "[ The + the ] train is {F uh} late.",
];

fn plain(marked: &str) -> String {
    let words = marked.split(' ').filter(|word| !["[", "+", "]", "{F"].contains(word));
    words.collect::<Vec<_>>().join(" ").replace('}', "").replace(" ].", ".")
}

/// The directory `d`: six recordings, in each of which a host alternates with a guest.
fn interviews() -> Scratch {
    let scratch = Scratch::with(&[]);
    scratch.write("trip.flac", include_bytes!("../../data/sample/trip.flac"));
    let table = |name: &str, value: &dyn Fn(usize) -> String| {
        let lines: String = (0..12).map(|n| format!("u{n:02} {}\n", value(n))).collect();
        scratch.write(&format!("d/{name}"), lines);
    };
    table("text", &|n| plain(SENTENCES[n % 4]));
    table("annotations", &|n| SENTENCES[n % 4].into());
    table("utt2spk", &|n| if n % 2 == 0 { "host".into() } else { format!("guest{}", n / 4) });
    table("segments", &|n| {
        format!("r{} {:.2} {:.2}", n / 2, 0.43 * n as f64, 0.5 * n as f64 + 1.0)
    });
    scratch.write("d/wav.scp", String::from_iter((0..6).map(|n| format!("r{n} trip.flac\n"))));
    scratch
}

impl Scratch {
    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// Checks that the shards' outputs, one after another, are the single run's.
    fn assert_joins(&self, command: &str) {
        let whole = self.run(command, 0).stdout;
        for count in COUNTS {
            let run = |k| self.run(&format!("{command} --shard {k}/{count}"), 0).stdout;
            let shards: Vec<_> = (1..=count).map(run).collect();
            assert!(shards.concat() == whole, "{command}, in {count}");
            assert!(shards.iter().filter(|shard| !shard.is_empty()).count() > 1, "{command}");
        }
    }

    /// The same through `merge`.
    fn assert_merges(&self, command: &str) {
        let whole = self.succeed(command);
        for count in COUNTS {
            let mut merge = String::from("merge");
            for k in (1..=count).rev() {
                self.succeed(&format!("{command} --shard {k}/{count} -o {k}.shard"));
                write!(merge, " {k}.shard").unwrap();
            }
            assert_eq!(self.succeed(&merge), whole, "{command}, in {count}");
        }
    }
}

#[test]
fn a_directory_is_tagged_alike_though_a_speaker_is_in_every_shard() {
    let scratch = interviews();
    scratch.assert_joins("tag d --model en-open --no-audio");
    scratch.assert_joins("tag d --model en");
    scratch.assert_joins("data export d --to conll");
    scratch.assert_joins("clean d --marked --to text");
}

#[test]
fn the_lines_of_one_file_are_divided() {
    let scratch = Scratch::with(&[]);
    let lines =
        (0..9).map(|n| format!("{}: {}\r\n", ["Ana", "Bo"][n % 2], plain(SENTENCES[n % 4])));
    let text = format!("\u{feff}\r\n{}```\r\num, code\r\n```\r\nUm", String::from_iter(lines));
    scratch.write("a.txt", &text);
    scratch.write("wide.txt", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    scratch.succeed("tag a.txt --model en-open -o a.jsonl");
    let word = |n: usize| format!("r{} A {n}.0 0.9 {}\n", n / 4, ["so", "um", "we", "left"][n % 4]);
    scratch.write("a.ctm", format!(";; words\n{}", String::from_iter((0..20).map(word))));
    scratch.assert_joins("tag a.txt --model en-open");
    scratch.assert_joins("tag a.ctm a.txt a.jsonl --model en-open --to bracket");
    for input in ["a.txt", "a.txt --speaker Bo", "a.txt --diff", "wide.txt", "a.jsonl", "a.ctm"] {
        scratch.assert_joins(&format!("clean {input} --marked --filler um,uh"));
    }
    scratch.assert_merges("stats a.jsonl");
    scratch.assert_merges("stats a.jsonl a.ctm a.jsonl --labels file --to csv");
}

#[test]
fn a_file_of_several_parts_is_divided_too() {
    let line = |n| format!("Um, {n} {}\n", "x".repeat(2000));
    let scratch = Scratch::with(&[("long.txt", &String::from_iter((0..1200).map(line)))]);
    let command = "clean long.txt --marked --filler um --lang en";
    let shards = [1, 2, 3].map(|k| scratch.succeed(&format!("{command} --shard {k}/3")));
    assert!(shards.iter().all(|shard| (390..410).contains(&shard.lines().count())));
    assert!(shards.concat() == scratch.succeed(command));
}

#[test]
fn a_file_that_keeps_its_name_is_never_divided() {
    let scratch = Scratch::with(&[("a.txt", "Um, one.\nUm, two.\n")]);
    for k in 1..=2 {
        scratch.succeed(&format!("clean a.txt --marked --filler um -o out/ --shard {k}/2"));
    }
    for k in 1..=2 {
        scratch.succeed(&format!("clean a.txt --marked --filler um --in-place --shard {k}/2"));
    }
    assert_eq!([scratch.read("a.txt"), scratch.read("out/a.txt")], ["One.\nTwo.\n"; 2]);
    scratch.run("tag a.txt --to html --shard 1/2", 2);
    scratch.run("tag a.txt --shard 3/2", 2);
}

#[test]
fn features_merge_into_the_same_files() {
    let scratch = interviews();
    let files = || {
        ["feats.ark", "feats.scp", "cmvn.ark", "cmvn.scp", "feats.toml"].map(|name| {
            let bytes = scratch.bytes(&format!("d/{name}"));
            std::fs::remove_file(scratch.0.path().join("d").join(name)).unwrap();
            bytes
        })
    };
    let command = "features d --kind fbank --compress";
    scratch.succeed(command);
    let whole = files();
    for count in COUNTS {
        let mut merge = String::from("merge");
        for k in 1..=count {
            scratch.succeed(&format!("{command} --shard {k}/{count}"));
            write!(merge, " d/feats.{k}-of-{count}.shard").unwrap();
        }
        scratch.succeed(&merge);
        assert!(files() == whole, "in {count}");
    }
    scratch.assert_joins(&format!("{command} -o -"));

    let merge = "merge d/feats.1-of-2.shard d/feats.2-of-2.shard";
    scratch.write("d/feats.2-of-2.ark", &scratch.bytes("d/feats.2-of-2.ark")[..5000]);
    scratch.fail(merge, "d/feats.2-of-2.ark: it is cut off");
    assert!(!scratch.0.path().join("d/feats.scp").exists());
    scratch.succeed("features d --kind fbank --shard 2/2");
    scratch.fail(merge, "are of different inputs, settings");
}

#[test]
fn features_need_no_transcript() {
    let scratch = interviews();
    let with_text = scratch.run("features d --kind fbank -o -", 0).stdout;
    std::fs::remove_file(scratch.0.path().join("d/text")).unwrap();
    assert!(scratch.run("features d --kind fbank -o -", 0).stdout == with_text);
}

#[test]
fn scores_and_counts_add_up() {
    let scratch = interviews();
    scratch.succeed("tag d --model en --nbest 3 -o heard.jsonl");
    scratch.succeed("tag d --model en-open --no-audio --no-guards -o read.jsonl");
    let score = "score d heard.jsonl read.jsonl --samples 100";
    scratch.assert_merges(&format!("{score} --to html"));
    scratch.assert_merges(&format!("{score} --to json --align --errors reparandum"));
    scratch.assert_merges("score heard.jsonl read.jsonl heard.jsonl --by-order --samples 100");
    scratch.assert_merges("stats d");

    scratch.fail("merge 1.shard 3.shard", "shard 2/13 is missing");
    scratch.fail("merge 1.shard 1.shard", "are both shard 1/13");
    scratch.fail("merge read.jsonl", "joined with cat");
    scratch.succeed("stats d -o all.shard");
    scratch.write("all.shard", [scratch.bytes("all.shard"), vec![0]].concat());
    scratch.fail("merge all.shard", "all.shard is damaged");
}

#[test]
fn taught_shards_combine() {
    let scratch = interviews();
    scratch.succeed("data teach d --model en-open -o whole");
    for k in 1..=8 {
        scratch.succeed(&format!("data teach d --model en-open -o {k} --shard {k}/8"));
    }
    scratch.succeed("data combine 1 2 3 4 5 6 7 8 -o combined");
    for name in ["text", "annotations", "soft", "segments", "utt2spk", "wav.scp"] {
        assert_eq!(
            scratch.read(&format!("combined/{name}")),
            scratch.read(&format!("whole/{name}"))
        );
    }
}

#[test]
fn folds_from_other_jobs_give_the_same_channel_unless_they_are_outdated() {
    let scratch = interviews();
    let config =
        "system = 'channel'\n[channel]\nfolds = 3\nreranker = { slots = 4096, iterations = 5 }";
    scratch.write("channel.toml", config);
    let train = |more: &str| {
        let log = scratch.run(&format!("train channel.toml --train d --dev d {more}"), 0).stderr;
        String::from_utf8(log).unwrap().matches("yodomi: read ").count()
    };
    train("-o whole");
    (1..=4).for_each(|k| assert_eq!(train(&format!("-o parts --shard {k}/4")), 0));
    assert_eq!(train("-o parts"), 3);
    assert!(scratch.bytes("parts/model.safetensors") == scratch.bytes("whole/model.safetensors"));
    assert_eq!(train("-o parts --set channel.search.candidates=2"), 0);
}

#[test]
fn the_parts_of_a_file_share_one_warning() {
    let line = format!("Это не английский{}\n", ".".repeat(2000));
    let scratch = Scratch::with(&[("long.txt", &line.repeat(1200))]);
    let log = String::from_utf8(scratch.run("tag long.txt --to text", 0).stderr).unwrap();
    assert_eq!(log.matches("no model knows").count(), 2, "{log}");
    assert!(log.contains("the language of 1200 utterances"), "{log}");
}
