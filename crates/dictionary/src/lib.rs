//! A Japanese dictionary that is small enough to store in a model.
//!
//! A fragment copies the *sound* of a word: きょ before 今日. It is also no word itself, or not one
//! that fits its place. [`Dictionary::read`] shows both. It divides characters into words as MeCab
//! does, gives their sounds, and tells how much more smoothly they read without each run of kana.

mod compile;
mod dictionary;
mod kana;
mod lattice;
mod reading;

pub use compile::Error;
pub use dictionary::Dictionary;
pub use kana::Kana;
pub use reading::{Character, LONGEST_OMISSION, Reading, Word};
