//! Calls to cargo.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};

/// The root of the checkout. It is read at run time, since a build cache may have been moved.
pub fn root() -> Result<PathBuf> {
    let xtask = env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
    Ok(PathBuf::from(xtask).parent().context("xtask lies outside a checkout")?.into())
}

/// The folder that cargo builds in. This program lies in its `debug` folder.
pub fn target() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("run this as `cargo xtask`")?.into())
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

/// `cargo VERB --release` on a package of the checkout, from any folder.
pub fn release(verb: &str, package: &str) -> Result<Command> {
    let mut cargo = cargo();
    cargo.args([verb, "--release", "--package", package, "--manifest-path"]);
    cargo.arg(root()?.join("Cargo.toml"));
    Ok(cargo)
}

/// Builds the release `logitlab`, and hands over to it in the current folder.
pub fn run_logitlab(subcommand: &str, arguments: &[OsString]) -> Result<ExitCode> {
    hand_over(release("run", "logitlab-cli")?.args(["--", subcommand]).args(arguments))
}

/// The output of `cargo tree`, with each repeat written out.
pub fn tree(root: &Path, options: &[&str]) -> Result<String> {
    output(cargo().args(["tree", "--quiet", "--no-dedupe"]).args(options).current_dir(root))
}

/// Runs a command that must succeed, and gives its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {program}"))?;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    ensure!(output.status.success(), "{program} failed ({})\n{text}", output.status);
    Ok(text)
}

/// Runs a command that must succeed.
pub fn succeed(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// Replaces this process, so that signals reach the command and its exit code is ours.
#[cfg(unix)]
pub fn hand_over(command: &mut Command) -> Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command)).context("cannot start cargo")
}

/// Runs the command, and takes its exit code.
#[cfg(not(unix))]
pub fn hand_over(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().context("cannot start cargo")?;
    Ok(ExitCode::from(status.code().map_or(1, |code| code as u8)))
}
