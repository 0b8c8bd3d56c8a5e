//! Inputs are never overwritten, and a failure leaves no output.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

use crate::Folder;

fn folder() -> Folder {
    let folder = Folder::saying(&[("so", 1.0, 2.0), ("um", 2.3, 2.8)]);
    folder.write("cuts.txt", "1 2");
    folder
}

#[test]
fn no_name_of_an_input_is_overwritten() {
    let folder = folder();
    let original = fs::read(folder.path("a.wav")).unwrap();
    fs::hard_link(folder.path("a.wav"), folder.path("hard.wav")).unwrap();
    let mut outputs =
        vec!["-o ./a.wav", "-o hard.wav", "-o cuts.txt", "-o a.ctm", "--write-cuts a.wav"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("a.wav", folder.path("soft.mp3")).unwrap();
        std::os::unix::fs::symlink(".", folder.path("here")).unwrap();
        outputs.extend(["-o soft.mp3", "-o here/a.wav"]);
    }
    for output in outputs {
        folder.assert_refused(
            &format!("a.wav a.ctm --marked --cuts cuts.txt {output}"),
            "never overwritten",
        );
    }
    assert!(fs::read(folder.path("a.wav")).unwrap() == original);
}

#[test]
fn standard_input_is_not_overwritten() {
    let folder = folder();
    let original = fs::read(folder.path("a.wav")).unwrap();
    let mut command = folder.command("- --cuts cuts.txt -o a.wav");
    let message = folder.refusal(command.stdin(File::open(folder.path("a.wav")).unwrap()));
    assert!(message.contains("never overwritten"), "{message}");

    let mut piped = command.stdin(Stdio::piped()).spawn().unwrap();
    piped.stdin.take().unwrap().write_all(&original).unwrap();
    assert_eq!(piped.wait().unwrap().code(), Some(1));
    assert!(fs::read(folder.path("a.wav")).unwrap() == original);

    let mut clean = folder.program("clean - -o cuts.txt");
    let message = folder.refusal(clean.stdin(File::open(folder.path("cuts.txt")).unwrap()));
    assert!(message.contains("is an input"), "{message}");
}

#[test]
fn no_command_puts_text_in_a_recording_s_place() {
    let folder = folder();
    folder.write("said.txt", "so um");
    folder.cut("a.wav --cuts cuts.txt -o talk.flac");
    fs::copy(folder.path("a.wav"), folder.path("unnamed")).unwrap();
    folder.write("headerless.ulaw", [0xff, 0x7e, 0xfe]);
    for name in ["talk.flac", "unnamed", "headerless.ulaw"] {
        let original = fs::read(folder.path(name)).unwrap();
        for command in [
            "clean said.txt --marked -o",
            "stats a.ctm --labels file -o",
            "score a.ctm a.ctm -o",
            "cut a.wav --cuts cuts.txt --write-cuts",
            "cut a.wav a.ctm --marked --write-transcript",
        ] {
            folder.refusal(&mut folder.program(&format!("{command} {name}")));
            assert!(fs::read(folder.path(name)).unwrap() == original, "{command} {name}");
        }
    }
    // A text is no recording for how it begins.
    folder.write("b.txt", "ID3 tags");
    assert!(folder.program("clean said.txt --marked -o b.txt").status().unwrap().success());
}

#[test]
fn a_refusal_names_its_cause_and_writes_nothing() {
    let folder = folder();
    folder.write("late.ctm", "a A 1 1 so\na A 60 1 um\n");
    folder.write("plain.txt", "so um");
    let cases = [
        ("a.wav late.ctm --marked -o b.wav", "belongs to another recording"),
        ("a.wav plain.txt --marked -o b.wav", "no times"),
        ("a.wav a.ctm --marked -o b.wav --write-transcript b.stm", "name it as the transcript is"),
        ("a.wav a.ctm --marked -o b.wav --write-cuts ./b.wav", "two outputs"),
        ("a.wav --cuts cuts.txt -o nowhere/b.wav", "folder does not exist"),
        ("a.wav --cuts cuts.txt -o b", "needs an extension"),
        ("a.ctm --cuts cuts.txt -o b.wav", "a.ctm"),
    ];
    cases.iter().for_each(|(arguments, cause)| folder.assert_refused(arguments, cause));
}

#[test]
fn without_ffmpeg_only_wav_and_flac_are_written() {
    let folder = folder();
    let command = |output: &str| {
        let mut command = folder.command(&format!("a.wav --cuts cuts.txt -o {output}"));
        command.env("PATH", folder.path("nothing"));
        command
    };
    assert!(folder.refusal(&mut command("b.mp3")).contains("needs ffmpeg"));
    assert!(command("b.flac").output().unwrap().status.success());
}

#[test]
fn damage_halfway_leaves_the_earlier_output_alone() {
    let folder = folder();
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 8_000,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut writer = hound::WavWriter::create(folder.path("float.wav"), spec).unwrap();
    (0..80_000).for_each(|index| {
        writer.write_sample(if index == 50_000 { f32::NAN } else { 0.1 }).unwrap()
    });
    writer.finalize().unwrap();
    folder.write("b.wav", "earlier");
    folder.assert_refused("float.wav --cuts cuts.txt -o b.wav", "not a number");
    assert_eq!(folder.text("b.wav"), "earlier");
    folder.assert_refused("float.wav --cuts cuts.txt -o b.flac", "FLAC cannot hold floating-point");
}
