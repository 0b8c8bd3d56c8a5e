//! Interrupting one command again and again, and checking what it leaves.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use tempfile::TempDir;

const USUAL_ROUNDS: u64 = 3;
/// The unit of `ulimit -f`.
const BLOCK: usize = 512;
/// It holds the state of an unfinished run, so it may be anything that resumes.
const CHECKPOINT: &str = "exp/checkpoint.safetensors";

/// Files by their paths.
type Files = BTreeMap<String, Vec<u8>>;
/// A file that says that an output is finished, and the beginnings of that output's paths.
type Marker<'a> = (&'a str, &'a [&'a str]);

#[derive(Clone, Copy, Debug)]
enum Blow {
    /// SIGKILL after this long.
    Kill(Duration),
    /// A signal ends it in the middle of the write that passes this many bytes.
    KillInWrite(usize),
    /// No file can pass this many bytes or, on a small disk, all of them together.
    Full(usize),
}

/// A folder to run a command in.
pub struct Trial {
    root: TempDir,
    is_on_small_disk: bool,
    /// The files that must never go.
    inputs: RefCell<Vec<String>>,
}

impl Trial {
    pub fn new() -> Self {
        let disk = std::env::var_os("YODOMI_SMALL_DISK");
        let root = disk.as_ref().map_or_else(TempDir::new, TempDir::new_in).unwrap();
        Self { root, is_on_small_disk: disk.is_some(), inputs: RefCell::default() }
    }

    fn folder(&self) -> PathBuf {
        self.root.path().join("work")
    }

    fn put(&self, name: &str, content: &[u8]) {
        let path = self.folder().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes an input.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        self.put(name, content.as_ref());
        self.inputs.borrow_mut().push(name.to_owned());
    }

    /// Runs a command whose outputs are inputs of the trial.
    pub fn prepare(&self, arguments: &str) {
        self.earlier(arguments);
        self.inputs.replace(self.files().into_keys().collect());
    }

    /// Runs a command whose outputs the trial replaces.
    #[track_caller]
    pub fn earlier(&self, arguments: &str) {
        let Output { status, stderr, .. } = self.command(arguments, "").output().unwrap();
        assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
    }

    /// Interrupts a command twice in each round, and then lets it finish.
    pub fn run(&self, arguments: &str, markers: &[Marker<'_>]) {
        let (old, started) = (self.files(), Instant::now());
        self.earlier(arguments);
        let (time, new) = (started.elapsed(), self.files());
        let written = new.iter().filter(|&(name, content)| old.get(name) != Some(content));
        let sizes: Vec<usize> = written.map(|(_, content)| content.len()).collect();
        let rounds = std::env::var("YODOMI_ROUNDS").map_or(USUAL_ROUNDS, |n| n.parse().unwrap());
        let (mut stopped, mut litter) = ([0; 3], 0);
        for round in 0..rounds {
            fs::remove_dir_all(self.folder()).unwrap();
            old.iter().for_each(|(name, content)| self.put(name, content));
            let random = &mut Pcg64::seed_from_u64(round);
            for kind in [0, 1 + round as usize % 2] {
                let size = sizes[random.random_range(0..sizes.len())];
                let bytes = random.random_range(0..size.max(1));
                let blow = [
                    Blow::Kill(time.mul_f64(random.random())),
                    Blow::KillInWrite(bytes),
                    Blow::Full(bytes),
                ][kind];
                let has_finished = self.strike(arguments, blow);
                let context = format!("round {round}, {blow:?}");
                self.check(&old, &new, markers, has_finished, &context);
                stopped[kind] += usize::from(!has_finished);
            }
            self.earlier(arguments);
            self.check(&old, &new, markers, true, &format!("round {round}, resumed"));
            // Only a kill in the instant between naming a whole file and moving it leaves one.
            // In a directory of its own, the next run removes it.
            for (name, content) in self.files().iter().filter(|(name, _)| is_hidden(name)) {
                let is_whole =
                    new.values().any(|file| file == content) || !cfg!(target_os = "linux");
                let is_swept = name.contains('/') && !name.contains("curves.svg");
                assert!(is_whole && !is_swept, "round {round}: {name} is left");
                litter += 1;
            }
        }
        assert!(stopped.iter().sum::<usize>() > 0, "nothing interrupted it");
        let [killed, in_write, full] = stopped;
        println!(
            "{rounds} rounds: {killed} killed, {in_write} killed in a write, {full} full; {litter} hidden files left"
        );
    }

    fn command(&self, arguments: &str, limits: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{limits} exec \"$@\""), "sh", env!("CARGO_BIN_EXE_yodomi")]);
        command.args(arguments.split(' ')).current_dir(self.folder()).stderr(Stdio::piped());
        command
    }

    /// Tells whether the command finished all the same.
    fn strike(&self, arguments: &str, blow: Blow) -> bool {
        let ballast = self.root.path().join("ballast");
        let limits = match blow {
            Blow::Kill(_) => String::new(),
            Blow::Full(bytes) if self.is_on_small_disk => {
                fill_disk(&ballast, bytes);
                String::new()
            }
            Blow::KillInWrite(bytes) => format!("ulimit -c 0; ulimit -f {};", bytes / BLOCK),
            Blow::Full(bytes) => format!("trap '' XFSZ; ulimit -f {};", bytes / BLOCK),
        };
        let mut child = self.command(arguments, &limits).spawn().unwrap();
        if let Blow::Kill(delay) = blow {
            std::thread::sleep(delay);
            child.kill().unwrap();
        }
        let Output { status, stderr, .. } = child.wait_with_output().unwrap();
        let _ = fs::remove_file(ballast);
        let log = String::from_utf8_lossy(&stderr);
        let is_explained =
            ["File too large", "No space left"].iter().any(|cause| log.contains(cause));
        let is_orderly = match blow {
            Blow::Full(_) => status.code() == Some(1) && (is_explained || log.contains("ffmpeg")),
            _ => status.signal().is_some() || log.contains("ffmpeg"),
        };
        assert!(status.success() || is_orderly, "{blow:?}: {status}: {log}");
        status.success()
    }

    fn check(
        &self,
        old: &Files,
        new: &Files,
        markers: &[Marker<'_>],
        has_finished: bool,
        context: &str,
    ) {
        let now = self.files();
        for input in self.inputs.borrow().iter() {
            assert!(now.contains_key(input), "{context}: {input} is lost");
        }
        let names = || {
            now.keys()
                .chain(old.keys())
                .chain(new.keys())
                .filter(|name| !is_hidden(name) && *name != CHECKPOINT)
        };
        let agrees = |name: &String, version: &Files| now.get(name) == version.get(name);
        for name in names() {
            let is_unfinished = !has_finished && (agrees(name, old) || !now.contains_key(name));
            assert!(agrees(name, new) || is_unfinished, "{context}: {name} is damaged");
        }
        let finished = markers.iter().filter(|(marker, _)| now.contains_key(*marker));
        let is_vouched = |name: &&String| {
            finished.clone().any(|(_, starts)| starts.iter().any(|start| name.starts_with(start)))
        };
        let are_all =
            |version: &Files| names().filter(is_vouched).all(|name| agrees(name, version));
        assert!(are_all(old) || are_all(new), "{context}: old and new files look like one result");
    }

    fn files(&self) -> Files {
        let (mut files, mut folders) = (Files::new(), vec![self.folder()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.strip_prefix(self.folder()).unwrap().to_str().unwrap().to_owned();
                match path.is_dir() {
                    true => folders.push(path),
                    false => drop(files.insert(name, fs::read(path).unwrap())),
                }
            }
        }
        files
    }
}

fn is_hidden(name: &str) -> bool {
    name.split('/').any(|part| part.starts_with('.'))
}

/// Writes `ballast` until about `free` bytes are left on its disk.
fn fill_disk(ballast: &Path, free: usize) {
    const LARGEST_DISK: u64 = 256 << 20;
    let mut file = fs::File::create(ballast).unwrap();
    let zeros = &mut std::io::Read::take(std::io::repeat(0), LARGEST_DISK);
    assert!(std::io::copy(zeros, &mut file).is_err(), "YODOMI_SMALL_DISK is not small");
    file.set_len(file.metadata().unwrap().len().saturating_sub(free as u64)).unwrap();
}
