//! One libFuzzer program for every parser. `YODOMI_FUZZ` names the target; without it, the
//! program lists them. `run.sh` builds and runs it.
#![no_main]

mod audio;
mod corpora;
mod findings;
mod models;
mod scratch;
mod shards;
mod tables;
mod toy;
mod training;
mod transcripts;

use std::sync::OnceLock;

use libfuzzer_sys::fuzz_target;
use yodomi_formats::Format;

/// What a target returns. Refusing the input is as good as accepting it.
type Outcome = Result<(), Box<dyn std::error::Error>>;

struct Target {
    name: &'static str,
    run: fn(&[u8]) -> Outcome,
    /// Does any slow work that all inputs share, and returns the seeds that are not text.
    prepare: fn() -> Vec<Vec<u8>>,
}

impl Target {
    const fn new(name: &'static str, run: fn(&[u8]) -> Outcome) -> Self {
        Self { name, run, prepare: Vec::new }
    }

    const fn after(self, prepare: fn() -> Vec<Vec<u8>>) -> Self {
        Self { prepare, ..self }
    }
}

const TARGETS: &[Target] = &[
    Target::new("text", transcripts::detected).after(transcripts::encoded_seeds),
    Target::new("jsonl", |input| transcripts::read_as(Format::Jsonl, input)),
    Target::new("json", |input| transcripts::read_as(Format::Json, input)),
    Target::new("lhotse", |input| transcripts::read_as(Format::Lhotse, input)),
    Target::new("subtitles", |input| transcripts::read_as(Format::Vtt, input)),
    Target::new("ass", |input| transcripts::read_as(Format::Ass, input)),
    Target::new("table", |input| transcripts::read_as(Format::Csv, input)),
    Target::new("nist", transcripts::nist),
    Target::new("textgrid", |input| transcripts::read_as(Format::TextGrid, input)),
    Target::new("elan", |input| transcripts::read_as(Format::Elan, input)),
    Target::new("chat", |input| transcripts::read_as(Format::Chat, input)),
    Target::new("csj", corpora::csj),
    Target::new("bracket", transcripts::bracket),
    Target::new("labels", transcripts::labels),
    Target::new("stream", transcripts::stream),
    Target::new("wav", audio::recording).after(audio::wav_seeds),
    Target::new("sphere", audio::recording).after(audio::sphere_seeds),
    Target::new("container", audio::recording).after(audio::container_seeds),
    Target::new("cut-list", audio::cut_list),
    Target::new("ark", tables::archive).after(tables::archive_seeds),
    Target::new("arpa", tables::arpa),
    Target::new("dictionary", tables::dictionary),
    Target::new("data-directory", corpora::directory),
    Target::new("own-data", corpora::own),
    Target::new("swbd", corpora::switchboard),
    Target::new("ami", corpora::ami),
    Target::new("small-corpora", corpora::small),
    Target::new("model-file", models::container).after(models::container_seeds),
    Target::new("networks", models::network).after(models::network_seeds),
    Target::new("counted-models", models::counted).after(models::counted_seeds),
    Target::new("pretrained", models::pretrained).after(models::pretrained_seeds),
    Target::new("checkpoint", training::checkpoint).after(training::checkpoint_seeds),
    Target::new("recipe", training::recipe),
    Target::new("shard", shards::merge).after(shards::seeds),
];

static TARGET: OnceLock<&Target> = OnceLock::new();

fn start() {
    let name = std::env::var("YODOMI_FUZZ").unwrap_or_default();
    let Some(target) = TARGETS.iter().find(|target| target.name == name) else {
        TARGETS.iter().for_each(|target| println!("{}", target.name));
        std::process::exit(if name.is_empty() { 0 } else { 2 });
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    std::fs::create_dir_all("corpus").unwrap();
    for (number, seed) in (target.prepare)().iter().enumerate() {
        std::fs::write(format!("corpus/seed-{number}"), seed).unwrap();
    }
    findings::watch();
    TARGET.get_or_init(|| target);
}

fuzz_target!(init: start(), |input: &[u8]| findings::attempt(input, TARGET.wait().run));
