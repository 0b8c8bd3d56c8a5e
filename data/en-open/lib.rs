//! Yodomi's built-in `en-open` model. `README.md` has its card.

/// The model file.
pub static BYTES: &[u8] = include_bytes!("model.safetensors");
