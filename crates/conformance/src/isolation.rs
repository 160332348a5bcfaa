//! The suite in a process of its own, so that a solver which crashes or hangs gets a verdict.
//!
//! The worker [`serve`]s its findings as marked lines on standard output, and [`supervise`] reads
//! them. All else that it prints is the solver's, and the end of that goes into a crash's report.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use logitlab_core::SolverFactory;
use serde::{Deserialize, Serialize};

use crate::verdict::{Finding, Rule, Verdict};

const MARK: &str = "logitlab-conformance ";

/// Why there is no verdict.
#[derive(Debug, thiserror::Error)]
pub enum IsolationError {
    /// The worker had no solver to check, for this reason.
    #[error("{0}")]
    Refused(String),
    /// The worker could not be started or stopped.
    #[error("cannot run the conformance suite in a process of its own: {0}")]
    Process(#[from] io::Error),
}

#[derive(Serialize, Deserialize)]
enum Message {
    Refused(String),
    Solver(String),
    Finding(Finding),
    Done,
}

fn send(message: &Message) {
    // The line break ends whatever the solver has printed.
    let json = serde_json::to_string(message).expect("messages are plain data");
    let _ = io::stdout().write_all(format!("\n{MARK}{json}\n").as_bytes());
}

/// The worker: checks the solvers that `find` gives. It ends when its supervisor does.
pub fn serve(find: impl FnOnce() -> Result<Vec<Box<dyn SolverFactory>>, String>) {
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    });
    limit_memory();
    match find() {
        Err(reason) => send(&Message::Refused(reason)),
        Ok(solvers) => {
            for solver in solvers {
                send(&Message::Solver(solver.info().name));
                crate::suite::examine(&*solver, &mut |finding| send(&Message::Finding(finding)));
            }
            send(&Message::Done);
        }
    }
}

/// Makes a solver that eats memory fail before the machine does. The problems need a few megabytes.
fn limit_memory() {
    #[cfg(target_os = "linux")]
    {
        const MOST_BYTES: libc::rlim_t = 4 << 30;
        let limit = libc::rlimit { rlim_cur: MOST_BYTES, rlim_max: MOST_BYTES };
        // SAFETY: the call only reads `limit`. If it fails, a lower limit is already in force.
        unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) };
    }
}

/// Sends on the lines of `output`, with very long ones cut up.
fn read_lines(output: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    const LONGEST_LINE: u64 = 1 << 16;
    let (sender, lines) = mpsc::sync_channel(64);
    std::thread::spawn(move || {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        while matches!((&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line), Ok(1..))
            && sender.send(String::from_utf8_lossy(&line).trim_end().to_string()).is_ok()
        {
            line.clear();
        }
    });
    lines
}

/// Runs `worker`, a command that calls [`serve`], and gives a verdict on each solver. The suite
/// ends at the first crash, or when one problem takes longer than `patience`. A failure before any
/// solver has a name is charged to `subject`.
pub fn supervise(
    mut worker: Command,
    subject: &str,
    patience: Duration,
) -> Result<Vec<Verdict>, IsolationError> {
    const LINES_KEPT: usize = 6;
    const CHARACTERS_KEPT: usize = 200;
    let (output, input) = io::pipe()?;
    let mut child =
        worker.stdin(Stdio::piped()).stdout(input.try_clone()?).stderr(input).spawn()?;
    drop(worker);
    let (lines, mut printed) = (read_lines(output), VecDeque::<String>::new());
    let (mut verdicts, mut last_heard) = (Vec::<Verdict>::new(), Instant::now());
    let ending = loop {
        let Some(left) = patience.checked_sub(last_heard.elapsed()) else {
            break Err(RecvTimeoutError::Timeout);
        };
        let line = match lines.recv_timeout(left) {
            Ok(line) => line,
            Err(silence) => break Err(silence),
        };
        let Some(message) =
            line.strip_prefix(MARK).and_then(|json| serde_json::from_str(json).ok())
        else {
            printed
                .extend((!line.is_empty()).then(|| line.chars().take(CHARACTERS_KEPT).collect()));
            printed.drain(..printed.len().saturating_sub(LINES_KEPT));
            continue;
        };
        last_heard = Instant::now();
        printed.clear();
        match (message, verdicts.last_mut()) {
            (Message::Refused(reason), _) => break Ok(Some(reason)),
            (Message::Done, _) => break Ok(None),
            (Message::Solver(name), _) => verdicts.push(Verdict::new(name)),
            (Message::Finding(finding), Some(verdict)) => verdict.note(finding),
            (Message::Finding(_), None) => {}
        }
    };
    // A process that is already ending keeps its own status.
    child.kill()?;
    let status = child.wait()?;
    let mut how = match ending {
        Ok(Some(reason)) => return Err(IsolationError::Refused(reason)),
        Ok(None) => return Ok(verdicts),
        Err(RecvTimeoutError::Timeout) => format!("it hung: no answer in {patience:?}"),
        Err(RecvTimeoutError::Disconnected) => format!("it crashed ({status})"),
    };
    printed.iter().for_each(|line| how += &format!("\n> {line}"));
    let mut verdict = verdicts.pop_if(|last| !last.is_finished).unwrap_or_else(|| {
        let mut verdict = Verdict::new(subject);
        verdict.note(Finding::Trying("on loading".into()));
        verdict
    });
    verdict.note(Finding::Broken(Rule::Survival, how));
    verdicts.push(verdict);
    Ok(verdicts)
}
