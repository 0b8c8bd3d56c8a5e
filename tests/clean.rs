//! `clean` and `stats`: where their output goes, and what it says.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// The exit status, standard output and standard error.
fn run(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, error)
}

fn clean(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    run(folder, &format!("clean --marked --filler um {arguments}"))
}

fn text(folder: &TempDir, name: impl AsRef<Path>) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn a_bad_input_is_named_and_skipped() {
    let folder = folder(&[("a.txt", "Um, one\n"), ("b.ctm", "r A\n"), ("c.txt", "two um\n")]);
    let (status, out, error) = clean(&folder, "a.txt b.ctm c.txt");
    assert_eq!((status, out.as_str()), (1, "One\ntwo\n"));
    assert!(error.contains("b.ctm: line 1") && error.contains("1 of 3 inputs failed"), "{error}");

    assert_eq!(clean(&folder, "a.txt b.ctm c.txt -o out").0, 1);
    assert_eq!(text(&folder, "out/c.txt"), "two\n");
    assert_eq!(folder.path().join("out").read_dir().unwrap().count(), 2);
}

#[test]
fn only_in_place_overwrites_an_input() {
    let folder = folder(&[("a.txt", "um one"), ("sub/a.txt", "um two")]);
    for arguments in ["a.txt -o ./a.txt", "a.txt -o .", "a.txt sub/a.txt -o out"] {
        assert_eq!(clean(&folder, arguments).0, 1, "{arguments}");
    }
    assert_eq!(text(&folder, "a.txt"), "um one");
    assert_eq!(clean(&folder, "a.txt sub/a.txt --in-place").0, 0);
    assert_eq!([text(&folder, "a.txt"), text(&folder, "sub/a.txt")], ["one", "two"]);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder(&[("a.txt", "um one")]);
    let [file, link] = ["a.txt", "link.txt"].map(|name| folder.path().join(name));
    symlink(&file, &link).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    assert_eq!(clean(&folder, "a.txt -o link.txt").0, 1);
    assert_eq!(clean(&folder, "link.txt --in-place").0, 0);
    assert_eq!((text(&folder, "a.txt").as_str(), link.is_symlink()), ("one", true));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_result_can_be_a_diff_or_another_format() {
    let folder = folder(&[("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nAna: Um, go on\n")]);
    assert_eq!(clean(&folder, "a.srt --diff").1, "a.srt:1: [-Um, g-]{+G+}o on\n");
    assert_eq!(clean(&folder, "a.srt --to text").1, "Ana: Go on\n");
    assert_eq!(clean(&folder, "a.srt --threshold 2").0, 2);
}

#[test]
fn stats_give_denominators_and_say_whose_labels_they_count() {
    let folder = folder(&[("a.cha", "@Begin\n*=A:\t&-um go [/] go on .\n*B:\tyes .\n@End\n")]);
    let (status, out, _) = run(&folder, "stats a.cha --to csv");
    let rows: Vec<_> =
        out.lines().map(|row| row.split(',').take(14).collect::<Vec<_>>().join(",")).collect();
    assert_eq!(status, 0);
    assert_eq!(
        rows[1..],
        [
            "a.cha,'=A,person,en,1,,4,words,1,25.000,0,0.000,1,25.000",
            "a.cha,B,person,en,1,,1,words,0,0.000,0,0.000,0,0.000",
            "a.cha,(all),person,en,2,,5,words,1,20.000,0,0.000,1,20.000",
        ]
    );
}

#[test]
fn an_outputs_name_decides_whether_it_is_compressed() {
    let folder = folder(&[("a.txt", "so um yes\n")]);
    for arguments in
        ["a.txt -o b.txt.gz", "b.txt.gz -o c.txt.gz", "c.txt.gz --in-place", "c.txt.gz -o d.txt"]
    {
        assert_eq!(clean(&folder, arguments).0, 0, "{arguments}");
    }
    assert_eq!(fs::read(folder.path().join("c.txt.gz")).unwrap()[..2], [0x1f, 0x8b]);
    assert_eq!(fs::read_to_string(folder.path().join("d.txt")).unwrap(), "so yes\n");
}
