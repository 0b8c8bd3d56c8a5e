//! What the built-in Japanese model must get right.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// The lines that a command writes for some lines of input.
fn run(arguments: &[&str], lines: &[&str]) -> Vec<String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
    command.args(arguments).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(lines.join("\n").as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

#[track_caller]
fn assert_cleaned(arguments: &[&str], cases: &[(&str, &str)]) {
    let (lines, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    assert_eq!(run(arguments, &lines), expected);
}

fn shared() -> Option<PathBuf> {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let path = std::env::var_os("YODOMI_SHARED").map_or_else(default, PathBuf::from);
    if !path.is_dir() {
        eprintln!("skipped: YODOMI_SHARED names no directory");
    }
    path.is_dir().then_some(path)
}

#[test]
fn fillers_go_however_they_are_written() {
    assert_cleaned(
        &["clean"],
        &[
            ("えーっと、駅はあのー右側です。", "駅は右側です。"),
            ("え〜〜〜と、会議は三時からです。", "会議は三時からです。"),
            ("あのーーーーーーーー資料を送ります。", "資料を送ります。"),
            ("ええと、そのぉ、少し遅れます。", "少し遅れます。"),
            ("ｴｰﾄ､ｶﾞｲﾄﾞを見ます｡", "ｶﾞｲﾄﾞを見ます｡"),
            ("えー、iPhoneをえっと３５台買いました。", "iPhoneを３５台買いました。"),
            ("うーん、か\u{3099}んは\u{3099}ります。", "か\u{3099}んは\u{3099}ります。"),
        ],
    );
}

#[test]
fn a_fragment_is_known_by_the_reading_of_the_next_word() {
    let cases = [
        ("来週はとしょ図書館に行きます。", "来週は図書館に行きます。"),
        ("それで、びょ、病院で薬をもらいました。", "それで、病院で薬をもらいました。"),
        ("新しいパソ、パソコンが届きました。", "新しいパソコンが届きました。"),
        ("毎朝しん新聞を読みます。", "毎朝新聞を読みます。"),
    ];
    assert_cleaned(&["clean"], &cases);
    assert_cleaned(&["clean", "--no-rerank"], &cases);
}

#[test]
fn answers_demonstratives_doubles_and_echoing_particles_stay() {
    let lines = [
        "うん、行くよ。",
        "ええ、知っています。",
        "いいえ、違います。",
        "あの建物がその会社の本社です。",
        "そろそろ時間ですが、まだまだ話し足りません。",
        "今年の成績はまあまあでした。",
        "国々の代表がわざわざ来ました。",
        "父と東京に荷物を送りました。",
        "彼が学校の農園で花を育てています。",
        "ああいう色が好きです。",
    ];
    assert_eq!(run(&["clean"], &lines), lines);
}

#[test]
fn a_backchannel_is_a_kind_of_its_own_that_goes_on_request() {
    let line = "へー、面白そうですね";
    let tagged: Value = serde_json::from_str(&run(&["tag"], &[line])[0]).unwrap();
    assert_eq!(tagged["disfluencies"][0]["kind"], "backchannel");
    assert_cleaned(&["clean"], &[(line, line)]);
    assert_cleaned(&["clean", "--remove", "backchannel"], &[(line, "面白そうですね")]);
}

#[test]
fn each_line_gets_the_model_of_its_language() {
    let chinese = "嗯，那个，我是学生。";
    let cases = [
        ("えー、始めます。", "始めます。"),
        ("Um, let us start.", "Let us start."),
        (chinese, chinese),
    ];
    assert_cleaned(&["clean"], &cases);
}

#[test]
fn a_long_line_is_cleaned_across_the_seams_of_its_windows() {
    let (line, expected) = ("えーと、来月の予定をあのー確認します。", "来月の予定を確認します。");
    assert_cleaned(&["clean"], &[(&line.repeat(40), &expected.repeat(40))]);
}

#[test]
fn the_cases_that_other_removers_get_wrong() {
    let table = include_str!("cases/clean.tsv");
    let rows = table.lines().filter_map(|row| row.strip_prefix("japanese\t")?.split_once('\t'));
    let cases: Vec<_> = rows.collect();
    assert!(!cases.is_empty());
    assert_cleaned(&["clean"], &cases);
}

#[test]
fn real_speech_is_heard_and_its_fluent_words_stay() {
    let Some(shared) = shared() else { return };
    let clip = shared.join("formats/compressed/common_voice_ja_24511055.mp3");
    let text = std::fs::read_to_string(clip.with_extension("lab")).unwrap();
    let tagged = run(&["tag", "--audio", clip.to_str().unwrap()], &[text.trim()]);
    let tagged: Value = serde_json::from_str(&tagged[0]).unwrap();
    assert_eq!(tagged["disfluencies"], serde_json::json!([]));
    let starts = tagged["tokens"].as_array().unwrap().iter().map(|token| token["start"].as_f64());
    assert!(starts.collect::<Option<Vec<_>>>().unwrap().is_sorted());
}
