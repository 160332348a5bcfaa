//! Installs the peers. Each part stands alone: a peer that is missing is `unsupported` in a race.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use crate::{cargo, say};

const CONDA_PROGRAMS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// Makes a virtual environment if need be, installs the requirements there, and returns its Python.
pub fn install_python(environment: &Path, requirements: &Path) -> Result<PathBuf> {
    let python = environment.join("bin/python");
    if !python.exists() {
        cargo::succeed(Command::new("python3").args(["-m", "venv"]).arg(environment))?;
    }
    let pip = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--no-compile",
        "--requirement",
    ];
    cargo::succeed(Command::new(&python).args(pip).arg(requirements))?;
    Ok(python)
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
    cargo::succeed(
        Command::new(conda).args(create).arg(environment).args(["r-glmnet=5.0", "r-jsonlite"]),
    )
}

pub fn install(arguments: &[OsString]) -> Result<ExitCode> {
    if !arguments.is_empty() {
        bail!("install-peers takes no arguments");
    }
    let (peers, mut code) = (cargo::root()?.join("peers"), ExitCode::SUCCESS);
    let python = install_python(&peers.join(".venv"), &peers.join("requirements.txt")).map(drop);
    for (name, outcome) in [("Python peers", python), ("glmnet", install_r(&peers))] {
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
