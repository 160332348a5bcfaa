//! Exit codes, and the one place where errors are printed.
//!
//! A subcommand returns `anyhow::Result<()>`. Any error exits with [`Exit::BadInput`], unless it
//! was made by [`Exit::because`]. Write to standard output with `writeln!(…)?`, so that a closed
//! pipe ends the command quietly.

use std::io::{self, Write};

/// Why the command did not succeed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// A check ran and found a fault.
    CheckFailed = 1,
    /// Bad input or usage.
    BadInput = 2,
    /// No finite estimate exists.
    Separation = 3,
    /// The solver stopped short of the tolerance.
    StoppedShort = 4,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Failure {
    exit: Exit,
    message: String,
}

impl Exit {
    /// An error that prints `message` and exits with this code.
    pub fn because(self, message: impl ToString) -> anyhow::Error {
        Failure { exit: self, message: message.to_string() }.into()
    }
}

/// Prints the error, if any, and gives the exit code.
pub fn report(result: anyhow::Result<()>) -> u8 {
    let Err(error) = result else { return 0 };
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return 0;
    }
    // Standard output has no name to give.
    let is_bare = error.chain().count() == 1 && error.is::<io::Error>();
    let is_full =
        error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::StorageFull);
    let place = if is_bare && is_full { "cannot write the output: " } else { "" };
    let _ = writeln!(io::stderr(), "error: {place}{error:#}");
    let exit = error.downcast_ref::<Failure>().map_or(Exit::BadInput, |failure| failure.exit);
    exit as u8
}
