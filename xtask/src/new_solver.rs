//! `cargo xtask new-solver`: a working solver crate, in this workspace or as a plugin elsewhere.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use crate::{cargo, edits, plugin, say};

const TEMPLATE: &str = include_str!("../templates/solver.rs");
const TEMPLATE_NAME: &str = "name-of-solver";

/// Names that YAML does not read as text, or that a library cannot have.
const RESERVED: &[&str] = &["true", "false", "null", "std", "alloc", "test"];

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let (name, outside) = match arguments {
        [name] => (name, None),
        [name, flag, folder] | [flag, folder, name] if flag == "--outside" => (name, Some(folder)),
        _ => return Err(crate::misuse("new-solver")),
    };
    let (root, name) = (cargo::root()?, &*name.to_string_lossy());
    check_name(&root, name)?;
    match outside.map(Path::new) {
        None => {
            edits::write_all(&linked_files(&root, name)?)?;
            say(&format!(
                "Made crates/solvers/{name}. Its update rule is in src/lib.rs.\n\n  \
                 test it:  cargo xtask check-solver {name}\n  \
                 race it:  add `- {name}` to a config's solvers, then cargo xtask bench CONFIG"
            ));
        }
        Some(folder) => make_outside(&root, name, folder)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The name as a Rust identifier.
pub fn identifier(name: &str) -> String {
    name.replace('-', "_")
}

fn check_name(root: &Path, name: &str) -> Result<()> {
    const LONGEST: usize = 40;
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.split(['-', '_']).all(is_word)
            && name.len() <= LONGEST,
        "`{name}` cannot name a solver: start with a letter, and use at most {LONGEST} lower-case \
         letters and digits, with `-` or `_` between words"
    );
    ensure!(!RESERVED.contains(&name), "`{name}` cannot name a solver: Rust or YAML reserves it");
    let folder = Path::new("crates/solvers").join(name);
    ensure!(!root.join(&folder).exists(), "{} already exists", folder.display());
    let packages = edits::read(&root.join("Cargo.lock"))? + &edits::read(&root.join("Cargo.toml"))?;
    let is_taken = |line: &str| {
        let package = line.trim_start_matches("name = \"").split(['"', ' ']).next();
        package.map(identifier) == Some(identifier(&format!("logitlab-{name}")))
    };
    ensure!(!packages.lines().any(is_taken), "there is already a package `logitlab-{name}`");
    // A crate may hold methods of other names, each given to `SolverInfo::new` or to a helper.
    for file in edits::files_under(&root.join("crates/solvers"))? {
        if file.extension().is_some_and(|extension| extension == "rs") {
            let code: String = edits::read(&file)?.split_whitespace().collect();
            let declares = |call| code.contains(&format!("{call}(\"{name}\","));
            if ["SolverInfo::new", "info"].into_iter().any(declares) {
                bail!(
                    "there is already a solver `{name}`, in {}",
                    file.strip_prefix(root)?.display()
                );
            }
        }
    }
    Ok(())
}

fn source(name: &str) -> String {
    TEMPLATE.replace(TEMPLATE_NAME, name)
}

/// The file at `path` with `line` added after the last line that `follows` picks.
fn with_line(path: PathBuf, follows: fn(&str) -> bool, line: &str) -> Result<(PathBuf, String)> {
    let text = edits::read(&path)?;
    let mut lines: Vec<_> = text.lines().collect();
    let last = lines.iter().rposition(|line| follows(line));
    lines.insert(
        1 + last.with_context(|| format!("no place in {} for `{line}`", path.display()))?,
        line,
    );
    let text = lines.join("\n") + "\n";
    Ok((path, text))
}

fn linked_files(root: &Path, name: &str) -> Result<Vec<(PathBuf, String)>> {
    let (folder, version) = (root.join("crates/solvers").join(name), env!("CARGO_PKG_VERSION"));
    let manifest = format!(
        r#"[package]
name = "logitlab-{name}"
description = "The {name} solver"
version.workspace = true
edition.workspace = true
rust-version.workspace = true
license.workspace = true

[dependencies]
logitlab-core.workspace = true

[dev-dependencies]
logitlab-conformance.workspace = true

[lints]
workspace = true
"#
    );
    Ok(vec![
        (folder.join("Cargo.toml"), manifest),
        (folder.join("src/lib.rs"), source(name)),
        with_line(
            root.join("Cargo.toml"),
            |line| line.contains("{ path = \"crates/solvers/"),
            &format!(
                r#"logitlab-{name} = {{ path = "crates/solvers/{name}", version = "{version}" }}"#
            ),
        )?,
        with_line(
            root.join("crates/logitlab/Cargo.toml"),
            |line| line == "[dependencies]",
            &format!("logitlab-{name}.workspace = true"),
        )?,
        with_line(
            root.join("crates/logitlab/src/registry.rs"),
            |line| line.ends_with("::METHODS,"),
            &format!("    logitlab_{}::METHODS,", identifier(name)),
        )?,
    ])
}

fn make_outside(root: &Path, name: &str, folder: &Path) -> Result<()> {
    ensure!(!folder.as_os_str().is_empty(), "`--outside` needs a folder");
    if folder.exists() {
        let is_bare = folder.read_dir().is_ok_and(|mut entries| {
            entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git"))
        });
        ensure!(is_bare, "{} already exists, and is not an empty folder", folder.display());
    }
    let export = "logitlab_plugin::export!(METHODS);\n\nconst NAME";
    let code = source(name).replacen("const NAME", export, 1);
    let mut files =
        plugin::crate_files(root, folder, name, ("logitlab-core", "crates/core"), code)?;
    files.push((folder.join(".gitignore"), "/target\n".into()));
    edits::write_all(&files)?;
    plugin::share_build(root, &folder.join("target"), &plugin::PACKAGES);
    let library = format!("target/release/{DLL_PREFIX}{}{DLL_SUFFIX}", identifier(name));
    let (library, folder) = (folder.canonicalize()?.join(library), folder.display());
    say(&format!(
        "Made {folder}. Its update rule is in src/lib.rs.\n\n  \
         build it:  cargo build --release, in that folder\n  \
         test it:   cargo xtask check-solver LIBRARY, in this checkout\n  \
         race it:   add `- {{ plugin: LIBRARY }}` to a config's solvers\n\n\
         LIBRARY will be {}",
        library.display()
    ));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_and_taken_names_are_refused_with_their_cause() {
        let root = cargo::root().unwrap();
        let long = "a".repeat(41);
        for name in ["", "Heavy", "9lives", "a b", "../up", "a--b", "end-", "--outside", "é", &long]
        {
            let error = check_name(&root, name).unwrap_err().to_string();
            assert!(error.contains("start with a letter"), "{name}: {error}");
        }
        for (name, cause) in [
            ("null", "reserves"),
            ("newton", "crates/solvers/newton already exists"),
            ("quasi_newton", "already a package"),
            ("core", "already a package"),
            ("lbfgs", "already a solver"),
            ("fisher", "already a solver"),
            ("gis", "already a solver"),
        ] {
            let error = check_name(&root, name).unwrap_err().to_string();
            assert!(error.contains(cause), "{name}: {error}");
        }
        check_name(&root, "a_name-that-is-free2").unwrap();
    }

    #[test]
    fn a_linked_solver_adds_one_line_to_each_shared_file() {
        let files = linked_files(&cargo::root().unwrap(), "not-yet-made").unwrap();
        let added: Vec<_> = (files[2..].iter())
            .map(|(path, text)| {
                let new =
                    text.lines().find(|line| identifier(line).contains("not_yet_made")).unwrap();
                assert_eq!(text.replace(&format!("{new}\n"), ""), edits::read(path).unwrap());
                new.trim().split(' ').next().unwrap()
            })
            .collect();
        assert_eq!(
            added,
            [
                "logitlab-not-yet-made",
                "logitlab-not-yet-made.workspace",
                "logitlab_not_yet_made::METHODS,"
            ]
        );
    }

    #[test]
    fn a_folder_with_files_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        edits::write(&folder.path().join("notes"), "mine").unwrap();
        let error = make_outside(&cargo::root().unwrap(), "mine", folder.path()).unwrap_err();
        assert!(error.to_string().contains("is not an empty folder"));
        assert_eq!(edits::files_under(folder.path()).unwrap().len(), 1);
    }
}
