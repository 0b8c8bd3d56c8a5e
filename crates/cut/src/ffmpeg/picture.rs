//! Cutting the picture so that it stays with the sound.

use std::ops::Range;

use super::container::Container;
use super::job::Job;
use super::media::{Media, Stream};
use super::{answer, command, encoders, url};
use crate::{Cuts, Error, FrameRate};

/// Adds a picture, without the frames of `cuts` if there are any, and returns its place.
pub(super) fn add(
    job: &mut Job<'_>,
    media: &Media,
    stream: &Stream,
    container: &Container,
    cuts: Option<&Cuts>,
) -> Result<usize, Error> {
    let mut options = encoders::for_picture(container, media, stream);
    let mut filters = Vec::from_iter(cuts.map(|cuts| filter(cuts, stream.frame_rate())));
    if let Some(field) = media.first_field(stream).filter(|_| container.holds_fields()) {
        filters.push(format!("setfield={field}"));
        options.push(("flags", "+ildct+ilme".into()));
    }
    let place = job.map(0, stream.index, options);
    if !filters.is_empty() {
        // Thousands of cuts do not fit on a command line. ffmpeg 7 renamed the option.
        let script = job.file("filter", stream.index);
        std::fs::write(&script, filters.join(","))?;
        let help = answer(command("ffmpeg").args(["-h", "long"])).unwrap_or_default();
        let option = if help.contains("-filter_script") { "filter_script" } else { "/filter" };
        job.set(format!("{option}:{place}"), url(&script));
    }
    Ok(place)
}

/// The filter that drops the frames of `cuts`.
///
/// Cuts are not whole frames long. Each drops as many as bring the picture nearest to the sound
/// again, so the two are never more than half a frame apart, however many cuts there are.
fn filter(cuts: &Cuts, rate: FrameRate) -> String {
    let frames = |seconds: f64| (seconds * rate.per_second()).round() as u64;
    let (mut dropped, mut total): (Vec<Range<u64>>, u64) = (Vec::new(), 0);
    for cut in cuts.as_slice() {
        let due = frames(cut.time.end - cuts.new_time(cut.time.end)).max(total);
        let first = frames(cut.time.start).max(dropped.last().map_or(0, |last| last.end));
        dropped.push(first..first + due - total);
        total = due;
    }
    dropped.retain(|frames| !frames.is_empty());
    // The first `fps` numbers the frames by their time. The last declares the rate again.
    format!("fps={rate}:start_time=0,select='{}',setpts=N,fps={rate}", stays(&dropped))
}

/// Whether frame `n` stays, as a binary search: ffmpeg evaluates it for every frame, and refuses
/// deep nesting.
fn stays(dropped: &[Range<u64>]) -> String {
    let (earlier, later) = dropped.split_at(dropped.len() / 2);
    match later {
        [] => "1".into(),
        [Range { start, end }, later @ ..] => {
            format!("if(lt(n,{start}),{},gte(n,{end})*{})", stays(earlier), stays(later))
        }
    }
}
