//! The files that `merge` adds up. An input is a command's name, a line feed and the data; the
//! header and its checksum are supplied. The archive of `features` follows as a second section.

use std::ffi::OsString;

use yodomi_model::hash::checksum;

use crate::Outcome;
use crate::scratch::{SEPARATOR, Scratch, fixture, sections};

const COMMANDS: [&str; 3] = ["stats", "score", "features"];

/// Runs the program. An argument that begins with `./` names a file in `scratch`.
fn yodomi(scratch: &Scratch, arguments: &str) -> Outcome {
    let argument = |text: &str| match text.strip_prefix("./") {
        Some(name) => scratch.path(name).into(),
        None => OsString::from(text),
    };
    match yodomi_cli::run(format!("yodomi {arguments} --threads 1").split(' ').map(argument)) {
        0 => Ok(()),
        status => Err(format!("exit status {status}").into()),
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let scratch = Scratch::new();
    let mark = r#"{"kind": "reparandum", "chars": [0, 2]}"#;
    let line = format!(r#"{{"speaker": "A", "text": "we we go", "disfluencies": [{mark}]}}"#);
    scratch.write("a.jsonl", line);
    scratch.write("a.flac", fixture("audio/tests/data/chirp.flac"));
    scratch.write("wav.scp", "a a.flac\n");
    scratch.write("segments", "b a 0 0.03\nc a 0.03 0.06\n");
    let read = |name| std::fs::read(scratch.path(name)).unwrap();
    let seed = |(command, arguments): (&str, &str)| {
        yodomi(&scratch, &format!("{command} {arguments} --shard 1/1")).unwrap();
        let file = read("feats.1-of-1.shard");
        let body = &file[file.iter().position(|&byte| byte == b'\n').unwrap()..];
        [command.as_bytes(), body].concat()
    };
    let [stats, score, features] = COMMANDS;
    let tables = [
        (stats, "./a.jsonl"),
        (score, "./a.jsonl ./a.jsonl ./a.jsonl"),
        (score, "./a.jsonl ./a.jsonl --align"),
    ];
    let table = |(command, inputs)| seed((command, &format!("{inputs} -o ./feats.1-of-1.shard")));
    let features = [seed((features, "./ --kind pitch")), read("feats.1-of-1.ark")].join(SEPARATOR);
    tables.map(table).into_iter().chain([features]).collect()
}

pub fn merge(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    let mut sections = sections(input);
    let shard = sections.next().unwrap_or_default();
    let with_header = |command: &str| {
        let body = shard.strip_prefix(command.as_bytes())?.strip_prefix(b"\n")?;
        let (version, sum) = (env!("CARGO_PKG_VERSION"), checksum(body));
        Some(
            [format!("yodomi-shard {version} {command} 0 1/1 {sum:x}\n").as_bytes(), body].concat(),
        )
    };
    scratch.write("a.shard", COMMANDS.into_iter().find_map(with_header).unwrap_or(shard.into()));
    scratch.write("a.ark", sections.next().unwrap_or_default());
    let output = if shard.starts_with(b"features") { "" } else { " -o ./table" };
    yodomi(&scratch, &format!("merge ./a.shard{output}"))
}
