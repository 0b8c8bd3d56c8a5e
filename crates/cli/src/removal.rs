//! The options of every command that removes disfluencies.

use yodomi_clean::CleanOptions;
use yodomi_transcript::Kind;

/// What goes.
#[derive(clap::Args)]
pub struct RemovalArguments {
    /// The kinds to remove; marker and backchannel are the others
    #[arg(long, value_name = "KINDS", value_delimiter = ',', default_values_t = CleanOptions::DEFAULT_KINDS)]
    remove: Vec<Kind>,

    /// The least probability at which a finding is removed [default: 0.65; in a stream 0.5]
    #[arg(long, value_name = "P", value_parser = probability)]
    threshold: Option<f32>,

    /// Never remove this word or phrase; can be repeated
    #[arg(long, value_name = "WORD", value_delimiter = ',')]
    keep: Vec<String>,

    /// Always remove this word or phrase, in any language; can be repeated
    #[arg(long, value_name = "WORD", value_delimiter = ',')]
    filler: Vec<String>,
}

pub fn probability(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("a probability is from 0 to 1")
}

impl RemovalArguments {
    /// The same choices, for the library.
    pub fn options(&self) -> CleanOptions {
        self.with_default_threshold(CleanOptions::DEFAULT_THRESHOLD)
    }

    /// The same, for a command whose threshold is by default another.
    pub fn with_default_threshold(&self, default: f32) -> CleanOptions {
        CleanOptions {
            remove: self.remove.clone(),
            threshold: self.threshold.unwrap_or(default),
            keep: self.keep.clone(),
            fillers: self.filler.clone(),
        }
    }
}
