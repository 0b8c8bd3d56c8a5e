//! Reads transcripts in the usual formats, and writes them back cleaned or labelled.
//!
//! ```
//! use yodomi_formats::{Document, Output, ReadOptions, Writer};
//!
//! let document = Document::from_bytes(b"Ana: um, hello", "call.txt", &ReadOptions::default())?;
//! assert_eq!(document.utterances()[0].word(0), "um");
//!
//! let mut json = Vec::new();
//! let mut writer = Writer::new(&mut json, Output::Jsonl);
//! writer.write(document)?;
//! writer.finish()?;
//! assert!(json.starts_with(br#"{"id":"1","speaker":"Ana","lang":"en","text":"um, hello""#));
//! # Ok::<(), yodomi_formats::Error>(())
//! ```

mod align;
pub mod annotation;
mod clean;
mod coverage;
mod document;
mod error;
mod escape;
mod foreign;
mod format;
mod hyphen;
mod input;
mod json;
mod layout;
mod limits;
mod parts;
mod read;
mod recordings;
mod retime;
mod shard;
mod source;
mod splice;
mod stats;
mod storage;
mod unit;
mod write;

pub use clean::Cleaning;
pub use document::{Document, ReadOptions};
pub use encoding_rs::Encoding;
pub use error::Error;
pub use format::Format;
pub use parts::Parts;
pub use shard::{Shard, closed_runs};
pub use stats::{Counts, Tally};
pub use write::{Output, PageAudio, TokenAttention, Writer};

/// How many utterances one thread takes at a time.
const LINES_PER_JOB: usize = 256;
