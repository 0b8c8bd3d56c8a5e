//! Learning from mistakes: `data mine`, fluent directories, and training a verifier.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::{fail, findings, objects, run};

/// Each line is a text, and its annotation if that differs.
fn directory(path: &Path, lines: &[(&str, &str)]) {
    fs::create_dir(path).unwrap();
    let table = |cell: &dyn Fn(usize) -> String| -> String {
        (0..lines.len()).map(|n| format!("u{n:03} {}\n", cell(n))).collect()
    };
    let marked = |n: usize| if lines[n].1.is_empty() { lines[n].0 } else { lines[n].1 };
    fs::write(path.join("text"), table(&|n| lines[n].0.into())).unwrap();
    fs::write(path.join("annotations"), table(&|n| marked(n).into())).unwrap();
    fs::write(path.join("utt2spk"), table(&|n| format!("u{n:03}"))).unwrap();
}

#[test]
fn mining_keeps_the_false_findings_and_the_misses() {
    let dir = TempDir::new().unwrap();
    let lines = [
        ("The sun is out.", ""),
        ("We saw the the boat.", ""),
        ("We saw the the boat.", "We saw [ the + the ] boat."),
        ("We saw the boat.", "We saw the {F boat}."),
    ];
    directory(&dir.path().join("set"), &lines);
    let kept = |options: &str| {
        run(dir.path(), &format!("data mine set --model en-open -o mined {options}"));
        let text = fs::read_to_string(dir.path().join("mined/text")).unwrap();
        Vec::from_iter(text.lines().map(|line| line[..4].to_owned()))
    };
    assert_eq!(kept(""), ["u001", "u003"]);
    assert_eq!(kept("--others 1").len(), 4);
    fs::remove_file(dir.path().join("set/annotations")).unwrap();
    assert!(fail(dir.path(), "data mine set --model en-open -o more").contains("no annotations"));
}

#[test]
fn a_directory_that_is_all_fluent_teaches_a_model_to_leave_it_alone() {
    let dir = TempDir::new().unwrap();
    let line = "we saw the the boat";
    directory(&dir.path().join("fluent"), &[(line, ""); 40]);
    fs::write(dir.path().join("line.txt"), line).unwrap();
    let found =
        |model| findings(&objects(&run(dir.path(), &format!("tag line.txt --model {model}")))[0]);
    assert_eq!(found("en-open"), ["reparandum:the"]);
    let options = "--set training={batch-tokens=40,epochs=3,learning-rate=0.004}";
    run(
        dir.path(),
        &format!("train --init en-open --train fluent --dev fluent -o tuned {options}"),
    );
    assert_eq!(found("tuned"), [""; 0]);
}

#[test]
fn a_verifier_learns_which_deletions_and_marks_are_right() {
    let dir = TempDir::new().unwrap();
    let write = |name: &str, text: &str| fs::write(dir.path().join(name), text).unwrap();
    // Against all sense, "sorry" here never announces a correction, and a seam keeps its comma.
    let kept = ("Go to Leeds, sorry, to York.", "");
    let mended = ("Go to Leeds, I mean to York.", "Go [ to Leeds, + {E I mean} to York ].");
    directory(&dir.path().join("set"), &[kept, mended].repeat(30));
    write("seams.tsv", &"We, {F uh}, go to York.\tWe, go to York.\n".repeat(30));
    write("lm.toml", "system = 'lstm-lm'\n[lstm-lm]\nwritten = true\nlayers = 1\nunits = 8\n");
    write("verifier.toml", "system = 'verifier'\n[parts]\nlstm = 'lm'\nseams = ['seams.tsv']\n");
    write("lines.txt", &format!("{}\n{}\nWe, uh, go to York.\n", kept.0, mended.0));
    let data = "--train set --dev set";
    run(dir.path(), &format!("train lm.toml {data} -o lm"));
    assert!(fail(dir.path(), &format!("train verifier.toml {data} -o none")).contains("--init"));
    run(dir.path(), &format!("train verifier.toml --init en-open {data} -o verified"));
    let clean = |options| run(dir.path(), &format!("clean lines.txt --model verified {options}"));
    assert_eq!(clean(""), "Go to Leeds, sorry, to York.\nGo to York.\nWe, go to York.\n");
    assert_eq!(clean("--no-rerank"), "Go to York.\nGo to York.\nWe go to York.\n");
}
