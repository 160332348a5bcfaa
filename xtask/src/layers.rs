//! `cargo xtask layers`: dependencies between the workspace's crates point one way.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::cargo;

/// Each crate by its folder, lowest layer first. A crate may use those of lower layers only.
const LAYERS: &[&[&str]] = &[
    &["crates/files", "crates/linalg", "crates/results"],
    &["crates/kernels", "crates/report"],
    &["crates/core"],
    &["crates/stochastic"],
    &[SOLVERS],
    &[AUTO],
    &[REGISTRY, "crates/data", "crates/plugin", "crates/conformance"],
    &["crates/harness", "crates/plugin/fixtures", "crates/regress", "crates/summary"],
    &["crates/cli", "benches", "xtask"],
    &["crates/python"],
];

const SOLVERS: &str = "crates/solvers/";
const AUTO: &str = "crates/solvers/auto";
const REGISTRY: &str = "crates/logitlab";

fn layer(folder: &str) -> Option<usize> {
    let name = if folder.starts_with(SOLVERS) && folder != AUTO { SOLVERS } else { folder };
    LAYERS.iter().position(|layer| layer.contains(&name))
}

/// Why `user` may not depend on `used`.
fn objection(user: &str, used: &str) -> Option<&'static str> {
    if used.starts_with(SOLVERS) && user != AUTO && user != REGISTRY {
        Some("only `auto` and the registry use solver crates")
    } else if user.starts_with(SOLVERS) && ["crates/results", "crates/report"].contains(&used) {
        Some("a solver knows nothing of races")
    } else {
        (layer(used)? >= layer(user)?).then_some("it is not in a lower layer")
    }
}

/// The faults in a `cargo tree` of depth 1, whose lines begin with their depth.
fn faults(tree: &str, root: &str) -> Vec<String> {
    let (mut user, mut faults) = (String::new(), Vec::new());
    for line in tree.lines() {
        let Some((_, folder)) = line.split_once(&format!("({root}")) else { continue };
        let folder = folder.trim_end_matches(')').replace('\\', "/").trim_matches('/').to_string();
        if line.starts_with('0') {
            faults.extend(layer(&folder).is_none().then(|| format!("{folder} is in no layer")));
            user = folder;
        } else if let Some(why) = objection(&user, &folder) {
            faults.push(format!("{user} must not use {folder}: {why}"));
        }
    }
    faults
}

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let [] = arguments else { return Err(crate::misuse("layers")) };
    let root = cargo::root()?;
    // Tests may use any crate.
    let tree =
        cargo::tree(&root, &["--workspace", "--depth=1", "--prefix=depth", "-e", "normal,build"])?;
    let faults = faults(&tree, &root.to_string_lossy());
    faults.iter().for_each(|fault| eprintln!("error: {fault} (see xtask/src/layers.rs)"));
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_kind_of_wrong_dependency_is_named() {
        let tree = "\
0auto v1 (/r/crates/solvers/auto)
1newton v1 (/r/crates/solvers/newton)
0sgd v1 (/r/crates/solvers/sgd)
1core v1 (/r/crates/core)
1rand v1
1newton v1 (/r/crates/solvers/newton)
1plugin v1 (/r/crates/plugin)
0kernels v1 (/r/crates/kernels)
1core v1 (/r/crates/core)
0stray v1 (/r/crates/stray)";
        assert_eq!(
            super::faults(tree, "/r"),
            [
                "crates/solvers/sgd must not use crates/solvers/newton: only `auto` and the \
                 registry use solver crates",
                "crates/solvers/sgd must not use crates/plugin: it is not in a lower layer",
                "crates/kernels must not use crates/core: it is not in a lower layer",
                "crates/stray is in no layer",
            ]
        );
    }
}
