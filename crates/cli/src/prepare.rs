//! `yodomi prepare`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::{Args, Subcommand, ValueEnum};
use yodomi_corpus::DataDir;
use yodomi_corpus::prepare::{
    Prepared, ami, csj, disfl_qa, earnings22, hazumi, own, primock57, swbd, swbd_asr,
};
use yodomi_features::Recording;

use crate::input::ReadArguments;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    corpus: Corpus,
}

#[derive(Subcommand)]
enum Corpus {
    /// Your own recordings, annotated in ELAN, TextGrid or CHAT files
    Own(Own),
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

#[derive(Args)]
struct Own {
    /// A folder of *.eaf, *.TextGrid and *.cha files with their recordings, or one such file
    source: PathBuf,
    /// Where to write the data directories train, dev, test and unlabelled
    dir: PathBuf,
    /// What stays together in one set. With speaker, one name is one person in every file
    #[arg(long, value_name = "UNIT", default_value = "recording")]
    split: Unit,
    /// What a label of your own means, such as FP=filler or prolongation=none; can be repeated
    #[arg(long, value_name = "LABEL=KIND", value_parser = label)]
    label: Vec<(String, own::Meaning)>,
    /// Learn from speech without any mark too: somebody has found it fluent
    #[arg(long)]
    unmarked_is_fluent: bool,
    /// The recordings, if they are neither linked nor under SOURCE
    #[arg(long, value_name = "DIR")]
    audio: Option<PathBuf>,
    /// Leave the recordings out
    #[arg(long, conflicts_with = "audio")]
    no_audio: bool,
    #[command(flatten)]
    read: ReadArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Unit {
    Recording,
    Speaker,
}

fn label(text: &str) -> Result<(String, own::Meaning), String> {
    let (label, kind) = text.rsplit_once('=').ok_or("it must be LABEL=KIND, such as FP=filler")?;
    Ok((label.to_owned(), kind.parse()?))
}

impl Own {
    fn run(&self) -> anyhow::Result<()> {
        let duration = |path: &Path| {
            let seconds = Recording::open(path).and_then(|mut recording| recording.duration());
            seconds.map_err(|cause| format!("{:#}", anyhow::Error::from(cause)))
        };
        let options = own::Options {
            read: self.read.options(),
            labels: &self.label,
            split: match self.split {
                Unit::Recording => own::Split::Recording,
                Unit::Speaker => own::Split::Speaker,
            },
            unmarked_is_fluent: self.unmarked_is_fluent,
            audio: self.audio.as_deref(),
            duration: if self.no_audio { None } else { Some(&duration) },
        };
        let prepared = own::prepare(&self.source, &options)?;
        if !prepared.sets.is_empty() {
            own::SETS.iter().try_for_each(|set| DataDir::withdraw(&self.dir.join(set)))?;
        }
        write(&prepared, &self.dir)?;
        prepared
            .sets
            .keys()
            .try_for_each(|set| crate::data::check(&self.dir.join(set), false).map(drop))
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let (prepared, folders, audio) = match &arguments.corpus {
        Corpus::Own(own) => return own.run(),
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
    // An interrupted run must not leave a new training set beside an old test set.
    prepared.sets.keys().try_for_each(|name| DataDir::withdraw(&directory.join(name)))?;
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
