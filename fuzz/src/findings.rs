//! Recording panics and hangs in the folder `findings`.

use std::panic::catch_unwind;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use cpu_time::ProcessTime;

use crate::Outcome;

/// In processor time, so that a busy or suspended machine gives no false alarm.
const TIME_PER_INPUT: Duration = Duration::from_secs(5);

/// Whether the program was given a file to try, and should say what becomes of it.
static IS_REPLAY: LazyLock<bool> =
    LazyLock::new(|| std::env::args().skip(1).any(|path| Path::new(&path).is_file()));
static INPUTS: AtomicU64 = AtomicU64::new(0);
/// The place and message of the latest panic.
static PANIC: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

/// Replaces libFuzzer's panic handler, which would end the run, and its wall-clock timeout.
pub fn watch() {
    std::fs::create_dir_all("findings").unwrap();
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().expect("every panic has a place");
        let file = place.file().rsplit("crates/").next().unwrap_or_default();
        let place = format!("{}-{}", file.replace(['/', '\\'], "-"), place.line());
        if *IS_REPLAY {
            eprintln!("{panic}\n{}", std::backtrace::Backtrace::capture());
        }
        *PANIC.lock().unwrap() = (place, panic.to_string());
    }));
    std::thread::spawn(|| {
        let (mut input, mut since) = (0, ProcessTime::now());
        loop {
            std::thread::sleep(Duration::from_secs(1));
            if input != INPUTS.load(Relaxed) {
                (input, since) = (INPUTS.load(Relaxed), ProcessTime::now());
            } else if since.elapsed() > TIME_PER_INPUT {
                eprintln!("one input has taken more than {TIME_PER_INPUT:?}");
                // libFuzzer saves the input.
                std::process::abort();
            }
        }
    });
}

/// Keeps the shortest input that panics at each place, with the message, and goes on.
pub fn attempt(input: &[u8], run: fn(&[u8]) -> Outcome) {
    INPUTS.fetch_add(1, Relaxed);
    // Making a message can go wrong too.
    match catch_unwind(|| run(input).map_err(|error| error.to_string())) {
        Ok(Err(message)) if *IS_REPLAY => eprintln!("refused: {message}"),
        Err(_) if !*IS_REPLAY => {
            let (place, message) = &*PANIC.lock().unwrap();
            let path = format!("findings/panic-{place}");
            if std::fs::metadata(&path).map_or(true, |known| known.len() > input.len() as u64) {
                std::fs::write(&path, input).unwrap();
                std::fs::write(format!("{path}.txt"), message).unwrap();
            }
        }
        _ => {}
    }
}
