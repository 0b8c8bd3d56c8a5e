//! `yodomi stream`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context;
use encoding_rs_io::DecodeReaderBytesBuilder;
use yodomi_engine::stream::{LONGEST_LOOKAHEAD, Options};
use yodomi_formats::Encoding;
use yodomi_transcript::Lang;

use crate::input::encoding;
use crate::models::ModelArguments;
use crate::output::protect_inputs;
use crate::removal::RemovalArguments;

/// Label words and write clean sentences as a recogniser emits them
///
/// The input is plain words, or JSON lines such as {"text": "to", "start": 0.31, "end": 0.4,
/// "speaker": "A"}. A word with an earlier "index" replaces its speaker's waiting words from there
/// on, and {"flush": true} ends the sentence. The output is a line of JSON for each word, sentence
/// and refused line.
#[derive(clap::Args)]
pub struct Arguments {
    /// A file or pipe; - is standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    input: PathBuf,

    /// Write each event to this file instead of to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Emit a word once its speaker has said this many more
    #[arg(long, value_name = "N", default_value_t = Options::default().lookahead, value_parser = lookahead)]
    lookahead: usize,

    /// Emit a word this long after it ended, or after so long without input
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().max_delay_s, value_parser = seconds)]
    max_delay: f64,

    /// Language of the input, en or ja [default: from each speaker's words]
    #[arg(long, value_name = "LANG")]
    lang: Option<Lang>,

    /// Character encoding, such as shift_jis [default: UTF-8, or that of a byte order mark]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,

    #[command(flatten)]
    removal: RemovalArguments,

    #[command(flatten)]
    model: ModelArguments,
}

fn lookahead(text: &str) -> Result<usize, String> {
    let words = text.parse().ok().filter(|&words| words <= LONGEST_LOOKAHEAD);
    words.ok_or_else(|| format!("a lookahead is from 0 to {LONGEST_LOOKAHEAD} words"))
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&seconds| seconds >= 0.0).ok_or("a delay is 0 seconds or more")
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let Arguments { input, output, lookahead, max_delay, lang, model, .. } = arguments;
    protect_inputs(model.model.iter().chain([input]), output)?;
    let mut session = model.streamer()?.session(Options {
        lookahead: *lookahead,
        max_delay_s: *max_delay,
        lang: *lang,
        ..model.stream_options(&arguments.removal)
    })?;
    let name = input.display();
    let bytes: Box<dyn Read + Send> = if input == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(File::open(input).with_context(|| format!("cannot read {name}"))?)
    };
    let text = DecodeReaderBytesBuilder::new()
        .encoding(arguments.encoding)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    // Others follow the file as it grows, so it is not written atomically.
    let result = match output.as_ref().filter(|path| *path != Path::new("-")) {
        Some(path) => {
            let cannot_write = || format!("cannot write {}", path.display());
            session.pipe(text, &mut File::create(path).with_context(cannot_write)?)
        }
        None => session.pipe(text, &mut std::io::stdout().lock()),
    };
    result.with_context(|| format!("streaming {name}"))
}
