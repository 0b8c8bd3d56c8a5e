//! Checking the output against the original, since ffmpeg drops and converts much without a word.

use super::media::{Media, Stream};
use super::treatment::{Treatment, Treatments};

/// How an output differs from what it should be.
#[derive(Default)]
pub(super) struct Differences {
    pub lost: Vec<String>,
    pub changed: Vec<String>,
}

/// Compares the streams that should have been `kept` with those that were `written`. In another
/// format, only their content has to be the same, and not their codecs.
pub(super) fn compare(
    original: &Media,
    kept: &Treatments<'_>,
    written: &Media,
    is_same_format: bool,
) -> Differences {
    let mut differences = Differences::default();
    let mut unmatched: Vec<&Stream> =
        written.streams.iter().filter(|stream| !written.is_derived(stream)).collect();
    for &(old, treatment) in kept {
        let is_alike =
            |new: &&Stream| (&new.codec_type, new.is_cover()) == (&old.codec_type, old.is_cover());
        let Some(new) = unmatched.iter().position(is_alike).map(|at| unmatched.remove(at)) else {
            differences.lost.push(format!("{old} was lost"));
            continue;
        };
        let traits = |media, stream| traits(media, stream, treatment, is_same_format);
        for (before, after) in traits(original, old).into_iter().zip(traits(written, new)) {
            if before != after {
                differences.changed.push(format!("{old} went from {before} to {after}"));
            }
        }
    }
    differences
}

fn traits(media: &Media, stream: &Stream, treatment: Treatment, with_codec: bool) -> Vec<String> {
    let mut traits = match treatment {
        Treatment::Sound => {
            vec![format!("{}-channel at {} Hz", stream.channels, stream.sample_rate)]
        }
        Treatment::Picture => vec![
            // The j only repeats the colour range.
            stream.pix_fmt.replace("yuvj", "yuv"),
            media.first_field(stream).unwrap_or("progressive").into(),
        ],
        _ => Vec::new(),
    };
    if with_codec {
        traits.push(stream.codec_name.clone());
    }
    if with_codec && treatment == Treatment::Picture {
        traits.push(media.codec_tag(stream).unwrap_or("no tag").into());
    }
    traits
}
