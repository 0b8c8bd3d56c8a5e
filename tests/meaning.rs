//! `clean` never changes what was meant: the built-in English models on the tables in `cases/`.

use std::path::Path;

use yodomi_engine::{CleanOptions, Engine};
use yodomi_transcript::{Keep, Kind};

const MODELS: [&str; 2] = ["en", "en-open"];

fn engine(model: &str) -> Engine {
    Engine::with_model(Path::new(model), Default::default()).unwrap()
}

fn words(text: &str) -> Vec<String> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && c != '\'');
    parts.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The words without fillers, and with one copy of each repeat.
fn gist(text: &str) -> Vec<String> {
    let mut gist: Vec<String> = Vec::new();
    for word in words(text).into_iter().filter(|word| !["uh", "um", "er", "mm"].contains(&&**word))
    {
        gist.push(word);
        let end = gist.len();
        let is_twice = |&n: &usize| gist[end - n..] == gist[end - 2 * n..end - n];
        gist.truncate(end - (1..=end / 2).find(is_twice).unwrap_or(0));
    }
    gist
}

/// No row is garbled, and at least the share `least` is right.
fn assert_table(name: &str, least: f64) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name);
    let table = std::fs::read_to_string(path).unwrap();
    let rows = table.lines().skip(1).filter(|row| !row.starts_with("japanese"));
    let rows: Vec<Vec<String>> =
        rows.map(|row| row.split('\t').map(|cell| cell.replace("\\n", "\n")).collect()).collect();
    for model in MODELS {
        let (engine, mut left, mut garbled) = (engine(model), Vec::new(), Vec::new());
        for row in &rows {
            let [kind, said, expected] = &row[..] else { panic!("{row:?}") };
            let result = engine.clean(said, &CleanOptions::default()).unwrap();
            let has_words = words(&result) == words(expected);
            if result == *expected || has_words && kind != "seam" && said != expected {
                continue;
            }
            let is_harmless = has_words || gist(&result) == gist(said);
            if is_harmless { &mut left } else { &mut garbled }.push((said, result));
        }
        assert!(garbled.is_empty(), "{model} garbles {garbled:#?}");
        let right = 1.0 - left.len() as f64 / rows.len() as f64;
        assert!(right >= least, "{model} has {right} right, and leaves {left:#?}");
    }
}

#[test]
fn the_faults_of_other_filler_removers() {
    assert_table("clean.tsv", 1.0);
}

#[test]
fn corrections_cues_negations_and_seams() {
    assert_table("meaning.tsv", 0.9);
}

#[test]
fn more_of_the_same_kinds() {
    assert_table("unseen.tsv", 0.9);
}

#[test]
fn dictation() {
    assert_table("dictation.tsv", 0.9);
}

#[test]
fn words_that_only_look_disfluent() {
    assert_table("lookalikes.tsv", 0.8);
}

#[test]
fn a_finding_says_why_it_stays_and_how_its_seam_reads() {
    for model in MODELS {
        let lines = engine(model).tag("Run `set uh on`.\nWe need to, um. Replace it.").unwrap();
        let [code, broken] = [0, 1].map(|line| &lines[line].disfluencies[0]);
        assert_eq!((code.kind, code.keep), (Kind::Filler, Some(Keep::Code)));
        assert_eq!((broken.keep, broken.seam.map(|seam| seam.capital)), (None, Some(false)));
    }
}
