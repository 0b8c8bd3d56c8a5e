//! `--listen`. No test here uses the network: those that need the recognisers look for them in
//! the folder that `YODOMI_CACHE` names, and are skipped without it.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `talk.wav`: a synthetic voice that hesitates once, after two seconds of silence.
    fn with_speech() -> Option<Self> {
        let cache = std::env::var_os("YODOMI_CACHE").map(PathBuf::from);
        let has_models =
            cache.is_some_and(|cache| cache.join("whisper-base/model.safetensors").exists());
        let folder = Self::new();
        let spoken = "We took the early ferry, um, because the bridge was closed.";
        let mut flite = Command::new("flite");
        flite.args(["-voice", "rms", "-t", spoken, "-o"]).arg(folder.path("said.wav"));
        if !(has_models && flite.status().is_ok_and(|status| status.success())) {
            eprintln!("skipped: it needs flite, and the recognisers in YODOMI_CACHE");
            return None;
        }
        let said = hound::WavReader::open(folder.path("said.wav")).unwrap();
        let mut talk = hound::WavWriter::create(folder.path("talk.wav"), said.spec()).unwrap();
        let silence = std::iter::repeat_n(0, 2 * said.spec().sample_rate as usize);
        for sample in silence.chain(said.into_samples::<i16>().map(Result::unwrap)) {
            talk.write_sample(sample).unwrap();
        }
        talk.finalize().unwrap();
        Some(folder)
    }

    /// Writes a recording made of `talk.wav`: `frame` turns a sample and its time into each channel's.
    fn remix<const N: usize>(
        &self,
        name: &str,
        times: usize,
        frame: impl Fn(f64, f64) -> [f64; N],
    ) {
        let talk = hound::WavReader::open(self.path("talk.wav")).unwrap();
        let spec = hound::WavSpec { channels: N as u16, ..talk.spec() };
        let samples: Vec<i16> = talk.into_samples().map(Result::unwrap).collect();
        let mut writer = hound::WavWriter::create(self.path(name), spec).unwrap();
        for (index, sample) in samples.repeat(times).into_iter().enumerate() {
            for sample in frame(f64::from(sample), index as f64 / f64::from(spec.sample_rate)) {
                writer.write_sample(sample as i16).unwrap();
            }
        }
        writer.finalize().unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, arguments: &str, transcript: &str) -> Output {
        std::fs::write(self.path("talk.txt"), transcript).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
        command.current_dir(&self.0).env("HF_HUB_OFFLINE", "1").args(arguments.split(' '));
        command.output().unwrap()
    }

    fn output(&self, arguments: &str, transcript: &str) -> String {
        let output = self.run(arguments, transcript);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn refusal(&self, arguments: &str, transcript: &str) -> String {
        let output = self.run(arguments, transcript);
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &[][..]));
        String::from_utf8(output.stderr).unwrap()
    }
}

#[test]
fn without_the_recognisers_the_message_says_what_to_put_where() {
    let message =
        Folder::new().refusal("tag talk.txt --audio a.wav --listen --listen-models here", "hi");
    let path = Path::new("here").join("whisper-base").join("model.safetensors");
    assert!(message.contains("https://huggingface.co/openai/whisper-base/resolve/"), "{message}");
    assert!(message.contains(&format!("as {}", path.display())), "{message}");
}

#[test]
fn an_unwritten_filler_gets_a_time_and_an_empty_range() {
    let Some(folder) = Folder::with_speech() else { return };
    let transcript = "We took the early ferry because the bridge was closed.";
    let line = folder.output("tag talk.txt --audio talk.wav --listen", transcript);
    let line: Value = serde_json::from_str(&line).unwrap();
    let (tokens, found) = (&line["tokens"], line["disfluencies"].as_array().unwrap());
    assert_eq!((found.len(), &found[0]["kind"]), (1, &"filler".into()), "{line}");
    assert_eq!(found[0]["chars"], serde_json::json!([24, 24]));
    let times = [
        &tokens[0]["start"],
        &tokens[4]["end"],
        &found[0]["start"],
        &found[0]["end"],
        &tokens[5]["start"],
    ];
    let times = times.map(|time| time.as_f64().unwrap());
    assert!(
        times.is_sorted() && (2.0..2.3).contains(&times[0]) && times[3] > times[2] + 0.15,
        "{line}"
    );
}

#[test]
fn a_recording_alone_is_transcribed() {
    let Some(folder) = Folder::with_speech() else { return };
    let text = folder.output("clean talk.wav --listen", "").to_lowercase().replace(',', "");
    assert!(
        text.starts_with("we took the early") && text.ends_with("the bridge was closed.\n"),
        "{text}"
    );
    assert!(!text.contains(" um"), "{text}");
    assert!(folder.refusal("clean talk.wav --listen --in-place", "").contains("recording's place"));
}

#[test]
fn a_transcript_of_another_recording_is_refused_and_nothing_is_cut() {
    let Some(folder) = Folder::with_speech() else { return };
    let transcript = "Um, please put the kettle on before our guests arrive.";
    assert!(
        folder
            .refusal("cut talk.wav talk.txt -o cut.wav", transcript)
            .contains("another recording")
    );
    assert!(!folder.path("cut.wav").exists());
}

#[test]
fn speech_under_a_chord_is_transcribed_to_its_end() {
    let Some(folder) = Folder::with_speech() else { return };
    folder.remix("chord.wav", 2, |sample, time| {
        let chord = [220.0, 277.2, 329.6].map(|hertz| (TAU * hertz * time).sin());
        [0.5 * sample + 1_500.0 * chord.iter().sum::<f64>()]
    });
    let text = folder.output("clean chord.wav --listen", "");
    assert_eq!(text.matches("the bridge was closed").count(), 2, "{text}");
}

#[test]
fn a_tune_gets_no_words_and_cut_says_so() {
    let Some(folder) = Folder::with_speech() else { return };
    folder.remix("tune.wav", 1, |_, time| {
        let hertz = 220.0 * ((5.0 * (2.0 * time).floor()) % 12.0 / 12.0).exp2();
        [8_000.0 * (-3.0 * (time % 0.5)).exp() * (TAU * hertz * time).sin()]
    });
    let output = folder.run("cut tune.wav --dry-run", "");
    assert!(String::from_utf8_lossy(&output.stderr).contains("no speech can be made out"));
}

#[test]
fn speech_that_the_transcript_lacks_is_reported_and_is_no_filler() {
    let Some(folder) = Folder::with_speech() else { return };
    let output = folder.run("cut talk.wav talk.txt --dry-run", "We took the early ferry uh");
    let [list, log] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(log.contains("no words for the speech") && list.contains("0 cuts"), "{log}{list}");
}

#[test]
fn channels_in_opposite_phase_are_heard() {
    let Some(folder) = Folder::with_speech() else { return };
    folder.remix("opposite.wav", 1, |sample, _| [sample, -sample]);
    let transcript = "We took the early ferry, um, because the bridge was closed.";
    let list = folder.output("cut opposite.wav talk.txt --dry-run", transcript);
    assert!(list.contains("\tfiller: um\n# 1 cut"), "{list}");
}

#[test]
fn a_short_transcript_may_be_misheard() {
    let Some(folder) = Folder::with_speech() else { return };
    // No word is spelled as either recogniser would spell it.
    let transcript = "Wee tuck thee erly fairy bicos thee brij woz clozd.";
    assert!(
        folder
            .output("tag talk.txt --audio talk.wav --listen --lang en", transcript)
            .contains("start")
    );
}

#[test]
fn a_directory_s_recording_that_fails_is_named_and_the_others_are_timed() {
    let Some(folder) = Folder::with_speech() else { return };
    std::fs::create_dir(folder.path("data")).unwrap();
    let text = "a please put the kettle on\nb good morning\n\
        c we took the early ferry because the bridge was closed\n";
    let tables = [
        ("wav.scp", "a talk.wav\nb gone.wav\nc talk.wav\n"),
        ("text", text),
        ("utt2spk", "a a\nb b\nc c\n"),
    ];
    for (name, table) in tables {
        std::fs::write(folder.path("data").join(name), table).unwrap();
    }
    let output = folder.run("tag data --listen -o found.jsonl", "");
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(log.contains("recording a: the transcript") && log.contains("recording b:"), "{log}");
    let found = std::fs::read_to_string(folder.path("found.jsonl")).unwrap();
    let is_timed =
        |line| serde_json::from_str::<Value>(line).unwrap()["tokens"][0]["start"].is_f64();
    assert_eq!(found.lines().map(is_timed).collect::<Vec<_>>(), [false, false, true]);
}
