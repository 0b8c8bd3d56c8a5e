//! Counted models in a model file: one array of bytes, in postcard's variable-length encoding.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::hash::checksum;
use crate::{Error, ModelFile};

const ARRAY: &str = "tables";

#[derive(Serialize, Deserialize)]
struct Settings {
    /// Any bytes would decode to some numbers, so damage would otherwise go unnoticed.
    checksum: u32,
}

/// Reads what is stored as `part`.
///
/// # Errors
/// When that part is missing or damaged.
pub fn load<T: DeserializeOwned>(file: &ModelFile<'_>, part: &str) -> Result<T, Error> {
    let damaged =
        |cause: &dyn std::fmt::Display| Error::Damaged(format!("\"{part}/{ARRAY}\": {cause}"));
    let bytes = file.array::<u8>(part, ARRAY)?;
    if checksum(&bytes) != file.settings::<Settings>(part)?.checksum {
        return Err(damaged(&"the checksum does not match"));
    }
    postcard::from_bytes(&bytes).map_err(|error| match error {
        // Postcard drops the message of a type that refuses its value.
        postcard::Error::SerdeDeCustom => damaged(&"the tables do not agree"),
        _ => damaged(&error),
    })
}

/// Like [`load`], for tables that refer to each other. A checksum finds accidents, but anyone can
/// make one that matches.
///
/// # Errors
/// Also when the tables fail `is_sound`.
pub fn load_if<T: DeserializeOwned>(
    file: &ModelFile<'_>,
    part: &str,
    is_sound: impl FnOnce(&T) -> bool,
) -> Result<T, Error> {
    let disagree = || Error::Damaged(format!("the tables of \"{part}\" do not agree"));
    Some(load(file, part)?).filter(is_sound).ok_or_else(disagree)
}

/// Whether a stored weight is a number, and small enough that sums of such stay finite.
pub fn is_moderate(weight: f32) -> bool {
    weight.abs() < 1e6
}

/// Stores a model as `part`.
///
/// # Errors
/// When it has no stored form.
pub fn store(model: &impl Serialize, file: &mut ModelFile<'_>, part: &str) -> Result<(), Error> {
    let bytes = postcard::to_stdvec(model).map_err(|error| Error::Damaged(error.to_string()))?;
    file.put_array(part, ARRAY, &bytes);
    file.put_settings(part, &Settings { checksum: checksum(&bytes) })
}
