//! Fits logistic-regression and maximum-entropy models.
//!
//! ```
//! use logitlab::{Dataset, Design, FitOptions, Layout, Matrix};
//!
//! let hours = Matrix::dense(6, 1, vec![0.5, 1.0, 1.5, 2.0, 2.5, 3.0])?;
//! let passed = vec![0, 0, 1, 0, 1, 1];
//! let data = Dataset::new(Design::new(hours, Layout::Logistic, true)?, passed)?;
//! let fit = logitlab::fit(&data, &FitOptions::default(), |_| true)?;
//! assert!(fit.is_converged && fit.point[0] > 0.0);
//! let probabilities = data.design().probabilities(&fit.point);
//! assert!(probabilities[11] > 0.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod evaluation;
mod existence;
mod firth;
mod fit;
mod inference;
mod job;
mod optimum;
mod options;
mod path;
mod prepared;
mod registry;
pub mod remote;
mod separation;
mod validation;
mod weights;

pub use evaluation::{Bin, Evaluation};
pub use fit::fit;
pub use logitlab_core as core;
pub use logitlab_core::kernels::Matrix;
pub use logitlab_core::{Dataset, Design, Layout, Progress, Stop};
pub use optimum::{Optimum, optimum};
pub use options::{ClassWeights, DEFAULT_GAP, Fit, FitError, FitOptions};
pub use path::{Strength, Walk};
pub use registry::{UnknownSolver, solver, solvers};
pub use separation::Separation;
pub use validation::{Path, PathStep, folds};
pub use weights::null_objective;
