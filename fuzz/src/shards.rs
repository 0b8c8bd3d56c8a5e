//! The files that `merge` adds up. An input is a command's name, a line feed and the data; the
//! header and its checksum are supplied.

use std::ffi::OsString;

use yodomi_model::hash::checksum;

use crate::Outcome;
use crate::scratch::Scratch;

const COMMANDS: [&str; 2] = ["stats", "score"];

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
    let seed = |(command, inputs): (&str, &str)| {
        yodomi(&scratch, &format!("{command} {inputs} --shard 1/1 -o ./a.shard")).unwrap();
        let file = std::fs::read(scratch.path("a.shard")).unwrap();
        let body = &file[file.iter().position(|&byte| byte == b'\n').unwrap()..];
        [command.as_bytes(), body].concat()
    };
    let [stats, score] = COMMANDS;
    let runs = [
        (stats, "./a.jsonl"),
        (score, "./a.jsonl ./a.jsonl ./a.jsonl"),
        (score, "./a.jsonl ./a.jsonl --align"),
    ];
    runs.map(seed).into()
}

pub fn merge(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    let with_header = |command: &str| {
        let body = input.strip_prefix(command.as_bytes())?.strip_prefix(b"\n")?;
        let (version, sum) = (env!("CARGO_PKG_VERSION"), checksum(body));
        Some(
            [format!("yodomi-shard {version} {command} 0 1/1 {sum:x}\n").as_bytes(), body].concat(),
        )
    };
    scratch.write("a.shard", COMMANDS.into_iter().find_map(with_header).unwrap_or(input.into()));
    yodomi(&scratch, "merge ./a.shard -o ./table")
}
