//! Results do not depend on threads, batch or file order.

use rand::Rng;
use rand::seq::SliceRandom;
use yodomi_engine::{Engine, Options};
use yodomi_formats::{Format, Output};
use yodomi_transcript::Lang;

use crate::speech::{talk, unmarked};
use crate::{for_seeds, read, written};

#[test]
fn the_built_in_models_label_a_file_alike_in_any_company() {
    let engine = Engine::built_in(Default::default());
    for_seeds(1, |random, _| {
        let mut files = Vec::new();
        for lang in [Lang::En, Lang::Ja] {
            for (output, format) in [(Output::Text, Format::Text), (Output::Rttm, Format::Rttm)] {
                files.push((written(&unmarked(talk(random, lang))[..3], output), format, lang));
            }
        }
        let label = |files: &[(String, Format, Lang)], threads, batch_tokens| {
            let mut documents: Vec<_> =
                files.iter().map(|(file, format, lang)| read(file, *format, *lang)).collect();
            let options = Options { batch_tokens, ..Options::default() };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| engine.label_all(&mut documents, &options)).unwrap();
            documents.into_iter().map(|document| document.into_utterances()).collect::<Vec<_>>()
        };
        files.shuffle(random);
        let alone: Vec<_> = files.chunks(1).flat_map(|file| label(file, 1, 1)).collect();
        assert!(alone.iter().flatten().any(|utterance| !utterance.disfluencies.is_empty()));
        assert_eq!(label(&files, 3, random.random_range(20..200)), alone);
    });
}
