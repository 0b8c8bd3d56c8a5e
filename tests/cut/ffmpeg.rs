//! The formats that go through ffmpeg. Without it these report themselves skipped.

use std::process::Command;

use crate::{Folder, RATE, frame};

/// A folder with a tone from 1 to 2 s and another from 5 to 6 s, if ffmpeg is installed.
pub fn folder() -> Option<Folder> {
    if Command::new("ffmpeg").arg("-version").output().is_err() {
        eprintln!("skipped: ffmpeg is not installed");
        return None;
    }
    let folder = Folder::saying(&[("one", 1.0, 2.0), ("two", 5.0, 6.0)]);
    folder.write("cuts.txt", "0.5 2.5");
    Some(folder)
}

/// Runs ffmpeg or ffprobe, and returns its standard output.
pub fn run(folder: &Folder, command: &str) -> Vec<u8> {
    let (program, arguments) = command.split_once(' ').unwrap();
    let mut command = Command::new(program);
    let output = command
        .current_dir(&folder.0)
        .args(["-v", "error"])
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// An audio track as ffmpeg hears it, from the start of the file.
pub fn heard(folder: &Folder, name: &str, track: usize) -> Vec<i16> {
    let bytes =
        run(folder, &format!("ffmpeg -i file:{name} -map 0:a:{track} -ar {RATE} -f s16le -"));
    bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect()
}

fn assert_onset(samples: &[i16], seconds: f64, name: &str) {
    let onset = samples.iter().position(|sample| sample.abs() > 4_500).unwrap();
    assert!(onset.abs_diff(frame(seconds)) < frame(0.003), "{name}: the tone begins at {onset}");
}

#[test]
fn no_encoder_delay_shifts_a_cut() {
    let Some(folder) = folder() else { return };
    folder.write("cuts.txt", "0.5 2.015");
    for kind in ["mp3", "m4a", "wv"] {
        run(&folder, &format!("ffmpeg -i a.wav -ar 32000 a.{kind}"));
        folder.cut(&format!("a.{kind} --cuts cuts.txt -o b.{kind}"));
        assert_onset(&heard(&folder, &format!("b.{kind}"), 0), 3.485, kind);
    }
}

#[test]
fn tags_cover_art_and_chapters_stay() {
    let Some(folder) = folder() else { return };
    folder.write(
        "tags",
        ";FFMETADATA1\ntitle=Café\n[CHAPTER]\nTIMEBASE=1/1\nSTART=5\nEND=9\ntitle=a\\=b\n",
    );
    let cover = "-f lavfi -i color=s=16x16:d=0.04 -map 0 -map 2 -c:v png";
    run(&folder, &format!("ffmpeg -i a.wav -i tags {cover} -map_metadata 1 a.mp3"));
    for (name, expected) in
        [("b.mp3", &["3.000000,7.000000,a=b", "png", "Café"][..]), ("b.flac", &["png", "Café"])]
    {
        folder.cut(&format!("a.mp3 --cuts cuts.txt -o {name}"));
        let entries =
            "format_tags=title:stream=codec_name:chapter=start_time,end_time:chapter_tags";
        let found = String::from_utf8(run(
            &folder,
            &format!("ffprobe -of csv -show_entries {entries} {name}"),
        ))
        .unwrap();
        assert!(expected.iter().all(|part| found.contains(part)), "{name}: {found}");
    }
}

#[cfg(unix)]
#[test]
fn names_are_taken_literally_and_a_failure_leaves_nothing() {
    let Some(folder) = folder() else { return };
    run(&folder, "ffmpeg -i a.wav file:-it's:\"a\"%d.mp3");
    folder.cut("--cuts cuts.txt --output=-pipe:1'%d.mp3 -- -it's:\"a\"%d.mp3");
    assert_onset(&heard(&folder, "-pipe:1'%d.mp3", 0), 3.0, "odd names");
    folder.assert_refused("a.wav --cuts cuts.txt -o b.unheard", "b.unheard: ffmpeg failed");
}

#[test]
fn the_picture_stays_with_the_sound_through_hundreds_of_cuts() {
    let Some(folder) = folder() else { return };
    // Both tell the original's time: a frame by its two pixels, and a sample by its value.
    let frames = (0..1_800_u16).flat_map(u16::to_le_bytes);
    folder.write("picture", frames.collect::<Vec<_>>());
    folder.write_wav("clock.wav", &[(0..60 * RATE as i32).map(|index| index / 16).collect()]);
    let picture = "-f rawvideo -pix_fmt gray -s 2x1 -r 30000/1001 -i picture";
    run(&folder, &format!("ffmpeg {picture} -i clock.wav -c:v ffv1 -c:a pcm_s16le a.mkv"));
    let cut = |index: u32| {
        format!("{} {}\n", 0.1 + 0.19 * f64::from(index), 0.147 + 0.19 * f64::from(index))
    };
    folder.write("cuts.txt", (0..300).map(cut).collect::<String>());
    folder.cut("a.mkv --cuts cuts.txt --crossfade 0 -o b.mkv");

    let (sound, frame_time) = (heard(&folder, "b.mkv", 0), 1001.0 / 30_000.0);
    let shown = run(&folder, "ffmpeg -i b.mkv -f rawvideo -pix_fmt gray -");
    let (shown, mut near_joins) = (shown.as_chunks::<2>().0, 0);
    assert!((shown.len() as f64 * frame_time - (60.0 - 300.0 * 0.047)).abs() < 0.1);
    for (index, &pixels) in shown.iter().enumerate().take(shown.len() - 3) {
        let heard = f64::from(sound[frame((index as f64 + 0.5) * frame_time)]) * 16.0 / RATE as f64;
        let error = ((f64::from(u16::from_le_bytes(pixels)) + 0.5) * frame_time - heard).abs();
        near_joins += usize::from(error > frame_time / 2.0 + 0.002);
        assert!(error < 0.047 + frame_time, "frame {index} is off by {error} s");
    }
    assert!(near_joins < 150, "{near_joins}");
}

#[test]
fn every_track_of_a_video_is_cut_on_the_picture_s_clock() {
    let Some(folder) = folder() else { return };
    let inputs = "-f lavfi -i color=s=16x16:d=11:r=10 -itsoffset 0.5 -i a.wav -i a.wav";
    run(&folder, &format!("ffmpeg {inputs} -map 0 -map 1 -map 2 -c:v ffv1 -c:a flac a.mkv"));
    folder.write("cuts.txt", "0.6 2.6");
    folder.cut("a.mkv --cuts cuts.txt --mute -o b.mkv");
    assert_onset(&heard(&folder, "b.mkv", 0), 5.5, "late track");
    folder.cut("a.mkv --cuts cuts.txt -o b.mkv");
    assert_onset(&heard(&folder, "b.mkv", 0), 3.5, "late track");
    assert_onset(&heard(&folder, "b.mkv", 1), 3.0, "second track");
}

#[cfg(unix)]
#[test]
fn a_bad_temporary_folder_is_named() {
    let Some(folder) = folder() else { return };
    run(&folder, "ffmpeg -f lavfi -i color=s=16x16:d=10:r=5 -i a.wav -c:v ffv1 -c:a flac a.mkv");
    for input in ["a.mkv", "-"] {
        let mut command = folder.command(&format!("{input} --cuts cuts.txt -o b.wav"));
        let message = folder.refusal(command.env("TMPDIR", folder.path("nowhere")));
        assert!(message.contains("nowhere, which TMPDIR can change"), "{message}");
    }
}

#[test]
fn runs_with_one_output_leave_each_other_alone() {
    let Some(folder) = folder() else { return };
    // At 20 times real time, each is still at work when the next begins.
    let mut command = folder.command("a.wav --cuts cuts.txt -o b.mp3");
    command.args(["--ffmpeg-options", "-af arealtime=speed=20"]);
    let (before, mut runs) = (folder.file_count(), Vec::new());
    for _ in 0..3 {
        runs.push(command.spawn().unwrap());
        std::thread::sleep(std::time::Duration::from_millis(150));
    }
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    assert_eq!(folder.file_count(), before + 1);
    assert_onset(&heard(&folder, "b.mp3", 0), 3.0, "three runs");
}
