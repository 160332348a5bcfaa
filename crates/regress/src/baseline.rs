//! Work counts, and the file that keeps them: CSV with a line for each target that a run reached.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};
use std::path::Path;

use logitlab_results::{Results, Run};
use serde::{Deserialize, Serialize};

use crate::error::{GateError, Result};

/// The first line, up to the version.
const LABEL: &str = "# logitlab work counts, version ";
const VERSION: u32 = 1;

/// Names a run.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub problem: String,
    pub solver: String,
    pub seed: Option<u64>,
}

impl Key {
    pub fn of(run: &Run) -> Self {
        Self { problem: run.problem.clone(), solver: run.solver.clone(), seed: run.seed }
    }
}

/// The work to a gap.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Count {
    pub gap: f64,
    pub iterations: u64,
    pub passes: f64,
}

#[derive(Serialize, Deserialize)]
struct Line {
    problem: String,
    solver: String,
    seed: Option<u64>,
    /// As text, so that every gap has an exponent. Empty, like the counts, for a run that reached none.
    gap: String,
    iterations: Option<u64>,
    passes: Option<f64>,
}

/// Each run's counts, the loosest gap first.
#[derive(Debug, Default, PartialEq)]
pub struct Baseline(pub BTreeMap<Key, Vec<Count>>);

impl Baseline {
    /// The error is a problem that two of the results have.
    pub fn of<'r>(results: impl Iterator<Item = &'r Results>) -> std::result::Result<Self, String> {
        let mut runs = BTreeMap::new();
        for run in results.flat_map(|results| &results.runs) {
            let counts = run.targets.iter().filter_map(|target| {
                let passes = (10.0 * target.passes?).round() / 10.0;
                Some(Count { gap: target.gap, iterations: target.iterations?, passes })
            });
            if runs.insert(Key::of(run), counts.collect()).is_some() {
                return Err(run.problem.clone());
            }
        }
        Ok(Self(runs))
    }

    pub fn solvers(&self) -> impl Iterator<Item = String> {
        self.0.keys().map(|key| key.solver.clone())
    }

    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => Self::parse(&text.map_err(GateError::file(path))?)
                .map(Some)
                .map_err(GateError::file(path)),
        }
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        match text.lines().next().and_then(|line| line.strip_prefix(LABEL)?.trim().parse().ok()) {
            Some(..=VERSION) => {}
            Some(version) => {
                return Err(format!(
                    "it has version {version}, and this logitlab reads up to {VERSION}"
                ));
            }
            None => {
                return Err(format!(
                    "this is not a baseline, which starts with `{LABEL}{VERSION}`"
                ));
            }
        }
        let mut reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(text.as_bytes());
        let mut runs: BTreeMap<Key, Vec<Count>> = BTreeMap::new();
        for line in reader.deserialize() {
            let Line { problem, solver, seed, gap, iterations, passes } =
                line.map_err(|error| error.to_string())?;
            let count = match (gap.parse(), iterations, passes) {
                (Ok(gap), Some(iterations), Some(passes)) => {
                    Some(Count { gap, iterations, passes })
                }
                (_, None, None) if gap.is_empty() => None,
                _ => {
                    return Err(format!(
                        "a line of {solver} on {problem} lacks its gap, iterations or passes"
                    ));
                }
            };
            runs.entry(Key { problem, solver, seed }).or_default().extend(count);
        }
        Ok(Self(runs))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        logitlab_data::write_atomically_with(path, |out| {
            writeln!(out, "{LABEL}{VERSION}")?;
            let mut writer = csv::WriterBuilder::new().comment(Some(b'#')).from_writer(out);
            for (Key { problem, solver, seed }, counts) in &self.0 {
                for count in counts.iter().map(Some).chain(counts.is_empty().then_some(None)) {
                    writer.serialize(Line {
                        problem: problem.clone(),
                        solver: solver.clone(),
                        seed: *seed,
                        gap: count.map_or(String::new(), |count| format!("{:e}", count.gap)),
                        iterations: count.map(|count| count.iterations),
                        passes: count.map(|count| count.passes),
                    })?;
                }
            }
            writer.flush()
        })
        .map_err(GateError::file(path))
    }

    /// A line for each run whose counts differ in `later`, on the tightest gap where they do.
    pub fn differences(&self, later: &Self) -> Vec<String> {
        let keys: BTreeSet<&Key> = self.0.keys().chain(later.0.keys()).collect();
        let describe = |key: &Key| {
            let change = match (self.0.get(key), later.0.get(key)) {
                (None, _) => "new".into(),
                (_, None) => "removed".into(),
                (Some(old), Some(new)) => {
                    let at =
                        (0..old.len().max(new.len())).rfind(|&at| old.get(at) != new.get(at))?;
                    let text = |count: Option<&Count>| {
                        count.map_or("not reached".into(), Count::to_string)
                    };
                    format!("{} → {}", text(old.get(at)), text(new.get(at)))
                }
            };
            Some(format!("{} on {}: {change}", key.solver, key.problem))
        };
        keys.into_iter().filter_map(describe).collect()
    }
}

impl std::fmt::Display for Count {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{:e} in {} iterations and {} passes",
            self.gap, self.iterations, self.passes
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = include_str!("../tests/baseline-v1.csv");

    #[test]
    fn a_version_1_file_opens_whole_and_is_written_back_the_same() {
        let baseline = Baseline::parse(VERSION_1).unwrap();
        let key = Key { problem: "#1".into(), solver: "sgd[a=1, b=2]".into(), seed: Some(0) };
        assert_eq!(baseline.0[&key], [Count { gap: 1e-2, iterations: 3, passes: 4.5 }]);
        assert_eq!(baseline.0.values().map(Vec::len).collect::<Vec<_>>(), [1, 0, 2]);
        assert_eq!(Baseline::parse(&VERSION_1.replace('\n', "\r\n")).unwrap(), baseline);
        let file = tempfile::NamedTempFile::new().unwrap();
        baseline.write(file.path()).unwrap();
        assert_eq!(std::fs::read_to_string(file.path()).unwrap(), VERSION_1);
    }

    #[test]
    fn a_newer_or_damaged_file_is_refused() {
        for (from, to, cause) in [
            ("version 1", "version 2", "reads up to 1"),
            ("# logitlab", "#", "not a baseline"),
            (",4.5", ",", "lacks"),
            (",4.5", ",x", "line: 3"),
        ] {
            let error = Baseline::parse(&VERSION_1.replace(from, to)).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
