//! Whether a problem without a penalty has a minimiser. Cheap sufficient tests come first: a
//! certified fit shows that it has, and a perfect classifier that it has not. A linear programme
//! settles what they leave open.

use std::time::Duration;

use logitlab_core::{
    Driver, LocalProblem, Outcome, Problem, Progress, Stop, Stopping, memory, minimise,
};

use crate::Separation;
use crate::inference::Information;
use crate::prepared::drive;

/// The steps between two looks for a perfect classifier.
const ROUND: u64 = 25;

/// Newton-type methods are certified in far fewer steps on any data that are not nearly separated.
const PATIENT_ITERATIONS: u64 = 4 * ROUND;

/// The programme can take very long on hundreds of dense columns. The fit then ends without a gap.
const PROGRAMME_LIMIT: Duration = Duration::from_secs(30);

/// The cost of a Hessian, in passes, past which it pays to look for a perfect classifier without one.
const DEAR_HESSIAN: f64 = 100.0;

pub(crate) enum Existence {
    /// A certified fit with the information there or, if the question stayed open, a fit with no gap.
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
    let hessian_passes = data.design().hessian_passes();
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
    let mut max_iterations = ROUND;
    loop {
        let outcome = minimise(driver, Stopping { max_iterations, ..stopping }, &mut *observe);
        if outcome.gap.is_none()
            && let Some(separation) = Separation::by_classifier(data, &outcome.point)
        {
            return Existence::Separated(separation);
        }
        let was_paused = outcome.stop == Stop::Budget && outcome.cost.iterations == max_iterations;
        if was_paused && (outcome.gap.is_some() || max_iterations < PATIENT_ITERATIONS) {
            max_iterations += ROUND;
            continue;
        }
        // Separated rows can drop out of the Hessian altogether, and pass for an alias.
        let information = outcome.gap.and_then(|_| Information::at(problem, &outcome.point));
        let is_sound = information.as_ref().map(Information::n_aliased).is_some_and(|n_aliased| {
            n_aliased == 0
                || Information::at(problem, &zero)
                    .is_some_and(|at_zero| n_aliased <= at_zero.n_aliased())
        });
        let verdict =
            if is_sound { Ok(None) } else { Separation::by_programme(data, PROGRAMME_LIMIT) };
        return match verdict {
            Ok(Some(separation)) => Existence::Separated(separation),
            Ok(None) if outcome.gap.is_some_and(|gap| gap <= stopping.gap) => {
                Existence::Found(outcome, information)
            }
            Ok(None) => Existence::Unknown,
            Err(_) => Existence::Found(Outcome { gap: None, stop: Stop::Budget, ..outcome }, None),
        };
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
