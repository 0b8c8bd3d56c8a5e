//! Downloading a file from a model hub. Nothing else in Yodomi uses the network.
//!
//! hf-hub's own clients are not used for this: one has no timeouts, and the other cannot resume.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sha2::{Digest, Sha256};
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};

use crate::releases::{Release, ReleasedFile};

/// Tries in a row that may bring no new byte.
const MOST_TRIES: u32 = 5;
/// A hub that asks for a longer wait than this is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// A server with the addresses of Hugging Face's hub.
#[derive(Clone)]
pub(crate) struct Hub {
    pub address: String,
    pub token: Option<String>,
    /// How long a connection may be silent.
    pub timeout: Duration,
    /// The wait before a second try, which doubles with each further one.
    pub first_wait: Duration,
}

/// Why one try failed.
enum Failure {
    /// Another may succeed, perhaps after a wait that the hub has named.
    Passing(io::Error, Option<Duration>),
    Lasting(io::Error),
}

impl Hub {
    /// Brings a file to `path`, which it takes only once it has the right hash. Until then it is
    /// `NAME.incomplete`, from which a later try or run goes on.
    pub fn download(&self, release: &Release, file: &ReleasedFile, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let incomplete = path.with_added_extension("incomplete");
        let mut part = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&incomplete)?;
        // Runs that start together take turns. Some cluster file systems have no locks.
        let _ = part.lock();
        if file.is_at(path) {
            return Ok(());
        }
        if file.bytes > 10_000_000 {
            log::info!("downloading {} MB to {}, once", file.bytes / 1_000_000, path.display());
        }
        let address = release.address(&self.address, file);
        let is_resumed = part.metadata()?.len() > 0;
        self.complete(&address, file.bytes, &mut part)?;
        let mut hash = sha256(&mut part)?;
        if hash != file.sha256 && is_resumed {
            part.set_len(0)?;
            self.complete(&address, file.bytes, &mut part)?;
            hash = sha256(&mut part)?;
        }
        if hash != file.sha256 {
            std::fs::remove_file(incomplete)?;
            return Err(io::Error::other(format!("its SHA-256 is {hash}, not {}", file.sha256)));
        }
        part.sync_all()?;
        std::fs::rename(incomplete, path)
    }

    /// Tries until `part` has all its `bytes`, or stops growing.
    fn complete(&self, address: &str, bytes: u64, part: &mut File) -> io::Result<()> {
        let (mut furthest, mut tries) = (part.metadata()?.len(), 0);
        while furthest < bytes {
            let (cause, named_wait) = match self.append(address, bytes, part) {
                Ok(()) => break,
                Err(Failure::Lasting(cause)) => return Err(cause),
                Err(Failure::Passing(cause, wait)) => (cause, wait),
            };
            let length = part.metadata()?.len();
            tries = if length > furthest { 1 } else { tries + 1 };
            furthest = furthest.max(length);
            let wait = named_wait.unwrap_or(self.first_wait * 2_u32.pow(tries - 1));
            if tries == MOST_TRIES || wait > LONGEST_WAIT {
                return Err(cause);
            }
            log::warn!("{address}: {cause}; trying again in {} s", wait.as_secs());
            std::thread::sleep(wait);
        }
        Ok(())
    }

    /// One try at the bytes that `part` lacks.
    fn append(&self, address: &str, bytes: u64, part: &mut File) -> Result<(), Failure> {
        let mut length = part.seek(io::SeekFrom::End(0)).map_err(Failure::Lasting)?;
        let mut response = self.get(address, length, self.token.as_deref())?;
        // The files are public, so a token that has expired need not stand in the way.
        if response.status() == StatusCode::UNAUTHORIZED && self.token.is_some() {
            response = self.get(address, length, None)?;
        }
        match response.status() {
            StatusCode::PARTIAL_CONTENT => {}
            // This server sends whole files only.
            StatusCode::OK => {
                part.set_len(0).and_then(|()| part.rewind()).map_err(Failure::Lasting)?;
                length = 0;
            }
            _ => return Err(refusal(&response)),
        }

        // One byte too many is enough to fail the check.
        let body = response.into_body().into_reader().take(bytes + 1 - length);
        let bar = progress(length, bytes);
        let (mut body, mut buffer) = (bar.wrap_read(body), vec![0; 1 << 16]);
        loop {
            match body.read(&mut buffer).map_err(|cause| Failure::Passing(cause, None))? {
                0 if bar.position() >= bytes => return Ok(()),
                0 => return Err(Failure::Passing(io::ErrorKind::UnexpectedEof.into(), None)),
                count => part.write_all(&buffer[..count]).map_err(Failure::Lasting)?,
            }
        }
    }

    fn get(
        &self,
        address: &str,
        from: u64,
        token: Option<&str>,
    ) -> Result<Response<ureq::Body>, Failure> {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum keys, and these files are public and hashed"
        )]
        let provider = rustls::crypto::ring::default_provider().into();
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let agent = ureq::Agent::config_builder()
            .tls_config(tls.root_certs(RootCerts::PlatformVerifier).build())
            .timeout_connect(Some(self.timeout))
            .timeout_per_read(Some(self.timeout))
            .http_status_as_error(false)
            .build()
            .new_agent();
        let mut request = agent.get(address);
        if from > 0 {
            request = request.header("Range", format!("bytes={from}-"));
        }
        // ureq leaves this header behind when it is redirected.
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        request.call().map_err(|error| {
            use io::ErrorKind::{ConnectionAborted, ConnectionReset, UnexpectedEof};
            let is_timeout = matches!(error, ureq::Error::Timeout(_));
            let cause = error.into_io();
            let has_dropped =
                matches!(cause.kind(), ConnectionAborted | ConnectionReset | UnexpectedEof);
            // Someone with no network at all hears so at once.
            if is_timeout || has_dropped {
                Failure::Passing(cause, None)
            } else {
                Failure::Lasting(cause)
            }
        })
    }
}

fn refusal(response: &Response<ureq::Body>) -> Failure {
    let status = response.status();
    let cause = io::Error::other(format!("the server answers {status}"));
    if !(status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS) {
        return Failure::Lasting(cause);
    }
    let wait = response.headers().get("Retry-After");
    let seconds = wait.and_then(|wait| wait.to_str().ok()?.parse().ok());
    Failure::Passing(cause, seconds.map(Duration::from_secs))
}

fn sha256(file: &mut File) -> io::Result<String> {
    let mut hash = Sha256::new();
    file.rewind()?;
    io::copy(file, &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}

/// A bar that shows on a terminal only, and goes when it is dropped.
fn progress(done: u64, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
    );
    ProgressBar::new(bytes)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_position(done)
        .with_finish(ProgressFinish::AndClear)
}
