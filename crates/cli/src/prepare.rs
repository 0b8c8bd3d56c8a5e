//! `yodomi prepare`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::{Args, Subcommand};
use yodomi_corpus::prepare::{
    Prepared, ami, csj, disfl_qa, earnings22, hazumi, primock57, swbd, swbd_asr,
};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    corpus: Corpus,
}

#[derive(Subcommand)]
enum Corpus {
    /// Switchboard, from the CSV files of the Dialog Act corpus
    Swbd {
        #[command(flatten)]
        folders: Folders,
        /// Mississippi State's Treebank word alignments, if they are not under SOURCE
        #[arg(long, value_name = "DIR")]
        times: Option<PathBuf>,
        /// The LDC's SPHERE files, if they are not under SOURCE
        #[arg(long, value_name = "DIR")]
        audio: Option<PathBuf>,
        /// johnson, zayats or whole-words [default: the text as written]
        #[arg(long)]
        preset: Option<swbd::Preset>,
    },
    /// A recogniser's incremental output for Switchboard, from its *_increco.text files
    SwbdAsr {
        #[command(flatten)]
        folders: Folders,
        /// What `prepare swbd` wrote, to add the transcripts of the same sides
        #[arg(long, value_name = "DIR")]
        reference: Option<PathBuf>,
    },
    /// The AMI meetings, from their manual annotations
    Ami {
        #[command(flatten)]
        folders: Folders,
        /// The headset recordings, if they are not under SOURCE
        #[arg(long, value_name = "DIR")]
        audio: Option<PathBuf>,
    },
    /// The Corpus of Spontaneous Japanese, from its TRN or SDB files
    Csj {
        #[command(flatten)]
        folders: Folders,
        /// The WAV files, if they are not under SOURCE
        #[arg(long, value_name = "DIR")]
        audio: Option<PathBuf>,
        /// Character encoding, such as shift_jis or euc-jp [default: from the bytes]
        #[arg(long, value_name = "NAME", value_parser = crate::input::encoding)]
        encoding: Option<&'static yodomi_formats::Encoding>,
    },
    /// The Hazumi dialogues, from their ELAN files
    Hazumi(Folders),
    /// Disfl-QA, from its JSON files
    DisflQa(Folders),
    /// The Earnings-22 calls, unlabelled, from their .nlp files
    Earnings22(Folders),
    /// The PriMock57 consultations, unlabelled, from their TextGrids
    Primock57(Folders),
}

#[derive(Args)]
struct Folders {
    /// The corpus, unpacked
    source: PathBuf,
    /// Where to write a data directory for each of its sets
    dir: PathBuf,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let (prepared, folders, audio) = match &arguments.corpus {
        Corpus::Swbd { folders, times, audio, preset } => {
            let extras: Vec<_> = times.iter().chain(audio).map(PathBuf::as_path).collect();
            (swbd::prepare(&folders.source, &extras, *preset)?, folders, audio.as_deref())
        }
        Corpus::SwbdAsr { folders, reference } => {
            let (prepared, streams) = swbd_asr::prepare(&folders.source, reference.as_deref())?;
            streams.write(&folders.dir)?;
            (prepared, folders, None)
        }
        Corpus::Ami { folders, audio } => {
            let audio = audio.as_deref();
            (ami::prepare(&folders.source, audio.as_slice())?, folders, audio)
        }
        Corpus::Csj { folders, audio, encoding } => {
            let audio = audio.as_deref();
            (csj::prepare(&folders.source, audio.as_slice(), *encoding)?, folders, audio)
        }
        Corpus::Hazumi(folders) => (hazumi::prepare(&folders.source)?, folders, None),
        Corpus::DisflQa(folders) => (disfl_qa::prepare(&folders.source)?, folders, None),
        Corpus::Earnings22(folders) => (earnings22::prepare(&folders.source)?, folders, None),
        Corpus::Primock57(folders) => (primock57::prepare(&folders.source)?, folders, None),
    };
    if let Some(audio) = audio {
        let found = prepared.sets.values().any(|data| !data.audio.is_empty());
        ensure!(found, "{}: found no audio for the timed transcripts", audio.display());
    }
    write(&prepared, &folders.dir)
}

fn write(prepared: &Prepared, directory: &Path) -> anyhow::Result<()> {
    for failure in &prepared.failures {
        log::error!("{failure}");
    }
    for (name, data) in &prepared.sets {
        let directory = directory.join(name);
        data.write(&directory)?;
        log::info!("{}: {}", directory.display(), data.summary());
    }
    for (what, count) in &prepared.notes {
        log::info!("{what}: {count}");
    }
    let skipped = prepared.failures.len();
    ensure!(skipped == 0, "files skipped because they could not be read: {skipped}");
    ensure!(!prepared.sets.is_empty(), "nothing in the source belongs to a set");
    Ok(())
}
