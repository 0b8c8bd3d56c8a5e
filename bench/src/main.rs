//! Our side of `tagger.py` and `gpu.py`: `yodomi-bench JOB BATCH FRAMES TOKENS REPEATS` prints the
//! fastest run's seconds for the paper-size network, on `RAYON_NUM_THREADS` threads and `DEVICE`.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use yodomi_model::{Detector, Input};
use yodomi_ops::{Device, Gradients, Matrix, Precision, Random};
use yodomi_tagger::{Example, Sentence, Tagger};
use yodomi_train::{Optimiser, Options};
use yodomi_transcript::{Lang, Utterance};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The paper's vocabulary of characters.
const CHARACTERS: usize = 2748;

fn main() -> Result<(), Box<dyn Error>> {
    std::env::var("DEVICE").map_or(Ok(Device::Cpu), |name| name.parse())?.run(measure)?
}

fn measure() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [job, batch, frames, tokens, repeats] = &arguments[..] else {
        return Err("usage: yodomi-bench encode|tag|train BATCH FRAMES TOKENS REPEATS".into());
    };
    let (batch, frames, tokens): (usize, usize, usize) =
        (batch.parse()?, frames.parse()?, tokens.parse()?);
    let recipe: toml::Table = include_str!("../../recipes/swbd/conf/paper.toml").parse()?;
    let options: Options = recipe["training"].clone().try_into()?;

    let random = &mut Random::seed_from_u64(0);
    let alphabet: Vec<char> = ('\u{4e00}'..).take(CHARACTERS).collect();
    let utterance = |text: String| Utterance::new("", text, Some(Lang::Ja));
    let everything = utterance(alphabet.repeat(2).into_iter().collect());
    let utterances: Vec<Utterance> = (0..batch)
        .map(|_| {
            utterance((0..tokens).map(|_| alphabet[random.random_range(0..CHARACTERS)]).collect())
        })
        .collect();
    let audio = Matrix::new(
        frames,
        123,
        (0..frames * 123).map(|_| random.random_range(-1.7..1.7)).collect(),
    );
    let vocabulary = std::iter::once(Sentence::annotated(&everything, Vec::new()));
    let mut tagger = Tagger::new(
        recipe["tagger"].clone().try_into()?,
        Lang::Ja,
        Some(16_000),
        vocabulary,
        None,
        None,
        0,
    )?;
    tagger.params_mut().set_precision(if job == "train" {
        options.precision
    } else {
        Precision::Int8
    });

    let inputs: Vec<Input<'_>> =
        utterances.iter().map(|utterance| Input { utterance, frames: Some(&audio) }).collect();
    let examples: Vec<Example<'_>> = utterances
        .iter()
        .map(|utterance| {
            Example::speech(Sentence::annotated(utterance, Vec::new()), audio.clone(), 0.0)
        })
        .collect();
    let (mut gradients, mut optimiser) =
        (Gradients::zeros(tagger.params()), Optimiser::new(&options, tagger.params()));
    let mut fastest = f64::INFINITY;
    for _ in 0..=repeats.parse()? {
        let start = Instant::now();
        match job.as_str() {
            // Reading a value waits for a GPU.
            "encode" => {
                _ = black_box(tagger.encode(&vec![Some(&audio); batch]).map(|y| y.values()[0]))
            }
            "tag" => drop(black_box(tagger.detect(&inputs))),
            "train" => {
                tagger.learn(&examples, 0.0, 1.0 / (batch * tokens) as f32, 0, &mut gradients);
                assert!(
                    optimiser.step(tagger.params_mut(), &mut gradients, 1.0),
                    "the gradient is not finite"
                );
            }
            _ => return Err(format!("no job \"{job}\"").into()),
        }
        fastest = fastest.min(start.elapsed().as_secs_f64());
    }
    println!("{fastest}");
    Ok(())
}
