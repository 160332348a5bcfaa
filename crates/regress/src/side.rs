//! One build, and the races run by it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use logitlab_results::Results;
use serde_json::{Value, json};

use crate::checkout::output;
use crate::config::{Config, Race};
use crate::error::{GateError, Result};

/// In `solvers`, every built-in solver that a build has.
const ALL: &str = "all";

pub struct Side<'c> {
    name: &'static str,
    config: &'c Config,
    program: Vec<OsString>,
    /// The config's folder in this build's tree, from which plugins are found. Data come from the new tree.
    folder: PathBuf,
    scratch: PathBuf,
    built_ins: Vec<String>,
    /// Whether to leave out the solvers that it refuses, which are then new.
    is_lenient: bool,
    /// Each race's config file, once written. `None` if this build has none of its solvers.
    files: Mutex<BTreeMap<&'static str, Option<PathBuf>>>,
}

/// The name of a built-in solver that an entry asks for.
fn built_in(entry: &Value) -> Option<&str> {
    entry.as_str().or(entry.get("name")?.as_str().filter(|_| entry.get("plugin").is_none()))
}

fn start(program: &[OsString]) -> Command {
    let mut command = Command::new(program.first().cloned().unwrap_or_default());
    command.args(program.iter().skip(1));
    command
}

impl<'c> Side<'c> {
    pub fn new(
        name: &'static str,
        config: &'c Config,
        program: Vec<OsString>,
        folder: &Path,
        scratch: &Path,
    ) -> Result<Self> {
        let listing =
            output(start(&program).arg("solvers"), &format!("starting the {name} build"))?;
        let first_words = listing.lines().filter_map(|line| line.split(' ').next());
        let built_ins = first_words.filter(|word| !word.is_empty()).map(String::from).collect();
        let scratch = scratch.join("races").join(name);
        if scratch.exists() {
            std::fs::remove_dir_all(&scratch).map_err(GateError::file(&scratch))?;
        }
        std::fs::create_dir_all(&scratch).map_err(GateError::file(&scratch))?;
        let (folder, files) = (folder.into(), Mutex::default());
        Ok(Self { name, config, program, folder, scratch, built_ins, is_lenient: false, files })
    }

    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    fn has(&self, name: &str) -> bool {
        name == ALL || self.built_ins.iter().any(|own| own == name)
    }

    /// The built-in solvers that a race names and this build lacks.
    pub fn absent(&self, race: &Race) -> Vec<String> {
        let names = race.items("solvers").iter().filter_map(built_in);
        names.filter(|name| !self.has(name)).map(String::from).collect()
    }

    fn solvers(&self, race: &Race) -> Vec<Value> {
        let expand =
            |entry: &Value| match (entry.as_str(), entry.get("plugin").and_then(Value::as_str)) {
                (Some(ALL), _) => self.built_ins.iter().map(|name| json!(name)).collect(),
                (_, Some(plugin)) => {
                    let mut entry = entry.clone();
                    entry["plugin"] = json!(self.folder.join(plugin).to_string_lossy());
                    vec![entry]
                }
                _ => Vec::from_iter(
                    built_in(entry).is_none_or(|name| self.has(name)).then(|| entry.clone()),
                ),
            };
        race.items("solvers").iter().flat_map(expand).collect()
    }

    fn problems(&self, race: &Race) -> Vec<Value> {
        let mut problems = race.items("problems").to_vec();
        let sources = problems.iter_mut().filter_map(Value::as_object_mut).flatten();
        for (_, source) in sources.filter(|(key, _)| ["data", "test"].contains(&key.as_str())) {
            let paths = match source {
                Value::Array(items) => &mut items[..],
                item => std::slice::from_mut(item),
            };
            for path in paths {
                let file = path.as_str().map(|path| self.config.folder.join(path));
                if let Some(file) = file.filter(|file| file.is_file()) {
                    *path = json!(file.to_string_lossy());
                }
            }
        }
        problems
    }

    fn write(&self, name: &str, keys: &Value) -> Result<PathBuf> {
        let path = self.scratch.join(name).with_extension("yaml");
        let text = serde_yaml::to_string(keys).map_err(GateError::file(&path))?;
        std::fs::write(&path, text).map_err(GateError::file(&path))?;
        Ok(path)
    }

    fn bench(&self, file: &Path, only: Option<&str>) -> Result<Results> {
        let (mut command, out) = (start(&self.program), file.with_extension(""));
        command.arg("bench").arg(file).arg("--fresh").arg("--out").arg(&out);
        command.args(only.map(|problem| format!("--only={problem}"))).current_dir(&self.scratch);
        output(&mut command, &format!("a race of the {} build", self.name))?;
        Ok(logitlab_report::read(&out)?)
    }

    fn takes(&self, solver: &Value) -> bool {
        let mut solver = solver.clone();
        solver.as_object_mut().map(|keys| keys.remove("problems"));
        let problem = json!({ "data": "heart_scale", "l2": 0.1 });
        let keys = json!({ "problems": [problem], "solvers": [solver], "budget": { "iterations": 1 }, "seeds": 1 });
        self.write("probe", &keys).and_then(|file| self.bench(&file, None)).is_ok()
    }

    fn prepare(&self, race: &Race) -> Result<Option<PathBuf>> {
        let mut solvers = self.solvers(race);
        solvers.retain(|solver| !self.is_lenient || solver.is_string() || self.takes(solver));
        let (mut keys, is_empty) = (Value::Object(race.keys.clone()), solvers.is_empty());
        (keys["problems"], keys["solvers"]) = (self.problems(race).into(), solvers.into());
        if race.is_timed() {
            // Idle threads spin, which counts as CPU time.
            keys["threads"] = json!(1);
        }
        (!is_empty).then(|| self.write(race.name, &keys)).transpose()
    }

    /// Runs a race, or one problem of it.
    pub fn run_only(&self, race: &Race, problem: Option<&str>) -> Result<Results> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if !files.contains_key(race.name) {
            files.insert(race.name, self.prepare(race)?);
        }
        files[race.name].as_ref().map_or(Ok(Results::default()), |file| self.bench(file, problem))
    }

    pub fn run(&self, race: &Race) -> Result<Results> {
        self.run_only(race, None)
    }
}
