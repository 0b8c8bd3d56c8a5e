//! What must hold for any input, tried on seeded random ones.

mod chunks;
mod cleaning;
mod order;
mod round_trips;
mod speech;
mod survival;

use rand::SeedableRng;
use yodomi_formats::{Document, Format, Output, ReadOptions, Writer};
use yodomi_ops::Random;
use yodomi_transcript::{Lang, Utterance};

/// Tries a property `count` times, or `YODOMI_PROPERTY_FACTOR` times as often, in each language by
/// turns. The output of a failure ends with its seed.
fn for_seeds(count: u64, mut property: impl FnMut(&mut Random, Lang)) {
    let factor = std::env::var("YODOMI_PROPERTY_FACTOR").map_or(1, |text| text.parse().unwrap());
    for seed in 0..count * factor {
        println!("seed {seed}");
        property(&mut Random::seed_from_u64(seed), [Lang::En, Lang::Ja][seed as usize % 2]);
    }
}

fn written(utterances: &[Utterance], output: Output) -> String {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, output);
    writer.write(Document::from_utterances("talk", utterances.into())).unwrap();
    writer.finish().unwrap();
    String::from_utf8(bytes).unwrap()
}

fn read(file: impl AsRef<[u8]>, format: Format, lang: Lang) -> Document {
    let options = ReadOptions { format: Some(format), lang: Some(lang), ..ReadOptions::default() };
    Document::from_bytes(file.as_ref(), "talk", &options)
        .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(file.as_ref())))
}
