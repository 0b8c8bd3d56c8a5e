//! A recipe from the corpus to its tables, and running it again.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::prepare::{CONVERSATION, switchboard};
use crate::{Scratch, stereo_sphere};

const CONFIG: &str =
    "system = 'tagger'\n[training]\nepochs = 1\n[tagger]\nunits = 8\n[tagger.speech]\nunits = 8\n";

/// It takes its arguments as Kaldi's `run.pl` does, and loses job 2 while there is a file `broken`.
const QUEUE: &str = r#"#!/usr/bin/env bash
range=${3#JOB=} log=$4 && shift 4
for job in $(seq "${range%:*}" "${range#*:}"); do
  [[ $job == 2 && -e broken ]] || env -i PATH="$PATH" "${@/JOB/$job}" >"${log/JOB/$job}" 2>&1
done
"#;

fn corpus() -> Scratch {
    let scratch = switchboard();
    for number in ["2001", "4001"] {
        scratch.write(&format!("swda/sw00utt/sw_0001_{number}.utt.csv"), CONVERSATION);
        scratch.write(&format!("ldc/swb1_d1/data/sw0{number}.sph"), stereo_sphere(3));
        for side in ["A", "B"] {
            let times = scratch.read(&format!("ms/4/sw4599{side}-ms98-a-penn.text"));
            scratch.write(&format!("ms/2/sw{number}{side}-ms98-a-penn.text"), times);
        }
    }
    scratch.write("tiny.toml", CONFIG);
    scratch
}

/// Runs the recipe, and returns the lines that announce its jobs or their failure.
fn run(scratch: &Scratch, options: &str, succeeds: bool) -> Vec<String> {
    let programs = Path::new(env!("CARGO_BIN_EXE_yodomi")).parent().unwrap();
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/swbd/run.sh"))
        .args("--swda swda --times ms --audio ldc --config tiny.toml --nj 2".split(' '))
        .args(options.split(' '))
        .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
        .current_dir(&scratch.0)
        .output()
        .unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.success(), succeeds, "{log}");
    let is_of_jobs = |line: &&str| line.contains(" jobs, with logs") || line.contains(" failed;");
    log.lines().filter(is_of_jobs).map(String::from).collect()
}

#[test]
fn a_rerun_does_only_what_a_changed_setting_outdates() {
    let scratch = corpus();
    run(&scratch, "--stop-stage 4", true);
    let tables = scratch.read("exp/tables/test.txt");
    assert_eq!(tables.matches("median time error").count(), 9, "{tables}");

    scratch.write("tiny.toml", format!("# A comment changes nothing.\n{CONFIG}"));
    assert_eq!(run(&scratch, "--stop-stage 4", true), [""; 0]);
    assert_eq!(scratch.read("exp/tables/test.txt"), tables);

    // The lexical model has no speech settings.
    scratch.write("tiny.toml", format!("{CONFIG}stack = 5\n"));
    let jobs = run(&scratch, "--stop-stage 3", true);
    assert_eq!(jobs.len(), 5, "{jobs:?}");
    assert!(jobs.iter().all(|job| job.starts_with("train ") && !job.contains("lexical")));
}

#[test]
fn a_kaldi_script_runs_the_jobs_and_a_lost_one_is_named() {
    let scratch = corpus();
    scratch.write("queue", QUEUE);
    std::fs::set_permissions(scratch.0.path().join("queue"), PermissionsExt::from_mode(0o755))
        .unwrap();
    scratch.write("broken", "");
    let options = "--cmd ./queue --stop-stage 2";
    let failure = "job 2 of 2 failed; its log is data/swbd/dev/log/features/2.log";
    assert!(run(&scratch, options, false).iter().any(|line| line.ends_with(failure)));
    assert!(!scratch.0.path().join("data/swbd/dev/feats.scp").exists());

    std::fs::remove_file(scratch.0.path().join("broken")).unwrap();
    let jobs = run(&scratch, options, true);
    assert!(jobs.len() == 3 && jobs.iter().all(|job| job.contains(": 1 of 2 jobs")), "{jobs:?}");
    let merged = scratch.read("data/swbd/dev/feats.scp");
    scratch.succeed("features data/swbd/dev --sample-rate 8000 --compress");
    assert_eq!(scratch.read("data/swbd/dev/feats.scp"), merged);
}
