//! Showing how far a long job has come: as a bar on a terminal, and otherwise as lines in the log.

use std::io::IsTerminal;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{
    HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressFinish, ProgressStyle,
};

/// The log draws these again after each of its lines.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

const BAR_STEPS: u64 = 1000;
/// A shorter job shows nothing.
const FIRST_BAR: Duration = Duration::from_secs(1);
/// Lines grow rarer as a job goes on, from the first of these intervals to the second.
const LINE_INTERVALS: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(300)];

pub struct Progress {
    started: Instant,
    total: f64,
    display: Display,
    state: Mutex<State>,
}

#[derive(PartialEq)]
enum Display {
    Bar,
    Lines,
    /// The results are on the terminal, where a bar would garble them.
    Results,
}

#[derive(Default)]
struct State {
    done: f64,
    utterances: u64,
    last_line: Duration,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// For `total` units of work, by a command that perhaps `prints` its results as it goes.
    pub fn new(total: usize, prints: bool) -> Self {
        let display = match std::io::stderr().is_terminal() {
            true if prints && std::io::stdout().is_terminal() => Display::Results,
            true => Display::Bar,
            false => Display::Lines,
        };
        Self { started: Instant::now(), total: total as f64, display, state: Mutex::default() }
    }

    /// Counts more utterances, and the units of work that they were, if that is known.
    pub fn advance(&self, utterances: usize, units: Option<f64>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.utterances += utterances as u64;
        state.done += units.unwrap_or(0.0);
        let (elapsed, share) = (self.started.elapsed(), (state.done / self.total).min(1.0));
        let message = |utterances| {
            let count = format!("{} utterances", HumanCount(utterances));
            match Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - share) / share) {
                Ok(left) => format!("{count}, {:.0}%, {} left", 100.0 * share, HumanDuration(left)),
                Err(_) => count,
            }
        };
        let [shortest, longest] = LINE_INTERVALS;
        if self.display == Display::Bar && elapsed >= FIRST_BAR {
            let message = message(state.utterances);
            let bar = state.bar.get_or_insert_with(new_bar);
            bar.set_position((share * BAR_STEPS as f64) as u64);
            bar.set_message(message);
        } else if self.display == Display::Lines
            && share < 0.999
            && elapsed >= state.last_line + (elapsed / 4).clamp(shortest, longest)
        {
            state.last_line = elapsed;
            log::info!("{}", message(state.utterances));
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {msg}").expect("the template is valid");
    BARS.add(ProgressBar::new(BAR_STEPS).with_style(style).with_finish(ProgressFinish::AndClear))
}
