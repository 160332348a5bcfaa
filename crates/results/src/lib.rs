//! The contents of `results.json`: what a benchmark writes and a report reads.
//!
//! JSON has no NaN or infinity, so every number here is finite, and one that may not be is an
//! `Option`. A *gap* is `(F − F*)/(F(0) − F*)`, or `F − F*` where zero is the optimum.

mod problem;
mod run;

use serde::{Deserialize, Deserializer, Serialize};

pub use problem::{DataFile, Model, OptimumKind, Problem};
pub use run::{
    Guarantee, HeldOut, Run, Setting, Settings, Source, Status, Target, Trace, Trial, Tuning,
};

/// The newest format that this build reads, and the one that it writes.
pub const FORMAT_VERSION: u32 = 1;

/// The version of a file's format. Reading one above [`FORMAT_VERSION`] is an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Version(pub u32);

impl Default for Version {
    fn default() -> Self {
        Self(FORMAT_VERSION)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            version @ ..=FORMAT_VERSION => Ok(Self(version)),
            version => Err(serde::de::Error::custom(format!(
                "these results have format version {version}, and this logitlab reads up to \
                 {FORMAT_VERSION}: update it"
            ))),
        }
    }
}

/// One benchmark.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Results {
    /// It is written first, so that a newer file is refused before its other keys are read.
    pub format_version: Version,
    /// The config's `title`, or its file name.
    pub title: String,
    /// When the benchmark started, in seconds since 1970.
    pub started: u64,
    /// The version of logitlab.
    pub logitlab_version: String,
    /// The commit checked out where the config lies, with `-dirty` after it if files differ.
    pub commit: Option<String>,
    /// Whether logitlab was built with debug assertions, which makes its times unrepresentative.
    pub debug_build: bool,
    /// Where it ran.
    pub machine: Machine,
    /// The threads that each solver was given.
    pub threads: usize,
    /// The text of the config.
    pub config: String,
    /// The gaps to reach, loosest first.
    pub targets: Vec<f64>,
    /// What each run may spend.
    pub budget: Budget,
    /// The number of seeds that a seeded solver ran on.
    pub seeds: u32,
    /// How often each run was timed.
    pub repeats: u32,
    /// The problems, with grids expanded, in the config's order.
    pub problems: Vec<Problem>,
    /// One for each problem, solver and seed, in the config's order.
    pub runs: Vec<Run>,
}

/// A computer. Times are comparable only between equal values.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Machine {
    /// The processor's name.
    pub cpu: String,
    /// The logical cores that the process may use.
    pub cores: usize,
    /// The widest vector instructions in use, such as `AVX-512`.
    pub simd: String,
    /// The memory that the process may use.
    pub memory_bytes: u64,
    /// The operating system and the architecture.
    pub system: String,
    /// A digest of the host's name, which tells machines of one kind apart without naming them.
    pub id: String,
}

/// What one run may spend, set-up included.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Budget {
    /// The solver's own wall time.
    pub seconds: f64,
    /// Passes over the data.
    pub passes: Option<f64>,
    /// Steps.
    pub iterations: Option<u64>,
    /// Resident memory beyond the data.
    pub memory_bytes: Option<u64>,
}
