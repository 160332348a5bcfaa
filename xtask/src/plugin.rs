//! Plugin crates outside the workspace, and `cargo xtask plugin`, which wraps a solver crate in one.
//!
//! Such a crate starts with the checkout's lock file, profiles and compiled dependencies. Cargo
//! reuses a compiled crate only if its features are the same too, so the manifest asks for those
//! that the rest of logitlab turns on.

use std::collections::BTreeSet;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::new_solver::identifier;
use crate::{cargo, edits, say};

/// What a plugin crate depends on.
pub const PACKAGES: [&str; 2] = ["logitlab-plugin", "logitlab-conformance"];

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let [name] = arguments else { return Err(crate::misuse("plugin")) };
    let (root, name) = (cargo::root()?, &*name.to_string_lossy());
    let folders = root.join("crates/solvers").read_dir()?.flatten();
    let known: BTreeSet<_> = folders.map(|entry| entry.file_name().display().to_string()).collect();
    ensure!(
        known.contains(name),
        "there is no solver crate `{name}`, only {}",
        Vec::from_iter(known).join(", ")
    );
    let target = cargo::target()?.join("plugins");
    let (folder, wrapper) = (target.join("wrappers").join(name), format!("{name}-plugin"));
    let code = format!("logitlab_plugin::export!(logitlab_{}::METHODS);\n", identifier(name));
    let solver = (&*format!("logitlab-{name}"), &*format!("crates/solvers/{name}"));
    edits::write_all(&crate_files(&root, &folder, &wrapper, solver, code)?)?;
    share_build(&root, &target, &PACKAGES);
    let mut build = cargo::cargo();
    cargo::succeed(
        build.current_dir(folder).args(["build", "--release", "--target-dir"]).arg(&target),
    )?;
    let library = format!("release/{DLL_PREFIX}{}{DLL_SUFFIX}", identifier(&wrapper));
    say(&target.join(library).display().to_string());
    Ok(ExitCode::SUCCESS)
}

pub fn measure_overhead(arguments: &[OsString]) -> Result<ExitCode> {
    let [] = arguments else { return Err(crate::misuse("plugin-overhead")) };
    cargo::hand_over(cargo::release("run", "logitlab-fixtures")?.args(["--example", "overhead"]))
}

/// A library that is compiled for the plugin or for its build, with its features.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Unit {
    is_for_build: bool,
    name: String,
    version: String,
    features: String,
}

/// The units that `package` takes from a registry.
fn units(root: &Path, package: &str) -> Result<BTreeSet<Unit>> {
    let lines = |edges| {
        let tree =
            cargo::tree(root, &["-p", package, "-e", edges, "--prefix=none", "-f", "{f} {p}"])?;
        anyhow::Ok(tree.lines().map(String::from).collect::<BTreeSet<_>>())
    };
    let (linked, all) = (lines("normal,no-proc-macro")?, lines("normal,build")?);
    let unit = |line: &String| match line.split(' ').collect::<Vec<_>>()[..] {
        // A package of the workspace has its folder after the version.
        [features, name, version] | [features, name, version, "(proc-macro)"] => Some(Unit {
            is_for_build: !linked.contains(line),
            name: name.into(),
            version: version.trim_start_matches('v').into(),
            features: features.into(),
        }),
        _ => None,
    };
    Ok(all.iter().filter_map(unit).collect())
}

/// The lines of `[dependencies]` and of `[build-dependencies]` that bring the features into line.
fn feature_requests(root: &Path) -> Result<[String; 2]> {
    let (own, mut sections) = (units(root, "logitlab-plugin")?, [String::new(), String::new()]);
    for Unit { is_for_build, name, version, features } in units(root, "logitlab-cli")? {
        let key = |unit: &&Unit| {
            (unit.is_for_build, &unit.name, &unit.version) == (is_for_build, &name, &version)
        };
        if own.iter().find(key).is_some_and(|unit| unit.features != features) {
            let alias = format!("{name}-{}", version.replace(['.', '+'], "-"));
            let features: Vec<_> = features.split(',').collect();
            sections[usize::from(is_for_build)] += &format!(
                "{alias} = {{ package = {name:?}, version = {version:?}, default-features = false, \
                 features = {features:?} }}\n"
            );
        }
    }
    let comment = "# Optional: with these features, cargo reuses what it compiled for logitlab.\n";
    Ok(sections.map(|lines| if lines.is_empty() { lines } else { format!("{comment}{lines}") }))
}

/// The `[profile]` tables of a manifest, without comments and without those for packages that a plugin lacks.
fn profiles(manifest: &str) -> String {
    let mut is_inside = false;
    let lines = manifest.lines().filter(|line| {
        if line.starts_with('[') {
            is_inside = line.starts_with("[profile.") && !line.ends_with(".package]");
        }
        is_inside && !line.starts_with('#')
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The files of a plugin crate in `folder` that uses one more `package` of the checkout, given with
/// its folder.
pub fn crate_files(
    root: &Path,
    folder: &Path,
    name: &str,
    package: (&str, &str),
    code: String,
) -> Result<Vec<(PathBuf, String)>> {
    let root_text =
        root.to_str().context("a manifest cannot hold the checkout's path: it is not UTF-8")?;
    let root_text = root_text.replace('\\', "\\\\").replace('"', "\\\"");
    let on = |(package, folder)| format!("{package} = {{ path = \"{root_text}/{folder}\" }}");
    let (first, plugin) = (on(package), on(("logitlab-plugin", "crates/plugin")));
    let conformance = on(("logitlab-conformance", "crates/conformance"));
    let (library, [requests, build_requests]) = (identifier(name), feature_requests(root)?);
    let profiles = profiles(&edits::read(&root.join("Cargo.toml"))?);
    let manifest = format!(
        r#"[package]
name = "logitlab-{name}"
version = "0.1.0"
edition = "2024"

[lib]
name = "{library}"
crate-type = ["cdylib"]

[dependencies]
{first}
{plugin}
{requests}
[build-dependencies]
{build_requests}
[dev-dependencies]
{conformance}

# The crate stands alone, even inside another workspace's folder.
[workspace]

{profiles}"#
    );
    Ok(vec![
        (folder.join("Cargo.toml"), manifest),
        (folder.join("Cargo.lock"), edits::read(&root.join("Cargo.lock"))?),
        (folder.join("src/lib.rs"), code),
    ])
}

/// Copies the dependencies of `packages` that the checkout has compiled for release into a new `target` folder.
/// A shared folder would let two plugins of one name pass for each other, and `cargo clean` in
/// one empty it for all. This only saves time, so a failure is no error.
pub fn share_build(root: &Path, target: &Path, packages: &[&str]) {
    let copy = || {
        let (from, to) = (cargo::target()?.join("release"), target.join("release"));
        if to.exists() || !from.exists() {
            return Ok(());
        }
        let mut wanted = BTreeSet::new();
        for package in packages {
            wanted.extend(units(root, package)?.iter().map(|unit| identifier(&unit.name)));
        }
        for file in edits::files_under(&from)? {
            // Under `deps`, `build` and `.fingerprint`, an entry is named `[lib]NAME-HASH[.TYPE]`.
            let place = file.strip_prefix(&from)?;
            let entry = place.iter().nth(1).unwrap_or_default().to_string_lossy();
            let name = identifier(entry.rsplit_once('-').unwrap_or_default().0);
            if wanted.contains(&name)
                || name.strip_prefix("lib").is_some_and(|name| wanted.contains(name))
            {
                edits::copy_with_time(&file, &to.join(place))
                    .inspect_err(|_| _ = std::fs::remove_dir_all(&to))?;
            }
        }
        anyhow::Ok(())
    };
    if let Err(error) = copy() {
        eprintln!("warning: the first build will compile every dependency: {error:#}");
    }
}
