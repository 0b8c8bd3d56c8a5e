//! `--listen`. No test here uses the network: those that need the recognisers look for them in
//! the folder that `YODOMI_CACHE` names, and are skipped without it.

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
