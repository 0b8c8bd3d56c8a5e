//! Downloading the pretrained speech models. Nothing else in Yodomi uses the network.

use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use atomic_write_file::AtomicWriteFile;
use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::Error;
use crate::releases::{Release, ReleasedFile};

const HUB: &str = "https://huggingface.co";
const PATIENCE: Duration = Duration::from_secs(60);
/// A download that is slower than this, in bytes a second, has stalled.
const SLOWEST: u64 = 20_000;

/// A folder with a subfolder for each model.
#[derive(Clone, Debug)]
pub struct Store {
    /// Where the models are.
    pub folder: PathBuf,
    /// The hub from which missing ones come; `None` to stay offline.
    pub hub: Option<String>,
}

impl Store {
    /// The user's cache: `YODOMI_CACHE`, or `yodomi` in the platform's cache folder. Like Hugging
    /// Face's own tools, it heeds `HF_ENDPOINT` and `HF_HUB_OFFLINE`.
    pub fn cache() -> Self {
        let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let platform = || dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("yodomi");
        let is_offline = set("HF_HUB_OFFLINE").is_some_and(|value| {
            ["1", "on", "yes", "true"].iter().any(|word| value.eq_ignore_ascii_case(word))
        });
        let hub = set("HF_ENDPOINT").map_or(HUB.into(), |hub| hub.to_string_lossy().into_owned());
        Self {
            folder: set("YODOMI_CACHE").map_or_else(platform, PathBuf::from),
            hub: (!is_offline).then_some(hub),
        }
    }

    /// A folder that the user has filled. Nothing is downloaded into it.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), hub: None }
    }

    /// The folder of each release, once all its files are there. A download is checked against its
    /// hash before it gets its name, and a progress bar shows on a terminal.
    ///
    /// # Errors
    /// When a file is missing and cannot be had. The message lists what to put where.
    pub fn fetch<const N: usize>(&self, releases: [&Release; N]) -> Result<[PathBuf; N], Error> {
        let folder = |release: &Release| self.folder.join(release.name());
        let files = releases
            .iter()
            .flat_map(|&release| release.files.iter().map(move |file| (release, file)));
        let missing: Vec<_> = files
            .map(|(release, file)| (release, file, folder(release).join(file.name)))
            .filter(|(.., path)| !path.is_file())
            .collect();
        for (done, (release, file, path)) in missing.iter().enumerate() {
            let outcome = match &self.hub {
                Some(hub) => download(&release.address(hub, file), file, path).map_err(|error| {
                    format!("cannot download {} of {}: {error}", file.name, release.repository)
                }),
                None => Err(format!("{} is not in {}", release.name(), self.folder.display())),
            };
            outcome.map_err(|cause| {
                let mut wanted = String::new();
                for (release, file, path) in &missing[done..] {
                    let _ = write!(
                        wanted,
                        "\n  {}\n    as {}",
                        release.address(HUB, file),
                        path.display()
                    );
                }
                Error::Missing { cause, wanted }
            })?;
        }
        Ok(releases.map(folder))
    }
}

fn download(address: &str, file: &ReleasedFile, path: &Path) -> io::Result<()> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum keys, and these files are public and hashed"
    )]
    let provider = rustls::crypto::ring::default_provider().into();
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let agent = ureq::Agent::config_builder()
        .tls_config(tls.root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(PATIENCE / 4))
        .timeout_global(Some(10 * PATIENCE + Duration::from_secs(file.bytes / SLOWEST)))
        .build()
        .new_agent();
    let response = agent.get(address).call().map_err(ureq::Error::into_io)?;
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    if file.bytes > 10_000_000 {
        log::info!("downloading {} MB to {}, once", file.bytes / 1_000_000, path.display());
    }
    let style = ProgressStyle::with_template(
        "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
    );
    let bar = ProgressBar::new(file.bytes).with_style(style.map_err(io::Error::other)?);
    // One byte too many is enough to fail the check.
    let mut body = bar.wrap_read(response.into_body().into_reader().take(file.bytes + 1));
    let (mut out, mut hash, mut buffer) =
        (AtomicWriteFile::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = body.read(&mut buffer)? {
        hash.update(&buffer[..count]);
        out.write_all(&buffer[..count])?;
    }
    bar.finish_and_clear();
    let found: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    if found != file.sha256 {
        return Err(io::Error::other(format!("its SHA-256 is {found}, not {}", file.sha256)));
    }
    out.commit()
}

#[cfg(test)]
mod tests {
    use std::io::BufRead;
    use std::net::TcpListener;

    use super::*;

    const TOY: Release = Release {
        repository: "someone/toy",
        revision: "abc",
        files: &[ReleasedFile {
            name: "weights",
            bytes: 3,
            sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        }],
    };

    /// An empty store whose hub answers one request.
    fn store(folder: &Path, answer: &'static str) -> Store {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Some(format!("http://{}/", listener.local_addr().unwrap()));
        std::thread::spawn(move || {
            let (stream, _) = listener.accept().unwrap();
            let lines = io::BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            assert_eq!(request[0], "GET /someone/toy/resolve/abc/weights HTTP/1.1");
            write!(&stream, "HTTP/1.1 {answer}").unwrap();
        });
        Store { folder: folder.to_owned(), hub }
    }

    #[test]
    fn a_file_is_fetched_once() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(folder.path(), "200 OK\r\nContent-Length: 3\r\n\r\nabc");
        for _ in 0..2 {
            let [toy] = store.fetch([&TOY]).unwrap();
            assert_eq!(std::fs::read(toy.join("weights")).unwrap(), b"abc");
        }
    }

    #[test]
    fn a_failed_download_leaves_no_file_and_says_what_to_put_where() {
        for (answer, cause) in [
            ("200 OK\r\nContent-Length: 3\r\n\r\nabd", "SHA-256"),
            ("200 OK\r\nContent-Length: 5\r\n\r\nabcde", "SHA-256"),
            ("200 OK\r\nContent-Length: 3\r\n\r\na", "cannot download"),
            ("404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let message = store(folder.path(), answer).fetch([&TOY]).unwrap_err().to_string();
            let path = folder.path().join("toy").join("weights");
            let advice =
                format!("{HUB}/someone/toy/resolve/abc/weights\n    as {}", path.display());
            assert!(message.contains(cause) && message.contains(&advice), "{message}");
            assert_eq!(
                std::fs::read_dir(folder.path().join("toy")).into_iter().flatten().count(),
                0
            );
        }
    }
}
