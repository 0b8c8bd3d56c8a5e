//! A toy language whose words are tones, and whose fragments differ only by an overtone.

use std::f32::consts::TAU;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::write_wav;

const WORDS: [(&str, f32); 4] = [("a", 300.0), ("b", 600.0), ("c", 1000.0), ("d", 1500.0)];
const OVERTONE: f32 = 3000.0;
const RATE: usize = 8000;
pub const WORDS_PER_LINE: usize = 4;

pub const CONFIG: &str = r#"
system = "tagger"
training = { epochs = 10, batch-tokens = 16, learning-rate = 0.01 }
augmentation = { warp-bins = 0.2, forget-word = 0.001 }

[tagger]
kinds = ["fragment"]
inputs = []
layers = 1
units = 16
embedding = 16
dropout = 0.02
speech = { layers = 1, units = 16, attention-size = 16, channels = 2, reach = 8, ctc-weight = 0.5, guide-weight = 0.5 }
"#;

pub struct Word {
    pub start: f64,
    pub is_fragment: bool,
}

/// Writes a data directory of one recording, without word times, and `lines.txt` beside its files.
pub fn write(dir: &Path, lines: usize, mut seed: u32) -> Vec<Word> {
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 16) as usize % limit
    };
    let (mut samples, mut words) = (Vec::new(), Vec::new());
    let [mut text, mut annotations, mut segments, mut speakers, mut plain]: [String; 5] =
        Default::default();
    let seconds = |samples: &Vec<f32>| samples.len() as f64 / RATE as f64;
    for line in 0..lines {
        let (start, mut word, mut said, mut marked) =
            (seconds(&samples), below(4), String::new(), String::new());
        for _ in 0..WORDS_PER_LINE {
            word = (word + 1 + below(3)) % WORDS.len();
            let ((name, pitch), is_fragment) = (WORDS[word], below(4) == 0);
            samples.resize(samples.len() + 80 * (2 + below(10)), 0.0);
            words.push(Word { start: seconds(&samples), is_fragment });
            let tone = |hertz: f32, n: usize| 0.3 * (TAU * hertz * n as f32 / RATE as f32).sin();
            samples.extend(
                (0..80 * (12 + below(8)))
                    .map(|n| tone(pitch, n) + f32::from(is_fragment) * tone(OVERTONE, n)),
            );
            write!(said, " {name}").unwrap();
            marked += &if is_fragment { format!(" {{W {name}}}") } else { format!(" {name}") };
        }
        samples.resize(samples.len() + 800, 0.0);
        writeln!(text, "u{line:03}{said}").unwrap();
        writeln!(annotations, "u{line:03}{marked}").unwrap();
        writeln!(segments, "u{line:03} tones {start:.2} {:.2}", seconds(&samples)).unwrap();
        writeln!(speakers, "u{line:03} s").unwrap();
        writeln!(plain, "{}", said.trim()).unwrap();
    }
    samples.iter_mut().for_each(|sample| *sample += below(200) as f32 * 1e-4 - 0.01);
    fs::create_dir_all(dir).unwrap();
    write_wav(&dir.join("tones.wav"), &samples);
    let recordings = format!("tones {}\n", dir.join("tones.wav").display());
    for (name, content) in [
        ("text", text),
        ("annotations", annotations),
        ("segments", segments),
        ("utt2spk", speakers),
        ("wav.scp", recordings),
        ("lines.txt", plain),
    ] {
        fs::write(dir.join(name), content).unwrap();
    }
    words
}
