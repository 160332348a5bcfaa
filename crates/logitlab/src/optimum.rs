//! The optimum that a race is judged against.

use logitlab_core::{LocalProblem, Problem, Step, objective_at_zero};

use crate::fit::fit_with_penalty;
use crate::prepared::drive;
use crate::weights::Weighted;
use crate::{FitError, FitOptions, Separation};

/// What is known of `F*`.
#[derive(Debug, Clone, PartialEq)]
pub struct Optimum {
    /// `F(0)`.
    pub at_zero: f64,
    /// The least `F` found.
    pub objective: f64,
    /// A certified bound on that value's own gap, if there is one.
    pub gap: Option<f64>,
    /// Set if there is no minimiser. `objective` then only approaches the infimum.
    pub separation: Option<Separation>,
}

/// Finds `F*` to a certified gap of 1e-14, or as near to that as rounding allows.
pub fn optimum(problem: &LocalProblem<'_>) -> Result<Optimum, FitError> {
    const GAP: f64 = 1e-14;
    let at_zero = objective_at_zero(problem);
    let options = FitOptions { tol: Some(GAP), ..FitOptions::default() };
    match fit_with_penalty(
        &Weighted::new(problem.data(), None)?,
        problem.penalty().clone(),
        &options,
        &mut |_| true,
    ) {
        Ok(fit) => {
            Ok(Optimum { at_zero, objective: fit.objective, gap: fit.gap, separation: None })
        }
        Err(FitError::Separation(separation)) => Ok(Optimum {
            at_zero,
            objective: approach_infimum(problem),
            gap: None,
            separation: Some(separation),
        }),
        Err(error) => Err(error),
    }
}

fn approach_infimum(problem: &LocalProblem<'_>) -> f64 {
    const MOST_STEPS: usize = 100;
    const MOST_PASSES: f64 = 2000.0;
    let zero = vec![0.0; problem.shape().n_parameters()];
    let Ok(mut driver) = drive("auto", problem, &zero) else { return problem.objective(&zero) };
    for _ in 0..MOST_STEPS {
        if driver.step() == Step::Stalled || driver.cost().passes > MOST_PASSES {
            break;
        }
        // Scaling up a perfect classifier takes the loss to 0.
        if problem.data().design().offsets().is_none()
            && problem.data().training_errors(driver.result().0) == 0
        {
            return 0.0;
        }
    }
    problem.objective(driver.result().0)
}
