//! Calls to cargo.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

/// The root of the checkout. It is read at run time, since a build cache may have been moved.
pub fn root() -> Result<PathBuf> {
    let xtask = env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
    Ok(PathBuf::from(xtask).parent().context("xtask lies outside a checkout")?.into())
}

/// A command without the variables that describe xtask's own package. Some build scripts watch
/// them, and would run again at each change between `cargo build` and `cargo xtask`.
pub fn command(program: impl Into<OsString>) -> Command {
    let mut command = Command::new(program.into());
    for (name, _) in env::vars_os() {
        let is_own = |prefix| name.to_string_lossy().starts_with(prefix);
        if is_own("CARGO_PKG_") || is_own("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

/// The cargo that started xtask.
pub fn cargo() -> Command {
    command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Builds the release `logitlab`, and hands over to it in the current folder.
pub fn run_logitlab(subcommand: &str, arguments: &[OsString]) -> Result<ExitCode> {
    let mut cargo = cargo();
    cargo.args(["run", "--release", "--package", "logitlab-cli", "--manifest-path"]);
    cargo.arg(root()?.join("Cargo.toml")).args(["--", subcommand]).args(arguments);
    hand_over(cargo)
}

/// Replaces this process, so that signals reach the command and its exit code is ours.
#[cfg(unix)]
pub fn hand_over(mut command: Command) -> Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut command)).context("cannot start cargo")
}

/// Runs the command, and takes its exit code.
#[cfg(not(unix))]
pub fn hand_over(mut command: Command) -> Result<ExitCode> {
    let status = command.status().context("cannot start cargo")?;
    Ok(ExitCode::from(status.code().map_or(1, |code| code as u8)))
}
