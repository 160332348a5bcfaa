//! A benchmark's config, checked and with its grids expanded. `docs/config.md` lists the keys.

mod node;
mod problems;
mod solvers;

use std::path::{Path, PathBuf};

use logitlab_results::Budget;

use crate::error::{HarnessError, Result};
use crate::machine;
pub(crate) use node::{Fault, Place, combinations, label, unknown};
use node::{Node, Parsed};
pub(crate) use problems::{DataSpec, L2, ProblemSpec};
pub(crate) use solvers::{Axis, Origin, SolverSpec};

const KEYS: [&str; 9] =
    ["title", "problems", "solvers", "targets", "budget", "seeds", "repeats", "threads", "tuning"];

/// A larger file is most likely data, given by mistake.
const MOST_BYTES: u64 = 1_000_000;

/// The tightest target. Below it, rounding in `F` decides who reaches it.
const TIGHTEST_TARGET: f64 = 1e-14;

/// A benchmark's config.
#[derive(Debug)]
pub struct Config {
    path: PathBuf,
    pub(crate) folder: PathBuf,
    pub(crate) text: String,
    pub(crate) title: String,
    pub(crate) problems: Vec<ProblemSpec>,
    pub(crate) solvers: Vec<SolverSpec>,
    pub(crate) targets: Vec<f64>,
    pub(crate) budget: Budget,
    pub(crate) seeds: u32,
    pub(crate) repeats: u32,
    pub(crate) threads: usize,
    pub(crate) tuning_trials: u32,
    pub(crate) tuning_seconds: Option<f64>,
}

impl Config {
    /// Reads and checks a file. An error names the line and, for a wrong name, the nearest one.
    pub fn read(path: &Path) -> Result<Self> {
        let size = path.metadata().map_err(HarnessError::file(path))?.len();
        if size > MOST_BYTES {
            let message = format!("it has {size} bytes, and the limit of a config is {MOST_BYTES}");
            return Err(HarnessError::Config { path: path.into(), line: None, message });
        }
        let text = std::fs::read_to_string(path).map_err(HarnessError::file(path))?;
        let absolute = path.canonicalize().map_err(HarnessError::file(path))?;
        let mut config = Self {
            path: path.into(),
            folder: absolute.parent().unwrap_or(&absolute).into(),
            text: text.trim_start_matches('\u{feff}').into(),
            title: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            problems: Vec::new(),
            solvers: Vec::new(),
            targets: vec![1e-2, 1e-4, 1e-6],
            budget: Budget { seconds: 5.0, ..Budget::default() },
            seeds: 3,
            repeats: 5,
            threads: machine::n_cores(),
            tuning_trials: 8,
            tuning_seconds: None,
        };
        let parse = |mut value: serde_yaml::Value| value.apply_merge().map(|()| value);
        let value = serde_yaml::from_str(&config.text).and_then(parse).map_err(|error| {
            let line = error.location().map(|at| at.line());
            HarnessError::Config { path: path.into(), line, message: error.to_string() }
        })?;
        match config.fill(&Node::root(&value)) {
            Ok(()) => Ok(config),
            Err(fault) => Err(config.error(fault)),
        }
    }

    pub(crate) fn error(&self, Fault { place, message }: Fault) -> HarnessError {
        HarnessError::Config { path: self.path.clone(), line: place.line(&self.text), message }
    }

    fn fill(&mut self, root: &Node<'_>) -> Parsed<()> {
        let entries = root.entries()?;
        for entry in &entries {
            match entry.key {
                "title" => self.title = entry.text()?,
                "targets" => self.targets = targets(entry)?,
                "budget" => self.budget = budget(entry, self.budget)?,
                "seeds" => self.seeds = entry.count(10_000)? as u32,
                "repeats" => self.repeats = entry.count(10_000)? as u32,
                "threads" => self.threads = entry.count(1024)? as usize,
                "tuning" => self.fill_tuning(entry)?,
                "problems" | "solvers" => {}
                _ => return Err(entry.unknown_key(KEYS)),
            }
        }
        let list = |key: &str| {
            let entry = entries.iter().find(|entry| entry.key == key);
            entry.ok_or_else(|| root.place.fault(format!("`{key}` is missing")))?.items()
        };
        let mut names = std::collections::HashSet::new();
        for entry in list("problems")? {
            for problem in problems::parse(&entry, &self.folder, self.budget)? {
                if !names.insert(problem.name.clone()) {
                    return Err(entry
                        .place
                        .fault(format!("two problems are named `{}`", problem.name)));
                }
                self.problems.push(problem);
            }
        }
        for entry in list("solvers")? {
            self.solvers.extend(solvers::parse(&entry, &self.folder, &self.problems)?);
        }
        Ok(())
    }

    fn fill_tuning(&mut self, node: &Node<'_>) -> Parsed<()> {
        for entry in node.entries()? {
            match entry.key {
                "trials" => self.tuning_trials = entry.count(10_000)? as u32,
                "seconds" => self.tuning_seconds = Some(entry.positive()?),
                _ => return Err(entry.unknown_key(["trials", "seconds"])),
            }
        }
        Ok(())
    }
}

fn targets(node: &Node<'_>) -> Parsed<Vec<f64>> {
    let expected = format!("gaps from {TIGHTEST_TARGET:e} to below 1");
    let gap = |item: &Node<'_>| item.number(&expected, |gap| (TIGHTEST_TARGET..1.0).contains(&gap));
    let mut gaps = node.items()?.iter().map(gap).collect::<Parsed<Vec<_>>>()?;
    gaps.sort_by(|a, b| b.total_cmp(a));
    gaps.dedup();
    Ok(gaps)
}

/// `budget` with the parts that `node` sets.
fn budget(node: &Node<'_>, mut budget: Budget) -> Parsed<Budget> {
    for entry in node.entries()? {
        match entry.key {
            "seconds" => {
                budget.seconds =
                    entry.number("above 0 and at most 1e9", |s| s > 0.0 && s <= 1e9)?;
            }
            "passes" => budget.passes = Some(entry.positive()?),
            "iterations" => budget.iterations = Some(entry.count(10u64.pow(15))?),
            "memory_mb" => budget.memory_bytes = Some(entry.count(10u64.pow(9))? * 1_000_000),
            _ => return Err(entry.unknown_key(["seconds", "passes", "iterations", "memory_mb"])),
        }
    }
    Ok(budget)
}
