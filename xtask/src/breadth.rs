//! `cargo xtask breadth`: times every feature through every interface, beside its peers.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::{cargo, test};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let (root, built) = (cargo::root()?, cargo::target()?.join("release"));
    let python = root.join("peers/.venv/bin/python");
    ensure!(python.exists(), "the peers are missing: run `cargo xtask install-peers`");
    let mut build = cargo::release("build", "logitlab-python")?;
    cargo::succeed(build.args(["--package", "logitlab-cli", "--package", "logitlab-benches"]))?;
    let mut script = cargo::command(python);
    script.arg(root.join("peers/breadth.py")).arg(built).args(arguments);
    cargo::hand_over(script.env("PYTHONPATH", test::assemble(&root, "release")?))
}
