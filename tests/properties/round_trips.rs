//! Writing and then reading gives the same.

use std::io::Cursor;

use rand::Rng;
use rand::seq::IndexedRandom;
use yodomi_audio::{Coding, FlacWriter, Metadata, Recording, Shape, Sink, WavWriter};
use yodomi_corpus::DataDir;
use yodomi_features::Frames;
use yodomi_features::kaldi::{ArchiveReader, ArchiveWriter, Script, write_matrix};
use yodomi_formats::{Format, Output};
use yodomi_model::{Card, ModelFile, Storage};
use yodomi_ngram::{NgramConfig, NgramModel, Vocabulary, read_arpa, write_arpa};
use yodomi_ops::{Matrix, Random};
use yodomi_transcript::{Kind, Lang, Utterance, bracket, csj};

use crate::speech::{pieces, talk};
use crate::{for_seeds, read, written};

/// Each letter that is spoken, with the kinds of the disfluencies that hold it.
fn marked_letters(utterances: &[Utterance], kinds: &[Kind]) -> Vec<(char, Vec<Kind>)> {
    let mut letters = Vec::new();
    for utterance in utterances {
        for (at, letter) in utterance.text.char_indices().filter(|(_, c)| c.is_alphanumeric()) {
            let holders = utterance.disfluencies.iter().filter(|found| found.bytes.contains(&at));
            let holders = holders.map(|found| found.kind).filter(|kind| kinds.contains(kind));
            letters.push_mut((letter, holders.collect::<Vec<_>>())).1.sort();
        }
    }
    letters
}

/// Each word with its speaker and its time in milliseconds, in spoken order.
fn timed_words(utterances: &[Utterance]) -> Vec<([i64; 2], Option<&str>, &str)> {
    let mut words = Vec::new();
    for utterance in utterances {
        for (index, token) in utterance.tokens.iter().enumerate() {
            let time = token.time.map(|time| [time.start, time.end]).unwrap();
            let time = time.map(|seconds| (seconds * 1000.0).round() as i64);
            words.push((time, utterance.speaker.as_deref(), utterance.word(index)));
        }
    }
    words.sort();
    words
}

/// A reader gives a disfluency the time of its tokens.
fn timed(mut utterances: Vec<Utterance>) -> Vec<Utterance> {
    for utterance in &mut utterances {
        for index in 0..utterance.disfluencies.len() {
            let time = utterance.time_of_disfluency(&utterance.disfluencies[index]);
            utterance.disfluencies[index].time = time;
        }
    }
    utterances
}

#[test]
fn transcripts() {
    for_seeds(100, |random, lang| {
        let talk = talk(random, lang);
        let again = |output, format| read(written(&talk, output), format, lang).into_utterances();
        assert_eq!(timed(again(Output::Jsonl, Format::Jsonl)), timed(talk.clone()));
        let said = |all: &[Utterance]| -> Vec<_> {
            all.iter()
                .map(|utterance| (utterance.speaker.clone(), utterance.text.clone()))
                .collect()
        };
        assert_eq!(said(&again(Output::Text, Format::Text)), said(&talk));

        let rttm = again(Output::Rttm, Format::Rttm);
        let tiers = [again(Output::TextGrid, Format::TextGrid), again(Output::Elan, Format::Elan)];
        for other in tiers.iter().chain([&rttm]) {
            assert_eq!(timed_words(other), timed_words(&talk));
        }
        let columns = yodomi_score::bio::read(&written(&talk, Output::Conll)).unwrap();
        // RTTM has a row for each word, so only each speaker's own words have an order.
        let by_speaker = |mut all: Vec<Utterance>| {
            all.sort_by(|a, b| a.speaker.cmp(&b.speaker));
            marked_letters(&all, &Kind::ALL)
        };
        assert_eq!(by_speaker(rttm), by_speaker(talk.clone()));
        for other in [again(Output::Chat, Format::Chat), columns] {
            assert_eq!(marked_letters(&other, &Kind::ALL), marked_letters(&talk, &Kind::ALL));
        }
    });
}

#[test]
fn notations() {
    for_seeds(200, |random, lang| {
        for utterance in talk(random, lang) {
            let again = bracket::parse("", &bracket::format(&utterance), Some(lang)).unwrap();
            assert_eq!(
                (&again.text, &again.disfluencies),
                (&utterance.text, &utterance.disfluencies)
            );
            if lang == Lang::Ja {
                let again = csj::parse("", &csj::format(&utterance)).unwrap();
                let tags = |one| marked_letters(&[one], &[Kind::Filler, Kind::Fragment]);
                assert_eq!(tags(again), tags(utterance));
            }
        }
    });
}

#[test]
fn data_directories() {
    for_seeds(20, |random, lang| {
        let (utterances, folder) = (timed(talk(random, lang)), tempfile::tempdir().unwrap());
        let data = DataDir { utterances, annotated: true, ..DataDir::default() };
        data.write(folder.path()).unwrap();
        assert_eq!(DataDir::read(folder.path()).unwrap(), data);
    });
}

/// Finite numbers of every size.
fn numbers(random: &mut Random, count: usize) -> Vec<f32> {
    let any = std::iter::repeat_with(|| f32::from_bits(random.random()));
    any.filter(|number| number.is_finite()).take(count).collect()
}

#[test]
fn archives() {
    for_seeds(20, |random, _| {
        let (folder, mut bytes) = (tempfile::tempdir().unwrap(), Vec::new());
        let (mut writer, mut entries) = (ArchiveWriter::new(&mut bytes), Vec::new());
        for key in ["a", "b-1", "話者"] {
            let (rows, columns) = (random.random_range(1..40), random.random_range(1..9));
            let frames = Frames::from_vec(numbers(random, rows * columns), columns);
            writer.begin(key).unwrap();
            write_matrix(&mut writer, &frames).unwrap();
            entries.push((key.to_owned(), frames));
        }
        let [archive, script] = ["feats.ark", "feats.scp"].map(|name| folder.path().join(name));
        std::fs::write(&script, writer.into_script(&archive)).unwrap();
        std::fs::write(&archive, bytes).unwrap();
        assert!(ArchiveReader::open(archive).unwrap().map(Result::unwrap).eq(entries.clone()));
        let script = Script::open(script).unwrap();
        assert!(
            entries.iter().all(|(key, frames)| script.get(key).unwrap().read().unwrap() == *frames)
        );
    });
}

#[test]
fn language_models() {
    for_seeds(20, |random, lang| {
        let text = [talk(random, lang), talk(random, lang)].concat();
        let words: Vec<Vec<_>> =
            text.iter().map(|u| (0..u.tokens.len()).map(|index| u.word(index)).collect()).collect();
        let vocabulary = Vocabulary::most_frequent(words.concat(), 15, 1);
        let config = NgramConfig::unpruned(random.random_range(1..=6));
        let seen = words[..8].iter().map(|line| line.iter().map(|word| vocabulary.id(word)));
        let model = NgramModel::estimate(seen, vocabulary.size(), &config).unwrap();
        let mut arpa = Vec::new();
        write_arpa(&mut arpa, &vocabulary, &model).unwrap();
        let again = read_arpa(str::from_utf8(&arpa).unwrap()).unwrap();
        for line in &words {
            let [before, after] = [(&vocabulary, &model), (&again.0, &again.1)]
                .map(|(ids, model)| model.sentence(line.iter().map(|word| ids.id(word))));
            assert!((before - after).abs() < 1e-3, "{before} became {after}");
        }
    });
}

#[test]
fn recordings() {
    for_seeds(12, |random, _| {
        let (bits, channels) = (*[8, 16, 24].choose(random).unwrap(), random.random_range(1..4));
        let (frames, full) = (random.random_range(1..5000), 1 << (bits - 1));
        let sample = |_| f64::from(random.random_range(-full..full)) / f64::from(full);
        let samples: Vec<_> = (0..frames as usize * channels).map(sample).collect();
        let shape = Shape { sample_rate: 8000, channels, coding: Coding::Integer { bits }, frames };
        let (mut wav, mut flac, none) = (Vec::new(), Cursor::new(Vec::new()), Metadata::default());
        let mut to_wav = WavWriter::new(&mut wav, shape, &none).unwrap();
        let mut to_flac = FlacWriter::new(&mut flac, shape, &none).unwrap();
        for piece in pieces(random, &samples.chunks(channels).collect::<Vec<_>>()) {
            to_wav.write(&piece.concat()).unwrap();
            to_flac.write(&piece.concat()).unwrap();
        }
        to_wav.finish().unwrap();
        to_flac.finish().unwrap();
        for file in [wav, flac.into_inner()] {
            let mut recording = Recording::from_reader("sound", &file[..]).unwrap();
            assert_eq!((recording.frames().unwrap(), recording.coding()), (frames, shape.coding));
            assert!(recording.read_exactly().unwrap().take_before(frames).unwrap() == samples);
        }
    });
}

#[test]
fn model_files() {
    for_seeds(20, |random, lang| {
        let card = Card { description: talk(random, lang).remove(0).text, ..Card::default() };
        let (rows, columns) = (random.random_range(1..9), random.random_range(1..9));
        let weights = Matrix::new(rows, columns, numbers(random, rows * columns));
        let tables: Vec<(u64, String)> = (talk(random, lang).into_iter())
            .map(|utterance| (random.random(), utterance.text))
            .collect();
        let mut file = ModelFile::new("toy", card.clone());
        file.put_matrices("net", [("weights", &weights)].into_iter(), Storage::F32);
        yodomi_model::tables::store(&tables, &mut file, "counts").unwrap();

        let bytes = file.to_bytes().unwrap();
        let again = ModelFile::parse(&bytes).unwrap();
        assert_eq!(again.card, card);
        assert!(again.matrix("net", "weights").unwrap() == Some(weights));
        assert!(
            yodomi_model::tables::load::<Vec<(u64, String)>>(&again, "counts").unwrap() == tables
        );
        assert!(again.to_bytes().unwrap() == bytes);
    });
}
