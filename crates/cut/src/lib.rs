//! Cuts words out of recordings and videos, with joins that cannot be heard.
//!
//! [`plan`] turns timed words into [`Cuts`], which a [cut list](list) can hold, and
//! [`Source::write`] applies them. `yodomi-engine` finds the words.
//!
//! ```no_run
//! use yodomi_cut::{Joins, Source, list};
//!
//! let mut source = Source::open("talk.mp4".as_ref())?;
//! let cuts = list::read("cuts.txt".as_ref(), &mut source, None)?;
//! source.write(&cuts, &Joins::default(), "short.mp4".as_ref(), &[])?;
//! # Ok::<(), yodomi_cut::Error>(())
//! ```

mod cuts;
mod destination;
mod error;
mod ffmpeg;
pub mod list;
mod plan;
mod source;
mod splice;
mod timecode;
mod tracks;

pub use cuts::{Cut, Cuts};
pub use destination::Destination;
pub use error::Error;
pub use plan::{LeftIn, Plan, Reason, Word, plan};
pub use source::Source;
pub use splice::Joins;
pub use timecode::FrameRate;
pub use yodomi_audio::is_recording;
