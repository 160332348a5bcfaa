//! `cargo xtask test`: the Rust tests, and then the Python tests on the same build.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use crate::{cargo, edits, peers};

/// Lays the package out under `target`, with the native module of a `profile`, and returns its place for
/// `PYTHONPATH`. A wheel would need a build of its own.
pub fn assemble(root: &Path, profile: &str) -> Result<PathBuf> {
    let (source, built) = (root.join("python"), cargo::target()?.join(profile));
    let site = built.join("site");
    if site.exists() {
        std::fs::remove_dir_all(&site)?;
    }
    for file in edits::files_under(&source.join("logitlab"))? {
        edits::copy_with_time(&file, &site.join(file.strip_prefix(&source)?))?;
    }
    let library = built.join(format!("{DLL_PREFIX}logitlab_native{DLL_SUFFIX}"));
    edits::copy_with_time(&library, &site.join("logitlab/_native.abi3.so"))?;
    Ok(site)
}

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let pytest_options = match arguments {
        [] => None,
        [first, rest @ ..] if first == "--python" => Some(rest),
        _ => return Err(crate::misuse("test")),
    };
    let (root, environment) = (cargo::root()?, cargo::target()?.join("python"));
    let requirements = root.join("python/requirements.txt");
    let installing = std::thread::spawn(move || peers::install_python(&environment, &requirements));
    // With the tests' dependencies, so that both builds have the same features.
    cargo::succeed(
        cargo::cargo()
            .args(["build", "--workspace", "--lib", "--bins", "--tests"])
            .current_dir(&root),
    )?;
    if pytest_options.is_none() {
        cargo::succeed(cargo::cargo().args(["test", "--workspace"]).current_dir(&root))?;
    }
    let mut pytest =
        cargo::command(installing.join().map_err(|_| anyhow!("pip could not be run"))??);
    pytest.args(["-m", "pytest"]).args(pytest_options.unwrap_or_default());
    cargo::hand_over(pytest.env("PYTHONPATH", assemble(&root, "debug")?).current_dir(&root))
}
