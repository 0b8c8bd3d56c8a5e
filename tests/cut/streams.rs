//! Every stream of a video is kept as it was, or the run is refused.

use serde_json::Value;

use crate::ffmpeg::{folder, heard, run};
use crate::{Folder, ctm, voice};

/// What must be the same after a cut.
const TRAITS: &str = "stream=codec_type,codec_name,codec_tag_string,profile,pix_fmt,width,height,\
    field_order,sample_aspect_ratio,color_transfer,sample_rate,channels,channel_layout\
    :stream_disposition=default,forced,attached_pic:stream_tags=language,title,filename,timecode\
    :stream_side_data=rotation";
const PICTURE: &str = "-f lavfi -i testsrc=s=256x128:r=25:d=0.8,format=yuv420p";
const CUES: &str =
    "1\n00:00:00,250 --> 00:00:00,350\num\n\n2\n00:00:00,500 --> 00:00:00,700\nyes\n";

/// A folder with 0.8 s of sound as `s.wav`, cues, a cover, and a list that cuts 0.2 s.
fn short_folder() -> Option<Folder> {
    let folder = folder()?;
    run(&folder, "ffmpeg -ss 1 -t 0.8 -i a.wav -ar 48000 s.wav");
    run(&folder, "ffmpeg -f lavfi -i color=s=16x16 -frames 1 cover.png");
    folder.write("s.srt", CUES);
    folder.write("cuts.txt", "0.2 0.4");
    Some(folder)
}

fn probe(folder: &Folder, name: &str, entries: &str) -> Value {
    let json = run(folder, &format!("ffprobe -of json -show_entries {entries} {name}"));
    serde_json::from_slice::<Value>(&json).unwrap()["streams"].take()
}

fn assert_shortened(folder: &Folder, name: &str) {
    let channels = probe(folder, name, "stream=channels");
    let channels = channels.as_array().unwrap().iter().find_map(|own| own["channels"].as_f64());
    let seconds = heard(folder, name, 0).len() as f64 / channels.unwrap() / 8_000.0;
    assert!((0.5..0.72).contains(&seconds), "{name} has {seconds} s");
}

/// Makes each file with its options, cuts it into its own format, and compares the two.
fn assert_all_kept(folder: &Folder, inputs: &str, cases: &[(&str, &str)]) {
    for (extension, options) in cases {
        run(folder, &format!("ffmpeg -y {inputs} {options} in.{extension}"));
        folder.cut(&format!("in.{extension} --cuts cuts.txt -o out.{extension}"));
        let [before, after] =
            ["in", "out"].map(|name| probe(folder, &format!("{name}.{extension}"), TRAITS));
        assert_eq!(before, after, "{extension} {options}");
        assert_shortened(folder, &format!("out.{extension}"));
    }
}

#[test]
fn sound_keeps_its_codec() {
    let Some(folder) = short_folder() else { return };
    let cover = "-i cover.png -map 0 -map 1 -c:v copy -disposition:v attached_pic";
    let cases = [
        ("opus", "-c:a libopus"),
        ("opus", "-c:a libopus -ac 6"),
        ("ogg", "-c:a libvorbis -metadata title=Talk"),
        ("webm", "-c:a libopus"),
        ("m4a", "-c:a alac"),
        ("m4a", cover),
        ("mp3", cover),
        ("mka", "-attach cover.png -metadata:s:t mimetype=image/png -c:a flac"),
        ("ac3", "-ac 6"),
        ("wma", "-c:a wmav2"),
        ("aiff", "-c:a pcm_s24be"),
    ];
    assert_all_kept(&folder, "-i s.wav", &cases);
}

#[test]
fn a_picture_keeps_its_codec_profile_tag_and_fields() {
    let Some(folder) = short_folder() else { return };
    let cases = [
        ("mp4", "-profile:v baseline -color_trc bt709 -aspect 4:3 -timecode 01:00:00:00"),
        ("mp4", "-c:v libx265 -x265-params log-level=none -tag:v hvc1 -pix_fmt yuv420p10le"),
        ("mov", "-c:v dnxhd -profile:v dnxhr_lb -pix_fmt yuv422p -c:a pcm_s16le"),
        ("mov", "-c:v prores -profile:v 3 -vf setfield=tff -flags +ildct -c:a pcm_s24le"),
        ("mxf", "-c:v dnxhd -profile:v dnxhr_hqx -pix_fmt yuv422p10le"),
        ("webm", "-c:v libvpx-vp9 -c:a libopus"),
        ("webm", "-c:v libvpx -c:a libvorbis"),
        ("mkv", "-vf setfield=bff -flags +ildct+ilme -c:a dca -strict -2 -ac 2"),
        ("ts", "-c:v mpeg2video -vf setfield=tff -flags +ildct+ilme -c:a ac3"),
        ("avi", "-c:v mpeg4 -tag:v XVID -c:a libmp3lame"),
        ("ogg", "-c:v libtheora -c:a libvorbis"),
    ];
    assert_all_kept(&folder, &format!("{PICTURE} -i s.wav"), &cases);
}

#[test]
fn further_streams_keep_their_order_names_and_flags() {
    let Some(folder) = short_folder() else { return };
    let all = "-map 1 -map 0 -map 0 -map 1 -map 2 -metadata:s:3 language=jpn \
        -disposition:0 0 -disposition:3 default -disposition:4 forced";
    let font = "-attach s.srt -metadata:s:t mimetype=font/ttf";
    let (mkv, ass) = (format!("{all} {font} -c:s srt"), format!("{all} -c:s ass"));
    let mp4 = format!("{all} -c:s mov_text");
    let inputs = format!("{PICTURE} -i s.wav -i s.srt");
    for (extension, options) in [("mkv", &*mkv), ("mkv", &ass), ("mp4", &mp4), ("webm", all)] {
        assert_all_kept(&folder, &inputs, &[(extension, options)]);
        let cues = run(&folder, &format!("ffmpeg -i out.{extension} -f srt -"));
        let cues = String::from_utf8(cues).unwrap();
        assert!(cues.contains("--> 00:00:00,5") && cues.contains("yes"), "{extension}: {cues}");
        assert!(cues.contains("00:00:00,3") && !cues.contains("um"), "{extension}: {cues}");
    }
}

#[test]
fn each_format_becomes_each_other_with_all_its_streams() {
    let Some(folder) = short_folder() else { return };
    let kinds =
        |name: &str| probe(&folder, name, "stream=codec_type:stream_disposition=attached_pic");
    let video = format!("{PICTURE} -i s.wav -i s.srt -map 0 -map 1 -map 1 -map 2 -c:s mov_text");
    let sound = "-i s.wav -i cover.png -map 0 -map 1 -c:v copy";
    for (inputs, formats) in [
        (&*video, &["mp4", "mkv", "webm", "mov", "webm", "mkv", "mp4"][..]),
        (sound, &["mp3", "opus", "opus", "m4a", "ogg", "mka", "mp3"]),
    ] {
        let first = format!("first.{}", formats[0]);
        run(&folder, &format!("ffmpeg {inputs} {first}"));
        folder.write("cuts.txt", "0.05 0.09");
        let mut last = first.clone();
        for (step, format) in formats.iter().enumerate().skip(1) {
            let next = format!("{step}.{format}");
            folder.cut(&format!("{last} --cuts cuts.txt -o {next}"));
            assert_eq!(kinds(&first), kinds(&next), "{last} to {next}");
            last = next;
        }
    }
}

#[test]
fn a_stream_that_cannot_be_kept_is_named_and_goes_only_on_request() {
    let Some(folder) = short_folder() else { return };
    let font = "-attach s.srt -metadata:s:t mimetype=font/ttf";
    let streams = "-i s.wav -i s.srt -map 0 -map 1 -map 1 -map 2";
    run(&folder, &format!("ffmpeg {PICTURE} {streams} {font} in.mkv"));
    for (output, streams) in [("b.mp4", "4"), ("b.avi", "3,4"), ("b.wav", "2"), ("b.mp3", "2")] {
        let (arguments, drop) =
            (format!("in.mkv --cuts cuts.txt -o {output}"), format!("--drop-streams {streams}"));
        folder.assert_refused(&arguments, &drop);
        folder.cut(&format!("{arguments} {drop}"));
        assert_shortened(&folder, output);
    }
    folder.assert_refused("in.mkv --cuts cuts.txt -o c.mkv --drop-streams 9", "no stream 9");
    folder.assert_refused("in.mkv --cuts cuts.txt -o c.mkv --drop-streams 1,2", "no audio");
}

#[test]
fn a_speaker_on_another_track_is_heard() {
    let Some(folder) = folder() else { return };
    let words = [("so", 0.5, 2.0), ("um", 2.3, 2.8), ("yes", 3.3, 5.0), ("um", 5.3, 5.8)];
    folder.write("a.ctm", ctm("A", &words));
    folder.write_wav("a.wav", &[voice(&words, 0), voice(&words, 0)]);
    folder.write_wav("b.wav", &[voice(&[("right", 2.4, 2.7)], 1)]);
    let inputs = "-f lavfi -i color=s=16x16:d=10:r=5 -i a.wav -t 4 -i b.wav";
    run(
        &folder,
        &format!("ffmpeg {inputs} -map 0 -map 1 -map 2 -ar:a:1 44100 -c:v ffv1 -c:a flac a.mkv"),
    );
    let arguments = "a.mkv a.ctm --marked --filler um";
    assert!(matches!(folder.listed(arguments)[..], [[start, _]] if start > 5.0));
    assert_eq!(folder.listed(&format!("{arguments} --drop-streams 2")).len(), 2);
}
