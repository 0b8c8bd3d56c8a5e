//! Data directories, and the corpora that are made into them.

use yodomi_corpus::prepare::{self, Prepared};
use yodomi_corpus::{Bundle, DataDir};
use yodomi_formats::Format;

use crate::Outcome;
use crate::scratch::Scratch;
use crate::transcripts::{read_as, use_utterances};

pub fn directory(input: &[u8]) -> Outcome {
    let names = "text annotations segments utt2spk words.ctm pos intended conjunctions soft \
                 wav.scp reco2file_and_channel utt2lang spk2utt utt2dur feats.scp";
    let scratch = Scratch::with(&names.split(' ').collect::<Vec<_>>(), input);
    let bundle = Bundle::read(scratch.root())?;
    use_utterances(&bundle.data.utterances, input.len());
    bundle.data.faults(scratch.root(), |_, _| Ok(Some(6.0)))?;
    bundle.data.summary();
    let part = &bundle.split(1)?[0];
    bundle.write_part(part, &scratch.path("part"))?;
    Ok(())
}

/// A prepared set must be a valid data directory.
fn write_and_read(prepared: Prepared, choice: usize) -> Outcome {
    for data in prepared.sets.values().filter(|data| !data.utterances.is_empty()) {
        use_utterances(&data.utterances, choice);
        let scratch = Scratch::new();
        data.write(scratch.root())?;
        DataDir::read(scratch.root()).expect("a prepared set reads again");
    }
    Ok(())
}

pub fn own(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    for name in ["dev/one.cha", "test/two.cha"] {
        scratch.write(name, "@Begin\n*A:\t&-um yes .\n@End\n");
    }
    // The content tells the format.
    scratch.write("train/talk.eaf", input);
    scratch.write("train/talk.wav", "");
    let options = prepare::own::Options {
        read: Default::default(),
        labels: &[],
        split: prepare::own::Split::Recording,
        unmarked_is_fluent: input.len().is_multiple_of(2),
        audio: None,
        duration: Some(&|_| Ok(6.0)),
    };
    let mut prepared = prepare::own::prepare(scratch.root(), &options)?;
    prepared.sets.retain(|&name, _| !["dev", "test"].contains(&name));
    write_and_read(prepared, input.len())
}

pub fn switchboard(input: &[u8]) -> Outcome {
    let names = ["sw_0001_4599.utt.csv", "sw4599A-ms98-a-penn.text", "sw4599B-ms98-a-penn.text"];
    let scratch = Scratch::with(&names, input);
    let preset = ["johnson", "whole-words", "zayats", "", ""][input.len() % 5].parse().ok();
    write_and_read(prepare::swbd::prepare(scratch.root(), &[], preset)?, input.len())
}

pub fn ami(input: &[u8]) -> Outcome {
    let names = ["words", "dialog-act", "disfluency"].map(|layer| format!("ES2008a.A.{layer}.xml"));
    let scratch = Scratch::with(&[&names[0], &names[1], &names[2], "meetings.xml"], input);
    write_and_read(prepare::ami::prepare(scratch.root(), &[])?, input.len())
}

/// The tags of the Corpus of Spontaneous Japanese, in each kind of file that holds them.
pub fn csj(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    let prepared = if input.starts_with(b"<") {
        scratch.write("1712F9001.eaf", input);
        prepare::hazumi::prepare(scratch.root())
    } else {
        let _ = read_as(Format::Trn, input);
        scratch.write(if input.contains(&b'\t') { "D99F0001.sdb" } else { "D99F0001.trn" }, input);
        prepare::csj::prepare(scratch.root(), &[], None)
    };
    write_and_read(prepared?, input.len())
}

/// The corpora with the simplest files, told apart by their first letter.
pub fn small(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    let with = |name| {
        scratch.write(name, input);
        scratch.root()
    };
    let prepared = match input.first() {
        Some(b'{') => prepare::disfl_qa::prepare(with("dev.json")),
        Some(b't') => prepare::earnings22::prepare(with("7.aligned.nlp")),
        Some(b'"') => prepare::primock57::prepare(with("doctor.TextGrid")),
        _ => {
            scratch.write("swbd/dev/text", "a Did you?\nb We, we took a ferry.\n");
            scratch.write("swbd/dev/annotations", "b [ We, + we ] took a ferry.\n");
            scratch.write("swbd/dev/utt2spk", "a sw4600-A\nb sw4600-B\n");
            prepare::swbd_asr::prepare(with("Heldout_increco.text"), Some(&scratch.path("swbd")))
                .map(|(prepared, _)| prepared)
        }
    };
    write_and_read(prepared?, input.len())
}
