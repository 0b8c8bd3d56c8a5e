//! The store, against a hub on this machine that gives set answers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use tempfile::TempDir;

use super::*;

const TOY: Release = Release {
    repository: "someone/toy",
    revision: "abc",
    files: &[ReleasedFile {
        name: "weights",
        bytes: 3,
        crc32: 0x3524_41c2,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    }],
};
const WHOLE: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc";
/// The connection stays open after each answer, so this one stalls.
const STALLED: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na";
const REST: &str = "HTTP/1.1 206 Partial Content\r\nContent-Length: 2\r\n\r\nbc";
const BUSY: &str = "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n";
const NOT_FOUND: &str = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";

struct Trial {
    home: TempDir,
    store: Store,
    /// In lower case.
    requests: Receiver<String>,
}

impl Trial {
    /// An empty cache, whose hub gives each of `answers` once.
    fn new(answers: &[&'static str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/", listener.local_addr().unwrap());
        let (answers, (sender, requests)) = (answers.to_vec(), channel());
        std::thread::spawn(move || {
            let mut open = Vec::new();
            for answer in answers.into_iter().chain([NOT_FOUND]) {
                let stream = open.push_mut(listener.accept().unwrap().0);
                let lines = BufReader::new(&*stream).lines().map(Result::unwrap);
                let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                sender.send(request.join("\n").to_lowercase()).unwrap();
                stream.write_all(answer.as_bytes()).unwrap();
            }
        });
        let home = TempDir::new().unwrap();
        std::fs::write(home.path().join("token"), "made-up\n").unwrap();
        let mut store = Store::from_settings(|name| match name {
            "HF_HOME" => Some(home.path().display().to_string()),
            "HF_ENDPOINT" => Some(address.clone()),
            "HF_HUB_DOWNLOAD_TIMEOUT" => Some("1".into()),
            _ => None,
        });
        store.folder = home.path().join("yodomi");
        store.hub.as_mut().unwrap().first_wait = Duration::ZERO;
        Self { home, store, requests }
    }

    fn path(&self) -> PathBuf {
        self.home.path().join("hub/models--someone--toy/snapshots/abc/weights")
    }

    /// Fetches the file, and returns the requests that it took.
    fn fetch(&self) -> Vec<String> {
        let [toy] = self.store.fetch([&TOY]).unwrap();
        assert_eq!(std::fs::read(toy.join("weights")).unwrap(), b"abc");
        self.requests.try_iter().collect()
    }

    fn failure(&self) -> String {
        self.store.fetch([&TOY]).unwrap_err().to_string()
    }
}

fn put(path: &Path, content: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

#[test]
fn a_file_is_fetched_once_into_hugging_face_s_cache_with_the_user_s_token() {
    let trial = Trial::new(&[WHOLE]);
    let [request] = &trial.fetch()[..] else { panic!("not one request") };
    assert!(request.starts_with("get /someone/toy/resolve/abc/weights "), "{request}");
    assert!(request.contains("authorization: bearer made-up"), "{request}");
    assert!(trial.path().is_file() && trial.fetch().is_empty());
}

#[test]
fn a_model_in_yodomi_s_own_folder_is_used() {
    let trial = Trial::new(&[]);
    put(&trial.store.folder.join("toy/weights"), "abc");
    assert!(trial.fetch().is_empty());
}

#[test]
fn a_busy_or_stalled_download_goes_on_where_it_stopped() {
    let requests = Trial::new(&[BUSY, "", STALLED, BUSY, REST]).fetch();
    assert!(requests[4].contains("range: bytes=1-"), "{requests:?}");
    // This hub ignores the range.
    assert_eq!(Trial::new(&[STALLED, WHOLE]).fetch().len(), 2);
}

#[test]
fn a_later_run_resumes_unless_what_was_left_is_wrong() {
    let trial = Trial::new(&[STALLED, NOT_FOUND, REST]);
    assert!(trial.failure().contains("404"));
    assert_eq!(trial.fetch().len(), 3);

    let trial = Trial::new(&[REST, WHOLE]);
    put(&trial.path().with_added_extension("incomplete"), "x");
    assert_eq!(trial.fetch().len(), 2);
}

#[test]
fn a_refused_token_is_left_out() {
    let refused = "HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n";
    assert!(!Trial::new(&[refused, WHOLE]).fetch()[1].contains("authorization"));
}

#[test]
fn a_damaged_file_is_fetched_again_or_named() {
    let mut trial = Trial::new(&[WHOLE]);
    put(&trial.path(), "abd");
    assert_eq!(trial.fetch().len(), 1);
    put(&trial.path(), "abd");
    trial.store.hub = None;
    assert!(trial.failure().contains("weights is damaged"));
}

#[test]
fn a_failed_download_gives_no_file_its_name_and_says_what_to_put_where() {
    for (answers, cause) in [
        (&["HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabd"][..], "SHA-256"),
        (&["HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nabcde"], "SHA-256"),
        (&[BUSY; 5], "429"),
        (&[NOT_FOUND], "404"),
    ] {
        let trial = Trial::new(answers);
        let (message, path) = (trial.failure(), trial.path());
        let advice = format!("{HUB}/someone/toy/resolve/abc/weights\n    as {}", path.display());
        assert!(message.contains(cause) && message.contains(&advice), "{message}");
        assert!(!path.exists());
    }
}
