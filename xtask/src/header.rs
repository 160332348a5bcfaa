//! `cargo xtask header`: the C header, from the ABI's Rust source.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::{cargo, edits};

const SOURCE: &str = "crates/plugin/src/abi.rs";
const HEADER: &str = "include/logitlab.h";

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let only_checks = match arguments {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => return Err(crate::misuse("header")),
    };
    let (root, mut generator) = (cargo::root()?, cargo::cargo());
    generator.args(["run", "--quiet", "--package=xtask", "--bin=header", "--features=cbindgen"]);
    generator.args(["--config=profile.dev.opt-level=0", "--", SOURCE]).current_dir(&root);
    let (text, path) = (cargo::output(&mut generator)?, root.join(HEADER));
    if !only_checks {
        edits::write(&path, &text)?;
    } else if !edits::read(&path)?.lines().eq(text.lines()) {
        eprintln!(
            "error: {HEADER} does not match {SOURCE}. Run `cargo xtask header`, and raise \
             ABI_VERSION if plugins that are already built would break."
        );
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}
