//! Input at and past the limits of `docs/robustness.md`, given to the real program. On Linux it
//! has 1 GB of memory and little processor time, so that quadratic work fails too.

mod headers;
mod models;
mod shapes;
mod sizes;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// In seconds. No test needs a quarter of it.
const PROCESSOR_TIME: u32 = 30;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write(name, content);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    /// Fills a file up with zeros, which take no room on disk.
    fn lengthen(&self, name: &str, bytes: u64) {
        fs::File::options()
            .write(true)
            .open(self.0.path().join(name))
            .unwrap()
            .set_len(bytes)
            .unwrap();
    }

    /// Standard output on success, and the message on an orderly failure.
    #[track_caller]
    fn run(&self, arguments: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
        if cfg!(target_os = "linux") {
            let limits =
                format!("ulimit -v 1048576; ulimit -t {PROCESSOR_TIME}; exec \"$0\" \"$@\"");
            command = Command::new("sh");
            command.args(["-c", &limits, env!("CARGO_BIN_EXE_yodomi")]);
        }
        command.current_dir(&self.0).args(arguments.split(' ')).args(["--threads", "2"]);
        let output = command.output().unwrap();
        let [out, error] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        match output.status.code() {
            Some(0) => Ok(out),
            Some(1) => Err(error),
            _ => panic!("{arguments}: {}: {error}", output.status),
        }
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        let message = self.run(arguments).map(|out| out.len()).expect_err(arguments);
        assert!(message.contains(cause), "{arguments}: {message}");
    }

    /// Removes each "um", with no model.
    #[track_caller]
    fn clean(&self, arguments: &str) -> String {
        self.run(&format!("clean --marked --filler um {arguments}")).unwrap()
    }
}

fn many(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}
