//! Trains and decodes the sparse CRF on files in CRFsuite's format, for `bench/crf.py`.
//!
//! Its arguments are the training file, the test file, `l2` and the most iterations. It prints the
//! seconds that each step took from features in memory as strings, and then the test file's labels.

use std::error::Error;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use yodomi_classic::sparse::{Crf, Examples, Fit, Structure};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A position's label and features.
type Item<'a> = (u8, Vec<&'a str>);

fn sequences(text: &str) -> Result<Vec<Vec<Item<'_>>>, Box<dyn Error>> {
    fn item(line: &str) -> Result<Item<'_>, Box<dyn Error>> {
        let (label, features) = line.split_once('\t').ok_or("a line has no features")?;
        Ok((label.parse()?, features.split('\t').collect()))
    }
    text.split_terminator("\n\n").map(|sequence| sequence.lines().map(item).collect()).collect()
}

fn hash<'a>(features: &[&str], keys: &'a mut Vec<u64>) -> &'a [u64] {
    keys.clear();
    keys.extend(features.iter().map(|feature| FxBuildHasher.hash_one(feature)));
    keys
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [train, test, l2, iterations] = &arguments[..] else {
        return Err("usage: sparse-crf TRAIN TEST L2 ITERATIONS".into());
    };
    let (train, test) = (std::fs::read_to_string(train)?, std::fs::read_to_string(test)?);
    let (train, test, keys) = (sequences(&train)?, sequences(&test)?, &mut Vec::new());
    let fit = Fit { l2: l2.parse()?, min_count: 1, iterations: iterations.parse()? };

    let clock = cpu_time::ProcessTime::now();
    let mut examples = Examples::default();
    for sequence in &train {
        sequence.iter().for_each(|(label, features)| examples.push(hash(features, keys), *label));
        examples.end_sequence();
    }
    let crf = Crf::fit(examples, Structure::Chain, &fit);
    println!("{}", clock.elapsed().as_secs_f64());

    let clock = cpu_time::ProcessTime::now();
    let mut labels = Vec::new();
    for sequence in &test {
        let mut scores = crf.scores();
        sequence.iter().for_each(|(_, features)| scores.push(hash(features, keys)));
        labels.extend(scores.best());
    }
    println!("{}", clock.elapsed().as_secs_f64());
    println!("{}", labels.iter().map(u8::to_string).collect::<Vec<_>>().join(" "));
    Ok(())
}
