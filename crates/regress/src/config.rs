//! A gate's config: how to build, and up to three races.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{GateError, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    #[serde(default)]
    build: Vec<String>,
    base_program: Option<PathBuf>,
    baseline: Option<PathBuf>,
    answers: Option<Map<String, Value>>,
    work: Option<Map<String, Value>>,
    time: Option<Map<String, Value>>,
}

pub struct Config {
    path: PathBuf,
    pub folder: PathBuf,
    pub build: Vec<String>,
    pub base_program: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub races: Vec<Race>,
}

/// A config for `logitlab bench`, named for the last tier that judges it.
pub struct Race {
    pub name: &'static str,
    pub keys: Map<String, Value>,
}

impl Race {
    pub fn is_counted(&self) -> bool {
        self.name != "answers"
    }

    pub fn is_timed(&self) -> bool {
        self.name == "time"
    }

    /// The items of a key that holds one or a list.
    pub fn items(&self, key: &str) -> &[Value] {
        match self.keys.get(key) {
            Some(Value::Array(items)) => items,
            Some(item) => std::slice::from_ref(item),
            None => &[],
        }
    }
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(GateError::file(path))?;
        let parse = || {
            let mut value: serde_yaml::Value = serde_yaml::from_str(&text)?;
            value.apply_merge()?;
            serde_yaml::from_value(value)
        };
        let Keys { build, base_program, baseline, answers, work, time } =
            parse().map_err(GateError::file(path))?;
        let folder = path.canonicalize().map_err(GateError::file(path))?.with_file_name("");
        let races = [("answers", answers), ("work", work), ("time", time)];
        let races = races.into_iter().filter_map(|(name, keys)| Some(Race { name, keys: keys? }));
        let baseline = baseline.map(|own| folder.join(own));
        let config = Self {
            path: path.into(),
            folder,
            build,
            base_program,
            baseline,
            races: races.collect(),
        };
        let solvers = || config.races.iter().map(|race| race.items("solvers"));
        if config.races.is_empty() || solvers().any(<[Value]>::is_empty) {
            Err(config
                .fault("give `answers`, `work` or `time`, each with its `problems` and `solvers`"))
        } else if solvers()
            .flatten()
            .any(|solver| solver.get("command").or(solver.get("tune")).is_some())
        {
            Err(config.fault("the gate cannot judge a `command` or a tuned solver, whose work depends on the clock"))
        } else {
            Ok(config)
        }
    }

    pub fn fault(&self, cause: &str) -> GateError {
        GateError::file(&self.path)(cause)
    }
}
