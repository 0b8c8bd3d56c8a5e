//! Recipes and checkpoints, and the tiny models that other targets damage.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use yodomi_train::{Job, Recipe};

use crate::Outcome;
use crate::models::{Unpacked, edit_seeds};
use crate::scratch::{Scratch, sections};

/// Kept between runs, in the target's own folder.
const TRAINED: &str = "trained";

fn recipe_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("models/{name}.toml"))
}

/// A data directory of invented repairs, with parts of speech and word times.
fn data(name: &str) -> PathBuf {
    let folder = Path::new(TRAINED).join(name);
    if folder.exists() {
        return folder;
    }
    let mut files =
        ["text", "annotations", "pos", "utt2spk", "words.ctm"].map(|n| (n, String::new()));
    for n in 0..12 {
        let (who, town) = (["we", "they"][n % 2], ["Ely", "Bath", "Hull"][n % 3]);
        let marked = match n % 4 {
            0 => format!("[ {who} + {who} ] rode to {town}."),
            1 => format!("{who} rode [ to York + {{F uh}} {{E I mean}} to {town} ]."),
            2 => format!("{{D Well}}, {who} [ {{W r-}} + rode ] to {town}?"),
            _ => format!("{who} rode from York to {town}."),
        };
        let utterance = yodomi_transcript::bracket::parse("", &marked, None).unwrap();
        let words = (0..utterance.tokens.len()).map(|index| utterance.word(index));
        let tags: Vec<_> = words.clone().map(|word| ["NN", "VB"][word.len() % 2]).collect();
        let values = [&utterance.text, &marked, &tags.join(" "), "speaker"];
        for ((_, file), value) in files.iter_mut().zip(values) {
            writeln!(file, "{name}{n:02} {value}").unwrap();
        }
        for (at, word) in words.enumerate() {
            writeln!(files[4].1, "{name}{n:02} 1 {at} 0.5 {word}").unwrap();
        }
    }
    std::fs::create_dir_all(&folder).unwrap();
    files.iter().for_each(|(name, content)| std::fs::write(folder.join(name), content).unwrap());
    folder
}

fn train(recipe: &Recipe, set: &str, output: &Path) -> Outcome {
    let job =
        Job { train: vec![data(set)], dev: vec![data("dev")], init: None, output: output.into() };
    Ok(yodomi_train::train(recipe, &job)?)
}

fn train_named(name: &str, output: &Path) -> Outcome {
    let set = if name == "fusion" { "held-out" } else { "train" };
    train(&Recipe::read(&recipe_path(name), &[])?, set, output)
}

/// The bytes of a tiny model, which is trained if it is not there.
pub fn model(name: &str) -> Vec<u8> {
    let folder = Path::new(TRAINED).join(name);
    let path = folder.join(yodomi_model::FILE_NAME);
    if !path.exists() {
        train_named(name, &folder).unwrap();
    }
    std::fs::read(path).unwrap()
}

static CHECKPOINT: LazyLock<Unpacked> = LazyLock::new(|| {
    model("lstm");
    Unpacked::of(&std::fs::read(format!("{TRAINED}/lstm/checkpoint.safetensors")).unwrap())
});

pub fn checkpoint_seeds() -> Vec<Vec<u8>> {
    LazyLock::force(&CHECKPOINT);
    edit_seeds(1)
}

pub fn checkpoint(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("checkpoint.safetensors", CHECKPOINT.edited(input.get(1..).unwrap_or_default())?);
    yodomi_train::history(scratch.root())?;
    train_named("lstm", scratch.root())
}

/// Feature templates, one a line, then changes as `--set` takes them, then a phrase table.
/// Only the templates and the table go into training: other settings may rightly take hours.
pub fn recipe(input: &[u8]) -> Outcome {
    let scratch = Scratch::with(&["templates", "changes", "phrases"], input);
    let mut lines = sections(input).map(|section| -> Vec<_> {
        String::from_utf8_lossy(section).lines().take(8).map(String::from).collect()
    });
    let (templates, changes) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let _ = Recipe::read(&recipe_path("hassan"), &changes);
    let _ = Recipe::read(&scratch.path("changes"), &[]);
    model("lexicon");
    model("hmm");
    let changes = [
        format!("hassan.simple.templates={}", serde_json::to_string(&templates)?),
        format!("parts.phrases={}", serde_json::to_string(&scratch.path("phrases"))?),
    ];
    train(&Recipe::read(&recipe_path("hassan"), &changes)?, "train", &scratch.path("model"))
}
