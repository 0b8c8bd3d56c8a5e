//! Deletes disfluencies from text and mends the punctuation that they leave.
//!
//! [`judge`] says which of a model's findings are safe to remove. [`plan`] decides the fate of
//! every byte, which any file format can then follow; [`clean`] follows it for plain text.
//!
//! ```
//! use yodomi_clean::{CleanOptions, clean};
//! use yodomi_transcript::{Disfluency, Kind, Lang, Utterance};
//!
//! let mut utterance = Utterance::new("1", "Um, where is it?", Some(Lang::En));
//! utterance.disfluencies.push(Disfluency::new(Kind::Filler, 0..2));
//! assert_eq!(clean(&utterance, &CleanOptions::default()), "Where is it?");
//! ```

mod article;
mod comma;
mod lexicon;
mod passage;
mod plan;
mod punctuation;
mod seam;
mod select;
mod verdict;

pub use lexicon::is_number;
pub use plan::{Fate, Plan, Punctuation, clean, plan};
pub use select::CleanOptions;
pub use verdict::{judge, judge_all};
