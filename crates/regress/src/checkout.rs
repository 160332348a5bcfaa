//! Getting and building a revision, in a repository of its own: the user's is only read.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{GateError, Result};

/// Runs a command that must succeed, and gives its standard output.
pub fn output(command: &mut Command, what: &str) -> Result<String> {
    let failure = |cause: String| GateError::Command { what: what.into(), cause };
    let output =
        command.stdin(Stdio::null()).output().map_err(|error| failure(error.to_string()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let cause = errors.rsplit("error: ").next().map(str::trim).filter(|cause| !cause.is_empty());
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into()),
        false => Err(failure(cause.map_or(output.status.to_string(), String::from))),
    }
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // In a hook these point at the user's repository, whatever the folder.
    git.current_dir(folder)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE");
    git
}

/// The commit that `revision` names in the repository around `folder`.
pub fn commit(folder: &Path, revision: &str) -> Result<String> {
    let arguments =
        ["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")];
    output(git(folder).args(arguments), &format!("finding the revision `{revision}`"))
}

/// Checks out `commit` under `scratch`. Returns that tree, and its counterpart of `folder`. Files that
/// did not change since the last time keep their dates, so a build is incremental.
pub fn export(folder: &Path, commit: &str, scratch: &Path) -> Result<(PathBuf, PathBuf)> {
    let (tree, what) = (scratch.join("base"), "checking out the base");
    let ask = |option: &str| output(git(folder).args(["rev-parse", option]), what);
    let (root, prefix) = (ask("--show-toplevel")?, ask("--show-prefix")?);
    output(git(scratch).args(["init", "--quiet", "base"]), what)?;
    let any_commit = "--upload-pack=git -c uploadpack.allowAnySHA1InWant=true upload-pack";
    output(git(&tree).args(["fetch", "--quiet", "--depth=1", any_commit, &root, commit]), what)?;
    output(git(&tree).args(["checkout", "--quiet", "--force", "--detach", commit]), what)?;
    let folder = tree.join(prefix);
    std::fs::create_dir_all(&folder).map_err(GateError::file(&folder))?;
    Ok((tree, folder))
}

/// Runs the config's `build` in `folder`. Cargo is given `target`, so that two trees never share one.
pub fn build(words: &[String], folder: &Path, target: Option<&Path>) -> Result<()> {
    let Some((program, arguments)) = words.split_first() else { return Ok(()) };
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(folder)
        .envs(target.map(|target| ("CARGO_TARGET_DIR", target)));
    let what = format!("`{}` in {}", words.join(" "), folder.display());
    output(command.stderr(Stdio::inherit()), &what).map(drop)
}
