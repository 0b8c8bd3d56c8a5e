//! Input in pieces gives what the whole gives.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};

use flate2::write::GzEncoder;
use rand::Rng;
use rand::seq::IndexedRandom;
use yodomi_audio::{LowPass, Resampler};
use yodomi_engine::Streamer;
use yodomi_features::{Extractor, Frames, Kind, from_samples};
use yodomi_formats::{Document, Output, Parts, ReadOptions};

use crate::speech::{pieces, sound, talk};
use crate::{for_seeds, written};

#[test]
fn features() {
    for_seeds(4, |random, _| {
        let (rate, len) =
            (*[8_000, 16_000].choose(random).unwrap(), random.random_range(0..12_000));
        let (samples, mut meter) = (sound(random, len), Kind::Full.level_meter(rate).unwrap());
        pieces(random, &samples).into_iter().for_each(|piece| meter.push(piece));
        let mut extractor = Extractor::new(Kind::Full, rate, meter.finish()).unwrap();
        let mut frames = Frames::new(Kind::Full.columns());
        pieces(random, &samples).into_iter().for_each(|piece| extractor.push(piece, &mut frames));
        extractor.finish(&mut frames);
        assert!(frames == from_samples(&samples, rate, Kind::Full).unwrap());
    });
}

#[test]
fn resampling() {
    for_seeds(20, |random, _| {
        let [from, to] = [(); 2].map(|()| *[8_000, 16_000, 22_050, 48_000].choose(random).unwrap());
        let resample = |pieces: &[&[f32]]| {
            let (mut resampler, mut output) =
                (Resampler::new(from, to, LowPass::between(from, to)), Vec::new());
            pieces.iter().for_each(|piece| resampler.push(piece, &mut output));
            resampler.finish(&mut output);
            output
        };
        let samples = sound(random, 1500);
        assert!(resample(&pieces(random, &samples)) == resample(&[&samples]), "{from} to {to}");
    });
}

/// Gives one piece at each read.
struct Trickle(VecDeque<VecDeque<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.0.pop_front_if(|piece| piece.is_empty()).is_some() {}
        self.0.front_mut().map_or(Ok(0), |piece| piece.read(buffer))
    }
}

fn trickle(pieces: Vec<&[u8]>) -> Trickle {
    Trickle(pieces.into_iter().map(|piece| piece.to_vec().into()).collect())
}

#[test]
fn parts_of_a_file() {
    const LINES_IN_A_PART: usize = 1 << 16;
    for_seeds(3, |random, lang| {
        // The first part ends near, or within, a block of code.
        let [before, code, after] = [(); 3].map(|()| written(&talk(random, lang), Output::Text));
        let filling = "\n".repeat(LINES_IN_A_PART - random.random_range(4..14));
        let text = format!("{filling}{before}```\n{code}```\n{after}{filling}{filling}{after}");
        let mut bytes =
            text.replace('\n', ["\n", "\r\n", "\r"].choose(random).unwrap()).into_bytes();
        let whole = Document::from_bytes(&bytes, "talk", &ReadOptions::default()).unwrap();
        if random.random() {
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            bytes = encoder.write_all(&bytes).and_then(|()| encoder.finish()).unwrap();
        }
        let reader = BufReader::new(trickle(pieces(random, &bytes)));
        let parts = Parts::new(reader, "talk", &ReadOptions::default());
        let parts: Vec<_> = parts.map(|part| part.unwrap().into_utterances()).collect();
        assert!(parts.len() > 1 && parts.iter().flatten().eq(whole.utterances()));
    });
}

#[test]
fn a_stream() {
    let streamer = Streamer::built_in(Default::default()).unwrap();
    for_seeds(2, |random, lang| {
        let text: String = talk(random, lang)[..3].iter().map(|u| u.text.clone() + "\n").collect();
        let events = |pieces| {
            // With no deadline, the time between the pieces does not matter.
            let options =
                yodomi_engine::stream::Options { max_delay_s: 600.0, ..Default::default() };
            let mut output = Vec::new();
            streamer.session(options).unwrap().pipe(trickle(pieces), &mut output).unwrap();
            String::from_utf8(output).unwrap()
        };
        assert_eq!(
            events(text.as_bytes().chunks(random.random_range(1..5)).collect()),
            events(vec![text.as_bytes()])
        );
    });
}
