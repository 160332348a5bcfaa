//! A child process that answers in lines of JSON, under a deadline and a memory limit, and that
//! never outlives the benchmark.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use logitlab_results::Status;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::record::Ending;
use crate::resident;

/// What precedes a message on standard output. All else there is ignored.
pub const MARKER: &str = "@logitlab ";

/// How often memory is measured: rarely enough not to show in a timing.
const WATCH_INTERVAL: Duration = Duration::from_millis(25);

/// How much of the end of standard error is kept, to explain a crash.
const TAIL_BYTES: usize = 2048;

/// The longest line that is read. It holds some three million weights as text.
const LONGEST_LINE: usize = 64 << 20;

/// glibc adapts both thresholds to the sizes freed so far, so that one solver would be handed warm
/// pages where another is not. These fix them: blocks under 32 MB are kept and reused.
const ALLOCATOR: [(&str, &str); 2] =
    [("MALLOC_MMAP_THRESHOLD_", "33554432"), ("MALLOC_TRIM_THRESHOLD_", "4294967296")];

/// The leader of a process group. It waits for the end of its input, which comes however this
/// program ends, and then kills the group.
struct Guard(Child);

impl Guard {
    fn spawn() -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn group(&self) -> libc::pid_t {
        self.0.id() as libc::pid_t
    }

    fn kill_group(&self) {
        // SAFETY: the call takes no pointer. The leader is not yet reaped, so the id is still ours.
        unsafe { libc::killpg(self.group(), libc::SIGKILL) };
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.kill_group();
        let _ = self.0.wait();
    }
}

/// A running child. Dropping it kills the child and all that it started.
pub struct Process {
    child: Child,
    guard: Guard,
    memory_limit: u64,
    watched: Instant,
    /// Standard output not yet taken, of which `searched` bytes hold no line end.
    output: Vec<u8>,
    searched: usize,
    tail: Vec<u8>,
}

impl Process {
    pub fn spawn(mut command: Command, memory_limit: u64) -> io::Result<Self> {
        let guard = Guard::spawn()?;
        command.process_group(guard.group()).envs(ALLOCATOR);
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // If the machine runs out of memory first, Linux is to pick the run and not the benchmark.
        let _ = std::fs::write(format!("/proc/{}/oom_score_adj", child.id()), "1000");
        let (output, tail) = Default::default();
        Ok(Self { child, guard, memory_limit, watched: Instant::now(), output, searched: 0, tail })
    }

    pub fn peak_memory(&self) -> Option<u64> {
        resident::of_tree(self.child.id(), resident::private_peak)
    }

    /// Sends a line. A child that has died is noticed by [`Self::receive`].
    pub fn send(&mut self, message: &impl Serialize) {
        if let (Some(input), Ok(line)) = (&mut self.child.stdin, serde_json::to_string(message)) {
            let _ = input.write_all((line + "\n").as_bytes());
        }
    }

    /// The next message, or how the run ends for want of one within `seconds`.
    pub fn receive<T: DeserializeOwned>(&mut self, seconds: f64) -> Result<T, Ending> {
        let (clock, mut exit, mut is_late) = (Instant::now(), None, false);
        loop {
            if let Some(message) = self.take_message() {
                return serde_json::from_str(&message).map_err(|error| {
                    Ending::new(Status::Crashed, format!("it sent an unreadable message: {error}"))
                });
            }
            if is_late {
                let message = format!("it gave no answer for {seconds:.1} s, and was ended");
                return Err(Ending::new(Status::Timeout, message));
            }
            let has_read = self.read(if exit.is_some() { Duration::ZERO } else { WATCH_INTERVAL });
            if let Some(exit) = exit.filter(|_| !has_read) {
                return Err(self.explain(exit));
            }
            if !has_read || self.watched.elapsed() >= WATCH_INTERVAL {
                self.watch_memory()?;
                exit = self.child.try_wait().ok().flatten();
                if exit.is_some() {
                    self.guard.kill_group();
                }
            }
            is_late = clock.elapsed().as_secs_f64() > seconds;
        }
    }

    fn watch_memory(&mut self) -> Result<(), Ending> {
        self.watched = Instant::now();
        if resident::of_tree(self.child.id(), resident::private) <= Some(self.memory_limit) {
            return Ok(());
        }
        let message = format!("it passed the memory limit of {} MB", self.memory_limit / 1_000_000);
        Err(Ending::new(Status::Crashed, message))
    }

    fn take_message(&mut self) -> Option<String> {
        let (mut taken, mut message) = (0, None);
        while message.is_none() {
            let Some(at) = self.output[self.searched..].iter().position(|&byte| byte == b'\n')
            else {
                self.searched = self.output.len();
                break;
            };
            self.searched += at + 1;
            let line = String::from_utf8_lossy(&self.output[taken..self.searched]);
            message = line.split_once(MARKER).map(|(_, message)| message.to_owned());
            taken = self.searched;
        }
        if self.searched - taken > LONGEST_LINE {
            taken = self.searched;
        }
        self.output.drain(..taken);
        self.searched -= taken;
        message
    }

    /// Waits for output on either pipe, and tells whether there was any.
    fn read(&mut self, patience: Duration) -> bool {
        let descriptors = [
            self.child.stdout.as_ref().map(AsRawFd::as_raw_fd),
            self.child.stderr.as_ref().map(AsRawFd::as_raw_fd),
        ];
        // With both pipes closed the child is on its way out, and is not waited for long.
        let patience = if descriptors == [None; 2] { patience / 25 } else { patience };
        let mut pipes = descriptors.map(|fd| libc::pollfd {
            fd: fd.unwrap_or(-1),
            events: libc::POLLIN,
            revents: 0,
        });
        // SAFETY: the pointer and the count describe `pipes`, which outlives the call.
        unsafe { libc::poll(pipes.as_mut_ptr(), 2, patience.as_millis() as libc::c_int) };
        if pipes[0].revents != 0 {
            append(&mut self.child.stdout, &mut self.output);
        }
        if pipes[1].revents != 0 {
            append(&mut self.child.stderr, &mut self.tail);
            self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        }
        pipes.iter().any(|pipe| pipe.revents != 0)
    }

    fn explain(&self, exit: ExitStatus) -> Ending {
        let mut message = match exit.signal() {
            Some(libc::SIGSEGV) => "it died of a segmentation fault".into(),
            Some(_) => format!("it died of {exit}"),
            None => format!("it exited early, with code {}", exit.code().unwrap_or_default()),
        };
        let tail = String::from_utf8_lossy(&self.tail);
        let lines: Vec<_> = tail.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        if !lines.is_empty() {
            message +=
                &format!("; it last wrote: {}", lines[lines.len().saturating_sub(3)..].join(" / "));
        }
        Ending::new(Status::Crashed, message.replace(char::is_control, " "))
    }
}

/// Moves what a pipe holds to `target`, or closes the pipe at its end.
fn append(pipe: &mut Option<impl Read>, target: &mut Vec<u8>) {
    let mut block = [0; 1 << 14];
    match pipe.as_mut().map(|pipe| pipe.read(&mut block)) {
        Some(Ok(length @ 1..)) => target.extend_from_slice(&block[..length]),
        Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
        _ => *pipe = None,
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.guard.kill_group();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
