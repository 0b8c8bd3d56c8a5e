//! `prepare`, `data` and `score`, on miniature invented corpora in the real layouts.

mod data;
mod own;
mod prepare;
#[cfg(unix)]
mod recipe;
mod recognised;
mod score;
mod shards;

use std::process::{Command, Output};

/// A folder to run the program in.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The lines of a table, without their keys.
    fn values(&self, name: &str) -> Vec<String> {
        self.read(name).lines().map(|line| line.split_once(' ').unwrap().1.into()).collect()
    }

    fn run(&self, arguments: &str, status: i32) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
        let output = command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output
    }

    /// Runs a command that must succeed, and returns its output.
    fn succeed(&self, arguments: &str) -> String {
        String::from_utf8(self.run(arguments, 0).stdout).unwrap()
    }

    /// Runs a command that must fail with this among its messages.
    fn fail(&self, arguments: &str, expected: &str) {
        let messages = String::from_utf8(self.run(arguments, 1).stderr).unwrap();
        assert!(messages.contains(expected), "{messages}");
    }
}

/// 16-bit samples at 8 kHz: a sawtooth of its own pitch on each channel.
fn sawtooth(seconds: u32, channels: u16) -> Vec<u8> {
    let frame = |at: u32| (1..=u32::from(channels)).map(move |c| (at * c % 64 * 100) as i16);
    (0..seconds * 8000).flat_map(frame).flat_map(i16::to_le_bytes).collect()
}

fn wav(seconds: u32, channels: u16) -> Vec<u8> {
    let (samples, frame) = (sawtooth(seconds, channels), u32::from(channels) * 2);
    let size = samples.len() as u32;
    let format = [16, 1 | u32::from(channels) << 16, 8000, 8000 * frame, frame | 16 << 16];
    let format = format.map(u32::to_le_bytes).concat();
    [
        b"RIFF",
        &(size + 36).to_le_bytes()[..],
        b"WAVEfmt ",
        &format,
        b"data",
        &size.to_le_bytes(),
        &samples,
    ]
    .concat()
}

fn stereo_sphere(seconds: u32) -> Vec<u8> {
    let header = format!(
        "NIST_1A\n   1024\nchannel_count -i 2\nsample_rate -i 8000\nsample_n_bytes -i 2\n\
         sample_byte_format -s2 01\nsample_coding -s3 pcm\nsample_count -i {}\nend_head\n",
        seconds * 8000
    );
    [format!("{header:1024}").into_bytes(), sawtooth(seconds, 2)].concat()
}
