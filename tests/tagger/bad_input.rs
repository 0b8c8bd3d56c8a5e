//! Bad input gets a right result or one clear message, and no output file.

use std::fs;

use tempfile::TempDir;

use crate::{fail, objects, run, write_wav};

#[test]
fn faults_are_named_and_leave_no_output() {
    let folder = TempDir::new().unwrap();
    let dir = folder.path();
    write_wav(
        &dir.join("hum.wav"),
        &(0..8000).map(|n| (n as f32 * n as f32 * 1e-5).sin()).collect::<Vec<_>>(),
    );
    write_wav(&dir.join("silent.wav"), &[0.0; 8000]);
    let model =
        fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/data/en/model.safetensors")).unwrap();
    for (name, content) in [
        ("short.txt", &b"um hello"[..]),
        ("long.txt", "so many words ".repeat(50).as_bytes()),
        ("late.ctm", b"hum A 0.1 0.2 um\nhum A 7.0 0.3 hello\n"),
        ("text.wav", b"not audio"),
        ("cut.safetensors", &model[..model.len() / 2]),
    ] {
        fs::write(dir.join(name), content).unwrap();
    }
    for (arguments, expected) in [
        ("absent.txt", ["absent.txt", "absent.txt"]),
        ("short.txt --audio absent.wav", ["absent.wav", "absent.wav"]),
        ("short.txt --audio text.wav", ["text.wav", "format"]),
        ("short.txt --audio silent.wav", ["silent.wav", "is silent"]),
        ("long.txt --audio hum.wav", ["long.txt", "cannot be spoken in 1.0 s"]),
        ("late.ctm --audio hum.wav", ["late.ctm", "it ends at 7.30 s"]),
        ("short.txt --model cut.safetensors", ["cut.safetensors", "cut off"]),
        ("short.txt --model short.txt", ["short.txt", "not a model"]),
    ] {
        let message = fail(dir, &format!("tag {arguments} -o out.jsonl"));
        assert!(expected.iter().all(|part| message.contains(part)), "{arguments}: {message}");
        assert!(!dir.join("out.jsonl").exists(), "{arguments}");
    }
}

#[test]
fn no_output_replaces_an_input_or_misnames_its_format() {
    let folder = TempDir::new().unwrap();
    let dir = folder.path();
    crate::tones::write(&dir.join("set"), 1, 1);
    fs::write(dir.join("a.srt"), "1\n00:00:01,000 --> 00:00:02,000\nUm, hello.\n").unwrap();
    assert!(fail(dir, "tag set -o set/annotations").contains("is an input"));
    assert!(fail(dir, "features set -o set/wav.ark").contains("is an input"));
    assert!(fail(dir, "clean a.srt -o a.vtt").contains("keeps a file's format"));
}

#[test]
fn markdown_code_is_left_alone() {
    let folder = TempDir::new().unwrap();
    let code = "```sh\nint er = 0; tar xf- a a\n```\n";
    fs::write(folder.path().join("a.md"), format!("{code}Um, done.\n")).unwrap();
    assert_eq!(run(folder.path(), "clean a.md"), format!("{code}Done.\n"));
}

#[test]
fn an_empty_transcript_or_line_is_no_fault() {
    let folder = TempDir::new().unwrap();
    let dir = folder.path();
    write_wav(&dir.join("silent.wav"), &[0.0; 8000]);
    fs::write(dir.join("empty.txt"), "").unwrap();
    fs::write(dir.join("blank.txt"), "\n...\n").unwrap();
    assert_eq!(run(dir, "tag empty.txt --audio silent.wav"), "");
    assert_eq!(objects(&run(dir, "tag blank.txt --audio silent.wav")).len(), 2);
}
