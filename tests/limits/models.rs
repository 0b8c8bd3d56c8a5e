//! Models and shards whose checksums are right and whose contents are not.

use yodomi_engine::{Engine, LoadOptions};
use yodomi_model::{ModelFile, hash};

use crate::{Folder, many};

/// Changes each byte of a tiny model's tables in turn.
#[test]
fn no_damage_to_a_counted_model_makes_it_panic() {
    let folder = Folder::with("text", many(4, |i| format!("u{i} we we go\n")));
    folder.write("annotations", many(4, |i| format!("u{i} [ we + we ] go\n")));
    folder.write("pos", many(4, |i| format!("u{i} PRP PRP VB\n")));
    let lexicon = "lexicon = { clusters = 2, classes = 2, pos.templates = ['word[1]'] }";
    for settings in [
        "system = 'liu'\nliu = { method = 'crf', crf.templates = ['pos[-1]'] }",
        "system = 'liu'\nliu = { method = 'hmm', hmm.ngrams = { order = 2, prune = [] } }",
        "system = 'hassan'\nhassan = { order = ['punctuation'], punctuation.templates = ['pos[0]'] }",
    ] {
        folder.write("recipe.toml", format!("{settings}\n{lexicon}"));
        folder.run("train recipe.toml --train . --dev . -o model").unwrap();
        let bytes = std::fs::read(folder.0.path().join("model/model.safetensors")).unwrap();
        let mut file = ModelFile::parse(&bytes).unwrap();
        let (part, mut refused) = (file.system.clone(), 0);
        let sound = file.array::<u8>(&part, "tables").unwrap();
        for (at, value) in (0..sound.len()).flat_map(|at| [0, 1, 0x7f].map(|value| (at, value))) {
            let mut tables = sound.clone();
            tables[at] = value;
            file.put_array(&part, "tables", &tables);
            file.put_settings(&part, &serde_json::json!({"checksum": hash::checksum(&tables)}))
                .unwrap();
            folder.write("damaged", file.to_bytes().unwrap());
            match Engine::with_model(&folder.0.path().join("damaged"), LoadOptions::default()) {
                Ok(engine) => drop(engine.tag("we we go to town").unwrap()),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 0);
    }
}

#[test]
fn a_checkpoint_from_past_the_end_of_training_is_refused() {
    let folder = Folder::with("text", "u we go\n");
    folder.write("annotations", "u we go\n");
    folder.write(
        "recipe.toml",
        "system = 'lstm-lm'\ntraining.epochs = 1\nlstm-lm = { units = 8, layers = 1 }",
    );
    let (train, name) =
        ("train recipe.toml --train . --dev . -o model", "model/checkpoint.safetensors");
    folder.run(train).unwrap();
    let bytes = std::fs::read(folder.0.path().join(name)).unwrap();
    for (key, value) in [("batches", 99), ("steps", u64::MAX)] {
        let mut file = ModelFile::parse(&bytes).unwrap();
        let mut position: serde_json::Value = file.settings("checkpoint").unwrap();
        (position["history"], position[key]) = (serde_json::json!([]), value.into());
        file.put_settings("checkpoint", &position).unwrap();
        folder.write(name, file.to_bytes().unwrap());
        folder.refuses(train, "it is damaged");
    }
}

#[test]
fn a_shard_with_impossible_counts_is_refused() {
    let folder = Folder::with("a.bio", "# id = zebra\nuh B-filler\n");
    folder.run("score a.bio a.bio -o a.shard").unwrap();
    let bytes = std::fs::read(folder.0.path().join("a.shard")).unwrap();
    let (header, sound) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1);
    let (header, _) = str::from_utf8(header).unwrap().rsplit_once(' ').unwrap();
    // The recording's name is followed by its number of measures, and the first one's three counts.
    let at = sound.windows(5).position(|name| name == b"zebra").unwrap() + 5;
    for (offset, value) in [(0, 0), (3, 9)] {
        let mut body = sound.to_vec();
        body[at + offset] = value;
        folder.write(
            "a.shard",
            [format!("{header} {:x}\n", hash::checksum(&body)).as_bytes(), &body].concat(),
        );
        folder.refuses("merge a.shard", "a.shard is damaged");
    }
}

#[test]
fn a_shard_with_sums_of_other_features_is_refused() {
    let folder = Folder::with("a.ark", "");
    let vector = |length: u8| [vec![length], vec![0; 8 * usize::from(length)]].concat();
    for (sums, squares, cause) in [(3, 3, "no utterance"), (3, 2, "damaged"), (2, 2, "damaged")] {
        // Pitch, no entries, one speaker's name, utterance, rate, frames and sums, and no failures.
        let body =
            [&b"\x01\0\x01\x01s\x01u\x01"[..], &[0; 8], &vector(sums), &vector(squares), &[0]];
        let (version, sum) = (env!("CARGO_PKG_VERSION"), hash::checksum(&body.concat()));
        let header = format!("yodomi-shard {version} features 0 1/1 {sum:x}\n");
        folder.write("a.shard", [header.into_bytes(), body.concat()].concat());
        folder.refuses("merge a.shard", cause);
    }
}
