//! `cargo xtask regress` and `cargo xtask bless`: the gate of `logitlab`, on this checkout's config.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::{cargo, plugin};

pub fn run(subcommand: &str, arguments: &[OsString]) -> Result<ExitCode> {
    let (root, target) = (cargo::root()?, cargo::target()?);
    cargo::succeed(&mut cargo::release("build", "logitlab-cli")?)?;
    let scratch = target.join("regress");
    if arguments.iter().any(|argument| argument.to_string_lossy().starts_with("--base")) {
        plugin::share_build(&root, &scratch.join("base/target"), &["logitlab-cli"]);
    }
    let mut logitlab = cargo::command(target.join("release/logitlab"));
    logitlab
        .arg(subcommand)
        .arg(root.join("configs/regress/gate.yaml"))
        .arg("--scratch")
        .arg(scratch);
    cargo::hand_over(logitlab.args(arguments))
}
