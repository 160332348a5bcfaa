//! What one solver did on one problem with one seed.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Named values, in the order of their names.
pub type Settings = BTreeMap<String, Setting>;

/// The value of a parameter or of a grid coordinate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Setting {
    Flag(bool),
    Integer(i64),
    Real(f64),
    Text(String),
}

impl Setting {
    /// The value, if it is a number.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Integer(integer) => Some(*integer as f64),
            Self::Real(real) => Some(*real),
            _ => None,
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(formatter),
            Self::Integer(integer) => integer.fmt(formatter),
            Self::Real(real) if *real != 0.0 && !(1e-3..1e9).contains(&real.abs()) => {
                write!(formatter, "{real:e}")
            }
            Self::Real(real) => real.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// One solver on one problem with one seed.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Run {
    /// The [`crate::Problem::name`].
    pub problem: String,
    /// The solver's name, followed in brackets by any parameters that the config set:
    /// `minibatch[batch_size=16]`. A tuned solver is `sgd[rate=tuned]` on every problem.
    pub solver: String,
    /// The solver's name alone, which its variants share.
    pub method: String,
    /// How the solver joined the race.
    pub source: Source,
    /// What it promises.
    pub guarantee: Guarantee,
    /// The value of every parameter that has one, defaults included.
    pub parameters: Settings,
    /// From 0. A solver that is not seeded runs once, with `None`.
    pub seed: Option<u64>,
    /// How it ended.
    pub status: Status,
    /// Why, for any status but `reached`, and any doubt about its figures.
    pub message: String,
    /// The gap of the last point, or `None` if there was none or it was not finite.
    pub final_gap: Option<f64>,
    /// The training errors of the last point, for a non-minimising solver.
    pub final_training_errors: Option<u64>,
    /// The last point on the problem's test set.
    pub held_out: Option<HeldOut>,
    /// Each target reached, loosest first. A non-minimising solver has one target, zero training
    /// errors, which is recorded with a `gap` of 0.
    pub targets: Vec<Target>,
    /// The most resident memory beyond the shared data. For a command, all of its memory.
    pub peak_memory_bytes: Option<u64>,
    /// The way there.
    pub trace: Trace,
    /// How its parameters were chosen, if the config has `tune:` for it.
    pub tuning: Option<Tuning>,
}

/// How a solver joined the race.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// It is part of logitlab.
    #[default]
    BuiltIn,
    /// It was loaded from a library.
    Plugin,
    /// It is another program, which reports its own times and counts.
    Command,
}

/// What a solver promises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guarantee {
    /// It converges to the optimum.
    #[default]
    Exact,
    /// It reaches a neighbourhood of the optimum.
    Stochastic,
    /// It does not minimise `F`, and is judged by its training errors.
    NonMinimising,
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It reached every target.
    #[default]
    Reached,
    /// It spent its seconds, passes or iterations first.
    Budget,
    /// It said that no further step would help.
    Stalled,
    /// Its point or its objective stopped being finite.
    Diverged,
    /// It panicked, died of a signal, or passed the memory limit.
    Crashed,
    /// A step was still running well past the budget, and its process was ended.
    Timeout,
    /// It declined the problem, or is not installed.
    Unsupported,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The cost of first reaching a gap, set-up included.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Target {
    /// The target, one of [`crate::Results::targets`].
    pub gap: f64,
    /// Steps. `None` only for a command that does not report them.
    pub iterations: Option<u64>,
    /// Passes over the data. `None` only for a command that does not report them.
    pub passes: Option<f64>,
    /// Evaluations of the objective over all events. `None` for a command.
    pub evaluations: Option<u64>,
    /// The median of `timings`.
    pub seconds: f64,
    /// The wall time of each repeat, run without scoring.
    pub timings: Vec<f64>,
    /// The CPU time of each repeat, over all threads. Empty for a command.
    pub cpu_timings: Vec<f64>,
    /// The tolerance that a command was given to get here.
    pub tolerance: Option<f64>,
}

/// A point's quality on held-out data.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct HeldOut {
    /// The mean negative log-probability of the labels, without the penalty.
    pub loss: f64,
    /// The weighted share of events whose label comes first.
    pub accuracy: f64,
}

/// Points along a run, as columns. Each column has a value for every point, or is empty.
///
/// A long run is thinned, but keeps its first and last points and those that reach a target.
/// For a command that is given tolerances, each point is a separate solve.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    /// The gap, never below 0.
    pub gap: Vec<f64>,
    /// The solver's own time so far.
    pub seconds: Vec<f64>,
    /// Steps so far; 0 is the point after set-up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub iterations: Vec<u64>,
    /// Passes so far.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passes: Vec<f64>,
    /// For a non-minimising solver.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub training_errors: Vec<u64>,
    /// For a problem with a test set: see [`HeldOut::loss`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub test_loss: Vec<f64>,
    /// For a problem with a test set: see [`HeldOut::accuracy`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub test_accuracy: Vec<f64>,
    /// The solver's extra figures by name, with `None` where one is absent or not finite.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub figures: BTreeMap<String, Vec<Option<f64>>>,
}

/// A search over a solver's parameters on one problem.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Tuning {
    /// The most trials, which is the same for every tuned solver.
    pub max_trials: u32,
    /// The seconds that each trial may take.
    pub seconds_per_trial: f64,
    /// The seed of the trials, which no reported run has.
    pub seed: u64,
    /// What was tried.
    pub trials: Vec<Trial>,
    /// The settings of the best trial.
    pub chosen: Settings,
}

/// One setting tried in a [`Tuning`].
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Trial {
    /// The values of the tuned parameters.
    pub settings: Settings,
    /// How it ended.
    pub status: Status,
    /// Its last gap.
    pub final_gap: Option<f64>,
    /// Its time to the tightest target, if it got there.
    pub seconds: Option<f64>,
}
