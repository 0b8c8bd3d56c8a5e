//! Takes the processor time of each word of a stream, and watches its memory (on Linux).
//!
//! `stream FILE WORDS [LOOKAHEAD]` sends the file's words round and round as one speaker's, with no flush.

use anyhow::{Context, Result};
use cpu_time::ThreadTime;
use yodomi_engine::Streamer;
use yodomi_engine::stream::{Options, Word};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Times are counted by the microsecond, so that the counts themselves take flat memory.
const LONGEST_US: usize = 100_000;

fn resident_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown").trim().into()
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, words, ..] = &arguments[..] else { anyhow::bail!("stream FILE WORDS [LOOKAHEAD]") };
    let (text, words) = (std::fs::read_to_string(file).context(file.clone())?, words.parse()?);
    let mut options = Options::default();
    options.lookahead = arguments.get(2).map_or(Ok(options.lookahead), |n| n.parse())?;
    let mut session = Streamer::built_in(Default::default())?.session(options)?;
    let (mut counts, mut line) = (vec![0_usize; LONGEST_US + 1], Vec::new());
    for (word, done) in text.split_whitespace().cycle().take(words).zip(1_usize..) {
        let started = ThreadTime::now();
        session.push(Word::new(word))?;
        line.clear();
        session.events().try_for_each(|event| serde_json::to_writer(&mut line, &event))?;
        counts[LONGEST_US.min(started.elapsed().as_micros() as usize)] += 1;
        if done == words || done >= 10_000 && done == 10_usize.pow(done.ilog10()) {
            println!("{done} words: {} resident", resident_memory());
        }
    }
    for share in [0.5, 0.99] {
        let mut below = 0;
        let reached = counts.iter().position(|count| {
            below += count;
            below as f64 >= share * words as f64
        });
        println!("percentile {}: {} µs", 100.0 * share, reached.unwrap_or(LONGEST_US) + 1);
    }
    Ok(())
}
