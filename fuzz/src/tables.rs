//! Kaldi's archives and scripts, ARPA files and MeCab's dictionaries.

use std::io::sink;

use yodomi_dictionary::{Character, Dictionary};
use yodomi_features::FeatureStore;
use yodomi_features::kaldi::{ArchiveReader, Script, write_compressed};
use yodomi_model::ModelFile;
use yodomi_ngram::{read_arpa, write_arpa};

use crate::Outcome;
use crate::scratch::{SEPARATOR, Scratch, fixture, sections};

/// A script, in which `@` stands for the archive's path, then the archive and the settings.
pub fn archive(input: &[u8]) -> Outcome {
    let scratch = Scratch::with(&["feats.scp", "feats.ark", "feats.toml"], input);
    for (_, frames) in ArchiveReader::open(scratch.path("feats.ark"))?.flatten() {
        let _ = write_compressed(&mut sink(), &frames);
    }
    // Without a slash of its own, the script names no file but ours.
    let script = String::from_utf8_lossy(sections(input).next().unwrap_or_default());
    let script = script.replace('/', "").replace('@', &scratch.path("feats.ark").to_string_lossy());
    scratch.write("cmvn.scp", script.lines().nth(1).unwrap_or_default());
    for (_, location) in Script::open(scratch.write("feats.scp", script))?.iter() {
        let _ = (location.row_count(), location.read::<f32>(), location.read::<f64>());
    }
    FeatureStore::open(scratch.root())?.normalised("a", "b")?;
    Ok(())
}

pub fn archive_seeds() -> Vec<Vec<u8>> {
    let ark = |name| fixture(&format!("features/tests/data/small{name}.ark"));
    let row = "1 ".repeat(yodomi_features::Kind::Fbank.columns());
    let text = format!("a [\n {row}]\nb [\n {row}2\n {row}0 ]\n");
    let statistics = text.find("b [").unwrap() + 2;
    let arks = ["", "-one-byte", "-two-bytes", "-quartiles", "-stats"].map(ark);
    let seed = |ark: Vec<u8>| {
        let offset = ark.iter().position(|&byte| byte == b' ').unwrap() + 1;
        let script = format!("a @:{offset}\nb @:{statistics}\nc @:{offset}[0:1,1:1]");
        [script.as_bytes(), &ark, b"kind = 'fbank'\nsample_rate = 8000"].join(SEPARATOR)
    };
    arks.into_iter().chain([text.into()]).map(seed).collect()
}

pub fn arpa(input: &[u8]) -> Outcome {
    let text = String::from_utf8_lossy(input);
    let (vocabulary, model) = read_arpa(&text)?;
    assert!(!model.sentence(text.split_whitespace().map(|word| vocabulary.id(word))).is_nan());
    let mut written = Vec::new();
    write_arpa(&mut written, &vocabulary, &model)?;
    read_arpa(str::from_utf8(&written)?).expect("a written model reads again");
    Ok(())
}

pub fn dictionary(input: &[u8]) -> Outcome {
    let scratch = Scratch::with(&["words.csv", "matrix.def", "unk.def"], input);
    let mut file = ModelFile::new("", Default::default());
    Dictionary::compile(scratch.root())?.store(&mut file)?;
    let dictionary = Dictionary::load(&file).expect("a compiled dictionary loads");
    let text = String::from_utf8_lossy(input);
    let characters = text.matches(|c: char| !c.is_ascii());
    let characters = characters.map(|form| Character { form, is_before_punctuation: false });
    let characters: Vec<_> = characters.take(100).collect();
    dictionary.read(&characters).sounds(0..characters.len());
    Ok(())
}
