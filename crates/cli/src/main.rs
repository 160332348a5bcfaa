//! The `logitlab` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    logitlab_cli::run(std::env::args_os()).into()
}
