//! Whether a problem without a penalty has a minimiser. Cheap sufficient tests come first: a
//! certified fit shows that it has, and a perfect classifier that it has not. A linear programme
//! settles what they leave open.

use logitlab_core::{
    Driver, LocalProblem, Outcome, Problem, Progress, Stop, Stopping, memory, minimise,
};

use crate::Separation;
use crate::inference::Information;
use crate::prepared::drive;

/// Newton's method needs far fewer steps than this on any data that are not nearly separated.
const PATIENT_ITERATIONS: u64 = 40;

/// The cost of a Hessian, in passes, past which it pays to look for a perfect classifier without one.
const DEAR_HESSIAN: f64 = 100.0;

pub(crate) enum Existence {
    /// A certified fit, with the information there.
    Found(Outcome, Option<Information>),
    Separated(Separation),
    /// No separation was found, nor a certified fit.
    Unknown,
}

/// Runs `reference`, or else `auto`, until it is clear whether a minimiser exists.
pub(crate) fn establish<'p>(
    problem: &'p LocalProblem<'_>,
    reference: Option<&mut Driver<'p>>,
    stopping: Stopping,
    observe: &mut dyn FnMut(Progress) -> bool,
) -> Existence {
    let (data, zero) = (problem.data(), vec![0.0; problem.shape().n_parameters()]);
    let design = data.design();
    let hessian_passes =
        (design.hessian_cost() + design.factorisation_cost()) / design.pass_cost() as f64;
    if hessian_passes > DEAR_HESSIAN
        && let Some(separation) = classify_perfectly(problem, &zero, hessian_passes)
    {
        return Existence::Separated(separation);
    }
    if memory::require_hessian(zero.len()).is_err() {
        return Existence::Unknown;
    }
    let (mut own, stopping) = match reference {
        Some(_) => (None, stopping),
        None => (drive("auto", problem, &zero).ok(), Stopping::at_gap(1e-3)),
    };
    let Some(driver) = reference.or(own.as_mut()) else { return Existence::Unknown };
    let mut max_iterations = PATIENT_ITERATIONS / 2;
    loop {
        let outcome = minimise(driver, Stopping { max_iterations, ..stopping }, &mut *observe);
        if outcome.stop == Stop::Converged {
            // Separated rows can drop out of the Hessian altogether, and pass for an alias.
            let information = Information::at(problem, &outcome.point);
            let n_aliased = information.as_ref().map_or(usize::MAX, Information::n_aliased);
            let is_sound = n_aliased == 0
                || Information::at(problem, &zero)
                    .is_some_and(|at_zero| n_aliased <= at_zero.n_aliased());
            return match (!is_sound).then(|| Separation::by_programme(data)).flatten() {
                Some(separation) => Existence::Separated(separation),
                None => Existence::Found(outcome, information),
            };
        }
        if let Some(separation) = Separation::by_classifier(data, &outcome.point) {
            return Existence::Separated(separation);
        }
        if outcome.stop != Stop::Budget || max_iterations >= PATIENT_ITERATIONS {
            return Separation::by_programme(data).map_or(Existence::Unknown, Existence::Separated);
        }
        max_iterations += PATIENT_ITERATIONS / 2;
    }
}

/// Runs L-BFGS for about as long as one Hessian would take.
fn classify_perfectly(problem: &LocalProblem<'_>, zero: &[f64], passes: f64) -> Option<Separation> {
    const MOST_PASSES: f64 = 2000.0;
    let mut driver = drive("lbfgs", problem, zero).ok()?;
    while driver.cost().passes < passes.min(MOST_PASSES) {
        let has_stalled = (0..8).any(|_| driver.step() == logitlab_core::Step::Stalled);
        let separation = Separation::by_classifier(problem.data(), driver.result().0);
        if separation.is_some() || has_stalled {
            return separation;
        }
    }
    None
}
