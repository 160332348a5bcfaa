//! What a fit is asked for, and what it gives.

use logitlab_core::{DatasetError, Declined, ParameterError, PenaltyError, Stop, Value};

use crate::{Separation, UnknownSolver};

/// The gap that counts as converged when none is given.
pub const DEFAULT_GAP: f64 = 1e-10;

/// How to fit. The default is the maximum-likelihood estimate by `auto`.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct FitOptions {
    /// The L2 strength. With neither penalty given, separated data get `1/Σ sᵢ`.
    pub l2: Option<f64>,
    /// The L1 strength.
    pub l1: Option<f64>,
    /// Whether each column is penalised in units of its standard deviation.
    pub standardize: bool,
    /// Whether to apply Firth's correction, which takes the place of a penalty and of the solver.
    pub firth: bool,
    /// Whether standard errors are the sandwich's, which do not assume that the model is right. Under
    /// class weights they always are.
    pub robust: bool,
    /// A factor on the weight of each class's rows.
    pub class_weights: Option<ClassWeights>,
    /// The solver's name; by default `auto`.
    pub solver: Option<String>,
    /// The solver's parameters.
    pub parameters: Vec<(String, Value)>,
    /// The gap to stop at. By default [`Self::gap`], and then on until the coefficients settle.
    pub tol: Option<f64>,
    /// The most passes. By default 100,000; 2,000 for a stochastic solver and 100 for the perceptron.
    pub max_passes: Option<f64>,
    /// The point to start from; by default zero.
    pub start: Option<Vec<f64>>,
    /// The seed of a solver that samples, and of the folds.
    pub seed: u64,
}

impl FitOptions {
    /// The gap that counts as converged. Under L1 the certificate is linear in the slopes' rounding, so on large
    /// values it cannot show [`DEFAULT_GAP`], and has no need to.
    pub fn gap(&self) -> f64 {
        self.tol.unwrap_or(if self.l1.is_some_and(|l1| l1 > 0.0) { 1e-7 } else { DEFAULT_GAP })
    }
}

/// See [`FitOptions::class_weights`].
#[derive(Debug, Clone, PartialEq)]
pub enum ClassWeights {
    /// Every class gets the same total weight, and the sum of all stays as it is.
    Balanced,
    /// One factor a class.
    Given(Vec<f64>),
}

/// A fitted model's numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// The parameters in the data's own units, in the order of [`Layout`].
    pub point: Vec<f64>,
    /// The solver that ran.
    pub solver: String,
    /// Its steps.
    pub iterations: u64,
    /// Its passes over the data.
    pub passes: f64,
    /// `F` at the point.
    pub objective: f64,
    /// The L2 strength used.
    pub l2: f64,
    /// The L1 strength used.
    pub l1: f64,
    /// An upper bound on the gap, if one was certified.
    pub gap: Option<f64>,
    /// Whether that bound meets the tolerance. Firth's estimate has no gap, and is judged by its last step.
    pub is_converged: bool,
    /// Why the solver stopped. If converged but not [`Stop::Converged`], the coefficients had not settled.
    pub stop: Stop,
    /// Set if the data are separated, and so were fitted with the default penalty.
    pub separation: Option<Separation>,
    /// For a converged fit without a penalty, one a parameter: `None` if aliased or of the reference class.
    pub standard_errors: Option<Vec<Option<f64>>>,
    /// The columns that earlier ones and the intercept determine. Their parameters are 0.
    pub aliased_columns: Vec<usize>,
    /// Whether the standard errors are the sandwich's.
    pub is_robust: bool,
    /// `Σ sᵢ`, with any class weights.
    pub total_weight: f64,
}

/// Why there is no fit.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum FitError {
    #[error("no finite estimate exists: the data show separation")]
    Separation(Separation),
    #[error("class {class} has no row of positive weight, so its intercept has no finite estimate")]
    EmptyClass { class: usize },
    #[error("solver `{solver}` does not take this problem: {reason}")]
    Declined { solver: String, reason: Declined },
    #[error("{name} must be {expected}")]
    Option { name: &'static str, expected: &'static str },
    #[error(transparent)]
    Solver(#[from] UnknownSolver),
    #[error(transparent)]
    Parameter(#[from] ParameterError),
    #[error(transparent)]
    Penalty(#[from] PenaltyError),
    #[error(transparent)]
    Dataset(#[from] DatasetError),
}
