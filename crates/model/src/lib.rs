//! What every system has in common: the [`Detector`] trait, the model file, and calibration.

mod calibration;
mod detector;
mod file;
pub mod hash;
pub mod n_best;
pub mod tables;

pub use calibration::Calibration;
pub use detector::{Detector, Hearing, Input, Labelling};
pub use file::{Card, Element, Error, FILE_NAME, FORMAT_VERSION, ModelFile, Storage, model_path};
