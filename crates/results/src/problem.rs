//! What was minimised.

use serde::{Deserialize, Serialize};

use crate::{Budget, Settings};

/// A data set, a model and a penalty.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Problem {
    /// The config's name, followed in brackets by any grid coordinates: `spam[l2=0.01]`. Unique.
    pub name: String,
    /// The config's name alone, which the problems of one grid share.
    pub family: String,
    /// The value of each key that the config swept, such as `l2` or `features`.
    pub grid: Settings,
    /// The family of the model.
    pub model: Model,
    /// The training data.
    pub data: DataFile,
    /// The held-out data.
    pub test: Option<DataFile>,
    /// Observed choices: rows, or groups of rows.
    pub n_events: usize,
    /// Columns.
    pub n_features: usize,
    /// Classes, or the most candidates in a group.
    pub n_classes: usize,
    /// Weights and intercepts.
    pub n_parameters: usize,
    /// Stored entries of the matrix.
    pub n_stored: usize,
    /// Whether the matrix leaves its zeros out.
    pub sparse: bool,
    /// Whether the model has an intercept.
    pub intercept: bool,
    /// Whether the columns were standardised.
    pub standardize: bool,
    /// The strength of the L2 penalty.
    pub l2: f64,
    /// The strength of the L1 penalty.
    pub l1: f64,
    /// Its own budget, where that is not the benchmark's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// `F(0)`.
    pub objective_at_zero: f64,
    /// `F*`, from which gaps are measured. For separated data, the least value found.
    pub optimum: f64,
    /// How far `optimum` can be trusted.
    pub optimum_kind: OptimumKind,
    /// A proven bound on how far `optimum` lies above the true minimum, in units of `F`.
    pub optimum_bound: Option<f64>,
    /// What a reader should know: dropped rows, separation, targets too tight to certify.
    pub notes: Vec<String>,
}

/// The families of log-linear models.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Model {
    /// Two classes, one weight vector.
    #[default]
    Logistic,
    /// A weight vector per class.
    Softmax,
    /// Maximum entropy with a weight per seen (predicate, label) pair.
    Pairs,
    /// Maximum entropy with general features: softmax within each group of rows.
    Grouped,
}

/// What is known of `F*`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OptimumKind {
    /// A duality gap bounds its error.
    #[default]
    Certified,
    /// The data are separated and there is no penalty, so no minimiser exists.
    Separated,
    /// It is the least value found, and no bound could be proven.
    Uncertified,
}

/// Where data came from.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct DataFile {
    /// As the config names it, or a description of the generator.
    pub source: String,
    /// The SHA-256 of the file, or of the generated arrays.
    pub sha256: String,
}
