//! Installs the peers. Each part stands alone: a peer that is missing is `unsupported` in a race.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

use crate::{cargo, say};

const CONDA_PROGRAMS: [&str; 3] = ["micromamba", "mamba", "conda"];

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}

fn install_python(peers: &Path) -> Result<()> {
    let (environment, python) = (peers.join(".venv"), peers.join(".venv/bin/python"));
    if !python.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(environment))?;
    }
    let pip = ["-m", "pip", "install", "--quiet", "--requirement"];
    run(Command::new(python).args(pip).arg(peers.join("requirements.txt")))
}

fn install_r(peers: &Path) -> Result<()> {
    let environment = peers.join(".r");
    if environment.join("lib/R/library/glmnet").exists() {
        return Ok(());
    }
    let is_installed = |program: &&str| Command::new(program).arg("--version").output().is_ok();
    let conda = CONDA_PROGRAMS.into_iter().find(is_installed);
    let conda = conda.with_context(|| format!("it needs one of {}", CONDA_PROGRAMS.join(", ")))?;
    let create = ["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"];
    run(Command::new(conda).args(create).arg(environment).args(["r-glmnet=5.0", "r-jsonlite"]))
}

pub fn install(arguments: &[OsString]) -> Result<ExitCode> {
    if !arguments.is_empty() {
        bail!("install-peers takes no arguments");
    }
    let (peers, mut code) = (cargo::root()?.join("peers"), ExitCode::SUCCESS);
    for (name, outcome) in [("Python peers", install_python(&peers)), ("glmnet", install_r(&peers))]
    {
        match outcome {
            Ok(()) => say(&format!("{name}: installed")),
            Err(error) => {
                say(&format!("{name}: not installed: {error:#}"));
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}
