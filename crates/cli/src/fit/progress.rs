//! How far a long fit is. A terminal gets a line that changes, and a log a new line now and then.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

const FIRST: Duration = Duration::from_secs(1);
const ON_TERMINAL: Duration = Duration::from_millis(100);
const IN_LOG: Duration = Duration::from_secs(15);

pub struct Display {
    start: Instant,
    /// When it last showed anything, and on what.
    shown: Mutex<(Duration, Option<ProgressBar>)>,
}

impl Display {
    pub fn new() -> Self {
        Self { start: Instant::now(), shown: Mutex::default() }
    }

    /// Shows the message if it is time to. Returns true, for the fit to go on.
    pub fn show(&self, message: impl FnOnce() -> String) -> bool {
        let elapsed = self.start.elapsed();
        if elapsed >= FIRST
            && let Ok(mut shown) = self.shown.try_lock()
        {
            let (last, spinner) = &mut *shown;
            let spinner = spinner.get_or_insert_with(ProgressBar::new_spinner);
            if elapsed >= *last + if spinner.is_hidden() { IN_LOG } else { ON_TERMINAL } {
                *last = elapsed;
                let line = format!("{} s: {}", elapsed.as_secs(), message());
                if spinner.is_hidden() {
                    drop(writeln!(io::stderr(), "{line}"))
                } else {
                    spinner.set_message(line)
                }
            }
        }
        true
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.shown
            .get_mut()
            .iter()
            .flat_map(|shown| &shown.1)
            .for_each(ProgressBar::finish_and_clear);
    }
}
