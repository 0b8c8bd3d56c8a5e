//! Choosing encoders and settings that keep the original's quality.

use std::sync::LazyLock;

use yodomi_audio::Coding;

use super::container::Container;
use super::media::{Media, Stream};
use super::{answer, command};

/// Options of one stream, each without its specifier.
pub(super) type Options = Vec<(&'static str, String)>;

/// A constant rate factor that leaves no visible loss.
const CONSTANT_QUALITY: &str = "18";
/// Encoders with these in their names need hardware that may not be there.
const HARDWARE: [&str; 9] =
    ["_amf", "_d3d12", "_mf", "_nvenc", "_omx", "_qsv", "_v4l2", "_vaapi", "_vulkan"];
/// DNxHD takes only certain rates: these, in megabits a second at 25 frames, name all its qualities.
const DNXHD_RATES: [u64; 6] = [36, 60, 90, 120, 185, 350];
const MOST_OPUS_BITS_PER_CHANNEL: u64 = 256_000;

/// The options that name an encoder of the stream's own codec, if there is one. For `-c opus` or
/// `-c vorbis` ffmpeg itself takes an experimental one, and then refuses it.
pub(super) fn of(stream: &Stream) -> Option<Options> {
    // Each line is like ` A..X.. dca    DCA (DTS Coherent Acoustics) (codec dts)`.
    static TABLE: LazyLock<String> =
        LazyLock::new(|| answer(command("ffmpeg").arg("-encoders")).unwrap_or_default());
    let codec = &stream.codec_name;
    let encoders = TABLE.lines().filter_map(|line| {
        let mut fields = line.split_whitespace();
        let (flags, name) = (fields.next()?, fields.next()?);
        let is_own = name == codec || line.ends_with(&format!("(codec {codec})"));
        let is_software = !HARDWARE.iter().any(|part| name.contains(part));
        (is_own && is_software).then(|| (name, flags.get(3..4) == Some("X")))
    });
    let is_rgb = stream.pix_fmt.starts_with("gbr");
    let rank = |&(name, is_experimental): &(&str, bool)| {
        (is_experimental, name.ends_with("rgb") != is_rgb)
    };
    let (name, is_experimental) = encoders.min_by_key(rank)?;
    let mut options = vec![("c", name.into())];
    options.extend(is_experimental.then(|| ("strict", "experimental".into())));
    Some(options)
}

/// The options of an audio track whose samples have some `coding`.
pub(super) fn for_sound(
    container: &Container,
    original: Option<(&Media, &Stream)>,
    coding: Coding,
) -> Options {
    if let Some((media, stream)) = original.filter(|_| container.is_original)
        && let Some(mut options) = of(stream)
    {
        let rate = || media.bit_rate(stream);
        options.extend(match &*stream.codec_name {
            // libvorbis refuses many bit rates.
            "vorbis" => Some(("q", "6".into())),
            "opus" => rate().map(|rate| {
                ("b", rate.min(MOST_OPUS_BITS_PER_CHANNEL * stream.channels as u64).to_string())
            }),
            "flac" | "alac" => None,
            _ => rate().map(|rate| ("b", rate.to_string())),
        });
        // The samples come back to ffmpeg without their loudspeakers.
        let layout = stream.channel_layout.as_ref().filter(|layout| *layout != "unknown");
        if let Some(layout) = layout.filter(|_| stream.channels > 2) {
            options.push(("filter", format!("channelmap=channel_layout={layout}")));
        }
        return options;
    }
    let sample = match coding {
        Coding::Float32 | Coding::Float64 => format!("f{}", coding.bits()),
        _ => format!("s{}", coding.bits().next_multiple_of(8).max(16)),
    };
    match &*container.extension {
        // These would otherwise get 16 bits.
        "aif" | "aiff" | "aifc" | "au" | "caf" => vec![("c", format!("pcm_{sample}be"))],
        "w64" => vec![("c", format!("pcm_{sample}le"))],
        "mxf" => vec![("c", "pcm_s24le".into()), ("ar", "48000".into())],
        _ => Vec::new(),
    }
}

/// The options of a picture that must be encoded again.
pub(super) fn for_picture(container: &Container, media: &Media, stream: &Stream) -> Options {
    let mut options = match of(stream).filter(|_| container.is_original) {
        Some(encoder) => [encoder, quality(media, stream), variant(media, stream)].concat(),
        // Encoders without a constant quality take the quantiser.
        None => vec![("crf", CONSTANT_QUALITY.into()), ("q", "2".into())],
    };
    for (option, value) in [
        ("color_range", &stream.color_range),
        ("colorspace", &stream.color_space),
        ("color_trc", &stream.color_transfer),
        ("color_primaries", &stream.color_primaries),
    ] {
        // ffprobe's names for a few of them are not the options'.
        let value = match value.as_deref() {
            None | Some("unknown" | "reserved" | "gbr") => continue,
            Some("bt470m") if option == "color_trc" => "gamma22",
            Some("bt470bg") if option == "color_trc" => "gamma28",
            Some(value) => value,
        };
        options.push((option, value.into()));
    }
    options
}

fn quality(media: &Media, stream: &Stream) -> Options {
    let constant = ("crf", CONSTANT_QUALITY.into());
    match &*stream.codec_name {
        "h264" | "hevc" => vec![constant],
        "vp9" => vec![constant, ("b", "0".into())],
        // At its usual effort libaom takes seconds for a frame.
        "av1" => vec![constant, ("b", "0".into()), ("cpu-used", "6".into())],
        "dnxhd" if stream.profile == "DNXHD" => {
            let bits = media.bit_rate(stream).unwrap_or(0) as f64;
            let rate = (bits * 25.0 / stream.frame_rate().per_second() / 1e6) as u64;
            let nearest = DNXHD_RATES.into_iter().min_by_key(|known| known.abs_diff(rate));
            Vec::from_iter(nearest.map(|rate| ("b", format!("{rate}M"))))
        }
        // Their profiles set their quality.
        "dnxhd" | "prores" => Vec::new(),
        _ => Vec::from_iter(media.bit_rate(stream).map(|rate| ("b", rate.to_string()))),
    }
}

/// The profile, and the four letters by which players know it, such as Apple's `hvc1`.
fn variant(media: &Media, stream: &Stream) -> Options {
    let profile = stream.profile.to_lowercase().replace(' ', "_");
    let profile = match (&*stream.codec_name, &*profile) {
        ("dnxhd", name) if name.starts_with("dnxhr") => Some(name.into()),
        ("prores", name) => {
            let names = ["proxy", "lt", "standard", "hq", "4444", "xq"];
            names.iter().position(|&known| known == name).map(|number| number.to_string())
        }
        ("h264", "baseline" | "constrained_baseline") => Some("baseline".into()),
        ("h264", "main") => Some("main".into()),
        _ => None,
    };
    let tag = media.codec_tag(stream).map(|tag| ("tag", tag.into()));
    profile.map(|profile| ("profile", profile)).into_iter().chain(tag).collect()
}
